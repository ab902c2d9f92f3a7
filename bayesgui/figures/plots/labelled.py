"""Rows that belong to groups. With no x, they are drawn at their labels."""

from dataclasses import dataclass

import numpy as np

from bayesgui.figures.context import padded
from bayesgui.figures.figure import Axis
from bayesgui.figures.plots.observed import AS_POINTS
from bayesgui.model.data.observations import ROW
from bayesgui.model.formula.expression import Array
from bayesgui.model.terms.term import Term

_FILLED = 0.7  # of the room at a label, by its rows


@dataclass(frozen=True)
class Groups:
    """`places` has each row's group, from 0, in the order of the `labels`."""

    column: str
    labels: tuple[str, ...]
    places: np.ndarray
    on_axis: bool

    @property
    def half_widths(self) -> Array:
        """Of each row's own room."""
        return np.asarray(_FILLED / 2 / np.bincount(self.places)[self.places])

    @property
    def x(self) -> Array:
        """A few rows that share a label stand side by side."""
        if self.places.size > AS_POINTS:
            return np.asarray(self.places + 1, dtype=float)
        earlier = np.tril(self.places[:, None] == self.places, -1).sum(axis=1)
        return np.asarray(self.places + 1 - _FILLED / 2 + (2 * earlier + 1) * self.half_widths)

    @property
    def axis(self) -> Axis:
        span = padded((0.5, len(self.labels) + 0.5), share=0.01)
        return Axis(self.column, span, labels=self.labels)


def groups_of(term: Term) -> Groups | None:
    """By the column that a vector in the model runs over, or else by a column of text."""
    data, table = term.project.data, term.project.data.values
    if data.events or data.rebin != 1 or not (term.data.y.size and table.rows):
        return None
    used = (p for name, p in term.project.parameters.items() if name in term.formulas.inputs)
    pers = [each.per for each in used if each.free and each.per in table.cells]
    x, low = (data.columns.get(role, role * (role in table)) for role in ("x", "low"))
    x = list(table)[x - 1] if isinstance(x, int) else x
    on_axis = not low and (not x or x in pers)
    columns = [x] if x in pers else pers or list(table.texts) * on_axis
    rows = term.data.columns[ROW].astype(np.intp) - 1
    if not columns or rows.max() >= table.rows:
        return None
    column = max(columns, key=lambda each: len(table.labels(each).names))
    cells = table.labels(column)
    present, places = np.unique(cells.places[rows], return_inverse=True)
    names = (*cells.names, "")
    labels = tuple(names[k] for k in present)
    return Groups(column, labels, places, on_axis) if len(labels) > 1 else None
