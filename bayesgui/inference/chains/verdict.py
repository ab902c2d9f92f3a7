"""The chains' diagnostics, in plain words."""

from collections.abc import Iterator

from bayesgui.inference.posterior import Diagnostics
from bayesgui.inference.result import Doubt
from bayesgui.inference.sampling.sampler import NEEDED
from bayesgui.model.formula.symbols import symbol_of

# R-hat squared is about 1 + (split chains) / (effective draws), even where all is well.
AGREED, CHANCE = 1.01, 3  # R-hat may be this, or have this many times the excess that is usual
APART = 1.05  # an R-hat that is too great, however few the draws
DIVERGED = 0.01  # of the moves


def mixing_doubts(found: Diagnostics, moves: int) -> Iterator[Doubt]:
    reasons, least = [], min(found.bulk_draws, found.tail_draws)
    if found.r_hat.value > min(
        max(AGREED, 1 + CHANCE * found.chains / found.bulk_draws.value), APART
    ):
        reasons.append(
            f"Its {found.chains} chains disagree about {symbol_of(found.r_hat.name)} (R-hat is "
            f"{found.r_hat.value:.2f}), as they do where the posterior has separate modes or a "
            "long ridge."
        )
    elif not least.value >= NEEDED:
        reasons.append(
            f"It moves so slowly in {symbol_of(least.name)} that its draws are worth only "
            f"{least.value:.0f} independent ones."
        )
    if found.divergences > DIVERGED * moves:
        reasons.append(
            f"{found.divergences / moves:.0%} of its moves diverged, so it may have missed a "
            "narrow part of the posterior."
        )
    if reasons:
        yield Doubt(
            "not-converged",
            "Not converged: the sampler could not map this posterior, so do not trust these "
            f"numbers. {' '.join(reasons)} Narrow a prior or the bounds, or fix a parameter.",
        )
