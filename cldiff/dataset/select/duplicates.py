"""Which files are copies of one picture, which only overlap, and which copy is the best."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PIL import Image
from scipy.cluster.hierarchy import DisjointSet

from cldiff.dataset.select.likeness import Likeness, likeness
from cldiff.dataset.select.matching import candidates, placements
from cldiff.dataset.select.survey import Scan

MIN_OVERLAP = 0.2
"""The share of either image that the other must show for them to be one work."""
COPY_OVERLAP = (0.5, 0.7)
"""The shares of the wider and of the narrower view that the other must show for them to be copies."""
MIN_SPREAD = 7
"""The spread of agreeing landmarks that stands in for comparing thumbnails, where an image has none."""


@dataclass(frozen=True)
class Duplicates:
    groups: list[list[str]]
    """Every scan with a thumbnail is in one group of copies, and each group has its best copy first."""
    overlaps: list[tuple[str, str]]
    """Pairs that are one work without being copies, such as a scroll and its detail, or of which one has left."""


def find_duplicates(scans: Mapping[str, Scan]) -> Duplicates:
    """Files are copies if they are so page for page. Scans without a thumbnail are not compared with each other."""
    files = {key: (scans[key], *scans[key].later_pages) for key in sorted(scans)}
    owners = [key for key, own in files.items() for _ in own]
    pages = [page for own in files.values() for page in own]
    copies, links = DisjointSet(range(len(pages))), []
    for i, j in candidates([page.landmarks for page in pages]):
        if (pages[i].thumbnail or pages[j].thumbnail) and not copies.connected(i, j):
            match _compare(pages[i], pages[j]):
                case Likeness.SAME:
                    copies.merge(i, j)
                case Likeness.RELATED:
                    links.append((i, j))
    contents: dict[str, list[Hashable]] = defaultdict(list)
    for number, (key, page) in enumerate(zip(owners, pages, strict=True)):
        if page.thumbnail:
            blank_insert = key in contents and not page.sharpness and len(page.landmarks) == 1
            contents[key].append(None if blank_insert else copies[number])
    alike = defaultdict(list)
    for key, content in contents.items():
        alike[tuple(content)].append(key)
    links += (pair for same in copies.subsets() for pair in pairwise(sorted(same)))
    pairs = sorted({(owners[i], owners[j]) for i, j in links})
    return Duplicates(
        [sorted(group, key=lambda key: (scans[key].is_result, -scans[key].merit)) for group in alike.values()],
        [(a, b) for a, b in pairs if contents.get(a) != contents.get(b)],
    )


def _compare(a: Scan, b: Scan) -> Likeness:
    related = False
    for placement in placements(a.landmarks, b.landmarks, a.width / a.height, b.width / b.height):
        shares = np.sort(placement.shares())
        if shares[1] < MIN_OVERLAP:
            continue
        if a.thumbnail and b.thumbnail:
            with Image.open(a.thumbnail) as first, Image.open(b.thumbnail) as second:
                found = likeness(first, second, placement)
            if found == Likeness.SAME and all(shares >= COPY_OVERLAP):
                return found
            related |= found != Likeness.NONE
        else:
            related |= placement.spread >= MIN_SPREAD
    return Likeness.RELATED if related else Likeness.NONE
