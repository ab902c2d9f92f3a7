"""One quantity's distribution as a fine table, and the intervals that are read from it."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bayesgui.inference.summaries.halves import Halves, each_number, nearest_scatter, scatter
from bayesgui.model.formula.expression import Array
from bayesgui.model.sections import IntervalKind

Span = tuple[float, float]
Table = tuple[Array, Array, Array]
ONE_SIGMA = (0.1587, 0.8413)  # a Gaussian's probability below -1 and 1 sd
CORE = (0.16, 0.5, 0.84)  # the quantiles that give a rough place and width
EVEN_WIDTHS = 3  # a table's knots are even within this many widths, and geometric beyond
_CROWDED, _KNOTS = 0.02, 60  # a cell with more probability gets this many knots more
_SPIKE = 0.1  # more probability than this in one cell of the table is not resolved
_LADDER = np.arange(33) / 32  # the heights tried, across a bracket on the threshold
_MOST_DIGITS = 14  # that a float can be trusted for
_TILT, _TIED = 2e-5, 1e-6  # relative densities: across a plateau, and between equal tops
_YES_OR_NO = 0.02  # how near its variance must be to p (1 - p)
_FIT_REACH, _FIT_POINTS, _FIT_DEGREE = 0.7, 8, 6  # in widths: the polynomial about the mode
_FLAT_TOP = 1e-3  # a smaller curvature, in widths, gives no error bar
_HUMP, _SAMPLED_HUMP = 0.01, 0.007  # the least mass of a mode, and of its part above the dip
_SLIVER = 1e-4  # of the smaller of an interval's mass and the rest: less is rounding
_NOISY_SLIVER = 0.02  # of its mass: the most that is put down to Monte Carlo noise
_SLACK = 0.01  # the probability that rounding to an error may carry a number across
_CLIFF = 0.05  # of the noise in a probability: how well the place of a cliff is known
_LEVEL = 0.05  # relative densities that are the same, but for noise
_RISEN = 1.3  # times the density at a dip, above which the mass of a sampled mode is counted
_DIP = 0.002  # the probability on each side of a dip whose draws must show it
_GAP, _NOISY_GAP = 0.02, 20  # the widest gap that is closed: in widths, and in Monte Carlo errors
_GAP_IN_PIECES = 2  # and in the lengths of the two pieces beside it
_EQUAL = 1e-3  # a difference between probabilities that is rounding

# What is drawn.
_BODY, _BEYOND_BODY = (0.05, 0.95), 0.8  # the tails are cut at this share of the body's length
_LONG_TAIL, _LONG_TAIL_REACH = 200, 12  # times the other's length: when to cut it, and where
_NEAR_BOUND, _MARGIN = 0.3, 0.06  # of the range: a bound that is taken in, or else the room left
_NARROW = 0.075  # of the range: a narrower hump gets points of its own
_TIP = 0.002  # the probability at each end that sets neither the height nor any point
_POLE_STEPS = 0.4 ** np.arange(4, 14)  # of the range: a pole falls off too fast for even steps
_FAITHFUL, _SHARPENINGS = 0.01, 10  # of the height: how near an outline keeps; and its tries
_POLE_HEIGHT = 20  # times the top of the plot, at which a pole is cut


class Hump(NamedTuple):
    mode: float
    probability: float
    width: float  # half its own central 68%


@dataclass(frozen=True)
class Distribution:
    """`x` rises, and `cumulative` runs from 0 to 1. A moment that does not exist is None."""

    x: Array
    density: Array
    cumulative: Array
    mean: float | None
    sd: float | None
    bounds: Span = (-math.inf, math.inf)
    error: float = 0.0  # the Monte Carlo error of the mean, if it was sampled
    halves: Halves | None = field(default=None, repr=False)
    _known: dict[float, list[Span]] = field(default_factory=dict, init=False, repr=False)
    _errors: dict[float, dict[str, Any]] = field(default_factory=dict, init=False, repr=False)

    @property
    def sd_error(self) -> float:
        return self.halves.sd_error if self.halves else 0.0

    def error_at(self, value: float) -> float:
        """The Monte Carlo error of the quantile that lies at `value`."""
        if not (self.halves and self.x[0] < value < self.x[-1]):
            return 0.0
        probability = np.interp(value, self.x, self.cumulative)
        return scatter([np.interp(probability, c, self.x) for c in self.halves.cumulatives], value)

    @property
    def is_yes_or_no(self) -> bool:
        """As step(s - 2) is. Nothing else from 0 to 1 has so large a variance."""
        if self.mean is None or not self.sd or self.x[0] < -0.01 or self.x[-1] > 1.01:
            return False
        return math.isclose(self.sd**2, self.mean * (1 - self.mean), rel_tol=_YES_OR_NO)

    @cached_property
    def spike_place(self) -> int:
        """The last digit to which a spike, such as that of max(s, 0) at zero, is placed."""
        heavy = np.diff(self.cumulative) > _SPIKE
        return error_place(10 * float(np.diff(self.x)[heavy].max(initial=0)))

    def place_for(self, value: float, place: int, slack: float) -> int:
        """`place`, or a finer one if rounding would carry `value` across `slack` of probability."""
        finest = error_place(abs(value)) - _MOST_DIGITS if math.isfinite(value) else place
        allowed, finest = slack, max(finest, self.spike_place)
        while place > finest:
            near = round(value, -place)
            vanished = near == 0 and not self.bounds[0] <= 0 <= self.bounds[1]
            if not (vanished or abs(self.probability(value, near)) > allowed):
                break
            # A number that needs digits of its own gets enough to be worth reading.
            place, allowed = place - 1, slack / 4
        return place

    def quantile(self, probability: float) -> float:
        return float(np.interp(probability, self.cumulative, self.x))

    def probability(self, low: float, high: float) -> float:
        below, above = np.interp((low, high), self.x, self.cumulative)
        return float(above - below)

    def density_at(self, x: Array) -> Array:
        return np.interp(x, self.x, self.density, left=0, right=0)

    def outline(self, span: Span, count: int = 120) -> tuple[Array, Array]:
        """Few points that trace the density faithfully: most even, the rest where the mass is."""
        low, high = max(span[0], self.x[0]), min(span[1], self.x[-1])
        by_mass = np.interp(np.linspace(_TIP, 1 - _TIP, count // 4), self.cumulative, self.x)
        narrow = self.width < _NARROW * (high - low)
        near = np.linspace(*self.extent(), narrow * count // 2)
        poles = [
            self.x[end] + sign * (high - low) * _POLE_STEPS
            for end, sign in ((0, 1), (-1, -1))
            if self.density[end] > 2 * self.top
        ]
        x = np.sort(np.concatenate([np.linspace(low, high, count * 3 // 4), by_mass, near, *poles]))
        x = self._sharpened(x[(x >= low) & (x <= high)])
        return x, np.minimum(self.density_at(x), _POLE_HEIGHT * self.top)

    def _sharpened(self, x: Array) -> Array:
        """With knots added where straight lines would miss a narrow peak or cut across a cliff."""
        if x.size < 2:
            return x
        within = slice(*np.searchsorted(self.x, x[[0, -1]]))
        knots, ceiling = self.x[within], _POLE_HEIGHT * self.top
        heights = np.minimum(self.density[within], ceiling)
        allowed = _FAITHFUL * np.maximum(heights, self.top)
        for _ in range(_SHARPENINGS):
            drawn = np.interp(knots, x, np.minimum(self.density_at(x), ceiling))
            misfit = np.abs(drawn - heights) / allowed
            if not misfit.max(initial=0) > 1:
                break
            x = np.union1d(x, knots[worst_between(np.unique(np.searchsorted(knots, x)), misfit, 1)])
        return x

    @cached_property
    def width(self) -> float:
        """Half the central 68% interval: a spread that exists even where the sd does not."""
        return (self.quantile(ONE_SIGMA[1]) - self.quantile(ONE_SIGMA[0])) / 2

    @cached_property
    def mode(self) -> float:
        top = int(np.argmax(self._ranking))
        for end in (0, -1):
            # Noise can put a sampled top just short of the bound.
            beside = self.halves and abs(self.cumulative[top] - self.cumulative[end]) < 2 * _HUMP
            if (
                self._ranking[end] >= self._ranking[top] * (1 - (_LEVEL if beside else _TIED))
                and self.x[end] in self.bounds
            ):
                return float(self.x[end])
        if not 0 < top < self.x.size - 1:
            return float(self.x[top])
        left, _, right = (self.x[top - 1 : top + 2] - self.x[top]).tolist()
        fall_left, _, fall_right = (self._ranking[top] - self._ranking[top - 1 : top + 2]).tolist()
        divisor = right * fall_left - left * fall_right
        shift = (
            (right * (right * fall_left) - left * (left * fall_right)) / (2 * divisor)
            if divisor
            else 0
        )
        return float(self.x[top] + shift)

    @cached_property
    def curvature_sd(self) -> float | None:
        """The error bar of the Gaussian that matches this curve at its mode."""
        z = (self.x - self.mode) / self.width
        near = (np.abs(z) < _FIT_REACH) & (self.density > 0)
        if self.mode in self.bounds or self.halves or np.unique(z[near]).size < _FIT_POINTS:
            return None
        fit = np.polynomial.polynomial.polyfit(z[near], np.log(self.density[near]), _FIT_DEGREE)
        curvature = -2 * fit[2]
        return self.width / math.sqrt(curvature) if curvature > _FLAT_TOP else None

    def interval(self, kind: IntervalKind, level: float) -> list[Span]:
        if kind == "shortest":
            return self.shortest(level)
        if kind == "upper":
            return [(self.bounds[0], self.quantile(level))]
        if kind == "lower":
            return [(self.quantile(1 - level), self.bounds[1])]
        return [(self.quantile((1 - level) / 2), self.quantile((1 + level) / 2))]

    def shortest(self, level: float) -> list[Span]:
        if level not in self._known:
            self._known[level] = self._shortest(level)
        return self._known[level]

    def _shortest(self, level: float) -> list[Span]:
        """Everything above the density that holds `level`: in pieces, for several modes.

        Hyndman, Am. Stat. 50, 120 (1996).
        """
        ranking, mass = self._ranking, np.diff(self.cumulative)
        low, high = np.minimum(ranking[1:], ranking[:-1]), np.maximum(ranking[1:], ranking[:-1])
        # Putting each cell wholly at its lower density, or at its higher, brackets the threshold.
        bracket = []
        for height in (low, high):
            order = np.argsort(height, kind="stable")
            rank = min(int(np.searchsorted(mass[order].cumsum(), 1 - level)), mass.size - 1)
            bracket.append(height[order[rank]])
        heights = bracket[0] + (bracket[1] - bracket[0]) * _LADDER
        crossed = (high > heights[0]) & (low < heights[-1])
        share = (heights[:, None] - low[crossed]) / np.maximum((high - low)[crossed], 1e-300)
        left_out = mass[high <= heights[0]].sum() + np.clip(share, 0, 1) @ mass[crossed]
        threshold = np.interp(1 - level, left_out, heights)
        inside = ranking >= threshold
        cells = np.flatnonzero(inside[1:] != inside[:-1])
        fraction = (threshold - ranking[cells]) / (ranking[cells + 1] - ranking[cells])
        ends = (self.x[cells] + fraction * (self.x[cells + 1] - self.x[cells])).tolist()
        ends = [float(self.x[0])] * int(inside[0]) + ends + [float(self.x[-1])] * int(inside[-1])
        pieces = list(zip(ends[::2], ends[1::2], strict=True))
        return self._tidied(self._gathered(pieces, threshold) if self.halves else pieces, level)

    @cached_property
    def modes(self) -> list[float]:
        """The tops of the humps, the highest first."""
        return [hump.mode for hump in self._humps]

    @cached_property
    def humps(self) -> list[Hump]:
        """The most probable first, and in rising order where they are equal but for noise."""
        left, ordered = sorted(self._humps), []
        while left:
            least = max(hump.probability for hump in left) - 3 * self._noise - _EQUAL
            ordered.append(next(hump for hump in left if hump.probability >= least))
            left.remove(ordered[-1])
        return ordered

    @cached_property
    def _humps(self) -> list[Hump]:
        """Highest first: those that hold 1% or more, parted by dips to under half."""
        rise = np.diff(self._ranking) > 0
        dips = np.flatnonzero(rise[1:] & ~rise[:-1]) + 1
        dips = dips[np.abs(self.cumulative[dips] - 0.5) < 0.5 - _HUMP]
        edges, left, seen = [0], 0.0, 0
        right = np.maximum.accumulate(self.density[::-1])[::-1]
        for dip in dips.tolist():
            left, seen = max(left, self.density[seen:dip].max()), dip
            deep = self.density[dip] < min(left, right[dip]) / 2
            apart = self.cumulative[dip] > self.cumulative[edges[-1]] + _HUMP
            if deep and apart and self._is_beyond_noise(edges[-1], dip):
                edges.append(dip)
                left = 0.0
        if len(edges) == 1:
            return [Hump(self.mode, 1.0, self.width)]
        found = []
        for a, b in pairwise([*edges, self.x.size]):
            top, below = a + int(self.density[a:b].argmax()), self.cumulative[a]
            mass = float(self.cumulative[min(b, self.x.size - 1)] - below)
            low, high = (self.quantile(below + mass * share) for share in ONE_SIGMA)
            found.append((self.density[top], Hump(float(self.x[top]), mass, (high - low) / 2)))
        return [hump for _, hump in sorted(found, key=lambda each: -each[0])]

    def extent(self, tail: float = 3e-4) -> Span:
        """A range worth drawing: out to `tail`, but not far along a heavy one; a near bound too."""
        core = self.quantile(_BODY[0]), self.quantile(_BODY[1])
        low = max(self.quantile(tail), core[0] - _BEYOND_BODY * (core[1] - core[0]))
        high = min(self.quantile(1 - tail), core[1] + _BEYOND_BODY * (core[1] - core[0]))
        median = self.quantile(0.5)
        steep = min(median - core[0], core[1] - median)
        # One hump with a very long tail would be drawn as a line against the axis.
        hump = high - low > _LONG_TAIL * steep > 0 and core[0] < self.mode < core[1]
        if hump and len(self.modes) == 1:
            reach = _LONG_TAIL_REACH * steep
            low, high = max(low, median - reach), min(high, median + reach)
        room = (high - low) or 1e-6 * abs(low) or 1.0
        return (
            self.bounds[0] if low - self.bounds[0] < _NEAR_BOUND * room else low - _MARGIN * room,
            self.bounds[1] if self.bounds[1] - high < _NEAR_BOUND * room else high + _MARGIN * room,
        )

    @cached_property
    def top(self) -> float:
        """The greatest density worth drawing: a pole runs off the plot."""
        typical = np.interp(np.linspace(0.01, 0.99, 50), self.cumulative, self.density)
        body = self.density[(self.cumulative > _TIP) & (self.cumulative < 1 - _TIP)]
        return float(min(body.max(initial=typical.max()), 3 * np.sort(typical)[35]))

    def summary(self, level: float) -> dict[str, Any]:
        """Each number is rounded to its own Monte Carlo error, if it has one."""
        exact = self._exact(level)
        if not self.halves:
            return exact
        errors = self.errors(level)
        return {
            key: each_number(
                self.rounded if key not in ("mean", "sd") else _rounded, value, errors[key]
            )
            for key, value in exact.items()
        }

    def errors(self, level: float) -> dict[str, Any]:
        """The Monte Carlo error of each number in `summary`, under its key and in its shape."""
        if level not in self._errors:
            errors = {
                key: each_number(self.error_at, at) for key, at in self._quantiles(level).items()
            }
            self._errors[level] = {
                "mode": self.mode_error,
                "mean": None if self.mean is None else self.error,
                "sd": None if self.sd is None else self.sd_error,
                **errors,
                "shortest": [self._end_errors(level, piece) for piece in self.shortest(level)],
            }
        return self._errors[level]

    @cached_property
    def mode_error(self) -> float:
        return scatter([half.mode for half in self._halves], self.mode)

    @cached_property
    def mode_errors(self) -> list[float]:
        """Of each of `modes`, whichever of them is the highest."""
        errors = [nearest_scatter([half.modes for half in self._halves], at) for at in self.modes]
        # Each lies on a knot, and the halves may all agree on which.
        steps = np.interp(self.modes, self.x, np.gradient(self.x)) * bool(self.halves)
        return [max(e, step / math.sqrt(12)) for e, step in zip(errors, steps, strict=True)]

    def rounded(self, value: float, error: float) -> float:
        """To its error. One that is large because the value hops between peaks leaves it on one."""
        if not self.halves or value in self.bounds:
            return value
        place = max(error_place(error), self.spike_place)
        return round(value, -self.place_for(value, place, _SLACK))

    def _exact(self, level: float) -> dict[str, Any]:
        return {
            "mode": self.mode,
            "mean": self.mean,
            "sd": self.sd,
            **self._quantiles(level),
            "shortest": [list(piece) for piece in self.shortest(level)],
        }

    def _quantiles(self, level: float) -> dict[str, Any]:
        wanted = (0.5, level, 1 - level, (1 - level) / 2, (1 + level) / 2)
        median, upper, lower, *central = np.interp(wanted, self.cumulative, self.x).tolist()
        return {"median": median, "upper": upper, "lower": lower, "central": central}

    def _end_errors(self, level: float, piece: Span) -> list[float]:
        errors = []
        for side, end in enumerate(piece):
            ends = [[other[side] for other in half.shortest(level)] for half in self._halves]
            error = nearest_scatter(ends, end)
            # The halves share their knots, and so agree far too well on where a cliff is.
            cliff = _CLIFF * self._noise * (piece[1] - piece[0]) * (end not in self.bounds)
            errors.append(cliff if error < cliff / 100 else error)
        return errors

    @cached_property
    def _halves(self) -> list["Distribution"]:
        if not self.halves:
            return []
        tables = zip(self.halves.densities(), self.halves.cumulatives, strict=True)
        return [replace(self, density=density, cumulative=below) for density, below in tables]

    @cached_property
    def _noise(self) -> float:
        """The Monte Carlo error of a probability, where it is greatest."""
        if not self.halves:
            return 0.0
        return math.sqrt(((self.halves.cumulatives - self.cumulative) ** 2).mean(axis=0).max())

    @cached_property
    def _ranking(self) -> Array:
        """The density, tilted by a hair toward the median so that a plateau has one top."""
        return self.density * (1 - _TILT * np.abs(self.cumulative - 0.5))

    def _is_beyond_noise(self, start: int, dip: int) -> bool:
        """Whether a sampled density has real mass above the dip's level, on both sides."""
        if not self.halves:
            return True
        low, high = (self.quantile(self.cumulative[dip] + step) for step in (-_DIP, _DIP))
        floor = max(self.density[dip], 2 * _DIP / (high - low or math.inf))
        share = np.maximum(1 - _RISEN * floor / (self.density[1:] + 1e-300), 0)
        above = share * np.diff(self.cumulative)
        return bool(min(above[start:dip].sum(), above[dip:].sum()) > _SAMPLED_HUMP)

    def _gathered(self, pieces: list[Span], threshold: float) -> list[Span]:
        """On a plateau, noise alone chooses what is in. Such pieces slide up to a neighbour."""

        def level(low: float, high: float) -> bool:
            within = self.density[slice(*np.searchsorted(self.x, (low, high)))]
            return within.size > 0 and bool(np.abs(within - threshold).max() < _LEVEL * threshold)

        def moved(end: float, probability: float) -> float:
            return self.quantile(self.probability(-math.inf, end) + probability)

        gathered = pieces[:1]
        for low, high in pieces[1:]:
            first, last = gathered[-1]
            if level(last, high):
                gathered[-1] = first, moved(last, self.probability(low, high))
            elif level(first, low):
                gathered[-1] = moved(low, -self.probability(first, last)), high
            else:
                gathered.append((low, high))
        return gathered

    def _tidied(self, pieces: list[Span], level: float) -> list[Span]:
        """Without the slivers and gaps that hold too little to be more than rounding."""
        noise = 2 * self._noise
        least = _SLIVER * min(level, 1 - level) + min(noise, _NOISY_SLIVER * level)
        tidy = pieces[:1]
        for low, high in pieces[1:]:
            first, last = tidy[-1]
            widest = min(
                (_GAP + _NOISY_GAP * noise) * self.width,
                _GAP_IN_PIECES * (last - first + high - low),
            )
            if self.probability(last, low) < least and low - last < widest:
                tidy[-1] = (tidy[-1][0], high)
            else:
                tidy.append((low, high))
        return [p for p in tidy if len(tidy) == 1 or self.probability(*p) >= least] or tidy


def error_place(error: float) -> int:
    return math.floor(math.log10(error)) if error > 0 else -300


def _rounded(value: float, error: float) -> float:
    return round(value, -error_place(error)) if error else value


def worst_between(kept: np.ndarray, misfit: Array, allowed: Array | float) -> np.ndarray:
    """Between each two rising indices, that of the greatest misfit, if it is too great."""
    greatest = np.maximum.reduceat(misfit[: kept[-1]], kept[:-1])
    wanted = np.repeat(np.where(greatest > allowed, greatest, np.nan), np.diff(kept))
    return np.asarray(kept[0] + np.flatnonzero(misfit[kept[0] : kept[-1]] == wanted))


def subdivided(table: Table, values: Array, mass: Array) -> Table:
    """x, density and cumulative, with more knots in any cell that holds much of the mass.

    Beside a pole, such as exp(4m) has at zero, the tail quantiles would all share one cell.
    `values` and `mass` are the points that the table was made from.
    """
    x, density, cumulative = table
    crowded = np.flatnonzero(np.diff(cumulative) > _CROWDED)
    for cell in crowded[::-1].tolist():
        inside = (values > x[cell]) & (values < x[cell + 1])
        knots, places = np.unique(values[inside], return_inverse=True)
        if knots.size < _KNOTS or mass[inside].sum() < 0.9 * np.diff(cumulative)[cell]:
            continue  # a spike
        below = np.bincount(places, mass[inside]).cumsum()
        kept = np.unique(np.searchsorted(below, below[-1] * np.geomspace(1e-4, 0.97, _KNOTS)))
        shares = np.interp(below[kept], (0, below[-1]), cumulative[cell : cell + 2])
        density = np.insert(density, cell + 1, np.interp(knots[kept], x, density))
        x, cumulative = np.insert(x, cell + 1, knots[kept]), np.insert(cumulative, cell + 1, shares)
    return x, density, cumulative


def finest_width(low: float, middle: float, high: float) -> float:
    """From the 16%, 50% and 84% points: the width, or less if one side is far the steeper."""
    width = (high - low) / 2
    return min(width, max(3 * min(middle - low, high - middle), 1e-6 * width))
