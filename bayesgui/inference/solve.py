"""From a project to its result."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from bayesgui.inference.bounds.widening import guessed_ends, uncut
from bayesgui.inference.control import quietly
from bayesgui.inference.coordinates import settle
from bayesgui.inference.quadrature.engine import by_quadrature
from bayesgui.inference.result import Result
from bayesgui.inference.sampling.engine import by_particles
from bayesgui.inference.search.degeneracy import (
    degeneracy_doubts,
    refuse_flat_direction,
    refuse_unresolvable,
)
from bayesgui.inference.search.modes import find_modes
from bayesgui.inference.search.peak import describe_peak
from bayesgui.inference.summaries.doubts import peak_doubts
from bayesgui.inference.summaries.goodness import fit_doubts
from bayesgui.inference.summaries.undefined import undefined_doubts
from bayesgui.inference.tails import Tails
from bayesgui.inference.target import Expansion, Target
from bayesgui.model.data.bin_integral import BIN_ORDER, MOST_BIN_ORDER
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.formula.expression import ZERO, Array, names_in
from bayesgui.model.problem import Problem, Variable, formulate
from bayesgui.model.project import Project
from bayesgui.model.sections import Model, Parameter

MOST_FOR_QUADRATURE, MAX_FREE = 3, 30


def solve(
    project: Project, *, peak_only: bool = False, wanted: Sequence[str] = (), sampled: bool = False
) -> Result:
    """Raises InputError for a bad project, and ImproperPosteriorError where there is no answer.

    `peak_only` stops at the maximum and its error bars, whether or not the posterior is proper.
    `wanted` gives those marginals alone. `sampled` uses particles, however few the parameters.
    """

    def attempt(bounded: Project) -> Iterator[Result]:
        found = _maximise(bounded, project)
        if peak_only:
            return iter([_at_peak(*found)])
        # Every guessed bound is checked, so those parameters' marginals are needed too.
        names = wanted and [*dict.fromkeys([*wanted, *(name for name, _ in guessed_ends(project))])]
        return _integrated(*found, names, sampled, rough=False)

    with np.errstate(all="ignore"):
        return deque(uncut(project, attempt, _height), maxlen=1)[0]


def solve_in_stages(project: Project) -> Iterator[Result]:
    """Rough results first, where the work is long. The last is that of `solve`."""

    def attempt(bounded: Project) -> Iterator[Result]:
        return _integrated(*_maximise(bounded, project), (), sampled=False, rough=True)

    return quietly(uncut(project, attempt, _height))


def _height(project: Project) -> float:
    return _at_peak(*_maximise(project, project)).peak.log_density


def _maximise(project: Project, asked: Project) -> tuple[Target, Array, Expansion]:
    """`project` is the one `asked`, perhaps with wider guessed bounds."""

    def posterior_at(bin_order: int) -> Target:
        return Target(replace(formulate(project, bin_order), project=asked))

    if len(project.free) > MAX_FREE:
        raise InputError(f"at most {MAX_FREE} can be free. Fix some.", "parameters")
    target = posterior_at(BIN_ORDER)
    if not target.names:
        raise InputError("every parameter is fixed. Free at least one.", "parameters")
    modes, state = find_modes(target)
    binned = any(term.project.model.integrate for term in target.problem.terms)
    while binned and target.problem.bin_order < MOST_BIN_ORDER:
        # A line narrower than a bin needs more nodes in each.
        finer = posterior_at(3 * target.problem.bin_order)
        change = finer.value_and_gradient(modes[:1])[1] - state.gradient[:1]
        if (change[0] ** 2 <= 1e-8 * state.fisher[0].diagonal()).all():
            break
        target = finer
        modes, state = find_modes(target, modes)
    return target, modes, state


def _at_peak(target: Target, modes: Array, state: Expansion) -> Result:
    peak = describe_peak(target, modes[0], state)
    return Result("peak", target, peak, tuple(peak_doubts(target, peak)))


def _integrated(
    target: Target,
    modes: Array,
    state: Expansion,
    wanted: Sequence[str],
    sampled: bool,
    rough: bool,
) -> Iterator[Result]:
    names = list(wanted or [*target.names, *target.problem.derived])
    for attempts_left in (2, 1, 0):
        start = _at_peak(target, modes, state)
        space, centres = settle(target, modes, start.peak.covariance)
        tails = Tails(space, centres[0])
        if singular := start.peak.covariance is None:
            refuse_unresolvable(target, modes[0], state.fisher[0])
        tails.refuse_if_above(-3)
        if singular:
            refuse_flat_direction(space, state.fisher[0])
        if not wanted:
            curvatures = state.fisher[0], state.hessian[0]
            tangles = degeneracy_doubts(target, *curvatures) if len(modes[0]) > 1 else ()
            doubts = (
                *start.doubts,
                *tangles,
                *fit_doubts(start),
                *undefined_doubts(target, modes[0]),
            )
            start = replace(start, doubts=doubts, log_norms=log_norms(target.problem))
        if sampled or len(target.names) > MOST_FOR_QUADRATURE:
            results = by_particles(start, space, centres, tails, names, rough)
        else:
            results = by_quadrature(start, space, centres, tails, names)
        for result in results:
            if result.progress < 1:
                yield result
        # Integrating sees more than searching did. If it found higher ground, start again there.
        heaviest = result.heaviest_point()
        if not attempts_left or not target.log_density(heaviest)[0] > start.peak.log_density + 0.01:
            yield result
            return
        modes, state = find_modes(target, np.concatenate([modes, heaviest]))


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
        (result,) = _integrated(
            target, *find_modes(target), problem.names, sampled=False, rough=False
        )
    except (ImproperPosteriorError, InputError):
        return math.inf
    return math.inf if any(d.kind == "improper-tail" for d in result.doubts) else result.log_mass
