// Opening files, and keeping the view in step with the settings.
const VIEW_INPUT = 9_000_000, VIEW_RESULT = 64_000_000; // The most pixels that are computed for one view.
const stage = new Stage(), { map } = stage, settings = $("#settings").elements;
let files = [], picture = null, model = null, original = null, opening = 0;

const shown = () => ({ scale: stage.scale, texture: settings.show.value === "faithful" ? 0 : +settings.texture.value });
const saving = new Saving(stage, () => (picture && model ? { ...picture, ...shown() } : null));
const pieces = new Pieces(stage, {
  onState(busy) {
    const far = !layers().length && Boolean(model);
    busy ||= Boolean(picture && !model);
    $("#stage").setAttribute("aria-busy", busy);
    $("#hint").hidden = !far;
    say($("#right"), far ? "far" : busy ? "enlarging" : settings.show.value);
  },
  onError(error) {
    say($("#right"), "original");
    warn("not_enlarged", {}, error);
  },
});

// From far off, the screen has too few pixels to tell the result from the original, so only the original is shown.
function layers() {
  if (!picture || !model || stage.view.area > Math.min(VIEW_INPUT, VIEW_RESULT / stage.scale ** 2)) return [];
  const { scale, texture } = shown(), near = 2 ** map.getZoom() >= 0.99 * Math.max(scale / 4, 1);
  const wanted = near ? [{ path: `${picture.path}/result`, query: { scale, texture } }] : [];
  if (settings.show.value === "uncertainty") {
    const query = { scale, shrink: near ? 1 : Math.floor(scale) };
    wanted.push({ path: `${picture.path}/uncertainty`, query, translucent: true });
  }
  return wanted;
}

const look = () => pieces.show(layers());
let pause;
map.on("moveend", look);
map.on("move zoomanim divide", () => {
  clearTimeout(pause);
  pause = setTimeout(look, 100);
});
$("#hint").onclick = () => $("#zoom-full").click();

function follow() {
  const { scale, texture } = shown();
  for (const preset of settings.preset) preset.checked = +preset.value === scale;
  settings.scale.value = scale;
  $("#amount-of-texture").value = texture.toFixed(2);
  $("#legend").hidden = settings.show.value !== "uncertainty";
  for (const id of ["invented", "caution"]) say($(`#${id} span`), `${id}_${model.invented[texture ? 1 : 0]}`);
  saving.refresh();
  look();
}

// The same part stays in view, unless the new result could not be seen from there.
function rescale(scale) {
  const wasNear = layers().length;
  stage.rescale(clamp(scale || stage.scale, 1, 16));
  stage.whenStill(() => wasNear && !layers().length && stage.go(stage.view.centre, stage.fullZoom));
}

$("#settings").onchange = ({ target }) => {
  if (target.name === "preset" || target.name === "scale") rescale(+target.value);
  if (target.name === "texture" && settings.show.value === "faithful") settings.show.value = "result";
  follow();
};
settings.texture.oninput = () => ($("#amount-of-texture").value = (+settings.texture.value).toFixed(2));
for (const form of document.forms) form.onsubmit = (event) => event.preventDefault();

function cover(key, values) {
  $("#cover").hidden = false;
  $("#cover button").hidden = $("#cover p").hidden = key === "opening";
  say($("#cover h2"), key, values);
}

function warn(key, values, error) {
  $("#alert").hidden = false;
  say($("#alert h2"), key, values);
  explain($("#alert p"), error);
}
$("#alert button").onclick = () => ($("#alert").hidden = true);

function list(found) {
  files = found;
  $("#file").replaceChildren(...files.map(({ name }, number) => new Option(name, number)));
  $("#file").hidden = !files.length;
  $("#previous").hidden = $("#next").hidden = files.length < 2;
}

async function open(file, page = 0) {
  const turn = ++opening, path = `files/${file}/${page}`, { name } = files[file], first = !settings.scale.value;
  picture = model = null;
  original?.remove();
  pieces.clear();
  saving.region.set(null);
  $("#file").value = file;
  $("#previous").disabled = file === 0;
  $("#next").disabled = file === files.length - 1;
  $("#size").hidden = $("#settings").inert = $("#saving").inert = true;
  if (!page) $("#page").hidden = true;
  document.title = `${name} · CLDiff`;
  history.replaceState(null, "", `#${file + 1}`);
  cover("opening", { name });
  try {
    const header = await ask(path);
    if (turn !== opening) return;
    picture = { ...files[file], ...header, path };
    showOriginal(page);
    const described = await ask(`${path}/model`);
    if (turn !== opening) return;
    model = described;
  } catch (error) {
    if (turn !== opening) return;
    cover("not_opened", { name });
    return explain($("#cover p"), error);
  }
  if (first) {
    settings.texture.value = model.texture;
    stage.rescale(model.scale);
    $("#legend").style.setProperty("--colours", model.legend.map(([r, g, b, a]) => `rgb(${r} ${g} ${b} / ${a / 255})`));
  }
  $("[name=show][value=uncertainty]").disabled = saving.fields.uncertainty.disabled = !model.uncertainty;
  $("#settings").inert = $("#saving").inert = false;
  follow();
}

function showOriginal(page) {
  const { path, width, height, levels, tile, pages, kind } = picture;
  stage.open(width, height, `${path}/overview`);
  // Leaflet takes the nearest level; a dense screen needs the one above.
  const dense = devicePixelRatio > 1.5 ? 1 : 0;
  original = L.tileLayer(`${path}/tiles/{level}/{x}/{y}`, {
    level: ({ z }) => -z - dense, tileSize: tile >> dense, bounds: stage.whole.bounds,
    minZoom: -Infinity, minNativeZoom: 1 - levels - dense, maxNativeZoom: -dense,
  });
  original.on("tileload", ({ tile: image }) => {
    Object.assign(image.style, { width: `${image.naturalWidth / 2 ** dense}px`, height: `${image.naturalHeight / 2 ** dense}px` });
  });
  original.addTo(map);
  $("#page").replaceChildren(...Array.from({ length: pages }, (_, number) => new Option("", number)));
  for (const option of $("#page").options) say(option, "page_of", { page: option.index + 1, pages });
  Object.assign($("#page"), { value: page, hidden: pages < 2 });
  say($("#size"), "size", { width, height });
  if (!saving.formatChosen) saving.fields.format.value = kind === "tiff" ? "tiff" : "png";
  $("#size").hidden = false;
  $("#cover").hidden = true;
  look();
}
saving.fields.format.onchange = () => (saving.formatChosen = true);

async function receive(dropped, folders = []) {
  let first = null;
  $("#alert").hidden = true;
  for (const file of dropped) {
    try {
      list(await ask("files", { name: file.name }, { method: "POST", body: file }));
      first ??= files.length - 1;
    } catch (error) {
      warn("not_opened", { name: file.name }, error);
      if (folders.includes(file.name)) say($("#alert p"), "folder");
    }
  }
  if (first !== null) open(first);
}

$("#open").onclick = $("#cover button").onclick = () => $("#chooser").click();
$("#chooser").onchange = ({ target }) => receive([...target.files]).then(() => (target.value = ""));
ondragover = ondragleave = ondrop = (event) => {
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type !== "drop") return;
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
  receive([...event.dataTransfer.files], entries.filter((entry) => entry?.isDirectory).map((entry) => entry.name));
};
$("#file").onchange = () => open(+$("#file").value);
$("#page").onchange = () => open(+$("#file").value, +$("#page").value);
$("#previous").onclick = () => open(+$("#file").value - 1);
$("#next").onclick = () => open(+$("#file").value + 1);
const choose = (value) => () => model && $(`[name=show][value=${value}]`).click();
const press = (selector) => () => files.length && $(selector).click();
onKeys({ r: choose("result"), t: choose("faithful"), u: choose("uncertainty"), p: press("#previous"), n: press("#next") });

stage.rescale(4);
list(await ask("files"));
if (files.length) open(clamp(parseInt(location.hash.slice(1)) || 1, 1, files.length) - 1);
else {
  cover("welcome");
  say($("#cover p"), "welcome_help");
}
