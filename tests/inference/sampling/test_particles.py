"""The sampler, on posteriors of four parameters."""

import numpy as np
import pytest
from helpers import (
    POSITIVE,
    project,
)
from posteriors import kinds, linear
from scipy import stats

from bayesgui import solve
from bayesgui.inference.sampling import sampler
from bayesgui.inference.solve import solve_in_stages
from bayesgui.inference.summaries.joint import plane


def test_it_is_repeatable_and_prints_no_digits_beyond_its_error():
    question = linear(4)[0]
    answer = solve(question).to_dict()
    stages = list(solve_in_stages(question))
    assert stages[0].progress < 1
    assert stages[-1].to_dict() == answer
    assert solve(question.with_report(seed=1)).to_dict() != answer
    place = -int(np.floor(np.log10(answer["monte_carlo"]["error"]["p0"])))
    assert answer["parameters"]["p0"]["mean"] == round(answer["parameters"]["p0"]["mean"], place)


def test_sixteen_equal_modes():
    names = "abcd"
    question = project(
        [f"{n}^2" for n in names],
        {n: {"min": -5, "max": 5} for n in names},
        "gaussian",
        width="0.2",
        y=[4] * 4,
    )
    result = solve(question)
    assert [each.probability(0, 5) for each in result.marginals.values()] == pytest.approx(
        [0.5] * 4, abs=0.02
    )
    one = solve(project("a^2", {"a": {"min": -5, "max": 5}}, "gaussian", width="0.2", y=[4]))
    assert result.log_evidence == pytest.approx(4 * one.log_evidence, abs=0.05)
    assert kinds(result) == ["several-modes"]


def test_curved_ridges():
    formulas, free = ["a", "b - a^2", "c", "d - c^2"], {n: {"min": -30, "max": 30} for n in "abcd"}
    result = solve(project(formulas, free, "gaussian", y=[0] * 4, error=[1, 0.1, 1, 0.1]))
    assert (result.marginals["b"].mean, result.marginals["b"].sd) == pytest.approx(
        (1, np.sqrt(2.01)), rel=0.05
    )
    assert result.log_evidence == pytest.approx(-4 * np.log(60), abs=0.04)


def test_no_mass_is_smoothed_across_a_bound():
    result = solve(project(list("abcd"), dict.fromkeys("abcd", POSITIVE), y=[0] * 4))
    each = result.marginals["a"]
    assert (each.x[0], each.mode) == (0, 0)
    assert each.density[0] == pytest.approx(1, rel=0.1)
    surface = plane(result, 0, 1)
    x, y = surface.contour(surface.level_holding(0.683))
    assert np.nanmin([x, y]) == 0
    assert np.nanmedian(x + y) == pytest.approx(stats.gamma(2).ppf(0.683), rel=0.05)


def test_too_little_work_says_not_converged(monkeypatch):
    monkeypatch.setattr(sampler, "MOST_OPERATIONS", 1)
    free = {n: {"min": -3, "max": 3} for n in "abcd"}
    ring = project(["a^2 + b^2", "c^2 + d^2"], free, "gaussian", width="1e-5", y=[4, 4])
    assert "not-converged" in kinds(solve(ring))


@pytest.mark.parametrize("seed", range(4))
def test_a_quoted_limit_is_good_to_three_parts_in_a_thousand(seed):
    question = project(list("abcd"), dict.fromkeys("abcd", POSITIVE), level=0.95, y=[0, 3, 9, 5])
    found = solve(question.with_report(seed=seed)).marginals["a"]
    assert found.quantile(0.95) == pytest.approx(np.log(20), rel=0.003)
    assert found.errors(0.95)["upper"] < 0.002 * np.log(20)
