"""The kernel of bicubic enlargement and reduction."""

from typing import Any


def keys(distance: Any) -> Any:
    """Keys' cubic with a = -0.5, of an array or a tensor."""
    d = abs(distance)
    return ((1.5 * d - 2.5) * d * d + 1) * (d <= 1) + (((2.5 - 0.5 * d) * d - 4) * d + 2) * ((d > 1) & (d < 2))
