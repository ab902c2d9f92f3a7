"""Number fields take formulas of constants."""

import math

import pytest
from helpers import project
from PySide6.QtCore import Qt

from bayesgui.model.errors import InputError
from bayesgui.report.numbers import read_constant


@pytest.mark.parametrize(
    ("text", "value"),
    [("2*pi", math.tau), ("-pi", -math.pi), ("π/2", math.pi / 2), ("1/3", 1 / 3), ("1,5", 1.5)],
)
def test_constants_are_read(text, value):
    assert read_constant(text) == pytest.approx(value)


@pytest.mark.parametrize("text", ["2*", "2*p", "x", "1/0", "sqrt(-1)", "1 000", "1,000", "1e", ""])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError):
        read_constant(text)


def test_a_half_typed_bound_leaves_the_old_one(open_window):
    user = open_window(project("m", {"m": {"min": 0, "max": 9}}, "gaussian", y=[1], error=[1]))
    user.type("m max", "2*p")
    assert user.project.parameters["m"].max == 9
    assert "'2*p' is not a number" in user.window.plot_area.stale.message.text()
    user.qtbot.keyClicks(user.control("m max"), "i")
    user.qtbot.keyClick(user.control("m max"), Qt.Key.Key_Return)
    user.settle()
    assert user.window.result.marginals["m"].bounds == (0, math.tau)
    user.command("Edit/Undo")
    assert user.project.parameters["m"].max == 9
