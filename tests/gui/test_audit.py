"""The first picture comes at once, and nothing leaves the window before the audit has ended."""

import threading
from dataclasses import replace

import pytest
from helpers import project
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog

from bayesgui import solve
from bayesgui.assist.templates import template
from bayesgui.gui.export.dialog import ExportDialog
from bayesgui.gui.session import display
from bayesgui.gui.shell import window as shell
from bayesgui.inference.control import checkpoint
from bayesgui.studies.limits import study

READING = project("mu + shift", {"mu": {}, "shift": {"value": 0}}, "gaussian", y=[5], error=[1])
NEVER_MS = 10**8


class Audit:
    """Stands in for the solver: a first result, and the final one when it is let go."""

    def __init__(self):
        self.free, self.misled, self.begun, self.built = threading.Event(), False, 0, 0
        self.free.set()

    def stages(self, asked):
        final = solve(asked)
        first = solve(asked.with_parameter("shift", value=-70)) if self.misled else final
        yield replace(first, target=final.target, progress=0.5)
        self.begun += 1
        while not self.free.wait(0.001):
            checkpoint()
        yield final


@pytest.fixture
def audit(monkeypatch):
    held, figures = Audit(), display.figures

    def counted(context):
        held.built += 1
        return figures(context)

    monkeypatch.setattr(display, "solve_in_stages", held.stages)
    monkeypatch.setattr(display, "figures", counted)
    monkeypatch.setattr(shell, "LATE_MS", NEVER_MS)
    monkeypatch.setattr(shell, "BRIEF_MS", NEVER_MS)
    QApplication.clipboard().clear()
    return held


def first_picture(user, audit, misled=True):
    """Sets the shift to 1. The right answer is then 4, and the misled one 75."""
    audit.free.clear()
    audit.misled, audit.built = misled, 0
    field = user.control("shift value")
    field.selectAll()
    user.qtbot.keyClicks(field, "1")
    user.qtbot.waitUntil(lambda: user.window.checking)


def finish(user, audit):
    audit.free.set()
    user.settle()


def ask(user, place):
    user.window.menus.actions[place].trigger()


def test_a_brief_audit_that_finds_nothing_is_not_seen(open_window, audit):
    user = open_window(READING)
    first_picture(user, audit, misled=False)
    area, figure, numbers = user.window.plot_area, user.figure, user.numbers
    assert "4.0 ± 1.0" in numbers
    assert not area.progress.isVisible()
    assert not area.status.text()
    finish(user, audit)
    assert (user.figure is figure, user.numbers, audit.built) == (True, numbers, 1)
    assert user.window.current_result().progress == 1
    begun = audit.begun
    user.page("Intervals")
    assert audit.begun == begun


def test_a_long_audit_says_so_and_then_corrects_the_picture(open_window, audit, monkeypatch):
    monkeypatch.setattr(shell, "BRIEF_MS", 0)
    user = open_window(READING)
    first_picture(user, audit)
    area = user.window.plot_area
    user.qtbot.waitUntil(lambda: "Still checking" in area.status.text())
    assert "75.0" in user.numbers
    finish(user, audit)
    assert "4.0 ± 1.0" in user.numbers
    assert user.plot("mu").x.range[1] < 10
    assert (area.status.text(), area.progress.isVisible()) == ("", False)


def test_a_drag_does_not_wait_for_audits(open_window, audit):
    user = open_window(READING)
    audit.free.clear()
    audit.built, slider = 0, user.control("shift")
    slider.setSliderDown(True)
    for _ in range(3):
        user.qtbot.keyClick(slider, Qt.Key.Key_PageUp)
        user.qtbot.waitUntil(lambda: user.window.checking)
        assert user.window.result.project is user.project
    assert audit.built == 3
    slider.setSliderDown(False)
    finish(user, audit)
    assert user.window.current_result()


@pytest.mark.parametrize(
    "place", ["File/Export results table…", "File/Export curves…", "File/Export draws…"]
)
def test_files_wait_for_the_final_result(open_window, audit, monkeypatch, tmp_path, place):
    paths = iter(tmp_path / name for name in ("asked early.csv", "asked late.csv"))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(next(paths)), ""))
    user = open_window(READING)
    first_picture(user, audit)
    ask(user, place)
    ask(user, place)
    assert not list(tmp_path.glob("*.csv"))
    finish(user, audit)
    user.command(place)
    early, late = (path.read_text() for path in sorted(tmp_path.glob("*.csv")))
    assert early == late


def test_copies_pins_and_figures_wait_for_the_final_result(open_window, audit):
    user, clipboard = open_window(READING), QApplication.clipboard()
    first_picture(user, audit)
    for place in ("Edit/Copy result", "View/Pin this result", "File/Export figure…"):
        ask(user, place)
    assert "Waiting" in user.window.plot_area.status.text()
    assert not any((clipboard.text(), user.window.pinned, user.window.findChild(ExportDialog)))
    finish(user, audit)
    assert "4.0 ± 1.0" in clipboard.text()
    assert [pin.marginals["mu"].mean for pin in user.window.pinned] == pytest.approx([4])
    user.window.findChild(ExportDialog).reject()


def test_the_figure_and_its_table_are_copied_only_when_final(open_window, audit):
    user, clipboard = open_window(READING.with_view(page="intervals")), QApplication.clipboard()
    first_picture(user, audit)
    ask(user, "Edit/Copy figure")
    user.qtbot.keyClick(user.control("Table"), "c", Qt.KeyboardModifier.ControlModifier)
    assert clipboard.image().isNull()
    assert not clipboard.text()
    finish(user, audit)
    assert "4.0 ± 1.0" in clipboard.text()


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_copy_that_cannot_be_made_is_refused_aloud(open_window, audit, cancelled):
    user = open_window(READING)
    first_picture(user, audit)
    ask(user, "Edit/Copy result")
    user.click("Cancel") if cancelled else ask(user, "Edit/Undo")
    finish(user, audit)
    assert not QApplication.clipboard().text()
    assert ("no result" if cancelled else "nothing was copied") in user.notice


def test_a_study_starts_once(open_window, audit, monkeypatch):
    calls, compare = [], study.compare
    monkeypatch.setattr(study, "compare", lambda result: calls.append(1) or compare(result))
    user = open_window(template("counting"))
    assert (len(calls), audit.built, user.window.display.progress) == (1, 2, 1)


def test_slides_and_exports_draw_only_the_final_result(audit):
    audit.misled = True
    shown = display.final_display(READING)
    assert (shown.result.marginals["mu"].mean, audit.built) == (pytest.approx(5), 1)


def test_the_note_of_a_long_audit_goes_with_the_next_picture(open_window, audit):
    user = open_window(READING)
    first_picture(user, audit)
    ask(user, "View/Pin this result")
    assert user.window.plot_area.progress.isVisible()
    ask(user, "Edit/Undo")
    user.qtbot.waitUntil(lambda: user.window.checking)
    assert not user.window.plot_area.progress.isVisible()
