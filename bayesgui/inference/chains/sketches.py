"""The marginals of many parameters at once.

A smooth hump's quantiles are a polynomial in the normal score. Fitting that takes a tenth of the
time of smoothing a histogram, and its Monte Carlo errors follow from the effective draws.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from bayesgui.inference.chains.diagnostics import normal_scores
from bayesgui.inference.sampling.replicates import moment_errors
from bayesgui.inference.summaries.distribution import Distribution, Span
from bayesgui.inference.summaries.halves import Halves
from bayesgui.model.formula.expression import Array

DEGREE, FITTED, REACH = 5, 3.2, 4.6  # of the polynomial; the scores it is fitted to, and drawn to
BENDS = (0, 3)  # further terms that shape the middle alone, as a mixture of scales needs
PLACES, KNOTS = 129, 231
STRAYS = 1.7  # Kolmogorov's statistic, beyond which the polynomial does not fit
CLEAR = 0.15  # of the greatest density: more than this beside a bound needs the histogram
MODE_NOISE, END_NOISE = (
    3.2,
    1.15,
)  # of the mode, in errors of the mean; of an end, in its quantile's
_SCORES = np.linspace(-REACH, REACH, KNOTS)
_BELL = np.exp(-(_SCORES**2) / 2) / math.sqrt(math.tau)
_BELOW = np.array([0, *(math.erfc(-z / math.sqrt(2)) / 2 for z in _SCORES[1:-1]), 1])


@dataclass(frozen=True)
class Sketch(Distribution):
    effective: float = math.inf
    bends: int = 0

    def error_at(self, value: float) -> float:
        if not self.x[0] < value < self.x[-1]:
            return 0.0
        below, density = (
            float(np.interp(value, self.x, y)) for y in (self.cumulative, self.density)
        )
        return math.sqrt(below * (1 - below) / self.effective) / density

    @cached_property
    def mode_error(self) -> float:
        return MODE_NOISE * (1 + self.bends / 3) * self.width / math.sqrt(self.effective)

    @cached_property
    def mode_errors(self) -> list[float]:
        return [self.mode_error]

    @cached_property
    def modes(self) -> list[float]:
        return [self.mode]

    def _end_errors(self, level: float, piece: Span) -> list[float]:
        return [END_NOISE * self.error_at(end) for end in piece]

    @cached_property
    def _noise(self) -> float:
        return 0.5 / math.sqrt(self.effective)


def sketched(values: Array, bounds: Span, effective: float, checked: bool = True) -> Sketch | None:
    """Of equal draws. None if they are not one smooth hump, clear of the bounds."""
    rising = np.sort(values)
    for bends in BENDS if checked else BENDS[:1]:
        if table := _table(rising, bounds, effective if checked else 0, bends):
            x, density = table
            error, sd_error = moment_errors(values, np.full(values.size, 1 / values.size))
            halves = Halves(sd_error, _BELOW[None], density[None].copy)
            mean, sd = float(values.mean()), float(values.std())
            return Sketch(x, density, _BELOW, mean, sd, bounds, error, halves, effective, bends)
    return None


def _table(rising: Array, bounds: Span, effective: float, bends: int) -> tuple[Array, Array] | None:
    """The knots and the density. With no `effective` draws, any rising curve will do."""
    (low, high), (ranks, fit, curve, slopes, allowed) = bounds, _plan(rising.size, bends)
    u = rising[ranks]
    if bounded := math.isfinite(low) or math.isfinite(high):
        u = np.log((u - low if low > -math.inf else 1) / (high - u if high < math.inf else 1))
    middle = u[u.size // 2]
    terms = fit @ (u - middle)
    x, slope = curve @ terms + middle, slopes @ terms
    stray = np.abs(np.interp(u, x, _BELOW) - (ranks + 0.5) / rising.size)
    if not ((slope > 0).all() and (stray * math.sqrt(effective) < allowed).all()):
        return None
    if bounded and math.isinf(high - low):
        gap = np.exp(x if low > -math.inf else -x)
        x, slope = low + gap if low > -math.inf else high - gap, slope * gap
    elif bounded:
        share = 1 / (1 + np.exp(-x))
        x, slope = low + (high - low) * share, slope * (high - low) * share * (1 - share)
    density, edge = _BELL / slope, round(KNOTS * (REACH - FITTED) / (2 * REACH))
    rise = np.diff(density[edge:-edge]) > 0
    piled = max(density[: edge + 1].max(), density[-1 - edge :].max()) > CLEAR * density.max()
    if not (np.diff(x) > 0).all() or (effective and (piled or (rise[1:] > rise[:-1]).any())):
        return None
    return x, density


@lru_cache(maxsize=8)
def _plan(count: int, bends: int) -> tuple[np.ndarray, Array, Array, Array, Array]:
    """The ranks to fit; matrices for the fit, the curve and its slope; and how far it may stray."""

    def functions(z: Array) -> Array:
        powers = z[:, None] ** np.arange(DEGREE + 1 - bends // 3)
        return np.hstack([powers, np.tanh(z)[:, None] ** np.arange(1, bends + 1)])

    scores = normal_scores(count).astype(float)
    ranks = np.searchsorted(scores, np.linspace(-FITTED, FITTED, PLACES)).clip(0, count - 1)
    weights = np.exp(-(scores[ranks] ** 2) / 4)
    fit = np.linalg.pinv(functions(scores[ranks]) * weights[:, None]) * weights
    # Beyond the draws, it goes on straight.
    held = _SCORES.clip(-FITTED, FITTED)
    slopes = (functions(held + 1e-5) - functions(held - 1e-5)) / 2e-5
    below = (ranks + 0.5) / count
    allowed = STRAYS * np.minimum(1, 3 * np.sqrt(below * (1 - below)))
    return ranks, fit, functions(held) + slopes * (_SCORES - held)[:, None], slopes, allowed
