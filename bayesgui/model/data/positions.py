"""Where each row is: its x, and the edges of its bin."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bayesgui.model.data.table import Columns
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array

_ROUNDING = 0.02  # the most that rounding moves an x, as a fraction of its bin and of itself
_LAST_DIGITS = 2e-15  # of an x: what arithmetic alone does to it
_ZERO = 1e-4  # of a bin: a smaller x is zero, rounded
_NEIGHBOURS = 4  # gaps on each side, among which one is a bin's width


def _placed(columns: Columns) -> Columns:
    """A row with no x is no datum. Where it leaves a gap in a grid, it still holds its place."""
    if not np.isnan(x := columns["x"]).any():
        return columns
    rows = np.arange(x.size)
    known = rows[~np.isnan(x)]
    if not known.size:
        raise InputError("no row has an x.", "data")
    steps, keep = np.diff(x[known]), ~np.isnan(x)
    if steps.size and "low" not in columns:
        missing = np.diff(known) - 1
        gaps = np.round(steps / (np.median(steps / (missing + 1)) or 1)) == missing + 1
        keep[known[0] : known[-1]] |= np.repeat(gaps, missing + 1)
    filled = {"x": np.interp(rows, known, x[known]), "y": np.where(np.isnan(x), x, columns["y"])}
    return {name: column[keep] for name, column in (columns | filled).items()}


def with_positions(columns: Columns, needs_edges: bool) -> Columns:
    has_edges = "low" in columns and "high" in columns
    if "x" not in columns:
        rows = np.arange(float(columns["y"].size))
        columns = columns | {"x": (columns["low"] + columns["high"]) / 2 if has_edges else rows}
    columns = _placed(columns)
    if not needs_edges or not columns["x"].size:
        return columns
    if has_edges:
        if (columns["low"] >= columns["high"]).any():
            raise InputError("each bin's low edge must lie below its high edge.", "data")
        return columns
    x, rank = _distinct(columns["x"])
    if x.size < 2 or not np.isfinite(x).all():
        raise InputError(
            "bin edges need two or more different x, or columns 'low' and 'high'.",
            "model.integrate",
        )
    middle = (x[1:] + x[:-1]) / 2
    edges = np.concatenate([[2 * x[0] - middle[0]], middle, [2 * x[-1] - middle[-1]]])
    return columns | {"low": edges[:-1][rank], "high": edges[1:][rank]}


@np.errstate(all="ignore")
def _distinct(x: Array) -> tuple[Array, np.ndarray]:
    """The different x in order, and which each row has. Those apart only by rounding are one."""
    x, rank = np.unique(x, return_inverse=True)
    if x.size < 3:
        return x, rank
    gaps = np.diff(x)
    widest = sliding_window_view(np.pad(gaps, _NEIGHBOURS), 2 * _NEIGHBOURS + 1).max(axis=1)
    last_digits = gaps <= _LAST_DIGITS * np.abs(x[1:])
    joined = last_digits | (gaps <= _ROUNDING * widest)
    if not joined.any():
        return x, rank
    # A run of close values is one x if it is short beside the gaps at its ends, and beside itself.
    first = np.flatnonzero(np.append(True, ~joined))
    last = np.append(first[1:], x.size) - 1
    around = np.pad(gaps, 1, constant_values=np.inf)
    room = np.minimum(around[first], around[last + 1])
    size = np.maximum(np.abs(x[first]), _ZERO * room)
    short = x[last] - x[first] <= _ROUNDING * np.minimum(room, size)
    joined &= last_digits | np.repeat(short, last - first + 1)[1:]
    group = np.append(0, np.cumsum(~joined))
    return np.bincount(group, x) / np.bincount(group), group[rank]
