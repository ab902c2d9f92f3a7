"""Named columns of numbers, and of text."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bayesgui.model.data.labels import Labels, label_of
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array

Columns = dict[str, Array]
MAX_POINTS = 2_000_000  # rows that are not events
CENSORED = "censored"  # the column that says which data are limits


def sides_name(name: str) -> str:
    """The column that says which cells of another were written as limits, such as <0.5."""
    return f"{name} {CENSORED}"


class Table(Mapping[str, Array]):
    """Read-only columns of equal length. NaN marks an empty cell.

    As a mapping it has the columns of numbers. `texts` has the others, and `cells` has both.
    """

    def __init__(self, columns: Mapping[str, Any] | None = None) -> None:
        given = columns.cells if isinstance(columns, Table) else {} if columns is None else columns
        self.cells: dict[str, Array | Labels] = {n: _column(n, c) for n, c in given.items()}
        self.texts = {name: c for name, c in self.cells.items() if isinstance(c, Labels)}
        self._columns = {name: c for name, c in self.cells.items() if not isinstance(c, Labels)}
        lengths = {name: column.size for name, column in self.cells.items()}
        if len(set(lengths.values())) > 1:
            sizes = ", ".join(f"{name} has {length}" for name, length in lengths.items())
            raise InputError(f"the columns differ in length: {sizes}.", "data.values")
        self.rows = max(lengths.values(), default=0)

    def labels(self, name: str) -> Labels:
        """Of any column."""
        return self.texts.get(name) or Labels.of_numbers(self[name])

    def __or__(self, columns: Mapping[str, Any]) -> "Table":
        """With these added or replaced."""
        return Table({**self.cells, **columns}) if columns else self

    def __getitem__(self, name: str) -> Array:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Table)
            and self.keys() == other.keys()
            and self.texts == other.texts
            and all(np.array_equal(self[name], other[name], equal_nan=True) for name in self)
        )

    def __hash__(self) -> int:
        return hash((frozenset(self), self.rows))

    def __repr__(self) -> str:
        return f"Table({self.rows} rows of {', '.join(self.cells) or 'nothing'})"


def _column(name: str, cells: Any) -> Array | Labels:
    if isinstance(cells, Labels):
        return cells
    try:
        given = np.atleast_1d(np.asarray(cells))
    except ValueError:
        given = np.array([None])
    if given.ndim == 1 and given.dtype.kind in "UOT":
        listed = np.atleast_1d(np.asarray(cells, dtype=object)).tolist()
        if any(isinstance(cell, str) for cell in listed):
            return Labels.of_text(map(_text, listed))
    if given.ndim != 1 or given.dtype.kind not in "iuf":
        raise InputError("must be a list of numbers, or of text.", f"data.values.{name}")
    column = given.astype(float)
    if np.ma.isMaskedArray(cells):
        column[np.ma.getmaskarray(cells)] = np.nan
    column.flags.writeable = False
    return column


def _text(cell: object) -> str:
    """Beside text a number is a label too, and None, NaN and the like are empty."""
    if isinstance(cell, str):
        return cell
    is_number = isinstance(cell, int | float | np.number) and not np.isnan(float(cell))
    return label_of(float(cell)) if is_number else ""  # type: ignore[arg-type]
