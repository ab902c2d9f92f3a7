"""Curves along one parameter: its conditional, its prior, and its likelihood."""

from dataclasses import dataclass, replace

import numpy as np

from bayesgui.inference.coordinates import Centre
from bayesgui.inference.quadrature.demand import Demand, smallest_tail
from bayesgui.inference.quadrature.integral import integrate_line
from bayesgui.inference.result import Result
from bayesgui.inference.summaries.distribution import Distribution, Span
from bayesgui.inference.target import Target
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import ZERO, Array, derivative, names_in

NEAR_TOP = 0.2  # in log density: how nearly a conditional's maximum is found
WIDEST, WIDEST_BOUNDED = 30, 1.5  # its first width, at most: in the marginal's, or in u
DEPTH = 1e-4  # the mass that it may leave out, relative to the smallest tail
# A grid reaches sinh of this many widths, and closes in on what lies within that depth of the top.
GRID_REACH, GRID_DEPTH, GRID_POINTS, ZOOMS = 5, 12, 241, 2
SEARCHED, VISIBLE = 4, 0.02  # a likelihood is looked for this many ranges out, above this height
MARGIN = 0.1  # of the range, shown beyond a bound
POLE_FALL = 0.2  # a greater fall in the log, over a curve's three highest points, marks a pole
POLE_HEIGHT = 3  # in the log, above the top of the plot, at which it is cut


@np.errstate(all="ignore")
def conditionals(result: Result, indices: list[int], point: Array) -> list[Distribution | None]:
    """Each one's distribution with the others held at `point`; None if that is impossible."""
    assert result.posterior is not None
    if result.method == "chains":
        return [_on_a_grid(result, index, point) for index in indices]
    space, peak = result.posterior.space, result.peak
    low, high = result.target.inside
    held = space.locate(np.clip(point, low, high)[None])[0]
    movable = np.eye(len(point), dtype=bool)[indices]
    tops, state = space.climb(np.where(movable, 0, held), movable, tolerance=NEAR_TOP)
    tail = smallest_tail(result.project.report.level)
    found: list[Distribution | None] = []
    for row, index in enumerate(indices):
        coordinate, overall = space.coordinates[index], result.marginals[peak.names[index]]
        widest = WIDEST_BOUNDED if coordinate.bounded else WIDEST * overall.width
        width = float(np.fmin(np.abs(state.hessian[row, index, index]) ** -0.5, widest))
        if not (np.isfinite(state.value[row]) and width > 0):
            found.append(None)
            continue
        sd = np.full(len(point), width)
        centres = [Centre(tops[row], np.diag(sd**2), sd, 0)]
        for mode in overall.modes[1:]:
            place = coordinate.locate(np.clip(np.array(mode), low[index], high[index]))
            centres.append(replace(centres[0], u=np.where(movable[row], place, held)))
        try:
            line = integrate_line(space, centres, index, Demand(tail, [0] * len(point), DEPTH))
            found.append(line.marginal(index, 2, tail))
        except InputError:  # too sharp to compute
            found.append(None)
    return found


def _on_a_grid(result: Result, index: int, point: Array) -> Distribution | None:
    """A conditional from values of the density alone, where there are too many for derivatives."""
    target, overall = result.target, result.marginals[result.peak.names[index]]
    low, high = (each[index] for each in target.inside)
    ladder = np.sinh(np.linspace(-GRID_REACH, GRID_REACH, GRID_POINTS))
    x = np.unique((overall.quantile(0.5) + overall.width * ladder).clip(low, high))
    for zoom in range(ZOOMS + 1):
        logs = target.coupled(_line(point, index, x)) + target.log_prior(index, x)
        if not np.isfinite(logs.max()):
            return None
        if zoom < ZOOMS:
            masses = logs + np.log(np.gradient(x))
            seen = np.flatnonzero(masses > masses.max() - GRID_DEPTH)
            x = np.linspace(x[max(seen[0] - 1, 0)], x[min(seen[-1] + 1, x.size - 1)], GRID_POINTS)
    density = np.exp(logs - logs.max())
    below = np.append(0, (np.diff(x) * (density[1:] + density[:-1]) / 2).cumsum())
    if not below[-1] > 0:
        return None
    density /= below[-1]
    mean = float(np.trapezoid(x * density, x))
    sd = float(np.sqrt(np.trapezoid((x - mean) ** 2 * density, x)))
    return Distribution(x, density, below / below[-1], mean, sd, overall.bounds)


@np.errstate(all="ignore")
def prior_curve(target: Target, index: int, values: Array, point: Array) -> Array:
    """Scaled to a top of 1. Jeffreys' prior is taken with the other parameters at `point`."""
    log_prior = target.log_prior(index, values) + np.zeros(values.size)
    problem, variable = target.problem, target.problem.variables[index]
    if variable.prior.kind == "jeffreys" and problem.jeffreys is not ZERO:
        own = problem.jeffreys_prior(variable.name)
        log_prior = target.along(target.program([own]), _line(point, index, values))
    inside = (values >= variable.low) & (values <= variable.high)
    return _scaled(np.where(inside, log_prior, -np.inf))


@np.errstate(all="ignore")
def likelihood_curve(target: Target, index: int, values: Array, point: Array) -> Array:
    """Scaled to a top of 1, and not cut by the bounds."""
    program = target.program([target.problem.log_likelihood])
    return _scaled(target.along(program, _line(point, index, values)))


def gaussian_approximation(result: Result, name: str, x: Array) -> Array:
    """With the marginal's own height and curvature; for a sampled one, the joint maximum's."""
    each, peak = result.marginals[name], result.peak
    mode, sd = each.mode, each.curvature_sd or np.nan
    if result.monte_carlo and name in peak.names and not peak.on_bound:
        mode, sd = peak.point[peak.names.index(name)], peak.marginal_sd[peak.names.index(name)]
    return np.asarray(each.density_at(np.array(each.mode)) * np.exp(-0.5 * ((x - mode) / sd) ** 2))


def likelihood_extent(result: Result) -> Span:
    """For one parameter: the posterior's range, the likelihood's peak if near, and any bound."""
    each = result.marginals[result.peak.names[0]]
    low, high = each.extent()
    width = high - low
    x = np.linspace(low - SEARCHED * width, high + SEARCHED * width, 91)
    lively = np.flatnonzero(likelihood_curve(result.target, 0, x, result.peak.point) > VISIBLE)
    if lively.size and lively[0] > 0 and lively[-1] < x.size - 1:
        low, high = min(low, x[lively[0]]), max(high, x[lively[-1]])
    room = MARGIN * (high - low)
    return float(low - room * (low < each.bounds[0] + room)), float(
        high + room * (high > each.bounds[1] - room)
    )


@dataclass(frozen=True)
class ChangeOfVariable:
    """A derived quantity that follows one parameter, `source`, and never turns back."""

    source: str
    x: Array
    prior: Array
    shortest: list[Array]


@np.errstate(all="ignore")
def change_of_variable(result: Result, name: str, span: Span) -> ChangeOfVariable | None:
    target = result.target
    formula = target.problem.derived.get(name, ZERO)
    sources = [each for each in target.names if each in names_in(formula)]
    if len(sources) != 1:
        return None
    (source,), point = sources, result.peak.point
    index, original = target.names.index(source), result.marginals[source]
    program = target.program([formula, derivative(formula, source)])
    values = np.unique(original.x[:: original.x.size // 400 + 1])
    x, slope = (np.broadcast_to(a, values.shape) for a in program(*_line(point, index, values)))
    if (slope > 0).any() == (slope < 0).any():
        return None
    seen = (x >= span[0]) & (x <= span[1])
    prior = prior_curve(target, index, values[seen], point) / np.abs(slope[seen])
    middle = np.argmin(np.abs(values[seen] - original.quantile(0.5))) if seen.any() else seen[:0]
    pieces = original.shortest(result.project.report.level)
    shortest = [program(*_line(point, index, np.array(piece)))[0] for piece in pieces]
    return ChangeOfVariable(source, x[seen], prior / prior[middle], shortest)


def _line(point: Array, index: int, values: Array) -> list[Array]:
    return [values if k == index else point[k : k + 1] for k in range(point.size)]


def _scaled(log_values: Array) -> Array:
    finite = np.sort(log_values[np.isfinite(log_values)])
    if not finite.size:
        return np.zeros(log_values.size)
    # A pole runs off the top, rather than flattening the rest.
    top = (
        finite[-1]
        if finite[-1] - finite[-min(3, finite.size)] < POLE_FALL
        else finite[-1 - finite.size // 40]
    )
    return np.exp(np.minimum(np.fmax(log_values, -np.inf) - float(top), POLE_HEIGHT))
