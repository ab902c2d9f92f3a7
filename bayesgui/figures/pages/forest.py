"""A vector, element by element: its posterior, what its own data say, and its population.

Many nuisance parameters, or a vector of them, are drawn likewise, each on the scale of its prior.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesgui.figures.context import ViewContext, named_axis, padded
from bayesgui.figures.figure import Area, Axis, Curve, Figure, Mark, Plot, Points, Rule, Symbol
from bayesgui.figures.plots.marginal import marginal_plot
from bayesgui.inference.result import Result
from bayesgui.inference.summaries.distribution import Span
from bayesgui.inference.summaries.elements import Elements, Intervals, Spread, Vector, vectors_in
from bayesgui.model.formula.expression import Array
from bayesgui.model.formula.parser import written_name
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.project import Project
from bayesgui.report.numbers import last_place, pattern, percent
from bayesgui.report.outline import outline
from bayesgui.report.statement import statement
from bayesgui.report.vectors import group_word

PULLS = "(pulls)"  # in place of a vector's name
MOST_IN_ORDER = 24  # more rows are sorted, and their own estimates lose their bars
MOST_DISTINCT = 120  # more rows in view merge into a band
_APART, _MOST_APART = 0.15, 0.02  # the two estimates from a row's middle: in rows, and in plots
_FARTHEST = 2.5  # in lengths of the posteriors' range: own estimates beyond are off the plot
_MOST_RINGED = 60  # more rows in view leave no room for a ring around a median
_OWN = "own data alone"
_INTERVAL = "median {}, from {} to {}"
_CENTRES = ("mean", "median", "centre")  # a prior's arguments that say where its population lies


@dataclass(frozen=True)
class _Pooled:
    """The parameter at the centre of a population, which has the bottom row."""

    name: str
    label: str
    spread: Spread


@dataclass(frozen=True)
class _Forest:
    names: Sequence[str]
    labels: Sequence[str]
    group: str  # what a row stands for
    found: Intervals
    own: Intervals | None
    population: Spread | None
    is_prior: bool  # the population was given, not inferred
    as_pulls: bool = False
    in_order: bool = False  # however many, as bins are
    pooled: _Pooled | None = None

    @property
    def is_sorted(self) -> bool:
        return len(self.names) > MOST_IN_ORDER and not self.in_order

    @property
    def first_row(self) -> int:
        return 2 if self.pooled else 1


def forests(project: Project) -> list[str]:
    return [*outline(project).vectors, *[PULLS] * bool(outline(project).nuisances)]


def forest_of(project: Project) -> str:
    """That which is chosen, or one of whose rows is; or else the first."""
    names, chosen = forests(project), written_name(project.view.quantity)
    chosen = PULLS if chosen in outline(project).nuisances else chosen
    return chosen if chosen in names else next(iter(names), "")


def forest_page(context: ViewContext) -> Iterator[Figure]:
    project, name = context.project, forest_of(context.project)
    forest = context.remember_shown(("forest", name), lambda: _gathered(context, name))
    names, order = forest.names, _order(context, forest)
    rows, span = (
        np.argsort(order).astype(float) + forest.first_row,
        context.frame(name, _extent(forest)),
    )
    x = named_axis(project, name, span, "")
    if forest.as_pulls:
        pull = "pull" if name == PULLS else f"pull of {symbol_of(name)}"
        x = Axis(f"{pull}: the shift from the prior's mean, in its sds", span, brief=pull)
    y = _rows_axis(context, forest, order, name)

    def element_at(height: float) -> int:
        return int(order[min(max(round(height) - forest.first_row, 0), order.size - 1)])

    def readout(_: float, height: float) -> str:
        if forest.pooled and round(height) <= 1:
            centre, low, high = forest.pooled.spread
            return pattern(_INTERVAL, [centre, low, high], last_place((high - low) / 4, 1))
        return _said(forest, element_at(height))

    def click(project: Project, _: float, height: float) -> Project:
        if forest.pooled and round(height) <= 1:
            return project.with_view(quantity=name)
        picked = names[element_at(height)]
        return project.with_view(quantity=name if picked == project.view.quantity else picked)

    level = percent(project.report.level)
    marks = _population_marks(forest, y, level) + _row_marks(forest, rows, y, level)
    marks += _pooled_marks(forest.pooled, y, level) if forest.pooled else []
    truths = np.array([context.truth(each) for each in names], dtype=float)
    if not forest.as_pulls and np.isfinite(truths).any():
        marks.append(Points(truths, rows, "truth", "truth", "cross"))
    plot = Plot("forest", x, y, marks, click=click, readout=readout)
    hint = "Click a row to see its posterior."
    hint += " Turn the wheel to zoom." * (len(names) > MOST_IN_ORDER)
    figure = Figure([plot])
    if (chosen := project.view.quantity) in names:
        axis = context.axis(chosen) if forest.as_pulls else x
        figure = _with_marginal(context, plot, chosen, rows[names.index(chosen)], axis)
    yield replace(figure, hint=hint)


def _gathered(context: ViewContext, name: str) -> _Forest:
    elements = Elements(context.result)
    if name == PULLS:
        names = outline(context.project).nuisances
        pulls, prior = elements.pulls(names)
        symbols = [*map(symbol_of, names)]
        return _Forest(names, symbols, "parameter", pulls, None, prior, True, as_pulls=True)
    vector = next(each for each in vectors_in(context.result.target.problem) if each.name == name)
    rows = vector.names, vector.labels, group_word(vector.per)
    if found := elements.element_pulls(vector):
        return _Forest(*rows, found[0], None, found[1], True, as_pulls=True, in_order=True)
    return _Forest(
        *rows,
        elements.posterior(vector),
        elements.own(vector),
        elements.population(vector),
        not (vector.block and vector.block.is_hierarchical),
        pooled=_pooled(context.result, vector),
    )


def _pooled(result: Result, vector: Vector) -> _Pooled | None:
    texts, tail = (
        vector.block.prior.texts if vector.block else {},
        (1 - result.project.report.level) / 2,
    )
    for key in _CENTRES:
        if (name := texts.get(key, "").strip()) in result.marginals:
            centre, low, high = (
                float(result.marginals[name].quantile(p)) for p in (0.5, tail, 1 - tail)
            )
            return _Pooled(f"pooled {key}", f"pooled {key}, {symbol_of(name)}", (centre, low, high))
    return None


def _order(context: ViewContext, forest: _Forest) -> np.ndarray:
    """From the bottom up. Rows keep their places during a drag, and while the result sharpens."""
    if not forest.is_sorted:  # many count upwards, as the numbers on an axis do
        return np.arange(len(forest.names))[:: 1 if len(forest.names) > MOST_IN_ORDER else -1]
    if not (context.dragging and context.carried.get("forest", [None])[0] == forest.names):
        context.carried["forest"] = forest.names, np.argsort(forest.found.centre, kind="stable")
    return np.asarray(context.carried["forest"][1])


def _rows_axis(context: ViewContext, forest: _Forest, order: np.ndarray, name: str) -> Axis:
    key, room = f"{name} rows", 0.6 + 0.01 * order.size
    title = forest.group + ", in order of the median" * forest.is_sorted
    labels = [forest.pooled.label] if forest.pooled else []
    labels += [forest.labels[k] for k in order]
    span = context.frame(key, (1 - room, len(labels) + room))
    return Axis(title, span, key, brief=forest.group, labels=tuple(labels))


def _extent(forest: _Forest) -> Span:
    low, high = float(np.nanmin(forest.found.low)), float(np.nanmax(forest.found.high))
    ends = [
        np.array(forest.population or ()),
        np.array(forest.pooled.spread if forest.pooled else ()),
    ]
    if own := forest.own:
        ends += [own.centre, *[own.low, own.high] * (own.centre.size <= MOST_IN_ORDER)]
    others = np.concatenate(ends)
    near = others[np.abs(others - (low + high) / 2) < (_FARTHEST + 0.5) * (high - low)]
    return padded((float(near.min(initial=low)), float(near.max(initial=high))), share=0.04)


def _population_marks(forest: _Forest, y: Axis, level: str) -> list[Mark]:
    if forest.population is None:
        return []
    (centre, *ends), what = forest.population, "prior" if forest.is_prior else "population"
    label = f"{level} of the {what}" if forest.is_prior else f"spread of the {what} ({level})"
    foot = max(y.range[0], 1.5) if forest.pooled else y.range[0]  # it is not the pooled interval
    band = Area(ends, foot, [y.range[1]] * 2, "prior", label, 0.11)
    return [band, Rule("population", "its centre", x=centre)]


def _pooled_marks(pooled: _Pooled, y: Axis, level: str) -> list[Mark]:
    """A diamond as wide as the interval, as is the custom."""
    centre, low, high = pooled.spread
    half = np.array([0, max(0.3, 0.008 * (y.range[1] - y.range[0])), 0])
    label = f"{pooled.name} ({level} interval)"
    return [Area([low, centre, high], 1 - half, 1 + half, "deep", label, 0.9)]


def _row_marks(forest: _Forest, rows: Array, y: Axis, level: str) -> list[Mark]:
    in_view = min(y.range[1] - y.range[0] - 1, rows.size)
    roomy, found, own = in_view <= MOST_IN_ORDER, forest.found, forest.own
    shift = min(_APART, _MOST_APART * in_view) * (roomy and own is not None)
    role = "interval" if roomy else "thin interval" if in_view <= MOST_DISTINCT else "hair interval"
    label = f"{level} central interval"
    marks: list[Mark] = [
        Curve([], [], "interval" if roomy else "thin interval", label),  # legible in the legend
        _bars(found, rows - shift, role, label),
    ]
    if own:
        marks += [_bars(own, rows + shift, "own", "")] * roomy
        symbol: Symbol = "dot" if in_view <= MOST_DISTINCT else "small"
        symbol = "ring" if not roomy and in_view <= _MOST_RINGED else symbol
        marks.append(Points(own.centre, rows + shift, "own", _OWN, symbol))
    # On top, since with a flat prior the two coincide.
    size: Symbol = "dot" if in_view <= _MOST_RINGED else "small"
    return [*marks, Points(found.centre, rows - shift, "deep", "median", size)]


def _bars(each: Intervals, rows: Array, role: str, label: str) -> Curve:
    ends = np.stack([each.low, each.high, np.full(rows.size, np.nan)], axis=1)
    return Curve(ends.ravel(), np.repeat(rows, 3), role, label)


def _said(forest: _Forest, k: int) -> str:
    found, own = forest.found, forest.own
    values = [found.centre[k], found.low[k], found.high[k]]
    if not np.isfinite(values).all():
        return "undefined"
    text = pattern(_INTERVAL, values, last_place(found.width[k], 1))
    if own and np.isfinite(own.centre[k] + own.width[k]):
        alone = pattern("{} ± {}", [own.centre[k], own.width[k]], last_place(own.width[k]))
        text += f";  {_OWN} {alone}"
    return text


def _with_marginal(context: ViewContext, forest: Plot, name: str, row: float, x: Axis) -> Figure:
    """Beneath the forest, in which its row is picked out."""
    half = max(0.5, 0.005 * (forest.y.range[1] - forest.y.range[0]))
    picked = Area(forest.x.range, row - half, [row + half] * 2, "muted", opacity=0.16)
    below = marginal_plot(context, name, x)
    below = replace(
        below,
        y=replace(below.y, title=""),
        marks=[replace(mark, label="") for mark in below.marks],
        cell=(1, 0, 1, 1),
        title=statement(context.result, name).headline,
    )
    shared = replace(x, title="") if x is forest.x else forest.x
    return Figure([replace(forest, x=shared, marks=[picked, *forest.marks]), below], rows=(4, 1))
