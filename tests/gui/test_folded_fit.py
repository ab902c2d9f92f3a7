"""A fit of many turns is drawn folded on its period."""

import numpy as np
import pytest
from helpers import project

X, PERIOD = 1000 + np.sort(np.random.default_rng(0).uniform(0, 40, 25)), 0.8
WAVE = np.sin(2 * np.pi * X / PERIOD)
FREE = {"K": {"min": 0}, "P": {"min": 0.7999, "max": 0.8001}}


def fit(formula, y):
    return project(formula, FREE, "gaussian", width="0.1", x=X, y=y)


def test_data_fit_and_residuals_share_the_phase_until_it_is_unfolded(open_window):
    user = open_window(fit("K*sin(2*pi*x/P)", WAVE))
    assert user.plot("data").x.title == "phase (x folded on 0.800)"
    user.page("Data")
    (curve,), (points,) = user.marks("data", "fit"), user.marks("data", "data")
    assert points.x == pytest.approx(np.sort(X / PERIOD % 1), abs=1e-3)
    for mark in (curve, points):
        assert mark.y == pytest.approx(np.sin(2 * np.pi * mark.x), abs=0.01)
    assert user.plot("residuals").marks[-1].x == pytest.approx(points.x)
    assert user.plot("data").select is None
    user.command("View/Show/Periodic fit unfolded")
    assert user.marks("data", "data")[0].x == pytest.approx(X)
    assert np.ptp(user.marks("data", "90% band")[0].x) > np.ptp(X)


def test_a_wave_that_dies_away_is_not_folded(open_window):
    user = open_window(fit("K*exp((1000 - x)/30)*sin(2*pi*x/P)", np.exp((1000 - X) / 30) * WAVE))
    assert user.plot("data").x.title == "x"
