"""A project, checked and turned into the expressions and numbers that inference works on."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from bayesgui.model.data.bin_integral import BIN_ORDER
from bayesgui.model.data.observations import ROLES, Observations, observe
from bayesgui.model.equations import equations, unknown_name
from bayesgui.model.errors import InputError, blame, in_dataset
from bayesgui.model.formula.expression import ZERO, Array, Direction, Node, log, names_in
from bayesgui.model.formula.parser import NAME
from bayesgui.model.priors import Prior, parse_prior
from bayesgui.model.project import Project
from bayesgui.model.sections import MOST_DRAWS, Parameter
from bayesgui.model.terms.correlated import Correlated
from bayesgui.model.terms.events import Events
from bayesgui.model.terms.independent import Independent
from bayesgui.model.terms.term import Term

MAX_PARAMETERS = 200
MAX_DATASETS = 500
LEAST_TAIL = 1e-12  # about 7σ: a smaller probability is lost in the rounding of 1
ENDLESS = 1e70  # a bound beyond this is no bound
# Squares and products of numbers beyond these leave the range of floating point.
SMALLEST, LARGEST = 1e-100, 1e100


@dataclass(frozen=True)
class Variable:
    """A free parameter. Its bounds are cut to where its prior lives."""

    name: str
    low: float
    high: float
    start: float
    prior: Prior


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

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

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
    if len(project.parameters) > MAX_PARAMETERS:
        raise InputError(f"there can be at most {MAX_PARAMETERS}.", "parameters")
    for name, parameter in project.parameters.items():
        _check_parameter(name, parameter)
    if len(project.datasets) > MAX_DATASETS:
        raise InputError(f"there can be at most {MAX_DATASETS}.", "datasets")
    if "" in project.datasets:
        raise InputError("each needs a name.", "datasets")
    if not (terms := tuple(term_of(project, name, bin_order) for name in project.parts)):
        raise InputError("every data set is switched off.", "datasets")
    fixed = project.known_values
    variables = tuple(_variable(name, project, fixed) for name in project.free)
    constants: dict[str, Array | float] = {}
    for term in terms:
        constants |= term.shared_constants
    likelihood = sum((term.shared(term.log_likelihood) for term in terms), ZERO)
    wanted = (v.name for v in variables if v.prior.kind == "jeffreys")
    jeffreys = sum((_jeffreys_prior(terms, name) for name in wanted), ZERO)
    derived = {name: _derived(project, name) for name in project.quantities[len(variables) :]}
    return Problem(
        project, terms, variables, derived, constants | fixed, likelihood, jeffreys, bin_order
    )


def term_of(project: Project, name: str, bin_order: int = BIN_ORDER) -> Term:
    """Of any data set, even one that is switched off."""
    part = project.part(name)
    with in_dataset(name, bool(name and project.datasets[name].model)):
        if not part.has_model:
            raise InputError("there is no model for it. Add a [model] section.")
        data = observe(part)
        _check_names(part, data)
        kind = Correlated if data.covariance else Independent if data.events is None else Events
        return kind(name, part, data, bin_order)


def _information(terms: tuple[Term, ...], first: Direction, second: Direction, rough: bool) -> Node:
    return sum((term.shared(term.information(first, second, rough)) for term in terms), ZERO)


def _jeffreys_prior(terms: tuple[Term, ...], name: str) -> Node:
    if not any(term.data.y.size for term in terms):
        raise InputError("Jeffreys' prior needs data.", f"parameters.{name}.prior")
    if (information := _information(terms, name, name, rough=False)) is ZERO:
        reason = f"the model does not depend on {name}, so it has no Jeffreys prior."
        raise InputError(reason, f"parameters.{name}.prior")
    return log(information) * 0.5


def _derived(project: Project, name: str) -> Node:
    """It may use the sub-formulas of any one data set."""
    known, parts = {"pi", *project.parameters}, [*map(project.part, project.all_data)]
    nodes = [equations(part).derived[name] for part in parts]
    meanings = {node for node in nodes if _names(node) <= known}
    if len(meanings) > 1:
        reason = "it uses a sub-formula that differs between the data sets."
        raise InputError(reason, f"derived.{name}")
    if meanings:
        return meanings.pop()
    stranger, data = min(_names(nodes[0]) - known), parts[0].data
    if stranger in (*ROLES, *data.values, *data.columns):
        reason = f"can use only parameters, but '{stranger}' is a column of the data."
        raise InputError(reason, f"derived.{name}")
    raise unknown_name(stranger, parts[0], f"derived.{name}")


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
        if own and name not in meanings and name not in data.columns:
            raise unknown_name(name, project, key)


@lru_cache(maxsize=256)
def _names(node: Node) -> frozenset[str]:
    return frozenset(names_in(node))


def _bounds(parameter: Parameter) -> tuple[float, float]:
    """1e308 is how some write infinity, unless the other bound or the start is huge too."""
    low, high = parameter.min, parameter.max
    if max(low, -high, abs(parameter.start or 0)) > math.sqrt(ENDLESS):
        return low, high
    return low if low > -ENDLESS else -math.inf, high if high < ENDLESS else math.inf


def _variable(name: str, project: Project, fixed: dict[str, float]) -> Variable:
    parameter = project.parameters[name]
    with blame(f"parameters.{name}.prior"):
        prior = parse_prior(parameter.prior, name)
        for other in sorted(_names(prior.log_density) - fixed.keys() - {name}):
            raise InputError(f"a prior can use only {name} and fixed parameters, not '{other}'.")
        typical = prior.typical(fixed)
        for argument, size in prior.argument_values(fixed).items():
            if size and not SMALLEST <= abs(size) <= LARGEST:
                raise InputError(f"{argument} = {size:g} is too extreme. Use other units.")
        low, high = _bounds(parameter)
        low, high = max(low, prior.support[0]), min(high, prior.support[1])
        if low >= high:
            raise InputError(f"{prior.kind} is zero everywhere between min and max.")
    candidates = (parameter.start, typical, (low + high) / 2, 1.0, -1.0)
    fallback = low + max(abs(low), 1) if math.isfinite(low) else high - max(abs(high), 1)
    start = next((c for c in candidates if c is not None and low < c < high), fallback)
    return Variable(name, low, high, start, prior)
