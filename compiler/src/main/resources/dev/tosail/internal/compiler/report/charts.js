// Bar charts over the layers, in the model's order, each with the layers that matter most.

const LEADERS = 5;
const MOST_NAMED_BARS = 14;

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {string} note
 * @property {string} colour the name of a CSS variable
 * @property {(layer: Layer) => ?number} bar
 * @property {(layer: Layer) => ?number} [dot]
 * @property {(value: number) => string} format
 * @property {boolean} [lowIsBad]
 * @property {boolean} [isBytes]
 */

/** The round number at or above a value. @param {number} value @param {boolean} isBytes */
function axisEnd(value, isBytes) {
  const base = isBytes ? 1024 ** Math.floor(Math.log2(value) / 10) : 1;
  const unit = base * 10 ** Math.floor(Math.log10(value / base));
  return unit * ([1, 1.5, 2, 3, 4, 5, 6, 8].find((step) => step * unit >= value) ?? 10);
}

/** The chart, unless no layer has a value for it. @param {Chart} spec */
function chart({
  title,
  note,
  colour,
  bar,
  dot = () => null,
  format,
  lowIsBad = false,
  isBytes = false,
}) {
  const points = report.layers
    .map((layer) => ({ layer, value: bar(layer) ?? 0 }))
    .filter(({ layer }) => bar(layer));
  if (points.length === 0) {
    return "";
  }
  const end = axisEnd(
    Math.max(
      1,
      most(points, ({ layer, value }) => Math.max(value, dot(layer) ?? 0)),
    ),
    isBytes,
  );
  const mark = (
    /** @type {string} */ kind,
    /** @type {"height" | "bottom"} */ side,
    /** @type {number} */ value,
    text = "",
  ) => {
    const element = div(kind, html("span", {}, text));
    element.style[side] = `${(100 * Math.max(0, value)) / end}%`;
    return element;
  };
  const leaders = [...points]
    .sort((a, b) => (lowIsBad ? a.value - b.value : b.value - a.value))
    .slice(0, LEADERS);
  const caption = aside(note);
  const plot = div(
    "plot",
    ...[0, end / 2, end].map((level) => mark("level", "bottom", level, format(level))),
  );
  plot.style.setProperty("--ink", `var(--${colour})`);
  plot.onpointerleave = () => caption.replaceChildren(note);
  for (const point of points) {
    const { layer, value } = point;
    const second = dot(layer);
    const slot = div(
      "slot",
      mark(leaders.includes(point) ? "bar leading" : "bar", "height", value),
      second === null ? "" : mark("dot", "bottom", second),
    );
    slot.append(points.length <= MOST_NAMED_BARS ? div("name", titleOf(layer)) : "");
    slot.onpointerenter = () => caption.replaceChildren(`${titleOf(layer)}: ${format(value)}`);
    slot.onclick = () => jumpTo(layer);
    plot.append(slot);
  }
  const list = div(
    "leaders",
    ...leaders.flatMap(({ layer, value }) => [layerLink(layer), html("span", {}, format(value))]),
  );
  return div("chart", div("heading", html("h3", {}, title), caption), plot, list);
}

function charts() {
  const hasSram = report.layers.some((layer) => layer.sram_bytes);
  const memory = { colour: "memory", format: size, isBytes: true };
  const body = div(
    "card",
    chart({
      title: "Cycles",
      note: "Vela's estimate. Fused layers count as the first of them.",
      colour: "accelerator",
      bar: (layer) => layer.cycles,
      format: compact,
    }),
    hasSram
      ? chart({
          ...memory,
          title: "Memory",
          note: "All SRAM that is in use while the layer runs.",
          bar: (layer) => layer.sram_bytes,
        })
      : chart({
          ...memory,
          title: "Memory",
          note: "The size of the layer's result.",
          bar: (layer) => (layer.place === "merged" ? null : layer.result_bytes),
        }),
    chart({
      title: "Error",
      note: "Signal to noise, so higher is better. A bar is the layer's own loss, and a dot all loss so far.",
      colour: "error",
      bar: (layer) => layer.own_sqnr,
      dot: (layer) => layer.sqnr_so_far,
      format: decibels,
      lowIsBad: true,
    }),
    report.accuracy.by_layer
      ? ""
      : div(
          "footnote",
          aside("For the error by layer of a model this large, compile it with --test."),
        ),
  );
  return section("charts", "By layer", [], body);
}
