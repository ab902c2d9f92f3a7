"""The project being worked on, with its history."""

from collections import deque
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bayesgui.model.errors import InputError
from bayesgui.model.lesson import at_step
from bayesgui.model.project import Project

UNDO_STEPS = 500


class Document(QObject):
    """A change of view alone is not a step to undo, and is not unsaved work."""

    changed = Signal()
    # An entry that cannot become part of the project, such as a half-typed number.
    rejected = Signal(InputError)
    # Such an entry was left unmended, so it was taken back.
    withdrawn = Signal(str)

    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        # A lesson as it was opened, before any step's changes.
        self.lesson, self.step = project, 0
        self.project = self._saved = at_step(project, 0)
        self.path: Path | None = None
        self.dragging = False
        self.opened = 0  # counts the projects, so that panels can start afresh
        self._past: deque[Project] = deque(maxlen=UNDO_STEPS)
        self._future: list[Project] = []
        self._gesture: object = None

    @property
    def modified(self) -> bool:
        playing = self.project.steps and not self.path
        return not playing and not self.project.same_work(self._saved)

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def reset(self, project: Project, path: Path | None = None, saved: bool = True) -> None:
        first = at_step(project, 0)
        self.opened += 1
        self.lesson, self.step, project = project, 0, first
        self._past.clear()
        self._future.clear()
        self.project, self._gesture = project, None
        self.path, self._saved = path, project if saved else Project()
        self.changed.emit()

    def go_to_step(self, index: int) -> None:
        """To that step's own state. Playing with a lesson is not work to be kept."""
        if not 0 <= index < len(self.lesson.steps):
            return
        try:
            project = at_step(self.lesson, index)
        except InputError as error:
            self.rejected.emit(error)
            return
        self.step = index
        self._past.clear()
        self._future.clear()
        self._go_to(project)

    def mark_saved(self, path: Path | None) -> None:
        self.path, self._saved = path, self.project
        self.changed.emit()

    def edit(self, project: Project, gesture: object = None) -> None:
        """Edits in a row with the same `gesture` are undone as one."""
        if not project.same_work(self.project):
            if gesture is None or gesture != self._gesture:
                self._past.append(self.project)
            self._future.clear()
            self._gesture = gesture
        self.project = project
        self.changed.emit()

    def attempt(
        self, change: Callable[[Project], Project], gesture: object = None, key: str = ""
    ) -> InputError | None:
        """Make an edit that may prove impossible. `key` is blamed if nothing else is."""
        try:
            project = change(self.project)
        except InputError as error:
            self.rejected.emit(InputError(error.reason, error.key or key))
            return error
        self.edit(project, gesture)
        return None

    def withdraw(self, gesture: object, reason: str) -> None:
        """Take back the whole gesture. Of a refused 2.5, the 2 typed on the way must not stay."""
        self._go_to(self._past.pop() if self._gesture is gesture else self.project)
        self.withdrawn.emit(reason)

    def hold(self) -> None:
        self.dragging = True

    def release(self) -> None:
        self._gesture = None
        if self.dragging:
            self.dragging = False
            self.changed.emit()

    def undo(self) -> None:
        if self._past:
            self._future.append(self.project)
            self._go_to(self._past.pop())

    def redo(self) -> None:
        if self._future:
            self._past.append(self.project)
            self._go_to(self._future.pop())

    def _go_to(self, project: Project) -> None:
        self.project, self._gesture = project, None
        self.changed.emit()
