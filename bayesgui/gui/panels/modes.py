"""The posterior's modes, to choose one to look at. It is there only when there are several."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from bayesgui.gui.session.document import Document
from bayesgui.gui.widgets.fields import squeezable
from bayesgui.gui.widgets.form import Form, described
from bayesgui.inference.summaries.modes import Modes
from bayesgui.model.formula.parser import written_name
from bayesgui.model.project import Project
from bayesgui.report.modes import mode_details, mode_places
from bayesgui.report.numbers import chance

_MOST_ROWS = 7.5  # half a row shows that the list goes on
_FRAME = 4
_WORTH_A_ROW = 0.005
_IN_ORDER = "Put the terms in order"


class ModesPanel(Form):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._list = self.add(described(QTreeWidget(), "Modes", "Choose a mode to see its fit"))
        self._list.setColumnCount(3)
        self._list.setHeaderHidden(True)
        self._list.setRootIsDecorated(False)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        header = self._list.header()
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(1)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        squeezable(self._list)
        self._list.currentItemChanged.connect(self._choose)
        self._ordered = self.add(
            self.check(
                _IN_ORDER,
                "Copies of one fit, with other labels or other signs, are shown as one.",
                lambda project: project.view.ordered,
                lambda project, on: _looking(project, ordered=on, mode=0),
            )
        )

    def show_modes(self, modes: Modes | None, chosen: int) -> bool:
        """Whether there is anything to choose."""
        copies = modes and (modes.symmetries.swaps or modes.symmetries.flips)
        if not modes or not (modes.listed or copies):
            return False
        self._ordered.setVisible(bool(copies))
        self._ordered.setText(_IN_ORDER if modes.symmetries.swaps else "Take signs as positive")
        self._list.setVisible(bool(modes.listed))
        if modes.listed:
            self._fill(modes, chosen if 0 < chosen <= len(modes.listed) else 0)
        return True

    def _fill(self, modes: Modes, chosen: int) -> None:
        """Items are kept, since the one that is being clicked must outlast the click."""
        rows = [("", "the whole posterior", "", "All the modes together")]
        for rank, (mode, place) in enumerate(zip(modes.listed, mode_places(modes), strict=True), 1):
            rows.append((str(rank), place, chance(mode.probability), mode_details(mode)))
        if modes.elsewhere >= _WORTH_A_ROW:
            rows.append(("", "elsewhere", chance(modes.elsewhere), "In no mode that stands out"))
        tree = self._list
        tree.blockSignals(True)
        while tree.topLevelItemCount() > len(rows):
            tree.takeTopLevelItem(len(rows))
        for row, (*cells, tip) in enumerate(rows):
            item = tree.topLevelItem(row) or QTreeWidgetItem(tree)
            item.setDisabled(row > len(modes.listed))
            item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            for column, text in enumerate(cells):
                item.setText(column, text)
                item.setToolTip(column, tip)
            if row == chosen:
                tree.setCurrentItem(item)
        tree.blockSignals(False)
        tree.setFixedHeight(round(min(len(rows), _MOST_ROWS) * tree.sizeHintForRow(0)) + _FRAME)

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item:
            rank = self._list.indexOfTopLevelItem(item)
            self.attempt(lambda project: _looking(project, mode=rank, ordered=True))


def _looking(project: Project, **changes: object) -> Project:
    """A zoom, a slice or an interval of the parameters belongs to what was shown before."""
    kept = {
        k: span
        for k, span in project.view.ranges.items()
        if written_name(k) not in project.quantities
    }
    return project.with_view(ranges=kept, slices={}, between=None, **changes)
