"""Random actions on the real window. MONKEY_ACTIONS and MONKEY_SEED set a longer run."""

import os
import random

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QListWidget,
    QMenu,
    QMessageBox,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    QToolButton,
)

from bayesgui import ImproperPosteriorError, InputError, Project, solve
from bayesgui.assist import templates
from bayesgui.files.lessons import lesson_files
from bayesgui.gui.export.dialog import ExportDialog
from bayesgui.report.statement import statement
from bayesgui.report.vectors import headlined

pytestmark = pytest.mark.usefixtures("impatient")

TEXTS = ["0", "1", "-1", "2,5", "7", "0.01", "40", "1e9", "1e-30", "", "x", "1e", "95%", "∞", "<b>"]
FORMULAS = [
    "A * x + B",
    "A",
    "sqrt(A) + B",
    "A * exp(-x / w) + B",
    "(",
    "q = A / B",
    "s + b",
    "A^2",
    "",
]
HIERARCHY = Project(
    model={"expected": "theta + b * floor", "noise": "gaussian", "width": 1},
    data={"values": {"lab": [*"ab<d", *"ab<d"], "floor": [0] * 4 + [1] * 4, "y": range(8)}},
    parameters={
        "theta": {"per": "lab", "prior": "normal(mu, tau)"},
        "mu": {},
        "tau": {"min": 0, "prior": "normal(0, 3)"},
        "b": 1,
    },
    derived={"excess": "theta - mu"},
    report={"draws": 500},
)


class Monkey:
    def __init__(self, user, folder, seed):
        self.user, self.window, self.folder, self.random = (
            user,
            user.window,
            folder,
            random.Random(seed),
        )
        (folder / "line.csv").write_text(
            "x,y\n" + "".join(f"{k},{9 + 30 * (k == 7)}\n" for k in range(16))
        )
        (folder / "bad.csv").write_text("x,y\n1,-2\n2,oops\n")
        rows = {
            "blank.csv": ("x,y", [f"{k},{20 + k % 3}" for k in range(16)]),
            "tried.csv": ("x,y,trials", [f"{k},{k + k % 2},{9 + k % 3}" for k in range(9)]),
            "limits.csv": ("x,y,error", ["1,2.5,1", "2,3.5,1", "3,<4,1", "4,1.5,2"]),
            "groups.csv": ("lab,y,error", [f"<b>{k % 4}&,{k % 5}.5,1" for k in range(9)]),
            "events.csv": ("energy", [f"{k**1.5:.2f}" for k in range(30)]),
        }
        for name, (header, lines) in rows.items():
            (folder / name).write_text("\n".join([header, *lines]))
        self.data_files = [folder / name for name in ("line.csv", "bad.csv", *rows)]

    def some(self, kind):
        found = [w for w in self.window.findChildren(kind) if w.isVisible() and w.isEnabled()]
        return self.random.choice(found) if found else None

    def slide(self):
        if slider := self.some(QSlider):
            slider.setSliderDown(True)
            for _ in range(3):
                slider.setValue(self.random.randrange(1001))
            slider.setSliderDown(False)

    def type(self):
        if field := self.some(QLineEdit):
            field.setFocus()
            field.selectAll()
            field.insert(self.random.choice(TEXTS))

    def write(self):
        if editor := self.some(QPlainTextEdit):
            editor.setPlainText(self.random.choice(FORMULAS))

    def press(self):
        if (button := self.some(QAbstractButton)) and not (
            isinstance(button, QToolButton) and button.menu()
        ):
            button.click()

    def pick(self):
        if (box := self.some(QComboBox)) and box.count():
            box.setCurrentIndex(self.random.randrange(box.count()))
            box.activated.emit(box.currentIndex())

    def turn(self):
        if (tabs := self.some(QTabBar)) and tabs.count():
            tabs.setCurrentIndex(self.random.randrange(tabs.count()))

    def drag(self):
        canvas, button = (
            self.window.plot_area.canvas,
            self.random.choice([Qt.MouseButton.LeftButton] * 3 + [Qt.MouseButton.RightButton]),
        )
        places = [
            QPoint(self.random.randrange(canvas.width()), self.random.randrange(canvas.height()))
            for _ in range(3)
        ]
        if grips := [
            item for box in canvas.boxes for item in box.childGroup.childItems() if item.isVisible()
        ]:
            places[0] = (
                self.random.choice(grips).scenePos().toPoint()
                if self.random.random() < 0.6
                else places[0]
            )
        none, kind = Qt.MouseButton.NoButton, QEvent.Type
        for event, place, pressed, held in (
            (kind.MouseMove, places[0], none, none),
            (kind.MouseButtonPress, places[0], button, button),
            (kind.MouseMove, places[1], none, button),
            (kind.MouseButtonRelease, places[1], button, none),
        ):
            canvas.scene()._lastMoveEventTime = 0  # or pyqtgraph drops so quick a move
            made = QMouseEvent(
                event,
                place,
                canvas.mapToGlobal(place),
                pressed,
                held,
                Qt.KeyboardModifier.NoModifier,
            )
            QApplication.sendEvent(canvas.viewport(), made)

    def command(self):
        place, action = self.random.choice(list(self.window.menus.actions.items()))
        if place not in ("File/Quit", "File/Export draws…"):
            action.trigger()

    def undo(self):
        self.random.choice([self.window.document.undo, self.window.document.redo])()

    def open(self):
        lessons = [name for name in lesson_files() if name != "ckm"]
        files = [self.folder / name for name in ("line.csv", "bad.csv", "saved.toml")]
        self.window.file_actions.open(self.random.choice([self.random.choice(lessons), *files]))

    def group(self):
        self.window.file_actions.start(HIERARCHY)

    def join(self):
        self.window.data_actions.receive(
            self.random.sample(self.data_files, self.random.randint(1, 2))
        )
        if self.window.plot_area.notice.action.isVisible():
            self.window.plot_area.notice.action.click()

    def choose_set(self):
        if (sets := self.some(QListWidget)) and sets.count():
            sets.setCurrentRow(self.random.randrange(sets.count()))
            if self.random.random() < 0.4:
                states = Qt.CheckState.Checked, Qt.CheckState.Unchecked
                sets.currentItem().setCheckState(self.random.choice(states))

    def template(self):
        name = self.random.choice(list(templates.gallery()))
        self.window.question.model.attempt(lambda project: templates.with_template(project, name))

    def act(self):
        actions = [
            self.slide,
            self.type,
            self.press,
            self.pick,
            self.turn,
            self.drag,
            self.command,
        ] * 4 + [self.join, self.choose_set] * 2
        self.random.choice(
            [*actions, self.write, self.undo, self.undo, self.open, self.template, self.group]
        )()
        QApplication.processEvents()
        for dialog in (d for d in self.window.findChildren(QDialog) if d.isVisible()):
            if isinstance(dialog, ExportDialog):
                dialog.save_to(self.folder / f"figure.{self.random.choice(['svg', 'pdf'])}")
            dialog.accept() if self.random.random() < 0.5 else None
            dialog.reject() if dialog.isVisible() else None
        for menu in self.window.findChildren(QMenu):
            menu.close()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def check_numbers(user):
    window = user.window
    window.arrival.stop()
    window.answer.algorithm.play.setChecked(False)
    window.document.edit(window.project.with_view(page="posterior", algorithm=None))
    user.settle()
    try:
        fresh = solve(window.project)
    except (InputError, ImproperPosteriorError):
        assert window.display.result is None
    else:
        assert window.result.to_dict() == fresh.to_dict()
        assert all(statement(fresh, name).headline in user.numbers for name in headlined(fresh))


def test_nothing_breaks_and_the_numbers_are_fresh(user, tmp_path, monkeypatch):
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Discard)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "line.csv"), ""))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "saved"), ""))
    monkey = Monkey(user, tmp_path, int(os.environ.get("MONKEY_SEED", 0)))
    for count in range(1, int(os.environ.get("MONKEY_ACTIONS", 400)) + 1):
        monkey.act()
        for _ in range(4):
            if not user.window.settled:
                user.qtbot.wait(4)
        if count % 100 == 0:
            check_numbers(user)
        if count % 50 == 0:
            user.window.file_actions.new(monkey.random.choice(["peak", "counting"]))
    # The fixture now closes the window in mid-computation.
    monkey.slide()
