"""The chains, against posteriors that quadrature or a closed form gives."""

import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import project
from scipy import special, stats

from bayesgui import ImproperPosteriorError, Report, solve
from bayesgui.inference.chains import evidence
from bayesgui.inference.integration import integrated
from bayesgui.inference.solve import solve_in_stages
from bayesgui.inference.summaries.doubts import NOT_SAMPLED
from bayesgui.inference.summaries.goodness import goodness
from bayesgui.inference.summaries.slices import conditionals

SCHOOLS = {"y": [28, 8, -3, 7, -1, 1, 18, 12], "error": [15, 10, 16, 11, 9, 11, 10, 18]}
THETA = {"per": "row", "prior": "normal(mu, tau)"}


def hierarchy(columns, mu="normal(0, 5)", tau="cauchy(0, 5)"):
    parameters = {"mu": {"prior": mu}, "tau": {"min": 0, "prior": tau}, "theta": THETA}
    return project("theta", parameters, "gaussian", **columns)


def briefly(project, draws=2000, seed=0):
    return solve(project.replace(report=Report(draws=draws, seed=seed)))


def assert_moments(each, weights, mean, variance=0):
    """Of a mixture over a grid."""
    weights = weights / weights.sum()
    centre = (weights * mean).sum()
    sd = np.sqrt((weights * (variance + (mean - centre) ** 2)).sum())
    assert each.error < 0.04 * sd
    assert each.mean == pytest.approx(centre, abs=4.5 * each.error)
    assert each.sd == pytest.approx(sd, abs=4.5 * each.sd_error)


def mixed_strengths():
    generator, error = np.random.default_rng(1), np.geomspace(0.01, 30, 40)
    return {"y": generator.normal(2, np.hypot(1.5, error)), "error": error}


@pytest.mark.parametrize("columns", [SCHOOLS, mixed_strengths()])
def test_normal_hierarchy(columns):
    y, error = np.array(columns["y"]), np.array(columns["error"])
    mu, tau = np.linspace(-20, 25, 451)[:, None], np.geomspace(1e-4, 200, 500)
    logs = stats.norm.logpdf(y, mu[..., None], np.hypot(tau[:, None], error)).sum(axis=-1)
    logs += stats.norm.logpdf(mu, 0, 5) + stats.halfcauchy.logpdf(tau, 0, 5)
    logs += np.log(0.1 * tau * np.log(tau[1] / tau[0]))
    result, weights = briefly(hierarchy(columns), 5000), np.exp(logs - logs.max())
    assert (result.method, result.doubts) == ("chains", ())
    assert_moments(result.marginals["mu"], weights, mu)
    assert_moments(result.marginals["tau"], weights, tau)
    for k in (0, y.size - 1):
        variance = 1 / (tau**-2 + error[k] ** -2.0)
        mean = variance * (mu / tau**2 + y[k] / error[k] ** 2)
        assert_moments(each := result.marginals[f"theta[{k + 1}]"], weights, mean, variance)
        below = stats.norm.cdf(each.quantile(0.9), mean, np.sqrt(variance))
        assert np.average(below, weights=weights) == pytest.approx(0.9, abs=0.015)
    assert result.log_evidence_error < 0.05
    assert result.log_evidence == pytest.approx(special.logsumexp(logs), abs=0.04)
    estimates, sds = result.own_estimates("theta")
    assert (estimates, sds) == (pytest.approx(y, abs=1e-4), pytest.approx(error))
    # With the rest held, mu is measured by the elements alone.
    point = result.peak.point
    held = conditionals(result, [0], point)[0]
    assert held.sd == pytest.approx((y.size / point[1] ** 2 + 1 / 25) ** -0.5, rel=2e-3)


@pytest.mark.parametrize("anneal", [False, True])
def test_gamma_hierarchy_and_its_evidence(anneal, monkeypatch):
    if anneal:
        monkeypatch.setattr(evidence, "BRIDGED", 64)
        monkeypatch.setattr(evidence, "AIM", 0.015)
    y, rate = np.random.default_rng(2).negative_binomial(2, 0.4, 30), np.linspace(0.05, 4, 2000)
    parameters = {"b": {"prior": "exponential(1)"}}
    parameters["m"] = {"per": "row", "prior": "gamma(shape=2, rate=b)"}
    result = briefly(project("m", parameters, y=y))
    logs = stats.nbinom.logpmf(y[:, None], 2, rate / (1 + rate)).sum(axis=0) - rate
    assert_moments(result.marginals["b"], weights := np.exp(logs - logs.max()), rate)
    shape = 2 + y[0]
    assert_moments(result.marginals["m[1]"], weights, shape / (1 + rate), shape / (1 + rate) ** 2)
    truth = special.logsumexp(logs) + np.log(rate[1] - rate[0])
    assert result.log_evidence_error <= evidence.AIM
    assert result.log_evidence == pytest.approx(truth, abs=4 * result.log_evidence_error)
    estimates = result.own_estimates("m")[0]
    assert estimates == pytest.approx(np.where(y > 0, y, np.nan), rel=1e-5, nan_ok=True)


def test_regression_with_forty_coefficients():
    generator = np.random.default_rng(3)
    x = generator.normal(size=(70, 40)) + generator.normal(size=(70, 1))
    y = x @ generator.normal(size=40) + generator.normal(size=70)
    parameters = {f"b{k}": {} for k in range(40)} | {"s": {"min": 0, "prior": "density(1 / s)"}}
    formula = " + ".join(f"b{k} * x{k}" for k in range(40))
    columns = {f"x{k}": column for k, column in enumerate(x.T)}
    asked = project(formula, parameters, "gaussian", width="s", y=y, **columns)
    best, (squares,), *_ = np.linalg.lstsq(x, y)
    covariance, result = np.linalg.inv(x.T @ x) * squares, briefly(asked)
    for k in (0, 39):
        assert_moments(result.marginals[f"b{k}"], np.ones(1), best[k], covariance[k, k] / 28)
    sd = np.sqrt(covariance.diagonal())
    assert result.correlations[:40, :40] == pytest.approx(covariance / sd / sd[:, None], abs=0.08)
    peak = solve(asked, peak_only=True).peak
    assert peak.point == pytest.approx([*best, np.sqrt(squares / 71)], abs=1e-4)
    assert peak.marginal_sd[:40] == pytest.approx(sd / np.sqrt(71), rel=1e-3)


def test_intervals_hold_a_truth_from_the_prior():
    generator, ranks = np.random.default_rng(4), []
    parameters = {"mu": {"prior": "normal(0, 1)"}, "tau": {"prior": "gamma(mean=1, sd=0.5)"}}
    for seed in range(12):
        mu, tau = generator.normal(), generator.gamma(4, 1 / 4)
        theta = generator.normal(mu, tau, 12)
        y = generator.binomial(10, special.expit(theta))
        formula, given = "10 / (1 + exp(-theta))", parameters | {"theta": THETA}
        result = briefly(project(formula, given, "binomial(trials=10)", y=y), 500, seed)
        truths = zip(result.marginals.values(), [mu, tau, *theta], strict=True)
        ranks += [each.probability(-np.inf, truth) for each, truth in truths]
    for level in (0.68, 0.95):
        held = np.mean(np.abs(np.array(ranks) - 0.5) < level / 2)
        assert held == pytest.approx(level, abs=3 * np.sqrt(level * (1 - level) / len(ranks)))


def test_two_modes_get_their_shares():
    y = np.random.default_rng(5).normal(4, 1, 35)
    parameters = {"m": {"prior": "normal(1, 2)"}, "t": {"per": "row", "prior": "normal(0, 0.5)"}}
    result = briefly(project("m^2 + t", parameters, "gaussian", width=1, y=y), 4000)
    m = np.linspace(-3, 3, 6000)
    weights = stats.norm.pdf(y[:, None], m**2, np.hypot(1, 0.5)).prod(axis=0)
    weights *= stats.norm.pdf(m, 1, 2)
    assert [doubt.kind for doubt in result.doubts] == ["several-modes"]
    major, minor = result.modes.listed
    assert minor.probability == pytest.approx(weights[m < 0].sum() / weights.sum(), abs=0.03)
    assert [major.peak.point[0], minor.peak.point[0]] == pytest.approx([2, -2], abs=0.15)


def test_more_modes_than_can_be_followed_are_not_converged():
    parameters = {"t": {"per": "row", "prior": "normal(0, 3)"}}
    coupled = "t^2 + t[1] / 100"  # so that no element can leap on its own
    result = briefly(project(coupled, parameters, "gaussian", width=1, y=np.full(32, 9)), 500)
    assert not result.converged
    assert "disagree" in result.doubts[0].text


@pytest.mark.parametrize(
    ("asked", "end"),
    [
        (hierarchy(SCHOOLS, tau="density(1 / tau)"), "tau → 0"),
        (hierarchy({"y": [1, 4], "error": [1, 1]}, "flat", "flat"), "tau → \\+∞"),
        (project("c + a", {"c": {}, "a": {"per": "row"}}, "gaussian", width=1, y=[1] * 31), "∞"),
    ],
)
def test_improper_posteriors_are_refused(asked, end):
    with pytest.raises(ImproperPosteriorError, match=end):
        solve(asked)


def test_misfit_allows_for_pooling():
    generator, rows = np.random.default_rng(6), np.arange(120) % 40
    y = generator.normal(0, 0.5, 40)[rows] + generator.normal(size=120)
    parameters = {"tau": {"min": 0, "max": 3}, "a": {"per": "g", "prior": "normal(0, tau)"}}
    result = solve(project("a", parameters, "gaussian", width=1, g=rows, y=y), peak_only=True)
    fitted = 40 / (1 + 1 / (3 * result.peak.point[0] ** 2))
    assert goodness(result).expected == pytest.approx(120 - fitted, abs=1.5)
    wrong = project("a", parameters, "gaussian", width=0.5, g=rows, y=y)
    assert "bad-fit" in [doubt.kind for doubt in briefly(wrong, 500).doubts]


def test_stages_end_in_the_same_result():
    asked = hierarchy(mixed_strengths()).replace(report=Report(draws=3000))
    *rough, last = solve_in_stages(asked)
    progress = [each.progress for each in rough]
    assert progress == sorted(progress)
    assert rough[0].marginals["mu"].mean == pytest.approx(last.marginals["mu"].mean, abs=0.1)
    answer = json.loads(json.dumps(last.to_dict(), allow_nan=False))
    assert answer == solve(asked).to_dict()
    noise = answer["monte_carlo"]
    assert noise["effective_draws"] == noise["bulk_draws"]["value"] >= 3000
    assert last.posterior.chains().shape == (64, noise["draws"] // 64, 42)


def test_chains_take_over_where_particles_fail(monkeypatch):
    def failing(*arguments):
        return (replace(each, doubts=(NOT_SAMPLED,)) for each in integrated(*arguments))

    monkeypatch.setattr("bayesgui.inference.solve.integrated", failing)
    y = np.arange(10)
    result = briefly(project("t", {"t": {"per": "row"}}, "gaussian", width=2, y=y))
    assert (result.method, result.converged) == ("chains", True)
    assert_moments(result.marginals["t[4]"], np.ones(1), 3, 4)


def test_a_narrow_period_is_found_among_many_parameters():
    generator = np.random.default_rng(7)
    x = np.sort(generator.uniform(0, 200, 96))
    columns = {"x": x, "g": np.arange(96) % 32, "y": generator.normal(np.sin(x * 1.7 + 1), 0.5)}
    parameters = {"A": {"min": 0, "max": 5}, "T": {"min": 2, "max": 50}}
    parameters |= {"f": {"min": 0, "max": 6.2832}, "t": {"per": "g", "prior": "normal(0, 0.1)"}}
    formula = "A * sin(2 * pi * x / T + f) + t"
    peak = solve(
        project(formula, parameters, "gaussian", width=0.5, **columns), peak_only=True
    ).peak
    assert peak.point[1] == pytest.approx(2 * np.pi / 1.7, abs=0.015)
