"""A posterior held as mass on the nodes of meshes."""

from collections.abc import Mapping

import numpy as np

from bayesgui.inference.coordinates import Space
from bayesgui.inference.posterior import Posterior
from bayesgui.inference.quadrature.demand import Integral
from bayesgui.inference.quadrature.interpolation import refine
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.inference.summaries.plane import Plane
from bayesgui.model.formula.expression import Array

NODES = 84  # along each axis of a plane
IN_PANEL, IN_PLANE = 24, 250_000  # nodes of a plane, at most: across each panel, and in all


class MeshedPosterior(Posterior):
    def __init__(self, space: Space, integral: Integral) -> None:
        super().__init__(space, integral.converged)
        self._meshes = integral.meshes

    def weighted_points(self) -> tuple[list[Array], Array]:
        pairs = zip(self.space.coordinates, self._meshes[0].u, strict=True)
        return [coordinate.place(u)[0] for coordinate, u in pairs], self._meshes[0].mass

    def draws(self, count: int, generator: np.random.Generator) -> Array:
        mesh, place = self._meshes[0], self._drawn_nodes(count, generator)
        columns = []
        for k, coordinate in enumerate(self.space.coordinates):
            u, length = (
                np.broadcast_to(a, mesh.mass.shape)[place] for a in (mesh.u[k], mesh.length[k])
            )
            # Spreading the draws over their cells would widen a ridge that the mesh follows.
            spread = length * (generator.random(count) - 0.5) if len(self._meshes) == 1 else 0
            columns.append(coordinate.place(u + spread)[0])
        return np.array(columns).T

    def heaviest_point(self) -> Array:
        mesh = self._meshes[0]
        place = np.unravel_index(mesh.mass.argmax(), mesh.mass.shape)
        u = np.array([[each[tuple(np.remainder(place, each.shape))] for each in mesh.u]])
        return np.array(self.space.values(u)).T

    def plane(self, x: int, y: int, marginals: Mapping[str, Distribution]) -> Plane:
        d = len(self.space.coordinates)
        # A mesh that follows a ridge has rows only for its outer parameter and the next.
        mesh, i, j = next(
            (mesh, i, j)
            for mesh in self._meshes
            for i, j in ((x, y), (y, x))
            if i in mesh.exact and (j in mesh.exact or j == (i + 1) % d)
        )
        rest = tuple(k for k in range(d) if k not in (i, j))
        mass = mesh.mass.sum(axis=rest, keepdims=True)
        u_i, u_j, length, log_mass = (
            np.moveaxis(np.broadcast_to(a, mass.shape), (i, j), (0, 1)).reshape(mass.shape[i], -1)
            for a in (mesh.u[i], mesh.u[j], mesh.length[i] * mesh.length[j], np.log(mass))
        )
        first, second = self.space.coordinates[i], self.space.coordinates[j]
        log_cell = np.log(length) + first.place(u_i[:, :1])[1] + second.place(u_j)[1]
        log_density = _resampled(log_mass - log_cell, guarded=True)
        rows = first.place(_resampled(u_i[:, :1]))[0].ravel()
        across = second.place(_resampled(u_j if j not in mesh.exact else u_j[:1]))[0]
        across = np.broadcast_to(across, log_density.shape)
        return Plane(rows, across, log_density, np.exp(log_density + _resampled(log_cell)), i != x)

    def _drawn_nodes(self, count: int, generator: np.random.Generator) -> tuple[np.ndarray, ...]:
        mass = self._meshes[0].mass
        strata = (np.arange(count) + generator.random(count)) / count
        chosen = np.minimum(np.searchsorted(mass.cumsum(), strata), mass.size - 1)
        return np.unravel_index(chosen, mass.shape)


class PanelledPosterior(MeshedPosterior):
    def draws(self, count: int, generator: np.random.Generator) -> Array:
        pairs = zip(self._meshes[0].panels, self._drawn_nodes(count, generator), strict=True)
        return np.array([generator.uniform(a.cells[n], a.cells[n + 1]) for a, n in pairs]).T

    def plane(self, x: int, y: int, marginals: Mapping[str, Distribution]) -> Plane:
        (mesh,) = self._meshes
        first, second = mesh.panels[x], mesh.panels[y]
        mass = mesh.mass.sum(axis=tuple(k for k in range(mesh.mass.ndim) if k not in (x, y)))
        density = (mass if x < y else mass.T) / np.outer(first.weights, second.weights)
        count = min(int((IN_PLANE / first.widths.size / second.widths.size) ** 0.5), IN_PANEL)
        values, weights = [], []
        for axis in (first, second):
            fractions = np.linspace(0, 1, max(count, axis.order, 2))
            density = axis.interpolated(density.T, fractions).reshape(density.shape[1], -1)
            values.append(axis.at(fractions).ravel())
            weights.append(np.outer(axis.widths, np.convolve(np.diff(fractions), [0.5, 0.5])))
        across = np.broadcast_to(values[1], density.shape)
        return Plane(values[0], across, np.log(density), density * np.outer(*weights))


def _resampled(values: Array, guarded: bool = False) -> Array:
    for _ in range(2):
        if (size := values.shape[1]) > 6 * NODES:
            values = values[:, :: size // (3 * NODES)]
        elif 1 < size < NODES:
            values = refine(values, -(-NODES // size), guarded)
        values = values.T
    return values
