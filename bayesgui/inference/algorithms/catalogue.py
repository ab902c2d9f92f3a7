"""The demonstrations on offer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayesgui.inference.algorithms.newton import newton
from bayesgui.inference.algorithms.walk import Walk
from bayesgui.inference.result import Result
from bayesgui.model.expression import Array
from bayesgui.model.project import Algorithm


@dataclass(frozen=True)
class Method:
    title: str
    path_name: str
    run: Callable[[Result, Array, Algorithm], Walk]
    # Playing adds this many steps a second.
    pace: float = 2.0


MAX_STEPS = 5000
ALGORITHMS = {"newton": Method("Newton", "Newton's path", newton)}


def start_of(result: Result, settings: Algorithm, varied: list[int]) -> Array:
    """As set; otherwise a few widths from the maximum in the `varied` parameters."""
    start = result.peak.point.copy()
    for index in varied:
        name = result.peak.names[index]
        each = result.marginals[name]
        far = start[index] + 5 * each.width
        default = far if far < each.bounds[1] else (each.quantile(0.001) + each.quantile(0.05)) / 2
        start[index] = settings.start.get(name, default)
    return np.clip(start, *result.posterior.inside)
