"""The integrals of the priors, which the evidence needs."""

import math
from dataclasses import replace
from functools import lru_cache

from bayesgui.inference.integration import integrated
from bayesgui.inference.search.audit import audited
from bayesgui.inference.search.maxima import find_maxima
from bayesgui.inference.search.starts import first_starts
from bayesgui.inference.target import Target
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.formula.expression import ZERO, names_in
from bayesgui.model.problem import Problem, Variable, formulate
from bayesgui.model.project import Project
from bayesgui.model.sections import Model, Parameter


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
        *_, result = integrated(
            audited(find_maxima(target, first_starts(target))), problem.names, False, False
        )
    except (ImproperPosteriorError, InputError):
        return math.inf
    return math.inf if any(d.kind == "improper-tail" for d in result.doubts) else result.log_mass
