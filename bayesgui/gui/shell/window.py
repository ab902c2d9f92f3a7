"""The main window. It sends each project to the worker, and each scene to the panels."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter

from bayesgui.files.resources import RESOURCES
from bayesgui.gui.drawing.theme import THEMES, Style
from bayesgui.gui.guard import guarded
from bayesgui.gui.panels.page_bar import PageBar
from bayesgui.gui.panels.sides import Answer, Question
from bayesgui.gui.session.arrival import Arrival
from bayesgui.gui.session.display import Display, DisplayBuilder
from bayesgui.gui.session.document import Document
from bayesgui.gui.session.settings import settings
from bayesgui.gui.session.worker import Worker
from bayesgui.gui.shell.chrome import dress
from bayesgui.gui.shell.data_actions import DataActions
from bayesgui.gui.shell.file_actions import FileActions
from bayesgui.gui.shell.menus import Menus
from bayesgui.gui.shell.plot_area import PlotArea
from bayesgui.gui.shell.presentation import Presentation
from bayesgui.gui.widgets.foldout import SideBar
from bayesgui.gui.widgets.form import Form
from bayesgui.inference.result import Result
from bayesgui.model.datasets import focus_of
from bayesgui.model.errors import InputError
from bayesgui.model.project import Project

LATE_MS = 120  # a picture that is behind the controls for this long is marked as stale
BRIEF_MS = 150  # a check of the result that ends within this is not announced

_GOOD_KEPT = 12  # pictures, which is as many as the letters of a long name


class MainWindow(QMainWindow):
    result_shown = Signal()
    arrival: Arrival
    data_actions: DataActions
    document: Document
    file_actions: FileActions
    menus: "Menus[MainWindow]"
    plot_area: PlotArea
    presentation: Presentation
    splitter: QSplitter

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.document = Document(project, self)
        self.display: Display | None = None
        self._good: list[Display] = []  # the latest for each set of parameters, in order
        self.result: Result | None = None
        self.shown: Result | None = None
        self.pinned: tuple[Result, ...] = ()
        self.theme = next((name for name in THEMES if name == settings().value("theme")), "light")
        self._builder, self._worker = DisplayBuilder(), Worker(self)
        self._late = QTimer(self, singleShot=True, interval=LATE_MS)
        self._brief = QTimer(self, singleShot=True, interval=BRIEF_MS)
        self.arrival = Arrival(self, self._rows_in_use, lambda: self.settled or self.checking)
        self._drawn = self._awaited = project
        # Copies and exports that were asked for before the result was final.
        self._waiting: dict[object, Callable[[], None]] = {}
        self._closed_by_script = False
        self._done, self._pictured, self._opened = 0, 0, -1
        self._cancelled = 0
        self._rejection: InputError | None = None
        self._explaining: Form | None = None
        self._worker.produced.connect(self._show_display)
        self._worker.finished.connect(self._finish)
        self._worker.failed.connect(self._fail)
        self._late.timeout.connect(self._show_lateness)
        self._brief.timeout.connect(self._show_work)
        self.document.changed.connect(self._follow)
        self.document.replaced.connect(self.arrival.stop)
        self.arrival.changed.connect(self._follow)
        self.document.rejected.connect(self._reject)
        self._build()
        self.document.withdrawn.connect(self.plot_area.notice.say)
        self._follow()

    @property
    def project(self) -> Project:
        return self.document.project

    @property
    def settled(self) -> bool:
        """Whether everything on screen belongs to the project as it is now."""
        return self._done == self._worker.latest

    @property
    def checking(self) -> bool:
        """Whether the picture is of the project as it is now, but its result is not yet final."""
        early = self.result is not None and self.result.progress < 1
        return early and self._pictured == self._worker.latest and not self.settled

    def current_result(self) -> Result | None:
        """The final result of the project as it is now, if that is at hand."""
        result = self.result
        if result and result.progress == 1 and result.project.same_work(self.project):
            return result
        return None

    def with_result(self, use: Callable[["MainWindow", Result], object]) -> None:
        """As soon as the result is final. If there will be none, the user is told."""
        if result := self.current_result():
            use(self, result)
        else:
            missing = "There is no result for the project as it is now."
            self._wait(use, partial(self.with_result, use), missing)

    def with_figure(self, use: Callable[["MainWindow"], object]) -> None:
        """As soon as the plots are final. If they will not be, the user is told."""
        shown = self.display if self.settled and not self._rejection else None
        if shown and shown.figure and shown.progress == 1 and shown.project is self.project:
            use(self)
        else:
            missing = "The plots are not yet those of the project as it is now."
            self._wait(use, partial(self.with_figure, use), missing)

    def set_theme(self, name: str, remember: bool = True) -> None:
        if remember:
            settings().setValue("theme", name)
        self.theme, self.presentation.theme = name, THEMES[name]
        dress(self, THEMES[name])
        self.presentation.fit()
        self._follow()

    def set_pinned(self, pinned: tuple[Result, ...]) -> None:
        self.pinned = pinned
        self._follow()

    def quit(self) -> None:
        if self._may_leave():
            self.close()

    def close(self) -> bool:
        """Qt never calls this, so it is a script that does, and that is not asked about saving."""
        self._closed_by_script = True
        return super().close()

    @guarded
    def closeEvent(self, event: QCloseEvent) -> None:
        # A quit from the system is not spontaneous, and looks like that of a host application.
        ours = QApplication.instance().property("bayesgui")  # type: ignore[union-attr]
        if (event.spontaneous() or (ours and not self._closed_by_script)) and not self._may_leave():
            event.ignore()
            return
        self.arrival.stop()
        self._late.stop()
        self._brief.stop()
        self._waiting = {}
        self.answer.algorithm.play.setChecked(False)
        self.file_actions.recovery.close()
        for worker in self.findChildren(Worker):
            worker.close()
        event.accept()

    @guarded
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    @guarded
    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        urls = event.mimeData().urls()
        self.data_actions.receive([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    @guarded
    def resizeEvent(self, event: object) -> None:
        if hasattr(self, "presentation"):
            self.presentation.fit()

    def _may_leave(self) -> bool:
        """Unless the user gives the work up, a copy of it outlasts the window."""
        self.file_actions.recovery.write()  # the system may not wait for an answer
        if agreed := self.file_actions.may_discard():
            self.file_actions.recovery.discard()
        return agreed

    def _wait(self, key: object, again: Callable[[], None], missing: str) -> None:
        if self.settled or self._rejection or self.arrival.playing:
            self.plot_area.notice.say(missing)
            return
        self._waiting[key], self._awaited = again, self.project
        self._show_work()

    def _stop_waiting(self) -> None:
        """Each request is met, or else refused aloud."""
        waiting, self._waiting = self._waiting, {}
        for again in waiting.values():
            again()

    def _rows_in_use(self) -> int:
        if not (self.result and self.result.project.same_work(self.project)):
            self.plot_area.notice.say("There is no result for the project as it is now.")
            return 0
        terms = self.result.target.problem.terms
        return sum(term.data.y.size for term in terms if term.name == focus_of(self.project))

    def _build(self) -> None:
        dress(self, THEMES[self.theme])
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "bayesgui.svg")))
        self.setAcceptDrops(True)
        self.menus = Menus(self)
        self.question, self.answer = Question(self.document), Answer(self.document)
        self.page_bar = PageBar(self.document, self.menus.menu("View/Show"))
        self.forms: list[Form] = [self.question, self.page_bar, self.answer]
        self.plot_area = PlotArea(self.document, Style(THEMES[self.theme]), self.page_bar)
        self.sides = SideBar(self.question, "The question"), SideBar(self.answer, "The answer")
        self.splitter = splitter = QSplitter(handleWidth=1)
        for widget in (self.sides[0], self.plot_area, self.sides[1]):
            splitter.addWidget(widget)
        splitter.setStretchFactor(1, 1)
        splitter.setCollapsible(1, False)
        self.setCentralWidget(splitter)
        self.file_actions = FileActions(self, self.document, self.plot_area.notice)
        controls = self.menuBar(), self.sides[0], self.page_bar, self.answer.general
        self.presentation = Presentation(splitter, self.plot_area, self.answer.lesson, controls)
        self.presentation.theme = THEMES[self.theme]
        self.data_actions = DataActions(self.file_actions, self.document, self.plot_area.notice)
        self.question.data.file_wanted.connect(self.data_actions.choose)
        self.question.data.table_wanted.connect(self.data_actions.edit)
        self.question.data.covariance_wanted.connect(self.data_actions.choose_covariance)
        self.question.datasets.file_wanted.connect(self.data_actions.add_file)
        self.question.datasets.table_wanted.connect(self.data_actions.add_typed)
        self.plot_area.table.copy_wanted.connect(partial(self.with_figure, _copy_table))
        self.plot_area.cancel.clicked.connect(self._cancel)
        self.resize(self.screen().availableSize().boundedTo(QSize(1400, 860)))
        self.plot_area.canvas.setFocus(Qt.FocusReason.OtherFocusReason)

    def _follow(self) -> None:
        document = self.document
        self._rejection = None
        if self._opened != document.opened:
            self.pinned = ()
        if self._waiting and not self._awaited.same_work(document.project):
            self._waiting = {}
            self.plot_area.notice.say(
                "The project changed before its result was final, so nothing was copied, "
                "exported or pinned."
            )
        shown, moving = (
            self.arrival.shown(document.project),
            document.dragging or self.arrival.playing,
        )
        self._worker.submit(partial(self._builder.displays, shown, moving, self.pinned), moving)
        if not self._late.isActive():
            self._late.start()
        for form in self.forms:
            form.refresh(document.project)
        self.menus.refresh()
        self._allow_dragging()
        if self._opened != document.opened:
            self._opened, self._good = document.opened, []
            self._make_room()
        name = document.path.name if document.path else document.project.title or "Untitled"
        self.setWindowTitle(f"{name.replace('[*]', '')}[*] — bayesgui")
        self.setWindowModified(document.modified)

    def _allow_dragging(self) -> None:
        """Not on a picture whose handles belong to other parameters."""
        drawn = self._drawn
        self.plot_area.canvas.setInteractive(
            drawn.free == self.project.free
            and drawn.parameters.keys() == self.project.parameters.keys()
        )

    def _make_room(self) -> None:
        """A lesson's text needs a wider column."""
        left, right = 284, 330 if self.project.steps else 264
        self.splitter.setSizes([left, max(self.width() - left - right, 300), right])
        if self.presentation.on:
            self.presentation.fit()

    def _show_display(self, number: int, display: Display) -> None:
        current = number == self._worker.latest
        # A picture that was on its way at a cancel would take down the notice of that.
        if self._rejection or number <= self._cancelled or not (current or display.figure):
            return
        prompt = self._late.isActive()
        self._late.stop() if current else self._late.start()
        before, self.display = self.display, display
        fault = display.fault if isinstance(display.fault, InputError) else None
        aside = (
            str(display.fault)
            if display.fault and display.figure and not display.figure.message
            else ""
        )
        self._explain(fault)
        if display.figure is None:
            self.plot_area.show_progress(1)
            self._pass_over_half_typed(display.project)
            self._mark_stale(fault)
            return
        names = display.project.parameters.keys()
        others = [each for each in self._good if each.project.parameters.keys() != names]
        self._good = [*others[-_GOOD_KEPT:], display]
        self.result, self.shown, self._drawn = display.result, display.shown, display.project
        self._allow_dragging()
        self.plot_area.set_stale(False, aside)
        if not (before and before.figure is display.figure):
            self.plot_area.show_figure(display.figure)
        again, self._pictured = self._pictured == number, number
        if not display.result or display.result.progress == 1:
            self._brief.stop()
            self.plot_area.show_progress(display.progress)
        elif again and not self._brief.isActive():
            self._show_work()
        elif not again:
            self._brief.start()
            # A bar that a slow picture has put up stays for its audit, rather than blink.
            if prompt and not self._waiting:
                self.plot_area.show_progress(1)
        self.answer.result.show_numbers(display.shown, THEMES[self.theme])
        self.answer.show_modes(display.modes)
        self.page_bar.show_modes(display.modes)
        if display.project.steps is self.project.steps:
            self.answer.lesson.show_display(display, self.presentation.text_style())
        self.answer.algorithm.note_end(display.figure.ended and current)
        if display.result and display.project.parameters.keys() == self.project.parameters.keys():
            for form in self.forms:
                form.show_result(display.shown or display.result)
        self.result_shown.emit()

    def _pass_over_half_typed(self, project: Project) -> None:
        """The bk on the way to bkg was a parameter for a moment. Its result is not a good one."""
        for each in reversed(self._good):
            if each.figure and each.project.parameters.keys() <= project.parameters.keys():
                if each is not self._good[-1] and each.project.view.page == project.view.page:
                    self.result, self.shown, self._drawn = each.result, each.shown, each.project
                    self._allow_dragging()
                    self.plot_area.show_figure(each.figure)
                return

    def _finish(self, number: int) -> None:
        self._done = number
        if self.settled:
            self._late.stop()
            self.plot_area.show_progress(1)
            self.question.model.typeset(self.project, THEMES[self.theme].ink)
            self._stop_waiting()

    def _fail(self) -> None:
        self._mark_stale(InputError("this project could not be computed."))

    def _reject(self, error: InputError) -> None:
        self._rejection = error
        self._explain(error)
        self._mark_stale(error)

    def _cancel(self) -> None:
        self._worker.cancel()
        self._done = self._cancelled = self._worker.latest
        self.plot_area.show_progress(1)
        self.plot_area.stale.say(
            "Cancelled, so this is not the final result.", ("Compute", self._follow)
        )
        self._stop_waiting()

    def _show_work(self) -> None:
        if self.checking and self.display:
            words = "Still checking: this result may change."
            self.plot_area.show_progress(self.display.progress, words)
            self.question.model.typeset(self.project, THEMES[self.theme].ink)
        if self._waiting and not self.settled:
            self.plot_area.show_progress(None, "Waiting for the final result…")

    def _show_lateness(self) -> None:
        if not self.settled:
            self._mark_stale(self._rejection)
            self.plot_area.show_progress(None)
            self._show_work()

    def _mark_stale(self, fault: InputError | None) -> None:
        reason = ""
        if fault:
            reason = (
                "This is the last good result. " if self.result else ""
            ) + f"Problem in {fault}"
            reason = reason if fault.key else reason.replace("Problem in ", "Problem: ", 1)
        self.plot_area.set_stale(True, reason)
        if self.shown:
            self.answer.result.show_numbers(self.shown, THEMES[self.theme], stale=True)

    def _explain(self, fault: InputError | None) -> None:
        """Put the reason beside the field at fault."""
        if fault is None and self._explaining is None:
            return
        forms = [form for root in self.forms for form in root.descendants()]
        key = fault.key.removeprefix(f"datasets.{focus_of(self.project)}.") if fault else ""
        reason = fault.reason if fault else ""
        for name in self.project.datasets:
            if key.startswith(f"datasets.{name}."):
                reason = f"{name}: {reason}"
        owners = [form for form in forms if form.key and f"{key}.".startswith(f"{form.key}.")]
        typing = self.focusWidget()

        def claim(form: Form) -> tuple[int, bool, bool]:
            return len(form.key), form.isVisibleTo(self), form.isAncestorOf(typing)

        owner = max(reversed(owners), key=claim, default=None)
        for form in forms:
            form.show_fault(reason if form is owner else "")
        self._explaining = owner


def _copy_table(window: MainWindow) -> None:
    if sheet := window.plot_area.table.sheet:
        QApplication.clipboard().setText(sheet.csv("\t"))
