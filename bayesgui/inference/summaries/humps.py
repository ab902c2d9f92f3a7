"""Parting weighted draws into boxes that each hold one hump, by cuts along the parameters.

The density comes from slices of equal probability, so no hump is too narrow or too far away.
"""

import math
from itertools import pairwise

import numpy as np

from bayesgui.inference.summaries.distribution import Span
from bayesgui.model.formula.expression import Array

LEAST = 0.01  # of the probability: a hump with less is not listed
IN_A_SLICE = (30, 300)  # effective draws: few find small humps, and many find shallow dips
HEAVIEST = 8  # effective draws: a heavier one would make a hump by itself
FEWEST_SLICES, MOST_SLICES = 6, 500
DIP, NOISY_DIP = math.log(2), 7  # the least fall in the log density: outright, and in its errors
SHOULDER, FLOOR = 1 / 3, 1 / 10  # of a hump's top: the density at its width, and beyond its foot

Box = tuple[Array, Array]


def hump_boxes(
    points: Array, weights: Array, effective: float, along: list[int] | None = None
) -> list[Box]:
    """points: (P, d), worth `effective` independent draws. The weights sum to 1.

    Only the columns `along` are cut, if they are given.
    """
    if along is not None:
        some = hump_boxes(points[:, along], weights, effective)
        whole = np.zeros((len(some), 2, points.shape[1])) + np.array([[-np.inf], [np.inf]])
        whole[..., along] = np.reshape(some, (len(some), 2, len(along)))
        return [(low, high) for low, high in whole]
    d, weights = points.shape[1], np.minimum(weights, HEAVIEST / effective)
    pending, boxes = [(points, weights, np.full(d, -np.inf), np.full(d, np.inf))], []
    while pending:
        points, weights, low, high = pending.pop()
        if weights.sum() < LEAST:
            continue
        found = [_humps(values, weights, effective * weights.sum()) for values in points.T]
        k = max(range(d), key=lambda k: (len(found[k][0]) > 1, found[k][1]))
        if len(spans := found[k][0]) == 1:
            feet = np.array([each[0] for each, _ in found])
            boxes.append((np.maximum(low, feet[:, 0]), np.minimum(high, feet[:, 1])))
            continue
        for first, last in spans:
            inside, own = (points[:, k] >= first) & (points[:, k] < last), np.arange(d) == k
            box = (
                np.where(own, np.maximum(low, first), low),
                np.where(own, np.minimum(high, last), high),
            )
            pending.append((points[inside], weights[inside], *box))
    return boxes


def within(points: Array, box: Box) -> np.ndarray:
    return np.asarray(((points >= box[0]) & (points < box[1])).all(axis=1))


def _humps(values: Array, weights: Array, effective: float) -> tuple[list[Span], float]:
    """The span of each, and the depth of the deepest dip between them."""
    # Between repeated values, as on a mesh, the probability rises evenly.
    x, places = np.unique(values, return_inverse=True)
    mass = np.bincount(places, weights) / weights.sum()
    below = mass.cumsum() - mass / 2
    if x.size < FEWEST_SLICES:
        return [(-math.inf, math.inf)], 0.0
    squares = np.bincount(places, weights**2)
    noise = (squares.cumsum() - squares / 2) / weights.sum() ** 2
    # Draws that are not independent are worth fewer than their weights say.
    noise *= max(1 / (effective * noise[-1]), 1)
    counts = np.clip(effective / np.array(IN_A_SLICE), FEWEST_SLICES, MOST_SLICES)
    tried = [_sliced(x, below, noise, int(slices)) for slices in counts]
    edges, height, dips = next((each for each in tried if each[2]), tried[0])
    cuts = [-math.inf, *(_widest_gap(x, *edges[dip : dip + 2]) for dip in dips), math.inf]
    spans = []
    for (first, last), (low, high) in zip(
        pairwise([0, *dips, height.size]), pairwise(cuts), strict=True
    ):
        own = height[first:last]
        core = first + np.flatnonzero(own >= own.max() + math.log(SHOULDER))
        ends = edges[core[0]], edges[core[-1] + 1]
        middle, width = sum(ends) / 2, (ends[1] - ends[0]) / 2
        inside = (x >= low) & (x < high)
        lower, upper = (_foot(s * (x[inside] - middle) / width, mass[inside]) for s in (-1, 1))
        spans.append((max(low, middle - lower * width), min(high, middle + upper * width)))
    left, right = np.maximum.accumulate(height), np.maximum.accumulate(height[::-1])[::-1]
    return spans, float((np.minimum(left, right) - height)[dips].max(initial=0))


def _sliced(x: Array, below: Array, noise: Array, slices: int) -> tuple[Array, Array, list[int]]:
    """The slices' edges, their log densities, and which of them are dips.

    `below` is the probability up to each x, and `noise` its variance.
    """
    shares = np.linspace(below[0], below[-1], slices + 1)
    edges = np.interp(shares, below, x)
    height = -np.log(np.diff(edges))
    errors = np.sqrt(np.diff(np.interp(shares, below, noise))) * slices
    margin = np.maximum(DIP, NOISY_DIP * errors) / 2
    return edges, height, _dips(height - margin, height + margin)


def _dips(least: Array, most: Array) -> list[int]:
    """Of heights that lie between these: the lowest places between tops that are surely higher."""
    dips, top, bottom, place = [], -math.inf, math.inf, 0
    for index, (low, high) in enumerate(zip(least.tolist(), most.tolist(), strict=True)):
        if min(top, low) > bottom:
            dips.append(place)
            top, bottom = low, high
        elif low > top:
            top, bottom = low, high
        elif high < bottom:
            bottom, place = high, index
    return dips


def _widest_gap(x: Array, low: float, high: float) -> float:
    """Its middle, among the values that reach from `low` to `high`."""
    near = x[max(np.searchsorted(x, low, "right") - 1, 0) : np.searchsorted(x, high) + 1]
    widest = int(np.diff(near).argmax())
    return float(near[widest] + near[widest + 1]) / 2


def _foot(distances: Array, mass: Array) -> float:
    """In widths: where a hump's own tail gives way to a floor, or to lesser humps.

    Each doubling of the distance holds less of a tail than the last, and more of a floor.
    """
    outward = distances > 0
    shells = np.bincount(
        np.ceil(np.log2(np.maximum(distances[outward], 1))).astype(int), mass[outward], 1
    )
    for k in range(1, shells.size - 1):
        if shells[k] < FLOOR * shells[0] * 2 ** (k - 1) and shells[k] <= shells[k + 1]:
            return float(2**k)
    return math.inf
