"""The main page: the posterior, seen from every side."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesgui.figures.context import ViewContext
from bayesgui.figures.figure import Area, Axis, Curve, Figure, Mark, Plot
from bayesgui.figures.plots.algorithm import (
    can_demonstrate,
    demonstration,
    trace_plot,
    with_histogram,
)
from bayesgui.figures.plots.data import data_plot
from bayesgui.figures.plots.joint import joint_plot, slice_controls, slice_point
from bayesgui.figures.plots.marginal import HEADROOM, marginal_plot
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.inference.summaries.slices import (
    conditionals,
    likelihood_curve,
    likelihood_extent,
    prior_curve,
)
from bayesgui.report.tables import peak_tells


def posterior_page(context: ViewContext) -> Iterator[Figure]:
    yield _one_parameter(context) if len(context.result.peak.names) == 1 else _pair(context)


def _pair(context: ViewContext) -> Figure:
    result, names = context.result, context.pair
    walking = context.project.view.algorithm and can_demonstrate(context.project)
    shown = demonstration(context) if walking else None
    x, y = (context.axis(name, *(shown.reach[name] if shown else ())) for name in names)
    joint = joint_plot(context, x, y)
    marks, handles = list(joint.marks), list(joint.handles)
    sliced: list[Distribution | None] = [None, None]
    # A slice runs through one mode, as it is labelled.
    one_peak = peak_tells(result) and context.is_whole and not context.is_scattered
    if context.shows("conditional") and not shown and one_peak:
        indices = [result.peak.names.index(name) for name in names]
        sliced = conditionals(result, indices, slice_point(context))
        rules, handles = slice_controls(context)
        marks[1:1] = rules
    if shown:
        marks, handles = marks + shown.marks, shown.handles
    top, side = (
        marginal_plot(context, a.key, a, each) for a, each in zip((x, y), sliced, strict=True)
    )
    if shown and shown.walk.is_chain:
        top, side = (with_histogram(context, plot, shown.walk) for plot in (top, side))
    plots = [
        top,
        replace(joint, marks=marks, handles=handles, cell=(1, 0, 1, 1)),
        replace(side, cell=(1, 1, 1, 1), turned=True),
    ]
    if shown and shown.walk.is_chain:
        plots.append(replace(trace_plot(context, x, shown.walk), cell=(0, 1, 1, 1)))
    elif result.data.y.size:
        plots.append(replace(data_plot(context), cell=(0, 1, 1, 1)))
    figure = Figure(plots, rows=(1, 1.75), columns=(1.55, 1))
    return shown.added_to(figure) if shown else figure


def _one_parameter(context: ViewContext) -> Figure:
    """Prior × likelihood = posterior."""
    result = context.result
    name, each = result.peak.names[0], result.marginals[result.peak.names[0]]
    extent = likelihood_extent(result)
    axis = replace(
        context.axis(name), range=context.frame(f"{name} factors", extent), key=f"{name} factors"
    )
    room = axis.range[1] - axis.range[0]
    edges = [
        b + side * 1e-9 * room
        for b in each.bounds
        for side in (-1, 1)
        if axis.range[0] < b < axis.range[1]
    ]
    x = np.sort(np.concatenate([np.linspace(*axis.range, 140), edges]))
    plots = []
    for column, (role, title, curve) in enumerate(
        (("prior", "prior", prior_curve), ("likelihood", "× likelihood", likelihood_curve))
    ):
        values = curve(result.target, 0, x, result.peak.point)
        marks: list[Mark] = [Area(x, 0, values, role), Curve(x, values, role, role)]
        height = Axis("", (0, HEADROOM), ticks=False)
        plots.append(Plot(role, axis, height, marks, (0, column, 1, 1), title))
    columns = 3 if result.data.y.size else 2
    posterior = marginal_plot(context, name, context.axis(name))
    plots.append(replace(posterior, cell=(1, 0, 1, columns), title="= posterior"))
    if result.data.y.size:
        plots.append(
            replace(data_plot(context), cell=(0, 2, 1, 1), title=context.term().name or "data")
        )
    return Figure(plots, rows=(1, 1.7), columns=(1, 1, 1.2)[:columns])
