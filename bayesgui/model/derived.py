"""The derived quantities, on the flat names. One that uses a vector has as many elements."""

from collections.abc import Mapping

from bayesgui.model.data.observations import ROLES
from bayesgui.model.elements import Meanings, column_in_each
from bayesgui.model.equations import equations, unknown_name
from bayesgui.model.errors import InputError, blame
from bayesgui.model.formula.expression import Node, names_of, number, substitute, symbol
from bayesgui.model.formula.parser import element_name, split_element
from bayesgui.model.project import Project
from bayesgui.model.vectors import Rows, Vector

MAX_DERIVED = 4000  # counting each element


def derived_nodes(
    project: Project, vectors: Mapping[str, Vector], rows: Mapping[str, Rows]
) -> dict[str, Node]:
    def expanded(name: str) -> dict[str, Node]:
        if name in done:
            if not done[name]:
                raise InputError(f"a formula is defined in terms of itself: {name}.")
            return done[name]
        done[name] = {}
        node = _written(project, name, vectors)
        named = {n: element(n) for n in sorted(names_of(node)) if split_element(n)[1]}
        used = [vectors[each] for each in sorted(names_of(node) & vectors.keys())]
        node = substitute(node, named) if named else node
        done[name] = _for_each(name, node, used, project, rows) if used else {name: node}
        return done[name]

    def element(name: str) -> Node:
        stem = split_element(name)[0]
        if stem in project.derived:
            if name not in expanded(stem):
                raise InputError(f"{stem} has no element '{split_element(name)[1]}'.")
            return done[stem][name]
        Meanings().add_element(name, project, vectors)
        return symbol(name if stem in vectors else stem)

    done: dict[str, dict[str, Node]] = {}
    found: dict[str, Node] = {}
    for name in project.quantities[len(project.free) :]:
        with blame(f"derived.{name}"):
            found |= expanded(name)
            if len(found) > MAX_DERIVED:
                raise InputError(f"there can be at most {MAX_DERIVED:,}, counting each element.")
    return found


def _written(project: Project, name: str, vectors: Mapping[str, Vector]) -> Node:
    """It may use the sub-formulas of any one data set."""
    known, parts = {"pi", *project.parameters}, [*map(project.part, project.all_data)]
    columns = {c for part in parts for c in (*part.data.values, *part.data.columns)}

    def strangers(node: Node) -> set[str]:
        names = {each for each in names_of(node) - known if not split_element(each)[1]}
        return names - columns if names_of(node) & vectors.keys() else names

    nodes = [equations(part).derived[name] for part in parts]
    meanings = {node for node in nodes if not strangers(node)}
    if len(meanings) > 1:
        raise InputError("it uses a sub-formula that differs between the data sets.")
    if meanings:
        return meanings.pop()
    if (stranger := min(strangers(nodes[0]))) in (*ROLES, *columns):
        raise InputError(f"can use only parameters, but '{stranger}' is a column of the data.")
    raise unknown_name(stranger, parts[0], f"derived.{name}")


def _for_each(
    name: str, node: Node, used: list[Vector], project: Project, rows: Mapping[str, Rows]
) -> dict[str, Node]:
    """Element of the finest vector, within which the others and any columns are constant."""
    finest = max(used, key=lambda vector: len(vector.labels))
    values = {each.name: [symbol(each.names[k]) for k in finest.within(each)] for each in used}
    for other in sorted(names_of(node) - project.parameters.keys() - {"pi"}):
        if not split_element(other)[1]:
            if (cells := column_in_each(finest, other, rows)) is None:
                raise InputError(f"no data set in the fit has the column '{other}'.")
            values[other] = list(map(number, cells))
    return {
        element_name(name, label): substitute(node, {n: each[k] for n, each in values.items()})
        for k, label in enumerate(finest.labels)
    }
