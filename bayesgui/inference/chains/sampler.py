"""Chains that tune themselves, and then draw for as long as they are asked to."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bayesgui.inference.chains.density import Density
from bayesgui.inference.chains.hamiltonian import MOST_STEPS, Move, State, moved
from bayesgui.inference.chains.summits import Summit
from bayesgui.inference.posterior import REPLICATES
from bayesgui.model.formula.expression import Array

CHAINS = 4 * REPLICATES  # so that each replicate is whole chains
DISPERSED = 1.5  # the starts, in sds
ACCEPTED = 0.8  # the share of moves, which the step is tuned to
DIVERGING, WALLED = 0.002, 0.4  # shares of them that call for a shorter step, or a shorter path
QUARTER_TURN = math.pi / 2  # the path that takes a Gaussian's draw to an independent one
SETTLING, WINDOW, DRAWS_EACH = 10, 12, 2.5  # moves; and a window's draws for each parameter
FEWEST_WINDOWS, MOST_WINDOWS = 2, 7
STEADY = 1.25  # the ratio of sds between two windows at which the warm-up may end
STUCK = 0.05  # the mean chance of a move, below which a chain is restarted
# The work allowed, as numbers operated on. Starting an operation costs as much as this many.
MOST_WORK, OVERHEAD, FEWEST_STEPS, MOST_GRADIENTS = 1e11, 2500, 3000, 300_000


class Chains:
    """Only the warm-up restarts a chain, and then from one that began at the same summit."""

    def __init__(
        self, density: Density, summits: Sequence[Summit], generator: np.random.Generator
    ) -> None:
        self.density, self.generator, self.metric = density, generator, summits[0].gaussian
        d = self.metric.mean.size
        self.step, self.path = min(d**-0.25, 0.7), QUARTER_TURN
        work = CHAINS * (density.numbers + 20 * d) + OVERHEAD * (density.operations + 20)
        self.budget = float(np.clip(MOST_WORK / work, FEWEST_STEPS, MOST_GRADIENTS))
        self.steps = self.divergences = self.moves = 0
        self._kept: list[tuple[Array, Array]] = []
        self._thinning = 1
        # Every replicate has chains at every summit, if there are few.
        self._homes = np.arange(CHAINS) * len(summits) // CHAINS
        self._tops = np.array([summit.top.point for summit in summits])
        self._signs = self._tops if summits[1:] else None
        z = np.vstack([summits[k].gaussian.draws(1, generator, DISPERSED) for k in self._homes])
        tops, lowest = self._tops[self._homes], [summits[k].top.height for k in self._homes]
        for _ in range(40):
            self.state = State(z, *density(z))
            # Where the Gaussian is a poor guide, a start may be absurd.
            good = self.state.height > np.array(lowest) - DISPERSED**2 * d - 20
            if (good := good & np.isfinite(self.state.gradient).all(axis=1)).all():
                break
            z = np.where(good[:, None], z, tops + 0.6 * (z - tops))

    def warm_up(self) -> Iterator[float]:
        """Yields the share that is done."""
        self._window(SETTLING)
        length = max(WINDOW, math.ceil(DRAWS_EACH * self.metric.mean.size / CHAINS))
        for turn in range(MOST_WINDOWS):
            yield turn / (turn + 1)
            z, before = self._window(length), self.metric.sd
            if turn == 0 and len(self._tops) == 1:
                z = self.density.reshifted(z, self.generator)
                self.state = State(z[-CHAINS:], *self.density(z[-CHAINS:]))
            gradients = self.density(z)[1]
            about = self._tops[self._nearest(z)] - self._tops[0]
            self.metric = self.metric.learnt(z - about, gradients)
            # A parameter that spreads further than the metric says needs a longer path.
            self.path = QUARTER_TURN * float(
                np.clip(((z - about).std(axis=0) / self.metric.sd).max(), 1, 8)
            )
            steady = np.abs(np.log(self.metric.sd / before)).max() < math.log(STEADY)
            if (steady and turn + 1 >= FEWEST_WINDOWS) or self.steps > self.budget / 4:
                break
            length = math.ceil(1.5 * length)
        self._window(SETTLING, last=True)
        self.steps = 0

    def draw(self, count: int) -> None:
        """So many more from each chain."""
        z, heights = np.empty((count, *self.state.z.shape)), np.empty((count, CHAINS))
        for row in range(count):
            for _ in range(self._thinning):
                self.divergences += int(self._move().diverged.sum())
                self.moves += CHAINS
            z[row], heights[row] = self.state.z, self.state.height
        self._kept.append((z, heights))

    def thin(self) -> None:
        """Keeps every other draw, both past and to come."""
        self._kept = [tuple(each[1::2].copy() for each in self._joined())]  # type: ignore[list-item]
        self._thinning *= 2

    @property
    def z(self) -> Array:
        """(length, chains, d)"""
        return self._joined()[0]

    @property
    def length(self) -> int:
        return sum(len(heights) for _, heights in self._kept)

    @property
    def is_thinnest(self) -> bool:
        return self._thinning > 64

    def thinned(self, count: int) -> tuple[Array, Array]:
        """About so many draws, with their heights."""
        z, heights = (each[:: max(self.length * CHAINS // count, 1)] for each in self._joined())
        return z.reshape(heights.size, -1), heights.ravel()

    def _joined(self) -> tuple[Array, Array]:
        if self._kept[1:]:
            z, heights = map(np.concatenate, zip(*self._kept, strict=True))
            self._kept = [(z, heights)]
        return self._kept[0]

    def _move(self) -> Move:
        move = moved(self.density, self.state, self.metric, self.step, self.path, self.generator)
        self.state, self.steps = move.state, self.steps + move.steps
        return move

    def _nearest(self, z: Array) -> np.ndarray:
        if len(self._tops) == 1:
            return np.zeros(len(z), dtype=np.intp)
        return np.argmin(
            [(self.metric.whitened(z - top) ** 2).sum(axis=1) for top in self._tops], axis=0
        )

    def _window(self, length: int, last: bool = False) -> Array:
        """Tunes the step, and returns the draws."""
        z, chances, steps = [], np.zeros(CHAINS), []
        for turn in range(length):
            move = self._move()
            clear = ~move.walled
            accepted = move.chance[clear].mean() if clear.any() else 0.0
            excess = accepted - ACCEPTED - min(4 * max(move.diverged.mean() - DIVERGING, 0), 0.3)
            self.step = min(self.step * math.exp(excess * (0.7 + 1.5 / (1 + turn))), 1.2)
            if move.walled.mean() > WALLED:
                self.path *= 0.8
            self.path = min(self.path, MOST_STEPS * self.step)
            self.step = min(self.step, self.path)
            z.append(self.state.z)
            steps.append(self.step)
            chances += move.chance / length
        self.step = float(np.median(steps[length // 3 :]))
        stuck = chances < STUCK
        source = np.arange(CHAINS)
        for chain in np.flatnonzero(stuck).tolist():
            if (peers := np.flatnonzero(~stuck & (self._homes == self._homes[chain]))).size:
                source[chain] = self.generator.choice(peers)
        if not last or stuck.any():
            self.state = State(
                self.state.z[source], self.state.height[source], self.state.gradient[source]
            )
        return np.array(z)[:, source].reshape(length * CHAINS, -1)
