"""Where the data come from: a simulation, a file, or values typed in."""

from contextlib import suppress
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton

from bayesgui.assist.columns import has_column
from bayesgui.assist.spans import slider_span
from bayesgui.gui.panels.parameters import FEW_ROWS, MOST_ROWS, VALUE_WIDTH
from bayesgui.gui.panels.selection import SelectionPanel, fits_unbinned
from bayesgui.gui.session.document import Document
from bayesgui.gui.widgets.fields import label, squeezable
from bayesgui.gui.widgets.form import Form, described
from bayesgui.inference.result import Result
from bayesgui.model.data.covariance import MAX_ROWS
from bayesgui.model.data.observations import selected_columns
from bayesgui.model.datasets import Edit, edit_alone, focused, truth_of, unused_seed, with_truth
from bayesgui.model.editing import simulated, with_covariance
from bayesgui.model.errors import InputError
from bayesgui.model.formula.parser import written_name
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.laws.catalogue import law_of
from bayesgui.model.project import Project
from bayesgui.model.sections import Simulation
from bayesgui.report.numbers import last_place


def _simulation(project: Project) -> Simulation:
    return project.data.simulation or Simulation()


class DataPanel(Form):
    file_wanted = Signal()
    table_wanted = Signal()
    covariance_wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document, "data")
        self._result: Result | None = None
        source = label()
        choose = described(QPushButton("File…"), "Open data file", "Use data from a file")
        choose.clicked.connect(self.file_wanted)
        simulate = self.button(
            "Simulate", "Draw data from the model, as it is fitted now", self._simulated
        )
        again = self.button(
            "New data", "Draw again from the model, with the next seed", self._reseeded
        )
        table = described(
            QPushButton("Table…"), "Data table", "See and edit the data, and choose their columns"
        )
        table.clicked.connect(self.table_wanted)
        datum = self.number(
            "Observed value",
            "The one datum of this data set",
            lambda p: float(p.data.values["y"][0]) if self._is_one_number(p) else None,
            lambda p, value: p.with_data(values=p.data.values | {"y": [value]}),
        )
        self.row("observed", datum, when=self._is_one_number)
        self.row(
            squeezable(source), when=lambda p: not (_follows_model(p) or self._is_one_number(p))
        )
        self._add_events()
        self.row(*map(squeezable, (again, simulate, table, choose)))
        self._add_covariance()
        self.add(SelectionPanel(document), _is_selectable)
        self.watch(_source, source.setText)
        self.watch(lambda project: bool(project.data.simulation), again.setVisible)
        self.watch(lambda project: not project.data.simulation, simulate.setVisible)
        self.rebuilt(
            lambda p: (
                document.opened,
                _is_grouped(p),
                _follows_model(p) and _true_names(p),
            ),
            self._build,
        )

    def show_result(self, result: Result) -> None:
        self._result = result

    def applied(self, change: Edit, project: Project) -> Project:
        """There is one truth, so a change to it reaches every simulated data set."""
        edited = super().applied(change, project)
        if not edited.datasets:
            return edited
        old, new = (_simulation(focused(each)).truth for each in (project, edited))
        return with_truth(edited, dict(new.items() - old.items()))

    def _is_one_number(self, project: Project) -> bool:
        data = project.data
        typed = not (data.file or data.simulation) and data.columns.get("y", "y") == "y"
        return (
            typed
            and data.values.rows == 1
            and "y" in data.values
            and bool(self.document.project.datasets)
        )

    def _add_events(self) -> None:
        events = label(kind="muted")
        self.row(squeezable(events), when=lambda project: bool(project.data.events))
        self.watch(_events, events.setText)

    def _add_covariance(self) -> None:
        name = label(kind="muted")
        load = described(
            QPushButton("Covariance…"),
            "Open covariance",
            "Read the data's covariance matrix from a file",
        )
        load.clicked.connect(self.covariance_wanted)
        remove = described(
            QPushButton("Remove"), "Remove covariance", "Treat the data as independent"
        )
        without = partial(edit_alone, edit=partial(with_covariance, covariance=None))
        remove.clicked.connect(lambda: self.document.attempt(without, key=self.key))
        self.row(squeezable(name), remove, when=lambda project: bool(project.data.covariance))
        self.row(squeezable(label("independent errors", "muted")), load, when=_may_have_covariance)
        self.watch(_covariance, name.setText)
        self.watch(_covariance, lambda text: name.setToolTip(f"<p>{escape(text)}</p>"))

    def _build(self, form: Form, project: Project) -> None:
        if not _follows_model(project):
            return
        for name in _true_names(project):
            _add_truth(form, name)

        def setting(key: str, tip: str) -> Any:
            return form.number(
                {"points": "bins"}.get(key, key),
                tip,
                lambda p: getattr(_simulation(p), key),
                lambda p, value: p.with_simulation(**{key: value}),
                whole=True,
            )

        def end(side: int) -> Any:
            def write(p: Project, value: float) -> Project:
                ends = list(_simulation(p).range)
                ends[side] = value
                return p.with_simulation(range=tuple(ends))

            word = ("first", "last")[side]
            return form.number(
                f"{word} x", f"The {word} x", lambda p: _simulation(p).range[side], write
            )

        seed = setting("seed", "The same seed gives the same data")
        if _is_grouped(project):  # other rows would have no labels
            form.row("seed", seed)
            return
        form.row("bins", setting("points", "How many data"), "seed", seed)
        form.row("x from", end(0), "to", end(1))

    def _fitted(self, project: Project) -> dict[str, float]:
        """The elements of a population are drawn from it afresh. Others keep their estimates."""
        truth = {name: 1.0 for name in project.free if not project.parameters[name].per}
        if result := self._result:
            for name, value in zip(result.peak.names, result.peak.point.tolist(), strict=True):
                is_element = name not in truth and written_name(name) in project.free
                if name in truth or (is_element and not _is_drawn(result, name)):
                    truth[name] = round(value, -last_place(result.marginals[name].width))
        # Data sets that are simulated already have set the truth.
        others = truth_of(self.document.project) if self.document.project.datasets else {}
        return truth | others

    def _reseeded(self, project: Project) -> Project:
        old = _simulation(project)
        seed = unused_seed(self.document.project, old.seed + 1)
        return project.with_simulation(seed=seed, truth=self._fitted(project) | old.truth)

    def _simulated(self, project: Project) -> Project:
        seed = unused_seed(self.document.project, 0)
        return simulated(project, self._fitted(project), seed)


def _is_grouped(project: Project) -> bool:
    return any(each.per in project.data.values.cells for each in project.parameters.values())


def _is_drawn(result: Result, name: str) -> bool:
    return result.target.problem.block_of(name).is_hierarchical


def _true_names(project: Project) -> list[str]:
    """Those that get a slider."""
    names = [name for name in _simulation(project).truth if name in project.parameters]
    return names[:FEW_ROWS] if len(names) > MOST_ROWS else names


def _add_truth(form: Form, name: str) -> None:
    def read(project: Project) -> float:
        return _simulation(project).truth.get(name, 0)

    def write(project: Project, value: float) -> Project:
        return project.with_simulation(truth=_simulation(project).truth | {name: value})

    tip = f"The value of {name} that the data are drawn with"
    slider = form.slider(
        f"true {name}", tip, read, write, lambda p, now: slider_span(p, name, read(p), now)
    )
    caption = label(f"true {symbol_of(name)[:12]}", "muted")
    caption.setMinimumWidth(42)
    form.row(caption, slider, form.number(f"true {name} value", tip, read, write, VALUE_WIDTH))


def _is_selectable(project: Project) -> bool:
    data = project.data
    chosen = data.range or data.exclude or data.arrived is not None
    labels = {*data.values.texts, *(each.per for each in project.parameters.values() if each.per)}
    x = data.columns.get("x", "x" * ("x" in data.values))
    placed = (x and x not in labels) or has_column(data, "low") or not labels & {*data.values.cells}
    return bool(chosen or data.events or (not data.simulation and data.values.rows > 3 and placed))


def _follows_model(project: Project) -> bool:
    return project.data.simulation is not None and not project.data.simulation.kept


def _may_have_covariance(project: Project) -> bool:
    data = project.data
    if data.covariance or data.simulation or data.events or not 1 < data.values.rows <= MAX_ROWS:
        return False
    try:
        return law_of(project.model.noise).takes_covariance
    except InputError:
        return False


def _covariance(project: Project) -> str:
    if (covariance := project.data.covariance) is None:
        return ""
    if covariance.file:
        return f"covariance: {Path(covariance.file).name}"
    return f"covariance: {covariance.errors.size} × {covariance.errors.size}"


def _events(project: Project) -> str:
    if not project.data.events:
        return ""
    how = "unbinned" if fits_unbinned(project) else "in bins"
    used = total = project.data.values.rows
    with suppress(InputError):
        used = int(selected_columns(project)["y"].sum())
    return f"{f'{used:,} of ' * (used != total)}{total:,} events, fitted {how}"


def _source(project: Project) -> str:
    data = project.data
    if data.simulation:
        return "Drawn from the model before your edit"
    if data.file:
        return Path(data.file).name
    return (
        f"{data.values.rows:,} value{'s' * (data.values.rows != 1)}" if data.values else "No data"
    )
