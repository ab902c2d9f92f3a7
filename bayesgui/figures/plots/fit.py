"""The fitted curve, with its band and its components."""

import numpy as np

from bayesgui.figures.context import ViewContext
from bayesgui.figures.figure import Area, Curve, Mark, Points
from bayesgui.figures.plots.folding import folding
from bayesgui.figures.plots.labelled import Groups, groups_of
from bayesgui.figures.plots.observed import AS_POINTS, OFF, is_fitted, steps
from bayesgui.inference.summaries.prediction import Curves, curves, curves_at_rows, pooled, pools
from bayesgui.model.formula.expression import Array
from bayesgui.model.terms.term import Term
from bayesgui.report.numbers import percent

_PREDICTED = "predicted by the rest"
_MOST_BANDS = 4  # more groups along x would hide one another
_MOST_POINTS = 3000


def fit_marks(context: ViewContext, term: Term, components: bool) -> list[Mark]:
    result, level = context.fit, context.project.report.level
    fold = folding(context, term)
    model = context.remember_shown(
        ("curves", term.name, fold), lambda: (fold.curves if fold else curves)(result, term)
    )
    best = model.at(result.peak.point[None])[0]
    x, terms = model.x, term.formulas.components
    fit = "fit of mode 1" if context.fitted_mode and not context.mode else "fit"
    role, label = ("posterior", fit) if is_fitted(context.project, term.name) else (OFF, _PREDICTED)
    if (groups := groups_of(term)) and (groups.on_axis or not model.smooth):
        return _grouped(context, term, groups, role, label)
    if not model.smooth and (pool := pools(term)) is not None:
        return [Curve(pooled(x, pool), pooled(best, pool), role, label)]
    parts = np.array(
        [
            model.at(result.peak.point[None], each)[0]
            for each in terms
            if components and len(terms) > 1
        ]
    )
    marks: list[Mark] = []
    band = _band(context, term, model)
    if not model.smooth:
        x, order = steps(np.sort(x)), np.repeat(np.argsort(x), 2)
        best, band = best[order], None if band is None else band[:, order]
        parts = parts[:, order] if parts.size else parts
    if role == OFF:
        return [Curve(x, best, role, label)]
    if band is not None:
        marks.append(Area(x, band[0], band[1], "posterior", f"{percent(level)} band"))
    # Each of the others stands on the last, which by custom is the background.
    for part in (
        [*(parts[:-1] + parts[-1])[: len(parts) * (len(parts) > 2)], parts[-1]]
        if parts.size
        else ()
    ):
        marks.append(Curve(x, part, "component", "components"))
    marks.append(Curve(x, best, role, label))
    truth = [context.truth(name) for name in result.peak.names]
    simulation = term.project.data.simulation
    # Data kept from an earlier model have true values, but this formula is not their curve.
    if model.smooth and None not in truth and simulation and not simulation.kept:
        marks.append(Curve(x, model.at(np.array([truth]))[0], "truth", "true curve"))
    return marks


def _band(context: ViewContext, term: Term, model: Curves) -> Array | None:
    if not context.shows("band"):
        return None
    level, key = context.project.report.level, ("band", term.name, folding(context, term))
    return context.remember_shown(key, lambda: model.band(level))


def _grouped(context: ViewContext, term: Term, groups: Groups, role: str, label: str) -> list[Mark]:
    """A level for each row at its label, or a line for each group along x."""
    model, size = curves_at_rows(context.fit, term), groups.places.size
    middle = context.remember_shown(("median", term.name), lambda: model.band(0).mean(axis=0))
    if groups.on_axis and pools(term) is not None:
        places = np.arange(len(groups.labels)) + 1
        return [Points(places, pooled(middle, groups.places), role, label, "small")]
    if groups.on_axis and size <= AS_POINTS:
        x = (groups.x[:, None] + np.outer(groups.half_widths, [-1, 1, np.nan])).ravel()
        rows = np.repeat(np.arange(size), 3)
    elif not groups.on_axis and size > len(groups.labels):
        order = np.lexsort((term.data.x, groups.places))
        breaks = np.flatnonzero(np.diff(groups.places[order])) + 1
        x, rows = np.insert(term.data.x[order], breaks, np.nan), np.insert(order, breaks, 0)
        if len(groups.labels) > _MOST_BANDS:
            return [Curve(x, middle[rows], "thin interval" if role != OFF else role, label)]
    else:
        x, step = groups.x if groups.on_axis else term.data.x, size // _MOST_POINTS + 1
        return [Points(x[::step], middle[::step], role, label, "small")]
    marks: list[Mark] = [Curve(x, middle[rows], role, label)]
    if role != OFF and (band := _band(context, term, model)) is not None:
        name = f"{percent(context.project.report.level)} band"
        marks.insert(0, Area(x, band[0, rows], band[1, rows], "posterior", name))
    return marks
