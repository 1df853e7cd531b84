"""Finding the fingerprints that share landmarks, and how their images lie on each other."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from cldiff.dataset.select.fingerprint import Fingerprint
from cldiff.dataset.select.turns import canonical, turns

TABLES = 24
THREADS = 2
"""Each sorts its own copy of the hashes, so more would cost memory."""
KEY_BITS = 26
NEIGHBOURS = 3
NEAR = 8
"""The Hamming distance, of 64 bits, at which two hashes make their images worth comparing."""
ALIKE = 16
"""The distance at which two landmarks that also lie in the same place count as one."""
MIN_AGREEING = 5
EDGES = np.array([[0, 0.5], [1, 0.5], [0.5, 0], [0.5, 1]])
ENOUGH = 1.5
"""The votes that two images need: two rare landmarks, six common ones, or a fairly rare hash of the whole."""


@dataclass(frozen=True)
class Placement:
    """The point p of one image is `p @ matrix + shift` of another, in shares of their widths and heights."""

    matrix: NDArray[np.float64]
    shift: NDArray[np.float64]
    spread: int
    """The cells of an 8 x 8 grid on the first image in which a landmark agrees, less the rim, where charts lie."""

    def overlap(self) -> NDArray[np.float64]:
        """The top left and bottom right corners of the part of the first image that the second shows."""
        return _box((EDGES - self.shift) @ np.linalg.pinv(self.matrix))

    def shares(self) -> list[float]:
        """How much of each image's area the other shows."""
        return [float(np.prod(end - start)) for start, end in (self.overlap(), _box(EDGES @ self.matrix + self.shift))]


def _box(points: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.array([points.min(0), points.max(0)]).clip(0, 1)


def candidates(prints: Sequence[Fingerprint]) -> Iterator[tuple[int, int]]:
    """Pairs of fingerprints that share enough near hashes to be worth comparing.

    This is locality-sensitive hashing. Each table sorts all hashes by a few of their bits and compares neighbours.
    """
    count = len(prints)
    hashes = canonical(np.concatenate([np.empty(0, np.uint64), *(one["hash"] for one in prints)]))
    whole = np.concatenate([np.empty(0, bool), *(one["size"] == 0 for one in prints)])
    owner = np.repeat(np.arange(count, dtype=np.int32), [len(one) for one in prints])
    random = np.random.default_rng(0)
    masks = [np.uint64(sum(1 << int(bit) for bit in random.choice(64, KEY_BITS, replace=False))) for _ in range(TABLES)]
    with ThreadPoolExecutor(THREADS) as pool:
        near = _distinct(np.concatenate(list(pool.map(partial(_collisions, hashes), masks))))
    first, second = np.divmod(near, max(1, len(hashes)))
    valid = (owner[first] != owner[second]) & (whole[first] == whole[second])
    first, second = first[valid], second[valid]
    votes = _distinct(np.concatenate([first * count + owner[second], second * count + owner[first]]))
    # A hash votes once for each image that it is near. One that is near many, such as a mount's corner, counts little.
    voter, other = np.divmod(votes, max(1, count))
    rarity = 1 / np.bincount(voter)[voter]
    weight = np.where(whole[voter], 4 * ENOUGH * rarity, np.maximum(rarity, 0.25))
    pairs, index = np.unique(
        np.minimum(owner[voter], other) * count + np.maximum(owner[voter], other), return_inverse=True
    )
    for pair in pairs[np.bincount(index, weight) / 2 >= ENOUGH].tolist():
        yield divmod(pair, count)


def _distinct(values: NDArray[np.int64]) -> NDArray[np.int64]:
    """As `np.unique`, whose hash table is many times slower than a sort at these sizes."""
    values.sort()
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])


def _collisions(hashes: NDArray[np.uint64], mask: np.uint64) -> NDArray[np.int64]:
    """Pairs of near hashes that agree in the mask's bits, as `first index * len(hashes) + second index`."""
    low = np.uint64((1 << len(hashes).bit_length()) - 1)
    keys = hashes & mask
    keys ^= keys >> np.uint64(29)
    keys *= np.uint64(0x9E3779B97F4A7C15)  # Spreads the chosen bits upward, which frees the low ones for the index.
    keys &= ~low
    keys |= np.arange(len(hashes), dtype=np.uint64)
    keys.sort()
    found = []
    at = np.flatnonzero(keys[1:] ^ keys[:-1] <= low)
    for step in range(1, NEIGHBOURS + 1):
        at = at[at + step < len(keys)]
        at = at[keys[at] ^ keys[at + step] <= low]
        first, second = (keys[at] & low).view(np.int64), (keys[at + step] & low).view(np.int64)
        near = np.bitwise_count(hashes[first] ^ hashes[second]) <= NEAR
        found.append(first[near] * len(hashes) + second[near])
    return np.concatenate(found)


def placements(a: Fingerprint, b: Fingerprint, aspect_a: float, aspect_b: float) -> Iterator[Placement]:
    """The ways that image `a` may lie on `b`: upright, and in the turn that brings the most hashes near."""
    positions = [(np.bitwise_count(a["hash"][:, None] ^ one["hash"]), one, back) for one, back in turns(b)]
    nearness = [int((ALIKE - distance.clip(0, ALIKE)).sum()) for distance, _, _ in positions]
    likeliest = int(np.argmax(nearness))
    for number, (distance, turned, back) in enumerate(positions):
        i, j = np.nonzero(distance[1:, 1:] <= ALIKE)
        found = []
        if number in (0, likeliest) and len(i) >= MIN_AGREEING:
            best = np.argsort(distance[i + 1, j + 1], kind="stable")[:96]
            aspect = aspect_b if back[0, 0] else 1 / aspect_b
            found.append(_consensus(a[i[best] + 1], turned[j[best] + 1], aspect_a, aspect))
        if distance[0, 0] <= NEAR:  # The wholes are alike, so try frame on frame.
            mirrored = a["flipped"][0] != turned["flipped"][0]
            found.append(Placement(np.diag([-1.0 if mirrored else 1.0, 1.0]), np.array([float(mirrored), 0.0]), 0))
        for one in filter(None, found):
            yield Placement(one.matrix @ back, (one.shift - 0.5) @ back + 0.5, one.spread)


def _consensus(a: Fingerprint, b: Fingerprint, aspect_a: float, aspect_b: float) -> Placement | None:
    """Fit an affine placement to the largest set of these matched landmarks that agree with one of them."""
    points_a, points_b = (np.column_stack([one["x"], one["y"]]).astype(float) for one in (a, b))
    sides_a, sides_b = (np.array([aspect**0.5, aspect**-0.5]) for aspect in (aspect_a, aspect_b))
    zoom = b["size"].astype(float) / a["size"]
    scales = zoom[:, None] * sides_a / sides_b
    scales[a["flipped"] != b["flipped"], 0] *= -1
    expected = (points_a - points_a[:, None]) * scales[:, None] * sides_b
    miss = np.linalg.norm(expected - (points_b - points_b[:, None]) * sides_b, axis=2)
    agree = miss < 0.01 + 0.08 * np.linalg.norm(expected, axis=2)
    agree &= np.abs(scales[:, 0] / scales[:, :1] - 1) < 0.2
    chosen = agree[agree.sum(1).argmax()]
    for tolerance in (0.03, 0.015, 0.01):
        if chosen.sum() < MIN_AGREEING:
            return None
        centre_a, centre_b = points_a[chosen].mean(0), points_b[chosen].mean(0)
        from_a, from_b = points_a[chosen] - centre_a, points_b[chosen] - centre_b
        # The landmarks' own sizes fix the scale along an axis on which they hardly spread.
        prior = np.diag(scales[chosen].mean(0))
        matrix = np.linalg.solve(from_a.T @ from_a + 1e-3 * np.eye(2), from_a.T @ from_b + 1e-3 * prior)
        shift = centre_b - centre_a @ matrix
        chosen = np.linalg.norm((points_a @ matrix + shift - points_b) * sides_b, axis=1) < tolerance
    cells = (points_a[chosen] * 8).astype(int).tolist()
    spread = len({(x, y) for x, y in cells if 0 < x < 7 and 0 < y < 7})
    return Placement(matrix, shift, spread) if chosen.sum() >= MIN_AGREEING else None
