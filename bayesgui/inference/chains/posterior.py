"""A posterior held as the draws of chains."""

import numpy as np

from bayesgui.inference.coordinates import Space
from bayesgui.inference.posterior import MonteCarlo, Posterior
from bayesgui.inference.sampling.sampled import SampledPosterior
from bayesgui.model.formula.expression import Array


class ChainPosterior(SampledPosterior):
    def __init__(self, space: Space, values: Array, noise: MonteCarlo, centre: Array) -> None:
        """values: (d, length, chains)"""
        Posterior.__init__(self, space, True, noise)
        self._drawn, self._flat, self._centre = values, values.reshape(len(values), -1), centre
        self._values, self._weights = list(self._flat), np.full(values[0].size, 1 / values[0].size)

    def chains(self) -> Array:
        return self._drawn.T

    def draws(self, count: int, generator: np.random.Generator) -> Array:
        # An even stride could keep to one chain.
        return self._flat[:, np.resize(generator.permutation(self._weights.size), count)].T

    def heaviest_point(self) -> Array:
        return self._centre[None]
