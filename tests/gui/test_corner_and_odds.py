"""The Corner and Odds pages."""

from driver import LEFT, NONE
from PySide6.QtCore import QEvent

from bayesgui import solve


def test_a_fourth_parameter_just_works_and_the_corner_enlarges(user):
    user.type("n0 value", "300")
    user.click("Free x0")
    user.click("Free w")
    assert user.window.result.to_dict() == solve(user.project).to_dict()
    assert "Monte Carlo error" in user.control("Monte Carlo note").text()
    user.page("Corner")
    assert len(user.figure.plots) == 16
    place = user.window.plot_area.canvas.box("B-w").frame.box.center().toPoint()
    user.mouse(QEvent.Type.MouseButtonPress, place, LEFT)
    user.mouse(QEvent.Type.MouseButtonRelease, place, NONE)
    user.settle()
    assert (user.plot("joint").x.key, user.plot("joint").y.key) == ("B", "w")
    user.command("View/Show/Profile likelihood")
    assert user.marks("w", "profile likelihood")


def test_the_odds_page_asks_for_a_range(user):
    user.page("Odds")
    assert "proper prior" in user.figure.note
    user.type("A max", "5")
    assert "favour a free A" in user.figure.note
