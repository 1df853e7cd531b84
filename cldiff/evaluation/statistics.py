"""Confidence intervals for differences that are paired by seed and by image."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


@dataclass(frozen=True)
class Interval:
    mean: float
    low: float
    high: float

    @property
    def measurable(self) -> bool:
        return self.low > 0 or self.high < 0

    def describe(self, digits: int) -> str:
        reach = self.high - self.mean
        return f"{self.mean:+z.{digits}f}" + (f" ± {reach:.{digits}f}" if math.isfinite(reach) else "")


def paired(differences: ArrayLike) -> Interval:
    """The 95% interval for the mean of a table of differences, seeds by images.

    Seeds and images are crossed random effects: the variance of the mean comes from a two-way analysis of variance,
    and its degrees of freedom from Satterthwaite's formula. One seed gives the ordinary paired t interval, which says
    nothing about another training run. One image gives no interval.
    """
    table = np.atleast_2d(np.asarray(differences, dtype=np.float64))
    seeds, images = table.shape
    mean = float(table.mean())
    if images < 2:
        return Interval(mean, -math.inf, math.inf)
    by_seed, by_image = table.mean(axis=1), table.mean(axis=0)
    squares = [(seeds * by_image.var(ddof=1), images - 1)]
    if seeds > 1:
        freedom = (seeds - 1) * (images - 1)
        residual = np.sum((table - by_seed[:, None] - by_image + mean) ** 2) / freedom
        squares.append((images * by_seed.var(ddof=1), seeds - 1))
        # Each main effect's mean square contains the residual's, and no variance is negative.
        squares = [(max(square, residual), degrees) for square, degrees in squares] + [(-residual, freedom)]
    total = sum(square for square, _ in squares)
    if total < 1e-24:
        return Interval(mean, mean, mean)
    degrees = max(total**2 / sum(square**2 / degrees for square, degrees in squares), min(d for _, d in squares))
    reach = float(stdtrit(degrees, 0.975)) * math.sqrt(total / table.size)
    return Interval(mean, mean - reach, mean + reach)
