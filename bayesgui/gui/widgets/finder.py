"""A list of names to choose from. A long one is searched by typing."""

from collections.abc import Sequence

from PySide6.QtCore import QStringListModel, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QComboBox, QCompleter

from bayesgui.gui.guard import guarded

MOST_LISTED = 16  # names that the eye finds sooner than the fingers
_POPUP_WIDTH = 190


class Finder(QComboBox):
    """Its items are symbols, but it is the names that are typed: `theta[1]` for θ₁."""

    def __init__(self) -> None:
        super().__init__()
        self._names = QStringListModel(self)
        self._matches = QCompleter(self._names, self)
        self._matches.setFilterMode(Qt.MatchFlag.MatchContains)
        self._matches.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self._matches.setMaxVisibleItems(MOST_LISTED)
        self._matches.setWidget(self)
        self._matches.activated.connect(self._take)
        self.currentIndexChanged.connect(self._restore)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)

    def offer(self, names: Sequence[str]) -> None:
        """One for each item."""
        self._names.setStringList(list(names))
        if self.isEditable() == (len(names) > MOST_LISTED):
            return
        self.setEditable(len(names) > MOST_LISTED)
        if field := self.lineEdit():
            self.setCompleter(None)  # type: ignore[arg-type]
            field.setAcceptDrops(False)
            field.setPlaceholderText(self.placeholderText())
            field.textEdited.connect(self._suggest)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not (self.isEditable() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            super().keyPressEvent(event)
        elif (popup := self._matches.popup()) and popup.isVisible():
            event.ignore()  # the completer then takes the match that is marked
        else:
            self._take(self.currentText())

    @guarded
    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if (field := self.lineEdit()) and event.reason() == Qt.FocusReason.MouseFocusReason:
            QTimer.singleShot(0, field, field.selectAll)  # after the click has placed the cursor

    @guarded
    def focusOutEvent(self, event: QFocusEvent) -> None:
        if not ((popup := self._matches.popup()) and popup.isVisible()):
            self._restore()
        super().focusOutEvent(event)

    def _suggest(self, text: str) -> None:
        self._matches.setCompletionPrefix(text := text.strip())
        if popup := self._matches.popup():
            if popup.styleSheet() != (look := self.window().styleSheet()):
                popup.setStyleSheet(look)  # it has no parent to take that from
            popup.setMinimumWidth(_POPUP_WIDTH)
            self._matches.complete()
            found = self._matches.completionModel()
            # A whole name comes before the longer ones that hold it.
            rows = (found.index(row, 0) for row in range(found.rowCount()))
            popup.setCurrentIndex(next((r for r in rows if r.data() == text), found.index(0, 0)))

    def _take(self, text: str) -> None:
        names = self._names.stringList()
        if (index := names.index(text) if text in names else self.findText(text)) >= 0:
            self.setCurrentIndex(index)
            self.activated.emit(index)
        self._restore()

    def _restore(self) -> None:
        if field := self.lineEdit():
            field.setText(self.itemText(self.currentIndex()))
            field.setCursorPosition(0)
