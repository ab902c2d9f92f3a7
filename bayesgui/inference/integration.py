"""From the maxima to a result, by quadrature or by particles."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bayesgui.inference.coordinates import settle
from bayesgui.inference.quadrature.engine import by_quadrature
from bayesgui.inference.result import Doubt, Result
from bayesgui.inference.sampling.engine import by_particles
from bayesgui.inference.sampling.sampler import Sampler
from bayesgui.inference.search.audit import landmarks
from bayesgui.inference.search.degeneracy import (
    degeneracy_doubts,
    refuse_endless_turns,
    refuse_flat_direction,
)
from bayesgui.inference.search.maxima import Maxima
from bayesgui.inference.search.peak import describe_peak
from bayesgui.inference.search.stages import climbed_again
from bayesgui.inference.summaries.doubts import NOT_RESOLVED, peak_doubts
from bayesgui.inference.summaries.goodness import fit_doubts
from bayesgui.inference.summaries.undefined import undefined_doubts
from bayesgui.inference.tails import Tails

MOST_FOR_QUADRATURE = 3
FIRST_PICTURE = 0.05  # the progress shown until the audit ends
NOT_SEARCHED = Doubt(
    "not-converged",
    "Not converged: the ranges hold more fine detail than could be searched, so a better fit may "
    "have been missed. Narrow the range of a period or a position.",
)


def at_peak(maxima: Maxima) -> Result:
    peak = describe_peak(maxima)
    doubts = (*peak_doubts(maxima.target, peak), *[NOT_SEARCHED] * (not maxima.complete))
    return Result("peak", maxima.target, peak, doubts)


def integrated(
    maxima: Maxima, wanted: Sequence[str], sampled: bool, rough: bool, picture: Result | None = None
) -> Iterator[Result]:
    """`picture` is a finished result for the same maxima, from before the audit."""
    if picture and not (picture.converged and maxima.complete and not landmarks(maxima)):
        picture = None
    for attempts_left in (2, 1, 0):
        for result in [picture] if picture else about(maxima, wanted, sampled, rough):
            if result.progress < 1:
                yield result
        # Integrating sees more than searching did. If it found higher ground, start again there.
        heaviest, picture = result.heaviest_point(), None
        if not attempts_left or not maxima.target.log_density(heaviest)[0] > maxima.height + 0.01:
            yield result
            return
        maxima = climbed_again(maxima, maxima.target, np.concatenate([maxima.points, heaviest]))


def about(maxima: Maxima, wanted: Sequence[str], sampled: bool, rough: bool) -> Iterator[Result]:
    """Integrates about these maxima, taking them on trust."""
    target, state, start = maxima.target, maxima.state, at_peak(maxima)
    names = target.problem.flat(wanted)
    space, centres = settle(maxima, start.peak.covariance)
    refuse_endless_turns(space, maxima)
    tails = Tails(space, centres[0])
    tails.refuse_if_above(-3)
    if start.peak.covariance is None and not maxima.is_thin:
        refuse_flat_direction(space, state.fisher[0], state.hessian[0])
    if not wanted:
        tangled = len(target.names) > 1 and not maxima.is_thin
        tangles = degeneracy_doubts(target, state.fisher[0], state.hessian[0]) if tangled else ()
        doubts = (
            *start.doubts,
            *tangles,
            *fit_doubts(start),
            *undefined_doubts(target, maxima.points[0]),
        )
        start = replace(start, doubts=doubts)
    fine = not sampled and len(target.names) <= MOST_FOR_QUADRATURE
    if fine and not maxima.is_thin:
        (result,) = by_quadrature(start, space, centres, tails, names, landmarks(maxima))
        if NOT_RESOLVED not in result.doubts or not maxima.audited:
            yield result
            return
        yield replace(result, progress=FIRST_PICTURE)
    yield from by_particles(start, Sampler(maxima, space, centres), tails, names, rough, fine)
