"""The main page: the posterior, seen from every side."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesgui.gui.figure import Area, Axis, Curve, Figure, Mark, Plot
from bayesgui.gui.views.algorithm import demonstration, trace_plot, with_histogram
from bayesgui.gui.views.data import data_plot
from bayesgui.gui.views.joint import joint_plot, slice_controls, slice_point
from bayesgui.gui.views.marginal import HEADROOM, marginal_plot
from bayesgui.gui.views.stage import Stage
from bayesgui.inference.distribution import Distribution
from bayesgui.inference.slices import conditionals, likelihood_curve, likelihood_extent, prior_curve


def posterior_page(stage: Stage) -> Iterator[Figure]:
    yield _one_parameter(stage) if len(stage.result.peak.names) == 1 else _pair(stage)


def _pair(stage: Stage) -> Figure:
    result, names = stage.result, stage.pair
    shown = demonstration(stage) if stage.project.view.algorithm else None
    x, y = (stage.axis(name, *(shown.reach[name] if shown else ())) for name in names)
    joint = joint_plot(stage, x, y)
    marks, handles = list(joint.marks), list(joint.handles)
    sliced: list[Distribution | None] = [None, None]
    if stage.shows("conditional") and not shown:
        indices = [result.peak.names.index(name) for name in names]
        sliced = conditionals(result, indices, slice_point(stage))
        rules, handles = slice_controls(stage)
        marks[1:1] = rules
    if shown:
        marks, handles = marks + shown.marks, shown.handles
    top, side = (
        marginal_plot(stage, a.key, a, each) for a, each in zip((x, y), sliced, strict=True)
    )
    if shown and shown.walk.is_chain:
        top, side = (with_histogram(stage, plot, shown.walk) for plot in (top, side))
    plots = [
        top,
        replace(joint, marks=marks, handles=handles, cell=(1, 0, 1, 1)),
        replace(side, cell=(1, 1, 1, 1), turned=True),
    ]
    if shown and shown.walk.is_chain:
        plots.append(replace(trace_plot(stage, x, shown.walk), cell=(0, 1, 1, 1)))
    elif result.data.y.size:
        plots.append(replace(data_plot(stage), cell=(0, 1, 1, 1)))
    figure = Figure(plots, rows=(1, 1.75), columns=(1.55, 1))
    return shown.added_to(figure) if shown else figure


def _one_parameter(stage: Stage) -> Figure:
    """Prior × likelihood = posterior."""
    result = stage.result
    name, each = result.peak.names[0], result.marginals[result.peak.names[0]]
    extent = likelihood_extent(result)
    axis = replace(
        stage.axis(name), range=stage.frame(f"{name} factors", extent), key=f"{name} factors"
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
        values = curve(result.posterior, 0, x, result.peak.point)
        marks: list[Mark] = [Area(x, 0, values, role), Curve(x, values, role, role)]
        height = Axis("", (0, HEADROOM), ticks=False)
        plots.append(Plot(role, axis, height, marks, (0, column, 1, 1), title))
    columns = 3 if result.data.y.size else 2
    posterior = marginal_plot(stage, name, stage.axis(name))
    plots.append(replace(posterior, cell=(1, 0, 1, columns), title="= posterior"))
    if result.data.y.size:
        plots.append(replace(data_plot(stage), cell=(0, 2, 1, 1), title="data"))
    return Figure(plots, rows=(1, 1.7), columns=(1, 1, 1.2)[:columns])
