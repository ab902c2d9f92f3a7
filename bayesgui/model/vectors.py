"""The elements of each vector parameter, and which rows of the data have which."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesgui.model.data.labels import Labels
from bayesgui.model.data.table import Table
from bayesgui.model.datasets import name_for
from bayesgui.model.errors import InputError, suggestion
from bayesgui.model.formula.expression import Array, Node, call, symbol
from bayesgui.model.formula.parser import element_name
from bayesgui.model.project import Project

PER_ROW, PER_DATASET = "row", "dataset"
NONE = -1  # in place of an element, for a row that has none


class Rows:
    """All of one data set's, and which of them are `used`. `project` has this data set alone."""

    are_binned = are_events = False

    def __init__(self, project: Project) -> None:
        self.project = project

    @cached_property
    def table(self) -> Table:
        return self.project.data.values

    @cached_property
    def used(self) -> np.ndarray:
        return np.arange(self.table.rows)


@dataclass(frozen=True, eq=False)
class Vector:
    name: str
    per: str
    labels: tuple[str, ...]
    # By data set: the element of each of its rows.
    places: Mapping[str, np.ndarray]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(element_name(self.name, label) for label in self.labels)

    @cached_property
    def node(self) -> Node:
        return call("vector", *map(symbol, self.names))

    def index(self, label: str) -> int:
        if label not in self.labels:
            some = ", ".join(self.labels[:8]) + ", ..." * (len(self.labels) > 8)
            hint = "" if label.isdigit() else suggestion(label, self.labels)
            raise InputError(f"{self.name} has no element '{label}'.{hint or f' It has {some}.'}")
        return self.labels.index(label)

    def value_in_each(self, what: str, by_row: Mapping[str, Array]) -> Array:
        """Of something that all the rows of an element share. `by_row` is by data set."""
        shared = [name for name in self.places if name in by_row]
        places = np.concatenate([np.empty(0, np.intp), *(self.places[name] for name in shared)])
        values = np.concatenate([np.empty(0), *(by_row[name] for name in shared)])
        filled = (places != NONE) & ~np.isnan(values)
        places, values, found = places[filled], values[filled], np.full(len(self.labels), np.nan)
        found[places] = values
        for k in places[found[places] != values][:1]:
            raise InputError(
                f"{what} is not the same in all the rows of {self.names[k]}, "
                "so it is unclear which is meant."
            )
        for k in np.flatnonzero(~np.isfinite(found))[:1]:
            raise InputError(f"no row of {self.names[k]} gives {what}.")
        return found

    def within(self, coarser: "Vector") -> np.ndarray:
        """The element of `coarser` that each of these lies in."""
        theirs = {n: np.where(each == NONE, np.nan, each) for n, each in coarser.places.items()}
        return self.value_in_each(f"the element of {coarser.name}", theirs).astype(np.intp)


def vector_of(
    name: str, per: str, rows: Mapping[str, Rows], users: Iterable[str], keeps_unmeasured: bool
) -> Vector:
    """`users` are the data sets whose models depend on it.

    A label that none of their rows in use has gets no element, unless it `keeps_unmeasured`.
    """
    users = list(users) or list(rows)
    if per == PER_ROW:
        return _per_row(name, {each: rows[each] for each in users})
    if per == PER_DATASET:
        _check_unambiguous(per, rows, most=1)
        columns = {
            each: Labels([each or name_for(own.project.data)], np.zeros(own.table.rows, np.intp))
            for each, own in rows.items()
        }
    else:
        columns = _columns(per, rows)
    labels = list(dict.fromkeys(label for each in columns.values() for label in each.names))
    if len(columns) > 1 and all(per in rows[each].table for each in columns):
        labels.sort(key=float)
    if not keeps_unmeasured:
        seen = {
            columns[each].names[k]
            for each in columns.keys() & users
            for k in np.flatnonzero(np.bincount(columns[each].places[rows[each].used] + 1)[1:])
        }
        labels = [label for label in labels if label in seen]
    index = {label: k for k, label in enumerate(labels)}
    places = {
        each: np.array([*(index.get(label, NONE) for label in column.names), NONE])[column.places]
        for each, column in columns.items()
    }
    return Vector(name, per, tuple(labels), places)


def _per_row(name: str, rows: Mapping[str, Rows]) -> Vector:
    """The numbers run on from one data set to the next."""
    labels: list[str] = []
    places, first = {}, 1
    for each, own in rows.items():
        if own.are_events:
            raise InputError("unbinned events have no rows. Set bins.")
        _check_unambiguous(PER_ROW, {each: own}, most=own.table.rows)
        places[each] = np.full(own.table.rows, NONE)
        places[each][own.used] = len(labels) + np.arange(own.used.size)
        labels += map(str, (own.used + first).tolist())
        first += own.table.rows
    return Vector(name, PER_ROW, tuple(labels), places)


def _columns(per: str, rows: Mapping[str, Rows]) -> dict[str, Labels]:
    for each in rows.values():
        if each.are_binned and per in each.project.data.values.cells:
            raise InputError(f"rows that are merged, or binned from events, have no '{per}'.")
    found = {name: each.table.labels(per) for name, each in rows.items() if per in each.table.cells}
    if not found:
        known = list(dict.fromkeys(n for e in rows.values() for n in e.project.data.values.cells))
        choices = ", ".join([*known[:20], PER_ROW, PER_DATASET])
        hint = suggestion(per, [*known, PER_ROW, PER_DATASET]) or f" Use one of {choices}."
        raise InputError(f"the data have no column '{per}'.{hint}")
    return found


def _check_unambiguous(word: str, rows: Mapping[str, Rows], most: int) -> None:
    """A column of that name must group the rows as the word does: into `most` groups."""
    for each in rows.values():
        if word in each.table.cells and len(each.table.labels(word).names) != most:
            raise InputError(
                f"'{word}' is also a column of the data. To group by that column, give it "
                f'another name, as in columns = {{ group = "{word}" }}.'
            )
