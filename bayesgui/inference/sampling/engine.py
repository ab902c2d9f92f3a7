"""The answer for four or more free parameters."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesgui.inference.coordinates import Centre, Space
from bayesgui.inference.quadrature.derived import check_defined, crosses_zero, divisors_of
from bayesgui.inference.result import Result
from bayesgui.inference.sampling.density import sampled_distribution
from bayesgui.inference.sampling.sampled import SampledPosterior
from bayesgui.inference.sampling.sampler import Sample, sample
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.inference.summaries.doubts import NOT_SAMPLED, mass_doubts
from bayesgui.inference.tails import Tails
from bayesgui.model.errors import blame
from bayesgui.model.formula.expression import Array, Node

ENDLESS = math.log(1e-4)  # the mass per decade, beside the centre's, of a tail that is refused


def by_particles(
    start: Result,
    modes,
    space: Space,
    centres: list[Centre],
    tails: Tails,
    wanted: list[str],
    rough: bool,
) -> Iterator[Result]:
    """With `rough`, unfinished results come first."""
    # Sampling cannot weigh a tail that far out, so the rays' own estimate decides.
    tails.refuse_if_above(ENDLESS)
    result, described = start, None
    for drawn in sample(space, centres, start.project.report.seed):
        if drawn.progress < 1 and not rough:
            continue
        if drawn.u is not described:
            result, described = _described(start, space, tails, drawn, wanted), drawn.u
        yield replace(result, progress=drawn.progress)


def _described(
    start: Result, space: Space, tails: Tails, drawn: Sample, wanted: list[str]
) -> Result:
    values, marginals = space.values(drawn.u), {}
    for k, (name, moments) in enumerate(
        zip(start.peak.names, tails.parameter_moments(), strict=True)
    ):
        if name in wanted:
            marginals[name] = sampled_distribution(
                values[k], drawn.weights, space.coordinates[k].bounds, moments
            )
    doubts = [*mass_doubts(start, space, marginals, tails.faint_divergence())]
    for name, formula in space.target.problem.derived.items():
        if name in wanted:
            with blame(f"derived.{name}"):
                marginals[name] = _derived(formula, space, tails, values, drawn.weights)
    if drawn.progress == 1 and not drawn.converged:
        doubts.insert(0, NOT_SAMPLED)
    return replace(
        start,
        method="particles",
        doubts=tuple(doubts),
        marginals=marginals,
        log_mass=drawn.log_mass,
        posterior=SampledPosterior(space, drawn),
    )


def _derived(
    formula: Node, space: Space, tails: Tails, values: list[Array], weights: Array
) -> Distribution:
    program = space.target.program([formula, *divisors_of(formula)])
    found, *below = (np.broadcast_to(each, weights.shape) for each in program(*values))
    check_defined(found, weights)
    good = np.isfinite(found)
    found, kept = found[good], weights[good] / weights[good].sum()
    each = sampled_distribution(found, kept, (-math.inf, math.inf), 2)
    far = program(*tails.values)[0] + 0 * tails.values[0]
    moments = tails.moments((far - each.quantile(0.5)) / (each.width or 1))
    moments *= not crosses_zero(below, weights)
    return each if moments == 2 else sampled_distribution(found, kept, each.bounds, moments)
