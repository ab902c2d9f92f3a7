"""Separate modes, relabelled terms and wrapped phases, against closed forms and brute force."""

import json

import numpy as np
import pytest
from helpers import project
from scipy import stats

from bayesgui import solve
from bayesgui.inference.summaries.humps import hump_boxes, within
from bayesgui.report.text import result_text

X = np.arange(30.0)
ANYWHERE, TURN = {"min": 0, "max": 29}, {"min": 0, "max": 2 * np.pi}


def line(position):
    return np.exp(-((X - position) ** 2) / 8)


def fit(formula, parameters, y, error=0.1, x=X, **more):
    return project(formula, parameters, "gaussian", width=str(error), x=x, y=y, **more)


def two_lines(first, second, error, **bounds):
    formula = "exp(-(x - m1)^2/8) + exp(-(x - m2)^2/8)"
    parameters = {"m1": ANYWHERE, "m2": ANYWHERE} | bounds
    y = line(first) + line(second)
    return fit(formula, parameters, y, error, derived={"gap": "m2 - m1"})


def words(result):
    return " ".join(doubt.text for doubt in result.doubts if doubt.kind == "several-modes")


@pytest.mark.parametrize("sampled", [False, True])
def test_each_mode_has_its_probability_best_point_and_estimates(sampled):
    # M = ±5 ± 0.01, weighed by the prior; z follows it.
    free = {"M": {"prior": "normal(2, 4)"}, "z": {}}
    question = project(["M^2", "z - M"], free, "gaussian", y=[25, 0], error=[0.1, 0.5])
    modes = solve(question, sampled=sampled).modes
    heights = stats.norm(2, 4).pdf([5, -5])
    assert len(modes.listed) == 2
    assert modes.elsewhere < 0.001
    for mode, place, share in zip(modes.listed, (5, -5), heights / heights.sum(), strict=True):
        assert mode.probability == pytest.approx(share, abs=4 * mode.error + 1e-3)
        assert (0 < mode.error < 0.01) == sampled
        assert mode.peak.point == pytest.approx([place, place], abs=1e-3)
        for name, sd in (("M", 0.01), ("z", 0.5)):
            assert mode.estimates[name] == pytest.approx((place, sd), abs=0.05 * sd)
            upper = mode.result.marginals[name].quantile(0.95)
            assert upper == pytest.approx(place + 1.645 * sd, abs=0.1 * sd)
            assert len(mode.result.marginals[name].modes) == 1
    assert modes.telling == ["M"]


@pytest.mark.parametrize(("places", "error"), [((8, 20), 0.1), ((14, 14.5), 0.15)])
def test_terms_in_order_match_brute_force_even_where_they_overlap(places, error):
    result = solve(two_lines(*places, error))
    grid = np.unique([place + np.linspace(-2.5, 2.5, 201) for place in places])
    grid = np.arange(grid[0], grid[-1], 0.025)
    shapes, y = line(grid[:, None]), line(places[0]) + line(places[1])
    misfit = ((shapes - y) ** 2).sum(1)[:, None] + (shapes**2).sum(1) + 2 * (shapes - y) @ shapes.T
    mass = np.exp(-misfit / (2 * error**2))
    low, high = np.minimum.outer(grid, grid), np.maximum.outer(grid, grid)
    for name, values in (("m1", low), ("m2", high), ("gap", high - low)):
        mean = np.average(values, weights=mass)
        sd = np.sqrt(np.average((values - mean) ** 2, weights=mass))
        found = result.modes.in_order.marginals[name]
        assert (found.mean, found.sd) == pytest.approx((mean, sd), abs=0.015 * sd)
    assert "same terms relabelled" in words(result)
    assert result.modes.listed == []
    assert result.marginals["gap"].mean == pytest.approx(0, abs=0.05)


def test_bounds_that_differ_still_give_one_fit_in_order():
    # With m1 the upper line, the lower is the same; but the bounds differ.
    result = solve(two_lines(8, 20, 0.1, m1={"prior": "normal(18, 8)", **ANYWHERE}))
    ordered = result.modes.in_order
    assert ordered.peak.point == pytest.approx([20, 8], abs=0.01)
    assert [ordered.marginals[name].mean for name in ("m1", "m2")] == pytest.approx(
        [20, 8], abs=0.01
    )


def test_the_reports_give_the_terms_in_order():
    formula = "A1*exp(-(x - m1)^2/8) + A2*exp(-(x - m2)^2/8)"
    free = {"A1": {"min": 0}, "A2": {"min": 0}, "m1": ANYWHERE, "m2": ANYWHERE}
    result = solve(fit(formula, free, 3 * line(12) + line(18)))
    answer = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    ordered = answer["in_order"]
    assert ordered["relabelled"] == [
        {"terms": [["A1", "m1"], ["A2", "m2"]], "rising": ["m1", "m2"]}
    ]
    means = [ordered["parameters"][name]["mean"] for name in free]
    assert means == pytest.approx([3, 1, 12, 18], abs=0.02)
    assert ordered["peak"]["marginal_sd"]["m1"] == pytest.approx(
        ordered["parameters"]["m1"]["sd"], rel=0.05
    )
    assert answer["parameters"]["m1"]["sd"] == pytest.approx(3, abs=0.1)
    text = result_text(result)
    assert text.index("m₁ < m₂") < text.index("m₂ = 18.0") < text.index("as labelled")


def test_the_share_of_a_mixture_turns_over_with_its_terms():
    formula = "f*exp(-(x - m1)^2/8) + (1 - f)*exp(-(x - m2)^2/8)"
    free = {"f": {"min": 0, "max": 1}, "m1": ANYWHERE, "m2": ANYWHERE}
    modes = solve(fit(formula, free, 0.3 * line(11) + 0.7 * line(18), 0.03)).modes
    means = [each.mean for each in modes.in_order.marginals.values()]
    assert means == pytest.approx([0.3, 11, 18], abs=0.02)
    assert modes.in_order.peak.point == pytest.approx([0.3, 11, 18], abs=1e-4)


@pytest.mark.parametrize(
    ("formula", "parameters", "y"),
    [
        ("exp(-(x - m - d)^2/8)", {n: {"prior": "normal(7, 1)"} for n in "md"}, line(14)),
        ("s + b", {n: {"prior": "normal(1, 1)"} for n in "sb"}, 0 * X + 2),
        (
            "exp(-(x - m)^2/8) + exp(-(x - d)^2/8)",
            {"m": {"min": 0, "max": 16}, "d": {"min": 12, "max": 29}},
            line(8) + line(20),
        ),
    ],
)
def test_what_is_never_confused_is_not_called_relabelled(formula, parameters, y):
    result = solve(fit(formula, parameters, y))
    assert not words(result)
    assert result.to_dict().keys().isdisjoint({"modes", "in_order"})


def test_terms_that_are_only_nearly_alike_are_two_modes():
    formula = "exp(-(x - m1)^2/8) + exp(-(x - m2)^2/8.2)"
    result = solve(fit(formula, {"m1": ANYWHERE, "m2": ANYWHERE}, line(11) + line(18)))
    assert "relabelled" not in words(result)
    places = sorted(mode.estimates["m1"][0] for mode in result.modes.listed)
    assert places == pytest.approx([11, 18], abs=0.05)
    assert "2 modes" in result_text(result)
    assert "2 modes" in result._repr_html_()
    assert sum(each["probability"] for each in result.to_dict()["modes"]) == pytest.approx(
        1, abs=0.002
    )


@pytest.mark.parametrize(
    ("formula", "bounds", "turn"),
    [
        ("cos(x + phi)", TURN, 2 * np.pi),
        ("cos(x + phi)", {"min": 0, "max": 6.283}, 2 * np.pi),
        ("cos(x + 2*pi*phi)", {"min": 0, "max": 1}, 1),
    ],
)
def test_a_phase_that_wraps_is_one_fit(formula, bounds, turn):
    result = solve(fit(formula, {"phi": bounds}, np.cos(X + 0.01)))
    assert "wraps round" in words(result)
    assert "several modes" not in words(result)
    assert result.modes.listed == []
    found, scale = result.modes.in_order.marginals["phi"], turn / (2 * np.pi)
    sd = scale * 0.1 / np.linalg.norm(np.sin(X))
    assert (found.mean, found.sd) == pytest.approx((0.01 * scale, sd), abs=0.04 * sd)


def shares(points, truth):
    weights = np.full(len(points), 1 / len(points))
    boxes = hump_boxes(points, weights, len(points))
    return [(inside.mean(), truth[inside]) for inside in (within(points, box) for box in boxes)]


def test_humps_are_found_at_any_scale_and_on_a_floor():
    generator, counts = np.random.default_rng(1), (8000, 6000, 400, 5600)
    first = [
        generator.normal(0, 1e-6, counts[0]),
        generator.normal(40, 0.1, counts[1]),
        generator.normal(1e6, 1, counts[2]),
        generator.integers(-300, 300, counts[3]) + 0.5 + generator.normal(0, 0.01, counts[3]),
    ]
    points = np.array([np.concatenate(first), generator.normal(size=sum(counts))]).T
    found = shares(points, np.repeat(range(4), counts))
    real = {int(np.median(kinds)): share for share, kinds in found}
    assert [real[k] for k in range(3)] == pytest.approx([0.4, 0.3, 0.02], abs=0.004)


@pytest.mark.parametrize("law", [stats.uniform, stats.cauchy, stats.expon, stats.lognorm(1.5)])
def test_noise_and_long_tails_make_no_humps(law):
    points = law.rvs(size=(20000, 3), random_state=0)
    ((share, _),) = shares(points, points)
    assert share > 0.98


def test_a_heavy_draw_is_no_hump():
    generator = np.random.default_rng(0)
    points, weights = generator.normal(size=(20000, 3)), np.ones(20000)
    weights[:12] = 100
    weights /= weights.sum()
    assert len(hump_boxes(points, weights, 20000)) == 1


def test_a_rugged_plateau_lists_only_what_stands_out():
    x = np.arange(200.0)
    y = np.random.default_rng(3).normal(size=200).clip(-1.5, 1.5)
    y[70] = 3.2
    result = solve(fit("2*exp(-(x - m)^2/0.18)", {"m": {"min": 0, "max": 199}}, y, 1, x))
    grid = np.arange(0, 199, 0.01)
    curves = 2 * np.exp(-((x - grid[:, None]) ** 2) / 0.18)
    mass = np.exp(curves @ y - (curves**2).sum(axis=1) / 2)
    (mode,) = result.modes.listed
    assert mode.estimates["m"][0] == pytest.approx(70, abs=0.05)
    assert mode.probability == pytest.approx(
        mass[abs(grid - 70) < 0.6].sum() / mass.sum(), abs=0.01
    )
    assert result.modes.elsewhere == pytest.approx(1 - mode.probability)


def test_two_phases_either_side_of_the_seam_do_not_wrap():
    result = solve(project("cos(phi)", {"phi": TURN}, "gaussian", y=[0.95], error=[0.003]))
    assert "wraps" not in words(result)
    assert [mode.probability for mode in result.modes.listed] == pytest.approx([0.5] * 2, abs=0.002)


def test_modes_that_remain_once_terms_are_in_order_are_listed():
    result = solve(
        two_lines(5, 15, 0.4).with_data(values={"x": X, "y": line(5) * 1.1 + line(15) + line(24)})
    )
    answer = result.to_dict()
    places = [
        [round(each["mean"]) for each in mode["parameters"].values()] for mode in answer["modes"]
    ]
    assert sorted(places) == [[5, 15], [5, 24], [15, 24]]
    assert "modes" not in answer["in_order"]
