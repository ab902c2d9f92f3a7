"""A project, checked and turned into the expressions and numbers that inference works on."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesgui.model.blocks import LARGEST, MAX_PARAMETERS, SMALLEST, Block, Hierarchy, Variable
from bayesgui.model.data.bin_integral import BIN_ORDER
from bayesgui.model.data.observations import Observations, ObservedRows
from bayesgui.model.data.simulation import drawn
from bayesgui.model.datasets import switched
from bayesgui.model.derived import derived_nodes
from bayesgui.model.elements import in_rows
from bayesgui.model.equations import equations, unknown_name
from bayesgui.model.errors import InputError, blame, in_dataset
from bayesgui.model.formula.expression import ZERO, Array, Direction, Node, log
from bayesgui.model.formula.parser import NAME, split_element, written_name
from bayesgui.model.priors import parse_prior
from bayesgui.model.project import Project
from bayesgui.model.sections import MOST_DRAWS, Parameter
from bayesgui.model.terms.correlated import Correlated
from bayesgui.model.terms.events import Events
from bayesgui.model.terms.independent import Independent
from bayesgui.model.terms.term import Term
from bayesgui.model.vectors import Vector

MAX_DATASETS = 500
LEAST_TAIL = 1e-12  # about 7σ: a smaller probability is lost in the rounding of 1
MOST_JEFFREYS = 30  # elements of a vector, each of which needs its own information


@dataclass(frozen=True)
class Problem:
    """Its nodes are on `constants`, which has every term's columns and the fixed parameters."""

    project: Project
    terms: tuple[Term, ...]
    variables: tuple[Variable, ...]
    derived: dict[str, Node]
    constants: dict[str, Array | float]
    log_likelihood: Node
    jeffreys: Node
    bin_order: int
    blocks: tuple[Block, ...]
    joint_prior: Node  # of the hierarchical blocks, whose variables have no priors of their own

    @cached_property
    def names(self) -> tuple[str, ...]:
        """With each element of a vector apart, as theta[1]."""
        return tuple(variable.name for variable in self.variables)

    @property
    def quantities(self) -> list[str]:
        """What a result describes, element by element."""
        return [*self.names, *self.derived]

    @property
    def is_hierarchical(self) -> bool:
        return any(block.is_hierarchical for block in self.blocks)

    def block_of(self, name: str) -> Block:
        """Of a free parameter, or of one of its elements."""
        return self._blocks_by_name[written_name(name)]

    def flat(self, names: Sequence[str]) -> list[str]:
        """With each vector among them, free or derived, as its elements. Empty means all."""
        if not names:
            return self.quantities
        members: dict[str, list[str]] = {}
        for each in self.quantities:
            members.setdefault(written_name(each), []).append(each)
        return list(dict.fromkeys(each for name in names for each in members.get(name, [name])))

    @cached_property
    def _blocks_by_name(self) -> dict[str, Block]:
        return {block.name: block for block in self.blocks}

    @cached_property
    def data(self) -> Observations:
        """The x and y of every data set, end to end."""
        if len(self.terms) == 1:
            return self.terms[0].data
        columns = [term.data.columns for term in self.terms]
        return Observations({k: np.concatenate([each[k] for each in columns]) for k in "xy"})

    @cached_property
    def formula(self) -> Node:
        """The sum of the expected values as they are written. Its shape tells each name's role."""
        return sum((term.formulas.mean for term in self.terms), ZERO)

    @cached_property
    def log_constant(self) -> float:
        """What `log_likelihood` leaves out."""
        return sum(term.log_constant for term in self.terms)

    def information(self, first: Direction, second: Direction, rough: bool = False) -> Node:
        return _information(self.terms, first, second, rough)

    def jeffreys_prior(self, name: str) -> Node:
        return _jeffreys_prior(self.terms, name)


def formulate(project: Project, bin_order: int = BIN_ORDER) -> Problem:
    """Raises InputError, with the key at fault, for anything that is wrong with the project."""
    if not project.has_model:
        raise InputError(
            "there is no model to solve. "
            + ("Open this lesson in the window." if project.steps else "Add a [model] section.")
        )
    if not 0 < project.report.level < 1:
        level = f"{project.report.level:g}"
        raise InputError(f"must lie between 0 and 1, such as 0.9, not {level}.", "report.level")
    if min(project.report.level, 1 - project.report.level) < 0.99 * LEAST_TAIL:
        raise InputError(f"must be at least {LEAST_TAIL:g} away from 0 and 1.", "report.level")
    if project.report.seed < 0:
        raise InputError("cannot be negative.", "report.seed")
    if not 0 <= project.report.draws <= MOST_DRAWS:
        raise InputError(f"must be from 0 (automatic) to {MOST_DRAWS}.", "report.draws")
    if len(project.parameters) > 2 * MAX_PARAMETERS:
        count = f"there are {len(project.parameters):,}, and at most {MAX_PARAMETERS:,} can be free"
        raise InputError(f"{count}, with as many fixed.", "parameters")
    for name, parameter in project.parameters.items():
        _check_parameter(name, parameter)
    if len(project.datasets) > MAX_DATASETS:
        raise InputError(f"there can be at most {MAX_DATASETS}.", "datasets")
    if "" in project.datasets:
        raise InputError("each needs a name.", "datasets")
    if not project.in_fit:
        raise InputError("every data set is switched off.", "datasets")
    rows, hierarchy = _laid_out(project)
    terms = tuple(_term(project, name, rows[name], hierarchy.vectors, bin_order) for name in rows)
    blocks, variables = hierarchy.expanded()
    constants: dict[str, Array | float] = {}
    for term in terms:
        constants |= term.shared_constants
    return Problem(
        project,
        terms,
        variables,
        derived_nodes(project, hierarchy.vectors, rows),
        constants | hierarchy.constants | project.known_values,
        sum((term.shared(term.log_likelihood) for term in terms), ZERO),
        sum((_jeffreys_part(terms, block) for block in blocks), ZERO),
        bin_order,
        blocks,
        sum((block.log_prior for block in blocks if block.is_hierarchical), ZERO),
    )


def term_of(project: Project, name: str, bin_order: int = BIN_ORDER) -> Term:
    """Of any data set, even one that is switched off."""
    if not project.has_vectors:
        return _term(project, name, _rows(project, name), {}, bin_order)
    rows, hierarchy = _laid_out(switched(project, name, on=True) if name else project)
    return _term(project, name, rows[name], hierarchy.vectors, bin_order)


def _laid_out(project: Project) -> tuple[dict[str, ObservedRows], Hierarchy]:
    # Data sets that share elements are simulated together.
    project = drawn(project) if project.has_vectors else project
    rows = {name: _rows(project, name) for name in project.in_fit}
    inputs = {name: equations(each.project).inputs for name, each in rows.items()}
    return rows, Hierarchy(project, rows, inputs)


def _rows(project: Project, name: str) -> ObservedRows:
    with _within(project, name):
        if not (part := project.part(name)).has_model:
            raise InputError("there is no model for it. Add a [model] section.")
        _check_names(part, (rows := ObservedRows(part)).observed)
        return rows


def _term(
    project: Project, name: str, rows: ObservedRows, vectors: dict[str, Vector], bin_order: int
) -> Term:
    part, data = rows.project, rows.observed
    kind = Correlated if data.covariance else Independent if data.events is None else Events
    with _within(project, name):
        with blame("model.expected"):
            elements = in_rows(equations(part).inputs, name, rows, vectors)
        return kind(name, part, data, bin_order, elements)


def _within(project: Project, name: str) -> AbstractContextManager[None]:
    return in_dataset(name, bool(name and project.datasets[name].model))


def _jeffreys_part(terms: tuple[Term, ...], block: Block) -> Node:
    if block.prior.kind != "jeffreys":
        return ZERO
    if len(block.labels) > MOST_JEFFREYS:
        reason = f"Jeffreys' prior is for at most {MOST_JEFFREYS} elements. Write it as a density."
        raise InputError(reason, f"parameters.{block.name}.prior")
    return sum((_jeffreys_prior(terms, name) for name in block.names), ZERO)


def _information(terms: tuple[Term, ...], first: Direction, second: Direction, rough: bool) -> Node:
    return sum((term.shared(term.information(first, second, rough)) for term in terms), ZERO)


def _jeffreys_prior(terms: tuple[Term, ...], name: str) -> Node:
    key = f"parameters.{written_name(name)}.prior"
    if not any(term.data.y.size for term in terms):
        raise InputError("Jeffreys' prior needs data.", key)
    if (information := _information(terms, name, name, rough=False)) is ZERO:
        reason = f"the model does not depend on {name}, so it has no Jeffreys prior."
        raise InputError(reason, key)
    return log(information) * 0.5


def _check_parameter(name: str, parameter: Parameter) -> None:
    key = f"parameters.{name}"
    if not parameter.min < parameter.max:
        raise InputError(f"min ({parameter.min:g}) must be below max ({parameter.max:g}).", key)
    for field, number in (("value", parameter.value), ("start", parameter.start)):
        if number is not None and not math.isfinite(number):
            raise InputError(f"{field} must be a finite number, not {number}.", key)
    if parameter.free:
        _check_scale(key, parameter)
    with blame(f"{key}.prior"):
        parse_prior(parameter.prior, name)


def _check_scale(key: str, parameter: Parameter) -> None:
    cure = "to compute with. Use other units."
    sizes = {"min": parameter.min, "max": -parameter.max, "start": abs(parameter.start or 0)}
    for field in (field for field, size in sizes.items() if size > LARGEST):
        raise InputError(f"{getattr(parameter, field):g} is too large {cure}", f"{key}.{field}")
    if parameter.max - parameter.min < SMALLEST:
        raise InputError(f"min and max are too close together {cure}", key)


def _check_names(project: Project, data: Observations) -> None:
    formulas = equations(project)
    meanings = {"pi": "the constant π"}
    for key, meaning, names in (
        ("parameters", "a parameter", project.parameters),
        ("model.where", "a sub-formula", project.model.where),
        ("derived", "a derived quantity", project.derived),
    ):
        for name in names:
            if not NAME.fullmatch(name):
                raise InputError(f"'{name}' is not a name: use letters, digits and _.", key)
            if name in meanings:
                raise InputError(f"'{name}' is both {meanings[name]} and {meaning}.", key)
            meanings[name] = meaning
    for name, key in formulas.spelt.items():
        given = name in project.data.values or name in project.data.columns
        if name in meanings and given:
            reason = f"'{name}' is both {meanings[name]} and a column of the data. Rename one."
            raise InputError(reason, key)
        # A derived quantity's names may be another data set's.
        own = name in formulas.inputs or not key.startswith("derived.")
        if own and name not in meanings and name not in data.columns and not split_element(name)[1]:
            raise unknown_name(name, project, key)
