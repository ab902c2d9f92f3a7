"""Proper priors: how a user types each, a draw from it, and its log density less a constant."""

import math
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator


@dataclass(frozen=True)
class Flat:
    low: float
    high: float

    def typed(self, name: str) -> dict[str, Any]:
        return {"min": self.low, "max": self.high}

    def draw(self, rng: Generator) -> float:
        return rng.uniform(self.low, self.high)

    def log_density(self, value: float) -> float:
        return 0.0 if self.low <= value <= self.high else -math.inf


class LogFlat(Flat):
    def typed(self, name: str) -> dict[str, Any]:
        return super().typed(name) | {"prior": f"density(1 / {name})"}

    def draw(self, rng: Generator) -> float:
        return math.exp(rng.uniform(math.log(self.low), math.log(self.high)))

    def log_density(self, value: float) -> float:
        return -math.log(value) if self.low <= value <= self.high else -math.inf


@dataclass(frozen=True)
class Normal:
    mean: float
    sd: float
    low: float = -math.inf

    def typed(self, name: str) -> dict[str, Any]:
        return {"min": self.low, "prior": f"normal({self.mean}, {self.sd})"}

    def draw(self, rng: Generator) -> float:
        while (value := rng.normal(self.mean, self.sd)) < self.low:
            pass
        return value

    def log_density(self, value: float) -> float:
        return -(((value - self.mean) / self.sd) ** 2) / 2 if value >= self.low else -math.inf


Prior = Flat | Normal
