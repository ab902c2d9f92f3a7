"""A parameter's marginal distribution, from a mesh."""

import math

import numpy as np

from bayesgui.inference.coordinates import TOO_SHARP, Coordinate
from bayesgui.inference.quadrature.interpolation import refine
from bayesgui.inference.quadrature.mesh import Mesh
from bayesgui.inference.quadrature.panels import Panels
from bayesgui.inference.summaries.distribution import Distribution, Span
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array

FINER, FAR_FINER, FAR_TAIL = 24, 96, 0.01  # knots for each node: more if a far tail is quoted
MOST_KNOTS = 40_000
LEAST_WIDTH = 0.1  # of the sd: where most of the mass sits at a pole, the quantiles say little
REACHED = 1e-4  # of the width: a table that ends this near a bound ends on it

Spread = tuple[float | None, float | None]  # the mean and the sd, where they exist


def marginal(
    mesh: Mesh, index: int, coordinate: Coordinate, moments: int, tail: float
) -> Distribution:
    """`tail` is the smallest probability that will be read from it."""
    mass = mesh.mass.sum(axis=tuple(k for k in range(mesh.mass.ndim) if k != index))
    u = mesh.u[index].ravel()
    values, log_slope = coordinate.place(u)
    factor = max(1, min(_knots(tail), MOST_KNOTS // u.size))
    log_density = refine(np.log(mass / mesh.length[index].ravel()) - log_slope, factor, True)
    u = refine(u, factor)
    x, log_slope = coordinate.place(u)
    per_u = np.exp(log_density + log_slope)
    cells = (per_u[1:] + per_u[:-1]) * np.diff(u) / 2
    cells[1:-1] -= np.diff(cells, 2) / 12  # Euler and Maclaurin's correction
    density = np.exp(np.minimum(log_density, 650))
    return _tabled(x, density, cells, coordinate.bounds, mean_and_sd(values, mass, moments))


def panel_marginal(
    axis: Panels, density: Array, bounds: Span, spread: Spread, tail: float
) -> Distribution:
    """From the density at the nodes. An edge has a knot on each side, so a jump is a true one."""
    count = max(axis.order, min(_knots(tail) * axis.order, MOST_KNOTS // axis.widths.size))
    fractions = np.linspace(0, 1, 2 * count + 1)
    density = axis.interpolated(density, fractions)
    simpson = (density[:, :-1:2] + 4 * density[:, 1::2] + density[:, 2::2]) / 6
    cells = np.pad(simpson * axis.widths[:, None] / count, ((0, 0), (0, 1))).ravel()[:-1]
    return _tabled(axis.at(fractions[::2]).ravel(), density[:, ::2].ravel(), cells, bounds, spread)


def _knots(tail: float) -> int:
    return FINER if tail > FAR_TAIL else FAR_FINER


def _tabled(x: Array, density: Array, cells: Array, bounds: Span, spread: Spread) -> Distribution:
    """`cells` are the masses between the knots."""
    cumulative = np.concatenate([[0], np.maximum(cells, 0).cumsum()])
    if not 0 < cumulative[-1] < math.inf:
        raise InputError(TOO_SHARP, "model")
    density, cumulative = density / cumulative[-1], cumulative / cumulative[-1]
    width = np.diff(np.interp((0.16, 0.84), cumulative, x))[0]
    for end, bound in zip((0, -1), bounds, strict=True):
        if abs(x[end] - bound) < REACHED * max(width, LEAST_WIDTH * (spread[1] or 0)):
            x[end] = bound
    return Distribution(np.maximum.accumulate(x), density, cumulative, *spread, bounds)


def mean_and_sd(values: Array, mass: Array, moments: int) -> Spread:
    origin = values[np.argmax(mass)]
    offsets = values - origin
    shift = float(offsets @ mass)
    sd = math.sqrt(float((offsets - shift) ** 2 @ mass))
    return (
        float(origin + shift) if moments > 0 and math.isfinite(shift) else None,
        sd if moments > 1 and math.isfinite(sd) else None,
    )
