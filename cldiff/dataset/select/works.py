"""The dedupe stage: from fetched originals to the kept images, their split, their credits and a review page."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from cldiff.collect.records import read_problem
from cldiff.dataset.select.credits import write_credits
from cldiff.dataset.select.duplicates import find_duplicates
from cldiff.dataset.select.ledger import SIDES, Ledger
from cldiff.dataset.select.originals import Original, read_originals, read_skipped
from cldiff.dataset.select.review import write_review
from cldiff.dataset.select.settings import DedupeSettings
from cldiff.dataset.select.split import split
from cldiff.dataset.select.survey import survey
from cldiff.dataset.select.verdicts import judge, listed
from cldiff.files import write_jsonl


def select(settings: DedupeSettings, originals: Sequence[Path], out: Path, ledger: Path, cache: Path) -> str:
    """Select from the folders of originals into `out`, extend the `ledger` file, and return a summary to print."""
    record = Ledger.read(ledger)
    notices = [f"{folder.name} is incomplete: {problem}" for folder in originals if (problem := read_problem(folder))]
    images = read_originals(originals)
    include, exclude = listed(settings.include, images, "include"), listed(settings.exclude, images, "exclude")
    scans, unreadable = survey({image.sha256: image.path for image in images}, cache, math.inf)
    for image in images:
        image.scan = scans.get(image.sha256)
        if not image.scan:
            image.verdict, image.reason = "dropped", f"unreadable: {unreadable[image.sha256]}"
    found = find_duplicates(record.scans | scans)
    judge(settings, images, found.groups, include, exclude)
    links = [*found.overlaps, *(pair for group in found.groups for pair in pairwise(group))]
    notices += split(settings, images, links, record)
    kept = [image for image in images if image.verdict == "kept"]
    _name(kept)
    record.write(ledger)
    write_jsonl(out / "works.jsonl", map(_row, kept))
    write_credits(out / "credits.csv", kept)
    write_review(out, settings, images, read_skipped(originals), notices)
    verdicts, sides = Counter(image.verdict for image in images), Counter(image.split for image in kept)
    summary = (
        f"Kept {len(kept)} images ({', '.join(f'{sides[side]} {side}' for side in SIDES)}),"
        f" merged {verdicts['merged']}, dropped {verdicts['dropped']}. See {out / 'review.html'}."
    )
    faults = [f"{image.key} is {image.reason}" for image in images if not image.scan]
    return "\n".join([*faults, *notices, summary])


def _name(kept: Sequence[Original]) -> None:
    """Give readable names that are safe as file names, and unique even where letter case is ignored."""
    for image in kept:
        stem = re.sub(r"\.(jpe?g|png|webp|tiff?)$", "", image.key.lower())
        image.name = re.sub(r"[\W_]+", "-", stem).encode()[:100].decode(errors="ignore").strip("-")
    counts: Counter[str] = Counter()
    for image in kept:
        counts[name := image.name] += 1
        image.name = f"{name}_{counts[name]}" if counts[name] > 1 else name


def _row(image: Original) -> dict[str, object]:
    assert image.scan
    return {
        "path": image.path.as_posix(),
        "sha256": image.sha256,
        "name": image.name,
        "work": image.work,
        "split": image.split,
        "width": image.scan.width,
        "height": image.scan.height,
        **image.credit,
    }
