"""From values to places along an axis, and round ticks for it."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from bayesgui.figures.figure import Axis, Numbers
from bayesgui.model.formula.expression import Array
from bayesgui.report.numbers import MINUS, power_of_ten, rounded

_LABEL_PITCH = 1.0  # ems
_SLANTED_PITCH = 1.5
LONGEST_LABEL = 20  # characters, unless there is room for more


def fraction(axis: Axis, values: Numbers | float) -> Array:
    """0 at the axis's start and 1 at its end, reckoned in doubles so that 1e8 + 0.1 survives."""
    (low, high), array = axis.range, np.asarray(values, dtype=float)
    with np.errstate(all="ignore"):
        if axis.log:
            place = np.log(np.maximum(array, 1e-300) / low) / math.log(high / low)
        else:
            place = (array - low) / (high - low)
    return np.asarray(np.minimum(np.maximum(place, -20), 21))


def value_at(axis: Axis, place: float) -> float:
    low, high = axis.range
    if axis.log:
        return math.exp(min(max(math.log(low) + place * math.log(high / low), -300), 300))
    return float(low + (high - low) * place)


@dataclass(frozen=True)
class Ticks:
    """The title carries any offset and power of ten that the labels leave out."""

    places: tuple[float, ...]
    labels: tuple[str, ...]
    title: str
    slanted: bool = False


@lru_cache(maxsize=256)
def ticks(axis: Axis, length: int, upright: bool, longest: int = LONGEST_LABEL) -> Ticks:
    """`length` is in ems."""
    if not axis.ticks:
        return Ticks((), (), axis.title)
    if axis.labels:
        return _label_ticks(axis, length, upright, longest)
    low, high = axis.range
    if axis.log and high > 8 * low:
        return _log_ticks(axis, length / (2.2 if upright else 3.6))
    step = 10.0 ** math.floor(math.log10((high - low) / max(length, 1)))
    made = _linear_ticks(axis, step)
    for factor in (2, 5, 10, 20, 50, 100, 200, 500):
        need = 2.6 if upright else 1.7 + 0.62 * max(map(len, made.labels), default=0)
        wider = _linear_ticks(axis, step * factor)
        if (len(made.places) <= 10 and length / max(len(made.places), 1) >= need) or len(
            wider.places
        ) < 2:
            break
        made = wider
    return made


def slanted_ticks(axis: Axis, length: int, longest: int) -> Ticks | None:
    """For labels that have no room side by side, if they have it at a slant."""
    if not axis.labels or ticks(axis, length, False).labels:
        return None
    made = ticks(axis, int(length / _SLANTED_PITCH), True, longest)
    return replace(made, slanted=True) if made.labels else None


def _label_ticks(axis: Axis, length: int, upright: bool, longest: int) -> Ticks:
    """All the labels in view, or none: a few would say nothing of the rest, unless they count."""
    low, high = axis.range
    places = range(max(math.ceil(low), 1), min(math.floor(high), len(axis.labels)) + 1)
    labels = tuple(_shortened(axis.labels[place - 1], longest) for place in places)
    need = _LABEL_PITCH if upright else 0.7 + 0.58 * max(map(len, labels), default=0)
    if need * (high - low) <= length:
        return Ticks(tuple(fraction(axis, places).tolist()), labels, axis.title)
    if all(label == str(place) for place, label in enumerate(axis.labels, 1)):
        return ticks(replace(axis, labels=(), whole=True), length, upright)
    return Ticks((), (), axis.title)


def _shortened(label: str, longest: int) -> str:
    """Labels that start alike often differ at the end."""
    label, half = " ".join(label.split()), longest // 2
    return label if len(label) <= longest else f"{label[:half]}…{label[1 - half :]}"


def _linear_ticks(axis: Axis, step: float) -> Ticks:
    (low, high), title = axis.range, axis.title
    step = max(step, 1) if axis.whole and high - low >= 2 else step
    offset, unit = 0.0, 10.0 ** math.ceil(math.log10(high - low))
    if max(abs(low), abs(high)) > 2e4 * (high - low):
        offset = round((low + high) / 2 / unit) * unit
        title += f" {MINUS if offset > 0 else '+'} {abs(offset):.15g}"
    first, last = math.ceil((low - offset) / step - 1e-6), math.floor((high - offset) / step + 1e-6)
    values = np.arange(first, last + 1) * step
    power = math.floor(math.log10(max(abs(low - offset), abs(high - offset))))
    if -3 <= power < 5:
        power = 0
    else:
        title = (f"({title})" if offset else title) + f" / {power_of_ten(power)}"
    place = min(math.floor(math.log10(step) + 1e-9) - power, 0)
    labels = tuple(f"{v / 10.0**power:.{-place}f}".replace("-", MINUS) for v in values)
    return Ticks(tuple(fraction(axis, values + offset).tolist()), labels, title)


def _log_ticks(axis: Axis, room: float) -> Ticks:
    low, high = (math.log10(end) for end in axis.range)
    multiples = (1, 2, 5) if 3 * (high - low) < room else (1,)
    powers = range(math.floor(low), math.ceil(high) + 1, math.ceil((high - low) / max(room, 1)))
    pairs = [(m, p) for p in powers for m in multiples if low <= p + math.log10(m) <= high]
    plain = low > -4 and high < 5
    labels = tuple(
        rounded(m * 10.0**p, min(p, 0)) if plain else (f"{m}×" if m > 1 else "") + power_of_ten(p)
        for m, p in pairs
    )
    return Ticks(
        tuple(fraction(axis, [m * 10.0**p for m, p in pairs]).tolist()), labels, axis.title
    )
