"""Elements with modes of their own, or with a free noise level, against quadrature."""

import numpy as np
import pytest
from helpers import project
from scipy import stats

from bayesgui import Report, solve


def assert_matches(each, weights, values):
    mean = np.average(values, weights=weights)
    assert each.mean == pytest.approx(mean, abs=4.5 * each.error)
    sd = np.sqrt(np.average((values - mean) ** 2, weights=weights))
    assert each.sd == pytest.approx(sd, rel=0.1)


def test_elements_visit_their_second_modes():
    y = np.random.default_rng(0).normal(1.2, 0.8, 16) ** 2
    theta = {"per": "row", "prior": "normal(mu, 1)"}
    parameters = {"mu": {"prior": "normal(1, 0.3)"}, "theta": theta}
    asked = project("(theta - 0.2)^2", parameters, "gaussian", y=y, error=np.full(16, 0.2))
    result = solve(asked.replace(report=Report(draws=3000)))
    mu, grid = np.linspace(-1, 3, 201), np.linspace(-5, 5, 2001)
    prior = stats.norm.pdf(grid, mu[:, None])
    data = stats.norm.pdf(y[:, None], (grid - 0.2) ** 2, 0.2)
    rows = prior @ data.T
    weights = rows.prod(axis=1) * stats.norm.pdf(mu, 1, 0.3)
    assert result.converged
    assert_matches(result.marginals["mu"], weights, mu)
    for k in range(4):
        own = (weights / rows[:, k]) @ prior * data[k]
        assert_matches(result.marginals[f"theta[{k + 1}]"], own, grid)


def test_a_free_noise_level_with_an_element_for_each_row():
    y = np.random.default_rng(0).normal(0, 1.5, 40)
    parameters = {
        "s": {"min": 0, "prior": "normal(1, 0.2)"},
        "tau": {"min": 0, "prior": "normal(0, 2)"},
        "theta": {"per": "row", "prior": "normal(0, tau)"},
    }
    asked = project("theta", parameters, "gaussian", width="s", y=y)
    result = solve(asked.replace(report=Report(draws=3000)))
    s, tau = np.meshgrid(np.arange(0.005, 2.5, 0.01), np.arange(0.005, 3, 0.01))
    weights = stats.norm.pdf(s, 1, 0.2) * stats.norm.pdf(tau, 0, 2)
    weights *= np.exp(-(y @ y) / (2 * (s**2 + tau**2))) / np.hypot(s, tau) ** y.size
    assert result.converged
    assert_matches(result.marginals["s"], weights, s)
    assert_matches(result.marginals["tau"], weights, tau)
