"""Meshes for the trapezoid rule: dense where the mass is, ever sparser in the tails.

The rule converges geometrically: Trefethen and Weideman, SIAM Rev. 56, 385 (2014).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesgui.inference.coordinates import TOO_SHARP, WIDEST_U, Centre, Space
from bayesgui.inference.quadrature.panels import Panels
from bayesgui.inference.quadrature.surrogate import on_tensor
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array

KNEE = 4.0  # in widths from a centre: nodes are even within it, and geometric beyond
FEWEST_STEPS = 7  # on an axis: its interpolation error is a sixth difference
ON_RIDGE = 2e-4  # in log density: how near the top of each slice a ridge's mesh is centred
LOG_FLOOR = -400  # keeps exp on its fast path, and turns NaN into no mass


@dataclass(frozen=True)
class MeshAxis:
    """Nodes `first` to `last`, a `step` apart in t = KNEE asinh((u - centre) / (KNEE width))."""

    centre: float
    width: float
    step: float
    first: int = 0
    last: int = 0

    @property
    def size(self) -> int:
        return self.last - self.first + 1

    def index(self, u: float) -> float:
        return KNEE / self.step * math.asinh((u - self.centre) / (KNEE * self.width))

    def spanning(self, low: float, high: float) -> "MeshAxis":
        first = math.floor(self.index(low))
        return replace(
            self, first=first, last=max(math.ceil(self.index(high)), first + FEWEST_STEPS)
        )

    def halved(self, keep: slice) -> "MeshAxis":
        kept = range(self.first, self.last + 1)[keep]
        return replace(self, step=self.step / 2, first=2 * kept[0], last=2 * kept[-1])

    def nodes(self) -> tuple[Array, Array]:
        """Each node's u, and the length of u that it stands for."""
        t = np.arange(self.first, self.last + 1) * (self.step / KNEE)
        return self.centre + KNEE * self.width * np.sinh(t), self.step * self.width * np.cosh(t)


@dataclass(frozen=True)
class Mesh:
    """`mass` has an axis for each parameter, and sums to 1. `u` and `length` broadcast to it.

    Along each `exact` axis that parameter alone varies, so summing the rest gives its marginal.
    If it has `panels`, the nodes are theirs, and the mass may be shared with other such meshes.
    """

    u: Sequence[Array]
    length: Sequence[Array]
    mass: Array
    log_total: float
    exact: tuple[int, ...]
    panels: tuple[Panels, ...] = ()

    def nodes_at(self, cumulative: Array) -> tuple[np.ndarray, ...]:
        """The indices of the nodes at which the running sum of the mass reaches these values."""
        chosen = np.minimum(np.searchsorted(self.mass.cumsum(), cumulative), self.mass.size - 1)
        return np.unravel_index(chosen, self.mass.shape)


def aligned_mesh(space: Space, axes: Sequence[MeshAxis]) -> tuple[Mesh, int]:
    """A tensor product along the parameters' own axes. One mesh serves every marginal.

    Also the number of points at which the likelihood was evaluated.
    """
    u, length = zip(*(_shaped(axis, k, len(axes)) for k, axis in enumerate(axes)), strict=True)
    values, shares = space.place(u)
    weights = [share + np.log(each) for share, each in zip(shares, length, strict=True)]
    evaluated = 0

    def counted(points: Sequence[Array]) -> Array:
        nonlocal evaluated
        found = space.target.coupled(points)
        evaluated += found.size
        return found

    log_mass = on_tensor(counted, values, weights, space.target.cost)
    exact = tuple(k for k, axis in enumerate(axes) if axis.size > 1)
    return _normalised(u, length, log_mass, exact), evaluated


def ridge_mesh(
    space: Space, axes: Sequence[MeshAxis], centre: Centre, outer: int
) -> tuple[Mesh, int]:
    """A mesh that follows a thin or curved ridge.

    Each slice is centred and scaled on its own maximum, so the inner axes count widths from that.
    """
    d = len(axes)
    order = [(outer + k) % d for k in range(d)]
    u = [np.full([1] * d, value) for value in centre.u]
    length = list(u)
    slopes = centre.covariance / centre.covariance.diagonal()
    nodes, length[outer] = _shaped(axes[outer], outer, d)
    for depth, index in enumerate(order[1:], 1):
        moved = nodes - u[order[depth - 1]]
        inner, u[order[depth - 1]] = order[depth:], nodes
        for k in inner:
            u[k] = u[k] + moved * slopes[..., k, order[depth - 1]]
        shape = np.broadcast(*u).shape
        starts = np.stack(np.broadcast_arrays(*u), axis=-1).reshape(-1, d)
        tops, state = space.climb(starts, np.isin(range(d), inner), tolerance=ON_RIDGE)
        covariance = _covariances(-state.hessian, state.fisher, inner).reshape(*shape, d, d)
        for k in inner:
            u[k] = tops[:, k].reshape(shape)
        variance = covariance[..., index, index]
        width = np.minimum(np.sqrt(variance), WIDEST_U if space.bounded[index] else np.inf)
        slopes = covariance / variance[..., None, None]
        z, z_length = _shaped(axes[index], index, d)
        nodes, length[index] = u[index] + width * z, width * z_length
    u[order[-1]] = nodes
    log_mass = space.log_density(u) + sum(np.log(each) for each in length)
    return _normalised(u, length, log_mass, (outer,)), log_mass.size


def _covariances(precision: Array, fallback: Array, inner: list[int]) -> Array:
    """The inverse of each matrix's `inner` block, and zero elsewhere."""
    block = np.ix_(range(len(precision)), inner, inner)
    matrix = precision[block]
    usable = (matrix.diagonal(axis1=1, axis2=2) > 0).all(axis=1) & (np.linalg.det(matrix) > 0)
    matrix = np.where(usable[:, None, None], matrix, fallback[block])
    scale = np.nan_to_num(matrix.diagonal(axis1=1, axis2=2) ** -0.5, posinf=1, nan=1)
    outer = scale[:, None] * scale[..., None]
    result = np.zeros_like(precision)
    scaled = np.nan_to_num(matrix * outer) + 1e-13 * np.eye(len(inner))
    result[block] = np.linalg.inv(scaled) * outer
    return result


def _shaped(axis: MeshAxis, position: int, d: int) -> tuple[Array, Array]:
    shape = [-1 if k == position else 1 for k in range(d)]
    u, length = axis.nodes()
    return u.reshape(shape), length.reshape(shape)


def _normalised(
    u: Sequence[Array], length: Sequence[Array], log_mass: Array, exact: tuple[int, ...]
) -> Mesh:
    top = float(np.fmax.reduce(log_mass, axis=None))
    if not math.isfinite(top):
        raise InputError(TOO_SHARP, "model")
    log_mass -= top
    mass = np.exp(np.fmax(log_mass, LOG_FLOOR, out=log_mass), out=log_mass)
    total = float(mass.sum())
    mass *= 1 / total
    return Mesh(u, length, mass, top + math.log(total), exact)
