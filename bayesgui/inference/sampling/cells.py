"""Cells for a histogram of weighted draws, that are narrow wherever the draws show detail."""

import numpy as np

from bayesgui.inference.summaries.distribution import Span, worst_between
from bayesgui.model.formula.expression import Array

SHARES = 128  # cells to begin with, each with an equal share of the mass and the draws together
BY_MASS = 0.7  # of that share
LEAST = 6  # effective draws in a cell
BLOCK = 32  # draws whose effective number is counted together
MOST_PLACES = 4000  # that are looked at for a split
GRADING = 0.25  # how much wider than its neighbour a cell may be
SPLITS, UNEVEN = 4, 2.2  # rounds of splitting, and the Kolmogorov statistic that calls for one
REACHED = 3  # outer cells: a bound within so many has been reached
SPIKE_WIDTH = 1e-4  # of the spread: given to a value that many draws share


def cell_edges(values: Array, weights: Array, bounds: Span) -> tuple[Array, Array]:
    """For rising `values`: the edges, and the left ones of the cells that are spikes."""
    mass = np.concatenate([[0], weights.cumsum()])
    blocks = np.append(np.arange(0, values.size, BLOCK), values.size)
    effective = np.diff(mass[blocks]) ** 2 / np.add.reduceat(weights**2, blocks[:-1])
    counts = np.concatenate([[0], effective.clip(1, BLOCK).cumsum()])
    # An edge can be at any of these draws, so no cell is left with too few.
    steps = max(int(counts[-1] / LEAST), 1)
    ranks = np.interp(np.linspace(0, counts[-1], steps + 1), counts, blocks).astype(np.intp)
    places, below = values[np.minimum(ranks, values.size - 1)], mass[ranks]
    share = BY_MASS * below / mass[-1] + (1 - BY_MASS) * np.linspace(0, 1, steps + 1)
    chosen = _joined(np.searchsorted(share, np.linspace(0, share[-1], SHARES + 1)))
    spikes = np.unique(places[chosen][1:][np.diff(places[chosen]) == 0])
    if places[0] < places[-1]:
        chosen = _graded(_split(chosen, places, below), places)
    spread = np.ptp(places[np.searchsorted(below, mass[-1] * np.array([0.01, 0.99]))])
    width = SPIKE_WIDTH * (spread or places[-1] - places[0] or 1e-8 * abs(places[0]) or 1e-8)
    ends = np.maximum(spikes + width, np.nextafter(spikes, np.inf))
    edges = np.unique(places[chosen])
    inside = ((edges[:, None] > spikes) & (edges[:, None] < ends)).any(axis=1)
    edges = np.unique(np.concatenate([edges[~inside], spikes, ends]))
    for end, inner in ((0, 1), (-1, -2)):
        if abs(bounds[end] - edges[end]) < REACHED * abs(edges[inner] - edges[end]):
            edges[end] = bounds[end]
    return edges, spikes


def _joined(*indices: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.bincount(np.concatenate(indices)))


def _split(chosen: np.ndarray, places: Array, below: Array) -> np.ndarray:
    """Cells that are far from evenly filled are split, which finds cliffs and faint peaks."""
    tried = _joined(chosen, np.arange(0, places.size, 1 + places.size // MOST_PLACES))
    x, mass, kept = places[tried], below[tried], np.searchsorted(tried, chosen)
    for _ in range(SPLITS):
        noise = np.diff(mass[kept]) / np.sqrt(LEAST * np.diff(tried[kept]))
        misfit = np.abs(mass - np.interp(x, x[kept], mass[kept]))
        worst = worst_between(kept, misfit, UNEVEN * noise)
        if not worst.size:
            break
        kept = _joined(kept, worst)
    return tried[kept]


def _graded(chosen: np.ndarray, places: Array) -> np.ndarray:
    """With more edges in the tails of each peak, so that cells widen gradually."""
    x = np.unique(places[chosen])
    widths = np.diff(x)
    # The width allowed at each edge, by the cells on its left and by those on its right.
    lean = GRADING * (x - x[x.size // 2])
    left = np.minimum.accumulate(widths - lean[1:]) + lean[1:]
    right = np.minimum.accumulate((widths + lean[:-1])[::-1])[::-1] - lean[:-1]
    added = []
    for start, sign, first, room in (
        (x[1:-1], 1, left[:-1], widths[1:]),
        (x[1:-1], -1, right[1:], widths[:-1]),
    ):
        wide = room > 2 * first
        reach = first[wide, None] * ((1 + GRADING) ** np.arange(1, 100) - 1) / GRADING
        added.append((start[wide, None] + sign * reach)[reach < 0.8 * room[wide, None]])
    return _joined(chosen, np.searchsorted(places, np.concatenate(added)))
