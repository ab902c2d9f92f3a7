"""A bound that was only guessed gives way wherever it cuts off the posterior."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from typing import Literal

from bayesgui.inference.bounds.features import guessed_again, tidy
from bayesgui.inference.result import Result
from bayesgui.model.equations import whole_mean
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.formula.expression import call, derivative, names_in
from bayesgui.model.formula.roles import role_of
from bayesgui.model.project import Project

Side = Literal["min", "max"]
Bound = tuple[str, Side]
Attempt = Callable[[Project], Iterator[Result]]

# A Gaussian has this load at 3.9 sd, where a cut moves its mean by 0.0002 sd.
NEGLIGIBLE = 2e-3
CLEARLY_BETTER = 4.5  # in the log density: 3 sigma
ANOTHER_FIT = 12.5  # 5 sigma, since new bounds look elsewhere
ROUNDS = 8
_SIDES: tuple[Side, Side] = ("min", "max")


def guessed_ends(project: Project) -> list[Bound]:
    """Zero is a real bound, however it was arrived at."""
    return [
        (name, side)
        for name, parameter in project.parameters.items()
        for side in _SIDES
        if side in parameter.guess
        and name in project.free
        and 0 < abs(getattr(parameter, side)) < math.inf
    ]


def uncut(
    project: Project, attempt: Attempt, height: Callable[[Project], float]
) -> Iterator[Result]:
    """What `attempt` yields, with bounds wide enough. `height` is a project's greatest log density.

    A parameter that the data do not measure keeps its bounds, since no others would do better.
    """
    best = yield from _finished(attempt(project))
    if any(_load(best, bound) > NEGLIGIBLE for bound in guessed_ends(project)):
        with suppress(InputError, ImproperPosteriorError):
            fresh = guessed_again(project)
            if fresh != project and height(fresh) > best.peak.log_density + ANOTHER_FIT:
                best, project = (yield from _finished(attempt(fresh))), fresh
    futile: set[Bound] = set()
    for turn in range(ROUNDS):
        if not (cutting := [each for each in _cutting(project, best) if each not in futile]):
            break
        wider = _widened(project, best, cutting, turn)
        try:
            trial = yield from _finished(attempt(wider))
        except (InputError, ImproperPosteriorError):
            break
        gain = trial.peak.log_density - best.peak.log_density
        if best.converged and not trial.converged and not gain > ANOTHER_FIT:
            break
        unrelieved = {each for each in cutting if _load(trial, each) > _load(best, each) / 2}
        if gain > CLEARLY_BETTER or not unrelieved:
            best, project = trial, wider
        else:
            futile |= unrelieved
    yield best


def widened(result: Result) -> dict[str, dict[str, float]]:
    """The bounds that were used in place of the project's own, by parameter and side."""
    moved: dict[str, dict[str, float]] = {}
    for each in result.target.problem.blocks:
        asked, (low, high) = result.project.parameters[each.name], each.prior.support
        for side, own, used in (
            ("min", max(asked.min, low), each.low),
            ("max", min(asked.max, high), each.high),
        ):
            if used != own and side in asked.guess:
                moved.setdefault(each.name, {})[side] = used
    return moved


def _finished(results: Iterator[Result]) -> Generator[Result, None, Result]:
    """Passes on the rough results, and returns the last."""
    for result in results:
        if result.progress < 1:
            yield result
    return result


def _load(result: Result, bound: Bound) -> float:
    """About the share of the posterior that the bound holds back, were it to go on falling."""
    name, side = bound
    span = result.target.problem.block_of(name).span
    return max(_load_of_one(result, index, side) for index in range(span.start, span.stop))


def _load_of_one(result: Result, index: int, side: Side) -> float:
    variable = result.target.problem.variables[index]
    end = variable.low if side == "min" else variable.high
    if not math.isfinite(end):
        return 0.0
    if (each := result.marginals.get(variable.name)) is None:
        return float(result.peak.point[index] == end)
    inward = math.copysign(
        max(abs(each.quantile(0.5) - end), each.width), 1 if side == "min" else -1
    )
    return 10 * abs(each.probability(end, end + inward / 10))


def _cutting(project: Project, result: Result) -> list[Bound]:
    """Those worth moving. A position or a width that fills its range has no line to measure."""
    return [
        (name, side)
        for name, side in guessed_ends(project)
        if _load(result, (name, side)) > NEGLIGIBLE
        and (
            _kind(project, name) in ("linear", "noise")
            or min(_load(result, (name, each)) for each in _SIDES) <= NEGLIGIBLE
        )
    ]


def _kind(project: Project, name: str) -> str:
    mean = whole_mean(project)
    return role_of(name, mean) if name in names_in(mean) else "noise"


def _information(result: Result, name: str) -> float:
    """Fisher's and its prior's, at the maximum. For a vector, that of its first element."""
    target, index = result.target, result.target.problem.block_of(name).span.start
    one = target.names[index]
    curvature = call(
        "abs", derivative(derivative(target.problem.variables[index].prior.log_density, one), one)
    )
    nodes = [target.problem.information(one, one, rough=True) + curvature]
    return float(target.each(nodes, list(result.peak.point[:, None]))[0, 0])


def _widened(project: Project, result: Result, bounds: list[Bound], turn: int) -> Project:
    parameters = dict(project.parameters)
    for name, side in bounds:
        old, kind = project.parameters[name], _kind(project, name)
        end, outward = getattr(old, side), -1 if side == "min" else 1
        span = old.max - old.min if math.isfinite(old.max - old.min) else abs(end)
        # A range far narrower than the error bar would seem no better for one widening.
        if kind == "linear" and 0 < (known := _information(result, name)) < math.inf:
            span = max(span, 3 / math.sqrt(known))
        # Gently for a line's shape, which could otherwise wander off to fit something else.
        factor = {"position": 1.3, "width": 3, "other": 3}.get(kind, 10) ** (1 + turn / 2)
        if kind not in ("linear", "position") and end * outward < 0:
            new = tidy(end / factor, abs(end) / factor)
        else:
            new = tidy(end + outward * (factor - 1) * span, (factor - 1) * span)
        parameters[name] = parameters[name].replace(**{side: new})
    return project.replace(parameters=parameters)
