"""The credits of the kept images, as a table for spreadsheets."""

import csv
from collections.abc import Iterable
from pathlib import Path

from cldiff.dataset.select.originals import CREDIT_FIELDS, Original
from cldiff.files import atomic, spreadsheet_text


def write_credits(path: Path, kept: Iterable[Original]) -> None:
    # The byte-order mark makes Excel read Chinese titles as UTF-8.
    with atomic(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file, quoting=csv.QUOTE_ALL)
        table.writerow(("name", "work", "split", *CREDIT_FIELDS, "sha256"))
        for image in kept:
            table.writerow(
                map(spreadsheet_text, (image.name, image.work, image.split, *image.credit.values(), image.sha256))
            )
