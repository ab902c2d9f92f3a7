"""Sequential Monte Carlo, from the reference to the posterior by way of their geometric means.

Del Moral, Doucet and Jasra, J. R. Stat. Soc. B 68, 411 (2006).
"""

from collections.abc import Callable, Generator

import numpy as np

from bayesgui.inference.sampling.mixture import normalised, seeded, systematic
from bayesgui.inference.sampling.reference import Reference
from bayesgui.model.formula.expression import Array

KEPT = 0.4  # the effective share of the particles that survives each stage
MAX_STAGES = 80
FEWEST_POSSIBLE = 20  # with fewer draws at which the data are possible, it does not start
WARM_BELOW = 0.3  # the warm particles are those of the last stage under this power
LEAST_RISE, BISECTIONS = 1e-30, 12  # the search for each stage's rise in the power
PROGRESS_LEFT = 0.88  # by each stage, since their number is not known beforehand
COMPONENTS, FIT_ROUNDS = 12, 3  # of the mixture that proposes at each stage
MOST_SWEEPS = 7  # at one stage, each of a draw from the mixture and a differential step
STEP_DECADES = 2  # a differential step is up to this much shorter than the difference
STEP_WORTH = 0.3  # what it counts for, beside a fresh draw, toward moving each particle once


def temper(
    log_density: Callable[[Array], Array],
    reference: Reference,
    count: int,
    generator: np.random.Generator,
) -> Generator[float, None, tuple[Array, Array, float] | None]:
    """Yields the progress. If it arrives, returns the particles, those of a warm stage, and the
    log of the total mass.
    """

    def assess(u: Array) -> Array:
        base = reference.log_density(u)
        return np.array([base, np.where(base > -np.inf, log_density(u) - base, base)])

    u = reference.draw(generator.random((count, len(reference.axes))))
    logs, beta, log_mass = assess(u), 0.0, 0.0
    if np.isfinite(logs[1]).sum() < FEWEST_POSSIBLE:
        return None
    warm = u
    for stage in range(MAX_STAGES):
        rise = _next_rise(logs[1], 1 - beta)
        weights, gain = normalised(rise * logs[1])
        beta, log_mass = (1.0 if rise == 1 - beta else beta + rise), log_mass + gain
        rows = systematic(weights, count, generator)
        u, logs = _moved(assess, u[rows], logs[:, rows], beta, generator)
        if beta == 1:
            return u, warm, log_mass
        warm = u if beta < WARM_BELOW else warm
        yield 1 - PROGRESS_LEFT ** (stage + 1)
    return None


def _moved(
    assess: Callable[[Array], Array],
    u: Array,
    logs: Array,
    beta: float,
    generator: np.random.Generator,
) -> tuple[Array, Array]:
    """Metropolis moves, to part the copies that resampling made.

    `logs` is (2, n): of the reference, and of the posterior over it, whose power is `beta`.
    """

    def offer(trial: Array, bias: Array | float = 0.0) -> float:
        new = assess(trial)
        log_ratio = new[0] - logs[0] + beta * (new[1] - logs[1]) + bias
        taken = np.log(generator.random(count)) < log_ratio
        u[taken], logs[:, taken] = trial[taken], new[:, taken]
        return float(taken.mean())

    count, moved = len(u), 0.0
    equal = np.full(count, 1 / count)
    mixture = seeded(u, COMPONENTS, generator).refitted(u[::2], 2 * equal[::2], FIT_ROUNDS)
    for _ in range(MOST_SWEEPS):
        fresh = mixture.draw(generator.random((count, 1 + u.shape[1])))
        moved += offer(fresh, mixture.log_density(u) - mixture.log_density(fresh))
        # Along the differences between other particles: ter Braak, Stat. Comput. 16, 239 (2006).
        size = 10 ** generator.uniform(-STEP_DECADES, 0, (count, 1))
        step = size * (generator.permutation(u) - generator.permutation(u))
        moved += STEP_WORTH * offer(u + step)
        if moved > 1:
            break
    return u, logs


def _next_rise(gains: Array, most: float) -> float:
    gains = gains[np.isfinite(gains)]
    gains = gains - gains.max()

    def keeps_enough(rise: float) -> bool:
        weights = np.exp(rise * gains)
        return bool(weights.sum() ** 2 >= KEPT * gains.size * (weights @ weights))

    if keeps_enough(most):
        return most
    low, high = LEAST_RISE, most
    for _ in range(BISECTIONS):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if keeps_enough(middle) else (low, middle)
    return low
