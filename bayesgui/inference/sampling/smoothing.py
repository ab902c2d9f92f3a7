"""A smooth curve through noisy points, that keeps any detail which stands above the noise.

Polynomials are fitted in overlapping windows of many sizes. At each place the curve is a blend of
those that fit, led by the most precise. So a log density that is nearly a parabola is one
polynomial throughout, and a cliff stays sharp, as no window that crosses it fits.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from bayesgui.model.formula.expression import Array

WINDOWS = ((9, 2), (21, 4), (48, 4), (96, 6))  # cells, and the highest degree
WHOLE_DEGREE = 6  # at most, of a window that runs from end to end
OVERLAP = 3  # windows of each size over each cell
PROBES = 4  # further degrees, that are fitted only to see that they are not needed
PROBED, SCATTERED = 9, 3  # what chance allows: in the χ² of those, and in sds of the χ² left over
TERM_COST = 6.0  # the fall in χ² for which a degree above the second is worth having
LEAD = 4  # the power of its precision by which a window counts
LAST_RESORT = 1e-3  # how much a cell's own value counts, beside a fit as precise
NOISE = 3  # errors, by which the curve may stray from the cells
RISE = 1.0  # how much more it may rise within one
DIP, NEAR = 0.1, 4  # the most that it may dip below all the cells within so many
CLIFF = 4  # errors, by which a step between two cells must stand out
SHORTEST = 8  # cells between cliffs that get a fit of their own, and cells for each degree of it
RIDGE = 1e-12


def smoothed(x: Array, y: Array, variance: Array, shapes: list[Array]) -> Array:
    """`x` is (cells, places), with each cell's centre in the middle, where `y` was measured.

    `y` is (curves, cells), and the answer is (curves, cells, places). `shapes` are
    functions of `x` that the whole curve may follow better than it does powers.
    """
    cells, least = len(x), variance.min()
    weight = LAST_RESORT * (least / variance[:, None, None]) ** LEAD + np.zeros((*x.shape, len(y)))
    total = weight * y.T[:, None]

    def fit(index: np.ndarray, degree: int, others: list[Array], taper: Any = 1) -> list[Array]:
        """What each window of cells adds to the total and to the weight."""
        inside, index = (index >= 0) & (index < cells), index.clip(0, cells - 1)
        functions = _functions(x[index], degree, others)
        basis, terms, trust = _fitted(functions, y.T[index], inside / variance[index])
        counts = (taper * least / np.einsum("wpk,wpk->wp", basis, basis))[..., None] ** LEAD
        parts = counts * (basis @ (terms * trust)), counts * trust
        return [part.reshape(*index.shape, *total.shape[1:]) for part in parts]

    for size, degree in (each for each in WINDOWS if each[0] < cells):
        starts = np.arange(size // OVERLAP - size, cells, size // OVERLAP)
        parts = fit(starts[:, None] + np.arange(size), degree, [], _taper(size, x.shape[1]))
        for sums, part in zip((total, weight), parts, strict=True):
            # Every third window makes a row of tiles.
            for first, start in enumerate(starts[:OVERLAP].tolist()):
                sums += part[first::OVERLAP].reshape(-1, *sums.shape[1:])[-start : cells - start]
    whole = [(0, cells, shapes)] * bool(shapes)
    whole += [(a, b, []) for a, b in _stretches(y.mean(axis=0), variance)]
    for a, b, others in whole:
        degree = 2 if others else int(np.clip((b - a) // SHORTEST, 2, WHOLE_DEGREE))
        for sums, part in zip(
            (total, weight), fit(np.arange(a, b)[None], degree, others), strict=True
        ):
            sums[a:b] += part[0]
    return np.asarray(np.clip((total / weight).transpose(2, 0, 1), *_limits(y, variance)))


def _stretches(y: Array, variance: Array) -> set[tuple[int, int]]:
    """All the cells, and those from one cliff or gap to the next. Few windows end just there."""
    steps = np.abs(np.diff(y, prepend=y[0], append=y[-1]))
    usual = 2 * np.minimum(steps[2:], steps[:-2]) + CLIFF * np.sqrt(variance[1:] + variance[:-1])
    ends = [0, *(np.flatnonzero(steps[1:-1] > usual) + 1).tolist(), y.size]
    return {(0, y.size), *((a, b) for a, b in pairwise(ends) if b - a >= SHORTEST)}


def _limits(y: Array, variance: Array) -> tuple[Array, Array]:
    """A polynomial can pass through a wide cell's centre, and yet be wild in the rest of it."""
    slack = NOISE * np.sqrt(variance)
    low, high = y - np.minimum(slack, DIP), y + slack + RISE
    beyond = np.full((len(y), NEAR), -np.inf)
    padded = np.hstack([beyond, low, beyond])
    low = np.min([padded[:, k : k + y.shape[1]] for k in range(2 * NEAR + 1)], axis=0)
    return low[..., None], high[..., None]


def _functions(x: Array, degree: int, others: list[Array]) -> Array:
    """(windows, points, functions): powers, and then any others. The last few are the probes."""
    z = x.reshape(len(x), -1) - x[:, :1, 0]
    z = 2 * z / (z[:, -1:] + 1e-300) - 1
    powers = [np.ones(z.shape)]
    for _ in range(degree + (0 if others else PROBES)):
        powers.append(powers[-1] * z)
    powers += [other.reshape(z.shape) for other in others]
    return np.array(powers).transpose(1, 2, 0)


def _fitted(functions: Array, y: Array, precision: Array) -> tuple[Array, Array, Array]:
    """For each window: the functions made orthonormal, their coefficients, and from 0 to 1 how well
    that fits. `y` is (windows, cells, curves)."""
    places, root = functions.shape[1] // y.shape[1], np.sqrt(precision)[..., None]
    design = functions[:, places // 2 :: places] * root
    gram = design.mT @ design
    gram += RIDGE * gram[:, :1, :1] * np.eye(gram.shape[1])
    mixing = np.linalg.inv(np.linalg.cholesky(gram)).mT
    design, scaled = design @ mixing, y * root
    terms = design.mT @ scaled
    spare = np.maximum((precision > 0).sum(axis=1) - terms.shape[1], 1)[:, None]
    scatter = ((scaled - design @ terms) ** 2).sum(axis=1)
    excess = np.maximum((scatter - spare) / np.sqrt(2 * spare) - SCATTERED, 0) * 2
    excess += np.maximum((terms[:, -PROBES:] ** 2).sum(axis=1) - PROBED, 0) / 2
    # The degrees are averaged, each by its evidence.
    terms = terms[:, :-PROBES]
    gain = (terms[:, 2:] ** 2 - TERM_COST).cumsum(axis=1) / 2
    needed = np.exp(gain - gain.max(axis=1, keepdims=True))[:, ::-1].cumsum(axis=1)[:, ::-1]
    terms[:, 2:] *= needed / needed[:, :1]
    return functions @ mixing[:, :, :-PROBES], terms, np.exp(-np.minimum(excess, 500))[:, None]


def _taper(size: int, places: int) -> Array:
    """Zero at a window's ends, so that the blend has no steps."""
    along = (np.arange(size)[:, None] + np.linspace(0, 1, places)).ravel() / size
    return np.asarray(np.sqrt(4 * along * (1 - along)))
