"""A posterior held as mass on the nodes of meshes."""

from collections.abc import Mapping

import numpy as np

from bayesgui.inference.coordinates import Space
from bayesgui.inference.quadrature.derived import derived_distribution
from bayesgui.inference.quadrature.integrated import Integrated, stratified
from bayesgui.inference.quadrature.interpolation import refine
from bayesgui.inference.quadrature.marginal import marginal
from bayesgui.inference.quadrature.mesh import Mesh
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.inference.summaries.plane import Plane
from bayesgui.inference.tails import End, Tails
from bayesgui.model.formula.expression import Array, Node

NODES = 84  # along each axis of a plane


class MeshedPosterior(Integrated):
    trusted = 10

    def __init__(self, space: Space, error: float, open_ends: set[End], meshes: list[Mesh]) -> None:
        super().__init__(space, error, open_ends, meshes[0].log_total)
        self.meshes = meshes

    def marginal(self, index: int, moments: int, tail: float) -> Distribution:
        mesh = next(mesh for mesh in self.meshes if index in mesh.exact)
        return marginal(mesh, index, self.space.coordinates[index], moments, tail)

    def derived(self, formula: Node, tails: Tails, tail: float) -> Distribution:
        return derived_distribution(formula, self.space, self.meshes[:1], tails, tail)

    def weighted_points(self) -> tuple[list[Array], Array]:
        pairs = zip(self.space.coordinates, self.meshes[0].u, strict=True)
        return [coordinate.place(u)[0] for coordinate, u in pairs], self.meshes[0].mass

    def draws(self, count: int, generator: np.random.Generator) -> Array:
        mesh = self.meshes[0]
        place = mesh.nodes_at(stratified(count, generator))
        columns = []
        for k, coordinate in enumerate(self.space.coordinates):
            u, length = (
                np.broadcast_to(a, mesh.mass.shape)[place] for a in (mesh.u[k], mesh.length[k])
            )
            # Spreading the draws over their cells would widen a ridge that the mesh follows.
            spread = length * (generator.random(count) - 0.5) if len(self.meshes) == 1 else 0
            columns.append(coordinate.place(u + spread)[0])
        return np.array(columns).T

    def heaviest_point(self) -> Array:
        mesh = self.meshes[0]
        place = np.unravel_index(mesh.mass.argmax(), mesh.mass.shape)
        u = np.array([[each[tuple(np.remainder(place, each.shape))] for each in mesh.u]])
        return np.array(self.space.values(u)).T

    def plane(self, x: int, y: int, marginals: Mapping[str, Distribution]) -> Plane:
        d = len(self.space.coordinates)
        # A mesh that follows a ridge has rows only for its outer parameter and the next.
        mesh, i, j = next(
            (mesh, i, j)
            for mesh in self.meshes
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


def _resampled(values: Array, guarded: bool = False) -> Array:
    for _ in range(2):
        if (size := values.shape[1]) > 6 * NODES:
            values = values[:, :: size // (3 * NODES)]
        elif 1 < size < NODES:
            values = refine(values, -(-NODES // size), guarded)
        values = values.T
    return values
