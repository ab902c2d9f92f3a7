"""The project being worked on, with its history."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bayesgui.assist.guess import with_guesses
from bayesgui.files.storage import same_file, sources_of
from bayesgui.model.errors import InputError
from bayesgui.model.lesson import at_step
from bayesgui.model.project import Project

UNDO_STEPS = 500
State = tuple[Project, int]  # with the lesson's step


class Document(QObject):
    """A change of view alone is not a step to undo, and is not unsaved work."""

    changed = Signal()
    # Another project, or another step of the lesson.
    replaced = Signal()
    # An entry that cannot become part of the project, such as a half-typed number.
    rejected = Signal(InputError)
    # Such an entry was left unmended, so it was taken back.
    withdrawn = Signal(str)
    project: Project

    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self.dragging = False
        self.opened = 0  # counts the projects, so that panels can start afresh
        # Asked before unsaved work is left behind.
        self.may_discard: Callable[[], bool] = lambda: True
        self._past: deque[State] = deque(maxlen=UNDO_STEPS)
        self._future: list[State] = []
        self._gesture: object = None
        self.reset(project)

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
        first, origin = at_step(project, 0), project.origin
        self.opened += 1
        # A lesson as it was opened, before any step's changes.
        self.lesson, self.step = project, 0
        self._past.clear()
        self._future.clear()
        self.path, self._saved = path, first if saved else Project()
        # Every file that the work has come from, which no export may replace.
        self.sources = set(sources_of(project))
        # The text of each project file, as it was last read or written here.
        self.texts = {origin.path: origin.text} if origin.path and origin.text else {}
        self._go_to(first, 0)
        self.replaced.emit()

    def go_to_step(self, index: int) -> None:
        """To that step's own state. Undo comes back to any edits that this leaves."""
        if not 0 <= index < len(self.lesson.steps) or not self.may_discard():
            return
        try:
            project = at_step(self.lesson, index)
        except InputError as error:
            self.rejected.emit(error)
            return
        with suppress(InputError):
            if not self.project.same_work(at_step(self.lesson, self.step)):
                self._past.append((self.project, self.step))
        self._future.clear()
        # What was saved was one step, and another must not be written over it.
        self.path = None
        self._go_to(project, index)
        self.replaced.emit()

    def mark_saved(self, path: Path, text: str, lesson: Project | None = None) -> None:
        """`lesson` is given if the whole of it was saved, and not just this step."""
        self.lesson = lesson or self.lesson
        self.sources.add(str(path))
        self.texts = {file: was for file, was in self.texts.items() if not same_file(file, path)}
        self.texts[str(path)] = text
        self.path, self._saved = path, self._in_lesson(self.project)
        self._go_to(self._saved, self.step)

    def edit(self, project: Project, gesture: object = None) -> None:
        """Edits in a row with the same `gesture` are undone as one."""
        if not project.same_work(self.project):
            project = self._guessed_for_its_data(project)
            if gesture is None or gesture != self._gesture:
                self._past.append((self.project, self.step))
            self._future.clear()
            self._gesture = gesture
            self.sources.update(sources_of(project))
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
        self._go_to(*self._past.pop() if self._gesture is gesture else (self.project, self.step))
        self.withdrawn.emit(reason)

    def take_back(self, gesture: object) -> None:
        """While it goes on, so that the 2 of a half-typed 2*pi is neither saved nor solved."""
        if self._gesture is gesture:
            self._go_to(*self._past.pop())

    def hold(self) -> None:
        self.dragging = True

    def release(self) -> None:
        self._gesture = None
        if self.dragging:
            self.dragging = False
            self.changed.emit()

    def undo(self) -> None:
        if self._past:
            self._future.append((self.project, self.step))
            self._go_to(*self._past.pop())

    def redo(self) -> None:
        if self._future:
            self._past.append((self.project, self.step))
            self._go_to(*self._future.pop())

    def _go_to(self, project: Project, step: int) -> None:
        self.project, self.step, self._gesture = self._in_lesson(project), step, None
        self.changed.emit()

    def _in_lesson(self, project: Project) -> Project:
        """With the steps as they were last saved."""
        stale = project.steps and project.steps is not self.lesson.steps
        return project.replace(steps=self.lesson.steps) if stale else project

    def _guessed_for_its_data(self, project: Project) -> Project:
        """However the data came to change, no guess outlives those that it was made from."""
        old = self.project
        before = [*old.all_data.values()]
        after = [*project.all_data.values()]
        changed = len(after) < len(before) or any(not (d.simulation or d in before) for d in after)
        # Its parameters were idle, and may since have been guessed from other data.
        changed |= any(
            not now.off and old.datasets.get(name, now).off
            for name, now in project.datasets.items()
        )
        # An edit of one data set of several has guessed from that one alone.
        if changed and (project.datasets or old.datasets or project.parameters == old.parameters):
            with suppress(InputError):  # solving will explain it
                return with_guesses(project)
        return project
