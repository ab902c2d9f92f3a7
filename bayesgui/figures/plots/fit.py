"""The fitted curve, with its band and its components."""

import numpy as np

from bayesgui.figures.context import ViewContext
from bayesgui.figures.figure import Area, Curve, Mark
from bayesgui.figures.plots.observed import OFF, is_fitted, steps
from bayesgui.inference.summaries.prediction import curves, pooled, pools
from bayesgui.model.terms.term import Term
from bayesgui.report.numbers import percent

_PREDICTED = "predicted by the rest"


def fit_marks(context: ViewContext, term: Term, components: bool) -> list[Mark]:
    result, level = context.fit, context.project.report.level
    model = context.remember_shown(("curves", term.name), lambda: curves(result, term))
    best = model.at(result.peak.point[None])[0]
    x, terms = model.x, term.formulas.components
    fit = "fit of mode 1" if context.fitted_mode and not context.mode else "fit"
    role, label = ("posterior", fit) if is_fitted(context.project, term.name) else (OFF, _PREDICTED)
    if not model.smooth and (groups := pools(term)) is not None:
        return [Curve(pooled(x, groups), pooled(best, groups), role, label)]
    parts = np.array(
        [
            model.at(result.peak.point[None], each)[0]
            for each in terms
            if components and len(terms) > 1
        ]
    )
    marks: list[Mark] = []
    band = (
        context.remember_shown(("band", term.name), lambda: model.band(level))
        if context.shows("band")
        else None
    )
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
