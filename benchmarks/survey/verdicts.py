"""Solving one problem, and what came of it."""

import time
import traceback
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from bayesgui import ImproperPosteriorError, InputError, Project, Result, solve
from bayesgui.inference.control import CancelledError, cancelled_when
from benchmarks.survey.checks import disagreements, faults_of, ranks
from benchmarks.survey.problem import Problem


class Verdict(StrEnum):
    RIGHT = "right"
    WRONG = "silently wrong"
    NOT_CONVERGED = "not converged"
    REFUSED = "refused"
    CRASHED = "crashed"
    TIMED_OUT = "timed out"


@dataclass(frozen=True)
class Attempt:
    """`failure` is None if there is a result that claims to have converged."""

    result: Result | None
    seconds: float
    failure: Verdict | None = None
    reason: str = ""


@dataclass(frozen=True)
class Outcome:
    family: str
    seed: int
    verdict: Verdict
    seconds: float
    reason: str = ""
    ranks: dict[str, float] = field(default_factory=dict)  # only if it claimed to have converged


def attempt(project: Project, cap: float) -> Attempt:
    start, result, failure, reason = time.process_time(), None, None, ""
    try:
        with cancelled_when(lambda: time.process_time() - start > cap):
            result = solve(project)
        failure = None if result.converged else Verdict.NOT_CONVERGED
    except CancelledError:
        failure = Verdict.TIMED_OUT
    except (InputError, ImproperPosteriorError) as error:
        failure, reason = Verdict.REFUSED, str(error)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        failure = Verdict.CRASHED
        reason = f"{error!r} at {Path(place.filename).name}:{place.lineno}"
    return Attempt(result, time.process_time() - start, failure, reason)


def judge(problem: Problem, cap: float, again: bool = False) -> Outcome:
    """`cap` is in CPU seconds, for each solve. The time given is that of the first."""
    first = attempt(problem.project, cap)
    name, seed, result = problem.family.name, problem.seed, first.result
    if result is None:
        return Outcome(name, seed, first.failure, first.seconds, first.reason)
    faults = [*faults_of(problem, result)]
    if first.failure:
        return Outcome(name, seed, first.failure, first.seconds, "; ".join(faults))
    verdict = Verdict.WRONG if faults else Verdict.RIGHT
    if again and not faults:
        second = attempt(_from_the_truth(problem), cap)
        if second.failure:
            verdict, faults = second.failure, [f"when solved again. {second.reason}".strip()]
        elif faults := list(disagreements(result, second.result)):
            verdict = Verdict.WRONG
    return Outcome(name, seed, verdict, first.seconds, "; ".join(faults), ranks(problem, result))


def _from_the_truth(problem: Problem) -> Project:
    project = problem.project.with_report(seed=1)
    for name, value in problem.truth.items():
        project = project.with_parameter(name, start=value)
    return project
