"""Importance sampling from a proposal that starts at the known modes, and adapts."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesgui.inference.coordinates import Centre, Space
from bayesgui.inference.sampling.mixture import normalised
from bayesgui.inference.sampling.proposal import Batch, Proposal
from bayesgui.inference.sampling.replicates import error_of_sum
from bayesgui.inference.search.audit import rugged
from bayesgui.inference.search.maxima import Maxima
from bayesgui.model.formula.expression import Array

BATCH, LARGEST_BATCH = 4096, 65_536  # draws at a time
WANTED, NEEDED = 20_000, 1000  # effective draws: aimed at, and the least that is trusted
MOST_OPERATIONS = 1.3e8  # and twice that, for a sample that is still poor
LEAST_BUDGET, MOST_NUMBERS = 5 * BATCH, 6e7  # draws that are always afforded, and a cap on memory
OVERSHOOT, GROWTH = 1.08, 4  # more draws: times those missing, and at most times those so far
HEAVY = 0.01  # no trusted draw has this share of the weight
# A draw with this share of the weights, and of their squares, sends it back to adapt.
FREAK, FREAK_SHARE, RESTARTS = 0.002, 0.12, 3
SCANNABLE = 2  # with more shapes than this, several modes suggest others that no scan crosses
GOOD, ADAPTED = 0.2, 0.5  # effective shares that need no tempering, and no more adapting
GUARDED = 0.05  # and that of the warmed posterior, below which something may lie unseen
FIRST_ROUNDS, ROUNDS = 3, 6  # of adapting: before tempering is thought of, and after
STALLED = 1.15  # adapting ends when two rounds gain less than this
ADAPTING_OPERATIONS = 6e7  # once this many are spent, the rest go on the final draws
FIRST_LOOK, ADAPTING, DRAWING = 0.05, 0.45, 0.49  # shares of the progress shown
COSTLY = 150  # operations a point, below which a poor proposal is tried on more draws
PARTICLES = (
    800,
    2000,
    8000,
)  # tempered: the fewest, the usual, and where the proposal is very poor
TEMPERED_OPERATIONS = 3e5  # for each of the hundred or so moves of them all


@dataclass(frozen=True)
class Sample:
    u: Array
    log_weights: Array
    progress: float = 1.0
    # False if a weight was capped, or if tempering found more mass.
    confirmed: bool = True

    @cached_property
    def weights(self) -> Array:
        return normalised(self.log_weights)[0]

    @cached_property
    def log_mass(self) -> float:
        return normalised(self.log_weights)[1]

    @cached_property
    def effective(self) -> float:
        return 1 / float(self.weights @ self.weights)

    @property
    def log_mass_error(self) -> float:
        return error_of_sum(self.weights)

    @property
    def converged(self) -> bool:
        return self.confirmed and self.effective >= NEEDED and self.weights.max() < HEAVY


class Sampler:
    """Only draws from the final proposal are kept, so the estimates have no bias from adapting."""

    def __init__(self, maxima: Maxima, space: Space, centres: Sequence[Centre]) -> None:
        report = space.target.problem.project.report
        self.space, self._generator = space, np.random.default_rng(report.seed)
        self._proposal = Proposal(maxima, space, centres, self._generator)
        self._wanted, self._tempered_mass = max(report.draws or WANTED, 2 * NEEDED), -math.inf
        self._is_plain = len(centres) == 1 and not rugged(maxima) and not maxima.is_thin
        shapes = space.target.structure.shapes
        self._is_tangled = len(centres) > 1 and len(shapes) > SCANNABLE
        self._is_tempered, self._spent = False, 0.0
        if not self._is_plain:
            self._proposal.lean_on_conditional(alone=maxima.is_thin)
        self._lattice, self._kept = self._proposal.lattice(), list[tuple[Array, Array]]()

    def stages(self, shortfall: Callable[[Sample], float]) -> Iterator[Sample]:
        """Ever better samples. The last has a progress of 1.

        `shortfall` says by what factor a sample that has the draws wanted must grow still.
        """
        proposal, batch = self._proposal, self._trial(BATCH)
        yield Sample(proposal.unfolded(batch.u), batch.log_weights, FIRST_LOOK)
        if not (self._is_plain and self._is_good(batch)):
            if self._is_plain:
                proposal.lean_on_conditional(alone=False)
                batch = self._trial(BATCH) if proposal.outer else batch
            batch = self._adapted(batch, FIRST_ROUNDS)
            if batch.efficiency < GOOD or self._is_tangled:
                batch = yield from self._with_tempering(batch)
        for restarts in reversed(range(RESTARTS + 1)):
            self._lattice, self._kept = proposal.lattice(), []
            count = min(self._wanted / batch.efficiency / 2, 8 * BATCH)
            while count:
                batch, total = self._more(count), self._total()
                top = total.weights.max() * (batch.log_weights.max() == total.log_weights.max())
                freak = top > FREAK and top**2 * total.effective > FREAK_SHARE
                if freak and restarts and self._spent < (1 + (top > HEAVY)) * ADAPTING_OPERATIONS:
                    break
                factor = self._wanted / total.effective
                if count := self._missing(total, factor if factor > 1 else shortfall(total)):
                    done = len(total.u) / (len(total.u) + count)
                    yield replace(total, progress=FIRST_LOOK + ADAPTING + DRAWING * done)
            else:
                break
            batch = yield from self._with_tempering(batch)
        yield self._finished()

    def _is_good(self, batch: Batch) -> bool:
        warmed = [self._proposal.warmed(batch, layer) for layer in self._proposal.layers]
        guarded = max(1 / (each @ each) / each.size for each in warmed)
        return bool(batch.efficiency > ADAPTED and guarded > GUARDED)

    def _adapted(self, batch: Batch, rounds: int) -> Batch:
        history = [batch.efficiency]
        for turn in range(rounds):
            self._proposal.adapt(batch, may_drop=turn > 0 or self._is_good(batch))
            if self._is_tempered and batch.efficiency < GOOD:
                self._proposal.patch(batch)
            poor = batch.efficiency < GOOD
            batch = self._trial(BATCH * (1 + poor) * (1 + poor * (self.space.target.cost < COSTLY)))
            history.append(batch.efficiency)
            stalled = turn > 1 and GOOD / 4 < history[-1] < STALLED * history[-3]
            if self._is_good(batch) or stalled or (turn and self._spent > ADAPTING_OPERATIONS):
                break
        return batch

    def _with_tempering(self, batch: Batch) -> Generator[Sample, None, Batch]:
        """Adapting only creeps along a ridge. Particles cooled from the prior cover it."""
        proposal = self._proposal
        so_far = Sample(proposal.unfolded(batch.u), batch.log_weights)
        proposal.adapt(batch, may_drop=False)
        most = PARTICLES[2 if batch.efficiency < GOOD / 4 else 1]
        count = int(np.clip(TEMPERED_OPERATIONS / proposal.likelihood_cost, PARTICLES[0], most))
        stages = proposal.tempered(count, ridged=batch.efficiency < GOOD)
        try:
            while not self._is_tempered:
                yield replace(so_far, progress=FIRST_LOOK + ADAPTING * next(stages))
        except StopIteration as end:
            self._is_tempered, self._tempered_mass = True, end.value
        batch = self._trial(2 * BATCH)
        return batch if self._is_good(batch) else self._adapted(batch, ROUNDS)

    def _trial(self, count: int) -> Batch:
        return self._drawn(self._proposal.lattice().more(count))

    def _drawn(self, uniforms: Array) -> Batch:
        self._spent += len(uniforms) * self._proposal.cost
        return self._proposal.draw(uniforms)

    def _more(self, count: float) -> Batch:
        """Returns the batch with the heaviest weight."""
        pieces, heaviest = math.ceil(count / LARGEST_BATCH), None
        for _ in range(pieces):
            batch = self._drawn(self._lattice.more(math.ceil(count / pieces)))
            self._kept.append((self._proposal.unfolded(batch.u), batch.log_weights))
            if heaviest is None or batch.log_weights.max() > heaviest.log_weights.max():
                heaviest = batch
        assert heaviest is not None
        return heaviest

    def _missing(self, total: Sample, factor: float) -> float:
        """How many more draws to make next, toward `factor` times as many."""
        drawn, effort = len(total.u), max(self._wanted / WANTED, 1)
        dire = total.effective < WANTED / 2 or not total.converged
        most = drawn + (effort * (1 + dire) * MOST_OPERATIONS - self._spent) / self._proposal.cost
        most = min(max(most, effort * LEAST_BUDGET), MOST_NUMBERS / len(self.space.coordinates))
        if factor <= 1 or drawn >= most:
            return 0
        return min(max((OVERSHOOT * factor - 1) * drawn, BATCH), GROWTH * drawn, most - drawn + 1)

    def _total(self) -> Sample:
        if len(self._kept) > 1:
            u, log_weights = map(np.concatenate, zip(*self._kept, strict=True))
            self._kept = [(u, log_weights)]
        return Sample(*self._kept[0])

    def _finished(self) -> Sample:
        total = self._total()
        confirmed = total.converged and self._tempered_mass < total.log_mass + 1
        # One freak draw means no convergence, but it should not also wreck the rough answer.
        cap = total.log_mass + math.log(HEAVY * len(total.u))
        u = total.u if confirmed else total.u.copy()  # a new array is described anew
        return Sample(u, np.minimum(total.log_weights, cap), confirmed=confirmed)
