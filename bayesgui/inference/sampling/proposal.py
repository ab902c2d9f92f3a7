"""Where the draws come from: all the coordinates at once, or the linear ones given the rest."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from bayesgui.inference.coordinates import Centre, Space
from bayesgui.inference.sampling.conditional import Conditional
from bayesgui.inference.sampling.lattice import Lattice, picked
from bayesgui.inference.sampling.layer import WARMTH, Layer
from bayesgui.inference.sampling.mixture import Mixture, log_sum, normalised
from bayesgui.inference.sampling.reference import broad, traced
from bayesgui.inference.sampling.tempering import temper
from bayesgui.inference.search.audit import rugged
from bayesgui.inference.search.maxima import Maxima
from bayesgui.model.formula.expression import Array

FIRST_LEAN = 0.75  # the share of the conditional layer, before any draw has been seen
LEAST_LAYER = 0.12  # a layer that explains less than this is dropped
LEAST_LEAN = 0.3  # with a smaller share, the conditional is not good enough to temper with
SHARE_ROUNDS = 4
OF_TAILS = 0.4  # the guarding parts follow the variance by this much, and otherwise the warmth
PATCHES, PATCH_REACH = 16, 0.4  # in a round, and the widest, as a share of the posterior's sd
SPACED = 3  # one in this many of the heaviest particles is patched, as they come in clumps
NOWHERE = -1e300


@dataclass(frozen=True)
class Batch:
    u: Array
    target: Array  # the log density
    densities: Array  # (parts, n): the log of each part's
    proposed: Array
    given: Array  # the log density of the inner coordinates, given the outer

    @cached_property
    def log_weights(self) -> Array:
        ratios = np.where(self.proposed > NOWHERE, self.target - self.proposed, NOWHERE)
        return np.fmax(ratios, NOWHERE)

    @cached_property
    def weights(self) -> Array:
        return normalised(self.log_weights)[0]

    @property
    def efficiency(self) -> float:
        return 1 / float(self.weights @ self.weights) / len(self.u)


class Proposal:
    """`whole` proposes every coordinate. `outer` leaves the linear ones to `conditional`."""

    def __init__(
        self,
        maxima: Maxima,
        space: Space,
        centres: Sequence[Centre],
        generator: np.random.Generator,
    ) -> None:
        self._space, self._centres, self._generator = space, centres, generator
        self._relabelling = maxima.relabelling
        columns = list(range(len(space.coordinates)))
        self._broad = [broad(space, centres, k) for k in columns]
        self._traces = {k: traced(space, scans) for k, scans in rugged(maxima).items()}
        self.conditional = Conditional(space, maxima.solver, centres[0])
        self.whole: Layer | None = Layer(space, columns, centres, self._broad, self._traces)
        self.outer: Layer | None = None
        self._shares = self._shared([1.0])
        self._particles = np.zeros((0, len(columns)))
        self._waves = len(maxima.target.names) // 2

    @property
    def layers(self) -> list[Layer]:
        return [layer for layer in (self.whole, self.outer) if layer]

    @property
    def likelihood_cost(self) -> float:
        passes = 1 + bool(self.outer) * (1.5 if self.conditional.is_quadratic else 3.5)
        return passes * self._space.target.cost

    @property
    def cost(self) -> float:
        """Of a draw, in operations."""
        blending = sum(each.components * (0.4 + 0.2 * len(each.columns)) for each in self.layers)
        return self.likelihood_cost + 20 * len(self._broad) + blending

    def lean_on_conditional(self, alone: bool) -> None:
        if self.conditional.inner:
            self.outer = Layer(
                self._space, self.conditional.outer, self._centres, self._broad, self._traces
            )
            self.whole = None if alone else self.whole
            self._shares = self._shared([1.0] if alone else [1 - FIRST_LEAN, FIRST_LEAN])

    def lattice(self) -> Lattice:
        return Lattice(1 + len(self._broad) + self._waves, self._generator)

    def draw(self, uniforms: Array) -> Batch:
        chosen, uniforms[:, 0] = picked(self._shares, uniforms[:, 0])
        parts = [(layer, part) for layer in self.layers for part in layer.parts]
        u = np.zeros((len(uniforms), len(self._broad)))
        for number, (layer, part) in enumerate(parts):
            rows = np.flatnonzero(chosen == number)
            u[rows[:, None], layer.columns] = part.draw(uniforms[rows, : 1 + len(layer.columns)])
        first = len(parts) - len(self.outer.parts) if self.outer else len(parts)
        rows = np.flatnonzero(chosen >= first)
        return self._assessed(u, rows, uniforms[rows, 1 + len(self.conditional.outer) :])

    def _assessed(self, u: Array, rows: np.ndarray, uniforms: Array) -> Batch:
        """Those `rows` still need their inner coordinates, which come from `uniforms`."""
        parts = [(layer, part) for layer in self.layers for part in layer.parts]
        given = self.conditional.completed(u, rows, uniforms) if self.outer else np.zeros(len(u))
        # A draw that fell outside the bounds counts, with no weight.
        lost = ~np.isfinite(u).all(axis=1)
        u[lost] = 0
        densities = np.array(
            [
                part.log_density(u[:, layer.columns]) + (given if layer is self.outer else 0)
                for layer, part in parts
            ]
        )
        if self._relabelling.log_copies:
            points = np.array(self._space.values(u)).T
            lost |= (self._relabelling.standard(points) != points).any(axis=1)
        target = np.full(len(u), -np.inf)
        target[~lost] = self._space.log_density(list(u[~lost].T)) + self._relabelling.log_copies
        return Batch(
            u, target, densities, log_sum(densities + np.log(self._shares)[:, None]), given
        )

    def tempered(self, count: int, ridged: bool) -> Generator[float, None, float]:
        """Learns from particles cooled from the prior. Yields the progress, and returns the log of
        the mass that they find. Where the conditional serves, they move only in the rest."""
        outer, whole = self.outer, self.whole
        leans = outer and self._shares[-len(outer.parts) :].sum() > LEAST_LEAN
        layer = outer if leans else whole
        assert layer is not None

        def completed(part: Array) -> tuple[Array, Array | float]:
            u, spare = np.zeros((len(part), len(self._broad))), 2 * len(self._broad)
            u[:, layer.columns] = part
            if not leans:
                return u, 0.0
            uniforms = self._generator.random((len(u), spare))
            return u, self.conditional.completed(u, np.arange(len(u)), uniforms)

        def log_density(part: Array) -> Array:
            u, given = completed(part)
            return np.nan_to_num(
                self._space.log_density(list(u.T)) - given,
                nan=-np.inf,
                posinf=-np.inf,
                neginf=-np.inf,
            )

        if not layer.columns:
            return -np.inf
        if not (found := (yield from temper(log_density, layer.reference, count, self._generator))):
            return -np.inf
        clouds = [
            self._relabelled(completed(part)[0], self._relabelling.standard) for part in found[:2]
        ]
        cold, warm = (u[np.isfinite(u).all(axis=1)] for u in clouds)
        for each in self.layers if min(len(cold), len(warm)) > count / 4 else ():
            each.learn(cold, warm, ridged, self._generator)
        self._shares, self._particles = (
            self._shared([1.0] * len(self.layers)),
            np.unique(cold, axis=0),
        )
        return found[2]

    def unfolded(self, u: Array) -> Array:
        """Spread over every copy of the mode, where terms can trade places."""
        return self._relabelled(u, partial(self._relabelling.shuffled, generator=self._generator))

    def _relabelled(self, u: Array, change: Callable[[Array], Array]) -> Array:
        if not self._relabelling.log_copies:
            return u
        return self._space.locate(change(np.array(self._space.values(u)).T))

    def warmed(self, batch: Batch, layer: Layer) -> Array:
        """Weights for a blend of the layer's reference and its share of the posterior."""
        parts = [part for each in self.layers for part in each.parts]
        rest = batch.densities[[part is layer.reference for part in parts].index(True)]
        logs = batch.log_weights + (1 - WARMTH) * (rest - batch.target)
        return normalised(np.fmax(np.where(batch.log_weights > NOWHERE, logs, np.nan), NOWHERE))[0]

    def adapt(self, batch: Batch, may_drop: bool) -> None:
        weights, values = batch.weights, np.array(self._space.values(batch.u))
        squares = (values - (values @ weights)[:, None]) ** 2
        leverage = np.nan_to_num(squares / (squares @ weights)[:, None]).max(axis=0) + 1e-9
        tails = weights * leverage / (weights @ leverage)
        guarded = {
            each: OF_TAILS * tails + (1 - OF_TAILS) * self.warmed(batch, each)
            for each in self.layers
        }
        self._reshare(batch, may_drop)
        for layer in self.layers:
            layer.adapt(batch.u, weights, guarded[layer], self._generator)

    def patch(self, batch: Batch) -> None:
        """A component at each of the heaviest draws, shaped by the curvature there: a ridge has
        stretches that too few draws have reached for a fit to find them."""
        rows = np.argsort(-batch.weights)[:PATCHES]
        weights = normalised(np.minimum(batch.log_weights, batch.log_weights[rows[-1]]))[0]
        places = batch.u[rows]
        if len(self._particles) > PATCHES:
            # These follow the posterior, so they lie in the gaps as often as the mass does.
            known = self._assessed(self._particles, rows[:0], np.zeros((0, 2 * len(self._broad))))
            heaviest = np.argsort(-known.log_weights)[: PATCHES * SPACED : SPACED]
            places = np.concatenate([places[: PATCHES // 2], known.u[heaviest]])
        sd = PATCH_REACH * np.sqrt(weights @ (batch.u - weights @ batch.u) ** 2) + 1e-100
        fisher = self._space.expand(places).fisher * sd * sd[:, None]
        curvatures, axes = np.linalg.eigh(np.nan_to_num(fisher))
        scales = (axes / (1 + np.abs(curvatures))[:, None]) @ axes.swapaxes(1, 2) * sd * sd[:, None]
        for layer in self.layers:
            layer.patch(Mixture(np.full(len(places), 1 / len(places)), places, scales / WARMTH))
        if sum(len(layer.parts) for layer in self.layers) > self._shares.size:
            self._shares = self._shared([1.0] * len(self.layers))

    def _reshare(self, batch: Batch, may_drop: bool) -> None:
        ratios, shares = np.exp(batch.densities - batch.proposed), self._shares
        ratios = np.nan_to_num(ratios, posinf=0)
        for _ in range(SHARE_ROUNDS):
            shares = shares * (ratios @ (batch.weights / (shares @ ratios + 1e-300))) + 1e-9
        earned = np.split(shares, [len(self.layers[0].parts)])[: len(self.layers)]
        totals = [float(each.sum()) for each in earned]
        if may_drop and len(totals) > 1 and min(totals) < LEAST_LAYER:
            # Only an exact conditional can do without the heavy tails of the whole.
            if totals[1] < totals[0]:
                self.outer, earned, totals = None, earned[:1], [1]
            elif self.conditional.is_exact:
                self.whole, earned, totals = None, earned[1:], [1]
        self._shares = self._shared([max(total, LEAST_LAYER) for total in totals], earned)

    def _shared(self, totals: Sequence[float], earned: Sequence[Array] = ()) -> Array:
        shares = []
        for k, (layer, total) in enumerate(zip(self.layers, totals, strict=True)):
            floors = layer.floors / max(1, layer.floors.sum() / 0.6)
            own = earned[k] if earned else layer.first_shares
            shares.append(total * (floors + (1 - floors.sum()) * own / own.sum()))
        return np.asarray(np.concatenate(shares) / sum(totals))
