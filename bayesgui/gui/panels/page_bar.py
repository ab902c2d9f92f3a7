"""The tabs above the plots, and the pickers for what the page is about."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtWidgets import QMenu, QTabBar, QToolButton

from bayesgui.figures.catalogue import PAGES, misnamed_page, page_name
from bayesgui.figures.context import pair_of, parameter_of, quantity_of
from bayesgui.figures.pages.forest import forest_of, forests
from bayesgui.figures.pages.scan import scanned
from bayesgui.gui.session.document import Document
from bayesgui.gui.widgets.fields import squeezable
from bayesgui.gui.widgets.finder import MOST_LISTED
from bayesgui.gui.widgets.form import Form, Read, described
from bayesgui.inference.summaries.modes import Modes
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.project import Project
from bayesgui.report.outline import outline
from bayesgui.studies.scan import scannable

PICKER_WIDTH = 62
_WIDEST_PICKER, _LETTER, _FRAME = 116, 7, 34  # pixels
# What a page of each kind can be about, and which of those it is about.
_SUBJECTS: dict[str, tuple[Read[Iterable[str]], Read[str]]] = {
    "quantity": (lambda project: outline(project).quantities, quantity_of),
    "parameter": (lambda project: outline(project).free_scalars, parameter_of),
    "vector": (forests, forest_of),
}


class PageBar(Form):
    def __init__(self, document: Document, overlays: QMenu) -> None:
        super().__init__(document)
        self.column.setContentsMargins(6, 0, 10, 0)
        self.tabs = described(QTabBar(), "Pages", "")
        self.tabs.setDrawBase(False)
        self.tabs.setUsesScrollButtons(False)
        self.tabs.setExpanding(False)
        self._pages: list[str] = []
        self._modes: Modes | None = None
        self.tabs.currentChanged.connect(self._turn_to)
        self.tabs.tabBarClicked.connect(self._mend_page)
        self.watch(
            lambda p: ([n for n, page in PAGES.items() if page.applies(p)], page_name(p)),
            self._show_tabs,
        )
        pickers = [
            self.choice(
                name,
                f"The parameter on the {name.lower()}",
                _free,
                partial(self._axis, k),
                partial(self._with_axis, k),
                searched=True,
            )
            for k, name in enumerate(("Horizontal axis", "Vertical axis"))
        ]
        for picker in pickers:
            self.watch(
                lambda p: _subject(p) == "pair" and len(outline(p).parameters) > 2,
                picker.setVisible,
            )
        quantity = self.choice(
            "Quantity",
            "The quantity to show",
            _quantities,
            lambda p: _SUBJECTS[_subject(p)][1](p) if _subject(p) in _SUBJECTS else "",
            lambda project, name: project.with_view(quantity=name, between=None, null=None),
            searched=True,
        )
        self.watch(lambda project: len(_quantities(project)) > 1, quantity.setVisible)
        for picker in pickers:
            self.watch(_pair_width, picker.setFixedWidth)
        self.watch(lambda p: _width_for(_quantities(p), PICKER_WIDTH + 30), quantity.setFixedWidth)
        against = self.choice(
            "Against",
            "The fixed parameter to scan",
            lambda project: {name: f"against {symbol_of(name)}" for name in scannable(project)},
            scanned,
            lambda project, name: project.with_view(against=name),
        )
        against.setFixedWidth(PICKER_WIDTH + 36)
        self.watch(lambda project: page_name(project) == "scan", against.setVisible)
        show = described(QToolButton(), "Show", "Choose what is drawn")
        show.setText("Show")
        show.setProperty("kind", "button")
        show.setMenu(overlays)
        show.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.row(squeezable(self.tabs), *pickers, quantity, against, show)

    def show_modes(self, modes: Modes | None) -> None:
        """They decide the pair, until the user does."""
        modes = modes if modes and modes.listed else None
        if modes is not self._modes:
            self._modes = modes
            self.refresh(self.document.project)

    def _axis(self, k: int, project: Project) -> str:
        return pair_of(project, self._modes)[k] if len(outline(project).parameters) > 1 else ""

    def _with_axis(self, k: int, project: Project, name: str) -> Project:
        pair = list(pair_of(project, self._modes))
        pair[k], pair[1 - k] = name, pair[k] if pair[1 - k] == name else pair[1 - k]
        return project.with_view(pair=tuple(pair))

    def _show_tabs(self, state: tuple[list[str], str]) -> None:
        pages, current = state
        self.tabs.blockSignals(True)
        if pages != self._pages:
            self._pages = pages
            while self.tabs.count():
                self.tabs.removeTab(0)
            for name in pages:
                self.tabs.setTabToolTip(self.tabs.addTab(PAGES[name].title), PAGES[name].tip)
        self.tabs.setCurrentIndex(pages.index(current) if current in pages else -1)
        self.tabs.blockSignals(False)

    def _turn_to(self, index: int) -> None:
        self.document.edit(self.document.project.with_view(page=self._pages[index], only=""))

    def _mend_page(self, index: int) -> None:
        """The tab that stands in for a misnamed page is already the current one."""
        if index >= 0 and misnamed_page(self.document.project):
            self._turn_to(index)


def _subject(project: Project) -> str:
    return PAGES[page_name(project)].subject


def _free(project: Project) -> dict[str, str]:
    names = outline(project).parameters if _subject(project) == "pair" else ()
    return {name: symbol_of(name) for name in names}


def _pair_width(project: Project) -> int:
    """A name that is typed needs more room than a symbol."""
    names = outline(project).parameters
    return _width_for(names, PICKER_WIDTH + 30 * (len(names) > MOST_LISTED))


def _width_for(names: Iterable[str], least: int) -> int:
    letters = len(symbol_of(max(names, key=len, default="x")))
    return min(max(_FRAME + _LETTER * letters, least), _WIDEST_PICKER)


def _quantities(project: Project) -> dict[str, str]:
    names = _SUBJECTS[subject][0](project) if (subject := _subject(project)) in _SUBJECTS else ()
    return {name: symbol_of(name) for name in names}
