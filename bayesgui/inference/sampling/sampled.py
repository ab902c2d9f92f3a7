"""A posterior held as weighted draws."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from bayesgui.inference.coordinates import Space
from bayesgui.inference.posterior import MonteCarlo, Posterior
from bayesgui.inference.sampling.copula import Margin, sampled_plane
from bayesgui.inference.sampling.mixture import systematic
from bayesgui.inference.sampling.sampler import Sample
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.inference.summaries.plane import Plane
from bayesgui.model.formula.expression import Array


class SampledPosterior(Posterior):
    _redundancy = 1.0

    def __init__(self, space: Space, sample: Sample) -> None:
        noise = MonteCarlo(len(sample.u), sample.effective, sample.log_mass_error)
        super().__init__(space, sample.converged, noise)
        self._u, self._weights = sample.u, sample.weights

    def weighted_points(self) -> tuple[list[Array], Array]:
        return self._values, self._weights

    def draws(self, count: int, generator: np.random.Generator) -> Array:
        return np.array(self.space.values(self._u[systematic(self._weights, count, generator)])).T

    def heaviest_point(self) -> Array:
        return np.array(self.space.values(self._u[[self._weights.argmax()]])).T

    def plane(self, x: int, y: int, marginals: Mapping[str, Distribution]) -> Plane:
        values, weights = self.weighted_points()
        for k in {x, y} - self._margins.keys():
            self._margins[k] = Margin.of(marginals[self.space.target.names[k]], values[k])
        return sampled_plane(self._margins[x], self._margins[y], weights, self._redundancy)

    @cached_property
    def _margins(self) -> dict[int, Margin]:
        return {}

    @cached_property
    def _values(self) -> list[Array]:
        return self.space.values(self._u)
