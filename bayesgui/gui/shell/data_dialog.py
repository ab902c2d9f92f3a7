"""What was understood of the data: the table, to look at and edit, and each column's role."""

from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from bayesgui.assist.columns import first_reading, law_columns
from bayesgui.files.data_file import Source, data_from, read_source
from bayesgui.gui.widgets.fields import label, number_text
from bayesgui.gui.widgets.form import described
from bayesgui.model.data.labels import Labels
from bayesgui.model.data.observations import ROLES
from bayesgui.model.data.table import CENSORED, Table
from bayesgui.model.errors import InputError
from bayesgui.model.sections import Data
from bayesgui.report.numbers import read_number

Index = QModelIndex | QPersistentModelIndex
_CAPTIONS = {
    "y": "data, y",
    "x": "position, x",
    "error": "error of y",
    "low": "low edge",
    "high": "high edge",
    **{column: column for column in law_columns()},
    CENSORED: "censored (−1, 0, 1)",
    "events": "or a list of events",
}
_ROOT = QModelIndex()


class _Cells(QAbstractTableModel):
    """One empty row stands at the end, for adding to. A row with no y is not used."""

    complained = Signal(str)

    def __init__(self, table: Table, parent: QWidget) -> None:
        super().__init__(parent)
        self.table, self.edited = table, False

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.table.rows + 1

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.cells)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return (
            list(self.table.cells)[section]
            if orientation == Qt.Orientation.Horizontal
            else section + 1
        )

    def data(self, index: Index, role: int = 0) -> Any:
        if (
            role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole)
            or index.row() == self.table.rows
        ):
            return None
        column = list(self.table.cells.values())[index.column()]
        if isinstance(column, Labels):
            return column.names[place] if (place := column.places[index.row()]) >= 0 else ""
        return "" if np.isnan(value := column[index.row()]) else number_text(value)

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        if value == (self.data(index) or ""):
            return False
        name, cell = list(self.table.cells)[index.column()], value.strip()
        try:
            if name not in self.table.texts:
                cell = read_number(value) if cell else np.nan
        except InputError as error:
            self.complained.emit(error.reason)
            return False
        added = index.row() == self.table.rows
        columns = self._editable(added)
        columns[name][index.row()] = cell
        if added:
            self.beginInsertRows(_ROOT, index.row() + 1, index.row() + 1)
        self._keep(columns)
        if added:
            self.endInsertRows()
        self.dataChanged.emit(index, index)
        self.complained.emit("")
        return True

    def empty(self, selection: QItemSelection) -> None:
        """Rows that are left with nothing in them go."""
        columns, texts = self._editable(0), self.table.texts
        for each in selection:  # type: ignore[attr-defined]
            for name in list(columns)[each.left() : each.right() + 1]:
                columns[name][each.top() : each.bottom() + 1] = "" if name in texts else np.nan
        blank = [cells == "" if n in texts else np.isnan(cells) for n, cells in columns.items()]
        self.beginResetModel()
        self._keep({name: cells[~np.all(blank, axis=0)] for name, cells in columns.items()})
        self.endResetModel()

    def _editable(self, added: int) -> dict[str, np.ndarray]:
        """A copy, with so many empty rows more."""
        return {
            name: np.array(cells.tolist() + [""] * added, dtype=object)
            if isinstance(cells, Labels)
            else np.append(cells, [np.nan] * added)
            for name, cells in self.table.cells.items()
        }

    def _keep(self, columns: dict[str, np.ndarray]) -> None:
        texts = {name: Labels.of_text(columns[name]) for name in self.table.texts}
        self.table, self.edited = Table({**columns, **texts}), True


class DataDialog(QDialog):
    chosen = Signal(Data)

    def __init__(
        self,
        parent: QWidget,
        source: Source,
        path: Path | None,
        data: Data | None,
        reason: str = "",
    ) -> None:
        """`data` has the roles as they are now, if there are any."""
        super().__init__(parent)
        self.setWindowTitle(path.name if path else "Data")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._path = path
        self.cells = described(
            QTableView(),
            "Data table",
            "Double-click a cell to edit it. Delete empties those selected.",
        )
        self.cells.setWordWrap(False)
        QShortcut(
            QKeySequence.StandardKey.Delete,
            self.cells,
            self._empty_selected,
            context=Qt.ShortcutContext.WidgetShortcut,
        )
        self.facts, self.reason = label(kind="muted", wrap=True), label(reason, "fault", wrap=True)
        self.roles = {
            role: described(QComboBox(), f"{role} column", f"The column for: {text}")
            for role, text in _CAPTIONS.items()
        }
        form = QFormLayout()
        if source.objects and path:
            objects = described(QComboBox(), "Sheet or histogram", "Which part of the file to read")
            objects.addItems(source.objects)
            objects.setCurrentText(source.object or "")
            objects.textActivated.connect(self._read_object)
            form.addRow("read", objects)
        for role, box in self.roles.items():
            form.addRow(_CAPTIONS[role], box)
        form.addRow(self.facts)
        form.addRow(self.reason)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        side, layout = QVBoxLayout(), QHBoxLayout(self)
        side.addLayout(form, 1)
        side.addWidget(buttons)
        layout.addWidget(self.cells, 3)
        layout.addLayout(side, 2)
        self.resize(780, 460)
        self._show(source, data)

    def accept(self) -> None:
        picked = {role: box.currentData() for role, box in self.roles.items()}
        events, model = picked.pop("events") or None, self._model
        # The rarer roles are left unsaid, unless a column of that name has to be disowned.
        picked = {r: name for r, name in picked.items() if name or r in (*ROLES, *model.table)}
        try:
            if not events and not picked["y"]:
                raise InputError("Choose the column that holds the data, or a list of events.")
            source = Source(model.table, (), self._source.object, {}, self._source.checksum)
            # Edited values no longer are the file's, so they go into the project itself.
            self.chosen.emit(
                data_from(source, None if model.edited else self._path, picked, events)
            )
        except InputError as error:
            self.reason.setText(error.reason)
        else:
            super().accept()

    def _empty_selected(self) -> None:
        self._model.empty(self.cells.selectionModel().selection())

    def _read_object(self, name: str) -> None:
        try:
            self._show(read_source(self._path or "", name), None)
        except InputError as error:
            self.reason.setText(error.reason)

    def _show(self, source: Source, data: Data | None) -> None:
        self._source, self._model = source, _Cells(source.table, self)
        self._model.complained.connect(self.reason.setText)
        self.cells.setModel(self._model)
        facts = {"rows": f"{source.table.rows:,}"} | source.facts
        facts |= {name: f"{len(each.names):,} labels" for name, each in source.table.texts.items()}
        self.facts.setText("\n".join(f"{key}: {value}" for key, value in facts.items()))
        try:
            data = data or first_reading(source, None)
        except InputError:
            data = Data()
        names = list(source.table)
        now = (
            {role: role for role in _CAPTIONS if role in names}
            | data.columns
            | {"events": data.events or ""}
        )
        for role, box in self.roles.items():
            box.clear()
            for name in ("", *names):
                box.addItem(name or "none", name)
            column = now.get(role, "")
            box.setCurrentIndex(column if isinstance(column, int) else max(box.findData(column), 0))
