"""The Monte Carlo error of anything that is read from a sampled table."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bayesgui.model.formula.expression import Array


@dataclass(frozen=True)
class Halves:
    """A sampled table again, from each of several halves of the draws.

    What is read from these scatters about the whole's value as that does about the truth.
    """

    sd_error: float
    cumulatives: Array
    densities: Callable[[], Array]  # slow, and seldom wanted


def scatter(values: list[Any], centre: float) -> float:
    return math.hypot(*(value - centre for value in values)) / math.sqrt(len(values) or 1)


def nearest_scatter(found: list[list[float]], centre: float) -> float:
    """Each half may have other modes, or other pieces of an interval, so its nearest is taken."""
    return scatter([min(abs(value - centre) for value in each) for each in found], 0)


def each_number(change: Callable[..., float], *nested: Any) -> Any:
    """`change` for each number in lists of lists that have one shape."""
    if isinstance(nested[0], list):
        return [each_number(change, *parts) for parts in zip(*nested, strict=True)]
    return None if nested[0] is None else change(*nested)
