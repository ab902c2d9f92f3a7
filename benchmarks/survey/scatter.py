"""Whether each quoted number scatters between seeds as much as its Monte Carlo error says."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from bayesgui import Result
from benchmarks.survey.checks import FALSE_ALARM
from benchmarks.survey.problem import Problem
from benchmarks.survey.verdicts import attempt

LEVEL = 0.95
TOLERATED = 1.5  # an error bar is itself an estimate, and may be this much too small
FEWEST_SEEDS = 5

Quoted = dict[tuple[str, str], tuple[float, float]]  # by quantity and kind: a value and its error


@dataclass(frozen=True)
class Scatter:
    """Of one number. `ratio` is its standard deviation over its root-mean-square stated error."""

    quantity: str
    kind: str
    ratio: float
    seeds: int

    @property
    def chance(self) -> float:
        """Of so much scatter, were the stated error only just tolerable."""
        freedom = self.seeds - 1
        return float(stats.chi2.sf(freedom * (self.ratio / TOLERATED) ** 2, freedom))


@dataclass(frozen=True)
class Repeats:
    title: str
    scatters: list[Scatter]  # none, if the problem is not sampled
    failure: str = ""


def quoted(result: Result) -> Quoted:
    numbers = {("ln Z", "ln Z"): (result.log_evidence, result.log_evidence_error)}
    for name, marginal in result.marginals.items():
        values = marginal.summary(LEVEL)
        for kind, errors in marginal.errors(LEVEL).items():
            pairs = [*zip(np.ravel(values[kind]), np.ravel(errors), strict=True)]
            for place, pair in enumerate(pairs, 1):
                # The ends of a shortest interval correspond only if it has as many pieces.
                end = f" (end {place} of {len(pairs)})" if len(pairs) > 1 else ""
                numbers[name + end, kind] = pair
    return {key: pair for key, pair in numbers.items() if None not in pair}


def scatters(runs: Sequence[Quoted]) -> Iterator[Scatter]:
    for key in dict.fromkeys(key for run in runs for key in run):
        values, errors = np.array([run[key] for run in runs if key in run]).T
        # A number that never moves, as an end on a bound, says nothing about its error.
        if values.size >= FEWEST_SEEDS and np.ptp(values):
            stated = math.sqrt(np.mean(errors**2))
            yield Scatter(*key, values.std(ddof=1) / stated if stated else math.inf, values.size)


def repeat(problem: Problem, seeds: int, cap: float) -> Repeats:
    project, runs = problem.project, []
    for seed in range(seeds):
        tried = attempt(project.with_report(seed=seed), cap)
        if tried.failure:
            failure = f"{tried.failure} with report.seed = {seed}. {tried.reason}".strip()
            return Repeats(project.title, [*scatters(runs)], failure)
        if not (runs or tried.result.monte_carlo):
            break
        runs.append(quoted(tried.result))
    return Repeats(project.title, [*scatters(runs)])


def faults(problems: Sequence[Repeats]) -> Iterator[str]:
    tests = sum(len(each.scatters) for each in problems)
    for problem in problems:
        if problem.failure:
            yield f"{problem.title}: {problem.failure}"
        for each in problem.scatters:
            if each.chance < FALSE_ALARM / tests:
                yield (
                    f"{problem.title}: {each.quantity}, {each.kind}: "
                    f"scatters {each.ratio:.1f} times its stated error"
                )


def ratio_table(problems: Sequence[Repeats]) -> Iterator[str]:
    ratios = defaultdict(list)
    for each in (each for problem in problems for each in problem.scatters):
        ratios[each.kind].append(each.ratio)
    sampled = sum(bool(each.scatters) for each in problems)
    yield f"Scatter over stated error, for {sampled} sampled problems of {len(problems)}:"
    yield f"{'':<10}{'numbers':>8}{'10%':>8}{'median':>8}{'90%':>8}{'worst':>8}"
    for kind, group in ratios.items():
        points = np.quantile(group, (0.1, 0.5, 0.9, 1), method="nearest")
        yield f"{kind:<10}{len(group):>8}" + "".join(f"{point:>8.2f}" for point in points)
    yield (
        f"Intervals hold {LEVEL:.0%}. A number fails if its ratio is above {TOLERATED}, "
        f"at a significance of {FALSE_ALARM:g} over all the tests."
    )
