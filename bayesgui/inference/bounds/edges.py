"""Bounds that a posterior reaches: those of nature, and those that only cut it off."""

import math

import numpy as np

from bayesgui.inference.result import Result
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.model.formula.parser import written_name
from bayesgui.model.formula.roles import in_angles

STRIP = 0.05  # beside a bound, as a share of its distance from the median
TOLERANCE_RATIO = 3  # a range whose ends are within this factor states a value, not ignorance
FILLED = 0.2  # the pressure on each end of such a range; an even filling gives 0.5
AT_ZERO = 0.01  # in widths: an end this near zero stands for zero
TURN_SLACK, QUARTER_SLACK = 0.004, 0.015  # of a turn and of a right angle, as π may be typed short


def cutting_bounds(result: Result, name: str, each: Distribution) -> list[float]:
    """The typed bounds, other than natural ones, that remove enough mass to move the interval."""
    parameter = result.project.parameters.get(written_name(name))
    if parameter is None or is_tolerance(result, each):
        return []
    # For a Gaussian at levels up to 90%, this is a cut within 2.5 σ.
    enough = min(1 - result.project.report.level, 0.1) / 2
    return [
        each.bounds[side]
        for side, key in enumerate(("min", "max"))
        if 0 < abs(each.bounds[side]) < math.inf
        and key not in parameter.guess
        and _pressure(each, side) > enough
        and not is_natural(result, name, each, side)
    ]


def is_tolerance(result: Result, each: Distribution) -> bool:
    """A narrow range that is filled to both ends, such as 0.9 to 1.1, states a systematic."""
    near, far = sorted(each.bounds, key=abs)
    narrow = near != 0 and 0 < far / near <= TOLERANCE_RATIO
    if not narrow or len(result.peak.names) == 1:
        return False
    return min(_pressure(each, side) for side in (0, 1)) > FILLED


def is_full_turn(result: Result, name: str, each: Distribution) -> bool:
    """Whether the two bounds are one and the same angle."""
    span = each.bounds[1] - each.bounds[0]
    turns = (span / math.tau, span / 360)
    return any(abs(turn - 1) < TURN_SLACK for turn in turns) and _is_angle(result, name)


def is_natural(result: Result, name: str, each: Distribution, side: int) -> bool:
    """Whether this bound is one of nature's, so that mass piled on it makes a limit."""
    parameter, (low, high), bound = result.project.parameter(name), each.bounds, each.bounds[side]
    # A min of 1e-9 stands for zero, unless the prior has a pole there.
    if bound == 0 or (abs(bound) < AT_ZERO * each.width and parameter.prior == "flat"):
        return True
    whole = {"": 1, "%": 100, "percent": 100}.get(parameter.unit, math.nan)
    is_share = abs(bound) == whole and (-whole <= low < high <= whole or math.isinf(high - low))
    return is_share or _ends_a_turn(result, name, bound) or _ends_the_model(result, name, side)


def _pressure(each: Distribution, side: int) -> float:
    """About the mass that would be gained by moving a bound as far again from the median."""
    bound = each.bounds[side]
    if math.isinf(bound):
        return 0
    strip = STRIP * max(abs(bound - each.quantile(0.5)), each.width)
    wide, thin = (each.probability(bound - gap, bound + gap) for gap in (strip, strip / 10))
    # A narrow mode that only lies near the bound does not press on it.
    return min(wide, 30 * thin) / STRIP


def _ends_a_turn(result: Result, name: str, bound: float) -> bool:
    """For an angle: whether the bound is a whole number of right angles."""
    quarters = (bound / (math.pi / 2), bound / 90)
    whole = any(0 < abs(round(q)) <= 4 and abs(q - round(q)) < QUARTER_SLACK for q in quarters)
    return whole and _is_angle(result, name)


def _is_angle(result: Result, name: str) -> bool:
    return name in in_angles(result.target.problem.formula)


@np.errstate(all="ignore")
def _ends_the_model(result: Result, name: str, side: int) -> bool:
    """Whether the likelihood is undefined just beyond the bound."""
    target, index = result.target, result.peak.names.index(name)
    point = result.peak.point.copy()
    point[index] = (target.low, target.high)[side][index]
    point[index] += (2 * side - 1) * 1e-9 * abs(point[index])
    return not np.isfinite(target.coupled(list(point[:, None]))[0])
