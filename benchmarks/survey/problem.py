"""A family of models, and one problem drawn from it."""

import math
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bayesgui import Project, save
from benchmarks.survey.designs import Design
from benchmarks.survey.formulas import Array
from benchmarks.survey.noises import Events, Noise
from benchmarks.survey.priors import LogFlat, Prior

_MOST_TRIES = 100_000


@dataclass(frozen=True)
class Family:
    """`keep` lets the bounds be far wider than the data need, as typed ones are.

    It sees only y. Choosing problems by their data leaves the truth a draw from the posterior,
    so its ranks stay uniform; choosing them by their truth would not.
    """

    name: str
    formula: str | tuple[str, ...]
    priors: dict[str, Prior]
    noise: Noise | Events
    x: Design | None = None
    rows: tuple[int, int] = (10, 100)
    columns: dict[str, Design] = field(default_factory=dict)
    fixed: dict[str, Prior] = field(default_factory=dict)  # drawn, and then told to the fit
    keep: Callable[[Array], bool] = lambda y: True
    meant: str = ""  # the formula for numpy, where the typed one is integrated or has 0 × NaN

    def draw(self, seed: int) -> "Problem":
        rng = np.random.default_rng([zlib.crc32(self.name.encode()), seed])
        designs = ({"x": self.x} if self.x else {}) | self.columns
        for _ in range(_MOST_TRIES):
            listed = isinstance(self.formula, tuple)
            rows = len(self.formula) if listed else round(LogFlat(*self.rows).draw(rng))
            columns = {name: design(rng, rows) for name, design in designs.items()}
            columns |= self.noise.columns(rng, rows)
            fixed = {name: prior.draw(rng) for name, prior in self.fixed.items()}
            truth = {name: prior.draw(rng) for name, prior in self.priors.items()}
            with np.errstate(all="ignore"):
                y = self.noise.draw(self.meant or self.formula, columns | fixed | truth, rng)
            if self.keep(y):
                return Problem(self, seed, truth, fixed, columns, y)
        raise ValueError(f"{self.name} keeps none of the data that it draws")


@dataclass(frozen=True)
class Problem:
    family: Family
    seed: int
    truth: dict[str, float]
    fixed: dict[str, float]
    columns: dict[str, Array]
    y: Array

    @property
    def project(self) -> Project:
        family = self.family
        return Project(
            title=f"{family.name} {self.seed}",
            parameters={name: each.typed(name) for name, each in family.priors.items()}
            | self.fixed,
            **family.noise.typed(family.formula, self.columns, self.y),
        )

    def log_likelihood(self, point: Mapping[str, float]) -> float:
        family = self.family
        values = self.columns | self.fixed | {name: np.float64(point[name]) for name in point}
        with np.errstate(all="ignore"):
            value = family.noise.log_likelihood(family.meant or family.formula, values, self.y)
        return -math.inf if math.isnan(value) else value

    def log_posterior(self, point: Mapping[str, float]) -> float:
        """Less a constant."""
        priors = self.family.priors.items()
        return self.log_likelihood(point) + sum(p.log_density(point[name]) for name, p in priors)

    def save(self, folder: Path, remark: str) -> Path:
        path = folder / f"{self.family.name}-{self.seed}.toml"
        folder.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # or its comments would be kept
        save(self.project, path)
        truth = ", ".join(f"{name} = {value!r}" for name, value in self.truth.items())
        comments = "".join(f"# {line}\n" for line in (f"Truth: {truth}", *remark.splitlines()))
        path.write_text(comments + path.read_text("utf-8"), "utf-8")
        return path
