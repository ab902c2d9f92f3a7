"""A typeset formula, made off the GUI thread."""

from collections.abc import Iterator

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

from bayesgui.gui.typeset import Typeset, typeset
from bayesgui.gui.worker import Worker

MAX_LINES, MAX_LATEX = 8, 1500
GAP = 6


class FormulaView(QWidget):
    """One formula a line, shrunk to fit the width."""

    def __init__(self) -> None:
        super().__init__()
        self.worker = Worker(self)
        self.worker.produced.connect(self._receive)
        self._wanted: tuple[tuple[str, ...], str] = ((), "")
        self._lines: list[Typeset] = []
        self._picture, self._received = QPixmap(), 0
        self.setFixedHeight(50)

    def show_latex(self, lines: tuple[str, ...], colour: str) -> None:
        def job() -> Iterator[list[Typeset]]:
            short = [line if len(line) < MAX_LATEX else r"\ldots" for line in lines[:MAX_LINES]]
            yield [made for line in short if (made := typeset(line, colour))]

        if (lines, colour) != self._wanted:
            self._wanted = lines, colour
            self.worker.submit(job)

    @property
    def settled(self) -> bool:
        return self._received == self.worker.latest

    def resizeEvent(self, _: object) -> None:
        self._draw()

    def paintEvent(self, _: object) -> None:
        QPainter(self).drawPixmap(0, 0, self._picture)

    def _receive(self, number: int, lines: list[Typeset]) -> None:
        self._received, self._lines = number, lines
        self._draw()

    def _draw(self) -> None:
        if not self._lines:
            return
        scales = [
            min(1.1 if len(self._lines) < 3 else 0.9, self.width() / each.width)
            for each in self._lines
        ]
        heights = [
            scale * each.height + GAP for scale, each in zip(scales, self._lines, strict=True)
        ]
        self.setFixedHeight(max(round(sum(heights)), 30))
        self._picture = QPixmap(self.size() * self.devicePixelRatio())
        self._picture.setDevicePixelRatio(self.devicePixelRatio())
        self._picture.fill(Qt.GlobalColor.transparent)
        top = (self.height() - sum(heights) + GAP) / 2
        with QPainter(self._picture) as painter:
            for line, scale, height in zip(self._lines, scales, heights, strict=True):
                width = scale * line.width
                QSvgRenderer(line.svg).render(
                    painter, QRectF((self.width() - width) / 2, top, width, height - GAP)
                )
                top += height
        self.update()
