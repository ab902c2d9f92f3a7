"""The answer to a project."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesgui.inference.posterior import MonteCarlo, Posterior
from bayesgui.inference.search.peak import Peak, finite_or_none
from bayesgui.inference.summaries.distribution import Distribution, error_place
from bayesgui.inference.summaries.halves import each_number
from bayesgui.inference.target import Target
from bayesgui.model.data.observations import Observations
from bayesgui.model.formula.expression import Array
from bayesgui.model.project import Project

if TYPE_CHECKING:
    from bayesgui.inference.summaries.modes import Modes

MOST_PAIRED = 100


@dataclass(frozen=True)
class Doubt:
    kind: str
    text: str
    about: str = ""  # a parameter


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """`marginals` holds the free parameters and then the derived quantities."""

    method: str
    target: Target
    peak: Peak
    doubts: tuple[Doubt, ...]
    marginals: dict[str, Distribution] = field(default_factory=dict)
    # The logs of the posterior's integral and of each prior's, without their constants.
    log_mass: float = math.nan
    log_norms: dict[str, float] = field(default_factory=dict)
    posterior: Posterior | None = None  # None if only the peak was asked for
    progress: float = 1.0

    @property
    def project(self) -> Project:
        return self.target.problem.project

    @property
    def data(self) -> Observations:
        return self.target.problem.data

    @property
    def log_evidence(self) -> float | None:
        """None unless every prior is proper."""
        if not self.log_norms or math.isinf(norm := sum(self.log_norms.values())):
            return None
        return finite_or_none(self.log_mass - norm + self.target.problem.log_constant)

    @property
    def log_evidence_error(self) -> float:
        return self.monte_carlo.log_evidence_error if self.monte_carlo else 0.0

    @property
    def converged(self) -> bool:
        return all(doubt.kind != "not-converged" for doubt in self.doubts)

    @property
    def monte_carlo(self) -> MonteCarlo | None:
        """None if the numbers carry no Monte Carlo error."""
        return self.posterior.monte_carlo if self.posterior else None

    @cached_property
    def correlations(self) -> Array:
        """Of the posterior itself. NaN for a parameter with no variance."""
        assert self.posterior is not None
        spreads = [self.marginals[name] for name in self.peak.names]
        if (chains := self.posterior.chains()) is not None:
            scale = np.array([1 if each.sd else np.nan for each in spreads])
            matrix = np.corrcoef(chains.T.reshape(len(spreads), -1)) * scale * scale[:, None]
            np.fill_diagonal(matrix, 1)
            return np.asarray(matrix)
        matrix = np.eye(len(spreads))
        with np.errstate(all="ignore"):
            values, weights = self.posterior.weighted_points()
            pairs = zip(values, spreads, strict=True)
            z = [(value - (each.mean or 0)) / (each.sd or np.nan) for value, each in pairs]
            for i, j in combinations(range(len(z)), 2):
                matrix[i, j] = matrix[j, i] = (z[i] * z[j] * weights).sum()
        return matrix

    @cached_property
    def modes(self) -> "Modes":
        """The separate modes, and the terms in order."""
        from bayesgui.inference.summaries.modes import Modes  # which is made of results

        return Modes(self)

    def own_estimates(self, block: str) -> tuple[Array, Array]:
        """Each element's estimate and sd from its own data alone: NaN where they give none."""
        from bayesgui.inference.chains.own import own_estimates

        if block not in self._own:
            self._own[block] = own_estimates(self, self.target.problem.block_of(block))
        return self._own[block]

    @cached_property
    def _own(self) -> dict[str, tuple[Array, Array]]:
        return {}

    def heaviest_point(self) -> Array:
        """(1, d)"""
        assert self.posterior is not None
        return self.posterior.heaviest_point()

    def to_dict(self) -> dict[str, Any]:
        level, terms = self.project.report.level, self.target.problem.terms
        answer = {
            "method": self.method,
            "level": level,
            "data": _extent(self.data, sum(term.points for term in terms)),
            "parameters": {name: each.summary(level) for name, each in self.marginals.items()},
            "peak": self.peak.to_dict(self._paired),
            "log_evidence": self.log_evidence,
            "doubts": [{"kind": doubt.kind, "text": doubt.text} for doubt in self.doubts],
        }
        if self.project.datasets:
            answer["datasets"] = {term.name: _extent(term.data, term.points) for term in terms}
        if noise := self.monte_carlo:
            error = noise.log_evidence_error
            answer["log_evidence"] = self.log_evidence and round(
                self.log_evidence, -error_place(error)
            )
            answer["monte_carlo"] = {
                "draws": noise.draws,
                "effective_draws": round(noise.effective_draws),
                "log_evidence_error": _two_figures(error),
                "error": {name: _two_figures(each.error) for name, each in self.marginals.items()},
                "errors": {
                    name: {k: each_number(_two_figures, e) for k, e in each.errors(level).items()}
                    for name, each in self.marginals.items()
                },
            } | (noise.diagnostics.to_dict() if noise.diagnostics else {})
        return answer | self.modes.to_dict()

    @property
    def _paired(self) -> list[int] | None:
        """Among a great many parameters, only the single ones have their correlations listed."""
        singles = [block.span.start for block in self.target.problem.blocks if not block.per]
        return singles[:MOST_PAIRED] if len(self.peak.names) > MOST_PAIRED else None

    def __repr__(self) -> str:
        return f"Result({self.method}: {', '.join(self.marginals or self.peak.names)})"


def _two_figures(error: float) -> float:
    return float(f"{error:.2g}")


def _extent(data: Observations, points: int) -> dict[str, float | None]:
    first, last = (float(data.x[end]) if data.x.size else None for end in (0, -1))
    return {"points": points, "total": float(data.y.sum()), "first_x": first, "last_x": last}
