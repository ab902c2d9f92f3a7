"""Gaussian rows with a covariance matrix, which its Cholesky factor makes independent."""

import numpy as np

from bayesgui.model.data.observations import Observations
from bayesgui.model.elements import Meanings
from bayesgui.model.formula.expression import (
    ONE,
    ZERO,
    Direction,
    Node,
    call,
    derivative,
    symbol,
    weighted_sum,
)
from bayesgui.model.laws.law import Arrays
from bayesgui.model.project import Project
from bayesgui.model.terms.term import DATUM, ONES, Misfit, Term

_WHITENING = symbol("#whitening")


class Correlated(Term):
    def __init__(
        self, name: str, project: Project, data: Observations, bin_order: int, elements: Meanings
    ) -> None:
        super().__init__(name, project, data, bin_order, elements)
        assert data.covariance is not None
        self._whitening = data.covariance.whitening
        self.constants[_WHITENING.name] = self._whitening

    @property
    def log_likelihood(self) -> Node:
        given = {"mean": ZERO, "width": ONE}
        return self.law.log_likelihood(_whitened(DATUM - self.mean), given, ONES)

    @property
    def log_constant(self) -> float:
        return self.law.constant(self.data.y) + float(np.log(self._whitening.diagonal()).sum())

    @property
    def cost(self) -> int:
        # A product of matrices does many multiplications in the time of one other operation.
        return super().cost + self._whitening.size // 200

    def information(self, first: Direction, second: Direction, rough: bool = False) -> Node:
        slopes = [_whitened(derivative(self.mean, along)) for along in (first, second)]
        return weighted_sum(slopes[0] * slopes[1], ONES)

    def misfit(self, given: Arrays) -> Misfit:
        squares = float(((self._whitening @ (self.data.y - given["mean"])) ** 2).sum())
        return Misfit(squares, *self.law.misfit_moments(given))


def _whitened(node: Node) -> Node:
    return ZERO if node is ZERO else call("mix", node, _WHITENING)
