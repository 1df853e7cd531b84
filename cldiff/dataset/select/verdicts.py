"""Whether each original is kept, merged into a better copy or dropped."""

from collections import defaultdict
from collections.abc import Sequence

from cldiff.dataset.select.choices import Choices
from cldiff.dataset.select.originals import Original
from cldiff.dataset.select.settings import DedupeSettings
from cldiff.dataset.select.survey import Scan

HELD_OUT = ("val", "test")


def give_verdicts(
    settings: DedupeSettings, originals: Sequence[Original], groups: Sequence[Sequence[str]], choices: Choices
) -> None:
    include, exclude = choices.images("include"), choices.images("exclude")
    by_digest = defaultdict(list)
    for original in sorted(originals, key=lambda one: (one not in include, one.stated_split not in HELD_OUT)):
        by_digest[original.sha256].append(original)
    for group in groups:
        copies = [original for digest in group for original in by_digest[digest]]
        # A file that its source holds out is a benchmark's ground truth, which a better copy must not replace.
        held_out = {original.sha256 for original in copies if original.stated_split in HELD_OUT}
        copies.sort(key=lambda original: original.sha256 not in held_out)
        # Excluding an enlargement must not cost the scan that it was made from.
        excluded = next((one for one in copies if one in exclude and one.scan and not one.scan.is_result), None)
        kept: dict[str, Original] = {}
        for original in copies:
            assert original.scan
            if fault := unusable(original.scan):
                original.verdict, original.reason = "dropped", fault
            elif original in include:
                original.reason = "always included"
            elif excluded:
                original.verdict = "dropped"
                original.reason = "excluded" if original in exclude else f"excluded: copy of {excluded.key}"
            elif kept:
                best = kept.get(original.sha256) or next(iter(kept.values()))
                original.verdict, original.merged_into = "merged", best
                original.reason = f"{'same file as' if original.sha256 == best.sha256 else 'copy of'} {best.key}"
            elif fault := _too_poor(settings, original.scan):
                original.verdict, original.reason = "dropped", fault
            if original.verdict == "kept":
                kept.setdefault(original.sha256, original)


def unusable(scan: Scan) -> str | None:
    """A fault that no choice overrides."""
    if scan.is_result:
        return "made by CLDiff: its detail is a model's guess"
    return None if scan.sharpness else "blank"


def _too_poor(settings: DedupeSettings, scan: Scan) -> str | None:
    if min(scan.width, scan.height) < settings.min_side:
        return f"too small: a side is under {settings.min_side} px"
    if scan.sharpness < settings.min_sharpness:
        return f"blurred or enlarged: sharpness {scan.sharpness:.2f} is under {settings.min_sharpness}"
    return None
