"""A parameter's marginal distribution, from a mesh."""

import math

import numpy as np

from bayesgui.inference.coordinates import TOO_SHARP, Coordinate
from bayesgui.inference.quadrature.interpolation import refine
from bayesgui.inference.quadrature.mesh import Mesh
from bayesgui.inference.quadrature.panels import Panels
from bayesgui.inference.summaries.distribution import Distribution, Table
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array

FINER, FAR_FINER, FAR_TAIL = 24, 96, 0.01  # knots for each node: more if a far tail is quoted
MOST_KNOTS = 40_000
TWO_POINTS = 0.5 + np.array([-1, 1]) / math.sqrt(12)  # with the variance of an even spread over 1
LEAST_WIDTH = 0.1  # of the sd: where most of the mass sits at a pole, the quantiles say little
REACHED = 1e-4  # of the width: a table that ends this near a bound ends on it


def marginal(
    mesh: Mesh, index: int, coordinate: Coordinate, moments: int, tail: float
) -> Distribution:
    """`tail` is the smallest probability that will be read from it."""
    mass = mesh.mass.sum(axis=tuple(k for k in range(mesh.mass.ndim) if k != index))
    knots = FINER if tail > FAR_TAIL else FAR_FINER
    if mesh.panels:
        axis = mesh.panels[index]
        x, density, cells = _from_panels(axis, mass, knots)
        values = axis.nodes
        if axis.breaks.level:
            values, mass = axis.at(TWO_POINTS).ravel(), mass.repeat(2) / 2
    else:
        u = mesh.u[index].ravel()
        values = coordinate.place(u)[0]
        x, density, cells = _from_even(u, mass / mesh.length[index].ravel(), coordinate, knots)
    mean, sd = mean_and_sd(values, mass, moments)
    cumulative = np.concatenate([[0], np.maximum(cells, 0).cumsum()])
    if not 0 < cumulative[-1] < math.inf:
        raise InputError(TOO_SHARP, "model")
    density /= cumulative[-1]
    cumulative /= cumulative[-1]
    width = np.diff(np.interp((0.16, 0.84), cumulative, x))[0]
    for end, bound in zip((0, -1), coordinate.bounds, strict=True):
        if abs(x[end] - bound) < REACHED * max(width, LEAST_WIDTH * (sd or 0)):
            x[end] = bound
    return Distribution(np.maximum.accumulate(x), density, cumulative, mean, sd, coordinate.bounds)


def _from_even(u: Array, per_u: Array, coordinate: Coordinate, knots: int) -> Table:
    """Knots, the density at each, and the mass between them."""
    factor = max(1, min(knots, MOST_KNOTS // u.size))
    log_density = refine(np.log(per_u) - coordinate.place(u)[1], factor, True)
    u = refine(u, factor)
    x, log_slope = coordinate.place(u)
    per_u = np.exp(log_density + log_slope)
    cells = (per_u[1:] + per_u[:-1]) * np.diff(u) / 2
    cells[1:-1] -= np.diff(cells, 2) / 12  # Euler and Maclaurin's correction
    return x, np.exp(np.minimum(log_density, 650)), cells


def _from_panels(axis: Panels, mass: Array, knots: int) -> Table:
    """Likewise. Each edge has a knot on either side, so a jump is a true one."""
    count = max(axis.order, min(knots * axis.order, MOST_KNOTS // axis.widths.size))
    fractions = np.linspace(0, 1, 2 * count + 1)
    density = axis.interpolated(mass / axis.weights, fractions)
    simpson = (density[:, :-1:2] + 4 * density[:, 1::2] + density[:, 2::2]) / 6
    cells = np.pad(simpson * axis.widths[:, None] / count, ((0, 0), (0, 1)))
    return axis.at(fractions[::2]).ravel(), density[:, ::2].flatten(), cells.ravel()[:-1]


def mean_and_sd(values: Array, mass: Array, moments: int) -> tuple[float | None, float | None]:
    origin = values[np.argmax(mass)]
    offsets = values - origin
    shift = float(offsets @ mass)
    sd = math.sqrt(float((offsets - shift) ** 2 @ mass))
    return (
        float(origin + shift) if moments > 0 and math.isfinite(shift) else None,
        sd if moments > 1 and math.isfinite(sd) else None,
    )
