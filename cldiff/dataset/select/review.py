"""The page that shows what was kept, merged and dropped, and why."""

import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from cldiff.dataset.select.originals import Original
from cldiff.dataset.select.settings import DedupeSettings
from cldiff.files import atomic


def write_review(
    out: Path,
    settings: DedupeSettings,
    images: Sequence[Original],
    skipped: Sequence[Mapping[str, str]],
    notices: Sequence[str],
) -> None:
    """Write review.html, which needs no server, and the thumbnails that it shows."""
    (out / "thumbnails").mkdir(parents=True, exist_ok=True)
    groups = defaultdict(list)
    for image in sorted(images, key=lambda image: image.verdict == "merged"):
        groups[image.merged_into or image].append(_card(image, out))
    data = {
        "groups": [*groups.values(), *([{"verdict": "skipped", **row}] for row in skipped)],
        "notices": notices,
        "lists": {"include": settings.include, "exclude": settings.exclude},
    }
    template = jinja2.Template(Path(__file__).with_suffix(".html").read_text("utf-8"), autoescape=True)
    with atomic(out / "review.html") as partial:
        partial.write_text(template.render(data=data), "utf-8")


def _card(image: Original, out: Path) -> dict[str, Any]:
    card = {name: getattr(image, name) for name in ("key", "verdict", "reason", "work", "split")} | image.credit
    if (scan := image.scan) and scan.thumbnail:
        thumbnail = f"thumbnails/{image.sha256}.jpg"
        shutil.copyfile(scan.thumbnail, out / thumbnail)
        card |= {"thumbnail": thumbnail, "facts": f"{scan.width} × {scan.height} px, sharpness {scan.sharpness:.2f}"}
    return card
