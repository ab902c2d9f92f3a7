"""Where the data are taken. A design draws one column of so many rows, blind to the truth."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from benchmarks.survey.formulas import Array

Design = Callable[[Generator, int], Array]

_NIGHT = 0.06  # of a day: the scatter in the hour at which a star is seen


def even(low: float, high: float) -> Design:
    return lambda rng, rows: np.linspace(low, high, rows)


def scattered(low: float, high: float) -> Design:
    return lambda rng, rows: rng.uniform(low, high, rows)


def geometric(low: float, high: float) -> Design:
    return lambda rng, rows: np.geomspace(low, high, rows)


def bins(low: float, high: float) -> dict[str, Design]:
    """The columns of an even histogram."""

    def at(share: float) -> Design:
        return lambda rng, rows: low + (high - low) * (np.arange(rows) + share) / rows

    return {"x": at(0.5), "low": at(0), "high": at(1)}


def nights(span: int, first: float = 0) -> Design:
    return lambda rng, rows: first + rng.choice(span, rows, False) + rng.normal(0, _NIGHT, rows)


def doses(low: float, high: float) -> Design:
    """A dilution series in duplicate, with a control at zero."""
    return lambda rng, rows: np.repeat([0, *np.geomspace(low, high, (rows - 1) // 2)], 2)[:rows]


def whole(low: int, high: int) -> Design:
    return lambda rng, rows: rng.integers(low, high, rows, endpoint=True)
