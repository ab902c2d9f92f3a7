"""A part of a posterior, held as points in the parameters themselves."""

import numpy as np

from bayesgui.inference.posterior import MonteCarlo, Posterior
from bayesgui.inference.sampling.mixture import systematic
from bayesgui.inference.sampling.sampled import SampledPosterior
from bayesgui.model.formula.expression import Array


class PointsPosterior(SampledPosterior):
    """Once folded, a point may lie beyond the bounds, where it has no unbounded coordinates."""

    def __init__(
        self, whole: Posterior, points: Array, weights: Array, noise: MonteCarlo | None
    ) -> None:
        Posterior.__init__(self, whole.space, whole.converged, noise)
        self._points, self._values, self._weights = points, list(points.T), weights

    def draws(self, count: int, generator: np.random.Generator) -> Array:
        return self._points.take(systematic(self._weights, count, generator), axis=0)

    def heaviest_point(self) -> Array:
        return self._points[[self._weights.argmax()]]


def off_the_nodes(mesh: Posterior, nodes: np.ndarray, weights: Array, count: int) -> Array:
    """(count, d): draws from these `nodes` of a mesh, by flat index, that fill the gaps between.

    Each moves along the mesh's own lines, so a ridge stays thin. That blurs the weights, which
    are first sharpened by as much.
    """
    values, mass = mesh.weighted_points()
    *values, mass = np.broadcast_arrays(*values, mass)
    axes = [axis for axis, size in enumerate(mass.shape) if size > 1]

    def around(array: Array, place: tuple[np.ndarray, ...], axis: int) -> list[Array]:
        rows = (np.clip(place[axis] + step, 0, mass.shape[axis] - 1) for step in (-1, 0, 1))
        return [array[(*place[:axis], row, *place[axis + 1 :])] for row in rows]

    place = np.unravel_index(nodes, mass.shape)
    for axis in axes:
        before, here, after = around(mass, place, axis)
        weights = weights * np.maximum(1 - ((before + after) / here - 2) / 12, 0)
    generator = np.random.default_rng(0)
    chosen = generator.permutation(systematic(weights / weights.sum(), count, generator))
    place = tuple(each[chosen] for each in place)
    points = np.array([each[place] for each in values])
    for axis in axes:
        shift = generator.triangular(-1, 0, 1, count)
        for moved, each in zip(points, values, strict=True):
            before, here, after = around(each, place, axis)
            moved += shift * (after - before + shift * (after - 2 * here + before)) / 2
    return np.asarray(np.clip(points.T, mesh.space.target.low, mesh.space.target.high))
