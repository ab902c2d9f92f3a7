"""Densities from weighted draws. Smoothing never carries mass across a bound."""

import math

import numpy as np

from bayesgui.inference.quadrature.marginal import mean_and_sd
from bayesgui.inference.sampling.replicates import error_of_sum, moment_errors
from bayesgui.inference.summaries.distribution import (
    CORE,
    EVEN_WIDTHS,
    Distribution,
    Span,
    finest_width,
    subdivided,
)
from bayesgui.model.formula.expression import Array

BINS, BINNED_SPAN, MOST_SPANS = 600, 4, 10  # so many bins for each such span of asinh
SLIGHT = 1e-3  # of the mean weight: a lighter draw does not extend the table
REACHED = 0.05  # of the scale: draws this near a bound have reached it
KERNEL_REACH = 3.5  # sds
BANDWIDTHS = [2 * 1.7**k for k in range(8)]  # those tried, in bins
AS_GOOD = 1.04  # noise alone moves a misfit by a few per cent, so the smoothest within this wins
PLANE_BANDWIDTHS = (0.6, 0.9, 1.3, 1.8, 2.5)  # in cells
OVERSMOOTH = 1.15  # times the best of those, which suits the eye and the faint outer contours


def sampled_distribution(values: Array, weights: Array, bounds: Span, moments: int) -> Distribution:
    mean, sd = mean_and_sd(values, weights, moments)
    chosen = values[np.searchsorted(weights.cumsum(), np.linspace(0.0005, 0.9995, 1000))]
    low, middle, high = np.quantile(chosen, CORE)
    scale = EVEN_WIDTHS * (
        finest_width(low, middle, high) or np.ptp(values) or 1e-12 * abs(middle) or 1e-12
    )
    # Even bins in asinh, so that heavy tails cost few. They end at a bound if the draws reach it.
    held = values[weights > SLIGHT / weights.size]
    ends = [
        b if abs(b - e) < REACHED * scale else e
        for b, e in zip(bounds, (held.min(), held.max()), strict=True)
    ]
    first, last = np.arcsinh((np.array(ends) - middle) / scale)
    # A tail over many decades must not starve the bulk of bins.
    bins = int(BINS * np.clip(np.nan_to_num(last - first) / BINNED_SPAN, 1, MOST_SPANS))
    knots = np.linspace(first, max(last, first + 1e-9), bins + 1)
    cells = bin_numbers(np.arcsinh((values - middle) / scale), knots)
    halves = np.array([np.bincount(cells[k::2], weights[k::2], bins) for k in (0, 1)], float)
    mass = halves.sum(axis=0)
    stretch = np.cosh((knots[1:] + knots[:-1]) / 2)
    smooth = _smoothed(mass / stretch, _bandwidth(halves, stretch))
    smooth = np.concatenate([smooth[:1], (smooth[1:] + smooth[:-1]) / 2, smooth[-1:]])
    x = middle + scale * np.sinh(knots)
    x[0], x[-1] = ends[0], max(ends[1], x[-2])
    density = smooth / (scale * (knots[1] - knots[0]))
    cumulative = np.concatenate([[0], mass.cumsum()]) / mass.sum()
    table = subdivided((x, density, cumulative), values, weights)
    reach = 3 * max(scale, 1.5 * (high - low))
    deviations = np.clip(values - middle, -reach, reach) if sd is None else values - (mean or 0)
    error = math.sqrt(float((weights * deviations) @ (weights * deviations)))
    return Distribution(*table, mean, sd, bounds, error)


def sampling_errors(
    values: Array, weights: Array, probability: float
) -> tuple[float, float, float]:
    """The errors of the mean, the sd and one quantile, for a sampler to tell when to stop."""
    order = np.argsort(values)
    below = weights[order].cumsum()

    def quantile(share: float) -> float:
        return float(values[order[min(int(np.searchsorted(below, share)), order.size - 1)]])

    # Woodruff's way: the error of the probability below it, carried back to the values.
    step = 2 * error_of_sum(weights * ((values <= quantile(probability)) - probability))
    spread = quantile(probability + step) - quantile(max(probability - step, probability / 100))
    return *moment_errors(values, weights), spread / 4


def sampled_plane(
    x: Array, y: Array, weights: Array, edges: tuple[Array, Array]
) -> tuple[Array, Array]:
    """The mass in each cell, and that smoothed: reflected at the edges, so none leaks out."""
    inside = (x >= edges[0][0]) & (x <= edges[0][-1]) & (y >= edges[1][0]) & (y <= edges[1][-1])
    size = edges[0].size - 1
    cells = bin_numbers(x, edges[0]) * size + bin_numbers(y, edges[1])
    halves = [
        np.bincount(cells[k::2], (weights * inside)[k::2], size * size).reshape(size, size)
        for k in (0, 1)
    ]
    index = np.arange(size) + 0.5
    gaps = np.array([index[:, None] - mirror for mirror in (index, -index, 2 * size - index)])

    def blur(width: float) -> Array:
        kernel = np.exp(-0.5 * (gaps / width) ** 2).sum(axis=0)
        return np.asarray(kernel / kernel.sum(axis=0))

    def misfit(kernel: Array) -> float:
        return float(((kernel @ halves[0] @ kernel.T - halves[1]) ** 2).sum())

    kernel = blur(OVERSMOOTH * min(PLANE_BANDWIDTHS, key=lambda width: misfit(blur(width))))
    mass = np.asarray(halves[0] + halves[1], dtype=float)
    return mass, kernel @ mass @ kernel.T


def bin_numbers(values: Array, edges: Array) -> np.ndarray:
    place = (values - edges[0]) * ((edges.size - 1) / (edges[-1] - edges[0]))
    return np.asarray(np.clip(place, 0, edges.size - 2).astype(np.intp))


def _bandwidth(halves: Array, stretch: Array) -> float:
    """In bins: that with which each half of the draws best predicts the other."""

    def misfit(width: float) -> float:
        return float(((stretch * _smoothed(halves[0] / stretch, width) - halves[1]) ** 2).sum())

    misfits = np.array([misfit(width) for width in BANDWIDTHS])
    return BANDWIDTHS[int(np.flatnonzero(misfits <= AS_GOOD * misfits.min() + 1e-300)[-1])]


def _smoothed(mass: Array, width: float) -> Array:
    """A local straight line, which unlike a plain average is unbiased at the ends.

    Jones, Stat. Comput. 3, 135 (1993).
    """
    offsets = np.arange(-math.ceil(KERNEL_REACH * width), math.ceil(KERNEL_REACH * width) + 1)
    kernel, ones = np.exp(-0.5 * (offsets / width) ** 2), np.ones(mass.size)
    s0, s1, s2 = (np.correlate(ones, kernel * offsets**k, "same") for k in range(3))
    t0, t1 = (np.correlate(mass, kernel * offsets**k, "same") for k in range(2))
    return np.asarray(np.maximum((s2 * t0 - s1 * t1) / (s0 * s2 - s1 * s1), 0))
