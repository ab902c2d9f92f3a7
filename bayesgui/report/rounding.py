"""A distribution's numbers, each with the digits that it needs.

Two digits of the width serve most. A skewed or many-peaked distribution has detail far finer than
its width, so a number gets more wherever rounding would change the probability below it. A sampled
number otherwise has none beyond its own Monte Carlo error.
"""

import re
from collections.abc import Sequence

from bayesgui.inference.summaries.distribution import ONE_SIGMA, Distribution, Span, error_place
from bayesgui.model.sections import IntervalKind
from bayesgui.report.numbers import last_place, pattern, rounded

SLACK = 0.03  # the probability that rounding may carry a number across
MOST_MODES = 4
PLAIN = -6  # the last place of the smallest Monte Carlo error that is written out


def place_of(each: Distribution) -> int:
    """The last digit to print: the second of the spread."""
    return max(last_place(each.width), each.spike_place)


def error_text(*errors: float) -> str:
    """One figure is all that a Monte Carlo error is good for."""
    texts = []
    for error in errors if any(errors) else ():
        place = _rough_place(error) if error else 0
        # Its value is still in plain decimals where it alone would have a power of ten.
        texts.append(f"{error:.{-place}f}" if PLAIN <= place < 0 else rounded(error, place))
    return ", ".join(texts)


def value_text(each: Distribution, value: float, place: int | None = None) -> str:
    """A mode or a median: to `place`, or finer if it must be."""
    place = min(_error_places(each)) if place is None else place
    error = each.mode_error if each.halves and value == each.mode else each.error_at(value)
    return rounded(value, each.place_for(value, max(place, error_place(error)), SLACK))


def moment_texts(each: Distribution) -> tuple[str, str]:
    """The mean and the sd. A far tail can make them huge, and then three figures will do."""
    spread = each.sd or abs((each.mean or 0) - each.quantile(0.5))
    place = max(place_of(each), last_place(spread, 3)) if spread else place_of(each)
    return (
        rounded(each.mean, max(place, error_place(each.error))),
        rounded(each.sd, max(place, error_place(each.sd_error))),
    )


def modes_text(each: Distribution) -> str:
    """The most probable few, in that order, each rounded to its own width."""
    humps = each.humps[:MOST_MODES]
    places = [
        each.place_for(hump.mode, max(_rough_place(hump.width), each.spike_place), SLACK)
        for hump in humps
    ]
    return _each_to_its_place(", ".join(["{}"] * len(humps)), [h.mode for h in humps], places)


def modes_errors(each: Distribution) -> list[float]:
    """In the order of `modes_text`."""
    errors = dict(zip(each.modes, each.mode_errors, strict=True))
    return [errors[hump.mode] for hump in each.humps[:MOST_MODES]]


def has_error_bar(each: Distribution) -> bool:
    """Whether the sd describes the bulk, rather than a far tail."""
    return each.sd is not None and each.sd < 2 * each.width


def estimate_text(each: Distribution) -> tuple[str, str, float]:
    """The value with its errors, what those are, and its Monte Carlo error."""
    if each.mean is not None and each.sd is not None and has_error_bar(each):
        place = max(place_of(each), error_place(max(each.error, each.sd_error)))
        return pattern("{} ± {}", [each.mean, each.sd], place), "mean ± sd", each.error
    median, places = each.quantile(0.5), _error_places(each)
    error = each.error_at(median)
    places.insert(0, each.place_for(median, max(min(places), error_place(error)), SLACK))
    for k, probability in zip((2, 1), ONE_SIGMA, strict=True):
        places[k] = max(places[k], error_place(each.error_at(each.quantile(probability))))
    text = _each_to_its_place("{} +{} −{}", [median, *_errors(each)], places)
    return text, "median, central 68%", error


def limit_text(each: Distribution, value: float, level: float, place: int | None = None) -> str:
    """To `place`; by default, to three figures or more."""
    place = _limit_place(each, value) if place is None else place
    place = max(place, error_place(each.error_at(value)))
    return rounded(value, each.place_for(value, place, _slack(level)))


def supported_place(each: Distribution, limit: float) -> int:
    """As far as a limit's Monte Carlo error allows, for one who has paid for more draws."""
    usual, error = _limit_place(each, limit), each.error_at(limit)
    return min(usual, max(error_place(3 * error), each.spike_place)) if error else usual


def interval_text(
    each: Distribution,
    pieces: list[Span],
    kind: IntervalKind,
    level: float,
    place: int | None = None,
    rough: bool = False,
) -> str:
    """A `rough` text does not wait for the errors of a shortest interval."""
    if each.is_yes_or_no:
        return " or ".join(sorted({str(int(end > 0.5)) for piece in pieces for end in piece}))
    if kind == "upper":
        return f"< {limit_text(each, pieces[0][1], level, place)}"
    if kind == "lower":
        return f"> {limit_text(each, pieces[0][0], level, place)}"
    place = place_of(each) if place is None else place
    ends: list[float] = []
    places: list[int] = []
    for (low, high), errors in zip(pieces, end_errors(each, pieces, level, rough), strict=True):
        # Among several modes, the spread of the whole says nothing of one piece's.
        fine = max(last_place(high - low), each.spike_place) if each.modes[1:] else place
        own = _end_places(each, (low, high), min(place, fine), _slack(level), errors)
        # A gap too narrow to print is no gap.
        if ends and low - ends[-1] < 10.0 ** min(places[-1], own[0]) / 2:
            ends[-1], places[-1] = high, own[1]
        else:
            ends, places = [*ends, low, high], places + own
    text = _each_to_its_place(", ".join(["{} to {}"] * (len(ends) // 2)), ends, places)
    # A spike is one value.
    return re.sub(r"(?<![^ (])(\S+) to \1(?=$|[,)])", r"\1", text)


def end_errors(
    each: Distribution, pieces: list[Span], level: float, rough: bool = False
) -> list[list[float]]:
    """The Monte Carlo error of each end of each piece."""
    if each.halves and not rough and pieces == each.shortest(level):
        return list(each.errors(level)["shortest"])
    return [[each.error_at(end) for end in piece] for piece in pieces]


def between_text(each: Distribution, span: Span, symbol: str) -> str:
    """A dragged interval, as 1.0 < A < 2.0."""
    places = _end_places(each, span, place_of(each), SLACK / 3)
    return _each_to_its_place(f"{{}} < {symbol} < {{}}", list(span), places)


def _rough_place(spread: float) -> int:
    """Of its first figure, or of its second if the first is a 1."""
    return last_place(spread, 2 if f"{spread:.1e}" < "2" else 1)


def _limit_place(each: Distribution, value: float) -> int:
    usual = place_of(each)
    place = max(min(usual, last_place(abs(value), 3)), each.spike_place)
    # A limit that merely happens to lie near zero gains nothing from more figures.
    return max(place, usual - 1) if each.x[0] < 0 < each.x[-1] else place


def _errors(each: Distribution) -> list[float]:
    """From the median, up and down to the ends of the central 68%."""
    low, median, high = map(each.quantile, (0.1587, 0.5, 0.8413))
    return [high - median, median - low]


def _error_places(each: Distribution) -> list[int]:
    """A side much steeper than the other has digits of its own."""
    usual = place_of(each)
    steep = [error if 0 < error < each.width / 2 else 0 for error in _errors(each)]
    return [max(min(usual, last_place(2 * e)), each.spike_place) if e else usual for e in steep]


def _slack(level: float) -> float:
    return min(SLACK, level / 8, (1 - level) / 8)


def _end_places(
    each: Distribution, piece: Span, place: int, slack: float, errors: Sequence[float] = (0, 0)
) -> list[int]:
    """Never so coarse that the two ends meet."""
    places = [max(place, error_place(error)) for error in errors]
    if piece[0] < piece[1]:
        apart = max(last_place(piece[1] - piece[0], 1), each.spike_place)
        places = [min(own, apart) for own in places]
    return [each.place_for(end, own, slack) for end, own in zip(piece, places, strict=True)]


def _each_to_its_place(form: str, values: list[float], places: list[int]) -> str:
    """Numbers of like precision share their digits and their power of ten."""
    if max(places) - min(places) <= 1:
        return pattern(form, values, min(places))
    return form.format(*map(rounded, values, places))
