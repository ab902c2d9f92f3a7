"""The answer to a project."""

from dataclasses import dataclass, field
from typing import Any

from bayesgui.inference.coordinates import Space
from bayesgui.inference.distribution import Distribution
from bayesgui.inference.mesh import Mesh
from bayesgui.inference.peak import Peak
from bayesgui.inference.posterior import Posterior
from bayesgui.model.observations import Observations
from bayesgui.model.project import Project


@dataclass(frozen=True)
class Doubt:
    kind: str
    text: str


@dataclass(frozen=True, repr=False)
class Result:
    """`marginals` holds the free parameters and then the derived quantities."""

    method: str
    posterior: Posterior
    peak: Peak
    doubts: tuple[Doubt, ...]
    marginals: dict[str, Distribution] = field(default_factory=dict)
    log_evidence: float | None = None
    space: Space | None = None
    meshes: tuple[Mesh, ...] = ()
    sample: None = None

    @property
    def project(self) -> Project:
        return self.posterior.problem.project

    @property
    def data(self) -> Observations:
        return self.posterior.problem.data

    def to_dict(self) -> dict[str, Any]:
        x, y, level = self.data.x, self.data.y, self.project.report.level
        return {
            "method": self.method,
            "level": level,
            "data": {
                "points": y.size,
                "total": float(y.sum()),
                "first_x": float(x[0]) if x.size else None,
                "last_x": float(x[-1]) if x.size else None,
            },
            "parameters": {name: each.summary(level) for name, each in self.marginals.items()},
            "peak": self.peak.to_dict(),
            "log_evidence": self.log_evidence,
            "doubts": [{"kind": doubt.kind, "text": doubt.text} for doubt in self.doubts],
        }

    def __repr__(self) -> str:
        return f"Result({self.method}: {', '.join(self.marginals or self.peak.names)})"
