"""What must hold of any right answer. Each check yields its reasons to call a result wrong."""

import math
from collections.abc import Iterator, Mapping, Sequence

from scipy import stats

from bayesgui import Result
from benchmarks.survey.problem import Problem

HEIGHT_SLACK = 0.01  # in the log of the density
RAREST_RANK = 1e-5
FALSE_ALARM = 0.01  # the chance that any test of uniformity fails in a survey of right answers
FEWEST_RANKS = 5

_COMPARED = (0.025, 0.16, 0.5, 0.84, 0.975)
_SIGMAS = 5
# What two quadratures, which state no error, may differ by.
_PROBABILITY_SLACK, _EVIDENCE_SLACK = 0.003, 0.01


def ranks(problem: Problem, result: Result) -> dict[str, float]:
    """The probability below the truth, in each marginal."""
    return {
        name: min(result.marginals[name].probability(-math.inf, value), 1.0)
        for name, value in problem.truth.items()
    }


def faults_of(problem: Problem, result: Result) -> Iterator[str]:
    yield from low_maximum(problem, result)
    yield from extreme_ranks(problem, result)
    if result.log_evidence is None:
        yield "there is no ln Z, though every prior is proper"


def low_maximum(problem: Problem, result: Result) -> Iterator[str]:
    point = result.to_dict()["peak"]["values"]
    found = -math.inf if None in point.values() else _height_near(problem, point)
    if not (short := problem.log_posterior(problem.truth) - found) < HEIGHT_SLACK:
        yield f"the maximum is {short:.3g} below the truth in ln density"


def _height_near(problem: Problem, point: dict[str, float]) -> float:
    """A maximum can be a limit that is not reached: on a bound such as t = 0, or at a step."""
    beside = [
        point | {name: value + sign * max(4 * math.ulp(value), 1e-100)}
        for name, value in point.items()
        for sign in (-1, 1)
    ]
    return max(map(problem.log_posterior, [point, *beside]))


def extreme_ranks(problem: Problem, result: Result) -> Iterator[str]:
    for name, rank in ranks(problem, result).items():
        if not RAREST_RANK < rank < 1 - RAREST_RANK:
            marginal, side = result.marginals[name], "below" if rank < 0.5 else "above"
            yield (
                f"{name} = {problem.truth[name]:.6g} has {min(rank, 1 - rank):.1g} {side} it "
                f"(95% is {marginal.quantile(0.025):.6g} to {marginal.quantile(0.975):.6g})"
            )


def disagreements(first: Result, second: Result) -> Iterator[str]:
    """Quantiles are compared in probability, since one in a gap between modes can be anywhere."""
    sampled = [each.monte_carlo for each in (first, second) if each.monte_carlo]
    variance = sum(1 / each.effective_draws for each in sampled)
    for name, marginal in first.marginals.items():
        other = second.marginals[name]
        for p in _COMPARED:
            at = marginal.quantile(p)
            # Uneven weights can make the stated errors larger than effective draws suggest.
            reach = _SIGMAS * math.hypot(marginal.error_at(at), other.error_at(other.quantile(p)))
            slack = _PROBABILITY_SLACK + _SIGMAS * math.sqrt(p * (1 - p) * variance)
            low, seen, high = (other.probability(-math.inf, at + k * reach) for k in (-1, 0, 1))
            if not (abs(seen - p) < slack or low <= p <= high):
                yield f"the {p:.1%} point of {name} is at {seen:.1%} when solved again"
                break
    one, two = first.log_evidence, second.log_evidence
    error = math.hypot(first.log_evidence_error, second.log_evidence_error)
    if one is None or two is None:
        yield "there is no ln Z when solved again"
    elif not abs(two - one) < _EVIDENCE_SLACK + _SIGMAS * error:
        yield f"ln Z moves by {two - one:+.3g} ± {error:.2g} when solved again"


def uniformity(groups: Mapping[str, Sequence[float]]) -> tuple[dict[str, float], float]:
    """Each group's Kolmogorov–Smirnov p-value, and the least that so many tests allow."""
    chances = {
        name: float(stats.kstest(group, "uniform").pvalue)
        for name, group in groups.items()
        if len(group) >= FEWEST_RANKS
    }
    return chances, FALSE_ALARM / max(len(chances), 1)
