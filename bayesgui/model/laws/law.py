"""What every noise law declares, and what follows from that."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from bayesgui.model.formula.expression import Array, Node, call, numeric, symbol, weighted_sum
from bayesgui.model.formula.program import evaluate

# A law's arguments by name, as formulas or as numbers. "mean" is always one of them.
Nodes = Mapping[str, Node]
Arrays = Mapping[str, Array]
Information = dict[tuple[str, str], Node]

_SMALLEST_TAIL = 1e-290
_STEP = 1e-3  # of an argument's own scale, for the slope of a tail


@dataclass(frozen=True)
class Rule:
    """Something that data must satisfy, and which of them do."""

    holds: np.ndarray
    text: str
    about_counts: bool = False  # then a law for measurements would serve


class Law(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    rank: ClassVar[int] = 99  # its place in the menu
    # Besides the mean. Each is positive. "width" is the model's width, or else the errors.
    arguments: ClassVar[tuple[str, ...]] = ("width",)
    # The column that an argument left out is taken from, and its value if there is no such column.
    defaults: ClassVar[Mapping[str, tuple[str, float]]] = {}
    offer: ClassVar[str] = ""  # the arguments that the window first writes
    # The free parameters in those: a label, and the range over which its log is flat.
    offered_parameters: ClassVar[Mapping[str, tuple[str, float, float]]] = {}
    discrete: ClassVar[bool] = False
    positive: ClassVar[bool] = False  # the mean cannot be negative
    log_concave: ClassVar[bool] = False  # in the mean, so that a linear model has one mode
    takes_covariance: ClassVar[bool] = False
    takes_events: ClassVar[bool] = False  # it counts independent events, so it can be unbinned
    # The sum of n data has the same law, with this power of n times the width. None: it has not.
    width_power: ClassVar[float | None] = None

    @property
    def has_width(self) -> bool:
        return "width" in self.arguments

    @abstractmethod
    def log_density(self, y: Node, given: Nodes) -> Node:
        """Of one datum, with every constant. NaN where an argument is impossible."""

    @abstractmethod
    def information(self, given: Nodes) -> Information:
        """One datum's Fisher information, for each pair of arguments that has any."""

    @abstractmethod
    def cdf(self, y: Array, given: Arrays) -> Array:
        """The chance of y or less."""

    @abstractmethod
    def sf(self, y: Array, given: Arrays) -> Array:
        """The chance of more than y, which 1 - cdf would lose in the tail."""

    @abstractmethod
    def quantile(self, probability: Array, given: Arrays) -> Array:
        """Data are drawn through this, so that they follow a slider smoothly."""

    def rules(self, y: Array, known: Arrays) -> Iterator[Rule]:
        """`known` has the arguments that hold no free parameter."""
        return iter(())

    def log_likelihood(self, y: Node, given: Nodes, ones: Node) -> Node:
        """Summed over the data. A law may leave out `constant`, to be quicker or more exact."""
        return weighted_sum(self.log_density(y, given), ones)

    def constant(self, y: Array) -> float:
        return 0.0

    def rough_information(self, given: Nodes) -> Information:
        """Good enough to steer the search for a maximum."""
        return self.information(given)

    def reweighted(self, y: Node, given: Nodes) -> Information:
        """What steers that search best, given the datum. Heavy tails let an outlier count less."""
        return self.rough_information(given)

    def residuals(self, y: Array, given: Arrays) -> Array:
        """About a unit Gaussian if the model is right: Dunn and Smyth, JCGS 5, 236 (1996)."""
        from scipy.special import ndtri

        below, above = (np.maximum(f(y, given), _SMALLEST_TAIL) for f in (self.cdf, self.sf))
        return np.where(below < above, ndtri(below), -ndtri(above))

    def misfit_moments(self, given: Arrays) -> tuple[float, float]:
        """The mean and variance of the sum of the squared residuals."""
        return given["mean"].size, 2 * given["mean"].size

    def spread(self, given: Arrays) -> Array:
        """The size of a datum's scatter: its standard deviation, for counts."""
        return given["width"]

    def allows(self, given: Arrays) -> np.ndarray:
        """Whether the datum nearest to the mean has a density."""
        mean = given["mean"]
        with np.errstate(all="ignore"):
            density = self.log_density_at(np.floor(mean) if self.discrete else mean, given)
        return np.isfinite(density) & ((mean >= 0) | (not self.positive))

    def log_density_at(self, y: Array, given: Arrays) -> Array:
        return evaluate(self._log_density, {"#y": y, **given})

    def log_tail(self, y: Node, side: Node, given: Nodes) -> Node:
        """The log of the chance of a datum below y, for side -1, or above it, for +1."""
        return call(self._tail_operation, y, side, *(given[key] for key in self._keys))

    def log_tail_at(self, y: Array, side: Array, given: Arrays) -> Array:
        if self.discrete:
            y = np.where(side < 0, np.ceil(y) - 1, np.floor(y))
        below = self.cdf(y, given) if (side < 0).any() else 0.0
        chance = np.where(side < 0, below, self.sf(y, given) if (side > 0).any() else 0.0)
        if not (lost := chance < _SMALLEST_TAIL).any():
            return np.log(chance)
        # So far out, the nearest datum has nearly all of it.
        nearest = y + (side > 0) * self.discrete
        return np.where(lost, self.log_density_at(nearest, given), np.log(chance))

    @cached_property
    def _keys(self) -> tuple[str, ...]:
        return "mean", *self.arguments

    @cached_property
    def _log_density(self) -> Node:
        return self.log_density(symbol("#y"), {key: symbol(key) for key in self._keys})

    @cached_property
    def _tail_operation(self) -> str:
        def compute(y: Array, side: Array, *values: Array) -> Array:
            return self.log_tail_at(y, side, dict(zip(self._keys, values, strict=True)))

        def steps(y: Node, side: Node, mean: Node, *rest: Node) -> tuple[Node | None, ...]:
            given = dict(zip(self._keys, (mean, *rest), strict=True))
            spread = self.rough_information(given)["mean", "mean"] ** -0.5
            scale = call("min", spread, mean + math.ulp(0)) if self.positive else spread
            return None, None, *(each * _STEP for each in (scale, *rest))

        return numeric(f"{self.name} tail", compute, steps)
