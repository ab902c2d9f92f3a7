"""What every engine hands back, so that nothing else needs to know which one ran."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bayesgui.inference.coordinates import Space
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.inference.summaries.plane import Plane
from bayesgui.model.formula.expression import Array

# Draw i belongs to replicate i % REPLICATES. Replicates are independent, but the draws within one
# are not, so only the scatter between replicates tells the Monte Carlo error.
REPLICATES = 16


@dataclass(frozen=True)
class MonteCarlo:
    """How much was drawn, and the noise left in ln Z. Each marginal has its own `error`."""

    draws: int
    effective_draws: float
    log_evidence_error: float


class Posterior(ABC):
    """All the free parameters together. `monte_carlo` is None if no chance went into it."""

    def __init__(
        self, space: Space, converged: bool, monte_carlo: MonteCarlo | None = None
    ) -> None:
        self.space, self.converged, self.monte_carlo = space, converged, monte_carlo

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
