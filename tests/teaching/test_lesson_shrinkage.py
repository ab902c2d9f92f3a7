"""The eight schools, against the closed forms for a given spread and a plain grid over that."""

import numpy as np
import pytest
from test_lessons_barlow import check_step, display, number

approx = pytest.approx
NAME = "shrinkage"
Y, ERROR = np.array([28, 8, -3, 7, -1, 1, 18, 12]), np.array([15, 10, 16, 11, 9, 11, 10, 18])


def given(tau):
    """The likelihood of each tau, and the means and variances of the effects for it."""
    weights = 1 / (ERROR**2 + np.reshape(tau, (-1, 1)) ** 2)
    total = weights.sum(axis=1, keepdims=True)
    mu, shrink = (weights * Y).sum(axis=1, keepdims=True) / total, ERROR**2 * weights
    likelihood = np.prod(np.sqrt(weights) * np.exp(-weights * (Y - mu) ** 2 / 2), axis=1)
    variances = ERROR**2 * (1 - shrink) + shrink**2 / total
    return likelihood / np.sqrt(total[:, 0]), Y + shrink * (mu - Y), variances


def marked(step, label):
    return next(m for m in display(NAME, step).figure.plots[0].marks if m.label == label).x


@pytest.mark.parametrize("k", range(5))
def test_every_step_is_complete(k):
    shown = display(NAME, k)
    check_step(shown, shown.project.steps[k])
    assert not shown.result.doubts or all(d.kind == "on-boundary" for d in shown.result.doubts)


def test_no_pooling_complete_pooling_and_between():
    assert marked(0, "median") == approx(Y, abs=0.6)
    assert number(NAME, 1, "mu") == approx(np.average(Y, weights=ERROR**-2.0), abs=0.05)
    assert marked(2, "median") == approx(given(10)[1][0], abs=0.4)
    assert marked(2, "own data alone") == approx(Y, abs=0.01)
    assert np.ptp(marked(2, "spread of the population (68.3%)")) == approx(20, abs=0.1)


def test_the_data_choose_the_spread():
    tau = np.arange(0.01, 400, 0.02)
    likelihood, means, variances = given(tau)
    p = likelihood / likelihood.sum()
    median, upper = np.interp([0.5, 0.683], p.cumsum(), tau)
    assert number(NAME, 3, "tau.median") == approx(median, abs=0.25)
    assert number(NAME, 3, "tau.upper") == approx(upper, abs=0.3)
    mean = p @ means[:, 0]
    sd = np.sqrt(p @ (variances[:, 0] + (means[:, 0] - mean) ** 2))
    assert number(NAME, 4, "theta[A].mean") == approx(mean, abs=0.35)
    assert number(NAME, 4, "theta[A].sd") == approx(sd, abs=0.35)
