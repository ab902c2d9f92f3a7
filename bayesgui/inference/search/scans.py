"""Scans along one parameter, with the linear ones solved for at each of its values."""

from dataclasses import dataclass

import numpy as np

from bayesgui.inference.linear import STEPS, Linear
from bayesgui.inference.search.resolution import grid
from bayesgui.model.formula.expression import Array

FITTED_OPERATIONS = 4e5  # a longer scan is only estimated, and its summits alone are fitted
FEWEST_VALUES, MOST_VALUES = 64, 600_000
RIPPLE, LEVEL = 1e-7, 1e-6  # no change in log density: between neighbours, and between summits
NEGLIGIBLE = 30.0  # a maximum this far below the best, in log density, is dropped
ABOVE = 0.1  # a summit this far above the origin is climbed, even with no valley between
WON_BACK = 0.7  # the share of the fall toward it by which a summit may lie lower still


@dataclass(frozen=True)
class Scan:
    """The log density at `values` of parameter `index`, with the other shapes as at `origin`."""

    index: int
    origin: Array
    values: Array
    heights: Array
    complete: bool

    def summits(self) -> np.ndarray:
        """The local maxima, highest first. A level run counts once."""
        rise = np.diff(np.concatenate([[-np.inf], self.heights, [-np.inf]]))
        slopes = np.flatnonzero(np.abs(rise) > RIPPLE)
        tops = (rise[slopes[:-1]] > 0) & (rise[slopes[1:]] < 0)
        found = (slopes[:-1][tops] + slopes[1:][tops] - 1) // 2
        return found[np.argsort(-self.heights[found])]

    def rivals(self) -> np.ndarray:
        """The summits but the origin's own that win back a fair share of the fall toward them."""
        heights, summits = self.heights, self.summits()
        own = min(int(np.searchsorted(self.values, self.origin[self.index])), heights.size - 1)
        valleys = np.concatenate(
            [np.minimum.accumulate(heights[own::-1])[:0:-1], np.minimum.accumulate(heights[own:])]
        )
        fall, behind = heights[own] - valleys[summits], heights[own] - heights[summits]
        worth = (fall > behind + LEVEL) & (behind < NEGLIGIBLE + WON_BACK * fall)
        return np.asarray(summits[(behind < -ABOVE) | worth])

    def at(self, rows: np.ndarray) -> Array:
        return varied(self.origin, self.index, self.values[rows])


def scan(linear: Linear, point: Array, index: int, operations: float) -> Scan:
    """`linear` must hold that parameter."""
    target = linear.target
    most = int(np.clip(operations / target.cost, FEWEST_VALUES, MOST_VALUES))
    values, complete = grid(target, point, index, most)
    points = varied(point, index, values)
    if values.size * target.cost > FITTED_OPERATIONS / (1 if linear.structure.gaussian else STEPS):
        heights = linear.promised(points)
    else:
        heights = linear.fitted(points)[1]
    return Scan(index, point, values, heights, complete)


def varied(point: Array, index: int, values: Array) -> Array:
    points = np.repeat(point[None], values.size, axis=0)
    points[:, index] = values
    return points
