"""Cutting an image into tiles that waste little work on their overlap."""

from itertools import pairwise
from typing import NamedTuple


class Box(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def area(self) -> int:
        return self.height * self.width

    def slices(self, inside: "Box | None" = None) -> tuple[slice, slice]:
        """The box's rows and columns in the image, or in a larger box."""
        y, x = inside[:2] if inside else (0, 0)
        return slice(self.top - y, self.bottom - y), slice(self.left - x, self.right - x)

    def times(self, scale: int) -> "Box":
        return Box(*(edge * scale for edge in self))

    def over(self, scale: int) -> "Box":
        """The cells of `scale` pixels that the box touches."""
        return Box(self.top // scale, self.left // scale, -(-self.bottom // scale), -(-self.right // scale))

    def moved(self, down: int, across: int) -> "Box":
        return Box(self.top + down, self.left + across, self.bottom + down, self.right + across)

    def grown(self, margin: int) -> "Box":
        return Box(self.top - margin, self.left - margin, self.bottom + margin, self.right + margin)

    def within(self, other: "Box") -> "Box":
        """What the two share, which may have no area."""
        top, left = max(self.top, other.top), max(self.left, other.left)
        return Box(top, left, max(min(self.bottom, other.bottom), top), max(min(self.right, other.right), left))


class Tiling:
    """A tile is computed from its window: itself and a margin, with edges on the method's grid or the image's."""

    def __init__(self, height: int, width: int, align: int, margin: int) -> None:
        self.whole, self.align, self.reach = Box(0, 0, height, width), align, margin
        self.margin = align * self._cells(margin)
        """Of a tile that lies on the grid."""

    def window(self, tile: Box) -> Box:
        return self._aligned(tile.grown(self.reach))

    def cut(self, box: Box, side: int) -> list[Box]:
        """The grid that computes fewest pixels while no window is larger in area than a square tile's."""
        box, side = self._aligned(box), self.align * self._cells(side)
        budget, overlap = (side + 2 * self.margin) ** 2, 2 * self.margin
        grids = []
        for rows in range(1, min(self._cells(box.height), 2 * box.height // side + 2) + 1):
            height = min(self.align * -(-self._cells(box.height) // rows) + overlap, self.whole.height)
            width = budget // height
            core = box.width if width >= self.window(box).width else (width - overlap) // self.align * self.align
            if core > 0:
                columns = -(-box.width // core)
                cost = (box.height + (rows - 1) * overlap) * (box.width + (columns - 1) * overlap)
                grids.append((cost, rows, columns))
        _, rows, columns = min(grids)
        return [
            Box(top, left, bottom, right)
            for top, bottom in pairwise(self._edges(box.top, box.bottom, rows))
            for left, right in pairwise(self._edges(box.left, box.right, columns))
        ]

    def _aligned(self, box: Box) -> Box:
        return box.over(self.align).times(self.align).within(self.whole)

    def _cells(self, length: int) -> int:
        return -(-length // self.align)

    def _edges(self, start: int, stop: int, parts: int) -> list[int]:
        return [start + self._cells(stop - start) * i // parts * self.align for i in range(parts)] + [stop]
