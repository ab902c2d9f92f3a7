"""A periodic fit with too many turns to see, drawn as one turn with all the data on it."""

import math
from dataclasses import dataclass

import numpy as np

from bayesgui.figures.context import ViewContext
from bayesgui.figures.figure import Axis
from bayesgui.figures.plots.labelled import groups_of
from bayesgui.figures.plots.observed import keyed
from bayesgui.inference.result import Result
from bayesgui.inference.summaries.prediction import (
    CURVE_POINTS,
    Curves,
    draws,
    pools,
    trials_column,
)
from bayesgui.model.formula.expression import Array, derivative, names_of, walk
from bayesgui.model.formula.program import Program
from bayesgui.model.terms.term import Term
from bayesgui.report.numbers import last_place, rounded

MOST_TURNS = 15  # across the data, that are drawn as they are
DRAWS, SLIP = 32, 0.5  # a period is known if most draws agree on the turns to within this
REPEATS = 1e-4  # of the curve's height: how nearly


@dataclass(frozen=True)
class Folding:
    """The turn that is drawn is that in the middle of the data, from `start`."""

    period: float
    start: float
    turns: float

    @property
    def x(self) -> Array:
        return self.start + self.period * np.linspace(0, 1, CURVE_POINTS)

    def along(self, x: Array) -> Array:
        return (x - self.start) / self.period

    def phase(self, x: Array) -> Array:
        return self.along(x) % 1

    def axis(self, context: ViewContext, term: Term, column: str) -> Axis:
        period = rounded(self.period, last_place(self.period / self.turns))
        key, title = keyed("data phase", term.name), f"phase ({column} folded on {period})"
        return Axis(title, context.frame(key, (-0.02, 1.02)), key, brief=f"folded on {period}")

    def curves(self, result: Result, term: Term) -> Curves:
        return _curves(result, term, self.x)


def folding(context: ViewContext, term: Term) -> Folding | None:
    """Only on a page of one fit, since others lay several over one another."""
    if context.shows("unfolded") or not (context.by_mode and isinstance(context.outcome, Result)):
        return None
    return context.remember_shown(("folding", term.name), lambda: _found(context, term))


def _curves(result: Result, term: Term, x: Array) -> Curves:
    constants = term.constants | term.project.known_values | {"x": x}
    return Curves(x, True, result, term.curve, constants, 1.0)


@np.errstate(all="ignore")
def _found(context: ViewContext, term: Term) -> Folding | None:
    """The slowest angle that turns steadily with x suggests a period, and the curve confirms it."""
    waves = [n for n in walk([term.curve]) if n.op in ("sin", "cos") and "x" in names_of(n)]
    if not waves or not _is_plain(context, term):
        return None
    rates = [derivative(wave.args[0], "x") for wave in waves]
    if not (rates := [rate for rate in rates if "x" not in names_of(rate)]):
        return None
    result, x = context.fit, term.data.x
    points = np.vstack([result.peak.point, draws(result, DRAWS)])
    program = Program(rates, result.peak.names, term.constants | term.project.known_values)
    found = [np.broadcast_to(each, (len(points), 1)) for each in program(*points.T[..., None])]
    turns = np.abs(found).min(axis=0)[:, 0] * np.ptp(x) / math.tau
    if not (MOST_TURNS < turns[0] < math.inf and np.median(np.abs(turns - turns[0])) < SLIP):
        return None
    period = float(np.ptp(x) / turns[0])
    fold = Folding(period, period * math.floor((x.min() + x.max()) / 2 / period), float(turns[0]))
    probes = np.concatenate([x, np.linspace(x.min(), x.max(), CURVE_POINTS)])
    there, here = (
        _curves(result, term, each).at(points[:1])[0]
        for each in (probes, fold.start + period * fold.phase(probes))
    )
    return fold if np.abs(there - here).max() < REPEATS * np.ptp(there) else None


def _is_plain(context: ViewContext, term: Term) -> bool:
    """Whether each row is a point on one curve in x."""
    binned = term.data.events is not None or term.project.model.integrate
    return (
        term.data.y.size > 1
        and not (binned or groups_of(term) or term.curve.op == "stack")
        and pools(term) is None
        and not trials_column(term.formulas, term.data.columns)
        and names_of(term.curve) & term.data.columns.keys() == {"x"}
        and term.formulas.inputs.isdisjoint(context.project.idle)
    )
