"""The posterior's integral, from a bridge to a Gaussian, annealed if the two overlap too little."""

import math
from itertools import pairwise

import numpy as np

from bayesgui.inference.chains.hamiltonian import Slopes, State, moved
from bayesgui.inference.chains.sampler import CHAINS, Chains
from bayesgui.inference.sampling.replicates import error_of_sum
from bayesgui.model.formula.expression import Array

AIM = 0.05  # the error in its log
SHARE, LEAPING_SHARE = 0.5, 0.1  # of the budget. Annealing gains little among many modes
BRIDGED = 8192  # draws at each end
FEWEST_RUNGS, RUNGS_PER_NAT, CROWDING = 16, 5, 1.3  # the last is toward the Gaussian
LEAST_OVERLAP = 10  # draws' worth, below which a bridge cannot tell its own error


def log_mass(chains: Chains, log_ratios: Array, anneal: bool) -> tuple[float, float]:
    """With its Monte Carlo error. The Gaussian is from the warm-up, so the draws owe it nothing."""
    gaussian, generator = chains.metric, chains.generator
    back = log_ratios[:: math.ceil(log_ratios.size / BRIDGED)].ravel()
    fresh = (gaussian.draws(CHAINS, generator) for _ in range(back.size // CHAINS))
    out = np.concatenate([chains.warped(z)[0] - gaussian.log_density(z) for z in fresh])
    mass, error = bridge(out, back)
    rungs = RUNGS_PER_NAT * float(np.median(back) - np.median(out))
    budget = (
        chains.budget * (LEAPING_SHARE if chains.leaping else SHARE) * chains.step / chains.path
    )
    while anneal and error > AIM and budget > 2 * FEWEST_RUNGS:
        rungs = float(np.clip(np.nan_to_num(rungs), FEWEST_RUNGS, budget / 2))
        ladder = np.linspace(0, 1, int(rungs)) ** CROWDING
        out = _annealed(chains, gaussian.draws(CHAINS, generator), ladder)
        found, noise = bridge(out, -_annealed(chains, chains.state.z, ladder[::-1]))
        share = error**2 / (error**2 + noise**2)
        mass, error = mass + share * (found - mass), noise * math.sqrt(share)
        budget -= 2 * rungs
        # The variance goes as the inverse of the rungs.
        rungs *= np.clip(1.3 * noise**2 * (AIM**-2 - error**-2), 0.3, 16)
    return mass, error


def bridge(out: Array, back: Array) -> tuple[float, float]:
    """Bennett's estimate, J. Comput. Phys. 22, 245 (1976), from as many log ratios at each end."""

    def shares(level: float) -> tuple[Array, Array]:
        return 1 / (1 + np.exp(level - out)), 1 / (1 + np.exp(back - level))

    out = np.fmax(out, -np.inf)
    low, high = min(back.min(), out.max()) - 40, max(back.max(), out.max()) + 40
    for _ in range(50):
        there, here = shares(middle := (low + high) / 2)
        low, high = (middle, high) if there.sum() > here.sum() else (low, middle)
    error = math.hypot(*(error_of_sum(each / each.sum()) for each in (there, here)))
    if not here.sum() > LEAST_OVERLAP:
        # The truth lies between the two ends' usual ratios, and no more is known.
        error = max(float(np.median(back) - np.median(out)) / 2, 1)
    return float(middle), min(error, 1e6)


def _annealed(chains: Chains, z: Array, ladder: Array) -> Array:
    """The log weights of Neal's annealed importance sampling, Stat. Comput. 11, 125 (2001)."""
    gaussian, work = chains.metric, np.zeros(len(z))

    def between(power: float) -> Slopes:
        def slopes(z: Array) -> tuple[Array, Array]:
            (a, da), (b, db) = gaussian(z), chains.warped(z)
            return a + power * (b - a), da + power * (db - da)

        return slopes

    for before, power in pairwise(ladder):
        (a, da), (b, db) = gaussian(z), chains.warped(z)
        work += (power - before) * (b - a)
        state = State(z, a + power * (b - a), da + power * (db - da))
        z = moved(
            between(power), state, gaussian, chains.step, chains.path, chains.generator
        ).state.z
    return work
