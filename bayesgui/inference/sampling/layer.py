"""One way to propose some of the coordinates: a blend of distributions that adapts to draws.

Cappé, Douc, Guillin, Marin and Robert, Stat. Comput. 18, 447 (2008). The broad parts that bound
the weights are a defensive mixture: Hesterberg, Technometrics 37, 185 (1995).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesgui.inference.coordinates import Centre, Coordinate, Space
from bayesgui.inference.sampling.mixture import Mixture, normalised, seeded
from bayesgui.inference.sampling.pool import Pool
from bayesgui.inference.sampling.reference import Cells, Reference
from bayesgui.model.formula.expression import Array

WARMTH = 0.35  # the power of the posterior that the guarding part follows
BY_MASS, EVENLY = 0.7, 0.3  # how the known modes share their draws
MAJOR, MOST_MAJOR = 0.003, 24  # the share of the mass from which a mode's component is refitted
FAINTEST, MOST_FAINT = 1e-12, 12  # those of the lesser modes are kept as they are
BUDS, BUD_SHARE, FIT_ROUNDS = 4, 0.25, 3  # the components added in a round of adapting
MOST_COMPONENTS, MOST_WARM = 64, 20
MOST_COMBED = 5  # coordinates: among more, a comb leaves too much to the rest
TEMPERED_COMPONENTS, TEMPERED_FIT_ROUNDS, TEMPERED_SHARE = 20, 6, 0.6
FLOORS, LEAST_SHARE = (0.1, 0.15, 0.04), 0.04  # of the cold, warm and reference parts, and others


@dataclass(frozen=True)
class Comb:
    """One rugged coordinate by its scans, and the others as the posterior has them overall."""

    column: int
    cells: Cells
    rest: Mixture

    def draw(self, uniforms: Array) -> Array:
        others = self.rest.draw(uniforms[:, 1:])
        return np.insert(others, self.column, self.cells.draw(uniforms[:, 0]), axis=1)

    def log_density(self, u: Array) -> Array:
        rest = self.rest.log_density(np.delete(u, self.column, axis=1))
        return np.asarray(self.cells.log_density(u[:, self.column]) + rest)


@dataclass(frozen=True)
class Straight:
    """A mixture in the values themselves, of those parameters that are flat between two bounds.

    A ridge that runs into a bound is straight in these, where in u it bends away for ever.
    """

    mixture: Mixture
    boxed: Mapping[int, Coordinate]  # by column

    def draw(self, uniforms: Array) -> Array:
        u = self.mixture.draw(uniforms)
        for column, coordinate in self.boxed.items():
            u[:, column] = coordinate.locate(u[:, column])
        return u

    def log_density(self, u: Array) -> Array:
        points, log_slope = _straightened(u, self.boxed)
        return self.mixture.log_density(points) + log_slope


def _straightened(u: Array, boxed: Mapping[int, Coordinate]) -> tuple[Array, Array]:
    points, log_slope = u.copy(), np.zeros(len(u))
    for column, coordinate in boxed.items():
        points[:, column], each = coordinate.place(u[:, column])
        log_slope += each
    return points, log_slope


Part = Mixture | Reference | Comb | Straight


class Layer:
    """Its parts are a mixture fitted to the posterior; one fitted to the tails and to a warmed
    posterior; the reference; the faint modes; a comb for each rugged coordinate; and, where
    those do badly, a straight mixture."""

    def __init__(
        self,
        space: Space,
        columns: list[int],
        centres: Sequence[Centre],
        broad: Sequence[Cells],
        traces: Mapping[int, Cells],
    ) -> None:
        self.columns, self.reference = columns, Reference(tuple(broad[k] for k in columns))
        scales = np.array([centre.covariance for centre in centres])
        means = np.array([centre.u for centre in centres])
        masses = normalised(np.array([centre.log_mass for centre in centres]))[0]

        def at(rows: np.ndarray, by_mass: float) -> Mixture:
            shares = by_mass * masses[rows] / masses[rows].sum() + (1 - by_mass) / rows.size
            return Mixture(shares, means[rows], scales[rows]).only(columns)

        order = np.argsort(-masses)
        major = min(int((masses > MAJOR).sum()), MOST_MAJOR)
        self._cold = at(order[:major], BY_MASS)
        self._warm = at(order[: min(major, MOST_WARM)], BY_MASS).widened(1 / WARMTH)
        faint = order[major:][masses[order[major:]] > FAINTEST][:MOST_FAINT]
        self._faint = [at(faint, EVENLY).widened(1.5)] if faint.size else []
        best = at(order[:1], BY_MASS).widened(2)
        self._combs = [
            Comb(column, traces[k], best.only([j for j in range(len(columns)) if j != column]))
            for column, k in enumerate(columns)
            if k in traces
        ]
        self._cold_pool, self._warm_pool = Pool(), Pool()
        self._patches: list[Mixture] = []
        self._straight: list[Straight] = []
        self._boxed = {
            column: space.coordinates[k]
            for column, k in enumerate(columns)
            if (variable := space.target.problem.variables[k]).prior.kind == "flat"
            and np.isfinite(variable.high - variable.low)
        }

    @property
    def parts(self) -> list[Part]:
        fitted: list[Part] = [*self._combs, *self._straight, *self._patches]
        return [self._cold, self._warm, self.reference, *self._faint, *fitted]

    @property
    def floors(self) -> Array:
        """The least share of each part. The rest goes to those that explain the draws."""
        return np.array([*FLOORS, *[LEAST_SHARE] * (len(self.parts) - len(FLOORS))])

    @property
    def first_shares(self) -> Array:
        """Beyond the floors, before any draw has been seen."""
        combs = [1 / max(len(self._combs), 1) / (1 + 3 * len(self._straight))] * len(self._combs)
        return np.array(
            [1, 0, 0, *[0] * len(self._faint), *combs, *[1] * len(self._straight + self._patches)]
        )

    @property
    def components(self) -> int:
        mixtures = [
            self._cold,
            self._warm,
            *self._faint,
            *self._patches,
            *(comb.rest for comb in self._combs),
        ]
        return sum(len(each.shares) for each in mixtures + [s.mixture for s in self._straight])

    def adapt(self, u: Array, cold: Array, warm: Array, generator: np.random.Generator) -> None:
        """To draws with these weights: for the posterior, and for what must be guarded."""
        if not self.columns:
            return
        u = u[:, self.columns]
        posterior = self._cold_pool.add(u, cold, generator)
        guarded = self._warm_pool.add(u, warm, generator)
        self._cold = _refitted(self._cold, _needy(u, cold, generator), *posterior, MOST_COMPONENTS)
        self._warm = _refitted(self._warm, _needy(u, warm, generator), *guarded, MOST_WARM)
        for k, straight in enumerate(self._straight):
            buds, points = (
                _straightened(each, self._boxed)[0]
                for each in (_needy(u, cold, generator), posterior[0])
            )
            mixture = _refitted(straight.mixture, buds, points, posterior[1], MOST_COMPONENTS)
            self._straight[k] = replace(straight, mixture=mixture)
        for k, comb in enumerate(self._combs if len(self.columns) > 1 else ()):
            points, weights = np.delete(posterior[0], comb.column, axis=1), posterior[1]
            count = min(2 * points.shape[1], len(self._combs) + 2)
            start = seeded(points[generator.choice(len(points), 300, p=weights)], count, generator)
            self._combs[k] = replace(comb, rest=start.refitted(points, weights, FIT_ROUNDS))

    def patch(self, patches: Mixture) -> None:
        patches = patches.only(self.columns)
        for old in self._patches:
            patches = old.joined(
                patches, len(patches.shares) / (len(patches.shares) + len(old.shares))
            )
        self._patches = [patches]

    def learn(self, cold: Array, warm: Array, ridged: bool, generator: np.random.Generator) -> None:
        """From particles that follow the posterior, and a warmed one."""

        def fitted(u: Array, count: int) -> Mixture:
            equal = np.full(len(u), 1 / len(u))
            return seeded(u, count, generator).refitted(u, equal, TEMPERED_FIT_ROUNDS)

        cold, warm = cold[:, self.columns], warm[:, self.columns]
        self._cold_pool.add(cold, np.full(len(cold), 1 / len(cold)), generator)
        self._cold = self._cold.joined(fitted(cold, TEMPERED_COMPONENTS), TEMPERED_SHARE)
        self._warm = self._warm.joined(fitted(warm, MOST_WARM), TEMPERED_SHARE)
        # A ridge crosses a scan many times, which only looks like many humps.
        self._combs = self._combs[: 0 if ridged and len(self.columns) > MOST_COMBED else None]
        if self._boxed and ridged:
            points = _straightened(cold, self._boxed)[0]
            self._straight = [Straight(fitted(points, 2 * TEMPERED_COMPONENTS), self._boxed)]


def _needy(u: Array, weights: Array, generator: np.random.Generator) -> Array:
    """Where a weight is heavy, the proposal is thin."""
    return u[np.unique(generator.choice(len(u), BUDS, p=weights**2 / (weights @ weights)))]


def _refitted(mixture: Mixture, buds: Array, points: Array, weights: Array, most: int) -> Mixture:
    return (
        mixture.pruned(most - len(buds))
        .budded(buds, BUD_SHARE)
        .refitted(points, weights, FIT_ROUNDS)
    )
