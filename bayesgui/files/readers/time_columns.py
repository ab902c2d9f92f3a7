"""Which columns of a text table hold times, and what they add to it."""

import re
from collections.abc import Sequence
from functools import reduce

import numpy as np

from bayesgui.files.readers import times
from bayesgui.files.readers.numerals import EMPTY
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array

WIDTH = 50  # characters kept of a cell
_MISSING = [*EMPTY, *map(str.upper, EMPTY), "NaN", "NaT", "None"]


class TimeColumn:
    """A date, a clock time and AM or PM can stand in neighbouring cells, and count as one."""

    def __init__(self, places: Sequence[int], header: str) -> None:
        self.places, self.header = places, header
        self._blocks: list[np.ndarray] = []
        self._fault: InputError | None = None

    def add(self, cells: dict[int, np.ndarray]) -> None:
        """A fault is kept for later, since the table may not need this column."""
        parts = [np.strings.strip(cells[k].astype(f"U{WIDTH}")) for k in self.places]
        parts = [np.where(np.isin(part, _MISSING), "", part) for part in parts]
        joined = np.strings.strip(reduce(lambda left, right: left + " " + right, parts))
        joined[parts[-1] == ""] = ""
        try:
            if not self._fault:
                width = np.strings.str_len(joined).max(initial=1)
                self._blocks.append(times.fields(joined.astype(f"U{width}")))
        except InputError as fault:
            self._fault = fault

    def read(self) -> tuple[str, Array]:
        if self._fault:
            raise self._fault
        values, unit = times.elapsed(np.concatenate(self._blocks), self.header)
        return times.with_unit(self.header, unit), values


def find_time_columns(columns: dict[int, list[str]], names: list[str]) -> list[TimeColumn]:
    """`columns` has the first filled cells of each column of text."""
    kinds = {k: _kind(cells) for k, cells in columns.items()}
    row = "".join(kinds.get(k, " ") for k in range(len(names)))
    found = []
    for run in re.finditer("dch?|ch?d|[bc]h?|d", row):
        places = sorted(range(*run.span()), key=lambda k: row[k] != "d")
        named = next((k for k in places if row[k] == "c"), places[0])
        found.append(TimeColumn(places, re.sub(r"^text\d+$", "time", names[named])))
    return found


def _kind(cells: list[str]) -> str:
    """d for dates, c for clock times, b for both, and h for the half of the day."""
    cells = cells[:20]
    if all(cell.lower() in ("am", "pm") for cell in cells):
        return "h"
    like = list(filter(times.looks_like_time, cells))
    if 2 * len(like) <= len(cells):
        return " "
    return "c" if re.match(r"\d+[:h時]", like[0]) else "b" if ":" in "".join(like) else "d"
