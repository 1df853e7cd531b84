"""What a model must do to become champion. Only the validation works decide, over all kinds of input."""

from dataclasses import replace

from cldiff.evaluation.scores import Mode, Scores

CALM_GRID = 5
"""A grid score up to this is no pattern. True scans have about 2."""
MOST_TEXTURE_COST = 3.01
"""In dB. A fair sample of the possible textures has twice the squared error of their mean. Any more is noise."""
DIGITS = 5
_MEANS: list[tuple[str, Mode]] = [("psnr", "faithful"), ("psnr", "default"), ("ssim", "default"), ("lpips", "default")]


def _name(metric: str, mode: Mode) -> str:
    return f"val/all/{mode}/{metric}"


def means(scores: Scores) -> dict[str, float]:
    """Those that decide, and none if there are no validation works.

    They are rounded as they are quoted, so that a verdict never rests on digits that it does not show. Works that the
    shipped models trained on are left out, unless there are no others.
    """
    for works in (scores.unseen(), replace(scores, unseen_only=False)):
        if measured := [(metric, mode) for metric, mode in _MEANS if works.values(metric, "val", mode)]:
            return {_name(metric, mode): round(works.mean(metric, "val", mode), DIGITS) for metric, mode in measured}
    return {}


def quoted(scores: Scores) -> dict[str, str]:
    return {name: f"{value:.{DIGITS}f}" for name, value in means(scores).items()}


def fault(scores: Scores) -> str | None:
    """What bars a model, whatever its rivals are like."""
    faults, own = scores.failed_checks(), means(scores)
    cost = own[_name("psnr", "faithful")] - own[_name("psnr", "default")]
    if cost > MOST_TEXTURE_COST:
        faults.append(f"adds noise: its default texture costs {cost:.2f} dB (limit {MOST_TEXTURE_COST})")
    return "; ".join(faults) or None


def compare(candidate: Scores, rival: Scores) -> tuple[bool, str]:
    """Whether the candidate is more faithful and looks no worse, and the figures that say so."""
    own, other = means(candidate), means(rival)

    def figures(name: str) -> str:
        return f"{name} {own[name]:.{DIGITS}f} against {other[name]:.{DIGITS}f}"

    psnr, lpips, ssim = _name("psnr", "faithful"), _name("lpips", "default"), _name("ssim", "default")
    if not own[psnr] > other[psnr]:
        return False, figures(psnr)
    if lpips in own and lpips in other:
        if own[lpips] > other[lpips]:
            return False, figures(lpips)
    # Noise cannot raise SSIM. But any texture lowers it, so it is no measure against a rival that draws none.
    elif rival.textures["default"] and own[ssim] < other[ssim]:
        return False, figures(ssim)
    own_grid, other_grid = (scores.mean("grid", "val", "default") for scores in (candidate, rival))
    if own_grid > max(CALM_GRID, 1.5 * other_grid):
        return False, f"prints a pattern, with a grid score of {own_grid:.1f} against {other_grid:.1f}"
    return True, figures(psnr)
