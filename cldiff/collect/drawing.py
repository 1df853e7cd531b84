"""Draws synthetic ink landscapes. They exercise the pipeline and say nothing about quality on real paintings."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Field = NDArray[np.floating]

PAPERS = [(238, 229, 208), (222, 203, 165), (205, 176, 128), (232, 226, 214), (214, 196, 170)]
WASHES = [(70, 72, 74), (60, 104, 112), (150, 104, 62), (72, 106, 78), (64, 80, 112)]
INK, CINNABAR = (24, 22, 22), (186, 48, 36)
SHAPES = [(1, 1.4), (1.5, 1), (1, 1), (1.25, 1), (1, 1.2)]
FINE = 2
"""Strokes are drawn this many times too large, then reduced, to smooth their edges."""


def landscape(seed: int, number: int, size: int) -> Image.Image:
    """One picture whose shorter side is `size`."""
    random = np.random.default_rng([seed, number])
    width, height = (round(size * side) for side in SHAPES[number % len(SHAPES)])
    sheet = Sheet(random, width, height)
    ranges = int(random.integers(4, 7))
    for index in range(ranges):
        sheet.mountain(nearness=index / (ranges - 1))
    sheet.inscribe()
    return Image.fromarray(sheet.pixels.clip(0, 255).astype(np.uint8))


class Sheet:
    def __init__(self, random: np.random.Generator, width: int, height: int) -> None:
        self.random, self.width, self.height = random, width, height
        self.unit = max(min(width, height), 320) / 640
        self.wash = WASHES[random.integers(len(WASHES))]
        grain = 2.0 * self.noise(1.5, 1.5) + 1.5 * self.noise(9, 1.2) + 1.2 * self.noise(1.2, 9)
        stains = 4 * self.noise(width / 4, height / 4)
        self.paper = (random.choice(PAPERS) + (grain + stains)[..., None]).astype(np.float32)
        self.pixels = self.paper.copy()
        self.dryness = (0.85 + 0.16 * self.noise(1.5, 3)).clip(0, 1)
        self.strokes = Image.new("L", (width * FINE, height * FINE))
        self.pen = ImageDraw.Draw(self.strokes)

    def noise(self, across: float, down: float) -> Field:
        """Smooth noise with features of about this size in pixels."""
        coarse = self.random.standard_normal((int(self.height / down) + 2, int(self.width / across) + 2), np.float32)
        return np.asarray(Image.fromarray(coarse).resize((self.width, self.height), Image.Resampling.BICUBIC))

    def lay(self, colour: tuple[int, int, int] | Field, cover: Field) -> None:
        self.pixels += (np.asarray(colour, np.float32) - self.pixels) * cover.clip(0, 1)[..., None].astype(np.float32)

    def stroke(self, x: float, y: float, angle: float, length: float, weight: float, tone: float = 1) -> complex:
        """A wavering stroke that swells and tapers. Returns where it ends."""
        turns = angle + self.random.normal(0, 0.16, 6).cumsum()
        points = complex(x, y) + np.append(0, np.exp(1j * turns).cumsum()) * length * self.unit / 6
        sides = 1j * np.exp(1j * np.append(angle, turns)) * [0.5, 0.9, 1, 0.9, 0.7, 0.5, 0.2] * weight * self.unit / 2
        outline = np.concatenate([points + sides, (points - sides)[::-1]]) * FINE
        self.pen.polygon([(point.real, point.imag) for point in outline], fill=int(255 * tone))
        return points[-1]

    def dry(self, colour: tuple[int, int, int], strength: Field | float) -> None:
        """Put the strokes drawn so far on the paper."""
        self.lay(colour, np.asarray(self.strokes.reduce(FINE), np.float32) / 255 * self.dryness * strength)
        self.pen.rectangle((0, 0, *self.strokes.size), fill=0)

    def mountain(self, nearness: float) -> None:
        random, across = self.random, np.linspace(0, 1, self.width)
        rise = np.zeros(self.width)
        for _ in range(random.integers(1, 4)):
            peak = np.exp(-(np.abs((across - random.uniform()) / random.uniform(0.07, 0.24)) ** 2.2))
            rise = np.maximum(rise, peak * random.uniform(0.2, 0.55 - 0.2 * nearness))
        for knots in (9, 23, 61, 150):
            rise += np.interp(across, np.linspace(0, 1, knots), random.normal(0, 0.5 / knots, knots)) * (rise + 0.1)
        foot = self.height * (0.52 + 0.5 * nearness + random.uniform(-0.05, 0.05))
        ridge = foot - self.height * (rise + 0.02)
        rows = np.arange(self.height, dtype=np.float32)[:, None]
        depth = (rows - ridge).astype(np.float32)
        inside = depth.clip(0, 1)
        clear = ((foot - rows) / self.height * 6 + 0.35 + 0.2 * self.noise(self.width / 4, self.height / 14)).clip(0, 1)
        folds = 1 + 0.25 * self.noise(22 * self.unit, 70 * self.unit) + 0.1 * self.noise(6, 14)
        shade = (0.45 + 0.55 * np.exp(-depth.clip(0) / (0.1 * self.height))) * folds
        self.lay(self.paper, inside * clear)
        self.lay(self.wash, inside * clear * shade * (0.3 + 0.45 * nearness))

        step = max(2, round(9 * self.unit))
        slope = np.arctan2(np.roll(ridge, -step) - ridge, step)
        for x in range(0, self.width - step, step):
            reach = 1.4 * np.hypot(step, ridge[x + step] - ridge[x]) / self.unit
            self.stroke(x, ridge[x], slope[x], reach, random.uniform(1.2, 2.5 + 2 * nearness))
        chances = rise.clip(1e-3) / rise.clip(1e-3).sum()
        for x in random.choice(self.width, int(350 * nearness) + 80, p=chances).tolist():
            y = ridge[x] + random.uniform() ** 1.5 * (foot - ridge[x])
            downhill = np.pi / 2 - 0.55 * np.sign(slope[x])
            self.stroke(x, y, downhill, random.uniform(12, 55), random.uniform(0.8, 2.4), random.uniform(0.3, 0.9))
            if random.uniform() < 0.3:
                self.stroke(x, ridge[x] + random.exponential(8 * self.unit), 0, 5, 4)
        self.dry(INK, clear * (0.35 + 0.6 * nearness))
        if nearness > 0.3:
            for x in random.normal(random.uniform(), 0.14, random.integers(3, 8)) % 1 * (self.width - 1):
                self.branch(x, ridge[int(x)] + 4 * self.unit, -np.pi / 2, random.uniform(22, 48) * nearness, 3)
            self.dry(INK, 0.5 + 0.5 * nearness)

    def branch(self, x: float, y: float, angle: float, length: float, forks: int) -> None:
        end = self.stroke(x, y, angle, length, 1 + length * forks / 28)
        if forks:
            for turn in self.random.normal((-0.55, 0.55), 0.3):
                self.branch(end.real, end.imag, angle + turn, length * self.random.uniform(0.5, 0.8), forks - 1)
        else:
            for dx, dy in self.random.normal(0, (5 * self.unit, 3 * self.unit), (5, 2)):
                self.stroke(end.real + dx, end.imag + dy, 0.2, 6, 2.6, self.random.uniform(0.5, 1))

    def character(self, x: float, y: float, size: float) -> None:
        """Strokes in the manner of a written character. It means nothing."""
        for angle in self.random.choice([-0.1, -0.1, np.pi / 2, np.pi / 2, 2.3, 0.8], 7):
            length = size * self.random.uniform(0.35, 0.9)
            start = complex(*self.random.uniform(-0.3, 0.3, 2)) * size - np.exp(1j * angle) * length / 2
            self.stroke(x + start.real * self.unit, y + start.imag * self.unit, angle, length, size / 9)

    def inscribe(self) -> None:
        random, pitch = self.random, 22 * self.unit
        x = self.width * random.choice([0.16, 0.94])
        for column in range(random.integers(1, 4)):
            count = int(random.integers(3, 8))
            for place in range(count):
                self.character(x - column * pitch, (place + 1.5) * pitch, 17)
        self.dry(INK, 1)
        for seal_x, seal_y in (x - column * pitch, (count + 2.2) * pitch), (self.width - x, self.height - 2 * pitch):
            half = random.uniform(11, 18) * self.unit
            box = np.array([seal_x - half, seal_y - half, seal_x + half, seal_y + half]) * FINE
            self.pen.rectangle(box.tolist(), outline=255, width=round(2 * FINE * self.unit))
            for corner in (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j):
                self.character(seal_x + corner.real * half / 2.3, seal_y + corner.imag * half / 2.3, half / self.unit)
        self.dry(CINNABAR, 1)
