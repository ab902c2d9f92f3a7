"""What the posterior says about the data: draws of the parameters, and the curves they give."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayesgui.inference.result import Result
from bayesgui.model.data.table import Columns
from bayesgui.model.equations import Equations
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import ONE, Array, Node, names_in
from bayesgui.model.formula.program import Program
from bayesgui.model.formula.roles import in_angles
from bayesgui.model.terms.term import Term

CURVE_POINTS = 120
_POOLS, _LEAST_IN_POOL = 16, 5
_PROBES = 2000  # places at which a density is searched for detail
_IN_A_TURN = 10  # points from a crest to a trough
_DETAIL = 0.004  # of a curve's height: the most that straight lines between its points may miss
REACH = 3.4  # how many spreads of a datum are drawn on each side


def draws(result: Result, count: int) -> Array:
    """(count, d), evenly stratified over the posterior and the same on every call."""
    assert result.posterior is not None
    return result.posterior.draws(count, np.random.default_rng(0))


@dataclass(frozen=True)
class Curves:
    """The model as a function of x: between the data where it can be, else only at them.

    It is on the scale that the data are drawn on: see `drawn_scale`. NaN in x marks a gap.
    """

    x: Array
    smooth: bool
    _result: Result
    _mean: Node
    _constants: dict[str, Array | float]
    _factor: Array | float

    @np.errstate(all="ignore")
    def at(self, points: Array, part: Node | None = None) -> Array:
        """points: (P, d). Returns (P, x.size)."""
        program = Program([part or self._mean], self._result.peak.names, self._constants)
        values = program(*points.T[..., None])[0]
        return np.broadcast_to(values * self._factor, (len(points), self.x.size))

    def band(self, level: float) -> Array:
        """The central interval of the expected value at each x: (2, x.size)."""
        count = 256 if self.x.size <= 4 * CURVE_POINTS else 60
        values = np.sort(self.at(draws(self._result, count)).T, axis=1)
        rank = min(round(count * (1 - level) / 2), count // 2)
        return values[:, [rank, -1 - rank]].T


def trials_column(formulas: Equations, columns: Columns) -> str:
    """The column that each count is out of, if there is one."""
    given = (formulas.arguments[key] for key in formulas.law.defaults if formulas.law.discrete)
    return next((node.name for node in given if node.op == "name" and node.name in columns), "")


@np.errstate(all="ignore")
def drawn_scale(term: Term) -> Array | float:
    """What makes rows comparable: successes become fractions, and events fill bins of one width."""
    columns = term.data.columns
    if term.data.events is not None:
        return bin_width(columns) / (columns["high"] - columns["low"])
    trials = trials_column(term.formulas, columns)
    return 1 / np.where(columns[trials] > 0, columns[trials], np.nan) if trials else 1.0


def pools(term: Term) -> np.ndarray | None:
    """For many answers of yes or no, the group of neighbours in x that each is drawn with."""
    x, law = term.data.x, term.law
    arguments = [term.formulas.arguments[key] for key in law.defaults if law.discrete]
    if arguments != [ONE] or x.size < _POOLS * _LEAST_IN_POOL or term.data.sides is not None:
        return None
    edges = np.quantile(x, np.linspace(0, 1, _POOLS, endpoint=False), method="lower")
    return np.searchsorted(np.unique(edges), x, "right") - 1


def pooled(values: Array, groups: np.ndarray) -> Array:
    return np.asarray(np.bincount(groups, values) / np.bincount(groups))


def bin_width(columns: Columns) -> float:
    """Of the bins that events are drawn in. Those beside a mask differ a little."""
    return float(np.median(columns["high"] - columns["low"]))


@np.errstate(all="ignore")
def fraction_errors(fraction: Array, trials: Array) -> Array:
    """Down and up to the ends of the 1σ score interval: Wilson, JASA 22, 209 (1927)."""
    centre = (trials * fraction + 0.5) / (trials + 1)
    half = np.sqrt(trials * fraction * (1 - fraction) + 0.25) / (trials + 1)
    return np.array([fraction - centre + half, centre + half - fraction])


def curves_at_rows(result: Result, term: Term) -> Curves:
    columns, constants = term.data.columns, term.constants | term.project.known_values
    factor = columns["high"] - columns["low"] if term.project.model.integrate else 1.0
    return Curves(term.data.x, False, result, term.curve, constants, factor * drawn_scale(term))


def curves(result: Result, term: Term) -> Curves:
    columns, mean, x = term.data.columns, term.curve, term.data.x
    constants, best = term.constants | term.project.known_values, result.peak.point[None]

    def along(x: Array, factor: Array | float = 1.0) -> Curves:
        return Curves(x, True, result, mean, constants | {"x": x}, factor)

    if term.data.events is not None:
        # A line that is absent at the maximum still shapes the band.
        likely = np.vstack([best, draws(result, 4)])
        fine = _between_masks(
            columns,
            lambda x: along(x).at(likely).sum(axis=0),
            [*best[0], *term.project.fixed.values()],
        )
        return along(fine, np.where(np.isnan(fine), np.nan, bin_width(columns)))
    used = columns.keys() & set(names_in(mean))
    factor = columns["high"] - columns["low"] if term.project.model.integrate else 1.0
    at_rows = curves_at_rows(result, term)
    if mean.op == "stack" or x.min() == x.max():
        return at_rows
    if trials := trials_column(term.formulas, columns):
        # The chance of success is the mean of one trial, if the mean is in proportion to them.
        constants, used = constants | {trials: 1.0}, used - {trials}
        tried = columns[trials] > 0
        if not np.allclose(along(x, factor).at(best)[0, tried], at_rows.at(best)[0, tried]):
            return at_rows
    if used - {"x"}:
        return at_rows
    order = np.argsort(x)
    half_step = (x.max() - x.min()) / (x.size - 1) / 2 * (x.min() != 0)
    fine = np.linspace(x.min() - half_step, x.max() + half_step, CURVE_POINTS)
    if "x" in in_angles(mean):
        # A wave may turn many times between the data, as an alias does.
        probed = along(np.linspace(fine[0], fine[-1], _PROBES)).at(best)[0]
        turns = np.count_nonzero(np.diff(np.diff(probed) > 0))
        fine = np.linspace(fine[0], fine[-1], np.clip(_IN_A_TURN * turns, CURVE_POINTS, _PROBES))
    if x.size > CURVE_POINTS:
        fine = _with_detail(fine, x[order], along(x[order]).at(best)[0])
    if isinstance(factor, np.ndarray):
        return along(fine, np.interp(fine, x[order], factor[order]))
    return along(fine)


def _with_detail(coarse: Array, x: Array, exact: Array) -> Array:
    """With some of `x` added, wherever the model has detail that the coarse points would miss."""
    missed = np.abs(exact - np.interp(x, coarse, np.interp(coarse, x, exact)))
    extra = x[missed > _DETAIL * np.ptp(exact)]
    return np.union1d(coarse, extra[:: extra.size // (3 * CURVE_POINTS) + 1])


def _between_masks(bins: Columns, density: Callable[[Array], Array], values: list[float]) -> Array:
    """Places at which to draw a density. A line too narrow to probe for lies at one of `values`."""
    low, high = bins["low"], bins["high"]
    first, last, breaks = low[0], high[-1], np.flatnonzero(low[1:] > high[:-1])
    near = (last - first) * np.geomspace(1e-7, 1e-2, 60)
    around = np.add.outer([v for v in values if first < v < last], [*-near, 0, *near])
    probes = np.union1d(np.linspace(first, last, _PROBES), np.clip(around, first, last))
    x = _with_detail(np.linspace(first, last, CURVE_POINTS), probes, density(probes))
    # The probes beside the detail keep a line's foot from being drawn as a slope.
    beside = np.searchsorted(probes, x[np.isin(x, probes)])[:, None] + np.arange(-3, 4)
    x = np.union1d(x, probes[np.clip(beside, 0, probes.size - 1)])
    pieces = zip([first, *low[breaks + 1]], [*high[breaks], last], strict=True)
    return np.concatenate([[a, *x[(a < x) & (x < b)], b, np.nan] for a, b in pieces])[:-1]


def fitted(result: Result, term: Term) -> dict[str, Array]:
    """The law's arguments for each datum, at the maximum."""
    best = dict(zip(result.peak.names, result.peak.point[:, None], strict=True))
    return term.fitted(term.project.known_values | best)


@dataclass(frozen=True)
class Prediction:
    """Values that the first datum could take, and their probability or density."""

    values: Array
    density: Array
    observed: float | None
    moments: tuple[float, float] | None  # the mean and the variance, for counts


@np.errstate(all="ignore")
def predicted_datum(term: Term, result: Result | None) -> Prediction:
    """Averaged over a result's posterior, or for a project whose parameters are all fixed."""
    names, points = (result.peak.names, draws(result, 300)) if result else ((), np.empty((1, 0)))
    law, y, constants = term.law, term.data.y, term.constants | term.project.known_values
    constants = constants if y.size else constants | {"x": 0.0, "error": 1.0}
    found = Program(list(term.given.values()), names, constants)(*points.T[..., None])
    given = {
        key: np.broadcast_to(each, (len(points), y.size or 1))[:, :1]
        for key, each in zip(term.given, found, strict=True)
    }
    if not (possible := law.allows(given)[:, 0]).any():
        raise InputError("these values give no possible datum.", "model.expected")
    given = {key: each[possible] for key, each in given.items()}
    mean, spread = given["mean"], law.spread(given)
    low, high = np.quantile(mean, (0.01, 0.99))
    reach = REACH * (np.hypot(np.quantile(spread, 0.99), 1) if law.discrete else np.median(spread))
    values, moments = np.linspace(low - reach, high + reach, 80), None
    if law.discrete:
        values = np.unique(np.maximum(values.round(), 0))
        moments = float(mean.mean()), float((spread**2).mean() + mean.var())
    density = np.nan_to_num(np.exp(law.log_density_at(values, given))).mean(axis=0)
    shown = (density > 0) | (not law.discrete) | (values <= high)
    return Prediction(values[shown], density[shown], float(y[0]) if y.size else None, moments)
