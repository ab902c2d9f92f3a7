"""A table under the plots."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from bayesgui.gui.guard import guarded
from bayesgui.report.sheet import Sheet

VISIBLE_ROWS = 6


class SheetView(QTableWidget):
    copy_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sheet: Sheet | None = None
        self.setAccessibleName("Table")
        self.setToolTip("Ctrl+C copies the table")
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(10)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.hide()

    def show_sheet(self, sheet: Sheet | None) -> None:
        before, self.sheet = self.sheet, sheet
        self.setVisible(sheet is not None)
        if sheet is None or sheet == before:
            return
        self.setColumnCount(len(sheet.header))
        self.setRowCount(len(sheet.rows))
        if not before or before.header != sheet.header:
            self.setHorizontalHeaderLabels(sheet.header)
        for row, cells in enumerate(sheet.rows):
            for column, text in enumerate(cells):
                if item := self.item(row, column):
                    item.setText(text)
                else:
                    self.setItem(row, column, QTableWidgetItem(text))
        self.fit()
        if sheet.grows:
            self.scrollToBottom()

    def fit(self) -> None:
        if not (sheet := self.sheet):
            return
        line = round(1.25 * self.fontMetrics().height())
        self.verticalHeader().setDefaultSectionSize(line)
        self.horizontalHeader().setFixedHeight(line + 2)
        rows = 4 if sheet.grows else min(len(sheet.rows), VISIBLE_ROWS + 2)
        self.setFixedHeight(line * (rows + 1) + 4)
        # Widths go by the longest cell, in coarse steps, so that they hold still during a drag.
        longest = [
            max(map(len, column)) // 3 * 3 + 5
            for column in zip(sheet.header, *sheet.rows, strict=True)
        ]
        for column, length in enumerate(longest):
            self.setColumnWidth(column, (self.width() - 10) * length // sum(longest))

    @guarded
    def resizeEvent(self, event: object) -> None:
        super().resizeEvent(event)  # type: ignore[arg-type]
        self.fit()

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.sheet and event.matches(QKeySequence.StandardKey.Copy):
            self.copy_wanted.emit()
        else:
            super().keyPressEvent(event)
