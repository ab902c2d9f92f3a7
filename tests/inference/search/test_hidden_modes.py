"""Posteriors whose mass is far from where a climb from the start would end.

The truth is a sum over a fine grid of the shapes, with the linear parameters integrated exactly.
"""

import numpy as np
import pytest
from helpers import project
from posteriors import kinds
from scipy import special, stats

from bayesgui import ImproperPosteriorError, InputError, solve
from bayesgui.inference.solve import solve_in_stages

SINE = "c + K * sin(2 * pi * x / P + phi)"
TURN = {"min": 0, "max": 2 * np.pi}


def within(low, high):
    return {"min": low, "max": high}


def integrated_out(columns, y, error=None):
    """For designs (shapes, rows, k) under flat priors: the log mass, and the fits with their
    covariances. With no `error`, the noise has a flat prior too."""
    gram = columns.swapaxes(1, 2) @ columns
    fits = np.linalg.solve(gram, (y @ columns)[..., None])[..., 0]
    squares = ((y - (columns @ fits[..., None])[..., 0]) ** 2).sum(axis=1)
    rows, k = columns.shape[1:]
    if error:
        misfit, variance = -squares / error**2 / 2 + k / 2 * np.log(2 * np.pi * error**2), error**2
        misfit -= rows / 2 * np.log(2 * np.pi * error**2)
    else:
        misfit, variance = -(rows - k - 1) / 2 * np.log(squares), squares / (rows - k - 3)
    covariances = np.linalg.inv(gram) * np.reshape(variance, (-1, 1, 1))
    return misfit - np.linalg.slogdet(gram)[1] / 2, fits, covariances


def periodogram(x, y, error, periods):
    """The probability of each of `periods`, which are even in frequency, for a clear signal."""
    angle = 2 * np.pi * (x - x.mean()) / periods[:, None]
    columns = np.stack([angle * 0 + 1, np.sin(angle), np.cos(angle)], axis=-1)
    log_mass, fits, _ = integrated_out(columns, y, error)
    return special.softmax(log_mass - np.log(np.hypot(*fits.T[1:])) + 2 * np.log(periods))


@pytest.mark.parametrize("first_night", [0, 2_460_000])
@pytest.mark.parametrize("seed", range(3))
def test_each_alias_of_a_period_gets_its_share(seed, first_night):
    rng = np.random.default_rng(seed)
    x = first_night + np.sort(rng.choice(160, 28, replace=False)) + rng.normal(0, 0.015, 28)
    y = rng.normal(1 + 6 * np.sin(2 * np.pi * x / 0.87 + 1), 1.5)
    free = {"c": {}, "K": within(0, 50), "P": within(0.6, 30), "phi": TURN}
    result = solve(project(SINE, free, "gaussian", width=1.5, x=x, y=y))
    periods = 1 / np.linspace(1 / 30, 1 / 0.6, 40_000)
    chances = periodogram(x, y, 1.5, periods)
    for low, high in ((0.6, 0.869), (0.869, 0.87), (0.87, 1), (1, 2), (2, 30)):
        wanted = chances[(periods > low) & (periods <= high)].sum()
        assert result.marginals["P"].probability(low, high) == pytest.approx(wanted, abs=0.015)
    assert result.converged


def test_a_narrow_mode_in_a_wide_prior_corrects_the_first_picture():
    rng = np.random.default_rng(5)
    x = np.sort(rng.uniform(0, 3000, 400))
    y = rng.normal(9 * np.sin(2 * np.pi * x / 1.37), 2)
    free = {"c": {}, "K": {"min": 0}, "P": within(1, 1000), "phi": within(-np.pi, np.pi)}
    *rough, last = solve_in_stages(project(SINE, free, "gaussian", width=2, x=x, y=y))
    assert rough[0].marginals["K"].mean < 5
    assert all(each.progress < 1 for each in rough)
    assert last.progress == 1
    assert last.marginals["P"].quantile(0.5) == pytest.approx(1.37, abs=3e-5)
    assert last.marginals["K"].sd == pytest.approx(2 * np.sqrt(2 / 400), rel=0.08)


def lines(x, places, widths):
    return np.exp(-(((x[:, None] - places[..., None, :]) / np.array(widths)) ** 2) / 2)


@pytest.mark.parametrize("places", [(20.3, 61.7), (61.7, 20.3)])
@pytest.mark.parametrize("second_width", [1.25, 1.5])
def test_which_line_is_which(places, second_width, monkeypatch):
    monkeypatch.setattr("bayesgui.inference.search.audit.SCATTERS", 0)  # the swap must find it
    x, widths = np.arange(80.0), (1.2, second_width)
    y = np.random.default_rng(2).normal(lines(x, np.array(places), widths) @ [5, 8], 0.3)
    formula = " + ".join(f"A{k} * exp(-((x - m{k}) / {w})^2 / 2)" for k, w in enumerate(widths))
    free = {f"{n}{k}": within(0, top) for n, top in (("A", 50), ("m", 79)) for k in (0, 1)}
    result = solve(project(formula, free, "gaussian", width=0.3, x=x, y=y))
    near = np.stack(np.meshgrid(*[np.linspace(-0.6, 0.6, 41)] * 2), axis=-1).reshape(-1, 2)
    masses = [
        special.logsumexp(integrated_out(lines(x, near + each, widths), y, 0.3)[0])
        for each in (places, places[::-1])
    ]
    right_way = result.marginals["m0"].probability(places[0] - 1, places[0] + 1)
    assert right_way == pytest.approx(special.softmax(masses)[0], abs=0.01)
    evidence = special.logsumexp(masses) + 2 * np.log(0.03 / 50 / 79)
    assert result.log_evidence == pytest.approx(evidence, abs=0.02)


@pytest.mark.parametrize("count", [2, 3, 5])
def test_identical_terms_count_every_relabelling(count):
    x, places = np.arange(100.0), np.linspace(11.2, 86.5, count)
    y = np.random.default_rng(3).normal(lines(x, places, 1.2) @ (4 + np.arange(count)), 0.3)
    formula = " + ".join(f"A{k} * exp(-((x - m{k}) / 1.2)^2 / 2)" for k in range(count))

    def solved(ranges):
        free = {f"A{k}": within(0, 50) for k in range(count)}
        free |= {f"m{k}": within(*each) for k, each in enumerate(ranges)}
        return solve(project(formula, free, "gaussian", width=0.3, x=x, y=y))

    anywhere, pinned = solved([(0, 99)] * count), solved([(m - 3, m + 3) for m in places])
    copies = special.gammaln(count + 1) + count * np.log(6 / 99)
    assert anywhere.log_evidence == pytest.approx(pinned.log_evidence + copies, abs=0.02)
    shares = [anywhere.marginals["m0"].probability(m - 1, m + 1) for m in places]
    assert shares == pytest.approx([1 / count] * count, abs=0.015)
    assert kinds(anywhere) == ["several-modes"]


def test_a_faint_branch_is_in_the_error_bar():
    x = np.linspace(0, 10, 40)
    y = np.random.default_rng(4).normal(1 + 0.5 * x + 0.35 * np.maximum(x - 5.5, 0), 0.45)
    free = {"a": {}, "b": {}, "d": {}, "t": within(0.5, 9.5), "s": {"min": 0}}
    result = solve(project("a + b * x + d * max(x - t, 0)", free, "gaussian", width="s", x=x, y=y))
    bend = np.maximum(x - np.linspace(0.5, 9.5, 4000)[:, None], 0)
    log_mass, fits, covariances = integrated_out(
        np.stack([bend * 0 + 1, bend * 0 + x, bend], -1), y
    )
    chances = special.softmax(log_mass)
    for k, name in enumerate("abd"):
        mean = chances @ fits[:, k]
        sd = np.sqrt(chances @ (covariances[:, k, k] + (fits[:, k] - mean) ** 2))
        found = result.marginals[name]
        assert (found.mean, found.sd) == pytest.approx((mean, sd), abs=0.03 * sd)


def test_a_funnel():
    y, error = np.array([4.1, -1.3, 2.2, 6.0]), np.array([1.1, 1.6, 0.9, 2.0])
    free = {"mu": {}, "tau": within(0, 60)} | {f"z{k}": {"prior": "normal(0, 1)"} for k in range(4)}
    formulas = [f"mu + tau * z{k}" for k in range(4)]
    found = solve(project(formulas, free, "gaussian", y=y, error=error)).marginals["tau"]
    tau = np.linspace(0, 60, 6001)
    weights = 1 / (error**2 + tau[:, None] ** 2)
    misfit = (weights * (y - (weights @ y / weights.sum(axis=1))[:, None]) ** 2).sum(axis=1)
    chances = special.softmax((np.log(weights).sum(axis=1) - np.log(weights.sum(1)) - misfit) / 2)
    sd = np.sqrt(chances @ (tau - chances @ tau) ** 2)
    assert (found.mean, found.sd) == pytest.approx((chances @ tau, sd), rel=0.02)


def test_a_second_line_among_outliers():
    x = np.linspace(0, 10, 18)
    y = np.random.default_rng(6).normal(np.where(np.arange(18) % 2, 25 - 2 * x, 1 + 1.5 * x), 0.25)
    result = solve(project("m * x + c", {"m": {}, "c": {}}, "cauchy", width=0.25, x=x, y=y))
    m, middle = np.meshgrid(np.linspace(-4, 4, 801), np.linspace(0, 25, 801))
    log_density = -sum(
        np.log1p(((b - middle - m * (a - 5)) / 0.25) ** 2) for a, b in zip(x, y, strict=True)
    )
    falling = special.softmax(log_density)[m < 0].sum()
    assert 0.01 < falling < 0.99
    assert result.marginals["m"].probability(-np.inf, 0) == pytest.approx(falling, abs=1e-3)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e7])
def test_a_slow_approach_needs_no_start_in_any_unit(unit):
    x = np.linspace(60, 3000, 40) * unit
    y = np.random.default_rng(7).normal(21 + 70 * np.exp(-x / (500 * unit)), 0.3)
    free = {"a": {}, "c": {}, "t": {"min": 0}, "s": {"min": 0}}
    result = solve(project("(a - c) * exp(-x / t) + c", free, "gaussian", width="s", x=x, y=y))
    times = np.linspace(450, 550, 2001) * unit
    decay = np.exp(-x / times[:, None])
    chances = special.softmax(integrated_out(np.stack([decay, 1 - decay], axis=-1), y)[0])
    assert result.marginals["t"].mean == pytest.approx(chances @ times, abs=0.1 * unit)


@pytest.mark.parametrize(
    ("first", "span", "terms"), [(1.7e9, 600, 2), (1990, 35, 4), (1.7e9, 1e5, 3)]
)
def test_a_polynomial_far_from_zero(first, span, terms):
    z = np.linspace(0, 1, 25)
    y = np.random.default_rng(8).normal(20 + 3 * z, 0.2)
    names = "abcd"[:terms]
    formula = " + ".join(f"{name} * x^{k}" for k, name in enumerate(names))
    free = {name: {} for name in names}
    result = solve(project(formula, free, "gaussian", width=0.2, x=first + span * z, y=y))
    # From the coefficients of z, which are well conditioned, to those of x.
    change = [
        [special.comb(j, k) * (-first) ** (j - k) / span**j for j in range(terms)]
        for k in range(terms)
    ]
    rows = change @ np.linalg.pinv(np.vander(z, terms, increasing=True))
    for k, (name, row) in enumerate(zip(names, rows, strict=True)):
        truth, found = stats.norm(row @ y, 0.2 * np.linalg.norm(row)), result.marginals[name]
        assert found.quantile(0.84) == pytest.approx(truth.ppf(0.84), abs=0.01 * truth.std())
        assert result.peak.marginal_sd[k] == pytest.approx(truth.std(), rel=1e-3)
    assert not kinds(result)


def test_terms_that_rounding_cannot_tell_apart_are_refused_with_the_cure():
    x = 1.7e9 + np.linspace(0, 1000, 25)
    free = {name: {} for name in "abc"}
    with pytest.raises(InputError, match=r"Write \(x - 1700000\d+\) in place of x"):
        solve(project("a + b * x + c * x^2", free, "gaussian", width=1, x=x, y=np.arange(25) % 3))


@pytest.mark.parametrize(
    ("name", "free"),
    [("w", {"w": {"min": 0}, "phi": TURN}), ("phi", {"w": within(0, 5), "phi": {}})],
)
def test_a_fit_that_recurs_for_ever_is_refused(name, free):
    x = np.random.default_rng(9).uniform(0, 20, 60).round(2)
    question = project("2 * sin(w * x + phi)", free, "gaussian", width=0.1, x=x, y=2 * np.sin(x))
    with pytest.raises(ImproperPosteriorError, match=f"recurs as {name} grows"):
        solve(question)
    assert solve(question, peak_only=True).peak.log_density == pytest.approx(60 * np.log(10))


def test_a_flat_prior_on_a_logarithm_over_thirty_decades_is_proper():
    free = {"A": within(1, 1e30) | {"prior": "density(1 / A)"}}
    result = solve(project("log10(A)", free, "gaussian", width=1, y=[12]))
    assert result.log_evidence == pytest.approx(-np.log(30), abs=1e-3)


def test_a_range_too_fine_to_search_says_so(monkeypatch):
    monkeypatch.setattr("bayesgui.inference.search.audit.SCAN", 1e4)
    x = np.random.default_rng(9).uniform(0, 1000, 50)
    free = {"c": 0, "K": within(0, 9), "P": within(1, 100), "phi": TURN}
    result = solve(project(SINE, free, "gaussian", width=1, x=x, y=np.sin(x)), peak_only=True)
    assert not result.converged


@pytest.mark.parametrize("offset", [0, {}])
def test_more_equal_aliases_than_can_be_climbed(offset):
    x = np.arange(30.0)
    y = np.random.default_rng(0).normal(2 * np.sin(2 * np.pi * 0.23 * x + 1), 0.1)
    free = {"c": offset, "K": {"min": 0}, "f": within(0, 35), "phi": TURN}
    formula = "c + K * sin(2 * pi * f * x + phi)"
    found = solve(project(formula, free, "gaussian", width=0.1, x=x, y=y)).marginals["f"]
    shares = [found.probability(k / 2, k / 2 + 0.5) for k in range(70)]
    assert shares == pytest.approx([1 / 70] * 70, rel=0.1)


def test_every_change_of_sign_counts():
    names, y = "abcdefg", [4, 3, 5, 6, 7, 8, 9]
    free = dict.fromkeys(names, within(-5, 5))
    result = solve(project([f"{n}^2" for n in names], free, "gaussian", width=0.2, y=y))
    a = np.linspace(-5, 5, 20_001)[:, None]
    evidence = np.log(stats.norm(a**2, 0.2).pdf(y).mean(axis=0)).sum()
    assert result.log_evidence == pytest.approx(evidence, abs=0.02)
    assert result.marginals["g"].probability(0, 5) == pytest.approx(0.5, abs=0.02)


def test_a_ridge_is_followed_over_thirty_decades():
    x = np.linspace(300, 340, 15)
    y = np.array([-1.1, 0.2, 1.9, -0.1, -1.1, 1.7, -1.7, 0.3, 1.6, 1.2, 1.5, 1.4, 4.5, 3.8, 6.5])
    free = {"A": within(1, 1e30) | {"prior": "density(1 / A)"}, "E": within(0, 3e5)}
    question = project("A * exp(-E / (8.314 * x))", free, "gaussian", width=0.05, x=x, y=y / 20)
    logs, energies = np.ix_(np.linspace(0, np.log(1e30), 1500), np.linspace(0, 3e5, 1500))
    means = (20 * np.exp(logs - energies / 8.314 / each) for each in x)
    chances = special.softmax(-sum((a - b) ** 2 for a, b in zip(y, means, strict=True)) / 2)
    assert solve(question).marginals["E"].mean == pytest.approx(
        (chances * energies).sum(), rel=2e-3
    )


@pytest.mark.parametrize("seed", range(3))
def test_rounding_does_not_flatter_a_tiny_period(seed):
    x = np.arange(1.0, 169)
    y = np.random.default_rng(seed).normal(1.6 * np.cos(x / 7) + 1.5 * np.sin(x / 4.3), 2)
    waves = (f"a{k} * cos(2 * pi * x / P{k}) + b{k} * sin(2 * pi * x / P{k})" for k in (1, 2))
    free = {n: {} for n in ("a1", "b1", "a2", "b2")} | {"P1": {"start": 44}, "P2": {"start": 27}}
    question = project(" + ".join(waves), free, "gaussian", width=2, x=x, y=y)
    assert np.abs(solve(question, peak_only=True).peak.point[4:]).min() > 1e-7
