"""A table of the report, as it appears on the page, in Markdown and in CSV."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cldiff.evaluation.statistics import Interval
from cldiff.files import spreadsheet_text

Value = str | float | Interval | None


@dataclass(frozen=True)
class Column:
    title: str
    digits: int | None = None
    """None for text."""
    best: int = 0
    """1 to mark the highest value, -1 the lowest."""


@dataclass(frozen=True)
class Cell:
    text: str
    strong: bool = False


def escaped(text: str) -> str:
    """For Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))


def _fields(value: Value, width: int) -> list[str | float | None]:
    if isinstance(value, Interval):
        return [round(part, 6) if math.isfinite(part) else None for part in (value.mean, value.low, value.high)]
    if isinstance(value, str):
        return [spreadsheet_text(value)]
    return [None] * width if value is None else [round(value, 6)]


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Value]]

    def _cell(self, value: Value, index: int) -> Cell:
        column = self.columns[index]
        if value is None or isinstance(value, str):
            return Cell(value or "")
        if isinstance(value, Interval):
            return Cell(value.describe(column.digits or 0), value.measurable)
        text = f"{value:,.{column.digits}f}"
        rivals = [rival for row in self.rows if isinstance(rival := row[index], float)]
        if not column.best or len(rivals) < 2:
            return Cell(text)
        return Cell(text, text == f"{max(rivals, key=lambda rival: column.best * rival):,.{column.digits}f}")

    @property
    def cells(self) -> list[list[Cell]]:
        return [[self._cell(value, index) for index, value in enumerate(row)] for row in self.rows]

    def markdown(self) -> str:
        lines = [
            [column.title for column in self.columns],
            ["---" if column.digits is None else "---:" for column in self.columns],
            *([f"**{cell.text}**" if cell.strong else escaped(cell.text) for cell in row] for row in self.cells),
        ]
        return f"## {escaped(self.title)}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)

    def write_csv(self, folder: Path) -> None:
        """An interval takes three columns."""
        widths = [
            3 if any(isinstance(value, Interval) for value in values) else 1 for values in zip(*self.rows, strict=True)
        ]
        header = [
            c.title + end
            for c, width in zip(self.columns, widths, strict=True)
            for end in ("", " low", " high")[:width]
        ]
        with (folder / f"{self.name}.csv").open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(header)
            for row in self.rows:
                writer.writerow(field for cell in zip(row, widths, strict=True) for field in _fields(*cell))
