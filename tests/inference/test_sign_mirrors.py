"""A sign that makes no difference is one fit: the same as if it had been bounded at zero."""

import numpy as np
import pytest
from helpers import project

from bayesgui import solve

X = np.arange(30.0)
BELL, WAVE = np.exp(-((X - 12) ** 2) / 8), 2 * np.sin(0.5 * X + 1)
TURN, EITHER = {"min": 0, "max": 6.2832}, {"min": -9, "max": 9}


def fit(formula, parameters, y):
    return project(formula, parameters, "gaussian", width="0.1", x=X, y=y)


@pytest.mark.parametrize(
    ("formula", "free", "y", "positive", "mirror"),
    [
        ("A*exp(-(x - 12)^2/(2*w^2))", {"A": {}, "w": EITHER}, BELL, "w", "−w"),
        ("A/w*exp(-(x - 12)^2/(2*w^2))", {"A": {}, "w": EITHER}, -BELL, "w", "(−w, −A)"),
        ("K*sin(0.5*x + phi)", {"K": {}, "phi": TURN}, WAVE, "K", "(−K, φ + π)"),
        ("2*sin(k*x + phi)", {"k": {"min": -1, "max": 1}, "phi": TURN}, WAVE, "k", "(−k, π − φ)"),
    ],
)
def test_a_mirror_is_reported_as_its_positive_half(formula, free, y, positive, mirror):
    result = solve(fit(formula, free, y))
    half = solve(fit(formula, free | {positive: free[positive] | {"min": 0}}, y))
    assert not result.modes.listed
    assert result.to_dict()["in_order"]["positive"] == [positive]
    assert f"{mirror} gives the same fit" in " ".join(doubt.text for doubt in result.doubts)
    folded = result.modes.in_order
    assert [doubt.kind for doubt in folded.doubts] == ["part"]
    assert folded.peak.point == pytest.approx(half.peak.point, abs=1e-3)
    for name, wanted in half.marginals.items():
        got = folded.marginals[name]
        assert (got.mean, got.sd) == pytest.approx((wanted.mean, wanted.sd), abs=0.05 * wanted.sd)


def test_a_prior_that_prefers_a_sign_keeps_both_modes():
    modes = solve(fit("exp(-(x - 12)^2/(2*w^2))", {"w": {"prior": "normal(1, 2)"}}, BELL)).modes
    assert [round(mode.estimates["w"][0]) for mode in modes.listed] == [2, -2]


def test_quantities_that_make_no_curve_are_neither_relabelled_nor_mirrored():
    free = {"a": EITHER, "b": EITHER}
    result = solve(project(["a^2 + b^2", "a^2 * b^2"], free, "gaussian", y=[5, 4], error=[0.1] * 2))
    assert not result.modes.symmetries
    assert len(result.modes.listed) == 8
