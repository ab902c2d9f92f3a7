"""How far each datum lies from the fit, and whether chance explains that."""

import numpy as np

from bayesgui.figures.context import ViewContext
from bayesgui.figures.figure import Area, Axis, Mark, Plot, Rule
from bayesgui.figures.plots.folding import folding
from bayesgui.figures.plots.labelled import groups_of
from bayesgui.figures.plots.observed import data_marks, data_role, keyed
from bayesgui.inference.summaries.goodness import Goodness
from bayesgui.inference.summaries.prediction import fitted
from bayesgui.model.terms.term import Term
from bayesgui.report.numbers import significant

_LEAST_REACH = 3.4


@np.errstate(all="ignore")
def residual_plot(context: ViewContext, term: Term, x: Axis) -> Plot:
    """A limit's arrow starts where a measurement of that value would lie."""
    scaled = term.law.residuals(term.data.y, fitted(context.fit, term))
    role = data_role(context.project, term.name)
    zero = Rule("posterior" if role == "data" else role, y=0)
    marks: list[Mark] = [Area(x.range, -2, [2, 2], "faint", "±2σ"), zero]
    at = groups.x if x.labels and (groups := groups_of(term)) else term.data.x
    at = fold.phase(at) if (fold := folding(context, term)) else at
    marks += data_marks(at, scaled, None, x.range, role, "", False, term.data.sides)
    reach = max(_LEAST_REACH, 1.15 * float(np.abs(np.nan_to_num(scaled, posinf=0, neginf=0)).max()))
    span = context.frame(keyed("residual", term.name), (-reach, reach))
    return Plot(keyed("residuals", term.name), x, Axis("residual", span), marks)


def chance_text(fit: Goodness) -> str:
    return f"p = {significant(fit.p_value, 2)}" if fit.p_value > 1e-6 else "p < 0.000001"


def misfit_text(fit: Goodness) -> str:
    usual = f"{fit.expected:.1f} ± {fit.sd:.1f}"
    return f"{fit.statistic:.1f}, where chance gives {usual}: {chance_text(fit)}."
