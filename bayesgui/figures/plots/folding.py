"""A periodic fit with too many turns to see, drawn as one turn with all the data on it."""

from bayesgui.figures.context import ViewContext
from bayesgui.figures.figure import Axis
from bayesgui.figures.plots.labelled import groups_of
from bayesgui.figures.plots.observed import keyed
from bayesgui.inference.summaries.period import Period, period_of
from bayesgui.model.terms.term import Term
from bayesgui.report.numbers import last_place, rounded

MOST_TURNS = 15  # across the data, that are drawn as they are


def folding(context: ViewContext, term: Term) -> Period | None:
    """Only on a page of one fit, since others lay several over one another."""
    if context.shows("unfolded") or not context.by_mode:
        return None

    def found() -> Period | None:
        if groups_of(term) or not term.formulas.inputs.isdisjoint(context.project.idle):
            return None
        return period_of(context.fit, term, MOST_TURNS)

    return context.remember_shown(("folding", term.name), found)


def phase_axis(context: ViewContext, term: Term, period: Period, column: str) -> Axis:
    key, length = keyed("data phase", term.name), period.length
    folded = f"folded on {rounded(length, last_place(length / period.turns))}"
    return Axis(f"phase ({column} {folded})", context.frame(key, (-0.02, 1.02)), key, brief=folded)
