"""Choosing a mode in the window, and terms in order."""

import numpy as np
import pytest
from driver import LEFT
from helpers import project
from PySide6.QtCore import Qt

from bayesgui import load, save

X = np.arange(12.0)
# At whole x, the frequencies 0.1 and 1.1 cannot be told apart. The prior favours the first, 3 to 1.
ALIASES = project(
    "c + K*sin(2*pi*f*x)",
    {"f": {"min": 0.02, "max": 1.2, "prior": "density(3^(-f))"}, "K": {"min": 0}, "c": 0.0},
    "gaussian",
    width="0.2",
    x=X,
    y=np.sin(0.2 * np.pi * X),
)
ANYWHERE = {"min": 0, "max": 11}
TWINS = project(
    "exp(-(x - m1)^2/4) + exp(-(x - m2)^2/4)",
    {"m1": ANYWHERE, "m2": ANYWHERE},
    "gaussian",
    width="0.1",
    x=X,
    y=np.exp(-((X - 3) ** 2) / 4) + np.exp(-((X - 8) ** 2) / 4),
)


def rows(user):
    tree = user.control("Modes")
    items = map(tree.topLevelItem, range(tree.topLevelItemCount()))
    return [(item.text(1), item.text(2)) for item in items]


def click(user, row):
    tree = user.control("Modes")
    place = tree.visualItemRect(tree.topLevelItem(row)).center()
    user.qtbot.mouseClick(tree.viewport(), LEFT, pos=place)
    user.settle()


def assert_wave(user, label, frequency):
    (curve,), (band,) = user.marks("data", label), user.marks("data", "90% band")
    between = np.linspace(0, 11, 300)
    wave = np.sin(2 * np.pi * frequency * between)
    assert np.interp(between, curve.x, curve.y) == pytest.approx(wave, abs=0.05)
    assert np.max(band.high - band.low) < 0.7


def test_one_mode_has_no_list(user):
    assert not user.window.answer.modes.isVisible()


def test_a_click_or_a_key_shows_a_mode_and_another_the_whole(open_window, tmp_path):
    user = open_window(ALIASES)
    assert rows(user) == [("the whole posterior", ""), ("f ≈ 0.100", "75%"), ("f ≈ 1.100", "25%")]
    assert_wave(user, "fit of mode 1", 0.1)
    assert len(user.marks("joint", "modes")) == 2
    (curve,) = user.marks("f", "marginal")
    assert np.sum(abs(curve.x - 1.1) < 0.01) > 20
    assert [m.text for m in user.plot("f").marks if hasattr(m, "text")] == ["75%", "25%"]
    click(user, 2)
    assert_wave(user, "fit", 1.1)
    assert "f = 1.100" in user.numbers
    assert user.figure.caption == "mode 2 (25%)"
    assert user.plot("joint").x.range == pytest.approx((1.1, 1.1), abs=0.02)
    assert not user.window.document.modified
    save(user.project, tmp_path / "kept.toml")
    assert load(tmp_path / "kept.toml").view.mode == 2
    user.qtbot.keyClick(user.control("Modes"), Qt.Key.Key_Up)
    user.settle()
    assert_wave(user, "fit", 0.1)
    user.page("Intervals")
    assert user.plot("f").x.range == pytest.approx((0.1, 0.1), abs=0.02)
    click(user, 0)
    assert "several modes" in user.numbers
    assert np.ptp(user.plot("f").x.range) > 1


def test_residuals_are_those_of_the_chosen_mode(open_window):
    free = {"mu": {"min": -20, "max": 30}}
    user = open_window(project("mu", free, "cauchy", width="0.3", y=[3, 3.1, 10, 10.25]))
    user.page("Data")
    for row, near in ((1, [True, True, False, False]), (2, [False, False, True, True])):
        click(user, row)
        assert (abs(user.plot("residuals").marks[-1].y) < 1).tolist() == near


def test_alike_terms_are_shown_in_order_until_that_is_unticked(open_window):
    user = open_window(TWINS)
    assert "m₁ = 3.00" in user.numbers
    assert "m₂ = 8.00" in user.numbers
    assert user.figure.caption == "terms in order"
    user.qtbot.keyClick(user.control("Put the terms in order"), Qt.Key.Key_Space)
    user.settle()
    assert "same terms relabelled" in user.numbers
    assert np.ptp(user.plot("m1").x.range) > 5
