"""No export, save, step or quit loses anything."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest
from driver import drop
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

import bayesgui
from bayesgui import InputError, load, save
from bayesgui.cli import main
from bayesgui.gui.export.dialog import ExportDialog
from bayesgui.model.lesson import at_step

Button = QMessageBox.StandardButton
PROJECT = """\
format = 1  # by hand

[model]
expected = "k * B"
noise = "poisson"

[data]
file = "run.csv"

[parameters]
B = { min = 0 }
k = 1  # the live time
"""
LESSON = """\
format = 1
title = "Mine"

[model]
expected = "s + b"
noise = "poisson"

[data.values]
y = [4]

[parameters]
s = { min = 0 }
b = { value = 1, min = 0, max = 8 }

# The opening
[[steps]]
title = "One"
text = "First."

[[steps]]
title = "Two"
text = "Second."
set.report.level = 0.9  # as Barlow does

[[steps]]
title = "Three"
text = "Third."
set.parameters.b = 3
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (work := tmp_path / "work").mkdir()
    (work / "run.csv").write_text("x,y\n0,3\n1,5\n2,4\n3,6\n")
    (work / "other.csv").write_text("x,y\n0,13\n1,15\n")
    (work / "p.toml").write_text(PROJECT)
    (work / "lesson.toml").write_text(LESSON)
    monkeypatch.chdir(work)
    return work


@pytest.fixture
def answers(monkeypatch):
    """The replies to "Save this project first?". Each must be used, and no more asked for."""
    replies = []
    monkeypatch.setattr(QMessageBox, "question", lambda *_: replies.pop(0))
    yield replies
    assert not replies


@pytest.fixture
def choose(monkeypatch):
    def choose_file(path):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))

    return choose_file


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def press_in_next_box(text):
    def press():
        box = QApplication.activeModalWidget()
        next(button for button in box.buttons() if button.text() == text).click()

    QTimer.singleShot(0, press)


@pytest.mark.parametrize(
    "command",
    [
        "export p.toml -o run.csv",
        "export p.toml -o run.csv --curves",
        "export p.toml -o ../work/link.csv",
        "export p.toml -o twin.csv",
        "run p.toml --draws run.csv",
        "run p.toml --draws p.toml",
        "run p.toml --data other.csv -o other.csv",
        "run p.toml --data other.csv -o run.csv",
        "run p.toml --data other.csv -o p.toml",
        "run p.toml --data o*.csv -o other.csv",
    ],
)
def test_no_command_writes_over_its_input(folder, capsys, qapp, command):
    (folder / "link.csv").symlink_to("run.csv")
    (folder / "twin.csv").hardlink_to("run.csv")
    before = contents(folder)
    assert main(command.split()) == 2
    assert "is an input" in capsys.readouterr().err
    assert contents(folder) == before


def test_python_does_not_write_over_an_input(folder, qapp):
    project = load("p.toml")
    bayesgui.figure(project, embed=True, dpi=30).save("figure.png")
    before = contents(folder)
    with pytest.raises(InputError, match="is an input"):
        bayesgui.figure(project).save("run.csv")
    with pytest.raises(InputError, match="is an input"):
        save(project, "run.csv")
    assert main(["export", "figure.png", "-o", "figure.png"]) == 2
    assert contents(folder) == before


def test_a_read_only_file_is_left_alone(folder, capsys):
    (folder / "other.csv").chmod(0o444)
    before = contents(folder)
    assert main(["export", "p.toml", "-o", "other.csv"]) == 2
    assert "read-only" in capsys.readouterr().err
    assert contents(folder) == before


@pytest.mark.parametrize("command", ["results table…", "curves…", "draws…"])
def test_the_window_does_not_export_over_its_data(folder, user, choose, command):
    drop(user, folder / "p.toml")
    before = contents(folder)
    choose(folder / "run.csv")
    user.command(f"File/Export {command}")
    assert "is an input" in user.notice
    assert not user.window.file_actions.save_to(folder / "run.csv")
    assert contents(folder) == before


def test_the_window_does_not_export_over_the_figure_that_it_opened(folder, user):
    bayesgui.figure(load("p.toml"), embed=True, dpi=30).save("figure.png")
    before = contents(folder)
    drop(user, folder / "figure.png")
    user.command("File/Export figure…")
    dialog = user.window.findChild(ExportDialog)
    dialog.save_to(folder / "figure.png")
    assert "is an input" in dialog.reason.text()
    assert contents(folder) == before
    dialog.reject()


def test_an_export_of_curves_waits_for_the_page_that_was_asked_for(folder, user, choose):
    choose(folder / "curves.csv")
    user.window.document.edit(user.project.with_view(page="priors"))
    user.command("File/Export curves…")
    assert "Jeffreys" in (folder / "curves.csv").read_text("utf-8")


def test_the_window_keeps_comments(folder, user):
    drop(user, folder / "p.toml")
    for value in ("2", "3"):
        user.type("k value", value)
        user.command("File/Save")
        assert f"k = {value}  # the live time" in (folder / "p.toml").read_text()
    assert not user.window.isWindowModified()


@pytest.mark.parametrize(("button", "k"), [("Cancel", 7), ("Replace", 2), ("Save as…", 7)])
def test_saving_over_a_change_made_elsewhere_asks(folder, open_window, choose, button, k):
    first, second = open_window(), open_window()
    for user, value in ((first, "2"), (second, "7")):
        drop(user, folder / "p.toml")
        user.type("k value", value)
    second.command("File/Save")
    choose(folder / "mine.toml")
    press_in_next_box(button)
    first.command("File/Save")
    assert load("p.toml").fixed["k"] == k
    assert first.window.isWindowModified() == (button == "Cancel")
    if button == "Save as…":
        assert load("mine.toml").fixed["k"] == 2


def test_a_deleted_project_is_saved_again_without_a_question(folder, user):
    drop(user, folder / "p.toml")
    (folder / "p.toml").unlink()
    user.command("File/Save")
    assert "# by hand" in (folder / "p.toml").read_text()


def test_a_lesson_saved_over_itself_keeps_its_steps_and_the_edit(folder, user, choose):
    drop(user, folder / "lesson.toml")
    user.command("Lessons/Next step")
    user.type("b value", "2")
    user.type("events value", "9")
    choose(folder / "lesson.toml")
    user.command("File/Save")
    lesson = load("lesson.toml")
    steps = [at_step(lesson, k) for k in range(3)]
    assert [step.fixed["b"] for step in steps] == [1, 2, 3]
    assert [step.data.values["y"][0] for step in steps] == [4, 9, 9]
    assert "set.report.level = 0.9  # as Barlow does" in (folder / "lesson.toml").read_text()
    user.command("Lessons/Next step")
    user.command("Lessons/Previous step")
    assert user.project.fixed["b"] == 2


def test_a_step_saved_as_a_project_is_not_left_or_overwritten_unasked(
    folder, user, choose, answers
):
    drop(user, folder / "lesson.toml")
    choose(folder / "mine.toml")
    user.command("File/Save")
    user.type("b value", "2")
    answers += [Button.Cancel, Button.Save]
    user.command("Lessons/Next step")
    assert (user.window.document.step, user.project.fixed["b"]) == (0, 2)
    user.command("Lessons/Next step")
    choose("")
    user.command("File/Save")
    assert (load("mine.toml").fixed["b"], load("mine.toml").report.level) == (2, 0.683)


def test_undo_comes_back_to_the_edits_that_a_step_left(folder, user):
    drop(user, folder / "lesson.toml")
    user.type("b value", "2")
    user.command("Lessons/Next step")
    user.command("Lessons/Next step")
    user.command("Edit/Undo")
    assert user.project.fixed["b"] == 2
    assert user.control("Lesson text").toPlainText().startswith("One")


def test_a_quit_from_the_system_asks(user, qapp, answers, open_window):
    """It closes every window in this way. The event itself would end every later event loop."""
    user.type("w value", "1.25")
    qapp.setProperty("bayesgui", True)
    try:
        answers += [Button.Cancel, Button.Discard]
        QApplication.closeAllWindows()
        assert user.window.isVisible()
        QApplication.closeAllWindows()
        assert not user.window.isVisible()
    finally:
        qapp.setProperty("bayesgui", None)
    assert not open_window().notice


@pytest.mark.parametrize("fate", ["kept", "changed", "moved"])
def test_work_that_nobody_gave_up_comes_back_with_its_data(folder, open_window, fate):
    user = open_window()
    drop(user, folder / "p.toml")
    user.type("k value", "2")
    QApplication.closeAllWindows()
    if fate == "changed":
        (folder / "run.csv").write_text("x,y\n0,99\n")
    if fate == "moved":
        (folder / "run.csv").rename("moved.csv")
    user = open_window()
    user.click("Suggested action")
    assert user.window.result.data.y.tolist() == [3, 5, 4, 6]
    assert user.window.result.marginals["B"].mean == pytest.approx(19 / 8, abs=1e-3)
    assert bool(user.project.data.file) == (fate == "kept")
    assert user.window.file_actions.save_to(folder / "back.toml")
    assert "k = 2  # the live time" in (folder / "back.toml").read_text()
    user.window.close()
    assert not list((folder.parent / "state").glob("*unsaved*"))


def test_what_a_killed_save_leaves_is_cleared_by_the_next(folder):
    code = "import os, sys, bayesgui as b; os.fsync = os._exit; b.save(b.Project(), sys.argv[1])"
    for name in ("p.toml", "old.toml"):
        assert subprocess.run([sys.executable, "-c", code, name]).returncode
    (old,) = folder.glob(".old*.part")
    (download := folder / ".film.1.part").touch()
    for path in (old, download):
        os.utime(path, (time.time() - 86400,) * 2)
    assert len(list(folder.glob(".*.part"))) == 3
    save(load("p.toml"), "p.toml")
    assert list(folder.glob(".*.part")) == [download]


def test_saving_while_the_data_arrive_saves_them_all(folder, user, choose):
    user.command("View/Play data arriving")
    while user.window.result.data.y.size < 3:
        user.settle()
    assert "of the 15 rows" in user.numbers
    assert not user.window.isWindowModified()
    choose(folder / "mine.toml")
    user.command("File/Save")
    assert bayesgui.solve(load("mine.toml")).data.y.size == 15


def test_a_project_that_uses_some_rows_can_use_them_all(open_window, folder):
    user = open_window(load("p.toml").with_data(arrived=2))
    assert "Only 2 of the 4 rows" in user.numbers
    user.click("Use all rows")
    assert np.array_equal(user.window.result.data.y, [3, 5, 4, 6])
