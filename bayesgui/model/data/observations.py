"""The data as the likelihood sees them: drawn or given, selected, and checked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesgui.model.data.binning import events_in, histogram, rebinned
from bayesgui.model.data.covariance import Covariance
from bayesgui.model.data.positions import with_positions
from bayesgui.model.data.simulation import drawn
from bayesgui.model.data.table import CENSORED, MAX_POINTS, Columns, Table, sides_name
from bayesgui.model.equations import Equations, equations, merging
from bayesgui.model.errors import InputError, NotCountsError, suggestion
from bayesgui.model.formula.expression import Array, names_in
from bayesgui.model.formula.program import evaluate
from bayesgui.model.laws.catalogue import law_of
from bayesgui.model.project import Project
from bayesgui.model.sections import Data
from bayesgui.model.vectors import Rows

ROLES = ("x", "y", "error", "low", "high")
ROW, _MASKED = "#row", "#masked"


@dataclass(frozen=True)
class Observations:
    columns: Columns
    # -1 where the datum is somewhere below y, +1 above, and 0 where it was measured.
    sides: Array | None = None
    covariance: Covariance | None = None
    # If the likelihood is unbinned, the events in these rows, in order.
    events: Array | None = None

    @property
    def x(self) -> Array:
        return self.columns["x"]

    @property
    def y(self) -> Array:
        return self.columns["y"]


class ObservedRows(Rows):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.observed = observe(project)
        self.are_binned = project.data.events is not None or project.data.rebin != 1
        self.are_events = self.observed.events is not None

    @cached_property
    def table(self) -> Table:
        """Each column under its own name, and under any that it was given."""
        if self.are_binned:
            return Table(all_columns(self.project))
        data = drawn(self.project).data
        return data.values | {role: data.values.cells[n] for role, n in _sources(data).items()}

    @cached_property
    def used(self) -> np.ndarray:
        return self.observed.columns[ROW].astype(np.intp) - 1


def observe(project: Project) -> Observations:
    """Of a project with one data set."""
    formulas, project = equations(project), drawn(project)
    law, data, columns = formulas.law, project.data, selected_columns(project)
    rows, covariance, events = columns[ROW], None, None
    if data.covariance:
        if not law.takes_covariance:
            raise InputError(f"{law.title} noise takes no covariance.", "data.covariance")
        listed = np.arange(1, np.size(data.covariance.errors) + 1)
        covariance = data.covariance.cut(np.isin(listed, rows))
    if formulas.mean.op == "stack" and rows.size not in (0, len(formulas.mean.args)):
        count = len(formulas.mean.args)
        raise InputError(f"there are {count} formulas for {rows.size} data.", "model.expected")
    if formulas.mean.op == "stack" and project.model.integrate:
        raise InputError("only a single formula can be integrated over bins.", "model.integrate")
    sides = _sides(formulas, columns, covariance)
    if project.model.width is None and law.has_width and rows.size:
        if "error" not in columns:
            raise InputError(
                f"{law.name} noise needs a width: give a formula here, "
                "or a column 'error' in the data.",
                "model.width",
            )
        rule = "an error must be above zero"
        if sides is not None and sides[np.argmin(columns["error"] > 0)]:
            rule += ". A limit needs one too: that of a measurement there"
        _require(columns["error"] > 0, columns, "error", rule)
    for name in sorted(columns.keys() & (formulas.inputs | {"x", "y"})):
        _require(np.isfinite(columns[name]), columns, name, "a finite number is needed")
        if name != "y" and sides_name(name) in columns:
            exact = np.nan_to_num(columns[sides_name(name)]) == 0
            _require(exact, columns, name, "it is written as a limit, which only y can be")
    _check_against_law(project, formulas, columns, sides)
    if is_unbinned(project):
        name = column_name(data.values, data.events or "", "data.events")
        events = events_in(data.values, name, columns)
    return Observations(columns, sides, covariance, events)


def is_unbinned(project: Project) -> bool:
    data, model = project.data, project.model
    unsaid = data.events is not None and data.bins is None and data.rebin == 1
    return unsaid and model.integrate and law_of(model.noise).takes_events


def _sides(formulas: Equations, columns: Columns, covariance: Covariance | None) -> Array | None:
    """A column that a formula uses is that formula's, whatever its name."""
    if CENSORED not in columns or CENSORED in formulas.spelt:
        return None
    sides = np.nan_to_num(columns[CENSORED])
    _require(np.isin(sides, (-1, 0, 1)), columns, CENSORED, "it must be -1, 0 or 1")
    if covariance:
        _require(sides == 0, columns, CENSORED, "data with a covariance cannot be limits")
    return sides if sides.any() else None


def _check_against_law(
    project: Project, formulas: Equations, columns: Columns, sides: Array | None
) -> None:
    law, y = formulas.law, columns["y"]
    constants = columns | project.known_values if formulas.arguments else {}
    known = {
        key: np.broadcast_to(evaluate(node, constants), y.shape)
        for key, node in formulas.arguments.items()
        if key != "width" and constants.keys() >= set(names_in(node))
    }
    for key, values in known.items():
        # A row with no trials says nothing, and does no harm.
        good = (values > 0) | ((values == 0) & (key in law.defaults))
        for value in values[~good][:1]:
            raise InputError(f"{key} must be above zero, not {value:g}.", "model.noise")
    # A limit on a count need not be whole.
    for rule in law.rules(y if sides is None else np.where(sides, np.floor(y), y), known):
        if not rule.holds.all():
            row = {key: f"{values[rule.holds.argmin()]:g}" for key, values in known.items()}
            kind = NotCountsError if rule.about_counts else InputError
            _require(rule.holds, columns, "y", rule.text.format(**row), kind)
    if sides is not None and law.discrete:
        _require((sides >= 0) | (y > 0), columns, "y", "no count is below that")


def all_columns(project: Project, edges: bool = True) -> Columns:
    """Every row, with the columns under their own names and under their roles.

    Without `edges`, those that `integrate` would need are not worked out.
    """
    data = drawn(project).data
    if data.file and not data.values:
        raise InputError("the file has not been read. Use bayesgui.read_data.", "data.file")
    sources = _sources(data)
    if data.events is not None:
        name = column_name(data.values, data.events, "data.events")
        if sides_name(name) in data.values:
            raise InputError(f"some of '{name}' are limits, which events cannot be.", "data.events")
        gaps = data.exclude if edges and is_unbinned(project) else ()
        columns = histogram(data.values, name, data.range, data.bins, gaps)
    elif data.bins is not None:
        raise InputError("only events are put in bins. To merge rows, use rebin.", "data.bins")
    else:
        columns = _by_role(data, sources)
    columns = _numbered(columns)
    if data.covariance:
        every = np.ones(columns["y"].size, dtype=bool)
        columns |= {"error": data.covariance.cut(every).errors}
    columns = with_positions(columns, edges and project.model.integrate)
    if data.rebin == 1:
        return columns
    if np.nan_to_num(columns.get(CENSORED, 0)).any():
        raise InputError("rows among which there are limits cannot be merged.", "data.rebin")
    # A bin that holds a masked row is masked, wherever its middle falls.
    columns |= {_MASKED: _masked(data, columns["x"]) * 1.0}
    return _numbered(rebinned(columns, merging(project), sources))


def selected_columns(project: Project) -> Columns:
    columns = all_columns(project)
    return _kept(columns, _in_use(project.data, columns))


def _in_use(data: Data, columns: Columns) -> np.ndarray:
    keep = selection(data, columns)
    if data.arrived is not None:
        rows = np.random.default_rng(0).permutation(np.flatnonzero(keep))
        keep[rows[max(data.arrived, 1) :]] = False
    return keep


def _kept(columns: Columns, keep: np.ndarray) -> Columns:
    return columns if keep.all() else {name: column[keep] for name, column in columns.items()}


def column_name(table: Table, source: str | int, key: str) -> str:
    """The column that a number from 1, or a name in any letter case, stands for."""
    names = list(table)
    if source in table.texts:
        if key == "data.events" or key.rpartition(".")[2] in (*ROLES, CENSORED):
            raise InputError(f"the column '{source}' holds text, where numbers are needed.", key)
        return str(source)
    if isinstance(source, int):
        if not 1 <= source <= len(names):
            raise InputError(f"there is no column {source}, only 1 to {len(names)}.", key)
        return names[source - 1]
    matches = [source] if source in table else [n for n in names if n.lower() == source.lower()]
    if len(matches) != 1:
        hint = suggestion(source, names) or f" There are: {', '.join(names) or 'none'}."
        raise InputError(f"there is no column '{source}'.{hint}", key)
    return matches[0]


def _sources(data: Data) -> dict[str, str]:
    return {
        role: column_name(data.values, source, f"data.columns.{role}")
        for role, source in data.columns.items()
        if source != ""
    }


def _by_role(data: Data, sources: dict[str, str]) -> Columns:
    columns = {name: cells for name, cells in data.values.items() if name not in data.columns}
    columns |= {role: data.values[name] for role, name in sources.items() if name in data.values}
    for role in ROLES:
        if (marks := sides_name(sources.get(role, role))) in data.values:
            columns[CENSORED if role == "y" else sides_name(role)] = data.values[marks]
    for role in (*ROLES, CENSORED):
        if role in data.values.texts and role not in data.columns:
            raise InputError("must be a list of numbers.", f"data.values.{role}")
    if data.values.cells and "y" not in columns:
        raise InputError("there is no column 'y'.", "data")
    if data.values.rows > MAX_POINTS:
        raise InputError(f"there can be at most {MAX_POINTS:,} rows.", "data")
    return columns or {"y": np.empty(0)}


def _numbered(columns: Columns) -> Columns:
    return columns | {ROW: np.arange(1.0, columns["y"].size + 1)}


def _masked(data: Data, x: Array) -> np.ndarray:
    inside = np.zeros(x.size, dtype=bool)
    for low, high in data.exclude:
        inside |= (x >= low) & (x <= high)
    return inside


def selection(data: Data, columns: Columns) -> np.ndarray:
    spans = [("data.range", data.range)] if data.range else []
    for key, (low, high) in spans + [("data.exclude", span) for span in data.exclude]:
        if not low <= high:
            raise InputError(f"[{low:g}, {high:g}] must run from low to high.", key)
    x, keep = columns["x"], ~np.isnan(columns["y"])
    if data.range:
        keep &= (x >= data.range[0]) & (x <= data.range[1])
    if data.exclude:
        keep &= ~_masked(data, x) & (columns.get(_MASKED, 0) == 0)
    if x.size and not keep.any():
        extent = f"x runs from {np.nanmin(x):g} to {np.nanmax(x):g}"
        raise InputError(f"no data are left to use; {extent}.", "data")
    return keep


def _require(
    good: np.ndarray, columns: Columns, name: str, rule: str, kind: type[InputError] = InputError
) -> None:
    if not good.all():
        bad = int(np.argmin(good))
        value = "empty" if np.isnan(cell := columns[name][bad]) else f"{cell:.15g}"
        raise kind(f"{name} is {value} in row {columns[ROW][bad]:.0f}, but {rule}.", "data")
