// The picture of the model, and beside it the facts of the selected layer or module.

const LONGEST_TITLE = 34;
const ZOOM_STEP = 1.25;

class GraphView {
  roots = unitsOf(report.layers, 0);
  viewport = div("viewport");
  details = div("details");
  picture = svg("svg", {});
  width = 0;
  height = 0;
  zoom = 1;
  /** @type {Map<Unit, {slot: Slot, element: SVGElement}>} */
  drawn = new Map();

  constructor() {
    while (openLevel(this.roots, MOST_UNITS_AT_FIRST));
    this.viewport.append(this.picture);
    this.viewport.onpointermove = (event) => {
      if (event.buttons === 1 && event.pointerType === "mouse") {
        this.viewport.scrollBy(-event.movementX, -event.movementY);
      }
    };
    this.viewport.onwheel = (event) => {
      if (event.ctrlKey || event.metaKey) {
        event.preventDefault();
        this.zoomTo(this.zoom * Math.exp(-event.deltaY / 400));
      }
    };
    document.addEventListener("layer", (event) => {
      this.show(reveal(this.roots, /** @type {CustomEvent<Layer>} */ (event).detail));
      this.viewport.scrollIntoView({ block: "center" });
    });
  }

  section() {
    /** @type {Place[]} */
    const legend = ["accelerator", "cpu", "merged"];
    const controls = [
      ...legend.map((place) => tag(place)),
      button("Less detail", "Close the innermost modules", () =>
        this.change(() => closeLevel(this.roots)),
      ),
      button("More detail", "Open every module that is shown", () =>
        this.change(() => openLevel(this.roots, Infinity)),
      ),
      button("−", "Zoom out, or Ctrl and the wheel", () => this.zoomTo(this.zoom / ZOOM_STEP)),
      button("+", "Zoom in, or Ctrl and the wheel", () => this.zoomTo(this.zoom * ZOOM_STEP)),
      button("Fit", "Show the whole graph", () =>
        this.zoomTo(
          Math.min(
            1,
            this.viewport.clientWidth / this.width,
            this.viewport.clientHeight / this.height,
          ),
        ),
      ),
    ];
    return section("graph", "Graph", controls, div("card graph", this.viewport, this.details));
  }

  /** Begins at the first layer on the CPU, or else at the slowest box. It needs the viewport's size. */
  start() {
    const onCpu = report.layers.find((layer) => layer.place === "cpu");
    const cycles = (/** @type {Unit} */ unit) => sum(unit.layers, (layer) => layer.cycles);
    const [slowest] = visible(this.roots).sort((a, b) => cycles(b) - cycles(a));
    if (slowest) {
      this.show(onCpu ? reveal(this.roots, onCpu) : slowest);
    }
  }

  /** Redraws, with the same share of the way down in view. @param {() => void} openOrClose */
  change(openOrClose) {
    const share = this.viewport.scrollTop / this.viewport.scrollHeight;
    openOrClose();
    this.draw();
    this.viewport.scrollTo(
      (this.viewport.scrollWidth - this.viewport.clientWidth) / 2,
      share * this.viewport.scrollHeight,
    );
  }

  /** Redraws, selects a unit, and brings it to the middle. @param {Unit} unit */
  show(unit) {
    this.draw();
    this.select(unit);
    const slot = this.drawn.get(visible([unit])[0])?.slot;
    if (slot) {
      this.viewport.scrollTo(
        slot.x * this.zoom - this.viewport.clientWidth / 2,
        (topOf(slot) + NODE_HEIGHT / 2) * this.zoom - this.viewport.clientHeight / 2,
      );
    }
  }

  /** Zooms about the middle of the view. @param {number} wanted */
  zoomTo(wanted) {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.viewport;
    const factor = Math.min(Math.max(wanted, 0.01), 3) / this.zoom;
    this.zoom *= factor;
    this.picture.setAttribute("width", String(this.width * this.zoom));
    this.picture.setAttribute("height", String(this.height * this.zoom));
    this.viewport.scrollTo(
      (scrollLeft + clientWidth / 2) * factor - clientWidth / 2,
      (scrollTop + clientHeight / 2) * factor - clientHeight / 2,
    );
  }

  draw() {
    const units = visible(this.roots);
    const { nodes, slots, width, height } = layOut(readsAmong(units));
    const mostCycles = most(units, (unit) => sum(unit.layers, (layer) => layer.cycles));
    this.drawn = new Map(
      units.map((unit, i) => [
        unit,
        { slot: nodes[i], element: this.node(unit, nodes[i], mostCycles) },
      ]),
    );
    this.picture.replaceChildren(svg("path", { class: "edge", d: slots.map(edgesFrom).join("") }));
    this.drawn.forEach(({ element }) => this.picture.append(element));
    this.picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.width = width;
    this.height = height;
    this.zoomTo(this.zoom);
  }

  /** @param {Unit} unit @param {Slot} slot @param {number} mostCycles */
  node(unit, slot, mostCycles) {
    const isModule = unit.parts.length > 0;
    const [layer] = unit.layers;
    const cycles = sum(unit.layers, (each) => each.cycles);
    const place = placeOf(unit);
    const kind = isModule ? `⊞ ${counted(unit.layers.length, "layer")}` : captionOf(layer);
    const figure = place === "cpu" ? "CPU" : cycles > 0 ? compact(cycles) : "";
    const element = svg(
      "g",
      {
        class: `node ${place}`,
        transform: `translate(${slot.x - NODE_WIDTH / 2} ${topOf(slot)})`,
        tabindex: 0,
        role: "button",
      },
      svg("title", {}, unit.title),
      ...(isModule
        ? [svg("rect", { x: 4, y: 4, width: NODE_WIDTH, height: NODE_HEIGHT, rx: 7 })]
        : []),
      svg("rect", { width: NODE_WIDTH, height: NODE_HEIGHT, rx: 7 }),
      svg("rect", {
        class: "share",
        x: 10,
        y: NODE_HEIGHT - 6,
        width: ((NODE_WIDTH - 20) * cycles) / (mostCycles || 1),
        height: 3,
        rx: 1.5,
      }),
      svg("text", { x: 10, y: 17 }, shortened(unit.title)),
      svg("text", { class: "small", x: 10, y: 32 }, kind),
      svg("text", { class: "small", x: NODE_WIDTH - 10, y: 32, "text-anchor": "end" }, figure),
    );
    const activate = () => (isModule ? this.toggle(unit) : this.select(unit));
    element.onclick = activate;
    element.onkeydown = (event) => void (event.key === "Enter" && activate());
    return element;
  }

  /** @param {Unit} unit */
  toggle(unit) {
    unit.open = !unit.open;
    this.show(unit);
  }

  /** @param {Unit} unit */
  select(unit) {
    const chosen = visible([unit]);
    this.drawn.forEach(({ element }, each) =>
      element.classList.toggle("selected", chosen.includes(each)),
    );
    const refusals = report.diagnostics.filter(
      ({ severity, layer }) =>
        severity === "refusal" && layer !== null && unit.layers.includes(report.layers[layer]),
    );
    const module = unit.parts.length > 0 ? unit : unit.parent;
    this.details.replaceChildren(
      tag(placeOf(unit)),
      html("h3", {}, unit.title),
      ...refusals.slice(0, MOST_SUBJECTS).map((refusal) => div("why", ...explanation(refusal))),
      placeOf(unit) === "merged"
        ? aside(
            "It was fused into a neighbour or removed, or only changes a tensor's view or width.",
          )
        : "",
      html(
        "dl",
        {},
        ...factsOf(unit).flatMap(([name, value]) =>
          value ? [html("dt", {}, name), html("dd", {}, value)] : [],
        ),
      ),
      module
        ? button(`${module.open ? "Close" : "Open"} ${module.title}`, "", () => this.toggle(module))
        : "",
    );
  }
}

/** The end of a path tells most. It is cut at a dot if it has one. @param {string} title */
function shortened(title) {
  return title.length > LONGEST_TITLE
    ? `…${title.slice(1 - LONGEST_TITLE).replace(/^[^.]*\./, "")}`
    : title;
}

/** The operator, and its result's shape if there is room. @param {Layer} layer */
function captionOf(layer) {
  const both = `${operatorOf(layer)} ${layer.shape.join("×")}`;
  return both.length > LONGEST_TITLE ? operatorOf(layer) : both;
}

/** @param {Slot} slot */
function topOf(slot) {
  return GAP + slot.row * ROW_HEIGHT;
}

/** The path through a slot, and on to those below it. @param {Slot} slot */
function edgesFrom(slot) {
  const bottom = topOf(slot) + NODE_HEIGHT;
  const middle = bottom + (ROW_HEIGHT - NODE_HEIGHT) / 2;
  const onwards = slot.below.map(
    (next) =>
      `M${slot.x} ${bottom}C${slot.x} ${middle + 6} ${next.x} ${middle - 6} ${next.x} ${topOf(next)}`,
  );
  return `M${slot.x} ${topOf(slot)}V${bottom}${onwards.join("")}`;
}

/** Names and values, of which those that are unknown are empty. @param {Unit} unit @returns {[string, string][]} */
function factsOf({ layers }) {
  const last = layers[layers.length - 1];
  const only = layers.length === 1 ? last : null;
  const cycles = sum(layers, (layer) => layer.cycles);
  const sram = most(layers, (layer) => layer.sram_bytes);
  const weights = sum(layers, (layer) => layer.weight_bytes);
  const outputs = report.outputs.filter(
    ({ layer }) => typeof layer === "number" && layers.includes(report.layers[layer]),
  );
  const soFar = layers.flatMap((layer) => layer.sqnr_so_far ?? []).at(-1);
  return [
    ["Layers", only ? "" : grouped(layers.length)],
    ["Operator", only?.operator ?? ""],
    ["Module", only?.module_type.split(".").at(-1) ?? ""],
    ["Source", only?.source ?? ""],
    [
      "Result",
      last.place === "merged" ? typeOf(last) : `${typeOf(last)} (${size(last.result_bytes)})`,
    ],
    ["Output", outputs.map((output) => output.name).join(", ")],
    [
      "Cycles",
      cycles && report.cycles ? `${grouped(cycles)} (${percent(cycles / report.cycles)})` : "",
    ],
    ["SRAM in use", sram ? size(sram) : ""],
    ["Weights", weights ? size(weights) : ""],
    ["Own SQNR", typeof only?.own_sqnr === "number" ? decibels(only.own_sqnr) : ""],
    ["SQNR so far", soFar === undefined ? "" : decibels(soFar)],
    ["Clipped", only?.clipped ? `${(100 * only.clipped).toFixed(2)}%` : ""],
  ];
}
