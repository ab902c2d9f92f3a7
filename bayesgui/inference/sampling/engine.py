"""The answer for four or more free parameters."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from bayesgui.inference.coordinates import Space
from bayesgui.inference.quadrature.derived import check_defined, crosses_zero, divisors_of
from bayesgui.inference.result import Result
from bayesgui.inference.sampling.density import sampled_distribution
from bayesgui.inference.sampling.replicates import error_of_sum, moment_errors
from bayesgui.inference.sampling.sampled import SampledPosterior
from bayesgui.inference.sampling.sampler import ADAPTING, FIRST_LOOK, Sample, Sampler
from bayesgui.inference.summaries.distribution import ONE_SIGMA, Distribution
from bayesgui.inference.summaries.doubts import NOT_SAMPLED, mass_doubts
from bayesgui.inference.summaries.limit_kind import LimitKind, limit_kind
from bayesgui.inference.tails import Tails
from bayesgui.model.errors import blame
from bayesgui.model.formula.expression import Array, Node, symbol

ENDLESS = math.log(1e-4)  # the mass per decade, beside the centre's, of a tail that is refused
# The standard errors aimed at: of a mean or an sd, in sds; of a limit, in itself.
MOMENT_AIM, FINE_AIM, LIMIT_AIM = 0.01, 4e-4, 1.3e-3
MOST_FOR_MOMENTS = 60_000  # effective draws


def by_particles(
    start: Result, sampler: Sampler, tails: Tails, wanted: list[str], rough: bool, fine: bool
) -> Iterator[Result]:
    """With `rough`, unfinished results come first. `fine` aims at the accuracy of quadrature."""
    # Sampling cannot weigh a tail that far out, so the rays' own estimate decides.
    tails.refuse_if_above(ENDLESS)
    space, result, described, judged = sampler.space, start, None, None

    def lacking(drawn: Sample) -> float:
        nonlocal result, described, judged
        if judged is None:
            result, described = _described(start, space, tails, drawn, wanted), drawn.u
            judged = result, {name: limit_kind(result, name) for name in result.marginals}
        return shortfall(*judged, space.values(drawn.u), drawn.weights, fine)

    for drawn in sampler.stages(lacking):
        if drawn.progress > FIRST_LOOK + ADAPTING:
            tails.refuse_if_run_off(drawn.u, drawn.weights)
        # Once the draws are only being polished, the picture would not change.
        if drawn.u is not described and (drawn.progress == 1 or (rough and not judged)):
            result, described = _described(start, space, tails, drawn, wanted), drawn.u
        if drawn.progress == 1 or rough:
            yield replace(result, progress=drawn.progress)


def shortfall(
    result: Result,
    limits: Mapping[str, LimitKind | None],
    values: list[Array],
    weights: Array,
    fine: bool = False,
) -> float:
    """By what factor the draws must grow for every quoted number to be as good as is aimed at."""
    level, worst = result.project.report.level, 0.0
    # An sd that a far tail carries is not worth the wait. Its error is stated.
    most = math.inf if fine else math.sqrt(MOST_FOR_MOMENTS * float(weights @ weights))
    for name, kind in limits.items():
        each = result.marginals[name]
        formula = result.target.problem.derived.get(name, symbol(name))
        found = np.nan_to_num(result.target.program([formula])(*values)[0] + 0 * weights)
        if each.sd:
            errors = [*moment_errors(found, weights)]
            if fine:
                errors += [_quantile_error(each, found, weights, p) for p in ONE_SIGMA]
            worst = max(
                worst, min(max(errors) / each.sd / (FINE_AIM if fine else MOMENT_AIM), most)
            )
        if kind:
            probability = level if kind == "upper" else 1 - level
            size = max(abs(each.quantile(probability)), each.width)
            worst = max(
                worst, _quantile_error(each, found, weights, probability) / size / LIMIT_AIM
            )
    return worst**2


def _quantile_error(each: Distribution, values: Array, weights: Array, probability: float) -> float:
    """Woodruff's way: the error of the probability below it, carried back to the values."""
    step = 2 * error_of_sum(weights * ((values <= each.quantile(probability)) - probability))
    return (each.quantile(probability + step) - each.quantile(probability - step)) / 4


def _described(
    start: Result, space: Space, tails: Tails, drawn: Sample, wanted: list[str]
) -> Result:
    posterior, marginals = SampledPosterior(space, drawn), {}
    values = posterior.weighted_points()[0]
    for k, (name, moments) in enumerate(
        zip(start.peak.names, tails.parameter_moments(), strict=True)
    ):
        if name in wanted:
            marginals[name] = sampled_distribution(
                values[k], drawn.weights, space.coordinates[k].bounds, moments
            )
    start = replace(start, method="particles", log_mass=drawn.log_mass, posterior=posterior)
    result = described(start, tails, marginals, wanted)
    if drawn.progress == 1 and not drawn.converged:
        return replace(result, doubts=(NOT_SAMPLED, *result.doubts))
    return result


def described(
    start: Result, tails: Tails, marginals: dict[str, Distribution], wanted: Collection[str]
) -> Result:
    """With the parameters' `marginals`, those of the derived quantities, and the doubts."""
    assert start.posterior is not None
    space, (values, weights) = start.posterior.space, start.posterior.weighted_points()
    doubts = tuple(mass_doubts(start, space, marginals, tails.faint_divergence()))
    for name, formula in space.target.problem.derived.items():
        if name in wanted:
            with blame(f"derived.{name}"):
                marginals[name] = _derived(formula, space, tails, values, weights)
    return replace(start, doubts=doubts, marginals=marginals)


def _derived(
    formula: Node, space: Space, tails: Tails, values: list[Array], weights: Array
) -> Distribution:
    program = space.target.program([formula, *divisors_of(formula)])
    found, *below = (np.broadcast_to(each, weights.shape) for each in program(*values))
    check_defined(found, weights)
    each = sampled_distribution(found, weights, (-math.inf, math.inf), 2)
    far = program(*tails.values)[0] + 0 * tails.values[0]
    moments = tails.moments((far - each.quantile(0.5)) / (each.width or 1))
    moments *= not crosses_zero(below, weights)
    return each if moments == 2 else sampled_distribution(found, weights, each.bounds, moments)
