"""The density on one tensor product of panels, with its marginals and their errors."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from bayesgui.inference.quadrature.mesh import LOG_FLOOR
from bayesgui.inference.quadrature.panels import Panels
from bayesgui.inference.quadrature.tabulation import Core
from bayesgui.model.formula.expression import Array

# In multiplications: for a node, one of a plane, one of an axis, and the slab as a whole.
NODE_WORK, PLANE_WORK, AXIS_WORK, SLAB_WORK = 7, 50, 400, 1.5e6


class Slab:
    """Densities are relative to exp(`top`). `log_density` is written over."""

    def __init__(self, axes: Sequence[Panels], log_density: Array, core: Core) -> None:
        self.axes, self.core, d = axes, core, len(axes)
        self.top = float(np.fmax(np.fmax.reduce(log_density, axis=None), -np.inf))
        log_density -= self.top
        self.density = np.exp(np.fmax(log_density, LOG_FLOOR, out=log_density), out=log_density)
        # planes[i, j]: the density of those two, with the other integrated out.
        self.planes: dict[tuple[int, int], Array] = {}
        for i, j in combinations(range(d), 2):
            self.planes[i, j] = self.density if d == 2 else self._summed(3 - i - j)
            self.planes[j, i] = self.planes[i, j].T
        self.marginals = [
            self.planes[i, (i + 1) % d] @ axes[(i + 1) % d].weights if d > 1 else self.density
            for i in range(d)
        ]
        self.log_total = self.top + math.log(self.marginals[0] @ axes[0].weights)
        pairs = zip(axes, self.marginals, strict=True)
        self._own = [axis.sum_errors(each) + axis.shape_errors(each) for axis, each in pairs]
        self._across = {
            (j, i): axes[i].sum_errors(plane) * axes[j].weights[:, None]
            for (j, i), plane in self.planes.items()
        }

    def errors(self, i: int, leverages: Sequence[Array]) -> Array:
        """For each panel of axis i, the most that it disturbs any marginal."""
        axis = self.axes[i]
        mass = axis.by_panel(self.marginals[i] * axis.weights) + 1e-300
        own = (mass * axis.by_panel(leverages[i])).sum(axis=1) / mass.sum(axis=1)
        errors = self._own[i] * own
        for j in (j for j in range(len(self.axes)) if j != i):
            lines = self._across[j, i] * np.maximum(leverages[j][:, None], own)
            errors = np.maximum(errors, lines.sum(axis=0))
        return np.asarray(errors)

    def _summed(self, k: int) -> Array:
        """Three dimensions, integrated along one, without moving any of them in memory."""
        weights = self.axes[k].weights
        if k == 1:
            return weights @ self.density
        return (
            np.tensordot(self.density, weights, 1) if k else np.tensordot(weights, self.density, 1)
        )


def size_of(axes: Sequence[Panels]) -> int:
    return math.prod(axis.size for axis in axes)


def work_of(axes: Sequence[Panels]) -> float:
    """That of a Slab, once its density is known."""
    planes = sum(first.size * second.size for first, second in combinations(axes, 2))
    lines = sum(axis.size for axis in axes)
    return NODE_WORK * size_of(axes) + PLANE_WORK * planes + AXIS_WORK * lines + SLAB_WORK
