"""Marginals from weighted draws, and their Monte Carlo errors, against known densities."""

import numpy as np
import pytest
from mixtures import ANYWHERE, POSITIVE, Mixture
from scipy.stats import cauchy, expon, gamma, lognorm, norm, t, uniform

from bayesgui.inference.posterior import REPLICATES
from bayesgui.inference.sampling.density import sampled_distribution
from bayesgui.report.rounding import moment_texts, value_text

ALIAS = Mixture((0.8, norm(0.90297, 1e-4)), (0.2, norm(9.32, 0.011)))
LINES = Mixture(*((1 / 3, norm(centre, 0.05)) for centre in (20, 48, 77)))
SPIKE = Mixture((0.2, norm(30, 0.02)), (0.8, uniform(0, 100)), bounds=(0, 100))
BOXES = Mixture((0.1, uniform(3)), (0.55, uniform(4)), (0.25, uniform(5)), (0.1, uniform(8)))
SMOOTH = {
    "gaussian": Mixture((1, norm(3, 2))),
    "zero at a bound": Mixture((1, gamma(2)), bounds=POSITIVE),
    "highest at a bound": Mixture((1, expon()), bounds=POSITIVE),
    "long tail": Mixture((1, lognorm(1)), bounds=POSITIVE),
    "no moments": Mixture((1, cauchy()), moments=0),
    "two modes": Mixture((0.6, norm()), (0.4, norm(4))),
}


@pytest.mark.parametrize("name", SMOOTH)
def test_a_smooth_density_is_found_without_lumps(name):
    truth = SMOOTH[name]
    each = truth.sampled()
    x = np.linspace(each.quantile(0.02), each.quantile(0.9), 60)
    found, exact = each.density_at(x), truth.pdf(x)
    assert found == pytest.approx(exact, abs=0.02 * exact.max())
    # A lump would add two points of inflection.
    turns = [np.count_nonzero(np.diff(np.diff(curve, 2) > 0)) for curve in (found, exact)]
    assert turns[0] == turns[1]


def test_narrow_modes_far_apart_are_resolved():
    each = ALIAS.sampled()
    assert each.modes[0] == pytest.approx(0.90297, abs=3e-6)
    assert each.modes[1:] == pytest.approx([9.32], abs=5e-4)
    assert each.quantile(0.8 * norm.cdf(1)) == pytest.approx(0.90307, abs=3e-6)
    reach = 1e-4 * norm.ppf(0.5 + 0.683 / 0.8 / 2)
    assert each.shortest(0.683) == [pytest.approx((0.90297 - reach, 0.90297 + reach), abs=4e-6)]
    ends = np.add.outer((20, 48, 77), (-0.1, 0.1))
    assert np.array(LINES.sampled().shortest(0.9545)) == pytest.approx(ends, abs=0.004)


def test_a_spike_on_a_plateau_and_the_edges_of_boxes_stay_sharp():
    spike, boxes = SPIKE.sampled(), BOXES.sampled()
    assert spike.modes == pytest.approx([30], abs=0.002)
    x = np.array([10, 29, 29.98, 30, 31, 90])
    assert spike.density_at(x) == pytest.approx(SPIKE.pdf(x), rel=0.1)
    assert np.array(boxes.shortest(0.8)) == pytest.approx(np.array([[4, 6]]), abs=0.01)
    assert len(boxes.modes) == 2
    inside = np.add.outer((3, 4, 5, 8), (0.01, 0.03, 0.5, 0.97, 0.99)).ravel()
    assert boxes.density_at(inside) == pytest.approx(BOXES.pdf(inside), rel=0.04)
    # Part of a flat box is one piece of it, and not wherever noise is high.
    assert len(boxes.shortest(0.683)) <= 2


@pytest.mark.parametrize("truth", [ALIAS, LINES, BOXES])
def test_the_drawn_curve_misses_no_peak_and_cuts_no_corner(truth):
    each = truth.sampled()
    x, height = each.outline(each.extent())
    at = np.concatenate([part.ppf(np.linspace(0.02, 0.98, 49)) for _, part in truth.parts])
    at = np.concatenate([at, np.random.default_rng(0).uniform(x[0], x[-1], 50)])
    exact = truth.pdf(at)
    assert np.interp(at, x, height) == pytest.approx(exact, abs=0.05 * exact.max())
    assert x.size < 400


def test_a_million_draws_give_quantiles_to_a_two_thousandth():
    each = SMOOTH["gaussian"].sampled(1_000_000, unevenness=0)
    levels = [0.001, 0.025, 0.16, 0.5, 0.9, 0.99]
    assert [each.quantile(p) for p in levels] == pytest.approx(norm(3, 2).ppf(levels), abs=1e-3)


@pytest.mark.parametrize("name", ["gaussian", "highest at a bound", "no moments", "two modes"])
def test_each_stated_error_is_the_scatter_over_seeds(name):
    def numbers(summary):
        return np.concatenate([np.ravel(each) for each in summary.values() if each is not None])

    runs = [SMOOTH[name].sampled(8000, seed) for seed in range(100)]
    found = np.array([numbers(each.summary(0.95)) for each in runs])
    stated = np.array([numbers(each.errors(0.95)) for each in runs])
    moves = found.std(axis=0) > 0
    assert moves.sum() >= 8
    pulls = (found - found.mean(axis=0))[:, moves] / stated[:, moves]
    # An error that is itself estimated makes them Student's.
    expected = t(REPLICATES - 1).std()
    assert np.sqrt((pulls**2).mean(axis=0)) == pytest.approx(expected, rel=0.3)
    assert np.sqrt((pulls**2).mean()) == pytest.approx(expected, rel=0.15)


def test_a_median_keeps_its_digits_beside_a_noisy_mean():
    each = ALIAS.sampled()
    summary, median = each.summary(0.683), norm(0.90297, 1e-4).ppf(0.5 / 0.8)
    assert summary["median"] == pytest.approx(median, abs=2e-6)
    assert summary["mean"] == round(each.mean, 3) != each.mean
    assert value_text(each, each.quantile(0.5)).startswith("0.9030")
    assert moment_texts(each)[0] == "2.6"


def test_draws_with_no_value_do_not_mix_the_replicates():
    values, weights = SMOOTH["gaussian"].draws(30_000, 0, unevenness=0)
    whole = sampled_distribution(values, weights, ANYWHERE, 2)
    values[np.argsort(weights)[:30]] = np.nan
    each = sampled_distribution(values, weights, ANYWHERE, 2)
    assert (each.mean, each.error) == pytest.approx((3, whole.error), abs=3e-4)


def test_a_value_that_many_draws_share_is_one_value():
    values, weights = SMOOTH["gaussian"].draws(30_000, 0)
    floored = sampled_distribution(np.maximum(values, 5), weights, ANYWHERE, 2).summary(0.95)
    assert (floored["mode"], floored["median"]) == (5, 5)
    assert floored["upper"] == pytest.approx(norm(3, 2).ppf(0.95), abs=0.02)
    assert sampled_distribution(1.0 * (values > 5), weights, ANYWHERE, 2).is_yes_or_no
    assert sampled_distribution(0 * values + 3, weights, ANYWHERE, 2).summary(0.9)["upper"] == 3
