// The region to save: a frame with a handle at each corner, and one on its top edge that moves it. That one is
// off centre, where the divider is.
class Region {
  box = null;

  constructor(stage, onChange) {
    Object.assign(this, { stage, onChange });
    this.shade = L.polygon([], { color: "#fff", weight: 1, fillColor: "#000", fillOpacity: 0.5, interactive: false });
    const corners = ["left", "right"].flatMap((across) => ["top", "bottom"].map((down) => this.#corner(across, down)));
    this.handles = [...corners, this.#mover()];
    this.layers = L.layerGroup([this.shade, ...this.handles]);
    this.outline = stage.mark(stage.whole);
    this.outline.hidden = true;
  }

  // Moved and cut to lie in the picture. Null is no region.
  set(box) {
    const { whole, map } = this.stage;
    this.outline.hidden = !box;
    if (box) {
      const width = clamp(Math.round(box.width), 1, whole.width), height = clamp(Math.round(box.height), 1, whole.height);
      const left = clamp(Math.round(box.left), 0, whole.width - width), top = clamp(Math.round(box.top), 0, whole.height - height);
      box = new Box(left, top, left + width, top + height);
      const ring = ({ left, top, right, bottom }) => [[-top, left], [-top, right], [-bottom, right], [-bottom, left]];
      this.shade.setLatLngs([ring(whole), ring(box)]);
      for (const handle of this.handles) handle.setLatLng(handle.options.place(box));
      this.stage.mark(box, this.outline);
      this.layers.addTo(map);
    } else this.layers.remove();
    this.box = box;
    this.onChange(box);
  }

  #corner(across, down) {
    return this.#handle("handle", (box) => [-box[down], box[across]], (start, x, y) => {
      const { left, top, right, bottom } = { ...start, [across]: x, [down]: y };
      return new Box(left, top, left, top).around(new Box(right, bottom, right, bottom)).within(this.stage.whole);
    });
  }

  #mover() {
    return this.#handle("handle middle", (box) => [-box.top, box.left + box.width / 4], ({ width, height }, x, y) => {
      return new Box(x - width / 4, y, x + (3 * width) / 4, y + height);
    });
  }

  // The keyboard has the four fields instead.
  #handle(className, place, dragged) {
    const icon = L.divIcon({ className, iconSize: [36, 36] });
    const handle = L.marker([0, 0], { icon, place, draggable: true, autoPan: true, autoPanPadding: [8, 8], keyboard: false });
    let start;
    handle.on("dragstart", () => (start = this.box));
    return handle.on("drag", ({ latlng }) => this.set(dragged(start, latlng.lng, -latlng.lat)));
  }
}
