"""A limit against a fixed parameter: for a line's position, the familiar exclusion plot."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesgui.assist.spans import slider_span
from bayesgui.figures.context import ViewContext, named_axis
from bayesgui.figures.figure import Area, Axis, Curve, Figure, Handle, Mark, Plot, Rule
from bayesgui.inference.summaries.limit_kind import limit_kind
from bayesgui.model.blocks import SMALLEST
from bayesgui.model.equations import whole_mean
from bayesgui.model.errors import InputError
from bayesgui.model.formula.roles import role_of
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.project import Project
from bayesgui.report.numbers import last_place
from bayesgui.report.statement import ONE_SIDED, interval_name
from bayesgui.studies.scan import ScanPoint, scannable, with_value

POINTS = 41
# Along a position there are two for each datum, within these, so that no line falls between them.
POSITION_POINTS = 65, 513


def scanned(project: Project) -> str:
    """The chosen parameter; else a position, if there is one."""
    names = list(scannable(project))
    if project.view.against in names:
        return project.view.against
    try:
        names.sort(key=lambda name: role_of(name, whole_mean(project)) != "position")
    except InputError:
        names.sort()
    return next(iter(names), "")


def scan_values(context: ViewContext) -> list[float]:
    """Those that the picture needs."""
    axis, name = _axis(context), scanned(context.project)
    position = role_of(name, whole_mean(context.result.project)) == "position"
    count = int(np.clip(2 * context.result.data.y.size, *POSITION_POINTS)) if position else POINTS
    return [*map(float, (np.geomspace if axis.log else np.linspace)(*axis.range, count))]


def _axis(context: ViewContext) -> Axis:
    project, name = context.result.project, scanned(context.project)
    now, key = scannable(project)[name], f"scan {name}"
    spanned = with_value(project, name, now or 1) if name not in project.parameters else project
    low, high = context.frame(key, slider_span(spanned, name, now, context.held.get(key)))
    axis = named_axis(project, name, (low, high), key)
    return replace(axis, log=low > SMALLEST and high / low >= 99.9)


def scan_page(context: ViewContext) -> Iterator[Figure]:
    points: list[ScanPoint] = context.findings
    name, quantity, report = scanned(context.project), context.quantity, context.project.report
    axis, now = _axis(context), scannable(context.project)[name]
    side = limit_kind(context.result, quantity) or "upper"
    rows = sorted((p.value, p.upper if side == "upper" else p.lower, *p.interval) for p in points)
    x, limit, low, high = np.array(rows).T
    good = np.isfinite(limit)
    # Beside a lower limit, the far end of an interval would dwarf the curve.
    two_sided = report.interval not in ONE_SIDED and side == "upper"
    heights = np.concatenate([limit[good], *([low[good], high[good]] if two_sided else []), [0]])
    span = context.frame(
        f"limit {quantity}", (heights.min(), heights.max() + 0.2 * np.ptp(heights))
    )
    beyond = np.full(good.sum(), span[side == "upper"])
    marks: list[Mark] = [Area(x[good], limit[good], beyond, "faint", "excluded")]
    if two_sided:
        label = interval_name(report.interval, report.level)
        marks.append(Area(x[good], low[good], high[good], "posterior", label))
    marks += [
        Curve(x, limit, "posterior", interval_name(side, report.level)),
        Rule("slice", f"{symbol_of(name)} as set", x=now),
    ]
    place = last_place(axis.range[1] - axis.range[0], 4)
    handle = Handle(
        f"Drag to set {name}",
        lambda p, at, _: with_value(p, name, round(at, -place)),
        "slice",
        x=now,
    )
    note = "" if good.all() else "In the gaps, the posterior is improper or the model impossible."
    height = named_axis(context.project, quantity, span, f"limit {quantity}")
    yield Figure([Plot("scan", axis, height, marks, handles=[handle])], note=note)
