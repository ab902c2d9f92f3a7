"""The integrals of the priors, which the evidence needs."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from bayesgui.inference.integration import integrated
from bayesgui.inference.search.audit import audited
from bayesgui.inference.search.maxima import find_maxima
from bayesgui.inference.search.starts import first_starts
from bayesgui.inference.target import Target
from bayesgui.model.blocks import Block
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.formula.expression import ZERO, Node, number, substitute, symbol
from bayesgui.model.formula.program import evaluate
from bayesgui.model.priors import Prior
from bayesgui.model.problem import Problem, formulate
from bayesgui.model.project import Project
from bayesgui.model.sections import Model, Parameter

_NAME = "t"  # for whichever parameter is integrated, so that equal priors are done once


def log_norms(problem: Problem) -> dict[str, float]:
    """The log of each prior's integral: infinite if it is improper."""
    return {
        name: norm
        for block in problem.blocks
        for name, norm in zip(block.names, _log_norms(problem, block), strict=True)
    }


def _log_norms(problem: Problem, block: Block) -> list[float]:
    """One for each element. They are all the same, unless the prior uses a column."""
    prior, low, high, count = block.prior, block.low, block.high, len(block.names)
    if prior.kind == "flat":
        return [math.log(high - low)] * count
    if block.is_hierarchical or (prior.family and (low, high) == prior.support):
        return [0.0] * count
    if prior.kind == "jeffreys":
        proper = len(problem.variables) == 1 and math.isfinite(high - low)
        return [_log_mass(replace(problem, log_likelihood=ZERO)) if proper else math.inf] * count
    if prior.family:
        exact = evaluate(prior.log_mass(low, high), problem.constants)
        if np.isfinite(exact).all():  # unless it is so far out that the mass underflows
            return list(map(float, np.broadcast_to(exact, count)))
    fixed = {name: number(value) for name, value in problem.project.known_values.items()}
    densities = (
        substitute(each.prior.log_density, fixed | {each.name: symbol(_NAME)})
        for each in problem.variables[block.span]
    )
    starts = (each.start for each in problem.variables[block.span])
    return [
        _prior_mass(density, low, high, start)
        for density, start in zip(densities, starts, strict=True)
    ]


@lru_cache(maxsize=256)
def _prior_mass(log_density: Node, low: float, high: float, start: float) -> float:
    parameters = {_NAME: Parameter(min=low, max=high, start=start)}
    flat = formulate(Project(model=Model("1", "poisson"), parameters=parameters))
    variable = replace(flat.variables[0], prior=Prior("density", log_density))
    return _log_mass(replace(flat, variables=(variable,)))


def _log_mass(problem: Problem) -> float:
    target = Target(problem)
    try:
        *_, result = integrated(
            audited(find_maxima(target, first_starts(target))), problem.names, False, False
        )
    except (ImproperPosteriorError, InputError):
        return math.inf
    return math.inf if any(d.kind == "improper-tail" for d in result.doubts) else result.log_mass
