// The result, made as it is looked at.
//
// The network needs a margin around whatever it computes, which would cost a grid of small tiles several times their
// area. So a piece is any rectangle that the view still lacks. One is asked for at a time, and the next is chosen when
// it has come, so that nothing is computed after it has left the view.
const GRID = 16, MARGIN = 32; // The network's, in pixels of the original.
const PIECE_INPUT = 80_000, PIECE_RESULT = 1_280_000, KEPT = 48_000_000; // Pixels.

function nextPiece(view, made, limit, mayOverlap) {
  const missing = made.reduce((boxes, box) => boxes.flatMap((each) => each.without(box)), view.area ? [view] : []);
  const parts = missing.flatMap((box) => cut(box, limit));
  if (!parts.length) return null;
  const cost = (box) => (box.width + 2 * MARGIN) * (box.height + 2 * MARGIN);
  return parts.reduce((piece, part) => {
    const both = piece.around(part), overlaps = !mayOverlap && made.some((box) => box.within(both).area);
    return both.area <= limit && cost(both) < cost(piece) + cost(part) && !overlaps ? both : piece;
  }, view.nearest(parts));
}

function cut(box, limit) {
  if (box.area <= limit) return [box];
  const count = Math.ceil(box.area / limit), { left, top, right, bottom, width, height } = box;
  const at = (length) => GRID * Math.max(Math.round((length * Math.floor(count / 2)) / count / GRID), 1);
  const first = width > height ? new Box(left, top, left + at(width), bottom) : new Box(left, top, right, top + at(height));
  return [first, ...box.without(first)].flatMap((part) => cut(part, limit));
}

// A layer is {path, query, translucent}: the address of its pieces, less their region.
class Pieces {
  #layers = [];
  #kept = []; // The least recently seen come first.
  #working = false;

  constructor(stage, { onState, onError }) {
    Object.assign(this, { stage, onState, onError });
  }

  // The last layer is on top, and is made first.
  show(layers) {
    this.#layers = layers.map((layer) => ({ ...layer, key: JSON.stringify(layer) }));
    this.#work();
  }

  clear() {
    this.#kept.splice(0).forEach(this.#forget);
    this.show([]);
  }

  async #work() {
    let next = this.#update();
    if (this.#working) return;
    this.#working = true;
    try {
      for (; next; next = this.#update()) await this.#make(next);
    } catch (error) {
      this.#layers = [];
      this.#update();
      this.onError(error);
    }
    this.#working = false;
  }

  // Shows what there is, and gives what to make next: what can be seen, and then what the divider hides.
  #update() {
    const { view, resultView, map } = this.stage, seen = this.#missing(resultView);
    const wanted = (piece) => this.#layers.findIndex((layer) => layer.key === piece.key) + 1;
    const inView = (piece) => wanted(piece) && piece.box.within(view).area;
    this.#kept = [...this.#kept.filter((piece) => !inView(piece)), ...this.#kept.filter(inView)];
    let pixels = this.#kept.reduce((sum, piece) => sum + piece.pixels, 0);
    while (pixels > KEPT && !inView(this.#kept[0])) pixels -= this.#forget(this.#kept.shift()).pixels;
    for (const piece of this.#kept) {
      // The pieces of the last settings stay underneath until they are covered, so that the view does not flash.
      if (wanted(piece)) piece.overlay.setZIndex(wanted(piece)).addTo(map);
      else if (seen && !piece.translucent) piece.overlay.setZIndex(0);
      else piece.overlay.remove();
    }
    this.onState(Boolean(seen));
    return seen ?? this.#missing(view);
  }

  #missing(view) {
    const box = view.area ? view.aligned(GRID).within(this.stage.whole) : view;
    for (const layer of this.#layers.toReversed()) {
      const made = this.#kept.filter((piece) => piece.key === layer.key).map((piece) => piece.box);
      const limit = Math.min(PIECE_INPUT, PIECE_RESULT / layer.query.scale ** 2);
      const piece = nextPiece(box, made, limit, !layer.translucent);
      if (piece) return { ...layer, box: piece };
    }
    return null;
  }

  async #make(piece) {
    const image = new Image();
    try {
      image.src = URL.createObjectURL(await ask(piece.path, { ...piece.query, region: piece.box }));
      await image.decode();
    } catch (error) {
      if (this.#layers.some((layer) => layer.key === piece.key)) throw error;
      return;
    }
    const overlay = L.imageOverlay(image, piece.box.bounds, { pane: "result" });
    this.#kept.push({ ...piece, overlay, address: image.src, pixels: image.naturalWidth * image.naturalHeight });
  }

  #forget(piece) {
    piece.overlay.remove();
    URL.revokeObjectURL(piece.address);
    return piece;
  }
}
