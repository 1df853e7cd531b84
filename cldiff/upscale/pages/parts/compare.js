const data = JSON.parse($("#data").textContent), stage = new Stage(), { map } = stage;
const parts = data.parts.map((part) => Object.assign(new Box(...part.box), part));
say($("#sizes"), "sizes", data.sizes);
stage.rescale(data.sizes.result_width / data.sizes.width);
stage.open(data.sizes.width, data.sizes.height, data.original);

const overlay = (address, box) => L.imageOverlay(address, box.bounds, { pane: "result" });
const layers = {
  result: L.layerGroup(data.reduced ? [overlay(data.reduced, stage.whole).setZIndex(0)] : []),
  faithful: L.layerGroup(),
};
for (const part of parts) {
  for (const [name, layer] of Object.entries(layers)) if (part[name]) layer.addLayer(overlay(part[name], part));
  if (part.original) L.imageOverlay(part.original, part.bounds, { pane: "tilePane" }).addTo(map);
}

function show(name) {
  for (const layer of Object.values(layers)) layer.remove();
  layers[name].addTo(map);
  say($("#right"), name);
}
$(".choices").onchange = (event) => show(event.target.value);
show("result");

if (data.reduced) {
  const visit = (part) => stage.go(part.centre, stage.fullZoom);
  parts.forEach((part, index) => {
    const number = `${index + 1}`, icon = L.divIcon({ className: "number", html: number, iconSize: [22, 22], iconAnchor: [0, 0] });
    stage.mark(part);
    L.rectangle(part.bounds, { color: "#a5362a", weight: 2, fill: false, interactive: false }).addTo(map);
    L.marker(part.bounds.getNorthWest(), { icon, keyboard: false }).on("click", () => visit(part)).addTo(map);
    Object.assign($("#parts").appendChild(document.createElement("button")), { textContent: number, onclick: () => visit(part) });
  });
  $("#hint").onclick = () => visit(stage.view.nearest(parts));
  const warn = () => {
    const { view } = stage;
    $("#hint").hidden = parts.reduce((sum, part) => sum + part.within(view).area, 0) > view.area / 2;
  };
  map.on("moveend", warn);
  warn();
}
