"""Steps, kinks and many modes, against exact sums."""

import numpy as np
import pytest
from helpers import POSITIVE, assert_matches_grid, brute_force, project
from scipy import special, stats

from bayesgui import solve
from bayesgui.inference.coordinates import Space, centres_from
from bayesgui.inference.quadrature.breaks import find_breaks
from bayesgui.inference.quadrature.demand import Demand
from bayesgui.inference.quadrature.panelled import on_panels
from bayesgui.inference.summaries.joint import plane
from bayesgui.inference.summaries.slices import conditionals
from bayesgui.inference.target import Target
from bayesgui.model.problem import formulate

LEVELS = np.array([0.05, 0.16, 0.5, 0.84, 0.95])


def between(low, high):
    return {"min": float(low), "max": float(high)}


def integrated(question):
    result = solve(question)
    assert result.method == "quadrature"
    assert result.posterior.converged
    return result


def assert_in_cells(each, edges, mass, tolerance=1e-3):
    """The truth is level within each cell."""
    mass, middles = mass / mass.sum(), (edges[1:] + edges[:-1]) / 2
    mean = mass @ middles
    sd = np.sqrt(mass @ ((middles - mean) ** 2 + np.diff(edges) ** 2 / 12))
    wanted = [mean, sd, *np.interp(LEVELS, np.append(0, mass.cumsum()), edges)]
    found = [each.mean, each.sd, *map(each.quantile, LEVELS)]
    assert found == pytest.approx(wanted, abs=tolerance * sd)


def assert_mixture(each, weights, parts, tolerance=1e-3):
    weights = weights / weights.sum()
    mean = weights @ parts.mean()
    sd = np.sqrt(weights @ (parts.var() + (parts.mean() - mean) ** 2))
    assert [each.mean, each.sd] == pytest.approx([mean, sd], abs=tolerance * sd)
    for level in LEVELS:
        low, high = (
            weights @ parts.cdf(each.quantile(level) + s * tolerance * sd) for s in (-1, 1)
        )
        assert low < level < high


def amplitude(shapes, y):
    """For y = A shape + unit noise: the log of the integral over A, and A's distribution."""
    norm = (shapes**2).sum(axis=-1)
    best = shapes @ y / norm
    log_mass = (best**2 * norm - y @ y + np.log(2 * np.pi / norm)) / 2
    return log_mass, stats.norm(best, norm**-0.5)


def change_point(rows, rise, derived=None):
    x = np.arange(float(rows))
    y = np.random.default_rng(rows).poisson(5 + rise * (x > 0.6 * rows))
    parameters = {"a": POSITIVE, "b": POSITIVE, "t": between(0, rows - 1)}
    question = project("a + (b - a) * step(x - t)", parameters, derived=derived, x=x, y=y)
    before = y.cumsum()[:-1] + 1
    counts, days = np.array([before, y.sum() + 2 - before]), np.array([x[1:], rows - x[1:]])
    log_mass = (special.gammaln(counts) - counts * np.log(days)).sum(axis=0)
    result = integrated(question)
    rates = [stats.gamma(n, scale=1 / span) for n, span in zip(counts, days, strict=True)]
    return result, x, log_mass - special.gammaln(y + 1).sum(), rates


@pytest.mark.parametrize(("rows", "rise"), [(20, 4), (60, 2), (300, 0), (1000, 1)])
def test_a_change_point(rows, rise):
    result, x, log_mass, rates = change_point(rows, rise)
    weights = np.exp(log_mass - log_mass.max())
    assert_in_cells(result.marginals["t"], x, weights)
    assert_mixture(result.marginals["a"], weights, rates[0])
    assert_mixture(result.marginals["b"], weights, rates[1])
    log_evidence = result.log_mass + result.target.problem.log_constant
    assert log_evidence == pytest.approx(special.logsumexp(log_mass), abs=2e-3)


@pytest.mark.parametrize("rows", [60, 300])
def test_what_is_read_from_a_change_point(rows):
    """The longer one is held in several slabs."""
    derived = {"hours": "24 * t", "twice": "2 * b", "late": "step(t - 30.25)", "jump": "b - a"}
    result, x, log_mass, (a, b) = change_point(rows, 2 * (rows < 100), derived)
    weights = np.exp(log_mass - special.logsumexp(log_mass))
    assert_in_cells(result.marginals["hours"], 24 * x, weights, 5e-3)
    assert_mixture(
        result.marginals["twice"], weights, stats.gamma(b.args[0], 0, 2 * b.kwds["scale"]), 5e-3
    )
    assert result.marginals["late"].mean == pytest.approx(
        weights[31:].sum() + 0.75 * weights[30], abs=2e-3
    )
    jump, rise = result.marginals["jump"], b.mean() - a.mean()
    sd = np.sqrt(weights @ (a.var() + b.var() + (rise - weights @ rise) ** 2))
    assert [jump.mean, jump.sd] == pytest.approx([weights @ rise, sd], abs=5e-3 * sd)
    assert result.marginals["t"].density_at(x[1:] - 0.01) == pytest.approx(weights, abs=1e-4)

    drawn = result.posterior.draws(20_000, np.random.default_rng(0))
    assert np.histogram(drawn[:, 2], x)[0] / 20_000 == pytest.approx(weights, abs=0.01)
    assert drawn[:, 0].std() == pytest.approx(result.marginals["a"].sd, rel=0.05)
    covariance = weights @ ((a.mean() - weights @ a.mean()) * x[1:])
    spreads = result.marginals["a"].sd * result.marginals["t"].sd
    assert result.correlations[0, 2] == pytest.approx(covariance / spreads, abs=2e-3)

    surface, day = plane(result, 2, 0), weights.argmax()
    row = np.abs(surface.rows - day - 0.5).argmin()
    truth = weights[day] * a.pdf(surface.across[row][:, None])[:, day]
    assert np.exp(surface.log_density[row]) == pytest.approx(truth, abs=0.01 * truth.max())

    (held,) = conditionals(result, [2], np.array([5.0, 5.5, 10.0]))
    y = result.data.y
    log_held = (stats.poisson.logpmf(y, 5) - stats.poisson.logpmf(y, 5.5)).cumsum()[:-1]
    assert_in_cells(held, x, np.exp(log_held - log_held.max()))


@pytest.mark.parametrize(("rows", "rise"), [(20, 30), (300, 0)])
def test_a_formula_of_all_three_follows_the_one_that_rules_it(rows, rise):
    derived = {"day": "t + 1e-9 * a * b", "rate": "a + 1e-12 * b * t"}
    result, x, log_mass, (a, _) = change_point(rows, rise, derived)
    weights = np.exp(log_mass - log_mass.max())
    assert_in_cells(result.marginals["day"], x, weights, 5e-3)
    assert_mixture(result.marginals["rate"], weights, a, 5e-3)


@pytest.mark.parametrize(
    ("formula", "shape"),
    [
        ("max(x - t, 0) / 9", lambda z: np.maximum(z, 0) / 9),
        ("step(x - t) * sqrt(x - t)", lambda z: np.sqrt(np.maximum(z, 0))),
        ("step(x / t - 1) * exp(-abs(x - t) / 4)", lambda z: (z > 0) * np.exp(-np.abs(z) / 4)),
        ("step(2.25 - abs(x - t))", lambda z: 1.0 * (np.abs(z) < 2.25)),
    ],
)
def test_a_feature_with_an_edge(formula, shape):
    x, edges = np.arange(40.0), np.linspace(1, 31, 24_001)
    y = 1.5 * shape(x - 17.3) + np.random.default_rng(1).normal(size=40)
    parameters = {"A": {}, "t": between(1, 31)}
    question = project(f"A * {formula}", parameters, "gaussian", width="1", x=x, y=y)
    result = integrated(question)
    log_mass, heights = amplitude(shape(x - (edges[1:, None] + edges[:-1, None]) / 2), y)
    assert_in_cells(result.marginals["t"], edges, np.exp(log_mass))
    assert_mixture(result.marginals["A"], np.exp(log_mass), heights)
    assert result.log_mass == pytest.approx(special.logsumexp(log_mass) - np.log(800), abs=2e-3)


@pytest.mark.parametrize(
    ("formula", "places", "level"),
    [
        ("A * step(x - t)", [1, 2, 4], True),
        ("A * step(0.25 - abs(x - t))", [0.75, 1, 1.25, 1.75, 2, 2.25, 3.75, 4, 4.25], True),
        ("A * min(x, 2 * t)", [0.5, 1, 2], False),
        ("A * step(x - t^2)", [1, 2**0.5, 2], False),
        ("A * step(x - t - A)", [], False),
    ],
)
def test_where_the_breaks_are(formula, places, level):
    parameters = {"A": between(0, 3), "t": between(0, 5)}
    question = project(formula, parameters, "gaussian", width="1", x=[1, 2, 4], y=[0, 1, 1])
    with np.errstate(all="ignore"):
        space = Space(Target(formulate(question)), np.array([1.0, 1.1]))
        found = find_breaks(space, {})[1]
    assert (list(found.places), found.level) == (pytest.approx(places, rel=1e-12), level)


def test_a_weak_sinusoid_among_hundreds_of_peaks():
    rng = np.random.default_rng(2)
    x, edges = np.sort(rng.uniform(0, 300, 30)), np.linspace(0.1, 1.1, 40_001)
    y = np.sin(2 * np.pi * 0.4 * x) + rng.normal(size=30)
    parameters = {"A": {}, "f": between(0.1, 1.1)}
    formula, derived = "A * sin(2 * pi * f * x)", {"twice": "2 * f"}
    question = project(formula, parameters, "gaussian", derived=derived, width="1", x=x, y=y)
    result = integrated(question)
    log_mass, heights = amplitude(np.sin(np.pi * (edges[1:] + edges[:-1])[:, None] * x), y)
    assert_in_cells(result.marginals["f"], edges, np.exp(log_mass))
    assert_in_cells(result.marginals["twice"], 2 * edges, np.exp(log_mass), 5e-3)
    assert_mixture(result.marginals["A"], np.exp(log_mass), heights)


def test_a_faint_line_anywhere_in_a_long_spectrum():
    x, edges = np.arange(400.0), np.linspace(0, 399, 12_001)
    y = 2 * np.exp(-((x - 123) ** 2) / 8) + np.random.default_rng(3).normal(size=400)
    parameters = {"A": {}, "m": between(0, 399)}
    formula = "A * exp(-(x - m)^2 / 8)"
    result = integrated(project(formula, parameters, "gaussian", width="1", x=x, y=y))
    offsets = x - (edges[1:, None] + edges[:-1, None]) / 2
    log_mass, heights = amplitude(np.exp(-np.minimum(offsets**2 / 8, 50)), y)
    weights = np.exp(log_mass - log_mass.max())
    assert_in_cells(result.marginals["m"], edges, weights)
    assert_mixture(result.marginals["A"], weights, heights)


def test_a_faint_line_among_counts():
    """Unlike a sum of squares, this is only nearly a sum of a few terms in the height."""
    x, heights, places = np.arange(240.0), np.linspace(0, 12, 601), np.linspace(0, 239, 4781)
    y = np.random.default_rng(4).poisson(1 + 2.5 * np.exp(-((x - 70) ** 2) / 4))
    parameters = {"A": between(0, 12), "m": between(0, 239)}
    result = integrated(project("1 + A * exp(-(x - m)^2 / 4)", parameters, x=x, y=y))

    def log_density(a, m):
        total = np.zeros((a.size, m.size))
        for at, count in zip(x, y, strict=True):
            near = slice(*m[0].searchsorted([at - 9, at + 9]))
            line = a * np.exp(-((at - m[:, near]) ** 2) / 4)
            total[:, near] += count * np.log1p(line) - line
        return total

    assert_matches_grid(result, "Am", brute_force(log_density, heights, places))


@np.errstate(all="ignore")
def test_a_thin_ridge_is_not_lost_between_slabs():
    """A ring is followed both ways from one place, so a slab meets its second arc late."""
    parameters = {"a": between(-3, 3), "b": between(-3, 3)}
    question = project("a^2 + b^2", parameters, "gaussian", y=[4], error=[0.004])
    space = Space(Target(formulate(question)), np.array([1.4, 1.4]))
    centres = centres_from(space, np.zeros((1, 2)))
    found = on_panels(space, centres, range(2), Demand(0.025, [2, 2]), {}, {}, 2.5e9)
    assert found.converged
    assert found.log_total == pytest.approx(np.log(np.pi * np.sqrt(2 * np.pi)), abs=2e-3)


def test_a_pole_on_a_bound_beside_a_step():
    x, y = np.arange(12.0), np.array([0, 0, 0, 0, 0, 1, 0, 2, 1, 3, 0, 2])
    parameters = {"b": {"prior": "gamma(shape=0.5, rate=1)"}, "t": between(0, 11)}
    result = integrated(project("0.5 + b * step(x - t)", parameters, x=x, y=y))
    roots = np.linspace(0, 4, 8001)  # in which the prior is a Gaussian
    b = ((roots[1:] + roots[:-1]) / 2)[:, None] ** 2
    gains = y * np.log1p(2 * b) - b
    mass = np.exp(gains[:, :0:-1].cumsum(axis=1)[:, ::-1] - b)
    assert_in_cells(result.marginals["b"], roots**2, mass.sum(axis=1))
    assert_in_cells(result.marginals["t"], x, mass.sum(axis=0))


def test_a_faint_far_mode_decides_the_sd():
    """Two Gaussians in m, a million widths apart, of which the second has e^-18 of the mass."""
    columns = {"y": [1, 1], "error": [2e-6, 1 / 3], "k": [2, 1]}
    question = project("m^k", {"m": {}}, "gaussian", **columns)
    share = special.expit(-18)
    sd = np.sqrt(1e-12 + 4 * share * (1 - share))
    assert integrated(question).marginals["m"].sd == pytest.approx(sd, rel=1e-3)


def test_a_thin_ring_is_followed_all_the_way_round():
    question = project("a^2 + b^2", {"a": {}, "b": {}}, "gaussian", y=[4], error=[0.02])
    result = integrated(question)
    assert result.log_mass == pytest.approx(np.log(np.pi * np.sqrt(2 * np.pi)), abs=2e-3)
    for each in result.marginals.values():
        assert [each.mean, each.sd] == pytest.approx([0, 2**0.5], abs=1.4e-3)


def test_a_kink_at_a_slant():
    x = np.linspace(0, 1, 15)
    y = np.minimum(30 * x, 12) + np.random.default_rng(0).normal(size=15)
    parameters = {"a": between(10, 60), "c": between(9, 15)}
    result = integrated(project("min(a * x, c)", parameters, "gaussian", width="1", x=x, y=y))

    def log_density(a, c):
        return -sum((np.minimum(a * at, c) - v) ** 2 for at, v in zip(x, y, strict=True)) / 2

    axes = np.linspace(10, 60, 1200), np.linspace(9, 15, 600)
    assert_matches_grid(result, "ac", brute_force(log_density, *axes))


@np.errstate(all="ignore")
def test_a_mesh_that_cannot_be_afforded_says_so():
    y = np.random.default_rng(0).poisson(5, 300)
    parameters = {"a": POSITIVE, "b": POSITIVE, "t": between(0, 299)}
    question = project("a + (b - a) * step(x - t)", parameters, x=np.arange(300), y=y)
    space = integrated(question).posterior.space
    centres, demand = centres_from(space, np.zeros((1, 3))), Demand(0.025, [2, 2, 2])
    for work, converged in ((1e6, False), (3e7, False), (2e9, True)):
        found = on_panels(space, centres, range(3), demand, find_breaks(space, {}), {}, work)
        assert found.converged == converged
        assert found.marginal(0, 2, 0.025).quantile(0.5) == pytest.approx(5, abs=0.5)
