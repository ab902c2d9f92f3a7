"""An algorithm's path, drawn over the exact posterior."""

from dataclasses import dataclass, replace

import numpy as np

from bayesgui.figures.context import ViewContext
from bayesgui.figures.figure import Area, Axis, Curve, Figure, Handle, Mark, Plot, Points
from bayesgui.model.errors import InputError, suggestion
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.project import Project
from bayesgui.model.sections import Algorithm
from bayesgui.report.numbers import last_place, rounded, significant
from bayesgui.report.outline import MOST_AT_PEAK, outline
from bayesgui.report.sheet import Sheet
from bayesgui.teaching.algorithms.catalogue import ALGORITHMS, start_of
from bayesgui.teaching.algorithms.searches import search_box
from bayesgui.teaching.algorithms.walk import Walk

TABLE_ROWS = 60


@dataclass(frozen=True)
class Demonstration:
    walk: Walk
    marks: list[Mark]
    handles: list[Handle]
    # Values that each axis should take in.
    reach: dict[str, list[float]]
    table: Sheet

    def added_to(self, figure: Figure) -> Figure:
        count = f"{self.walk.evaluations:,} evaluation{'s' * (self.walk.evaluations != 1)} of L."
        note = f"{self.walk.remark} {count}".strip()
        return replace(
            figure,
            note=note,
            table=None if self.walk.is_chain else self.table,
            ended=self.walk.finished,
        )


def can_demonstrate(project: Project) -> bool:
    """The algorithms are toys, for a few scalars and a posterior that has a maximum."""
    plain = not (outline(project).vectors or outline(project).population)
    return plain and 1 < len(project.free) <= MOST_AT_PEAK


def demonstration(context: ViewContext) -> Demonstration:
    result, names, settings = (
        context.result,
        context.pair,
        context.project.view.algorithm or Algorithm(),
    )
    if settings.name not in ALGORITHMS:
        hint = suggestion(settings.name, ALGORITHMS) or f" Use {', '.join(ALGORITHMS)}."
        raise InputError(f"'{settings.name}' is not an algorithm.{hint}", "view.algorithm.name")
    method, columns = ALGORITHMS[settings.name], [result.peak.names.index(name) for name in names]
    start = start_of(result, settings, columns)
    walk = method.run(result, start, settings, columns)
    x, y = walk.path[:, columns].T
    marks: list[Mark] = []
    if walk.rejected.size:
        marks.append(Points(*walk.rejected[:, columns].T, "rejected", method.others_name, "small"))  # type: ignore[call-arg, arg-type, misc, unused-ignore]
    recent = slice(-80 if walk.is_chain else None, None)
    marks.append(
        Curve(x[recent], y[recent], "chain" if walk.is_chain else "path", method.path_name)
    )
    marks.append(Points(x[-400:], y[-400:], "path", symbol="dot" if x.size < 60 else "small"))
    if walk.failed:
        marks.append(Points(x[-1:], y[-1:], "vermilion", "failed here", "square"))

    def move(project: Project, *place: float) -> Project:
        moved = (project.view.algorithm or settings).replace(
            start=dict(zip(names, place, strict=True))
        )
        return project.with_view(algorithm=moved)

    handles = [Handle("Drag the start", move, "path", *start[columns].tolist())] * method.has_start
    reach = {}
    for name, values, box in zip(names, (x, y), search_box(result)[columns], strict=True):
        each = result.marginals[name]
        # Leave room to drag the start to where things go wrong, and follow a wild step only so far.
        room = max(2 * abs(values[0] - each.mode), 8 * each.width)
        near = np.clip(values, each.mode - room, each.mode + room)
        wide = np.clip([each.mode - 7 * each.width, each.mode + 7 * each.width], *each.bounds)
        wide = wide if settings.name in ("newton", "linear") else box
        reach[name] = [*wide.tolist(), float(near.min()), float(near.max())]
    return Demonstration(walk, marks, handles, reach, _iterates(context, walk, columns))


def with_histogram(context: ViewContext, plot: Plot, walk: Walk) -> Plot:
    """The chain so far, behind the true marginal that it should grow toward."""
    name = plot.name
    counts, edges = np.histogram(
        walk.path[:, context.result.peak.names.index(name)], 36, plot.x.range
    )
    height = counts / (len(walk.path) * (edges[1] - edges[0]) * context.result.marginals[name].top)
    bars = Area(
        np.repeat(edges, 2)[1:-1], 0, np.repeat(height, 2), "path", "histogram of the chain", 0.4
    )
    return replace(plot, marks=[bars, *(mark for mark in plot.marks if not isinstance(mark, Area))])


def trace_plot(context: ViewContext, axis: Axis, walk: Walk) -> Plot:
    values = walk.path[:, context.result.peak.names.index(axis.key)]
    steps, stride = np.arange(values.size), values.size // 400 + 1
    span = 0, max(50, 50 * 2 ** np.ceil(np.log2(values.size / 50)))
    return Plot(
        "trace",
        Axis("step", span),
        axis,
        [Curve(steps[::stride], values[::stride], "chain")],
    )


def _iterates(context: ViewContext, walk: Walk, columns: list[int]) -> Sheet:
    symbols = [symbol_of(name) for name in context.pair]
    places = [last_place(context.result.marginals[name].width, 3) for name in context.pair]
    rows = []
    for step in range(max(len(walk.path) - TABLE_ROWS, 0), len(walk.path)):
        defined = np.isfinite(walk.value[step])
        cells = [str(step), *map(rounded, walk.path[step, columns], places)]
        cells.append(rounded(walk.value[step], -3) if defined else "undefined")
        if walk.gradient is not None:
            cells += [significant(g) if defined else "—" for g in walk.gradient[step, columns]]
        rows.append(tuple(cells))
    slopes = [f"∂L/∂{symbol}" for symbol in symbols if walk.gradient is not None]
    return Sheet(("step", *symbols, "L − L at the maximum", *slopes), tuple(rows), grows=True)
