"""Values of one parameter, close enough that no feature of the model slips between them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bayesgui.inference.target import Target
from bayesgui.model.formula.expression import (
    ZERO,
    Array,
    Node,
    derivative,
    names_in,
    walk,
    weighted_sum,
)

# The coarse values: across a range, in size about each likely scale, and about the data's x.
_ACROSS = np.linspace(0, 1, 25)
_SIZES = 10.0 ** np.arange(-2, 2.1, 0.5)
_DECADES = 10.0 ** np.array([-30, -20, -15, -12, -9, -7, -5, -4, -3, 3, 4, 5, 7, 9, 12, 15, 20, 30])
_OVER_X = np.array([-4, -1, -0.25, -0.05, *np.linspace(0, 1, 7), 1.05, 1.25, 2, 5])
_FINER = np.arange(8) / 8  # within each coarse cell, where the resolution is interpolated
COARSE_OPERATIONS, FEWEST_COARSE = 1.5e5, 20
UNSEEN = 1e-12  # of its median square: a term this small has no features
ENDLESS = 3e7  # more features than this crowd toward a limit, such as a period of zero
PER_DATUM, FEWEST_ENDLESS = 60, 3000  # how many of those are scanned, slowest first
LARGEST_ANGLE = 1e7  # in radians, turned across the data: more than any scan reaches
BREAKS_ACROSS = 200  # values for a break that is not at an x


class Grid(NamedTuple):
    values: Array
    complete: bool  # False if there were too many to afford


def grid(target: Target, point: Array, index: int, most: int) -> Grid:
    """About `most` at most, with the other parameters at `point`."""
    coarse = _coarse(target, point, index)
    parts, complete = [coarse], True
    breaks = index in target.structure.breaks
    if index in target.structure.detailed and target.problem.data.y.size:
        rates = _rates(target, point, index, coarse)
        # Beside a kink the curvature is endless, but there are no more features than data.
        fine, complete = _resolved(
            coarse, rates, min(most, PER_DATUM * target.cost) if breaks else most, target.cost
        )
        parts.append(fine)
    if breaks:
        parts.append(_between_data(target, index, most))
    return Grid(np.unique(np.concatenate(parts)), complete or breaks)


def has_digits(target: Target, points: Array) -> np.ndarray:
    """Whether every angle is small enough to compute. Rounding can flatter a period of 1e-11."""
    angles = [
        term.shared(node.args[0])
        for term in target.problem.terms
        for node in walk([term.formulas.mean])
        if term.data.y.size and node.op in ("sin", "cos", "tan")
    ]
    largest = np.zeros(len(points))
    for angle in target.program(angles)(*points.T[..., None]) if angles else ():
        largest = np.fmax(largest, np.ptp(np.atleast_2d(angle), axis=1))
    return largest < LARGEST_ANGLE


def _coarse(target: Target, point: Array, index: int) -> Array:
    (low, high), here = (bound[index] for bound in target.inside), point[index]
    sizes, parts = [abs(here) or 1.0], [np.array([here])]
    if (x := target.problem.data.x).size and (extent := x.max() - x.min()):
        sizes += [extent, 1 / extent]
        parts.append(x.min() + extent * _OVER_X)
    # The likely scales overlap, so they are put on one ladder.
    sizes = 10 ** np.unique(np.round(2 * np.log10(np.outer(sizes, _SIZES))) / 2)
    far = (abs(here) or 1.0) * _DECADES
    parts += [sizes, -sizes, far, -far]
    if np.isfinite(high - low):
        parts.append(low + (high - low) * _ACROSS)
    values = np.unique(np.concatenate(parts))
    values = values[(values > low) & (values < high)]
    stride = -(-values.size // max(int(COARSE_OPERATIONS / target.cost), FEWEST_COARSE))
    values = np.unique([*values[:: max(stride, 1)], low, high, here, *parts[1][4:11:3]])
    return np.extract(np.isfinite(values) & (values >= low) & (values <= high), values)


def _rates(target: Target, point: Array, index: int, values: Array) -> Array:
    """How many times the model stops being linear in the parameter, for each unit of it."""
    name, terms = target.names[index], target.problem.terms
    line = [values if k == index else point[k : k + 1] for k in range(point.size)]
    rates = np.zeros(values.size)
    for term in terms:
        if (sums := _slope_and_bend(*term.finest, name))[1] is not ZERO:
            slope, bend = target.each([term.shared(node) for node in sums], line).T
            size = np.nan_to_num(slope * (slope / bend), posinf=0)
            seen = size > UNSEEN * np.median(size[size > 0] if size.any() else 0)
            share = min(
                (
                    _unabsorbed(target, point, term.shared(turn))
                    for turn in _free_turns(target, term.formulas.mean, name)
                ),
                default=1,
            )
            rates = np.fmax(rates, np.where(seen, share * np.sqrt(bend / slope), 0))
    return rates


def _free_turns(target: Target, mean: Node, name: str) -> list[Node]:
    """How fast `name` turns each wave whose phase is solved for."""
    angles = {wave.angle for wave in target.structure.waves}
    sines, cosines = ({n.args[0] for n in walk([mean]) if n.op == op} for op in ("sin", "cos"))
    free = angles & (sines | cosines) | sines & cosines
    return [derivative(angle, name) for angle in free if name in names_in(angle)]


def _unabsorbed(target: Target, point: Array, turn: Node) -> float:
    """The share of a turning that a shift of the phase cannot follow: little, for Julian dates."""
    (speeds,) = target.program([turn])(*point[:, None])
    return min(float(np.ptp(speeds) / np.abs(speeds).max()), 1) or 1


def _resolved(coarse: Array, rates: Array, most: int, cost: int) -> tuple[Array, bool]:
    if coarse.size < 2 or not rates.any():
        return coarse, True
    knots = np.append(coarse[:-1, None] + np.diff(coarse)[:, None] * _FINER, coarse[-1])
    first, last = rates[:-1, None], rates[1:, None]
    within = np.where(first * last > 0, first * (last / first) ** _FINER, np.maximum(first, last))
    counts = np.nan_to_num(within.ravel() * np.diff(knots))
    complete = not most < counts.sum() < ENDLESS
    if counts.sum() > ENDLESS:
        most = min(most, max(PER_DATUM * cost, FEWEST_ENDLESS))
    if counts.sum() > most:
        slowest = np.argsort(within.ravel() * np.maximum(np.abs(knots[1:]), np.abs(knots[:-1])))
        counts[slowest[counts[slowest].cumsum() > most]] = 1
    below = np.concatenate([[0], counts.cumsum()])
    return np.interp(np.arange(0.5, below[-1]), below, knots), complete


def _between_data(target: Target, index: int, most: int) -> Array:
    low, high = (bound[index] for bound in target.inside)
    x = np.unique(target.problem.data.x)
    values = (x[1:] + x[:-1]) / 2
    values = values[(values > low) & (values < high)]
    if np.isfinite(high - low) and values.size < x.size / 2:
        values = np.union1d(values, np.linspace(low, high, BREAKS_ACROSS))
    return values[:: values.size // most + 1]


@lru_cache(maxsize=256)
def _slope_and_bend(mean: Node, ones: Node, name: str) -> tuple[Node, Node]:
    first = derivative(mean, name)
    return weighted_sum(first**2, ones), weighted_sum(derivative(first, name) ** 2, ones)
