// A rectangle, in pixels of the original.
class Box {
  constructor(left, top, right, bottom) {
    Object.assign(this, { left, top, right, bottom, width: right - left, height: bottom - top });
    this.area = Math.max(this.width, 0) * Math.max(this.height, 0);
    this.centre = [(left + right) / 2, (top + bottom) / 2];
  }

  // As Leaflet takes it: its y points up.
  get bounds() {
    return L.latLngBounds([-this.top, this.left], [-this.bottom, this.right]);
  }

  // As --region takes it.
  toString() {
    return [this.left, this.top, this.width, this.height].join();
  }

  within(other) {
    const { min, max } = Math;
    return new Box(max(this.left, other.left), max(this.top, other.top), min(this.right, other.right), min(this.bottom, other.bottom));
  }

  around(other) {
    const { min, max } = Math;
    return new Box(min(this.left, other.left), min(this.top, other.top), max(this.right, other.right), max(this.bottom, other.bottom));
  }

  without(other) {
    const hole = this.within(other);
    if (!hole.area) return [this];
    return [
      new Box(this.left, this.top, this.right, hole.top),
      new Box(this.left, hole.bottom, this.right, this.bottom),
      new Box(this.left, hole.top, hole.left, hole.bottom),
      new Box(hole.right, hole.top, this.right, hole.bottom),
    ].filter((box) => box.area);
  }

  // Grown to the lines of a grid.
  aligned(step) {
    const down = (value) => Math.floor(value / step) * step, up = (value) => Math.ceil(value / step) * step;
    return new Box(down(this.left), down(this.top), up(this.right), up(this.bottom));
  }

  nearest(boxes) {
    const distance = ({ centre }) => Math.hypot(centre[0] - this.centre[0], centre[1] - this.centre[1]);
    return boxes.reduce((best, box) => (distance(box) < distance(best) ? box : best));
  }
}
