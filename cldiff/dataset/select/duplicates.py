"""Which images are copies of one picture, which only overlap, and which copy is the best."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image
from scipy.cluster.hierarchy import DisjointSet

from cldiff.dataset.select.likeness import likeness
from cldiff.dataset.select.matching import candidates, placements
from cldiff.dataset.select.survey import Scan

MIN_LIKENESS, COPY_LIKENESS = 0.7, 0.9
"""Images between the two, such as a scan and its heavily watermarked copy, are one work, but both are kept."""
MIN_OVERLAP = 0.2
"""The share of either image that the other must show for them to be one work."""
COPY_OVERLAP = (0.5, 0.7)
"""The shares of the wider and of the narrower view that the other must show for them to be copies."""
UNSEEN_SPREAD = 7
"""The spread of agreeing landmarks that stands in for a look at an image that has left the collection."""


@dataclass(frozen=True)
class Duplicates:
    groups: list[list[str]]
    """Every scan with a thumbnail is in one group of copies, and each group has its best copy first."""
    overlaps: list[tuple[str, str]]
    """Pairs that are one work without being copies, such as a scroll and its detail, or of which one has left."""


def find_duplicates(scans: Mapping[str, Scan]) -> Duplicates:
    keys = sorted(scans)
    copies = DisjointSet(key for key in keys if scans[key].thumbnail)
    overlaps = []
    for i, j in candidates([scans[key].landmarks for key in keys]):
        a, b = keys[i], keys[j]
        if not (a in copies and b in copies and copies.connected(a, b)):
            match _relation(scans[a], scans[b]):
                case "copies":
                    copies.merge(a, b)
                case "overlap":
                    overlaps.append((a, b))
    groups = [sorted(group, key=lambda key: (-scans[key].merit, key)) for group in copies.subsets()]
    return Duplicates(groups, overlaps)


def _relation(a: Scan, b: Scan) -> Literal["copies", "overlap"] | None:
    related = False
    for placement in placements(a.landmarks, b.landmarks, a.width / a.height, b.width / b.height):
        shares = np.sort(placement.shares())
        if shares[1] < MIN_OVERLAP:
            continue
        if a.thumbnail and b.thumbnail:
            with Image.open(a.thumbnail) as first, Image.open(b.thumbnail) as second:
                score = likeness(first, second, placement)
            if score >= COPY_LIKENESS and all(shares >= COPY_OVERLAP):
                return "copies"
            related |= score >= MIN_LIKENESS
        else:
            related |= placement.spread >= UNSEEN_SPREAD
    return "overlap" if related else None
