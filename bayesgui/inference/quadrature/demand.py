"""What is asked of a mesh."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bayesgui.inference.summaries.distribution import CORE
from bayesgui.inference.tails import End
from bayesgui.model.formula.expression import Array

USUAL_TAIL = 0.025  # a 95% interval is always good, whatever level is asked for
TAIL_LEVERAGE, MOMENT_LEVERAGE = 0.1, 0.3  # how a node's error counts in a quantile and a moment
MOST_ROUNDS = 60  # of growing and refining
LAST_CUT = 1e60  # in widths, for a tail that is still decaying at the far cut
UNFINISHED = 100  # the error of a mesh that is still short, where 1 is that aimed at


@dataclass(frozen=True)
class Demand:
    """What the mesh must be good for."""

    tail: float  # the smallest probability that will be quoted
    moments: Sequence[int]  # for each parameter, how many of the mean and variance exist
    depth: float = 1e-6  # the mass to leave out, relative to `tail`
    heavy_ends: set[End] = field(default_factory=set)

    def weigh(
        self, index: int, values: Array, mass: Array, least_width: float
    ) -> tuple[Array, float, float]:
        """How much an error counts at each node of a marginal; and its median and width.

        The width is at least `least_width` of the sd.
        """
        below = mass.cumsum()
        low, middle, high = np.interp(CORE, below - mass / 2, values)
        rms = math.sqrt(mass @ (values - middle) ** 2) if self.moments[index] == 2 else 0
        width = max((high - low) / 2, least_width * rms) + 1e-300
        tail = np.maximum(np.minimum(below, 1 - below + mass), self.tail)
        moment = np.abs((values - middle) / width) ** self.moments[index]
        return np.maximum(TAIL_LEVERAGE / tail, MOMENT_LEVERAGE * moment), middle, width


def smallest_tail(level: float) -> float:
    return min(level, (1 - level) / 2, USUAL_TAIL)
