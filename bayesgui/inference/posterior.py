"""What every engine hands back, so that nothing else needs to know which one ran."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayesgui.inference.coordinates import Space
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.inference.summaries.plane import Plane
from bayesgui.model.formula.expression import Array

# Draw i belongs to replicate i % REPLICATES. Replicates are independent, but the draws within one
# are not, so only the scatter between replicates tells the Monte Carlo error.
REPLICATES = 16


class Worst(NamedTuple):
    value: float
    name: str  # of the parameter


@dataclass(frozen=True)
class Diagnostics:
    """Of Markov chains."""

    chains: int
    r_hat: Worst
    bulk_draws: Worst
    tail_draws: Worst
    divergences: int

    def to_dict(self) -> dict[str, Any]:
        def entry(worst: Worst, digits: int | None) -> dict[str, Any]:
            return {"value": round(worst.value, digits), "name": worst.name}

        return {
            "chains": self.chains,
            "r_hat": entry(self.r_hat, 4),
            "bulk_draws": entry(self.bulk_draws, None),
            "tail_draws": entry(self.tail_draws, None),
            "divergences": self.divergences,
        }


@dataclass(frozen=True)
class MonteCarlo:
    """How much was drawn, and the noise left in ln Z. Each marginal has its own `error`."""

    draws: int
    effective_draws: float
    log_evidence_error: float
    diagnostics: Diagnostics | None = None


class Posterior(ABC):
    """All the free parameters together. `monte_carlo` is None if no chance went into it."""

    def __init__(
        self, space: Space, converged: bool, monte_carlo: MonteCarlo | None = None
    ) -> None:
        self.space, self.converged, self.monte_carlo = space, converged, monte_carlo

    def chains(self) -> Array | None:
        """(chains, draws, d), in the order drawn. None unless Markov chains drew it."""
        return None

    @abstractmethod
    def weighted_points(self) -> tuple[list[Array], Array]:
        """Each parameter's values, and weights that sum to 1. They broadcast."""

    @abstractmethod
    def draws(self, count: int, generator: np.random.Generator) -> Array:
        """(count, d), of equal weight and evenly stratified."""

    @abstractmethod
    def heaviest_point(self) -> Array:
        """(1, d)"""

    @abstractmethod
    def plane(self, x: int, y: int, marginals: Mapping[str, Distribution]) -> Plane:
        """The density of two parameters, with any others integrated out."""
