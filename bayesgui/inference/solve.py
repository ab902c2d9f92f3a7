"""From a project to its result."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bayesgui.inference.bounds.widening import guessed_ends, uncut
from bayesgui.inference.chains.binning import finely_binned
from bayesgui.inference.chains.engine import by_chains
from bayesgui.inference.control import quietly
from bayesgui.inference.integration import FIRST_PICTURE, about, at_peak, integrated
from bayesgui.inference.norms import log_norms
from bayesgui.inference.result import Result
from bayesgui.inference.search.maxima import Maxima, off_bounds
from bayesgui.inference.search.stages import checked, first_maxima, target_of
from bayesgui.inference.summaries.doubts import NOT_SAMPLED
from bayesgui.inference.target import Target
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.project import Project

MOST_FOR_PARTICLES, FEWEST_FOR_CHAINS = 30, 10


def solve(
    project: Project, *, peak_only: bool = False, wanted: Sequence[str] = (), sampled: bool = False
) -> Result:
    """Raises InputError for a bad project, and ImproperPosteriorError where there is no answer.

    `peak_only` stops at the maximum and its error bars, whether or not the posterior is proper.
    `wanted` gives those marginals alone. `sampled` uses particles, however few the parameters.
    """

    def attempt(bounded: Project) -> Iterator[Result]:
        # Every guessed bound is checked, so those parameters' marginals are needed too.
        names = wanted and [*dict.fromkeys([*wanted, *(name for name, _ in guessed_ends(project))])]
        if needs_chains(target := target_of(bounded, project)):
            results = by_chains(finely_binned(target, bounded), names, peak_only=peak_only)
        else:
            maxima = checked(first_maxima(target, bounded), bounded)
            if peak_only:
                return iter([at_peak(maxima)])
            results = _or_by_chains(integrated(maxima, names, sampled, False), maxima, names, False)
        return results if wanted or peak_only else map(_with_norms, results)

    with np.errstate(all="ignore"):
        return deque(uncut(project, attempt, _height), maxlen=1)[0]


def solve_in_stages(project: Project) -> Iterator[Result]:
    """A first picture at once, and rough results while the work is long. The last is `solve`'s."""

    def attempt(bounded: Project) -> Iterator[Result]:
        if needs_chains(target := target_of(bounded, project)):
            yield from by_chains(finely_binned(target, bounded), rough=True)
            return
        first, picture = first_maxima(target, bounded), None
        if not first.audited:
            # Until the audit, a refusal may only mean that the search has failed.
            with suppress(InputError, ImproperPosteriorError):
                picture = next(about(first, (), sampled=False, rough=True))
                yield replace(picture, progress=min(picture.progress, FIRST_PICTURE))
        maxima = checked(first, bounded)
        stands = picture and picture.progress == 1 and maxima.points is first.points
        results = integrated(maxima, (), False, True, picture if stands else None)
        yield from _or_by_chains(results, maxima, (), True)

    return quietly(uncut(project, lambda bounded: map(_with_norms, attempt(bounded)), _height))


def needs_chains(target: Target) -> bool:
    return target.problem.is_hierarchical or len(target.names) > MOST_FOR_PARTICLES


def _or_by_chains(
    results: Iterator[Result], maxima: Maxima, wanted: Sequence[str], rough: bool
) -> Iterator[Result]:
    """Chains follow one mode in many dimensions, where particles lose it."""
    for result in results:
        if result.progress < 1:
            yield result
    one_mode = len(maxima.points) == 1 and maxima.complete
    if NOT_SAMPLED in result.doubts and one_mode and len(result.peak.names) >= FEWEST_FOR_CHAINS:
        start = off_bounds(result.target, result.peak.point)
        for other in by_chains(result.target, wanted, rough, start=start):
            if other.progress < 1:
                yield other
        result = other if other.converged else result
    yield result


def _height(project: Project) -> float:
    if needs_chains(target := target_of(project, project)):
        return next(by_chains(target, peak_only=True)).peak.log_density
    return checked(first_maxima(target, project), project).height


def _with_norms(result: Result) -> Result:
    return replace(result, log_norms=log_norms(result.target.problem))
