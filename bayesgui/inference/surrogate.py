"""A smooth function on a large tensor grid, from its values on a few Chebyshev nodes.

This is what makes the cost nearly independent of the number of data.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from bayesgui.model.expression import Array

TOLERANCE = 2e-5  # in log density
WORTHWHILE = 60_000  # operations below which direct evaluation is as quick
CHECKS = 12


def on_tensor(
    function: Callable[[Sequence[Array]], Array], axes: Sequence[Array], cost: int
) -> Array:
    """`function` on the grid of `axes`, each increasing and shaped to broadcast."""
    size = math.prod(axis.size for axis in axes)
    orders = [min(12, axis.size) for axis in axes]
    while cost > 3 and size * cost > WORTHWHILE and 3 * math.prod(orders) < size:
        if max(orders) > 64:
            break
        nodes, fits, bases = zip(*map(_basis, axes, orders), strict=True)
        samples = function(nodes)
        if not np.isfinite(samples).all():
            break
        coefficients = _contract(samples, fits)
        rough = [
            order < axis.size and np.abs(coefficients.take([-2, -1], k)).max() > TOLERANCE
            for k, (order, axis) in enumerate(zip(orders, axes, strict=True))
        ]
        if not any(rough):
            values = _contract(coefficients, bases)
            if _agrees(function, axes, values):
                return values
            break
        orders = [
            min(order * 3 // 2, axis.size) if grow else order
            for order, axis, grow in zip(orders, axes, rough, strict=True)
        ]
    return function(axes)


def _basis(axis: Array, order: int) -> tuple[Array, Array, Array]:
    """The nodes, the matrix from their values to coefficients, and from those to the axis."""
    if order == axis.size:
        return axis, np.eye(order), np.eye(order)
    first, half = axis.flat[0], (axis.flat[-1] - axis.flat[0]) / 2
    cosines, fit = _chebyshev(order)
    angles = np.arccos(np.minimum(np.maximum((axis.ravel() - first) / half - 1, -1), 1))
    nodes = (first + half * (1 + cosines)).reshape([-1 if n > 1 else 1 for n in axis.shape])
    return nodes, fit, np.cos(angles[:, None] * np.arange(order))


@lru_cache(maxsize=32)
def _chebyshev(order: int) -> tuple[Array, Array]:
    angles = np.pi * (np.arange(order) + 0.5) / order
    fit = np.cos(np.arange(order)[:, None] * angles) * 2 / order
    fit[0] /= 2
    return np.cos(angles), fit


def _contract(tensor: Array, matrices: Sequence[Array]) -> Array:
    for matrix in matrices:
        tensor = (tensor.reshape(len(tensor), -1).T @ matrix.T).reshape(*tensor.shape[1:], -1)
    return tensor


def _agrees(
    function: Callable[[Sequence[Array]], Array], axes: Sequence[Array], values: Array
) -> bool:
    """Compare at fresh points, spread over the part of the grid that can hold any mass."""
    high = np.flatnonzero(values > values.max() - 15)
    places = np.unravel_index(high[:: max(high.size // CHECKS, 1)], values.shape)
    exact = function([axis.ravel()[place] for axis, place in zip(axes, places, strict=True)])
    return bool(np.abs(exact - values[places]).max() < 5 * TOLERANCE)
