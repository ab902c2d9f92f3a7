"""For a formula's distribution: a mesh of panels as short segments, and a table from those."""

import math
from dataclasses import replace

import numpy as np
from numpy.polynomial.legendre import leggauss

from bayesgui.inference.coordinates import Space
from bayesgui.inference.quadrature.mesh import Mesh
from bayesgui.inference.summaries.distribution import EVEN_WIDTHS, Table
from bayesgui.model.formula.expression import Array

SEGMENTS, PER_PANEL = 600_000, (32, 800)  # aimed at; and the fewest and the most in a panel
USUAL_PER_PANEL, MOST_LINES = 64, 64  # segments, before lines are added; and lines in a panel
SLIGHT = 1e-8  # of the heaviest line, times the smallest tail: a lighter one is dropped
SAMPLED_LINES = 40_000  # where there are too many to take them all
KNOTS, REACH = 400, 3  # of each kind in a table; and those each way that make a density


def panel_segments(
    space: Space, mesh: Mesh, axis: int, tail: float, meshes: int, interest: Array | None
) -> tuple[list[Array], Array]:
    """Each parameter's u at the segments' ends (lines, n + 1), and their masses (lines, n).

    The segments are shared among so many `meshes`. Given the `interest` of each block, some of its
    lines stand for the rest.
    """
    budget = SEGMENTS / meshes
    mass, line, places = mesh.mass, mesh.panels[axis], [each.nodes for each in mesh.panels]
    across = [k for k in range(mass.ndim) if k != axis]
    panels = math.prod(each.widths.size for each in mesh.panels)
    count = min(int((budget / USUAL_PER_PANEL / panels) ** (1 / (len(across) or 1))), MOST_LINES)
    for k in across:
        if count > (other := mesh.panels[k]).order:
            nodes, weights = leggauss(count)
            finer = other.interpolated(np.moveaxis(mass, k, -1) / other.weights, (1 + nodes) / 2)
            finer *= np.outer(other.widths, weights / 2)
            mass = np.moveaxis(finer.reshape(*finer.shape[:-2], -1), -1, k)
            places[k] = other.at((1 + nodes) / 2).ravel()
    # Each line is one panel long, so that those with no mass can be left out.
    mass = line.by_panel(np.moveaxis(mass, axis, -1))
    per_line = mass.sum(axis=-1)
    chance = 1.0 * (per_line >= SLIGHT * tail * per_line.max())
    if interest is not None:
        interest = np.moveaxis(interest, axis, -1)
        sizes = zip(per_line.shape, interest.shape, strict=True)
        interest = interest[np.ix_(*(np.arange(n) * blocks // n for n, blocks in sizes))]
        chance = np.minimum(SAMPLED_LINES * per_line * interest, 1)
        chance.flat[per_line.argmax()] = 1
    *rows, panel = kept = np.unravel_index(one_in(chance.ravel()), chance.shape)
    count = int(np.clip(budget / panel.size, *PER_PANEL))
    # Crowded toward the edges, where a formula may be steep.
    fractions = (1 - np.cos(np.linspace(0, np.pi, count + 1))) / 2
    density = (mass[kept] / line.by_panel(line.weights)[panel]).ravel()
    shares = line.interpolated(density, (fractions[1:] + fractions[:-1]) / 2) * np.diff(fractions)
    values = {k: places[k][row, None] for k, row in zip(across, rows, strict=True)}
    values[axis] = line.at(fractions)[panel]
    axes = iter(range(len(mesh.panels)))
    ends = [
        coordinate.locate(values[next(axes)]) if u.size > 1 else u.ravel()
        for coordinate, u in zip(space.coordinates, mesh.u, strict=True)
    ]
    return ends, shares * (per_line[kept] / chance[kept] / shares.sum(axis=1))[:, None]


def by_blocks(mesh: Mesh) -> Mesh:
    """With one node for each block, which is half a panel of every axis."""
    mass, steps = mesh.mass, [-(-axis.order // 2) for axis in mesh.panels]
    for k, step in enumerate(steps):
        mass = np.add.reduceat(mass, np.arange(0, mass.shape[k], step), k)
    middles = [slice(step // 2, None, step) for step in steps]

    def picked(each: Array) -> Array:
        pairs = zip(middles, each.shape, strict=True)
        return each[tuple(part if size > 1 else slice(None) for part, size in pairs)]

    return replace(mesh, u=[*map(picked, mesh.u)], length=[*map(picked, mesh.length)], mass=mass)


def one_in(chances: Array) -> np.ndarray:
    """The indices of an evenly spread choice, in which each has its chance."""
    return np.flatnonzero(np.diff(np.floor(chances.cumsum() + 0.5), prepend=0))


def table_by_mass(first: Array, second: Array, mass: Array, middle: float, width: float) -> Table:
    """On knots that follow the mass as well as the range, since a mode may be very narrow."""
    low, high = np.minimum(first, second) - middle, np.maximum(first, second) - middle
    chosen = mass.cumsum().searchsorted((np.arange(40 * KNOTS) + 0.5) / (40 * KNOTS + 1))
    span = np.arcsinh(np.array([low.min(), high.max()]) / (EVEN_WIDTHS * width))
    even = EVEN_WIDTHS * width * np.sinh(np.linspace(span[0], span[1] + 1e-9, 2 * KNOTS))
    knots = np.union1d(even, np.sort((low + high)[chosen] / 2)[20::40])
    knots = knots[np.diff(knots + middle, prepend=-np.inf) > 0]
    start, end = (knots[1:-1].searchsorted(each) for each in (low, high))
    long = end > start
    cells = np.bincount(start[~long], mass[~long], knots.size - 1).astype(float)
    low, high, start, end = low[long], high[long], start[long], end[long]
    rate = mass[long] / (high - low)
    cells += np.bincount(start, rate * (knots[start + 1] - low), cells.size)
    cells += np.bincount(end, rate * (high - knots[end]), cells.size)
    rate *= end > start + 1
    passing = np.bincount(start + 1, rate, cells.size) - np.bincount(end, rate, cells.size)
    cells += np.maximum(passing.cumsum(), 0) * np.diff(knots)
    cumulative = np.concatenate([[0], np.maximum(cells, 0).cumsum()])
    cumulative /= cumulative[-1]
    before, after = (np.clip(np.arange(knots.size) + n, 0, cells.size) for n in (-REACH, REACH))
    density = (cumulative[after] - cumulative[before]) / (knots[after] - knots[before])
    return knots + middle, density, cumulative
