"""From a project to its result."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bayesgui.inference.bounds.widening import guessed_ends, uncut
from bayesgui.inference.control import quietly
from bayesgui.inference.integration import FIRST_PICTURE, about, at_peak, integrated
from bayesgui.inference.norms import log_norms
from bayesgui.inference.result import Result
from bayesgui.inference.search.stages import checked, first_maxima
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.project import Project


def solve(
    project: Project, *, peak_only: bool = False, wanted: Sequence[str] = (), sampled: bool = False
) -> Result:
    """Raises InputError for a bad project, and ImproperPosteriorError where there is no answer.

    `peak_only` stops at the maximum and its error bars, whether or not the posterior is proper.
    `wanted` gives those marginals alone. `sampled` uses particles, however few the parameters.
    """

    def attempt(bounded: Project) -> Iterator[Result]:
        maxima = checked(first_maxima(bounded, project), bounded)
        if peak_only:
            return iter([at_peak(maxima)])
        # Every guessed bound is checked, so those parameters' marginals are needed too.
        names = wanted and [*dict.fromkeys([*wanted, *(name for name, _ in guessed_ends(project))])]
        results = integrated(maxima, names, sampled, rough=False)
        return results if wanted else map(_with_norms, results)

    with np.errstate(all="ignore"):
        return deque(uncut(project, attempt, _height), maxlen=1)[0]


def solve_in_stages(project: Project) -> Iterator[Result]:
    """A first picture at once, and rough results while the work is long. The last is `solve`'s."""

    def attempt(bounded: Project) -> Iterator[Result]:
        first, picture = first_maxima(bounded, project), None
        if not first.audited:
            # Until the audit, a refusal may only mean that the search has failed.
            with suppress(InputError, ImproperPosteriorError):
                picture = next(about(first, (), sampled=False, rough=True))
                yield replace(picture, progress=min(picture.progress, FIRST_PICTURE))
        maxima = checked(first, bounded)
        stands = picture and picture.progress == 1 and maxima.points is first.points
        yield from integrated(maxima, (), False, True, picture if stands else None)

    return quietly(uncut(project, lambda bounded: map(_with_norms, attempt(bounded)), _height))


def _height(project: Project) -> float:
    return checked(first_maxima(project, project), project).height


def _with_norms(result: Result) -> Result:
    return replace(result, log_norms=log_norms(result.target.problem))
