"""A text field and a slider for numbers of any size, in any locale."""

import math

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QLabel, QLineEdit, QSizePolicy, QSlider, QWidget

from bayesgui.gui.guard import guarded
from bayesgui.inference.summaries.distribution import Span
from bayesgui.model.errors import InputError
from bayesgui.report.numbers import last_place, read_number

NOTCHES = 1000


def number_text(value: float | None) -> str:
    return "" if value is None or math.isinf(value) else f"{value:.15g}"


def label(text: str = "", kind: str = "", wrap: bool = False) -> QLabel:
    """Always plain text, whatever the user has put in it."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("kind", kind)
    made.setWordWrap(wrap)
    if wrap:
        made.setMinimumWidth(10)
    return made


class Caption(QLabel):
    """Muted text that ends in … where it has no room."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("kind", "muted")
        squeezable(self)

    @guarded
    def paintEvent(self, _: object) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment().value, text)


def squeezable(widget: QWidget) -> QWidget:
    """It takes the room that there is, and never widens its panel."""
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, widget.sizePolicy().verticalPolicy())
    return widget


def mark_fault(widget: QWidget, at_fault: bool) -> None:
    if bool(widget.property("fault")) != at_fault:
        widget.setProperty("fault", at_fault)
        widget.style().polish(widget)


def is_menu_shortcut(event: QEvent) -> bool:
    """On Linux a text field claims these for editing, and two of them delete text."""
    return (
        event.type() == QEvent.Type.ShortcutOverride
        and isinstance(event, QKeyEvent)
        and event.modifiers() == Qt.KeyboardModifier.ControlModifier
        and event.key() in (Qt.Key.Key_D, Qt.Key.Key_E, Qt.Key.Key_K)
    )


class Field(QLineEdit):
    """Up and Down nudge a number in its last digit."""

    entered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(False)
        self.textEdited.connect(self.entered)

    def event(self, event: QEvent) -> bool:
        return not is_menu_shortcut(event) and super().event(event)

    def show_text(self, text: str) -> None:
        if text != self.text():
            self.setText(text)
            self.setCursorPosition(0)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        sign = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}.get(Qt.Key(event.key()))
        if not sign:
            super().keyPressEvent(event)
            return
        try:
            value = read_number(self.text())
        except InputError:
            return
        digits, _, power = self.text().lower().replace(",", ".").partition("e")
        place = int(power or 0) - len(digits.strip().partition(".")[2])
        if math.isfinite(value) and abs(place) < 300:
            nudged = value + sign * 10.0**place
            self.setText(number_text(round(nudged, -place)) if power else f"{nudged:.{-place}f}")
            self.entered.emit(self.text())


class Slider(QSlider):
    """Logarithmic if its range is of one sign and spans a factor of 100."""

    moved_to = Signal(float)

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(0, NOTCHES)
        self.setSingleStep(5)
        self.setPageStep(50)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.span: Span = (0.0, 1.0)
        self._shown: float | None = None
        self.valueChanged.connect(self._emit)

    def show_number(self, value: float, span: Span) -> None:
        if (value, span) == (self._shown, self.span):
            return
        self._shown, self.span = value, span
        low, high = span
        if self._logarithmic:
            place = math.log(value / low) / math.log(high / low) if value / low > 0 else 0
        else:
            place = (value - low) / (high - low)
        self.blockSignals(True)
        self.setValue(round(NOTCHES * min(max(0, place), 1)))
        self.blockSignals(False)

    @property
    def _logarithmic(self) -> bool:
        return self.span[0] != 0 and self.span[1] / self.span[0] >= 99.9

    def _emit(self, notch: int) -> None:
        (low, high), place = self.span, notch / NOTCHES
        if self._logarithmic:
            value = low * (high / low) ** place
            step = abs(value) * math.log(high / low) / NOTCHES
        else:
            value, step = low + (high - low) * place, abs(high - low) / NOTCHES
        self._shown = min(max(round(value, -last_place(step, 1)), min(self.span)), max(self.span))
        self.moved_to.emit(self._shown)
