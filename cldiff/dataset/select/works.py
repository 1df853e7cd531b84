"""The dedupe stage: from fetched originals to the kept images, their split, their credits and a review page."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from cldiff.collect.records import read_problem
from cldiff.dataset.select import shipped
from cldiff.dataset.select.albums import is_file_name
from cldiff.dataset.select.choices import Choices
from cldiff.dataset.select.credits import write_credits
from cldiff.dataset.select.duplicates import find_duplicates
from cldiff.dataset.select.grouping import find_works
from cldiff.dataset.select.ledger import SIDES, Ledger
from cldiff.dataset.select.originals import Original, read_originals, read_skipped
from cldiff.dataset.select.review.page import PAGE, write_page
from cldiff.dataset.select.settings import DedupeSettings
from cldiff.dataset.select.split import TooFewWorks, split
from cldiff.dataset.select.survey import survey
from cldiff.dataset.select.verdicts import give_verdicts
from cldiff.errors import CLDiffError
from cldiff.files import write_jsonl


def select(settings: DedupeSettings, originals: Sequence[Path], out: Path, ledger: Path, cache: Path) -> str:
    """Select from the folders of originals into `out`, extend the `ledger` file, and return a summary to print."""
    record, trained_on = Ledger.read(ledger), shipped.read_hashes()
    notices = [f"{folder.name} is incomplete: {problem}" for folder in originals if (problem := read_problem(folder))]
    images = read_originals(originals)
    choices = Choices.resolve(settings, images)
    # The fetch stage has applied collect.max_megapixels.
    scans, unreadable = survey({image.sha256: image.path for image in images}, cache, max_pixels=math.inf)
    found = find_duplicates(trained_on | record.scans | scans)
    seen = shipped.seen(trained_on, found)
    for image in images:
        image.scan, image.seen_by_shipped = scans.get(image.sha256), image.sha256 in seen
        if not image.scan:
            image.verdict, image.reason = "dropped", f"unreadable: {unreadable[image.sha256]}"
    give_verdicts(settings, images, found.groups, choices)
    works = find_works(images, [*found.overlaps, *(pair for group in found.groups for pair in pairwise(group))], record)
    try:
        notices += split(settings, works, record)
    except TooFewWorks as error:
        notices.append(_explain(error, images))
        raise CLDiffError(f"{notices[-1]} `cldiff review` shows them.") from None
    finally:
        write_page(out, images, read_skipped(originals), choices, notices)
    kept = [image for image in images if image.verdict == "kept"]
    _name(kept)
    record.write(ledger)
    write_jsonl(out / "works.jsonl", map(_row, kept))
    write_credits(out / "credits.csv", kept)
    verdicts, sides = Counter(image.verdict for image in images), Counter(image.split for image in kept)
    summary = (
        f"Kept {len(kept)} images ({', '.join(f'{sides[side]} {side}' for side in SIDES)}) of {len(works)} works,"
        f" merged {verdicts['merged']}, dropped {verdicts['dropped']}. See {out / PAGE}, or run `cldiff review`."
    )
    faults = [f"{image.key} is {image.reason}" for image in images if not image.scan]
    return "\n".join([*faults, *notices, *(f"WARNING: {line}" for line in choices.warnings()), summary])


def _explain(error: TooFewWorks, images: Sequence[Original]) -> str:
    dropped = Counter(image.reason.split(":")[0] for image in images if image.verdict == "dropped")
    counts = "".join(f"; {reason}: {count}" for reason, count in dropped.most_common(5))
    grouped = any(image.album for image in images)
    hint = " File names made albums of some; a folder's table can state other works." if grouped else ""
    return f"The collection is too small to split. {error}{hint} Images: {len(images)}{counts}."


def _name(kept: Sequence[Original]) -> None:
    """Give readable names that are safe as file names, and unique even where letter case is ignored."""
    for image in kept:
        stem = image.key.lower()
        stem = stem.rpartition(".")[0] if is_file_name(stem) else stem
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
        **({"seen_by_shipped": True} if image.seen_by_shipped else {}),
    }
