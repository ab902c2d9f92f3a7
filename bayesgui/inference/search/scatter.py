"""Random starts, for maxima that no scan along one parameter passes near."""

from collections.abc import Mapping

import numpy as np

from bayesgui.inference.target import Target
from bayesgui.model.formula.expression import Array, names_in
from bayesgui.model.formula.roles import role_of

SPREADS, FLIPPED = (0.3, 1, 4), 0.15  # of guesses: sd in decades, and the share negated
WAYS = (0.4, 0.25, 0.35)  # the shares redrawn: on a scan's grid, as guesses, and in the scale of x
CLOUD_DECADES = (0.3, 3)  # a cloud reaches from this many decades of sds out, to this many
COMPARED = 300  # the best points, among which the leaders of their neighbourhoods are found


def guesses(target: Target, centre: Array, count: int, generator: np.random.Generator) -> Array:
    """Even between bounds, and otherwise within some decades of `centre`."""
    shape = (count, centre.size)
    decades = generator.standard_normal(shape) * generator.choice(SPREADS, (count, 1))
    factor = 10**decades * np.where(generator.random(shape) < FLIPPED, -1, 1)
    points = np.where(centre == 0, 1, centre) * factor
    for index, (low, high) in enumerate(zip(target.low, target.high, strict=True)):
        if np.isfinite(high - low):
            points[:, index] = generator.uniform(low, high, count)
        elif np.isfinite(bound := low if np.isfinite(low) else high):
            points[:, index] = bound + (centre[index] - bound) * abs(factor[:, index])
    return np.asarray(points)


def redrawn(
    target: Target,
    centre: Array,
    grids: Mapping[int, Array],
    count: int,
    generator: np.random.Generator,
) -> Array:
    """`centre` with new values for all of the parameters in `grids`, or for those of one term."""
    terms = {node for term in target.problem.terms for node in term.formulas.components}
    groups = {tuple(k for k in grids if target.names[k] in names_in(node)) for node in terms}
    groups = {group for group in groups if 1 < len(group) < len(grids)}
    choices = [*sorted(groups), *[tuple(grids)] * max(len(groups) // 2, 1)]
    points, near = np.repeat(centre[None], count, axis=0), guesses(target, centre, count, generator)
    for first, group in enumerate(choices):
        rows = slice(first, None, len(choices))
        for k in group:
            size = len(points[rows])
            ranks = generator.random(size) * (grids[k].size - 1)
            on_grid = np.interp(ranks, np.arange(grids[k].size), grids[k])
            ways = [on_grid, near[rows, k], _in_scale(target, k, size, generator)]
            chosen = np.choose(generator.choice(len(WAYS), size, p=WAYS), ways)
            points[rows, k] = np.where(
                (chosen > target.low[k]) & (chosen < target.high[k]), chosen, on_grid
            )
    return points


def _in_scale(target: Target, index: int, count: int, generator: np.random.Generator) -> Array:
    """Values that suit the data's x: a place among them, or else a length or a rate."""
    x = target.problem.data.x
    low, extent = (x.min(), np.ptp(x)) if x.size else (0, 1)
    if role_of(target.names[index], target.problem.formula) == "position":
        return np.asarray(low + extent * generator.random(count))
    lengths = extent * (4.0 * max(x.size, 1)) ** -generator.random(count) * 3
    return np.asarray(lengths ** generator.choice([1, 1, -1], count))


def cloud(centre: Array, covariance: Array, count: int, generator: np.random.Generator) -> Array:
    """Shaped as the error bars are, at many times their size."""
    scale = np.sqrt(covariance.diagonal())
    values, vectors = np.linalg.eigh(covariance / scale / scale[:, None])
    z = generator.standard_normal((count, centre.size)) * np.sqrt(np.abs(values))
    z *= 10 ** generator.uniform(*CLOUD_DECADES, (count, 1))
    return np.asarray(centre + z @ vectors.T * scale)


def leaders(points: Array, heights: Array, known: Array, columns: list[int], count: int) -> Array:
    """Good points that are far from any better one, and from the `known` maxima.

    Nearest-better clustering: Preuss, GECCO 2010, 1711. Distances are taken in ranks.
    """
    best = np.argsort(-heights)[:COMPARED]
    best = best[np.isfinite(heights[best])]
    chosen = np.concatenate([known, points[best]])
    distances = np.zeros((best.size, len(chosen)))
    for k in columns:
        ranks = np.searchsorted(np.sort(points[:, k]), chosen[:, k])
        distances += np.square(ranks[len(known) :, None] - ranks)
    distances[:, len(known) :][np.triu_indices(best.size)] = np.inf
    merit = distances.min(axis=1, initial=np.inf) / np.sqrt(1 + np.arange(best.size))
    return points[best[np.argsort(-merit, kind="stable")[:count]]]
