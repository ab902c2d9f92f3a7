"""Variants of a project: overlaid, or side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bayesgui.figures.context import ViewContext
from bayesgui.figures.figure import Axis, Curve, Figure, Mark, Plot, Rule, series
from bayesgui.figures.plots.data import data_plot
from bayesgui.figures.plots.joint import joint_plot
from bayesgui.figures.plots.marginal import HEADROOM, density_curve, marginal_plot, profile_curve
from bayesgui.inference.result import Result
from bayesgui.inference.summaries.distribution import Distribution, Span
from bayesgui.inference.summaries.doubts import NOT_SAMPLED
from bayesgui.model.errors import InputError
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.report.outline import MOST_AT_PEAK, outline
from bayesgui.report.sheet import Sheet
from bayesgui.report.statement import quoted_interval, statement
from bayesgui.report.tables import interval_heading
from bayesgui.report.vectors import spelt_out
from bayesgui.studies.profile import has_profile
from bayesgui.studies.variants import Variants
from bayesgui.teaching.narration import fact

_SUMMARIES = ("", ".mean", ".sd", ".mode", ".median", ".upper", ".lower", ".interval", ".percent")

Entry = tuple[str, Distribution | None, Sequence[Span]]


def overlay(context: ViewContext, name: str, entries: Sequence[Entry]) -> Plot:
    """Several posteriors for one quantity, with their intervals beneath. Each has a label."""
    found = [(k, label, each, pieces) for k, (label, each, pieces) in enumerate(entries) if each]
    ends = [end for _, _, each, _ in found for end in each.extent(2e-3)]
    axis = context.axis(name, extent=(min(ends), max(ends)))
    tops = sorted(each.top for _, _, each, _ in found)
    poles = any(each.density.max() > 1.01 * each.top for _, _, each, _ in found)
    top = min(tops[-1], 1.8 * tops[0]) if poles else tops[-1]
    marks: list[Mark] = [Rule("faint", y=0)]
    for row, (k, label, each, pieces) in enumerate(found):
        marks.append(density_curve(each, axis.range, top, series(k), label))
        marks += [Curve(piece, [-0.055 * (row + 1)] * 2, series(k)) for piece in pieces]
    floor = -0.055 * (len(found) + 1)
    return Plot(
        "overlay", axis, Axis(f"p({symbol_of(name)} | data)", (floor, HEADROOM), ticks=False), marks
    )


def compare_page(context: ViewContext) -> Iterator[Figure]:
    yield _figure(context, context.findings)


def _figure(context: ViewContext, results: Variants) -> Figure:
    name, report = context.quantity, context.project.report
    proper = {label: result for label, result in results.items() if result}
    if not proper:
        return Figure(message="None of these has a proper posterior.")
    for label in (label for label, result in proper.items() if name not in result.marginals):
        raise InputError(f"'{label}' has no quantity {name}.", "view.variants")
    facts = {
        f"{label}: {key}": fact(result, key)
        for label, result in proper.items()
        for key in (
            "correlation",
            *(
                each + summary
                for each in [*spelt_out(result)[:MOST_AT_PEAK], name]
                for summary in _SUMMARIES
            ),
        )
    }
    if context.shows("side by side"):
        return replace(_side_by_side(context, proper), facts=facts)
    entries: list[Entry] = [
        (label, r.marginals[name], quoted_interval(r, name)[1]) if r else (label, None, [])
        for label, r in results.items()
    ]
    plot = overlay(context, name, entries)
    if context.shows("profile") and has_profile(next(iter(proper.values()))):
        plot = replace(
            plot,
            marks=[
                *plot.marks,
                profile_curve(context, next(iter(proper.values())), name, plot.x, 1),
            ],
        )
    said = {label: statement(result, name) for label, result in proper.items()}
    rows = tuple(
        (label, said[label].headline, said[label].interval)
        if label in said
        else (label, "improper", "—")
        for label in results
    )
    heading = interval_heading((each.kind for each in said.values()), report.level)
    table = Sheet(("", "result", heading), rows) if context.shows("table") else None
    rough = [label for label, r in proper.items() if NOT_SAMPLED in r.doubts]
    caption = f"Not converged, so only a sketch: {', '.join(rough)}" if rough else ""
    return Figure([plot], caption=caption, table=table, facts=facts)


def _side_by_side(context: ViewContext, results: dict[str, Result]) -> Figure:
    """A column for each, on shared axes: its data above its posterior."""

    def shared(name: str) -> Axis:
        ends = [end for result in results.values() for end in result.marginals[name].extent()]
        return context.axis(name, extent=(min(ends), max(ends)))

    paired = len(outline(context.project).parameters) > 1 and all(
        set(context.pair) <= set(r.peak.names) for r in results.values()
    )
    axes = [shared(name) for name in (context.pair if paired else [context.quantity])]
    view, plots = context.project.view, []
    for column, (label, result) in enumerate(results.items()):
        own = ViewContext(result.project.with_view(show=view.show, dataset=view.dataset), result)
        below = (
            joint_plot(own, axes[0], axes[1], plain=True)
            if paired
            else marginal_plot(own, context.quantity, axes[0])
        )
        for row, plot in enumerate([data_plot(own), below] if result.data.y.size else [below]):
            y = plot.y if column == 0 else replace(plot.y, title="")
            x, y = (replace(axis, key="") if plot.name == "data" else axis for axis in (plot.x, y))
            plots.append(
                replace(
                    plot,
                    name=f"{plot.name} {column + 1}",
                    x=x,
                    y=y,
                    cell=(row, column, 1, 1),
                    title="" if row else label,
                )
            )
    rows = (1, 1.4)[: 1 + max(plot.cell[0] for plot in plots)]
    return Figure(plots, rows, [1] * len(results))
