"""One quantity's distribution from weighted draws. Smoothing never carries mass across a bound."""

from functools import partial

import numpy as np

from bayesgui.inference.posterior import REPLICATES
from bayesgui.inference.quadrature.marginal import mean_and_sd
from bayesgui.inference.sampling.cells import cell_edges
from bayesgui.inference.sampling.replicates import HALVES, moment_errors
from bayesgui.inference.sampling.smoothing import smoothed
from bayesgui.inference.summaries.distribution import CORE, Distribution, Span
from bayesgui.inference.summaries.halves import Halves
from bayesgui.model.formula.expression import Array

PLACES = np.linspace(0, 1, 7).clip(1e-5, 1 - 1e-5)  # the table's knots, across each cell
SLIGHT = 1e-7  # of the mean weight: a lighter draw is left out
GAIN_CELLS, HEAVY_CELLS = 5, 2  # on each side of a cell, that help to tell how noisy it is
# Times the whole's. It is 2, but a half so judged gives up a smooth fit sooner than a new sample.
HALF_VARIANCE = 2.6
FINEST = 2e-3  # a relative error of the density that is not worth chasing
EDGE, STEEP = 0.15, 1.0  # a share of the cells, and a change of log density over it that is steep
LONG = 6  # times the central 68%: a table that is longer has long tails
STUDENT_REACHES = (0.55, 2.0)  # in widths, where tails of two kinds become powers
BENDS = 8  # further shapes, for the bulk
FAR = 5  # times the central 68%: where draws are clipped, for the error of a mean that has none


def sampled_distribution(values: Array, weights: Array, bounds: Span, moments: int) -> Distribution:
    """Draws with no weight or no value are passed over. Removing them would mix the replicates."""
    if not (good := np.isfinite(values)).all():
        weights = weights * good
        values = np.where(good, values, values[weights.argmax()])
    weights = weights / weights.sum()
    order = np.argsort(values)
    order = order[weights[order] > SLIGHT / weights.size]
    rising, their_weights = values[order], weights[order]
    edges, spikes = cell_edges(rising, their_weights, bounds)
    grid = edges[:-1, None] + np.diff(edges)[:, None] * PLACES
    # The draws in each step of each cell, by replicate.
    steps = np.column_stack([edges[:-1], grid[:, 1:-1]])
    starts = np.searchsorted(rising, steps.ravel())
    starts[0] = 0
    slots = np.repeat(REPLICATES * np.arange(steps.size), np.diff(starts, append=rising.size))
    slots += order - order // REPLICATES * REPLICATES  # numpy's % is several times slower
    mass = np.bincount(slots, their_weights, REPLICATES * steps.size)
    mass = mass.reshape(*steps.shape, REPLICATES)
    squares = np.add.reduceat(np.append(their_weights**2, 0), starts[:: steps.shape[1]])
    below = np.concatenate([np.zeros((1, REPLICATES)), mass.reshape(-1, REPLICATES).cumsum(axis=0)])
    below = below[np.arange(len(grid))[:, None] * steps.shape[1] + np.arange(PLACES.size)]
    # A spike keeps all its mass in one step.
    kept = ~(np.isin(edges[:-1], spikes)[:, None] & (np.abs(PLACES - 0.5) < 0.49))
    x, below = np.maximum.accumulate(grid[kept]), below[kept]
    x[0], x[-1] = edges[0], edges[-1]
    densities = partial(_densities, grid, bounds, mass.sum(axis=1), squares, kept)
    cumulative = below.sum(axis=1) / below[-1].sum()
    mean, sd = mean_and_sd(values, weights, moments)
    if mean is None:
        low, middle, high = np.interp(CORE, cumulative, x)
        values = values.clip(middle - FAR * (high - low), middle + FAR * (high - low))
    error, sd_error = moment_errors(values, weights)
    halves = Halves(sd_error, _shares(HALVES @ below.T), partial(densities, HALVES))
    whole = densities(np.ones((1, REPLICATES)))[0]
    return Distribution(x, whole, cumulative, mean, sd, bounds, error, halves)


def _shares(below: Array) -> Array:
    return np.asarray(below / np.maximum(below[:, -1:], 1e-300))


def _densities(
    grid: Array, bounds: Span, mass: Array, squares: Array, kept: np.ndarray, parts: Array
) -> Array:
    """One for each row of `parts`, which picks replicates. `mass` is (cells, replicates)."""
    total = mass.sum(axis=1) + 1e-30
    share = parts[0].mean()
    variance = _variance(mass, squares)
    widths = np.maximum(grid[:, -1] - grid[:, 0], 1e-300)
    # A part's log is taken to first order, as it may have no draws in a cell.
    change = (parts / share - 1) @ mass.T / total
    logs = np.log(total / widths)
    shapes = _shapes(grid, total, logs, np.sqrt(variance), bounds)
    variance *= 1 if share == 1 else HALF_VARIANCE
    density = np.exp(np.minimum(smoothed(grid, logs + change, variance, shapes), 650))
    area = np.trapezoid(density, grid).sum(axis=1)
    return np.asarray(density[:, kept] / area[:, None])


def _variance(mass: Array, squares: Array) -> Array:
    """Of the log of each cell's mass: that of independent draws, less what the lattice gains."""

    def pooled(each: Array, cells: int) -> Array:
        return np.convolve(each, np.hanning(2 * cells + 3))[cells + 1 :][: each.size]

    total = mass.sum(axis=1) + 1e-30
    squares = np.where(total < 1e-29, total**2, squares)
    found = REPLICATES * mass.var(axis=1, ddof=1) / squares
    gain = pooled(found, GAIN_CELLS) / pooled(np.ones(total.size), GAIN_CELLS)
    # A cell may have missed, by chance, such heavy draws as its neighbours have.
    usual = pooled(squares, HEAVY_CELLS) / pooled(total, HEAVY_CELLS) / total
    return np.asarray(gain * np.maximum(squares / total**2, np.minimum(usual, 1)) + FINEST**2)


def _shapes(grid: Array, mass: Array, logs: Array, errors: Array, bounds: Span) -> list[Array]:
    """Log densities that are common, and that no polynomial follows.

    One that falls to zero at a bound, or has a pole there, goes as a power of the distance to it,
    or as a lognormal. Otherwise, long tails go as Student's.
    """
    inward, length = int(EDGE * logs.size), grid[-1, -1] - grid[0, 0]
    shapes = [
        np.log(np.abs(grid - bounds[end]) + 1e-300)
        for end, inner in ((0, inward), (-1, -1 - inward))
        if abs(grid[end, end] - bounds[end]) < length
        and abs(logs[end] - logs[inner]) > STEEP + 3 * errors[end]
    ]
    low, middle, high = np.interp(CORE, mass.cumsum(), grid[:, -1])
    z = (grid - middle) / ((high - low) / 2 or length or 1)
    if len(shapes) == 1:
        shapes.append((shapes[0] - shapes[0].mean()) ** 2)
    elif not shapes and length > LONG * (high - low):
        radii = [np.hypot(z, reach) for reach in STUDENT_REACHES]
        # Their slopes shift them, or they would pin the mode to the median.
        shapes = [*(z / radius / radius for radius in radii), *map(np.log, radii)]
    # These bend the bulk, however long the tails are.
    angle = np.arctan(z / 2)
    shapes += [angle**k for k in range(1, BENDS + 1) if shapes]
    return [(each - each.mean()) / (each.std() or 1) for each in shapes]
