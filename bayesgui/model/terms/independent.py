"""Rows that scatter each on its own. Some may be known only as limits."""

from functools import lru_cache

import numpy as np

from bayesgui.model.data.observations import Observations
from bayesgui.model.elements import Meanings
from bayesgui.model.formula.expression import (
    ZERO,
    Array,
    Direction,
    Node,
    call,
    derivative,
    symbol,
    weighted_sum,
)
from bayesgui.model.laws.law import Arrays, Law
from bayesgui.model.project import Project
from bayesgui.model.terms.term import DATUM, ONES, Misfit, Term

Given = tuple[tuple[str, Node], ...]
_MEASURED, _LIMITS, _SIDES = symbol("#measured"), symbol("#limits"), symbol("#sides")


class Independent(Term):
    def __init__(
        self, name: str, project: Project, data: Observations, bin_order: int, elements: Meanings
    ) -> None:
        super().__init__(name, project, data, bin_order, elements)
        self._measured: np.ndarray | slice = slice(None)
        if data.sides is not None:
            self._measured, limits = np.flatnonzero(data.sides == 0), np.flatnonzero(data.sides)
            self.constants |= {
                _MEASURED.name: self._measured,
                _LIMITS.name: limits,
                _SIDES.name: data.sides,
            }

    @property
    def log_likelihood(self) -> Node:
        if not self.data.y.size:
            return ZERO
        given = tuple(self.given.items())
        if (sides := self.data.sides) is None:
            return _of_measured(self.law, given, None)
        measured = ZERO if sides.all() else _of_measured(self.law, given, _MEASURED)
        return measured + _of_limits(self.law, given)

    @property
    def log_constant(self) -> float:
        return self.law.constant(self.data.y[self._measured])

    def information(self, first: Direction, second: Direction, rough: bool = False) -> Node:
        """A limit counts as the measurement that was attempted."""
        if not self.data.y.size:
            return ZERO
        return _information(self.law, tuple(self.given.items()), first, second, rough)

    def residuals(self, given: Arrays) -> Array:
        """A limit has none while the model keeps to its side of it."""
        if (sides := self.data.sides) is None:
            return super().residuals(given)
        from scipy.special import ndtri_exp

        kept = ndtri_exp(self.law.log_tail_at(self.data.y, sides, given))
        return np.where(sides == 0, super().residuals(given), -sides * np.minimum(kept, 0))

    def misfit(self, given: Arrays) -> Misfit:
        if (sides := self.data.sides) is None:
            return super().misfit(given)
        scaled, measured = self.residuals(given), {k: a[sides == 0] for k, a in given.items()}
        mean, variance = self.law.misfit_moments(measured)
        broken = int(np.count_nonzero(scaled[sides != 0]))
        return Misfit(float((scaled**2).sum()), mean + broken, variance + 2 * broken)


def _taken(given: Given, rows: Node | None) -> tuple[Node, dict[str, Node], Node]:
    """The data, the law's arguments and the weights, for those rows or for all."""

    def take(node: Node) -> Node:
        return node if rows is None else call("take", node, rows)

    return take(DATUM), {key: take(node) for key, node in given}, take(ONES)


@lru_cache(maxsize=64)
def _of_measured(law: Law, given: Given, rows: Node | None) -> Node:
    return law.log_likelihood(*_taken(given, rows))


@lru_cache(maxsize=64)
def _of_limits(law: Law, given: Given) -> Node:
    y, taken, ones = _taken(given, _LIMITS)
    return weighted_sum(law.log_tail(y, call("take", _SIDES, _LIMITS), taken), ones)


@lru_cache(maxsize=4096)
def _information(law: Law, given: Given, first: Direction, second: Direction, rough: bool) -> Node:
    nodes = dict(given)
    weights = law.reweighted(DATUM, nodes) if rough else law.information(nodes)
    terms = (
        weight * derivative(nodes[a], first) * derivative(nodes[b], second)
        for (a, b), weight in weights.items()
    )
    return weighted_sum(sum(terms, ZERO), ONES)
