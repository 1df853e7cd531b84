"""Whether each original is kept, merged into a better copy or dropped."""

from collections import defaultdict
from collections.abc import Sequence

from cldiff.dataset.select.originals import Original
from cldiff.dataset.select.settings import DedupeSettings
from cldiff.dataset.select.survey import Scan
from cldiff.errors import CLDiffError


def listed(entries: Sequence[str], originals: Sequence[Original], setting: str) -> set[Original]:
    """The originals that a list names by key, work or SHA-256."""
    wanted = set(entries)
    found = {one: names for one in originals if (names := wanted & {one.key, one.work, one.sha256})}
    if unknown := wanted.difference(*found.values()):
        raise CLDiffError(
            f"dedupe.{setting}: no image has the key, work or SHA-256 {', '.join(map(repr, sorted(unknown)))}."
            " The review page gives each image's key."
        )
    return set(found)


def judge(
    settings: DedupeSettings,
    originals: Sequence[Original],
    groups: Sequence[Sequence[str]],
    include: set[Original],
    exclude: set[Original],
) -> None:
    by_digest = defaultdict(list)
    for original in originals:
        by_digest[original.sha256].append(original)
    for group in groups:
        copies = [original for digest in group for original in by_digest[digest]]
        # A file that its source holds out is a benchmark's truth, which a better copy must not replace.
        copies.sort(key=lambda original: original.stated_split not in ("val", "test"))
        excluded = next((original for original in copies if original in exclude), None)
        kept: dict[str, Original] = {}
        for original in copies:
            assert original.scan
            if original in include and original.scan.sharpness and original.sha256 not in kept:
                original.reason = "on the include list"
            elif excluded:
                original.verdict = "dropped"
                original.reason = "on the exclude list" if original in exclude else f"excluded: copy of {excluded.key}"
            elif kept:
                best = kept.get(original.sha256) or next(iter(kept.values()))
                original.verdict, original.merged_into = "merged", best
                original.reason = f"{'same file as' if original.sha256 == best.sha256 else 'copy of'} {best.key}"
            elif fault := _fault(settings, original.scan):
                original.verdict, original.reason = "dropped", fault
            if original.verdict == "kept":
                kept[original.sha256] = original


def _fault(settings: DedupeSettings, scan: Scan) -> str | None:
    if min(scan.width, scan.height) < settings.min_side:
        return f"too small: a side is under {settings.min_side} px"
    if scan.sharpness == 0:
        return "blank"
    if scan.sharpness < settings.min_sharpness:
        return f"blurred or enlarged: sharpness {scan.sharpness:.2f} is under {settings.min_sharpness}"
    return None
