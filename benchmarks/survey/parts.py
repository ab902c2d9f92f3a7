"""Pieces that many families share."""

import math
from collections.abc import Callable

import numpy as np

from benchmarks.survey.formulas import Array
from benchmarks.survey.noises import Noise, gaussian
from benchmarks.survey.priors import Flat, Normal

PHASE = Flat(0, 2 * math.pi)
UNKNOWN = gaussian("s")


def known(low: float, high: float) -> Noise:
    return gaussian(errors=(low, high))


def line(label: object, width: object) -> str:
    return f"A{label}*exp(-(x - m{label})^2/(2*{width}^2))"


def each(names: str, prior: Flat | Normal) -> dict[str, Flat | Normal]:
    return dict.fromkeys(names.split(), prior)


def reaching(low: float, high: float) -> Callable[[Array], bool]:
    return lambda y: low < np.abs(y).max() < high


def shows_a_feature(y: Array) -> bool:
    """Neighbours are more alike than noise would make them, and the two ends are level."""
    return np.diff(y).var() < y.var() and abs(y[0] - y[-1]) < np.ptp(y) / 2
