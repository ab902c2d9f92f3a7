"""Maxima from gradients alone: Newton's method with differences, and many rough climbs at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayesgui.inference.chains.hamiltonian import Slopes
from bayesgui.inference.chains.metric import Gaussian
from bayesgui.model.formula.expression import Array

STEP = 1e-5  # of a conditional sd, for a difference of gradients
MOST_STEPS = 60
LENGTHS = 2.0 ** np.array([2, 1, 0.5, 0, -0.5, *range(-1, -9, -1), -11, -15, -20])
DAMPINGS = (1e-12, 1e-8, 1e-5, 1e-3, 1e-2, 0.1, 0.5, 2, 10, 100, 1e4, 1e8)
MEMORY, ROUGH_STEPS, SETTLED = 5, 80, 1e-3  # of the rough climbs


@dataclass(frozen=True)
class Top:
    point: Array
    height: float
    precision: Array  # not always positive definite


def climbed(
    slopes: Slopes,
    point: Array,
    widths: Array,
    tolerance: float,
    longest: Array | float = np.inf,
    bounds: tuple[Array | float, Array | float] = (-np.inf, np.inf),
    refit: Callable[[Array, Array], Array] | None = None,
) -> Top:
    """`widths` are rough. `refit` may change the coordinates, and gives the point in the new."""
    for turn in range(MOST_STEPS):
        if refit and turn < MOST_STEPS / 2:
            point = refit(point[None], widths)[0]
        height, gradient, precision = curvature(slopes, point, widths, bounds[1])
        sharp = np.abs(precision.diagonal())
        known, widths = widths, np.where(sharp > 0, np.minimum(sharp**-0.5, longest), widths)
        free = ~(((point <= bounds[0]) & (gradient < 0)) | ((point >= bounds[1]) & (gradient > 0)))
        step, scale = np.zeros(point.size), widths[free]
        matrix = definite(precision[np.ix_(free, free)] * scale * scale[:, None])
        step[free] = scale * np.linalg.solve(matrix, scale * gradient[free])
        gain = step @ gradient / 2
        if turn == MOST_STEPS - 1 or (gain < tolerance and (known < 100 * widths).all()):
            break
        step /= max(np.abs(step / longest).max(), 1)
        # Up the slope too, which gets away from a saddle or along a wall.
        ways = np.vstack([step, np.clip(widths**2 * gradient, -longest, longest)])
        tried = np.clip(point + (LENGTHS[:, None, None] * ways).reshape(-1, point.size), *bounds)
        heights, gradients = slopes(tried)
        heights[~np.isfinite(gradients).all(axis=1) | (heights == np.inf)] = -np.inf
        if heights.max() > height:
            point = tried[heights.argmax()]
        elif (known < 100 * widths).all():
            break
    return Top(point, height, precision)


def curvature(
    slopes: Slopes, point: Array, widths: Array, high: Array | float
) -> tuple[float, Array, Array]:
    """The height, the gradient and minus the Hessian."""
    steps = np.maximum(STEP * widths, 1e-11 * np.abs(point))
    steps = (point + np.where(point + steps < high, steps, -steps)) - point
    heights, gradients = slopes(np.vstack([point, point + np.diag(steps)]))
    if (lost := np.flatnonzero(~np.isfinite(heights[1:]))).size:
        steps[lost] *= -1
        gradients[1 + lost] = slopes(point + np.diag(steps)[lost])[1]
    rows = np.nan_to_num((gradients[0] - gradients[1:]) / steps[:, None], posinf=0, neginf=0)
    return float(heights[0]), np.nan_to_num(gradients[0]), (rows + rows.T) / 2


def definite(scaled: Array) -> Array:
    """With about as little added to its diagonal as makes it positive definite."""
    for damping in DAMPINGS:
        try:
            np.linalg.cholesky(scaled + damping * np.eye(len(scaled)))
            return scaled + 2 * damping * np.eye(len(scaled))
        except np.linalg.LinAlgError:
            continue
    return np.eye(len(scaled))


def roughly_climbed(slopes: Slopes, z: Array, metric: Gaussian) -> tuple[Array, Array]:
    """By limited-memory BFGS, each point on its own. Those that do not reach the metric's centre
    are returned, with their heights."""
    heights, gradient = slopes(z)
    force, reach = metric.forces(gradient), np.ones(len(z))
    steps, changes = np.zeros((2, MEMORY, *z.shape))
    scale = 1 / np.maximum(np.linalg.norm(force, axis=1), 1)
    away = np.isfinite(heights) & np.isfinite(force).all(axis=1)
    going = away.copy()
    for _ in range(ROUGH_STEPS):
        if not (rows := np.flatnonzero(going)).size:
            break
        s, y, way = steps[:, rows], changes[:, rows], force[rows]
        inverses, shares = np.nan_to_num(1 / np.vecdot(s, y), posinf=0), []
        for k in range(MEMORY):
            shares.append(inverses[k] * np.vecdot(s[k], way))
            way -= shares[k][:, None] * y[k]
        way *= scale[rows, None]
        for k in reversed(range(MEMORY)):
            way += (shares[k] - inverses[k] * np.vecdot(y[k], way))[:, None] * s[k]
        going[rows] = np.vecdot(way, force[rows]) * np.minimum(1e3 * reach[rows], 1) > SETTLED
        way *= reach[rows, None]
        found, gradient = slopes(tried := z[rows] + metric.coloured(way))
        change = force[rows] - (pull := metric.forces(gradient))
        better = (found > heights[rows]) & np.isfinite(found + change.sum(axis=1))
        bent = better & (np.vecdot(way, change) > 0)
        reach[rows] = np.where(better, np.minimum(3 * reach[rows], 1), reach[rows] / 5)
        scale[rows[better & ~bent]] *= 4
        scale[rows[bent]] = (np.vecdot(way, change) / np.vecdot(change, change))[bent]
        for memory, newest in ((steps, way), (changes, change)):
            memory[:, rows[bent]] = np.concatenate([newest[None, bent], memory[:-1, rows[bent]]])
        rows = rows[better]
        z[rows], heights[rows], force[rows] = tried[better], found[better], pull[better]
        away[rows] = (metric.whitened(z[rows] - metric.mean) ** 2).sum(axis=1) > 1
        going &= away
    return z[away], heights[away]
