"""Controls bound to a project: each says how to read its value and how to write it."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QPlainTextEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from bayesgui.gui.session.document import Document
from bayesgui.gui.widgets.fields import Field, Slider, label, mark_fault, number_text, squeezable
from bayesgui.gui.widgets.finder import Finder
from bayesgui.inference.result import Result
from bayesgui.inference.summaries.distribution import Span
from bayesgui.model.datasets import Edit, edit_focused, focused
from bayesgui.model.errors import InputError
from bayesgui.model.project import Project
from bayesgui.report.numbers import read_constant

T = TypeVar("T")
W = TypeVar("W", bound=QWidget)
Read = Callable[[Project], T]
Write = Callable[[Project, T], Project]
_OF_A_DATASET = ("model", "data")


def described(widget: W, name: str, tip: str) -> W:
    widget.setAccessibleName(name)
    widget.setToolTip(tip)
    return widget


class Form(QWidget):
    """A fault in the project's `key`, or in a key below it, is explained at the form's foot.

    A form for the model or the data sees the focused data set, as a project of its own.
    """

    def __init__(self, document: Document, key: str = "") -> None:
        super().__init__()
        self.document, self.key = document, key
        self.forms: list[Form] = []
        self._owner = self  # a rebuilt part makes its changes as the form around it does
        self._updates: list[Callable[[Project], None]] = []
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(4)
        self.reason = label(kind="fault", wrap=True)
        self.column.addWidget(self.reason)
        self.reason.hide()

    def seen(self, project: Project) -> Project:
        return focused(project) if self.key in _OF_A_DATASET else project

    def applied(self, change: Edit, project: Project) -> Project:
        """The whole project, after a change to what this form sees of it."""
        return edit_focused(project, change) if self.key in _OF_A_DATASET else change(project)

    def attempt(self, change: Edit, gesture: object = None) -> InputError | None:
        return self.document.attempt(partial(self._owner.applied, change), gesture, self.key)

    def refresh(self, project: Project) -> None:
        project = self.seen(project)
        for update in self._updates:
            update(project)
        for form in self.forms:
            form.refresh(project)

    def show_result(self, result: Result) -> None:
        for form in self.forms:
            form.show_result(result)

    def show_fault(self, reason: str) -> None:
        if not reason and self.reason.isHidden():
            return
        self.reason.setText(reason)
        self.reason.setVisible(bool(reason))
        for field in [*self.findChildren(Field), *self.findChildren(QPlainTextEdit)]:
            mark_fault(field, bool(reason) and field is self.window().focusWidget())

    def descendants(self) -> Iterator["Form"]:
        yield self
        for form in self.forms:
            yield from form.descendants()

    def watch(self, read: Read[T], show: Callable[[T], object]) -> None:
        """Call `show` whenever what `read` finds has changed."""
        last: list[T] = []

        def update(project: Project) -> None:
            if (now := [read(project)]) != last:
                last[:] = now
                show(*now)

        self._updates.append(update)

    def add(self, widget: W, when: Read[bool] | None = None) -> W:
        self.column.insertWidget(self.column.count() - 1, widget)
        if isinstance(widget, Form):
            self.forms.append(widget)
        if when:
            self.watch(when, widget.setVisible)
        return widget

    def discard(self, form: "Form") -> None:
        # Or a field would report losing the focus, for a parameter that has gone.
        for control in form.findChildren(QWidget):
            control.blockSignals(True)
        self.forms.remove(form)
        self.column.removeWidget(form)
        form.hide()
        form.deleteLater()

    def row(self, *parts: QWidget | str, when: Read[bool] | None = None) -> QWidget:
        """Side by side. A string is a caption."""
        row = QWidget()
        layout = QHBoxLayout(row)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(6)
        for part in parts:
            widget = label(part, "muted") if isinstance(part, str) else part
            grows = widget.sizePolicy().horizontalPolicy().name in ("Ignored", "Expanding")
            layout.addWidget(widget, int(grows))
        return self.add(row, when)

    def rebuilt(self, shape: Read[Any], build: Callable[["Form", Project], None]) -> None:
        """A part that is built afresh whenever its `shape` changes."""
        holder = self.add(Form(self.document))

        def rebuild(_: object) -> None:
            for old in list(holder.forms):
                holder.discard(old)
            form = Form(self.document, self.key)
            form._owner = self._owner
            build(form, self.seen(self.document.project))
            holder.add(form).show()
            holder.setVisible(form.column.count() > 1)

        self.watch(shape, rebuild)

    def text(
        self,
        name: str,
        tip: str,
        read: Read[str],
        write: Write[str],
        width: int = 0,
        all_or_nothing: bool = False,
    ) -> Field:
        """With `all_or_nothing`, a refused entry at once takes back what was typed on the way."""
        field = described(Field(), name, tip)
        typing, accepted = False, ""
        refusal: InputError | None = None

        def show(text: str) -> None:
            nonlocal accepted, refusal
            accepted, refusal = text, None
            if not typing:
                field.show_text(text)

        def enter(text: str) -> None:
            nonlocal typing, refusal
            typing = True
            refusal = self.attempt(lambda project: write(project, text), field)
            if (error := refusal) and all_or_nothing:
                self.document.take_back(field)
                self.document.rejected.emit(InputError(error.reason, error.key or self.key))
                refusal = error
            typing = False

        def leave() -> None:
            nonlocal refusal
            if refusal:
                reason, refusal = refusal.reason, None
                self.document.withdraw(field, f"Kept the {name} as it was: {reason}")
            if field.isModified() or field.property("fault"):
                field.show_text(accepted)
                self.document.edit(self.document.project)
            self.document.release()

        field.entered.connect(enter)
        field.editingFinished.connect(leave)
        self.watch(read, show)
        field.setFixedWidth(width) if width else squeezable(field)
        return field

    def number(
        self,
        name: str,
        tip: str,
        read: Read[float | None],
        write: Write[Any],
        width: int = 0,
        empty: float | None = None,
        whole: bool = False,
        percent_of: Read[float] | None = None,
    ) -> Field:
        """`empty` is what no text stands for, if that is allowed."""

        def convert(project: Project, text: str) -> Project:
            if empty is not None and not text.strip():
                return write(project, empty)
            value = read_constant(text, percent_of(project) if percent_of else None)
            if whole and not (value.is_integer() and abs(value) < 1e15):
                raise InputError("a whole number is needed.")
            return write(project, int(value) if whole else value)

        field = self.text(
            name, tip, lambda p: number_text(read(p)), convert, width, all_or_nothing=True
        )
        if empty is not None:
            field.setPlaceholderText("−∞" if empty < 0 else "∞")
        return field

    def slider(
        self,
        name: str,
        tip: str,
        read: Read[float | None],
        write: Write[float],
        span: Callable[[Project, Span | None], Span],
    ) -> Slider:
        """`span` is given the range in use, if there is one, and may keep it."""
        slider, used = described(Slider(), name, tip), False

        def update(project: Project) -> None:
            nonlocal used
            if (value := read(project)) is not None:
                slider.show_number(value, span(project, slider.span if used else None))
                used = True

        slider.moved_to.connect(lambda value: self.attempt(lambda p: write(p, value), slider))
        slider.sliderPressed.connect(self.document.hold)
        slider.sliderReleased.connect(self.document.release)
        self._updates.append(update)
        return slider

    def choice(
        self,
        name: str,
        tip: str,
        options: Read[Mapping[Any, str]],
        read: Read[Any],
        write: Write[Any],
        searched: bool = False,
    ) -> QComboBox:
        """If it is `searched`, its keys are names, and can be typed."""
        box, keys = described(Finder() if searched else QComboBox(), name, tip), list[Any]()
        box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        box.setMaxVisibleItems(24)

        def show(state: tuple[list[tuple[Any, str]], Any]) -> None:
            keys[:] = [key for key, _ in state[0]]
            box.clear()
            if isinstance(box, Finder):
                box.offer(keys)
            box.addItems([text for _, text in state[0]])
            box.setCurrentIndex(keys.index(state[1]) if state[1] in keys else -1)
            box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 24)

        def choose(index: int) -> None:
            self.attempt(lambda project: write(project, keys[index]))
            show(state(self.seen(self.document.project)))

        def state(project: Project) -> tuple[list[tuple[Any, str]], Any]:
            return list(options(project).items()), read(project)

        self.watch(state, show)
        box.activated.connect(choose)
        squeezable(box)
        return box

    def check(self, text: str, tip: str, read: Read[bool], write: Write[bool]) -> QCheckBox:
        box = described(QCheckBox(text), text, tip)
        box.clicked.connect(lambda on: self.attempt(lambda p: write(p, on)))
        self.watch(read, box.setChecked)
        return box

    def button(self, text: str, tip: str, change: Read[Project], name: str = "") -> QPushButton:
        button = described(QPushButton(text), name or text, tip)
        button.clicked.connect(lambda: self.attempt(change))
        return button
