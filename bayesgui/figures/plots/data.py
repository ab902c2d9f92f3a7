"""The data, with the fitted curve."""

import re
from dataclasses import replace

import numpy as np

from bayesgui.figures.context import ViewContext
from bayesgui.figures.figure import Area, Axis, Curve, Mark, Plot, Text
from bayesgui.figures.plots.datum import datum_plot
from bayesgui.figures.plots.fit import fit_marks
from bayesgui.figures.plots.folding import folding, phase_axis
from bayesgui.figures.plots.labelled import Groups, groups_of
from bayesgui.figures.plots.observed import (
    AS_POINTS,
    OFF,
    bins_extent,
    data_marks,
    data_role,
    events_extent,
    histogram_mark,
    is_fitted,
    keyed,
    rug_marks,
    x_extent,
    y_extent,
)
from bayesgui.inference.summaries.distribution import Span
from bayesgui.inference.summaries.period import PHASES
from bayesgui.inference.summaries.prediction import (
    bin_width,
    drawn_scale,
    fraction_errors,
    pooled,
    pools,
    predicted_datum,
    trials_column,
)
from bayesgui.model.datasets import focus_of
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array
from bayesgui.model.laws.catalogue import is_discrete
from bayesgui.model.project import Project
from bayesgui.model.terms.term import Term
from bayesgui.report.numbers import significant

_MARGIN = 0.06
FRACTION = "fraction of trials"


def column_title(project: Project, role: str) -> str:
    source = (project.data.events if role == "x" else "") or project.data.columns.get(role, "")
    name = list(project.data.values)[source - 1] if isinstance(source, int) else source
    if name and not name.startswith("column") and name != "y":
        return re.sub(r"_([kMG]?eV|nm|[mn]?s|deg|Hz)$", r" (\1)", name).replace("_", " ")
    return "counts" if role == "y" and is_discrete(project.model.noise) else role


def data_plot(context: ViewContext, components: bool = False, dataset: str | None = None) -> Plot:
    """Of the focused data set, by default. One that is switched off is greyed."""
    try:
        term = context.term(dataset)
    except InputError:
        # Switching a faulty data set off lets the others be seen.
        name = focus_of(context.project) if dataset is None else dataset
        if is_fitted(context.project, name):
            raise
        return _blank_plot(name, "has a fault")
    predictable = term.formulas.inputs.isdisjoint(context.project.idle)
    if is_one_datum(term) and predictable:
        return datum_plot(context, predicted_datum(term, context.result), term)
    if not term.data.y.size:
        return _blank_plot(term.name, "no data")
    return _rows_plot(context, term, fit_marks(context, term, components) if predictable else [])


def _rows_plot(context: ViewContext, term: Term, fit: list[Mark]) -> Plot:
    data, name = term.data, term.name
    groups = groups if (groups := groups_of(term)) and groups.on_axis else None
    x, y, trials = _as_drawn(term, groups)
    error = data.columns.get("error") if term.law.has_width else None
    error = error if trials is None else fraction_errors(y, trials)
    x_range, y_range = (
        groups.axis.range if groups else x_extent(data.x),
        _heights(term, y, error, fit, groups),
    )
    title = column_title(term.project, "y")
    if trials is not None:
        title, y_range = FRACTION, fraction_extent(y_range)
    elif data.events is not None:
        title = f"events per {significant(bin_width(data.columns), 3)}"
        x_range, y_range = bins_extent(data.columns), events_extent(y_range[1])
    x_key, y_key = keyed("data x", name), keyed("data y", name)
    y_range, column = context.frame(y_key, y_range), column_title(term.project, "x")
    if fold := folding(context, term):
        x, x_axis = fold.phase(x), phase_axis(context, term, fold, column)
        fit = [replace(m, x=PHASES) for m in fit if isinstance(m, Curve | Area)]
    else:
        whole = bool((data.x % 1 == 0).all())
        x_axis = groups.axis if groups else Axis(column, x_range, whole=whole)
        x_axis = replace(x_axis, range=context.frame(x_key, x_range), key=x_key)
    role = data_role(context.project, name)
    if groups and y.size > AS_POINTS and role == "data":
        role = "crowd"
    label = "data" if is_fitted(context.project, name) else OFF
    if data.events is None:
        counted = term.law.discrete and trials is None and not (groups_of(term) or fold)
        marks = data_marks(x, y, error, x_axis.range, role, label, counted, data.sides)
    else:
        marks = [
            histogram_mark(data.columns, y, role, label),
            *rug_marks(data.events, y_range[0], role),
        ]
    marks = marks + fit if y.size > AS_POINTS else fit + marks
    return Plot("data", x_axis, Axis(title, y_range, y_key), marks, title=name)


def _as_drawn(term: Term, by_label: Groups | None) -> tuple[Array, Array, Array | None]:
    """x and y, and the number of trials if y is a fraction of those."""
    x, y = by_label.x if by_label else term.data.x, term.data.y * drawn_scale(term)
    if (groups := pools(term)) is not None:
        groups = by_label.places if by_label else groups
        return pooled(x, groups), pooled(y, groups), np.bincount(groups).astype(float)
    return x, y, term.data.columns.get(trials_column(term.formulas, term.data.columns))


def _blank_plot(name: str, text: str) -> Plot:
    blank = Axis("", (0, 1), ticks=False)
    return Plot("data", blank, blank, [Text(0.5, 0.5, text, "muted")], title=name)


def is_one_datum(term: Term) -> bool:
    return term.data.y.size == 1 and term.data.events is None


def fraction_extent(span: Span) -> Span:
    """With room for the points at none and at all."""
    high = min(span[1], 1 + _MARGIN)
    return (span[0] if span[0] > 0 else -_MARGIN * high), high


def _heights(
    term: Term, y: Array, error: Array | None, fit: list[Mark], by_label: Groups | None
) -> Span:
    heights = [y]
    if error is not None:
        down, up = np.broadcast_to(error, (2, y.size))
        heights += [y - down, y + up]
    first, last = term.data.x.min(), term.data.x.max()
    for curve in (m for m in fit if isinstance(m, Curve) and m.role in ("posterior", OFF)):
        # Beyond the data, a curve such as a power law can run away.
        x = np.asarray(curve.x)
        within = ((x >= first) & (x <= last)) | (term.data.events is not None) | bool(by_label)
        heights.append(np.asarray(curve.y)[within])
    seen = np.concatenate(heights)
    seen = seen[np.isfinite(seen)]
    if not seen.size:
        return 0, 1
    # The band too, unless it would dwarf the data.
    room = seen.min() - np.ptp(seen) / 2, seen.max() + np.ptp(seen) / 2
    band = [np.clip(end, *room) for m in fit if isinstance(m, Area) for end in (m.low, m.high)]
    return y_extent(np.concatenate([seen, *band]), term.law.discrete)
