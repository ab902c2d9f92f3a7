"""The density of two parameters, from weighted draws.

It is the two marginals times a copula, so bounds, skew and narrow modes are as sharp as they are
there. The copula is smoothed in normal scores, sheared along their correlation, where it is seldom
far from a round Gaussian. Geenens, Charpentier and Paindaveine, Bernoulli 23, 1848 (2017).
"""

import math
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Self

import numpy as np

from bayesgui.inference.summaries.distribution import CORE, Distribution
from bayesgui.inference.summaries.plane import OUTSIDE, Plane
from bayesgui.model.formula.expression import Array

REACH, CELLS = 4.5, 96  # of the grid of scores: how far it goes each way, and its cells
BANDWIDTHS = (20, 12, 7, 4, 2.5, 1.5)  # in cells
CHANCE = 1.5  # the mean square of a fit's residuals, in errors, up to which it is trusted
SETTLED = 1e-3  # the mass in doubt for which no narrower fit is tried
NODES = 100  # along each axis of the plane, or more where there is detail
TAILS = np.array([2.5, 2.75, 3, 3.25, 3.5, 4])  # the scores of further nodes, at each end
SHEARED = 0.3  # a ridge narrower than this, in scores, is followed by the nodes
FINER = 3  # times as many rows, along it
CLIFF, BRINK = 0.2, 0.04  # of the top: a density that ends in a cliff; and the mass at its brink
LEDGE = 0.03  # of a cliff: a lower one still has a brink, in proportion
MODE_REACH, BY_MASS = (
    4,
    2,
)  # widths about a mode; and the scores that all the mass gets at the least
TINY = 1e-300

_SCORES = np.linspace(-REACH, REACH, 4001)
_BELOW = np.array([math.erfc(-score / math.sqrt(2)) / 2 for score in _SCORES])


@dataclass(frozen=True)
class Margin:
    """One parameter, with the scores of its table's knots and of its draws."""

    each: Distribution
    knots: Array
    log_stretch: Array  # at each knot: the slope of the scores, over the density
    draws: Array
    nodes: Array
    nearest: np.ndarray  # the node of each draw

    @classmethod
    def of(cls, each: Distribution, values: Array) -> Self:
        # The smooth density's own integral, as the draws' would make the contours jitter.
        normal = np.interp(_integral(each.density[1:] + each.density[:-1], each.x), _BELOW, _SCORES)
        knots, log_stretch = normal, normal**2 / 2
        if len(each.modes) > 1:
            slope = _slope_by_modes(each)
            knots = (2 * _integral(np.minimum(slope[1:], slope[:-1]), each.x) - 1) * REACH
            log_stretch = np.log(slope / (each.density + TINY) + TINY)
        nodes = each.outline(each.extent(), NODES)[0]
        if len(each.modes) > 1:
            # A minor mode needs nodes down to its feet, or it is smeared across the gap.
            nodes = np.union1d(nodes, np.interp(np.linspace(-REACH, REACH, NODES), knots, each.x))
        far = np.append(np.interp([*-TAILS, *TAILS], normal, each.x), each.x[[0, -1]])
        nodes = np.union1d(nodes, far[(far < nodes[0]) | (far > nodes[-1])])
        draws = np.interp(values, each.x, knots)
        between = np.interp((nodes[1:] + nodes[:-1]) / 2, each.x, knots)
        steps = ((draws + REACH) / (_SCORES[1] - _SCORES[0]) + 0.5).astype(np.intp)
        return cls(each, knots, log_stretch, draws, nodes, np.searchsorted(between, _SCORES)[steps])

    def at(self, values: Array) -> tuple[Array, Array, Array]:
        """The scores, the log of the density, and that of the stretch."""
        each = self.each
        # At a cliff the scores run off to infinity, but how the other parameter goes does not.
        first, last = np.minimum(each.density[[0, -1]] / (CLIFF * each.top), 1).tolist()
        low = each.quantile(BRINK * first) if first > LEDGE else each.x[0]
        high = each.quantile(1 - BRINK * last) if last > LEDGE else each.x[-1]
        inner = values.clip(low, high)
        scores, log_stretch = (np.interp(inner, each.x, a) for a in (self.knots, self.log_stretch))
        return scores, np.log(np.interp(values, each.x, each.density) + TINY), log_stretch


def _slope_by_modes(each: Distribution) -> Array:
    """Normal scores would squeeze the tails between modes. These are even across each one."""
    tops = np.searchsorted(each.x, sorted(each.modes))
    dips = [a + int(each.density[a:b].argmin()) for a, b in pairwise(tops.tolist())]
    slope = BY_MASS * each.density
    for low, high in pairwise([0, *each.cumulative[dips], 1]):
        first, middle, last = (each.quantile(low + share * (high - low)) for share in CORE)
        width = (last - first) / 2 + TINY
        z = np.minimum(np.abs(each.x - middle), 1e3 * width) / (MODE_REACH * width)
        slope = np.maximum(slope, 1 / (width * (1 + z**8)) * (z < 3))
    return slope


def _integral(height: Array, x: Array) -> Array:
    """From 0 to 1. `height` is between the knots."""
    areas = np.diff(x) * height
    return np.asarray(np.append(0, areas.cumsum()) / areas.sum())


def sampled_plane(x: Margin, y: Margin, weights: Array, redundancy: float = 1.0) -> Plane:
    """`redundancy` is how many of the draws are worth one that is independent."""
    slope = float((weights * x.draws) @ y.draws / ((weights * x.draws) @ x.draws + TINY))
    off = y.draws - slope * x.draws
    squares = off * off
    # Long tails across the ridge get a longer grid.
    width = float((weights * squares) @ squares / 3) ** 0.25
    width = max(min(width, math.sqrt(squares.max()) / REACH), 1e-6)
    cells = _cell(x.draws).astype(np.intp) * CELLS + _cell(off / width).astype(np.intp)
    mass, variance = (
        np.bincount(cells, each, CELLS**2).reshape(CELLS, CELLS).astype(float)
        for each in (weights, redundancy * weights**2)
    )
    # A narrow ridge has sharp ends, and needs more rows.
    index = np.arange(0, x.nodes.size - 0.9, 1 if width > SHEARED else 1 / FINER)
    along = np.interp(index, np.arange(x.nodes.size), x.nodes)
    s, log_x, stretch_x = x.at(along[:, None])
    across = _across(y, slope * s, width)
    t, log_y, log_stretch = y.at(across)
    log_density = _between(_smoothed(mass, variance), s, (t - slope * s) / width)
    log_density += log_y + log_stretch
    if width > SHEARED and len(y.each.modes) > 1:
        # Even scores blur the steps of a marginal, so each column is scaled to it.
        columns = _lengths(along) @ np.exp(log_density - log_density.max() + log_x + stretch_x)
        log_density += log_y - np.log(columns + TINY)
    # Each row is scaled to the marginal.
    log_density -= log_density.max(axis=1, keepdims=True)
    rows = np.exp(log_density) * _lengths(across)
    total = rows.sum(axis=1, keepdims=True) + TINY
    if width > SHEARED:
        # Smoothing widens a thin ridge, so the draws themselves say what each contour holds.
        nearest = x.nearest * y.nodes.size + y.nearest
        held = np.bincount(nearest, weights, rows.size).reshape(rows.shape)
    else:
        held = rows / total * np.exp(log_x) * _lengths(along)[:, None]
    # A pole can overflow, and a sampler that failed can leave all the weight on one draw.
    log_density = np.nan_to_num(log_density + log_x - np.log(total), nan=OUTSIDE)
    mass = np.nan_to_num(held) + TINY
    return Plane(along, across, log_density.clip(OUTSIDE, -OUTSIDE), mass / mass.sum())


def _across(y: Margin, ridge: Array, width: float) -> Array:
    """Each row's nodes: the margin's own, or some of like spacing about a narrow ridge."""
    if width > SHEARED:
        return np.broadcast_to(y.nodes, (ridge.size, y.nodes.size))
    index = np.arange(y.nodes.size)
    first, last = (
        np.interp(np.interp(ridge + side * width, y.knots, y.each.x), y.nodes, index)
        for side in (-REACH, REACH)
    )
    return np.asarray(
        np.interp(first + (last - first) * np.linspace(0, 1, NODES // 2), index, y.nodes)
    )


def _smoothed(mass: Array, variance: Array) -> Array:
    """The log of the mass in each cell. At each place, the widest fit that the draws allow."""
    total, doubt = np.zeros(mass.shape), np.ones(mass.shape)
    for bandwidth in BANDWIDTHS:
        fit = _local_gaussian(mass, bandwidth)
        trust = _trust(mass, variance, fit, bandwidth) if bandwidth > BANDWIDTHS[-1] else 1
        total, doubt = total + doubt * trust * fit, doubt * (1 - trust)
        if (doubt * mass).sum() < SETTLED:
            break
    return np.asarray(np.log(total + doubt * fit + TINY))


def _local_gaussian(mass: Array, bandwidth: float) -> Array:
    """At each cell, the Gaussian that has the moments of the draws under a kernel there.

    It is exact for a Gaussian at any bandwidth. Hjort and Jones, Ann. Stat. 24, 1619 (1996).
    """
    k0, k1, k2 = _kernels(bandwidth)
    by0, by1, by2 = k0 @ mass, k1 @ mass, k2 @ mass
    held = by0 @ k0.T + TINY
    u, v = by1 @ k0.T / held, by0 @ k1.T / held
    # A cell's own spread keeps a lone draw from being a spike.
    uu, vv = by2 @ k0.T / held - u * u + 1 / 12, by0 @ k2.T / held - v * v + 1 / 12
    uv = by1 @ k1.T / held - u * v
    area = uu * vv - uv * uv
    distance = (vv * u * u - 2 * uv * u * v + uu * v * v) / area
    return np.asarray(held * np.exp(-np.minimum(distance / 2, 100)) / (2 * np.pi * np.sqrt(area)))


def _trust(mass: Array, variance: Array, fit: Array, bandwidth: float) -> Array:
    """From 0 to 1: whether what the fit leaves is only noise, around each cell."""
    fine, squared, wide = (_kernels(bandwidth * k)[0] for k in (1 / 3, 1 / 3 / math.sqrt(2), 1 / 2))
    # Where the fit has mass and the draws have none, the noise is that of the draws expected.
    noise = squared @ (variance + variance.sum() * fit) @ squared.T / 2
    errors = (fine @ (mass - fit) @ fine.T) ** 2 / (noise + variance.sum() ** 2)
    around = wide @ (errors * (fit + mass)) @ wide.T / (wide @ (fit + mass) @ wide.T + TINY)
    return np.asarray(1 / (1 + (around / CHANCE) ** 6))


@cache
def _kernels(bandwidth: float) -> tuple[Array, Array, Array]:
    """A Gaussian of the distance between cells, times its powers."""
    gaps = np.arange(CELLS, dtype=float) - np.arange(CELLS)[:, None]
    kernel = np.exp(-0.5 * (gaps / bandwidth) ** 2) * (np.abs(gaps) < 12 * bandwidth)
    return kernel, kernel * gaps, kernel * gaps**2


def _cell(scores: Array) -> Array:
    return np.asarray(np.clip((scores + REACH) * (CELLS / 2 / REACH), 0, CELLS - 0.5))


def _between(table: Array, s: Array, r: Array) -> Array:
    """Linear between the cells' centres. `s` is a column."""
    (row, down), (column, over) = (
        np.divmod(np.clip(_cell(each) - 0.5, 0, CELLS - 1.001), 1) for each in (s, r)
    )
    row, column = row.ravel().astype(np.intp), column.astype(np.intp)
    rows = table[row] + down * (table[row + 1] - table[row])
    left, right = (np.take_along_axis(rows, column + k, axis=1) for k in (0, 1))
    return np.asarray(left + over * (right - left))


def _lengths(nodes: Array) -> Array:
    """What each stands for, along the last axis."""
    padded = np.concatenate([nodes[..., :1], nodes, nodes[..., -1:]], axis=-1)
    return (padded[..., 2:] - padded[..., :-2]) / 2
