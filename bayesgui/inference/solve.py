"""From a project to its result."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from bayesgui.inference.bounds.widening import guessed_ends, uncut
from bayesgui.inference.control import quietly
from bayesgui.inference.coordinates import settle
from bayesgui.inference.quadrature.engine import by_quadrature
from bayesgui.inference.result import Doubt, Result
from bayesgui.inference.sampling.engine import by_particles
from bayesgui.inference.sampling.sampler import Sampler
from bayesgui.inference.search.audit import audited, landmarks
from bayesgui.inference.search.degeneracy import (
    degeneracy_doubts,
    refuse_endless_turns,
    refuse_flat_direction,
)
from bayesgui.inference.search.maxima import Maxima, find_maxima
from bayesgui.inference.search.peak import describe_peak
from bayesgui.inference.search.starts import first_starts
from bayesgui.inference.summaries.doubts import NOT_RESOLVED, peak_doubts
from bayesgui.inference.summaries.goodness import fit_doubts
from bayesgui.inference.summaries.undefined import undefined_doubts
from bayesgui.inference.tails import Tails
from bayesgui.inference.target import Target
from bayesgui.model.data.bin_integral import MOST_BIN_ORDER
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.formula.expression import ZERO, Array, names_in
from bayesgui.model.problem import Problem, Variable, formulate
from bayesgui.model.project import Project
from bayesgui.model.sections import Model, Parameter

MOST_FOR_QUADRATURE, MAX_FREE = 3, 30
FIRST_PICTURE = 0.05  # the progress shown until the audit ends
NOT_SEARCHED = Doubt(
    "not-converged",
    "Not converged: the ranges hold more fine detail than could be searched, so a better fit may "
    "have been missed. Narrow the range of a period or a position.",
)


def solve(
    project: Project, *, peak_only: bool = False, wanted: Sequence[str] = (), sampled: bool = False
) -> Result:
    """Raises InputError for a bad project, and ImproperPosteriorError where there is no answer.

    `peak_only` stops at the maximum and its error bars, whether or not the posterior is proper.
    `wanted` gives those marginals alone. `sampled` uses particles, however few the parameters.
    """

    def attempt(bounded: Project) -> Iterator[Result]:
        modes = _checked(_first_modes(bounded, project), bounded)
        if peak_only:
            return iter([_at_peak(modes)])
        # Every guessed bound is checked, so those parameters' marginals are needed too.
        names = wanted and [*dict.fromkeys([*wanted, *(name for name, _ in guessed_ends(project))])]
        return _integrated(modes, names, sampled, rough=False)

    with np.errstate(all="ignore"):
        return deque(uncut(project, attempt, _height), maxlen=1)[0]


def solve_in_stages(project: Project) -> Iterator[Result]:
    """A first picture at once, and rough results while the work is long. The last is `solve`'s."""

    def attempt(bounded: Project) -> Iterator[Result]:
        first, picture = _first_modes(bounded, project), None
        if not first.audited:
            # Until the audit, a refusal may only mean that the search has failed.
            with suppress(InputError, ImproperPosteriorError):
                picture = next(_on_modes(first, (), sampled=False, rough=True))
                yield replace(picture, progress=min(picture.progress, FIRST_PICTURE))
        modes = _checked(first, bounded)
        stands = picture and picture.progress == 1 and modes.points is first.points
        yield from _integrated(modes, (), False, True, picture if stands else None)

    return quietly(uncut(project, attempt, _height))


def _height(project: Project) -> float:
    return _checked(_first_modes(project, project), project).height


def _first_modes(project: Project, asked: Project) -> Maxima:
    """`project` is the one `asked`, perhaps with wider guessed bounds."""
    if len(project.free) > MAX_FREE:
        raise InputError(f"at most {MAX_FREE} can be free. Fix some.", "parameters")
    target = Target(replace(formulate(project), project=asked))
    if not target.names:
        raise InputError("every parameter is fixed. Free at least one.", "parameters")
    return _finely_binned(find_maxima(target, first_starts(target)), project)


def _checked(first: Maxima, project: Project) -> Maxima:
    modes = audited(first)
    return modes if modes.points is first.points else _finely_binned(modes, project)


def _finely_binned(modes: Maxima, project: Project) -> Maxima:
    """A line narrower than a bin needs more nodes in each."""
    binned = any(term.project.model.integrate for term in modes.target.problem.terms)
    while binned and (problem := modes.target.problem).bin_order < MOST_BIN_ORDER:
        finer = Target(replace(formulate(project, 3 * problem.bin_order), project=problem.project))
        change = finer.value_and_gradient(modes.points[:1])[1] - modes.state.gradient[:1]
        if (change[0] ** 2 <= 1e-8 * modes.state.fisher[0].diagonal()).all():
            break
        modes = _climbed_again(modes, finer, modes.points)
    return modes


def _climbed_again(modes: Maxima, target: Target, starts: Array) -> Maxima:
    found = find_maxima(target, starts)
    return replace(found, audited=modes.audited, scans=modes.scans, complete=modes.complete)


def _at_peak(modes: Maxima) -> Result:
    peak = describe_peak(modes)
    doubts = (*peak_doubts(modes.target, peak), *[NOT_SEARCHED] * (not modes.complete))
    return Result("peak", modes.target, peak, doubts)


def _integrated(
    modes: Maxima, wanted: Sequence[str], sampled: bool, rough: bool, picture: Result | None = None
) -> Iterator[Result]:
    """`picture` is a finished result for the same maxima, from before the audit."""
    if picture and not (picture.converged and modes.complete and not landmarks(modes)):
        picture = None
    for attempts_left in (2, 1, 0):
        for result in [picture] if picture else _on_modes(modes, wanted, sampled, rough):
            if result.progress < 1:
                yield result
        # Integrating sees more than searching did. If it found higher ground, start again there.
        heaviest, picture = result.heaviest_point(), None
        if not attempts_left or not modes.target.log_density(heaviest)[0] > modes.height + 0.01:
            yield result
            return
        modes = _climbed_again(modes, modes.target, np.concatenate([modes.points, heaviest]))


def _on_modes(modes: Maxima, wanted: Sequence[str], sampled: bool, rough: bool) -> Iterator[Result]:
    target, state, start = modes.target, modes.state, _at_peak(modes)
    names = list(wanted or [*target.names, *target.problem.derived])
    space, centres = settle(modes, start.peak.covariance)
    refuse_endless_turns(space)
    tails = Tails(space, centres[0])
    tails.refuse_if_above(-3)
    if start.peak.covariance is None and not modes.is_thin:
        refuse_flat_direction(space, state.fisher[0])
    if not wanted:
        tangled = len(target.names) > 1 and not modes.is_thin
        tangles = degeneracy_doubts(target, state.fisher[0], state.hessian[0]) if tangled else ()
        doubts = (
            *start.doubts,
            *tangles,
            *fit_doubts(start),
            *undefined_doubts(target, modes.points[0]),
        )
        start = replace(start, doubts=doubts, log_norms=log_norms(target.problem))
    fine = not sampled and len(target.names) <= MOST_FOR_QUADRATURE
    if fine and not modes.is_thin:
        (result,) = by_quadrature(start, space, centres, tails, names, landmarks(modes))
        if NOT_RESOLVED not in result.doubts or not modes.audited:
            yield result
            return
        yield replace(result, progress=FIRST_PICTURE)
    yield from by_particles(start, Sampler(modes, space, centres), tails, names, rough, fine)


def log_norms(problem: Problem) -> dict[str, float]:
    """The log of each prior's integral: infinite if it is improper."""
    return {variable.name: _log_norm(problem, variable) for variable in problem.variables}


def _log_norm(problem: Problem, variable: Variable) -> float:
    if variable.prior.kind == "flat":
        return math.log(variable.high - variable.low)
    if variable.prior.family and (variable.low, variable.high) == variable.prior.support:
        return 0.0
    if variable.prior.kind == "jeffreys":
        proper = len(problem.variables) == 1 and math.isfinite(variable.high - variable.low)
        return _log_mass(replace(problem, log_likelihood=ZERO)) if proper else math.inf
    project, used = problem.project, names_in(variable.prior.log_density)
    fixed = tuple((name, value) for name, value in project.fixed.items() if name in used)
    return _prior_mass(
        variable.name, project.parameters[variable.name].prior, variable.low, variable.high, fixed
    )


@lru_cache(maxsize=256)
def _prior_mass(
    name: str, prior: str, low: float, high: float, fixed: tuple[tuple[str, float], ...]
) -> float:
    parameters = {name: Parameter(min=low, max=high, prior=prior)} | {
        n: Parameter(v) for n, v in fixed
    }
    return _log_mass(formulate(Project(model=Model("1", "poisson"), parameters=parameters)))


def _log_mass(problem: Problem) -> float:
    target = Target(problem)
    try:
        *_, result = _integrated(
            audited(find_maxima(target, first_starts(target))), problem.names, False, False
        )
    except (ImproperPosteriorError, InputError):
        return math.inf
    return math.inf if any(d.kind == "improper-tail" for d in result.doubts) else result.log_mass
