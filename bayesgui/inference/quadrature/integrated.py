"""What either kind of mesh hands back."""

from abc import abstractmethod

import numpy as np

from bayesgui.inference.coordinates import Space
from bayesgui.inference.posterior import Posterior
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.inference.tails import End, Tails
from bayesgui.model.formula.expression import Array, Node


class Integrated(Posterior):
    """An `error` of 1 is that aimed at. At the `open_ends` the mass had not died away."""

    trusted: float  # the greatest error that is called converged

    def __init__(self, space: Space, error: float, open_ends: set[End], log_total: float) -> None:
        super().__init__(space, not error > self.trusted)
        self.error, self.open_ends, self.log_total = error, open_ends, log_total

    @abstractmethod
    def marginal(self, index: int, moments: int, tail: float) -> Distribution:
        """`tail` is the smallest probability that will be read from it."""

    @abstractmethod
    def derived(self, formula: Node, tails: Tails, tail: float) -> Distribution: ...


def stratified(count: int, generator: np.random.Generator) -> Array:
    """Rising probabilities, one in each of `count` equal parts."""
    return (np.arange(count) + generator.random(count)) / count
