"""Is it there at all? The odds against one rival: the same model with a parameter fixed."""

import math
from dataclasses import dataclass

import numpy as np

from bayesgui.inference.bounds.widening import guessed_ends
from bayesgui.inference.result import Result
from bayesgui.model.blocks import LARGEST
from bayesgui.model.data.simulation import frozen
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.formula.expression import Array
from bayesgui.model.project import Project
from bayesgui.studies.evidence import Evidence, evidence_of, one_marginal, weigh
from bayesgui.studies.family import answered, outcome_of

REACHES = 200  # points on the curve
# The curve's ends, over the distance from the null that holds the posterior's core.
NEAREST, FURTHEST = 1 / 30, 300
LEAST_HELD = 1e-3  # a smaller share of the posterior is not known well enough


@dataclass(frozen=True)
class Odds:
    """Natural logs of the Bayes factor. The other parameters' priors are shared, and cancel."""

    name: str
    null: float
    log_odds: float | None  # None if this parameter's prior is improper
    error: float
    # For a flat prior that reaches each of these distances from the null.
    reach: Array
    log_odds_by_reach: Array
    converged: bool
    guessed: bool  # the range that decides `log_odds`


def null_value(project: Project, name: str) -> float:
    """Zero, or the bound nearest to it."""
    parameter = project.parameter(name)
    return min(max(0.0, parameter.min), parameter.max)


@np.errstate(all="ignore")
def odds(result: Result, name: str, null: float | None = None) -> Odds:
    project = frozen(result.project)
    _check_askable(result, name)
    null = null_value(project, name) if null is None else null
    if not abs(null) < LARGEST:
        raise InputError(f"must be a number of ordinary size, not {null:g}.", "view.null")
    fixed = project.with_parameter(name, value=null)
    outcome = outcome_of(fixed, one_marginal(fixed))
    if isinstance(outcome, InputError) and name in project.hyperparameters:
        raise InputError(
            f"with {name} = {null:g}, {outcome.reason} To ask whether groups differ at all, "
            "write a rival in which they share one parameter."
        )
    own, rival = evidence_of(result), evidence_of(answered(outcome))

    def unnormalised(free: Evidence) -> float:
        """The log of the odds, were the prior on `name` left as it is written."""
        models = {f"a free {name}": free.without(name), f"{name} = {null:g}": rival}
        first, second = weigh(models).log_evidences.values()
        return first - second

    norm = result.log_norms[name]
    log_odds = unnormalised(own) - norm
    low, high = result.marginals[name].bounds
    flat, furthest = _with_flat_prior(project, name, null, (low, high))
    each = flat.result.marginals[name]
    core = max(abs(each.quantile(q) - null) for q in (0.02, 0.98))
    set_reach = [r for r in (high - null, null - low) if math.isfinite(r)]
    last = min(max([FURTHEST * core, *(3 * r for r in set_reach)]), furthest)
    reach = np.geomspace(NEAREST * core, last, REACHES)
    starts, ends = (
        np.maximum(null - reach, each.bounds[0]),
        np.minimum(null + reach, each.bounds[1]),
    )
    held = np.interp(ends, each.x, each.cumulative) - np.interp(starts, each.x, each.cumulative)
    return Odds(
        name,
        null,
        log_odds if math.isfinite(norm) else None,
        math.hypot(own.error, rival.error),
        reach,
        np.where(held > LEAST_HELD, unnormalised(flat) + np.log(held / (ends - starts)), np.nan),
        own.converged and rival.converged and flat.converged,
        any(each == name for each, _ in guessed_ends(project)),
    )


def _check_askable(result: Result, name: str) -> None:
    block, cure = result.target.problem.block_of(name), "Write the other model as a rival."
    if block.per:
        raise InputError(
            f"the odds are for a single parameter, and {block.name} is a vector. {cure}"
        )
    if block.is_hierarchical:
        raise InputError(
            f"the prior of {name} uses free parameters, so it has no range to weigh. {cure}"
        )


def _with_flat_prior(
    project: Project, name: str, null: float, bounds: tuple[float, float]
) -> tuple[Evidence, float]:
    """Without end if that is proper, or else within `bounds`; and how far it goes from `null`."""
    low, high = bounds
    wide = {"min": -math.inf if low < null else low, "max": math.inf if high > null else high}
    outcome = outcome_of(project.with_parameter(name, prior="flat", **wide), [name])
    if not isinstance(outcome, ImproperPosteriorError):
        return evidence_of(answered(outcome)), math.inf
    outcome = outcome_of(project.with_parameter(name, prior="flat", min=low, max=high), [name])
    return evidence_of(answered(outcome)), max(high - null, null - low)
