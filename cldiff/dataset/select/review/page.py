"""The page that shows what was kept, merged and dropped, and why."""

import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from cldiff.dataset.select.choices import LISTS, Choices, names, pinned
from cldiff.dataset.select.originals import Original
from cldiff.dataset.select.verdicts import unusable
from cldiff.files import atomic

PAGE = "review.html"


def write_page(
    out: Path,
    images: Sequence[Original],
    skipped: Sequence[Mapping[str, str]],
    choices: Choices,
    notices: Sequence[str],
) -> None:
    """Write the page, which needs no server, and the thumbnails that it shows."""
    (out / "thumbnails").mkdir(parents=True, exist_ok=True)
    entries = defaultdict(set)
    for entry, named in (choices.include | choices.exclude).items():
        for image in named:
            entries[image].add(entry)
    works: dict[object, dict[Original, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for image in sorted(images, key=lambda image: image.verdict == "merged"):
        best = image.merged_into or image
        works[best.work or best.album or best][best].append(_card(image, out, entries[image]))
    data = {
        "works": [
            *({"tie": _tie([*groups]), "groups": [*groups.values()]} for groups in works.values()),
            *({"groups": [[{"verdict": "skipped", "names": [], **row}]]} for row in skipped),
        ],
        "notices": notices,
        "applied": {name: [*getattr(choices, name)] for name in LISTS},
    }
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    with atomic(out / PAGE) as partial:
        partial.write_text(templates.get_template("page.html").render(data=data), "utf-8")


def _tie(pictures: Sequence[Original]) -> str:
    """Why these pictures are one work."""
    if len({one.album or one.work_id for one in pictures}) > 1:
        return "tied by what they show"
    return "tied by their file names" if pictures[0].album else "as their source states"


def _card(image: Original, out: Path, entries: set[str]) -> dict[str, Any]:
    card = {name: getattr(image, name) for name in ("key", "verdict", "reason", "split")} | image.credit
    card |= {"work": image.work or image.album, "names": sorted(names(image) - {image.sha256} | entries)}
    if (scan := image.scan) and scan.thumbnail:
        thumbnail = f"thumbnails/{image.sha256}.jpg"
        shutil.copyfile(scan.thumbnail, out / thumbnail)
        facts = [f"{scan.width} × {scan.height} px, sharpness {scan.sharpness:.2f}"]
        if scan.later_pages:
            facts.append(f"the first of {len(scan.later_pages) + 1} pages")
        if image.seen_by_shipped:
            facts.append("the shipped models were trained on this work")
        card |= {"thumbnail": thumbnail, "facts": "; ".join(facts), "pin": None if unusable(scan) else pinned(image)}
    return card
