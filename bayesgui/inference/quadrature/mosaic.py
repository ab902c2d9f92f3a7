"""A posterior held as slabs of panels, side by side."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce

import numpy as np

from bayesgui.inference.coordinates import Space
from bayesgui.inference.quadrature.derived import derived_distribution
from bayesgui.inference.quadrature.integrated import Integrated, stratified
from bayesgui.inference.quadrature.marginal import Spread, mean_and_sd, panel_marginal
from bayesgui.inference.quadrature.mesh import Mesh
from bayesgui.inference.quadrature.panel_segments import one_in
from bayesgui.inference.quadrature.panels import Panels
from bayesgui.inference.quadrature.slab import Slab
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.inference.summaries.plane import Plane
from bayesgui.inference.tails import End, Tails
from bayesgui.model.formula.expression import Array, Node

IN_PANEL, IN_PLANE = 24, 300_000  # nodes of a plane, at most: across each panel, and in all
TWO_POINTS = 0.5 + np.array([-1, 1]) / math.sqrt(12)  # with the variance of an even spread over 1
FEW_PANELS, QUARTERS = 200, np.array([0.25, 0.5, 0.75])  # so few are cut there, to add up slabs
POINTS = 500_000  # weighted ones, at most, that stand for the nodes of several slabs


class Mosaic(Integrated):
    """The slabs have an axis for each `varied` parameter. It takes over their densities."""

    trusted = 3

    def __init__(
        self,
        space: Space,
        error: float,
        open_ends: set[End],
        log_total: float,
        varied: Sequence[int],
        slabs: list[Slab],
    ) -> None:
        super().__init__(space, error, open_ends, log_total)
        self._varied = varied
        self._meshes = [self._mesh(slab) for slab in slabs]

    def marginal(self, index: int, moments: int, tail: float) -> Distribution:
        i = self._varied.index(index)
        axis = self._joined(i)
        if len(self._meshes) > 1 and not axis.breaks.level and axis.widths.size < FEW_PANELS:
            # A sum of curves is rougher than any one of them.
            axis = axis.with_edges(axis.at(QUARTERS).ravel())
        density = np.zeros(axis.size)
        for mesh in self._meshes:
            own, mass = mesh.panels[i], _summed_to(mesh.mass, (i,))
            inside = own.covers(axis.nodes)
            density[inside] += own.read(mass / own.weights, axis.nodes[inside])
        spread = self._spread(i, moments)
        return panel_marginal(axis, density, self.space.coordinates[index].bounds, spread, tail)

    def derived(self, formula: Node, tails: Tails, tail: float) -> Distribution:
        return derived_distribution(formula, self.space, self._meshes, tails, tail)

    def weighted_points(self) -> tuple[list[Array], Array]:
        if len(self._meshes) > 1:
            return self._thinned
        return list(np.ix_(*(a.nodes for a in self._meshes[0].panels))), self._meshes[0].mass

    def draws(self, count: int, generator: np.random.Generator) -> Array:
        strata = stratified(count, generator)
        starts = np.cumsum([0, *(mesh.mass.sum() for mesh in self._meshes[:-1])])
        parts = np.split(strata, strata.searchsorted(starts[1:]))
        drawn = []
        for mesh, start, part in zip(self._meshes, starts, parts, strict=True):
            if part.size:
                pairs = zip(mesh.panels, mesh.nodes_at(part - start), strict=True)
                drawn.append([generator.uniform(a.cells[n], a.cells[n + 1]) for a, n in pairs])
        return np.concatenate(drawn, axis=1).T

    def heaviest_point(self) -> Array:
        mesh = max(self._meshes, key=lambda mesh: mesh.mass.max())
        place = np.unravel_index(mesh.mass.argmax(), mesh.mass.shape)
        return np.array([[axis.nodes[n] for axis, n in zip(mesh.panels, place, strict=True)]])

    def plane(self, x: int, y: int, marginals: Mapping[str, Distribution]) -> Plane:
        axes = self._joined(x), self._joined(y)
        count = math.sqrt(IN_PLANE / math.prod(axis.widths.size for axis in axes))
        fractions = np.linspace(0, 1, int(np.clip(count, 2, IN_PANEL)))
        rows, across = (axis.at(fractions).ravel() for axis in axes)
        density = np.full((rows.size, across.size), 1e-300)
        for mesh in self._meshes:
            first, second, mass = mesh.panels[x], mesh.panels[y], _summed_to(mesh.mass, (x, y))
            own = (mass.T if x < y else mass) / np.outer(second.weights, first.weights)
            inside = first.covers(rows), second.covers(across)
            density[inside] += second.read(first.read(own, rows[inside[0]]).T, across[inside[1]])
        shares = np.convolve(np.diff(fractions), [0.5, 0.5])
        mass = density * np.outer(*(np.outer(axis.widths, shares) for axis in axes))
        return Plane(rows, np.broadcast_to(across, density.shape), np.log(density), mass)

    @cached_property
    def _thinned(self) -> tuple[list[Array], Array]:
        """Of the light nodes, every so many stand for the rest. Those far out count as heavier."""
        spreads = [self._spread(i, 2) for i in range(len(self._varied))]
        points, weights = [], []
        for mesh in self._meshes:
            pairs = zip(np.ix_(*(axis.nodes for axis in mesh.panels)), spreads, strict=True)
            reach = sum(((x - (mean or 0)) / (sd or math.inf)) ** 2 for x, (mean, sd) in pairs)
            chance = np.minimum(mesh.mass * (1 + reach) * (POINTS / (1 + len(spreads))), 1).ravel()
            kept = one_in(chance)
            places = np.unravel_index(kept, mesh.mass.shape)
            points.append([axis.nodes[n] for axis, n in zip(mesh.panels, places, strict=True)])
            weights.append(mesh.mass[places] / chance[kept])
        joined = np.concatenate(weights)
        return list(np.concatenate(points, axis=1)), joined / joined.sum()

    def _spread(self, i: int, moments: int) -> Spread:
        values, masses = [], []
        for mesh in self._meshes:
            axis, mass = mesh.panels[i], _summed_to(mesh.mass, (i,))
            values.append(axis.at(TWO_POINTS).ravel() if axis.breaks.level else axis.nodes)
            masses.append(mass.repeat(2) / 2 if axis.breaks.level else mass)
        return mean_and_sd(np.concatenate(values), np.concatenate(masses), moments)

    def _joined(self, i: int) -> Panels:
        """With the edges of every slab."""
        axes = [mesh.panels[i] for mesh in self._meshes]
        return replace(axes[0], edges=reduce(np.union1d, (axis.edges for axis in axes)))

    def _mesh(self, slab: Slab) -> Mesh:
        mass, u, length = slab.density, [], []
        mass *= math.exp(slab.top - self.log_total)
        nodes, weights = (
            np.ix_(*(a.nodes for a in slab.axes)),
            np.ix_(*(a.weights for a in slab.axes)),
        )
        for k, x, weight in zip(self._varied, nodes, weights, strict=True):
            coordinate = self.space.coordinates[k]
            mass *= weight
            u.append(coordinate.locate(x))
            length.append(weight / np.exp(coordinate.place(u[-1])[1]))
        return Mesh(u, length, mass, self.log_total, tuple(range(mass.ndim)), tuple(slab.axes))


def _summed_to(mass: Array, kept: tuple[int, ...]) -> Array:
    return np.asarray(mass.sum(axis=tuple(k for k in range(mass.ndim) if k not in kept)))
