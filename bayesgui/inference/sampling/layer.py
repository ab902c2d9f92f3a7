"""One way to propose some of the coordinates: a blend of distributions that adapts to draws.

Cappé, Douc, Guillin, Marin and Robert, Stat. Comput. 18, 447 (2008). The broad parts that bound
the weights are a defensive mixture: Hesterberg, Technometrics 37, 185 (1995).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bayesgui.inference.coordinates import Centre
from bayesgui.inference.sampling.mixture import Mixture, normalised, seeded
from bayesgui.inference.sampling.reference import Cells, Reference
from bayesgui.model.formula.expression import Array

WARMTH = 0.35  # the power of the posterior that the guarding part follows
BY_MASS, EVENLY = 0.7, 0.3  # how the known modes share their draws
MAJOR, MOST_MAJOR = 0.003, 24  # the share of the mass from which a mode's component is refitted
FAINTEST, MOST_FAINT = 1e-12, 12  # those of the lesser modes are kept as they are
BUDS, BUD_SHARE, FIT_ROUNDS = 4, 0.25, 3  # the components added in a round of adapting
MOST_COMPONENTS, MOST_WARM = 40, 12
FITTED_POINTS, CLIPPED = 4000, 6  # a fit takes this many draws, and levels this many top weights
TEMPERED_COMPONENTS, TEMPERED_FIT_ROUNDS, TEMPERED_SHARE = 20, 6, 0.6
# The least share of each kind of part. The rest goes to those that explain the draws.
FLOORS = {"cold": 0.1, "warm": 0.15, "reference": 0.04, "faint": 0.05, "comb": 0.05}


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


Part = Mixture | Reference | Comb


class Layer:
    """Its parts are a mixture fitted to the posterior; one fitted to the tails and to a warmed
    posterior; the reference; the faint modes; and a comb for each rugged coordinate."""

    def __init__(
        self,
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
        self._traces = {columns.index(k): cells for k, cells in traces.items() if k in columns}
        self._combs = self._combed(at(order[:1], BY_MASS).widened(2), None)

    @property
    def parts(self) -> list[Part]:
        return [self._cold, self._warm, self.reference, *self._faint, *self._combs]

    @property
    def floors(self) -> Array:
        kinds = ["cold", "warm", "reference", *["faint"] * len(self._faint)]
        return np.array([FLOORS[kind] for kind in kinds + ["comb"] * len(self._combs)])

    @property
    def first_shares(self) -> Array:
        """Beyond the floors, before any draw has been seen."""
        combs = [1 / max(len(self._combs), 1)] * len(self._combs)
        return np.array([1, 0, 0, *[0] * len(self._faint), *combs], dtype=float)

    @property
    def components(self) -> int:
        mixtures = [self._cold, self._warm, *self._faint, *(comb.rest for comb in self._combs)]
        return sum(len(mixture.shares) for mixture in mixtures)

    def adapt(self, u: Array, cold: Array, warm: Array, generator: np.random.Generator) -> None:
        """To draws with these weights: for the posterior, and for what must be guarded."""
        if self.columns:
            u = u[:, self.columns]
            self._cold = _refitted(self._cold, u, cold, MOST_COMPONENTS, generator)
            self._warm = _refitted(self._warm, u, warm, MOST_WARM, generator)
            self._combs = self._combed(self._cold, _thinned(u, cold, generator), generator)

    def learn(self, cold: Array, warm: Array, generator: np.random.Generator) -> None:
        """From particles that follow the posterior, and a warmed one."""
        self._cold, self._warm = (
            old.joined(
                seeded(u, count, generator).refitted(
                    u, np.full(len(u), 1 / len(u)), TEMPERED_FIT_ROUNDS
                ),
                TEMPERED_SHARE,
            )
            for old, u, count in (
                (self._cold, cold[:, self.columns], TEMPERED_COMPONENTS),
                (self._warm, warm[:, self.columns], MOST_WARM),
            )
        )

    def _combed(
        self,
        start: Mixture,
        draws: tuple[Array, Array] | None,
        generator: np.random.Generator | None = None,
    ) -> list[Comb]:
        combs = []
        for column, cells in self._traces.items():
            others = [k for k in range(len(self.columns)) if k != column]
            rest = start.only(others)
            if draws and generator:
                points, weights = draws[0][:, others], draws[1]
                count = min(4 * len(others) - 2, 2 * len(self._traces) + 2) if others else 1
                chosen = points[generator.choice(len(points), 300, p=weights)]
                rest = seeded(chosen, count, generator).refitted(points, weights, 2 * FIT_ROUNDS)
            combs.append(Comb(column, cells, rest))
        return combs


def _refitted(
    mixture: Mixture, u: Array, weights: Array, most: int, generator: np.random.Generator
) -> Mixture:
    if (room := min(BUDS, most - len(mixture.shares))) > 0:
        # Where a weight is heavy, the proposal is thin.
        needy = np.unique(generator.choice(len(u), room, p=weights**2 / (weights @ weights)))
        mixture = mixture.budded(u[needy], BUD_SHARE)
    return mixture.refitted(*_thinned(u, weights, generator), FIT_ROUNDS)


def _thinned(u: Array, weights: Array, generator: np.random.Generator) -> tuple[Array, Array]:
    """Fewer draws that say the same: a light one is kept by chance, with the weight of many."""
    # Where few draws count, more are levelled: Koblents and Míguez, Stat. Comput. 25, 407 (2015).
    clipped = int(
        np.clip(CLIPPED * FITTED_POINTS * (weights @ weights), CLIPPED, weights.size / 50)
    )
    weights = np.minimum(weights, np.partition(weights, -clipped)[-clipped])
    least = weights.sum() / FITTED_POINTS
    rows = np.flatnonzero(weights > least * generator.random(weights.size))
    weights = np.maximum(weights[rows], least)
    return u[rows], weights / weights.sum()
