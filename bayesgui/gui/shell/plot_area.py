"""The middle of the window: the plots, and the words and table that go with them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QPushButton, QVBoxLayout, QWidget

from bayesgui.figures.figure import Figure
from bayesgui.gui.drawing.theme import Style
from bayesgui.gui.session.document import Document
from bayesgui.gui.widgets.banner import Banner
from bayesgui.gui.widgets.canvas import Canvas
from bayesgui.gui.widgets.fields import label, squeezable
from bayesgui.gui.widgets.form import described
from bayesgui.gui.widgets.sheet_view import SheetView


class PlotArea(QWidget):
    def __init__(self, document: Document, style: Style, top: QWidget) -> None:
        super().__init__()
        self.setObjectName("stage")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.canvas, self.table = Canvas(document, style), SheetView()
        # One for events, such as a file that will not open; one for a picture that is stale.
        self.notice, self.stale = Banner(closable=True), Banner(closable=False)
        self.note = label(wrap=True)
        self.note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.readout = label(kind="muted")
        self.status = label(kind="muted")
        self.progress = QProgressBar(textVisible=False)
        self.cancel = described(QPushButton("Cancel"), "Cancel", "Stop computing")
        self.footer = QWidget()
        self.footer.setFixedHeight(22)
        footer = QHBoxLayout(self.footer)
        footer.setContentsMargins(12, 0, 10, 1)
        for widget in (squeezable(self.readout), self.status, self.progress, self.cancel):
            footer.addWidget(widget, int(widget in (self.readout, self.progress)))
        self.words = QWidget()
        below = QVBoxLayout(self.words)
        below.setContentsMargins(14, 0, 14, 0)
        below.setSpacing(3)
        below.addWidget(self.table)
        below.addWidget(self.note)
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(2)
        for widget in (top, self.notice, self.stale):
            self.column.addWidget(widget)
        self.column.addWidget(self.canvas, 1)
        self.column.addWidget(self.words)
        self.column.addWidget(self.footer)
        self.canvas.hovered.connect(self.readout.setText)
        self.progress.hide()
        self.cancel.hide()

    def show_figure(self, figure: Figure) -> None:
        self.table.show_sheet(figure.table)
        self.note.setText("\n".join(filter(None, (figure.note, figure.hint))))
        self.note.setVisible(bool(self.note.text()))
        self.canvas.show_figure(figure)

    def show_progress(self, fraction: float | None, status: str = "") -> None:
        """1 hides it, and None is for work of unknown length."""
        if fraction == 1 and self.progress.isHidden():
            return
        self.status.setText(status)
        self.progress.setVisible(fraction != 1)
        self.cancel.setVisible(fraction != 1)
        self.progress.setRange(0, 0 if fraction is None else 100)
        self.progress.setValue(round(100 * (fraction or 0)))

    def set_stale(self, stale: bool, reason: str = "") -> None:
        self.canvas.set_stale(stale)
        self.table.setEnabled(not stale)
        self.note.setEnabled(not stale)
        if reason or not self.stale.isHidden():
            self.stale.say(reason)
