"""What the name of a vector, or of one element, stands for in a formula."""

from collections.abc import Mapping

import numpy as np

from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array, Node, call, symbol
from bayesgui.model.formula.parser import split_element
from bayesgui.model.project import Project
from bayesgui.model.vectors import NONE, Rows, Vector


class Meanings:
    """The `nodes` to put in place of names, and the constants that they need."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.constants: dict[str, np.ndarray] = {}
        # Those names that mean a single element, as that element's own name.
        self.singles: dict[str, Node] = {}
        self.columns: dict[str, np.ndarray] = {}  # those that run over the rows of the data

    def take(self, name: str, vector: Vector, key: str, places: np.ndarray) -> None:
        self.nodes[name] = call("take", vector.node, symbol(key))
        self.constants[key] = places
        if places.size == 1:
            self.singles[name] = symbol(vector.names[places[0]])

    def add_element(self, name: str, project: Project, vectors: Mapping[str, Vector]) -> None:
        """For a name such as theta[1]. Every element of a fixed vector has its one value."""
        stem, label = split_element(name)
        if stem in vectors:
            self.take(name, vectors[stem], f"#{name}", np.array([vectors[stem].index(label)]))
        elif stem in project.fixed and project.parameters[stem].per:
            self.nodes[name] = symbol(stem)
        elif stem in project.parameters:
            raise InputError(f"{stem} has no elements. To make it a vector, give it `per`.")
        else:
            raise InputError(f"in {name}, '{stem}' is not a vector parameter.")


def in_rows(
    names: frozenset[str], dataset: str, rows: Rows, vectors: Mapping[str, Vector]
) -> Meanings:
    """In a data set's model, a vector's name means the row's own element."""
    meanings = Meanings()
    for name in sorted(names):
        if split_element(name)[1]:
            meanings.add_element(name, rows.project, vectors)
        elif name in vectors:
            places, key = own_elements(vectors[name], dataset, rows), f"#element of {name}"
            # What all the rows share leaves the model a curve in x.
            shared = places.size and (places == places[0]).all()
            meanings.take(name, vectors[name], key, places[:1] if shared else places)
            meanings.columns |= {} if shared else {key: places}
    return meanings


def own_elements(vector: Vector, dataset: str, rows: Rows) -> np.ndarray:
    why = f"to say which element of {vector.name} is meant"
    if dataset not in vector.places:
        raise InputError(f"there is no column '{vector.per}', {why}.", "data")
    places = vector.places[dataset][rows.used]
    for row in rows.used[places == NONE][:1]:
        raise InputError(f"{vector.per} is empty in row {row + 1}, but is needed {why}.", "data")
    return np.asarray(places)


def column_in_each(vector: Vector, name: str, rows: Mapping[str, Rows]) -> Array | None:
    """A column's value for each element, if any data set has that column."""
    columns = {each: own.table[name] for each, own in rows.items() if name in own.table}
    return vector.value_in_each(f"'{name}'", columns) if columns else None
