"""A posterior held as the draws of chains."""

import numpy as np

from bayesgui.inference.chains.density import Density
from bayesgui.inference.chains.summits import Summit, peak_at, summit_from
from bayesgui.inference.coordinates import Space
from bayesgui.inference.posterior import MonteCarlo, Posterior
from bayesgui.inference.sampling.sampled import SampledPosterior
from bayesgui.inference.search.peak import Peak
from bayesgui.model.formula.expression import Array


class ChainPosterior(SampledPosterior):
    def __init__(
        self, space: Space, values: Array, noise: MonteCarlo, density: Density, summit: Summit
    ) -> None:
        """values: (d, length, chains)"""
        Posterior.__init__(self, space, True, noise)
        self._drawn, self._flat = values, values.reshape(len(values), -1)
        self._values, self._weights = list(self._flat), np.full(values[0].size, 1 / values[0].size)
        self._density, self._summit = density, summit
        # Each refused move repeats a draw, however well the means are known.
        self._redundancy = max(noise.draws / noise.effective_draws, 2)

    def chains(self) -> Array:
        return self._drawn.T

    def draws(self, count: int, generator: np.random.Generator) -> Array:
        # An even stride could keep to one chain.
        return self._flat[:, np.resize(generator.permutation(self._weights.size), count)].T

    def heaviest_point(self) -> Array:
        return np.array([[coordinate.anchor for coordinate in self.space.coordinates]])

    def peak_from(self, starts: Array) -> Peak:
        """The top that the best of these leads to."""
        density = self._density
        z = density.located(starts[:, density.layout.order])
        return peak_at(density, summit_from(density, z[density.heights(z).argmax()], self._summit))
