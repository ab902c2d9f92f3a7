"""What every kind of term has."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesgui.model.data.bin_integral import binned
from bayesgui.model.data.observations import Observations
from bayesgui.model.elements import Meanings
from bayesgui.model.equations import equations
from bayesgui.model.formula.expression import Array, Direction, Node, resolved, substitute, symbol
from bayesgui.model.formula.limits import with_limits
from bayesgui.model.formula.program import Program
from bayesgui.model.laws.law import Arrays
from bayesgui.model.project import Project

# Names that no formula can spell, so they never clash with the user's.
DATUM, ONES = symbol("#y"), symbol("#ones")
Values = Mapping[str, Array | float]


@dataclass(frozen=True)
class Misfit:
    """A sum of squared residuals, and the mean and variance that chance would give it."""

    statistic: float
    mean: float
    variance: float


class Term(ABC):
    """`project` has this data set alone.

    The nodes here use the data set's own names for its columns, and `constants` has their values.
    `shared` renames them, for a graph that holds the other terms too.
    """

    def __init__(
        self, name: str, project: Project, data: Observations, bin_order: int, elements: Meanings
    ) -> None:
        if elements.columns:
            data = replace(data, columns=data.columns | elements.columns)
        self.name, self.project, self.data = name, project, data
        formulas, fine = equations(project), dict[str, Array]()
        self.formulas, self.law = (
            formulas.with_names(elements.nodes | elements.singles),
            formulas.law,
        )
        # The likelihood reaches elements only through their vector, where `formulas` names a single
        # one as it would a scalar, so that its shape tells that element's role.
        self.density = resolved(formulas.mean, elements.nodes)
        # Each row's expected value, and with it the law's other arguments.
        values = _ordinary_values(project, elements)
        self.given = {
            key: resolved(with_limits(node, data.columns, values), elements.nodes)
            for key, node in ({"mean": formulas.mean} | formulas.arguments).items()
        }
        self.curve = self.given["mean"]  # as a function of x, even if it is then integrated
        if project.model.integrate and data.y.size:
            self.given["mean"], fine = binned(self.density, data.columns, bin_order)
        self.mean = self.given["mean"]
        own = {DATUM.name: data.y, ONES.name: np.ones(data.y.size)}
        self.constants: dict[str, NDArray[Any]] = data.columns | elements.constants | fine | own

    @property
    @abstractmethod
    def log_likelihood(self) -> Node:
        """Without `log_constant`."""

    @property
    @abstractmethod
    def log_constant(self) -> float: ...

    @abstractmethod
    def information(self, first: Direction, second: Direction, rough: bool = False) -> Node:
        """Fisher's, for a pair of parameters or of directions."""

    @property
    def points(self) -> int:
        return self.data.y.size

    @property
    def measured(self) -> int:
        """The rows that are not limits."""
        sides = self.data.sides
        return self.data.y.size - (0 if sides is None else int(np.count_nonzero(sides)))

    @property
    def cost(self) -> int:
        """How many numbers each operation works on."""
        return int(np.size(self.constants.get("#weights", self.data.y)))

    @property
    def finest(self) -> tuple[Node, Node]:
        """The expected values in all the detail that the likelihood sees, and a weight for each."""
        return self.mean, ONES

    def fitted(self, values: Values) -> dict[str, Array]:
        """The law's arguments for each row, at these values of all the parameters."""
        with np.errstate(all="ignore"):
            found = Program(list(self.given.values()), [], self.constants | dict(values))()
        zeros = np.zeros(self.data.y.size)
        return {key: a + zeros for key, a in zip(self.given, found, strict=True)}

    def residuals(self, given: Arrays) -> Array:
        return self.law.residuals(self.data.y, given)

    def misfit(self, given: Arrays) -> Misfit:
        squares = float((self.residuals(given) ** 2).sum())
        return Misfit(squares, *self.law.misfit_moments(given))

    def shared(self, node: Node) -> Node:
        return renamed(node, self._own_names, self._prefix)

    @property
    def shared_constants(self) -> dict[str, Array]:
        return {self._prefix + name: self.constants[name] for name in self._own_names}

    @cached_property
    def _own_names(self) -> frozenset[str]:
        # A column that no formula uses may share its name with another data set's parameter.
        return frozenset(self.constants.keys() - self.project.parameters.keys() - {"pi"})

    @property
    def _prefix(self) -> str:
        return f"{self.name}: " if self.name else ""


def _ordinary_values(project: Project, elements: Meanings) -> dict[str, float]:
    """With each free parameter within its bounds, at a value where nothing cancels by chance."""
    values = project.known_values.copy()
    for k, name in enumerate(dict.fromkeys([*project.free, *elements.nodes])):
        parameter, fraction = project.parameter(name), 1 / math.sqrt(k + math.e)
        low = parameter.min if math.isfinite(parameter.min) else min(parameter.max - 1, 0)
        high = parameter.max if math.isfinite(parameter.max) else max(low, 0) + abs(low) + 1
        values[name] = low * (1 - fraction) + high * fraction
    return values


@lru_cache(maxsize=4096)
def renamed(node: Node, names: frozenset[str], prefix: str) -> Node:
    return substitute(node, {name: symbol(prefix + name) for name in names}) if prefix else node
