"""Known densities, and weighted draws from them such as the sampler makes."""

import numpy as np
from scipy import stats

from bayesgui.inference.posterior import REPLICATES
from bayesgui.inference.sampling.density import sampled_distribution

ANYWHERE, POSITIVE = (-np.inf, np.inf), (0, np.inf)


def lattice(count, dimensions, seed):
    """Uniform numbers, as each replicate's own shift of one quasi-random sequence."""
    step, replicate = np.divmod(np.arange(count), REPLICATES)
    shifts = np.random.default_rng(seed).random((REPLICATES, dimensions))
    return (step[:, None] * np.sqrt([2, 3, 5, 7])[:dimensions] + shifts[replicate]).T % 1


class Mixture:
    def __init__(self, *parts, bounds=ANYWHERE, moments=2):
        """Each part is its share and its scipy distribution."""
        self.parts, self.bounds, self.moments = parts, bounds, moments

    def pdf(self, x):
        return sum(share * part.pdf(x) for share, part in self.parts)

    def draws(self, count, seed, unevenness=0.6):
        """Tails and faint parts are drawn too often, and the weights are noisy."""
        place, choice, noise = lattice(count, 3, seed)
        values = np.empty(count)
        weights = np.sin(np.pi * place) * np.exp(unevenness * stats.norm.ppf(noise))
        for k, (share, part) in enumerate(self.parts):
            own = (choice * len(self.parts)).astype(int) == k
            values[own] = part.ppf(np.sin(np.pi * place[own] / 2).clip(0, 1 - 1e-15) ** 2)
            weights[own] *= share
        return values, weights / weights.sum()

    def sampled(self, count=30_000, seed=0, unevenness=0.6):
        return sampled_distribution(*self.draws(count, seed, unevenness), self.bounds, self.moments)
