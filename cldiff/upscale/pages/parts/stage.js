// Pan and zoom, with the original left of a divider and the pane "result" right of it.
// At zoom z, a pixel of the original covers 2^z pixels of the page.
const HANDSCROLL = 2.5; // Times as wide as it is high.
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function onDrag(element, follow) {
  element.onpointerdown = (event) => {
    element.setPointerCapture(event.pointerId);
    follow(event);
  };
  element.onpointermove = (event) => element.hasPointerCapture(event.pointerId) && follow(event);
}

// Keys that work wherever the focus is, but for a field that takes typing.
function onKeys(actions) {
  addEventListener("keydown", (event) => {
    const action = actions[event.key.toLowerCase()], typing = event.target.matches("select, [type=number]");
    if (!action || typing || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    event.preventDefault();
    action();
  });
}

class Stage {
  whole = new Box(0, 0, 1, 1);
  scale = 1;
  share = 0.5; // Of the stage, left of the divider.
  #zooming = false;
  map = L.map("map", {
    crs: L.CRS.Simple, center: [0, 0], zoom: 0, zoomSnap: 0, wheelPxPerZoomLevel: 30, maxBoundsViscosity: 1,
    zoomControl: false, attributionControl: false, keyboard: false, trackResize: false, bounceAtZoomLimits: false,
  });

  constructor() {
    const { map } = this;
    map.createPane("backdrop").style.zIndex = 100;
    map.createPane("result").style.zIndex = 300;
    map.on("move zoom viewreset", () => this.#draw());
    map.on("zoomanim zoomend", ({ type }) => (this.#zooming = type === "zoomanim"));
    new ResizeObserver(() => {
      map.invalidateSize();
      this.#limit();
    }).observe($("#map"));

    const at = (event, element) => {
      const { left, top, width, height } = element.getBoundingClientRect();
      return [(event.clientX - left) / width, (event.clientY - top) / height];
    };
    onDrag($("#divider"), (event) => this.divide(at(event, $("#stage"))[0]));
    onDrag($("#overview div"), (event) => {
      const [x, y] = at(event, $("#overview div"));
      this.go([x * this.whole.width, y * this.whole.height], map.getZoom());
    });
    $("#divided").onchange = () => this.divide(this.share);
    $("#zoom-in").onclick = () => this.whenStill(() => this.#step(1));
    $("#zoom-out").onclick = () => this.whenStill(() => this.#step(-1));
    $("#zoom-full").onclick = () => this.whenStill(() => map.setZoom(this.fullZoom));
    $("#zoom-whole").onclick = () => this.go(this.whole.centre, this.#wholeZoom);
    this.#bindKeys();
  }

  #bindKeys() {
    const click = (selector) => () => $(selector).click(), nudge = (by) => () => this.divide(this.share + by);
    onKeys({
      "+": click("#zoom-in"), "=": click("#zoom-in"), "-": click("#zoom-out"), 1: click("#zoom-full"), 0: click("#zoom-whole"),
      "[": nudge(-0.05), "]": nudge(0.05), c: click("#divided"),
    });
    const pan = (x, y) => () => {
      const [across, down] = this.view.centre, step = 120 / 2 ** this.map.getZoom();
      this.go([clamp(across + x * step, 0, this.whole.right), down + y * step], this.map.getZoom());
    };
    const keys = {
      "#divider": { ArrowLeft: nudge(-0.01), ArrowRight: nudge(0.01), Home: nudge(-1), End: nudge(1) },
      "body, #map, button": {
        ArrowLeft: pan(-1, 0), ArrowRight: pan(1, 0), ArrowUp: pan(0, -1), ArrowDown: pan(0, 1),
        Home: pan(Infinity, 0), End: pan(-Infinity, 0),
      },
    };
    for (const [selector, actions] of Object.entries(keys)) {
      addEventListener("keydown", (event) => {
        if (!event.target.matches(selector) || !actions[event.key] || event.altKey || event.metaKey) return;
        event.preventDefault();
        actions[event.key]();
      });
    }
    $("#map").tabIndex = 0;
  }

  // A handscroll is read from the right, so it opens there, as high as the stage.
  open(width, height, overview) {
    this.whole = new Box(0, 0, width, height);
    this.backdrop?.remove();
    this.backdrop = L.imageOverlay(overview, this.whole.bounds, { pane: "backdrop" }).addTo(this.map);
    $("#overview img").src = overview;
    $("#overview").style.setProperty("--aspect", width / height);
    this.map.invalidateSize();
    this.#limit();
    const zoom = width >= HANDSCROLL * height ? Math.log2(this.map.getSize().y / height) : this.#wholeZoom;
    this.go([width, height / 2], Math.min(zoom, this.fullZoom));
  }

  rescale(scale) {
    this.scale = scale;
    this.#limit();
  }

  go([x, y], zoom) {
    this.whenStill(() => this.map.setView([-y, x], zoom, { animate: false }));
  }

  // Leaflet ignores a new view while it is zooming.
  whenStill(action) {
    if (this.#zooming) this.map.once("moveend", () => this.whenStill(action));
    else action();
  }

  divide(share) {
    this.share = clamp(share, 0, 1);
    this.#draw();
    this.map.fire("divide");
  }

  // Outline a box on the overview.
  mark(box, element = $("#overview div").appendChild(document.createElement("b"))) {
    for (const [edge, length] of Object.entries({ left: "width", width: "width", top: "height", height: "height" })) {
      element.style[edge] = `${(100 * box[edge]) / this.whole[length]}%`;
    }
    return element;
  }

  // The zoom at which the result is shown pixel for pixel.
  get fullZoom() {
    return Math.log2(this.scale);
  }

  get view() {
    return this.#between(0, 1);
  }

  get resultView() {
    return this.#between(this.#hidden, 1);
  }

  get #hidden() {
    return $("#divided").checked ? this.share : 0;
  }

  get #wholeZoom() {
    const { x, y } = this.map.getSize();
    return Math.log2(Math.min(Math.max(x - 32, 1) / this.whole.width, Math.max(y - 32, 1) / this.whole.height));
  }

  #between(from, to) {
    const { x, y } = this.map.getSize();
    const [a, b] = [[from * x, 0], [to * x, y]].map((point) => this.map.containerPointToLatLng(point));
    return new Box(a.lng, -a.lat, b.lng, -b.lat).within(this.whole);
  }

  // To the next of 25%, 50%, 100% and so on.
  #step(by) {
    const next = Math.floor(by * (this.map.getZoom() - this.fullZoom) + 1.2);
    this.map.setZoom(this.fullZoom + by * next);
  }

  #limit() {
    const { map } = this, least = Math.min(this.#wholeZoom, this.fullZoom), most = Math.max(this.fullZoom + 3, this.#wholeZoom);
    this.whenStill(() => {
      L.setOptions(map, { minZoom: least, maxZoom: most, maxBounds: this.whole.bounds }); // The setters would animate.
      map.setView(map.getCenter(), clamp(map.getZoom(), least, most), { animate: false });
      map.setMaxBounds(this.whole.bounds);
      this.#draw();
    });
  }

  #draw() {
    const { map } = this, size = map.getSize(), far = 1e6;
    const { x, y } = map.containerPointToLayerPoint([Math.round(this.#hidden * size.x), 0]);
    map.getPane("result").style.clipPath = `polygon(${x}px ${y - far}px, ${x + far}px ${y}px, ${x}px ${y + far}px)`;
    $("#divider").hidden = !$("#divided").checked;
    $("#divider").style.left = `${100 * this.share}%`;
    $("#divider").setAttribute("aria-valuenow", Math.round(100 * this.share));
    $("#left").hidden = this.#hidden < 0.1;
    $("#right").hidden = this.#hidden > 0.9;
    const percent = (100 * 2 ** map.getZoom()) / this.scale;
    $("#zoom").value = `${percent < 10 ? +percent.toPrecision(2) : Math.round(percent)}%`;
    this.mark(this.view, $("#overview i"));
  }
}
