"""How data scatter about a formula. Draws and densities are scipy's, not the package's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

from benchmarks.survey.formulas import Array, Values, evaluate
from benchmarks.survey.priors import LogFlat

_UNEVEN = 0.7, 1.4  # each row's error, over the level of them all
_CELLS = 20_000  # in which a density of events is integrated and drawn from


@dataclass(frozen=True)
class Noise:
    """Independent rows. `arguments` are scipy's, as formulas in which `mean` is the expected."""

    law: str
    distribution: Any
    arguments: tuple[str, ...]
    width: str | None = None
    level: LogFlat | None = None  # of the column `error`

    def columns(self, rng: Generator, rows: int) -> dict[str, Array]:
        return {"error": self.level.draw(rng) * rng.uniform(*_UNEVEN, rows)} if self.level else {}

    def draw(self, formula: str | tuple[str, ...], values: Values, rng: Generator) -> Array:
        drawn = self.distribution.rvs(*self._arguments(formula, values), random_state=rng)
        return np.atleast_1d(drawn).astype(float)

    def log_likelihood(self, formula: str | tuple[str, ...], values: Values, y: Array) -> float:
        density = getattr(self.distribution, "logpmf", None) or self.distribution.logpdf
        return float(density(y, *self._arguments(formula, values)).sum())

    def typed(self, formula: str | tuple[str, ...], columns: Values, y: Array) -> dict[str, Any]:
        model = {"expected": formula, "noise": self.law, "width": self.width}
        model["integrate"] = "low" in columns
        return {"model": model, "data": {"values": {**columns, "y": y}}}

    def _arguments(self, formula: str | tuple[str, ...], values: Values) -> list[Array]:
        known = {**values, "mean": evaluate(formula, values)}
        return [evaluate(each, known) for each in self.arguments]


@dataclass(frozen=True)
class Events:
    """Unbinned, with the formula as their density in x."""

    low: float
    high: float

    def columns(self, rng: Generator, rows: int) -> dict[str, Array]:
        return {}

    def draw(self, formula: str, values: Values, rng: Generator) -> Array:
        edges, below = self._cumulative(formula, values)
        return np.interp(rng.uniform(0, below[-1], rng.poisson(below[-1])), below, edges)

    def log_likelihood(self, formula: str, values: Values, y: Array) -> float:
        at_events = evaluate(formula, {**values, "x": y})
        return float(np.log(at_events).sum() - self._cumulative(formula, values)[1][-1])

    def typed(self, formula: str, columns: Values, y: Array) -> dict[str, Any]:
        return {
            "model": {"expected": formula, "noise": "poisson", "integrate": True},
            "data": {"values": {"seen": y}, "events": "seen", "range": (self.low, self.high)},
        }

    def _cumulative(self, formula: str, values: Values) -> tuple[Array, Array]:
        edges, step = np.linspace(self.low, self.high, _CELLS + 1, retstep=True)
        density = evaluate(formula, {**values, "x": edges[1:] - step / 2})
        return edges, np.concatenate([[0], density.cumsum() * step])


def _scaled(law: str, distribution: Any, *shape: str) -> Callable[..., Noise]:
    def noise(width: str | None = None, errors: tuple[float, float] | None = None) -> Noise:
        """`errors` is the range of the level of the column `error`, which is the default width."""
        arguments = (*shape, "mean", width or "error")
        return Noise(law, distribution, arguments, width, errors and LogFlat(*errors))

    return noise


gaussian = _scaled("gaussian", stats.norm)
cauchy = _scaled("cauchy", stats.cauchy)
student = _scaled("student(dof=3)", stats.t, "3")

POISSON = Noise("poisson", stats.poisson, ("mean",))
BINOMIAL = Noise("binomial", stats.binom, ("trials", "min(mean / trials, 1)"))
LOGNORMAL = Noise("lognormal(sigma=s)", stats.lognorm, ("s", "0", "mean"))
OVERDISPERSED = Noise("negative_binomial(dispersion=k)", stats.nbinom, ("k", "k / (k + mean)"))
