"""The period of a fit that repeats along x."""

import math
from dataclasses import dataclass

import numpy as np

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

DRAWS, SLIP = 32, 0.5  # a period is known if most draws agree on the turns to within this
REPEATS = 1e-4  # of the curve's height: how nearly
PHASES = np.linspace(0, 1, CURVE_POINTS)


@dataclass(frozen=True)
class Period:
    length: float
    start: float  # of the turn in the middle of the data
    turns: float  # across the data

    def phase(self, x: Array) -> Array:
        return (x - self.start) / self.length % 1

    def curves(self, result: Result, term: Term, phases: Array = PHASES) -> Curves:
        """Within that turn."""
        return _curves(result, term, self.start + self.length * phases)


@np.errstate(all="ignore")
def period_of(result: Result, term: Term, least_turns: float) -> Period | None:
    """The slowest angle that turns steadily with x suggests it, and the curve confirms it."""
    waves = [n for n in walk([term.curve]) if n.op in ("sin", "cos") and "x" in names_of(n)]
    rates = [r for wave in waves if "x" not in names_of(r := derivative(wave.args[0], "x"))]
    if not (rates and _is_plain(term)):
        return None
    x, points = term.data.x, np.vstack([result.peak.point, draws(result, DRAWS)])
    program = Program(rates, result.peak.names, term.constants | term.project.known_values)
    found = [np.broadcast_to(each, (len(points), 1)) for each in program(*points.T[..., None])]
    turns = np.abs(found).min(axis=0)[:, 0] * np.ptp(x) / math.tau
    if not (least_turns < turns[0] < math.inf and np.median(np.abs(turns - turns[0])) < SLIP):
        return None
    length = float(np.ptp(x) / turns[0])
    period = Period(length, length * math.floor((x.min() + x.max()) / 2 / length), float(turns[0]))
    probes = np.concatenate([x, np.linspace(x.min(), x.max(), CURVE_POINTS)])
    there = _curves(result, term, probes).at(points[:1])
    here = period.curves(result, term, period.phase(probes)).at(points[:1])
    return period if np.abs(there - here).max() < REPEATS * np.ptp(there) else None


def _curves(result: Result, term: Term, x: Array) -> Curves:
    constants = term.constants | term.project.known_values | {"x": x}
    return Curves(x, True, result, term.curve, constants, 1.0)


def _is_plain(term: Term) -> bool:
    """Whether each row is a point on one curve in x."""
    data = term.data
    return (
        data.y.size > 1
        and not (data.events is not None or term.project.model.integrate)
        and not any(node.op in ("stack", "take") for node in walk([term.curve]))
        and pools(term) is None
        and not trials_column(term.formulas, data.columns)
        and names_of(term.curve) & data.columns.keys() == {"x"}
    )
