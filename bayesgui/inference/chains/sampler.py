"""Chains that tune themselves in a warm-up, and then move as they are asked to."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bayesgui.inference.chains.density import Density
from bayesgui.inference.chains.hamiltonian import MOST_STEPS, Move, State, moved
from bayesgui.inference.chains.leaps import Leaps, leaps_for
from bayesgui.inference.chains.summits import Summit
from bayesgui.inference.chains.warp import Warped
from bayesgui.inference.posterior import REPLICATES
from bayesgui.model.formula.expression import Array, walk

CHAINS = 4 * REPLICATES  # so that each replicate is whole chains
DISPERSED = 1.5  # the starts, in sds
ABSURD, DRAWN_IN = 20, 0.6  # a start's fall beyond what is usual, and how it is then moved in
ACCEPTED = 0.82  # the share of moves, which the step is tuned to
OVER_CLIFFS = 0.45, 3  # that, and the steps in a path, where only a short path avoids a cliff
DIVERGING, WALLED = 0.002, 0.4  # shares of them that call for a shorter step, or a shorter path
# A little over the quarter turn that takes a Gaussian's draw to an independent one.
PATH = 1.8
LONGEST_STEP, LONGEST_PATH = 1.2, 3.5 * PATH
SETTLING, WINDOW, DRAWS_EACH = 8, 12, 2.5  # moves; and a window's draws for each parameter
FEWEST_WINDOWS, MOST_WINDOWS, WIDENING = 2, 7, 1.5
STEADY = 1.25  # the ratio of sds between two windows at which the warm-up may end
LEAP_STEPS = 5  # that cost as much as a leap
STUCK = 0.05  # the mean chance of a move, below which a chain is restarted
# The work allowed, as numbers operated on. Starting an operation costs as much as OVERHEAD, and a
# step has about LEAPFROG operations of its own.
MOST_WORK, OVERHEAD, LEAPFROG, FEWEST_STEPS = 6e10, 2500, 20, 3000


class Chains:
    """Only the warm-up restarts a chain, and then from one that began at the same summit.

    They jump between summits only if those are `complete`. Otherwise they are left to disagree.
    """

    def __init__(
        self,
        density: Density,
        summits: Sequence[Summit],
        complete: bool,
        generator: np.random.Generator,
    ) -> None:
        self.warped, self.generator, self.metric = Warped(density), generator, summits[0].gaussian
        self._summits, self._jumps = summits, complete and len(summits) > 1
        self._possible, self._leaps = leaps_for(density), list[Leaps]()
        d = self.metric.mean.size
        self.step, self.path, self.steps = min(d**-0.25, 0.7), PATH, 0
        work = CHAINS * (density.numbers + LEAPFROG * d)
        work += OVERHEAD * (density.operations + LEAPFROG)
        self.budget = max(MOST_WORK / work, FEWEST_STEPS)
        homes = [summits[chain * len(summits) // CHAINS] for chain in range(CHAINS)]
        self._homes = np.array([*map(summits.index, homes)])
        layout = density.layout
        steps = (node for node in walk([layout.likelihood]) if node.op == "step")
        cliffs = any(map(layout.graph.varies, steps))
        self._aim, self._most_steps = OVER_CLIFFS if cliffs else (ACCEPTED, MOST_STEPS)
        self._tops = np.array([summit.top.point for summit in summits])
        z = np.vstack([home.gaussian.draws(1, generator, DISPERSED) for home in homes])
        tops = self._tops[self._homes]
        lowest = np.array([home.top.height for home in homes]) - DISPERSED**2 * d - ABSURD
        for _ in range(40):
            self.state = State(z, *density(z))
            good = (self.state.height > lowest) & np.isfinite(self.state.gradient).all(axis=1)
            if good.all():
                break
            z = np.where(good[:, None], z, tops + DRAWN_IN * (z - tops))

    def warm_up(self) -> Iterator[float]:
        """Yields the share that is done."""
        self._window(SETTLING)
        if self._fit_leaps(self._possible):
            self._window(SETTLING)
        length = max(WINDOW, math.ceil(DRAWS_EACH * self.metric.mean.size / CHAINS))
        for turn in range(MOST_WINDOWS):
            yield turn / (turn + 1)
            (z, gradients), before = self._window(length), self.metric.sd
            leapt = self.leaping
            if turn < FEWEST_WINDOWS and len(self._summits) == 1:
                density, z = self.warped.density, self.warped.z(z)
                z = z if turn else density.reshifted(z)
                self.warped = Warped(density, z)
                heights, gradients = self.warped(z := self.warped.w(z))
                self.state = State(z[-CHAINS:], heights[-CHAINS:], gradients[-CHAINS:])
            if leapt:
                # Paths need the width of a mode, which they show, and not the gaps between modes.
                z, gradients = _along_paths(z) + np.median(z, axis=0), _along_paths(gradients)
            else:
                z = z - self._tops[self._nearest(z)] + self._tops[0]
            self.metric = self.metric.learnt(z, gradients)
            # A parameter that spreads further than the metric says needs a longer path.
            self.path = PATH
            self.lengthen(math.sqrt((z.std(axis=0) / self.metric.sd).max()))
            self._fit_leaps(self._possible if turn == 1 else self._leaps)
            steady = leapt == self.leaping and np.abs(
                np.log(self.metric.sd / before)
            ).max() < math.log(STEADY)
            if (steady and turn + 1 >= FEWEST_WINDOWS) or self.steps > self.budget / 4:
                break
            length = math.ceil(WIDENING * length)
        self._window(SETTLING)
        self.steps = 0

    @property
    def leaping(self) -> bool:
        return bool(self._leaps)

    def lengthen(self, factor: float) -> None:
        self.path = min(self.path * max(factor, 1), LONGEST_PATH, self._most_steps * self.step)

    def move(self) -> Move:
        self._leap()
        return self._glide()

    def _fit_leaps(self, which: list[Leaps]) -> bool:
        for leaps in which:
            leaps.fit(self.warped.z(self.state.z))
        self._leaps = [leaps for leaps in self._possible if leaps.needed]
        return self.leaping

    def _leap(self) -> None:
        if not self._leaps:
            return
        z = self.warped.z(self.state.z)
        for leaps in self._leaps:
            z = leaps(z, self.generator)
        w = self.warped.w(z)
        tried = State(w, *self.warped(w))
        self.state = self.state.where(np.isfinite(tried.height + tried.gradient.sum(axis=1)), tried)
        self.steps += LEAP_STEPS * len(self._leaps)
        if self._jumps:
            self._jump()

    def _glide(self) -> Move:
        move = moved(self.warped, self.state, self.metric, self.step, self.path, self.generator)
        self.state, self.steps = move.state, self.steps + move.steps
        if self._jumps and not self._leaps:
            self._jump()
        return move

    def _jump(self) -> None:
        """To the same place in another summit's Gaussian."""
        count, here = len(self._summits), self._nearest(self.state.z)
        there, rows = self.generator.integers(count, size=CHAINS), np.arange(CHAINS)
        gaussians = [summit.gaussian for summit in self._summits]
        white = np.array([each.whitened(self.state.z - each.mean) for each in gaussians])[
            here, rows
        ]
        z = np.array([each.mean + each.coloured(white) for each in gaussians])[there, rows]
        tried, volumes = State(z, *self.warped(z)), np.array([g.log_volume for g in gaussians])
        gain = tried.height + volumes[there] - self.state.height - volumes[here]
        possible = (self._nearest(z) == there) & np.isfinite(tried.gradient).all(axis=1)
        accepted = np.log(self.generator.random(CHAINS)) < gain
        self.state = self.state.where(possible & accepted, tried)

    def _nearest(self, z: Array) -> np.ndarray:
        if len(self._summits) == 1:
            return np.zeros(len(z), dtype=np.intp)
        heights = [summit.gaussian.log_density(z) for summit in self._summits]
        return np.asarray(np.argmax(heights, axis=0))

    def _window(self, length: int) -> tuple[Array, Array]:
        """Tunes the step, and returns the draws and their gradients.

        With leaps, the start of each path comes before its end.
        """
        states, chances, steps = [], np.zeros(CHAINS), []
        for turn in range(length):
            self._leap()
            states += [self.state] * self.leaping
            move = self._glide()
            # No step is small enough to get past a wall.
            accepted = move.chance.sum() / max(np.count_nonzero(~move.walled), 1)
            excess = accepted - self._aim - np.clip(4 * (move.diverged.mean() - DIVERGING), 0, 0.3)
            self.step = min(self.step * math.exp(excess * (0.7 + 1.5 / (1 + turn))), LONGEST_STEP)
            self.path *= 0.8 if move.walled.mean() > WALLED else 1
            self.path = min(self.path, self._most_steps * self.step)
            self.step = min(self.step, self.path)
            states.append(self.state)
            steps.append(self.step)
            chances += move.chance / length
        self.step = float(np.median(steps[length // 3 :]))
        stuck, source = chances < STUCK, np.arange(CHAINS)
        for chain in np.flatnonzero(stuck).tolist():
            peers = np.flatnonzero(~stuck & (self._homes == self._homes[chain]))
            # One that is above them all may have found a narrow mode, and is left to say so.
            if self.state.height[chain] < self.state.height[peers].max(initial=-np.inf):
                source[chain] = self.generator.choice(peers)
        last = self.state
        self.state = State(last.z[source], last.height[source], last.gradient[source])
        z = np.concatenate([each.z[source] for each in states])
        return z, np.concatenate([each.gradient[source] for each in states])


def _along_paths(rows: Array) -> Array:
    """The change along each path, scaled to the spread of independent draws."""
    starts, ends = rows.reshape(-1, 2, CHAINS, rows.shape[1]).swapaxes(0, 1)
    return np.asarray((ends - starts).reshape(-1, rows.shape[1]) / math.sqrt(2))
