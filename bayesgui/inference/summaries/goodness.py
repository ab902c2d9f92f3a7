"""Does the model fit? A test that holds at low counts too."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayesgui.inference.result import Doubt, Result
from bayesgui.inference.summaries.prediction import fitted
from bayesgui.model.formula.expression import names_in
from bayesgui.model.terms.term import Term

SUSPECT = 0.001  # a p-value below which the fit is doubted
_STEP = 0.01  # of an error bar, for the curvature of a prior


@dataclass(frozen=True)
class Goodness:
    """A statistic like χ², what chance alone would give for it, and the chance of a larger one."""

    statistic: float
    expected: float
    sd: float
    p_value: float


@np.errstate(all="ignore")
def goodness(result: Result, term: Term | None = None) -> Goodness | None:
    """Of one data set, or of them all.

    None where the data cannot tell: too few of them, or a noise level that is itself fitted.
    """
    problem = result.target.problem
    points = sum(each.measured for each in problem.terms)
    peak = result.peak
    used = len(problem.names) - len(peak.on_bound) if peak.fitted is None else peak.fitted
    if points < used + 2:
        return None
    testable = (
        each
        for each in ([term] if term else problem.terms)
        if set(names_in(*each.formulas.arguments.values())).isdisjoint(problem.names)
    )
    chosen = [each.misfit(fitted(result, each)) for each in testable if each.data.y.size]
    if not chosen:
        return None
    # Fitting takes away about one datum's worth for each parameter.
    left = 1 - (used - _set_by_priors(result) if peak.fitted is None else used) / points
    left = left if term is None or term in problem.terms else 1
    statistic = sum(each.statistic for each in chosen)
    expected = left * sum(each.mean for each in chosen)
    variance = left * sum(each.variance for each in chosen)
    if not (expected > 0.5 and variance > 0 and math.isfinite(statistic)):
        return None
    # A gamma distribution with those moments, in Wilson and Hilferty's approximation.
    spread = variance / (9 * expected**2)
    z = ((statistic / expected) ** (1 / 3) - 1 + spread) / math.sqrt(spread)
    return Goodness(statistic, expected, math.sqrt(variance), math.erfc(z / math.sqrt(2)) / 2)


def _set_by_priors(result: Result) -> float:
    """How many parameters' worth the priors decide. Those are not free to absorb any misfit."""
    peak, total = result.peak, 0.0
    sd = peak.conditional_sd if peak.covariance is None else peak.marginal_sd
    for k, variable in enumerate(result.target.problem.variables):
        if variable.prior.family and variable.name not in peak.on_bound:
            values = peak.point[k] + _STEP * sd[k] * np.array([-1, 0, 1])
            fall = -np.diff(result.target.log_prior(k, values) + np.zeros(3), 2)[0] / _STEP**2
            total += float(np.clip(np.nan_to_num(fall), 0, 1))
    return total


def fit_doubts(result: Result) -> Iterator[Doubt]:
    """A small data set that does not fit is named, though a large one would hide it."""
    terms = result.target.problem.terms
    own = {term.name: goodness(result, term) for term in terms if len(terms) > 1}
    bad = {name: fit for name, fit in own.items() if fit and fit.p_value < SUSPECT / len(terms)}
    if not bad and (fit := goodness(result)) and fit.p_value < SUSPECT:
        bad = {"": fit}
    for name, fit in bad.items():
        yield Doubt(
            "bad-fit",
            f"The model does not fit{f' {name}' * bool(name)}: its misfit is {fit.statistic:.0f}, "
            f"where chance would give {fit.expected:.0f} ± {fit.sd:.0f}. "
            "The error bars assume that it does.",
        )
