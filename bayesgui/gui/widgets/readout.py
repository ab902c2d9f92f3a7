"""Lines of plain text that change on every frame. A label would lay out the whole panel again."""

from dataclasses import dataclass, replace
from functools import lru_cache

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import QWidget

from bayesgui.gui.drawing.theme import font
from bayesgui.gui.guard import guarded

_WRAP = Qt.TextFlag.TextWordWrap.value
_RIGHT = Qt.AlignmentFlag.AlignRight.value
_BOTTOM = Qt.AlignmentFlag.AlignBottom.value
_GAP, _SMALLEST = 8, 14  # pixels: before an aside, and of a line that shrinks to make room for one


@dataclass(frozen=True)
class ReadoutLine:
    """`cells` are set in columns at the right. So is an `aside`, or below if there is no room."""

    text: str
    colour: str
    size: int = 12
    above: int = 0
    bold: bool = False
    cells: tuple[str, ...] = ()
    aside: "ReadoutLine | None" = None


class Readout(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._lines: list[ReadoutLine] = []

    def text(self) -> str:
        return "\n".join(
            "  ".join((line.text, *line.cells, *([line.aside.text] if line.aside else [])))
            for line in self._lines
        )

    def show_lines(self, lines: list[ReadoutLine]) -> None:
        if lines != self._lines:
            self._lines = lines
            self.setAccessibleDescription(self.text())
            self._fit()
            self.update()

    @guarded
    def resizeEvent(self, _: object) -> None:
        self._fit()

    @guarded
    def paintEvent(self, _: object) -> None:
        top = 0
        with QPainter(self) as painter:
            for line in self._fitted():
                box = QRect(0, top + line.above, self.width(), self._height(line))
                painter.setFont(font(line.size, line.bold))
                painter.setPen(QColor(line.colour))
                painter.drawText(box, _WRAP, _unbroken(line.text))
                pitch = (self.width() - 7 * line.size) // max(len(line.cells), 2)
                longest = max(map(painter.fontMetrics().horizontalAdvance, line.cells), default=0)
                if line.cells and longest > pitch - 4:
                    painter.setFont(font(max(line.size * (pitch - 4) // longest, 7), line.bold))
                for column, cell in enumerate(reversed(line.cells)):
                    painter.drawText(box.adjusted(0, 0, -column * pitch, 0), _RIGHT, cell)
                if aside := line.aside:
                    painter.setFont(font(aside.size))
                    painter.setPen(QColor(aside.colour))
                    painter.drawText(box.adjusted(0, 0, 0, -2), _RIGHT | _BOTTOM, aside.text)
                top = box.bottom() + 1

    def _fitted(self) -> list[ReadoutLine]:
        """The large lines shrink together, if their asides then fit beside them."""
        pairs = [(line, line.aside) for line in self._lines if line.aside]
        for size in range(max((line.size for line, _ in pairs), default=0), _SMALLEST - 1, -1):
            widths = (_width(replace(line, size=size)) + _width(aside) for line, aside in pairs)
            if max(widths) + _GAP <= self.width():
                return [replace(line, size=min(line.size, size)) for line in self._lines]
        return self._lines

    def _height(self, line: ReadoutLine) -> int:
        height = _height(_unbroken(line.text) or " ", line.size, line.bold, self.width())
        if line.aside and _width(line) + _width(line.aside) + _GAP > self.width():
            height += self._height(line.aside)
        return height

    def _fit(self) -> None:
        if (
            height := sum(line.above + self._height(line) for line in self._fitted())
        ) != self.height():
            self.setFixedHeight(height)


def _width(line: ReadoutLine) -> int:
    return QFontMetrics(font(line.size, line.bold)).horizontalAdvance(line.text)


def _unbroken(text: str) -> str:
    return text.replace(" × ", "\xa0×\xa0").replace(" ± ", "\xa0±\xa0")


@lru_cache(maxsize=256)
def _height(text: str, size: int, bold: bool, width: int) -> int:
    return (
        QFontMetrics(font(size, bold)).boundingRect(QRect(0, 0, width, 9999), _WRAP, text).height()
        + 1
    )
