"""The draws that are kept, and how many more are needed."""

import math
from collections.abc import Iterator

import numpy as np

from bayesgui.inference.chains.diagnostics import diagnosed
from bayesgui.inference.chains.sampler import CHAINS, DIVERGING, Chains
from bayesgui.inference.chains.verdict import AGREED
from bayesgui.inference.sampling.sampler import NEEDED
from bayesgui.model.formula.expression import Array

SHORTEST, FEWEST_MORE = 64, 8  # draws from each chain
OVERSHOOT, GROWTH = 1.06, 3  # more draws: times those missing, and at most times those so far
MOST_NUMBERS = 4e7  # that are kept
WATCHED = 16  # parameters, the slowest, by which the draws still missing are judged
SLOW, LONGER, SHORTER = 0.2, 1.6, 0.7  # an effective share at which the path grows; and factors
AGREEING = 100  # R-hat may exceed 1 by this over the effective draws, if few are asked for
APART, PATIENCE = 1.3, 1000  # an R-hat that is hopeless, once each chain has made so many moves


class Record:
    def __init__(self, chains: Chains) -> None:
        self._chains, self._thinning, d = chains, 1, chains.metric.mean.size
        self.values = np.empty((d, 0, CHAINS))  # in the order of the names
        self.log_ratios = np.empty((0, CHAINS))  # of the density to the metric's Gaussian
        self.longest = int(MOST_NUMBERS / CHAINS / d)
        self.moves = self.divergences = 0
        self._least_step = chains.step * SHORTER**2.5
        self._diagnosed: Array | None = None

    @property
    def length(self) -> int:
        return len(self.log_ratios)

    @property
    def diagnosed(self) -> Array:
        if self._diagnosed is None:
            self._diagnosed = diagnosed(self.values)
        return self._diagnosed

    def filled(self, aim: float, budget: float) -> Iterator[float]:
        """Until the worst parameter has that many effective draws. Yields the share done."""
        chains = self._chains
        self._draw(SHORTEST)

        def missing(found: Array) -> Array:
            """The factor by which the draws fall short, for each parameter."""
            allowed = max(AGREED - 1, AGREEING / aim)
            return np.asarray(np.maximum(aim / found[1], (found[0] - 1) / allowed))

        while missing(found := self.diagnosed).max() > 1:
            watched = np.argsort(missing(found))[-WATCHED:]
            while (factor := float(missing(found).max())) > 1:
                yield min(max(1 / factor, chains.steps / budget), 1)
                least = found[1].min()
                hopeless = found[0].max() > APART or least * budget / chains.steps < NEEDED / 2
                if hopeless and (self.moves > PATIENCE * CHAINS or chains.steps > budget / 4):
                    return
                if self.divergences > DIVERGING * self.moves and chains.step > self._least_step:
                    chains.step *= SHORTER
                elif least < SLOW * self.moves:
                    chains.lengthen(LONGER)
                if not self.grown(factor, budget):
                    return
                found = diagnosed(self.values[watched])

    def grown(self, factor: float, budget: float) -> bool:
        """Toward `factor` times the draws. False if no more are needed, or can be afforded."""
        affordable = budget / self._chains.steps
        if min(factor, affordable) <= 1:
            return False
        factor = min(OVERSHOOT * factor, GROWTH, affordable)
        while self.length * factor > self.longest:
            self.values, self.log_ratios = self.values[:, 1::2], self.log_ratios[1::2]
            self._thinning *= 2
        self._draw(max(math.ceil((factor - 1) * self.length), FEWEST_MORE))
        return True

    def _draw(self, count: int) -> None:
        chains, first = self._chains, self.length
        density, z = chains.warped.density, np.empty((FEWEST_MORE, *chains.state.z.shape))
        count += -count % FEWEST_MORE
        values, ratios = np.empty((len(self.values), first + count, CHAINS)), []
        values[:, :first], heights = self.values, np.empty(z.shape[:2])
        self.values, self._diagnosed = values, None
        for start in range(first, first + count, FEWEST_MORE):
            for row in range(FEWEST_MORE):
                for _ in range(self._thinning):
                    self.divergences += int(chains.move().diverged.sum())
                z[row], heights[row] = chains.state.z, chains.state.height
            flat = z.reshape(heights.size, -1)
            found = density.values(chains.warped.z(flat)).T.reshape(-1, *heights.shape)
            values[density.layout.order, start : start + FEWEST_MORE] = found
            ratios.append(heights - chains.metric.log_density(flat).reshape(heights.shape))
        self.log_ratios = np.concatenate([self.log_ratios, *ratios])
        self.moves += count * self._thinning * CHAINS
