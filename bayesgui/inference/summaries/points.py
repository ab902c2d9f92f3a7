"""A part of a posterior, held as points in the parameters themselves."""

from collections.abc import Callable

import numpy as np

from bayesgui.inference.posterior import MonteCarlo, Posterior
from bayesgui.inference.sampling.mixture import systematic
from bayesgui.inference.sampling.sampled import SampledPosterior
from bayesgui.inference.target import Target
from bayesgui.model.formula.expression import Array

STEPS, PARTNERS = 8, 3
ALONG, ACROSS = 0.7, 0.45  # the sizes of the two kinds of step, beside the gaps between points


class PointsPosterior(SampledPosterior):
    """Once folded, a point may lie beyond the bounds, where it has no unbounded coordinates."""

    def __init__(
        self, whole: Posterior, points: Array, weights: Array, noise: MonteCarlo | None
    ) -> None:
        Posterior.__init__(self, whole.space, whole.converged, noise)
        self._points, self._values, self._weights = points, list(points.T), weights

    def draws(self, count: int, generator: np.random.Generator) -> Array:
        return self._points.take(systematic(self._weights, count, generator), axis=0)

    def heaviest_point(self) -> Array:
        return self._points[[self._weights.argmax()]]


def loosened(target: Target, nodes: Array, allowed: Callable[[Array], np.ndarray]) -> Array:
    """Draws from a mesh's nodes, moved off them by Metropolis steps that keep to the posterior.

    Every other step is along the difference of two others, which follows a ridge.
    """
    generator, points = np.random.default_rng(0), nodes.copy()
    heights, count = target.log_density(points), len(points)
    scaled = nodes / (nodes.std(axis=0) + 1e-300)
    first, *others = generator.integers(count, size=(1 + PARTNERS, count))
    # The nearest is most likely of the same mode.
    nearest = np.square(scaled[others] - scaled[first]).sum(axis=2).argmin(axis=0)
    ways = nodes[first] - nodes[np.choose(nearest, others)]
    spread = np.quantile(np.abs(ways), 0.68, axis=0)
    for step in range(STEPS):
        if step % 2:
            trial = points + ALONG * generator.normal(size=(count, 1)) * generator.permutation(ways)
        else:
            trial = points + ACROSS * generator.normal(size=nodes.shape) * spread
        open_ = allowed(trial) & ((trial > target.low) & (trial < target.high)).all(axis=1)
        new = np.where(open_, target.log_density(trial), -np.inf)
        taken = new - heights > -generator.exponential(size=count)
        points[taken], heights[taken] = trial[taken], new[taken]
    return generator.permutation(points)
