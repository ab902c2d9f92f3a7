"""Each free parameter as it was written, with its prior, and the scalars that it expands to."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

from bayesgui.model.elements import Meanings, column_in_each
from bayesgui.model.equations import prior_of
from bayesgui.model.errors import InputError, blame, suggestion
from bayesgui.model.formula.expression import (
    ZERO,
    Array,
    Node,
    number,
    symbol,
    weighted_sum,
)
from bayesgui.model.formula.parser import element_name, split_element
from bayesgui.model.priors import HIERARCHICAL, Prior
from bayesgui.model.project import Project
from bayesgui.model.sections import Parameter
from bayesgui.model.vectors import Rows, Vector, vector_of

MAX_PARAMETERS = 2000  # that are free, counting each element of a vector
ENDLESS = 1e70  # a bound beyond this is no bound
# Squares and products of numbers beyond these leave the range of floating point.
SMALLEST, LARGEST = 1e-100, 1e100


@dataclass(frozen=True)
class Variable:
    """A free scalar, or one element. Its bounds are cut to where its prior lives."""

    name: str
    low: float
    high: float
    start: float
    prior: Prior


@dataclass(frozen=True)
class Block:
    """A free parameter. The last axis of its nodes runs over its elements."""

    name: str
    per: str  # empty for a scalar, as are its labels
    labels: tuple[str, ...]
    span: slice  # of the problem's variables
    low: float
    high: float
    prior: Prior
    node: Node
    # Summed over the elements. In a hierarchy it is normalised between low and high.
    log_prior: Node
    is_hierarchical: bool  # whether its prior's arguments use free parameters

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(element_name(self.name, label) for label in self.labels) or (self.name,)


class Hierarchy:
    """The free parameters' priors, how they depend on one another, and the vectors among them."""

    def __init__(
        self, project: Project, rows: Mapping[str, Rows], inputs: Mapping[str, frozenset[str]]
    ) -> None:
        """`inputs` has the names that each data set's model uses."""
        self._project, self._rows, self._fixed = project, rows, project.known_values
        self._priors = {name: prior_of(project, name) for name in project.free}
        self._uses = {name: prior.names - {name} for name, prior in self._priors.items()}
        self._parents = {
            name: {stem for used in uses if (stem := split_element(used)[0]) in self._priors}
            for name, uses in self._uses.items()
        }
        self._order = self._parents_first()
        self.vectors = self._vectors(inputs)
        self.constants: dict[str, Array] = {}
        self._check_size()

    def expanded(self) -> tuple[tuple[Block, ...], tuple[Variable, ...]]:
        spans, count = {}, 0
        for name in self._priors:
            spans[name] = slice(count, count := count + self._size(name))
        blocks, variables, values = {}, {}, dict[str, Array | float](self._fixed)
        floors = self._floors()
        for name in self._order:
            with blame(f"parameters.{name}.prior"):
                meanings = self._meanings(name)
                blocks[name] = self._block(name, spans[name], meanings, floors.get(name, -math.inf))
                values |= meanings.constants
                variables[name] = self._variables(blocks[name], meanings, values)
            values |= {each.name: each.start for each in variables[name]}
        return (
            tuple(blocks[name] for name in self._priors),
            tuple(each for name in self._priors for each in variables[name]),
        )

    def _parents_first(self) -> list[str]:
        if not any(self._parents.values()):
            return list(self._parents)
        try:
            return list(TopologicalSorter(self._parents).static_order())
        except CycleError as error:
            circle = error.args[1][::-1]
            reason = f"the priors depend on one another in a circle: {' → '.join(circle)}."
            raise InputError(reason, f"parameters.{circle[0]}.prior") from None

    def _vectors(self, inputs: Mapping[str, frozenset[str]]) -> dict[str, Vector]:
        pers = {n: per for n in self._order if (per := self._project.parameters[n].per)}
        users = {name: {each for each in inputs if name in inputs[each]} for name in pers}
        for name in reversed(pers):
            for parent in self._parents[name] & pers.keys():
                users[parent] |= users[name]
        vectors, keeps = {}, dict[str, bool]()
        for name, per in pers.items():
            # A named prior says what to expect of a group that has no data.
            inherited = all(keeps.get(parent, True) for parent in self._parents[name])
            keeps[name] = bool(self._priors[name].family) and inherited and per != "row"
            with blame(f"parameters.{name}.per"):
                own = (each for each in inputs if each in users[name])
                vectors[name] = vector_of(name, per, self._rows, own, keeps[name])
                if not vectors[name].labels:
                    raise InputError("it has no elements, as no data are in use.")
        return vectors

    def _size(self, name: str) -> int:
        return len(self.vectors[name].labels) if name in self.vectors else 1

    def _check_size(self) -> None:
        if (count := sum(map(self._size, self._priors))) <= MAX_PARAMETERS:
            return
        reason = f"there are {count:,} free parameters, and the limit is {MAX_PARAMETERS:,}."
        if not self.vectors:
            raise InputError(reason, "parameters")
        most = self.vectors[max(self.vectors, key=self._size)]
        share = f" {most.name} has {len(most.labels):,}, one for each {most.per}."
        raise InputError(reason + share, f"parameters.{most.name}.per")

    def _floors(self) -> dict[str, float]:
        """A parameter that is another's sd, say, cannot be negative."""
        floors: dict[str, float] = {}
        for prior in self._priors.values():
            for key, floor in prior.family.exceeds.items() if prior.family else ():
                name = prior.arguments[key].name
                floors[name] = max(floor, floors.get(name, floor))
        return floors

    def _meanings(self, name: str) -> Meanings:
        """Of the names in its prior."""
        meanings, vector = Meanings(), self.vectors.get(name)
        if vector:
            meanings.nodes[name] = vector.node
            meanings.constants[f"#ones of {name}"] = np.ones(len(vector.labels))
        for used in sorted(self._uses[name] - self._fixed.keys()):
            key = f"#{used} of {name}"
            if split_element(used)[1]:
                meanings.add_element(used, self._project, self.vectors)
            elif coarser := self.vectors.get(used):
                if not vector:
                    example = coarser.names[0]
                    raise InputError(f"{used} is a vector. Say which element, as in {example}.")
                meanings.take(used, coarser, key, vector.within(coarser))
            elif used not in self._priors:
                if not vector or (column := column_in_each(vector, used, self._rows)) is None:
                    raise self._stranger(name, used)
                meanings.nodes[used], meanings.columns[used] = symbol(key), column
                meanings.constants[key] = column
        self.constants |= meanings.constants
        return meanings

    def _stranger(self, name: str, used: str) -> InputError:
        tables = [each.table for each in self._rows.values()]
        if any(used in table.texts for table in tables):
            return InputError(f"'{used}' is a column of text, so a formula cannot use it.")
        if any(used in table for table in tables):
            return InputError(f"'{used}' is a column, which only the prior of a vector can use.")
        hint = suggestion(used, self._project.parameters.keys() - {name})
        return InputError(f"'{used}' is not a parameter.{hint or ' Add it to the parameters.'}")

    def _block(self, name: str, span: slice, meanings: Meanings, floor: float) -> Block:
        prior, vector = self._priors[name].with_names(meanings.nodes), self.vectors.get(name)
        low, high = _bounds(self._project.parameters[name])
        low, high = max(low, prior.support[0]), min(high, prior.support[1])
        if low >= high:
            raise InputError(f"{prior.kind} is zero everywhere between min and max.")
        if floor >= high:
            reason = f"another prior needs it to be above {floor:g}."
            raise InputError(reason, f"parameters.{name}.max")
        low, density, parents = max(low, floor), prior.log_density, self._parents[name]
        if parents and not prior.family:
            raise InputError(
                f"{prior.kind} cannot use the free parameter '{min(parents)}', since it could not "
                "be normalised for each value. Use a named prior, such as normal or gamma."
            )
        if parents:
            density = prior.normalised(low, high)
        if not vector:
            return Block(name, "", (), span, low, high, prior, symbol(name), density, bool(parents))
        total = weighted_sum(density, symbol(f"#ones of {name}"))
        return Block(
            name,
            vector.per,
            vector.labels,
            span,
            low,
            high,
            prior,
            vector.node,
            total,
            bool(parents),
        )

    def _variables(
        self, block: Block, meanings: Meanings, values: Mapping[str, Array | float]
    ) -> list[Variable]:
        """`values` has the starts of the parameters that its prior uses."""
        names, written, low, high = block.names, self._priors[block.name], block.low, block.high
        if block.is_hierarchical:
            priors = [HIERARCHICAL] * len(names)
        elif block.per and written.log_density is not ZERO:
            priors = [
                written.with_names(
                    meanings.nodes
                    | {column: number(cells[k]) for column, cells in meanings.columns.items()}
                    | {block.name: symbol(name)}
                )
                for k, name in enumerate(names)
            ]
        else:
            priors = [block.prior] * len(names)
        typical = self._typical(block, values) if block.prior.family else [None] * len(names)
        given = self._project.parameters[block.name].start
        return [
            Variable(name, low, high, _start(low, high, given, usual), prior)
            for name, usual, prior in zip(names, typical, priors, strict=True)
        ]

    def _typical(self, block: Block, values: Mapping[str, Array | float]) -> list[float]:
        """Of a named prior, for each element. Its arguments are checked on the way."""
        known = block.prior.checked_arguments(values, self._fixed.keys() | self.constants.keys())
        for argument, sizes in known.items():
            for size in sizes[(sizes != 0) & ((abs(sizes) < SMALLEST) | (abs(sizes) > LARGEST))]:
                raise InputError(f"{argument} = {size:g} is too extreme. Use other units.")
        return list(map(float, np.broadcast_to(block.prior.typical(values), len(block.names))))


def _bounds(parameter: Parameter) -> tuple[float, float]:
    """1e308 is how some write infinity, unless the other bound or the start is huge too."""
    low, high = parameter.min, parameter.max
    if max(low, -high, abs(parameter.start or 0)) > math.sqrt(ENDLESS):
        return low, high
    return low if low > -ENDLESS else -math.inf, high if high < ENDLESS else math.inf


def _start(low: float, high: float, *preferred: float | None) -> float:
    for candidate in (*preferred, (low + high) / 2, 1.0, -1.0):
        if candidate is not None and low < candidate < high:
            return candidate
    return low + max(abs(low), 1) if math.isfinite(low) else high - max(abs(high), 1)
