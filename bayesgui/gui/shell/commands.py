"""Every menu command, declared once."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QApplication

from bayesgui.figures.catalogue import page_name
from bayesgui.files.lessons import lesson_files, lesson_title
from bayesgui.files.project_file import load
from bayesgui.files.storage import write_file
from bayesgui.gui.drawing.theme import THEMES
from bayesgui.gui.export.dialog import ExportDialog, copy_figure
from bayesgui.gui.export.subjects import curves_sheet
from bayesgui.gui.panels.rivals import kept
from bayesgui.gui.session.settings import recent_files
from bayesgui.gui.shell import help_dialogs
from bayesgui.gui.shell.menus import Command
from bayesgui.gui.shell.window import MainWindow
from bayesgui.inference.result import Result
from bayesgui.model.project import MAX_RIVALS, Project
from bayesgui.report.draws import draws_text
from bayesgui.report.markup import table_text
from bayesgui.report.rivals import rivals_table_text
from bayesgui.report.text import result_text
from bayesgui.studies.rivals import Rivalry

_TABLES = "Markdown (*.md);;LaTeX (*.tex);;CSV (*.csv)"


def _overlay(feature: str, title: str, shortcut: str = "") -> Command[MainWindow]:
    def toggle(window: MainWindow) -> None:
        show = window.project.view.show
        show = (
            tuple(each for each in show if each != feature) if feature in show else (*show, feature)
        )
        window.document.edit(window.project.with_view(show=show))

    return Command(f"View/Show/{title}", toggle, shortcut, lambda w: feature in w.project.view.show)


def _theme(name: str) -> Command[MainWindow]:
    title = name.replace("-", " ").capitalize()
    return Command(
        f"View/Theme/{title}", lambda w: w.set_theme(name), checked=lambda w: w.theme == name
    )


def _lock_axes(window: MainWindow) -> None:
    ranges = window.display.ranges if window.display and not window.project.view.ranges else {}
    # More exposure means more counts, which would leave a locked axis at once.
    ranges = {
        key: span for key, span in ranges.items() if not key.startswith(("data y", "residual"))
    }
    window.document.edit(window.project.with_view(ranges=ranges))


def _reset_view(window: MainWindow) -> None:
    window.document.edit(window.project.with_view(ranges={}, slices={}, between=None, only=""))


def _final(use: Callable[[MainWindow, Result], object]) -> Callable[[MainWindow], None]:
    """A way out for the numbers. Asked for twice while it waits, it still happens once."""
    return lambda window: window.with_result(use)


def _drawn(use: Callable[[MainWindow], object]) -> Callable[[MainWindow], None]:
    """A way out for the plots. A refusal in their place is no figure."""

    def use_plots(window: MainWindow) -> None:
        if window.plot_area.canvas.figure.plots:
            use(window)
        else:
            window.plot_area.notice.say("There are no plots to copy or export.")

    return lambda window: window.with_figure(use_plots)


def _copy_result(_: MainWindow, result: Result) -> None:
    QApplication.clipboard().setText(result_text(result))


def _export_figure(window: MainWindow) -> None:
    ExportDialog(window, window.plot_area.canvas, window.file_actions.ask_to_save).open()


def _copy_figure(window: MainWindow) -> None:
    copy_figure(window.plot_area.canvas, window.theme)


def _export_text(window: MainWindow, kinds: str, write: Callable[[str], str]) -> None:
    """`write` is given the chosen extension."""
    if path := window.file_actions.ask_to_save(kinds):
        with window.file_actions.reporting("export"):
            write_file(path, write(path.suffix.lower()), window.document.sources)


def _export_table(window: MainWindow) -> None:
    if page_name(window.project) == "rivals":
        window.with_figure(_export_rivals)
    else:
        window.with_result(_export_results)


def _export_rivals(window: MainWindow) -> None:
    if window.display and isinstance(found := window.display.findings, Rivalry):
        _export_text(window, _TABLES, partial(rivals_table_text, found, window.project.title))
    else:
        window.with_result(_export_results)


def _export_results(window: MainWindow, result: Result) -> None:
    _export_text(window, _TABLES, partial(table_text, window.shown or result))


def _export_curves(window: MainWindow) -> None:
    sheet = curves_sheet(window.plot_area.canvas.figure)
    _export_text(window, "CSV (*.csv)", lambda _: sheet.csv())


def _export_draws(window: MainWindow, result: Result) -> None:
    _export_text(window, "CSV (*.csv);;ArviZ (*.json)", partial(draws_text, result))


def _pin(window: MainWindow, result: Result) -> None:
    window.set_pinned((*window.pinned[-3:], window.shown or result))


def _step(move: int) -> Callable[[MainWindow], None]:
    return lambda window: window.document.go_to_step(window.document.step + move)


def _open(name: str, window: MainWindow) -> None:
    window.file_actions.start(load(lesson_files()[name]))


def _enlarge(index: int, window: MainWindow) -> None:
    window.presentation.enlarge(index)


def _presenting(title: str, run: Callable[[MainWindow], object], keys: str) -> Command[MainWindow]:
    return Command(
        f"Lessons/While presenting/{title}", run, keys, enabled=lambda w: w.presentation.on
    )


COMMANDS: list[Command[MainWindow]] = [
    Command("File/New/Peak on a background", lambda w: w.file_actions.new("peak"), "Ctrl+N"),
    Command(
        "File/New/Counting experiment", lambda w: w.file_actions.new("counting"), "Ctrl+Shift+N"
    ),
    Command("File/New/Coin toss", lambda w: w.file_actions.new("starts/coin")),
    Command("File/Open…", lambda w: w.file_actions.choose(), "Ctrl+O"),
    Command("File/Save", lambda w: w.file_actions.save(), "Ctrl+S", starts_group=True),
    Command("File/Save as…", lambda w: w.file_actions.save_as(), "Ctrl+Shift+S"),
    Command("File/Export figure…", _drawn(_export_figure), "Ctrl+E", starts_group=True),
    Command("File/Export results table…", _export_table),
    Command("File/Export curves…", _drawn(_export_curves)),
    Command("File/Export draws…", _final(_export_draws)),
    Command("File/Quit", lambda w: w.quit(), "Ctrl+Q", starts_group=True),
    Command(
        "Edit/Undo", lambda w: w.document.undo(), "Ctrl+Z", enabled=lambda w: w.document.can_undo
    ),
    Command(
        "Edit/Redo",
        lambda w: w.document.redo(),
        "Ctrl+Shift+Z",
        enabled=lambda w: w.document.can_redo,
    ),
    Command(
        "Edit/Keep this model as a rival",
        lambda w: w.document.attempt(kept),
        "Ctrl+K",
        enabled=lambda w: w.project.has_model and len(w.project.rivals) < MAX_RIVALS,
        starts_group=True,
    ),
    Command("Edit/Copy result", _final(_copy_result), "Ctrl+Alt+C", starts_group=True),
    Command("Edit/Copy figure", _drawn(_copy_figure), "Ctrl+Shift+C"),
    Command("Edit/Paste data", lambda w: w.file_actions.paste(), "Ctrl+V"),
    Command("Edit/Data table…", lambda w: w.data_actions.edit()),
    Command(
        "Edit/Add a data set/From a file…",
        lambda w: w.data_actions.add_file(),
        enabled=lambda w: w.project.has_model,
    ),
    Command(
        "Edit/Add a data set/Typed in…",
        lambda w: w.data_actions.add_typed(),
        enabled=lambda w: w.project.has_model,
    ),
    _overlay("truth", "Truth", "Ctrl+T"),
    _overlay("conditional", "Conditional curves"),
    _overlay("ellipse", "Covariance ellipse"),
    _overlay("gaussian", "Gaussian approximation", "Ctrl+G"),
    _overlay("profile", "Profile likelihood"),
    _overlay("heights", "Contours at fractions of the maximum"),
    _overlay("band", "Credible band on the fit"),
    _overlay("components", "Components of the fit"),
    _overlay("unfolded", "Periodic fit unfolded"),
    _overlay("table", "Tables and sentences"),
    _overlay("log", "Logarithmic counts"),
    *map(_theme, THEMES),
    Command(
        "View/Lock axes",
        _lock_axes,
        "Ctrl+L",
        lambda w: bool(w.project.view.ranges),
        starts_group=True,
    ),
    Command("View/Reset zoom and slices", _reset_view, "Ctrl+0"),
    Command("View/Pin this result", _final(_pin), "Ctrl+P", starts_group=True),
    Command(
        "View/Clear pinned results",
        lambda w: w.set_pinned(()),
        "Ctrl+Shift+P",
        enabled=lambda w: bool(w.pinned),
    ),
    Command("View/Play data arriving", lambda w: w.arrival.toggle(), "Ctrl+D"),
    Command(
        "Lessons/Present", lambda w: w.presentation.toggle(), "F5", lambda w: w.presentation.on
    ),
    Command("Lessons/Next step", _step(1), "PgDown", enabled=lambda w: bool(w.project.steps)),
    Command("Lessons/Previous step", _step(-1), "PgUp", enabled=lambda w: bool(w.project.steps)),
    Command("Lessons/Reset step", _step(0), "Ctrl+R", enabled=lambda w: bool(w.project.steps)),
    _presenting("Forward", _step(1), "Right Down"),
    _presenting("Back", _step(-1), "Left Up"),
    _presenting("Return to the step's own state", _step(0), "R"),
    _presenting("Blank the screen", lambda w: w.presentation.blank(), "B ."),
    _presenting("Larger", lambda w: w.presentation.scale(1.1), "+ ="),
    _presenting("Smaller", lambda w: w.presentation.scale(1 / 1.1), "-"),
    *(_presenting(f"Enlarge plot {k + 1}", partial(_enlarge, k), str(k + 1)) for k in range(4)),
    _presenting("Stop presenting", lambda w: w.presentation.toggle(), "Esc"),
    Command("Help/Shortcuts", lambda w: help_dialogs.shortcuts(w, w.menus.actions), "F1"),
    Command("Help/About bayesgui", help_dialogs.about),
]


def window_with_menus(project: Project) -> MainWindow:
    window = MainWindow(project)
    menus = window.menus
    for command in COMMANDS:
        menus.add(command)
        if command.place == "File/Open…":
            menus.menu("File/Open recent").aboutToShow.connect(partial(_list_recent, window))
    menus.menu("Lessons").aboutToShow.connect(partial(_list_lessons, window))
    menus.menu("Lessons/Present on").aboutToShow.connect(partial(_list_screens, window))
    menus.refresh()
    return window


def _list_lessons(window: MainWindow) -> None:
    """Only when the menu is first opened, since it reads every lesson."""
    if any(place.startswith("Lessons/1. ") for place in window.menus.actions):
        return
    for number, name in enumerate(lesson_files(), 1):
        title = f"{number}. {lesson_title(name)}".replace("/", "∕")
        window.menus.add(
            Command(f"Lessons/{title}", partial(_open, name), starts_group=number == 1)
        )


def _list_recent(window: MainWindow) -> None:
    menu = window.menus.menu("File/Open recent")
    menu.clear()
    for path in recent_files():
        menu.addAction(path.replace("&", "&&"), partial(window.file_actions.open, path))


def _list_screens(window: MainWindow) -> None:
    menu, presentation = window.menus.menu("Lessons/Present on"), window.presentation
    menu.clear()
    for number, screen in enumerate(QApplication.screens(), 1):
        action = menu.addAction(
            f"Display {number}: {screen.size().width()} × {screen.size().height()}"
        )
        action.setCheckable(True)
        action.setChecked(screen is (presentation.screen or window.screen()))
        action.triggered.connect(
            lambda _=False, screen=screen: setattr(presentation, "screen", screen)
        )
