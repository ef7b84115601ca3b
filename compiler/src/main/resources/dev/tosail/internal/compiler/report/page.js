// Puts the page together.

const graph = new GraphView();
document.title = `${report.model} on ${report.target}`;
document.body.append(
  html(
    "header",
    {},
    html("h1", {}, report.model, html("span", {}, ` on ${report.target}`)),
    aside(`Tosail ${report.tosail}, precision ${report.precision}`),
  ),
  answers(),
  advice(),
  graph.section(),
  charts(),
  layerTable(),
  portTable(),
  stepTable(),
);
graph.start();
