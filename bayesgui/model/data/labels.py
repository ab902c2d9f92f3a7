"""A column whose cells say which group each row is in."""

import re
from collections.abc import Iterable
from typing import Self
from unicodedata import normalize

import numpy as np

from bayesgui.model.formula.expression import Array

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


class Labels:
    """The different `names`, and each row's place among them, which is -1 for an empty cell."""

    def __init__(self, names: Iterable[str], places: np.ndarray) -> None:
        self.names, self.places = tuple(names), places

    @classmethod
    def of_text(cls, cells: Iterable[str]) -> Self:
        """In order of first appearance."""
        written, seen = dict[str, int](), {"": -1}
        places = [written.setdefault(cell, len(written)) for cell in cells]
        merged = [seen.setdefault(_tidy(cell), len(seen) - 1) for cell in written]
        return cls(list(seen)[1:], np.array(merged, dtype=np.intp)[np.array(places, dtype=np.intp)])

    @classmethod
    def of_numbers(cls, cells: Array) -> Self:
        """In rising order."""
        filled, places = ~np.isnan(cells), np.full(cells.size, -1, dtype=np.intp)
        values, places[filled] = np.unique(cells[filled], return_inverse=True)
        return cls(map(label_of, values.tolist()), places)

    @property
    def size(self) -> int:
        return self.places.size

    def __getitem__(self, rows: np.ndarray) -> Self:
        return self.of_text(np.array(self.tolist(), dtype=object)[rows])

    def tolist(self) -> list[str]:
        return list(np.array([*self.names, ""], dtype=object)[self.places])

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Labels)
            and self.names == other.names
            and np.array_equal(self.places, other.places)
        )

    def __hash__(self) -> int:
        return hash(self.names)


def _tidy(cell: str) -> str:
    """One line, which is the same however its accents were encoded."""
    return _CONTROLS.sub(" ", normalize("NFC", cell)).strip()


def label_of(number: float) -> str:
    return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)
