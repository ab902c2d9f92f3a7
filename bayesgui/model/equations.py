"""A project's formulas, parsed and with their sub-formulas put in."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

from bayesgui.model.data.binning import POSITIONS, Merging
from bayesgui.model.errors import InputError, blame, suggestion
from bayesgui.model.formula.expression import ZERO, Node, call, names_in, substitute, symbol
from bayesgui.model.formula.overflow import without_overflow
from bayesgui.model.formula.parser import parse
from bayesgui.model.formula.spellings import as_meant, has_usual_meaning
from bayesgui.model.laws.catalogue import law_of, parse_noise
from bayesgui.model.laws.law import Law
from bayesgui.model.priors import Prior, parse_prior
from bayesgui.model.project import Project


@dataclass(frozen=True)
class Equations:
    law: Law
    mean: Node
    # The law's, besides the mean.
    arguments: dict[str, Node]
    derived: dict[str, Node]
    # Each name that the formulas spell, with the key of the first one that does.
    spelt: dict[str, str]
    # The names that the mean and the arguments depend on.
    inputs: frozenset[str]
    # The terms that the mean is the sum of.
    components: tuple[Node, ...]

    def with_names(self, meanings: Mapping[str, Node]) -> "Equations":
        """With these put into the model's formulas. `inputs` stay as they were written."""
        if not meanings:
            return self
        return replace(
            self,
            mean=substitute(self.mean, meanings),
            arguments={key: substitute(node, meanings) for key, node in self.arguments.items()},
            components=tuple(substitute(node, meanings) for node in self.components),
        )


# A solve asks about one project many times over.
_latest: list[tuple[Project, Equations]] = []


def equations(project: Project) -> Equations:
    """Of a project with one data set."""
    for known, formulas in _latest[:]:
        if known is project:
            return formulas
    _latest[:] = [(project, formulas := _equations_of(project))]
    return formulas


def _equations_of(project: Project) -> Equations:
    model = project.model
    formulas = _equations(
        model.expected if isinstance(model.expected, str) else tuple(model.expected),
        model.noise,
        tuple(_arguments(project).items()),
        tuple(model.where.items()),
        tuple(project.derived.items()),
        _redefined(project),
    )
    if project.data.rebin > 1 and model.width is not None:
        width = _merged_width(project, formulas.arguments["width"])
        return replace(formulas, arguments=formulas.arguments | {"width": width})
    return formulas


def whole_mean(project: Project) -> Node:
    """The sum of every data set's expected value: a formula whose shape tells each name's role."""
    return sum((equations(part).mean for part in project.parts.values()), ZERO)


def prior_of(project: Project, name: str) -> Prior:
    """With any derived quantities in it written out."""
    with blame(f"parameters.{name}.prior"):
        prior = parse_prior(project.parameters[name].prior, name)
        if prior.names.isdisjoint(project.derived):
            return prior
        derived = equations(project.part(next(iter(project.all_data)))).derived
        prior = prior.with_names(derived)
        if name in names_in(*prior.arguments.values()):
            raise InputError(f"the arguments of {prior.kind} cannot use {name} itself.")
        return prior


def parse_in(project: Project, text: str) -> Node:
    return as_meant(parse(text), _redefined(project))


def merging(project: Project) -> Merging:
    """Counts add up, and so do integrals over bins. A value measured at x is averaged."""
    law = law_of(project.model.noise)
    if law.width_power is None or project.data.covariance:
        which = "with a covariance" if project.data.covariance else f"with {law.title} noise"
        raise InputError(f"rows {which} cannot be merged.", "data.rebin")
    return Merging(project.data.rebin, project.model.integrate or law.discrete, law.width_power)


def _arguments(project: Project) -> dict[str, str]:
    """The formulas of the law's arguments. Empty for a width that is the data's errors."""
    (law, written), data, width = (
        parse_noise(project.model.noise),
        project.data,
        project.model.width,
    )
    texts = {
        key: column if column in (*data.values, *data.columns, *project.parameters) else str(value)
        for key, (column, value) in law.defaults.items()
    }
    if width is not None and not law.has_width:
        raise InputError(f"{law.name} noise has no width. Remove it.", "model.width")
    if width is not None and data.covariance:
        raise InputError("the data's covariance gives the width. Remove this.", "model.width")
    if law.has_width:
        texts["width"] = "" if width is None else str(width) or " "
    return texts | dict(written)


def _redefined(project: Project) -> frozenset[str]:
    data = project.data
    names = (*project.parameters, *project.model.where, *project.derived, *data.values)
    return frozenset(filter(has_usual_meaning, (*names, *data.columns)))


def _merged_width(project: Project, width: Node) -> Node:
    """The formula is for one row, so it is given what a row of the bin holds."""
    rule, errors = merging(project), ("error", project.data.columns.get("error"))
    columns = set(names_in(width)) - {*project.parameters, "pi", *POSITIONS}
    a_row = {
        name: symbol(name) / (rule.width_factor if name in errors else rule.value_factor)
        for name in columns
    }
    return substitute(width, a_row) * rule.width_factor


@lru_cache(maxsize=64)
def _equations(
    expected: str | tuple[str, ...],
    noise: str,
    argument_texts: tuple[tuple[str, str], ...],
    where: tuple[tuple[str, str], ...],
    derived: tuple[tuple[str, str], ...],
    redefined: frozenset[str],
) -> Equations:
    if not expected:
        raise InputError("the formula is empty.", "model.expected")
    spelt: dict[str, str] = {}

    def read(text: str, key: str) -> Node:
        with blame(key):
            node = as_meant(parse(text), redefined)
        for name in names_in(node):
            spelt.setdefault(name, key)
        return node

    if isinstance(expected, str):
        mean = read(expected, "model.expected")
    else:
        mean = call("stack", *(read(text, "model.expected") for text in expected))
    arguments = {
        key: read(text, "model.width" if key == "width" else "model.noise")
        if text
        else symbol("error")
        for key, text in argument_texts
    }
    named = {name: read(text, f"derived.{name}") for name, text in derived}
    named |= {name: read(text, f"model.where.{name}") for name, text in where}
    expanded = _expand(named)

    def whole(node: Node) -> Node:
        return without_overflow(substitute(node, expanded))

    components, mean = tuple(map(whole, _terms(mean, 6))), whole(mean)
    arguments = {key: whole(node) for key, node in arguments.items()}
    quantities = {name: whole(symbol(name)) for name, _ in derived}
    inputs = frozenset(names_in(mean, *arguments.values()))
    return Equations(law_of(noise), mean, arguments, quantities, spelt, inputs, components)


def _terms(node: Node, depth: int) -> list[Node]:
    if depth and node.op == "+":
        return [term for arg in node.args for term in _terms(arg, depth - 1)]
    if depth and node.op == "*" and node.args[1].op == "+":
        return [node.args[0] * term for term in _terms(node.args[1], depth - 1)]
    return [node]


def _expand(named: dict[str, Node]) -> dict[str, Node]:
    needs = {name: named.keys() & names_in(node) for name, node in named.items()}
    expanded: dict[str, Node] = {}
    try:
        for name in TopologicalSorter(needs).static_order():
            expanded[name] = substitute(named[name], expanded)
    except CycleError as error:
        circle = " → ".join(error.args[1])
        raise InputError(f"a formula is defined in terms of itself: {circle}.") from None
    return expanded


def unknown_name(name: str, project: Project, key: str) -> InputError:
    if name in project.data.values.texts:
        cure = f'For a parameter with an element for each label, give it per = "{name}".'
        return InputError(f"'{name}' is a column of text, so a formula cannot use it. {cure}", key)
    known = [*project.parameters, *project.model.where, *project.data.values]
    hint = suggestion(name, known) or " Add it to the parameters."
    hint = " For Euler's number, write exp(1)." if name == "e" else hint
    return InputError(f"'{name}' is not a parameter or a column of the data.{hint}", key)
