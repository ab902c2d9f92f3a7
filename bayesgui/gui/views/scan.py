"""A limit against a fixed parameter: for a line's position, the familiar exclusion plot."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesgui.gui.figure import Area, Axis, Curve, Figure, Handle, Mark, Plot, Rule
from bayesgui.gui.panels.spans import slider_span
from bayesgui.gui.views.stage import Stage
from bayesgui.inference.limits.scan import ScanPoint, frozen, scan, scannable, with_value
from bayesgui.model.equations import equations
from bayesgui.model.errors import InputError
from bayesgui.model.project import Project
from bayesgui.model.roles import role_of
from bayesgui.model.symbols import symbol_of
from bayesgui.report.numbers import last_place, percent
from bayesgui.report.tables import interval_heading

REFRESH_S = 0.1


def scanned(project: Project) -> str:
    """The chosen parameter; else a position, if there is one."""
    names = list(scannable(project))
    if project.view.against in names:
        return project.view.against
    try:
        names.sort(key=lambda name: role_of(name, equations(project).mean) != "position")
    except InputError:
        names.sort()
    return next(iter(names), "")


def scan_page(stage: Stage) -> Iterator[Figure]:
    project, name, quantity = frozen(stage.result.project), scanned(stage.project), stage.quantity
    now, key = scannable(project)[name], f"scan {name}"
    spanned = with_value(project, name, now or 1) if name not in project.parameters else project
    low, high = stage.frame(key, slider_span(spanned, name, now, stage.held.get(key)))
    axis = Axis(symbol_of(name), (low, high), key, log=low > 0 and high / low >= 99.9)
    position = role_of(name, equations(project).mean) == "position"
    count = int(np.clip(2 * stage.result.data.y.size, 65, 513)) if position else 41
    values = (np.geomspace if axis.log else np.linspace)(low, high, count).tolist()
    # Moving the scanned parameter itself changes nothing on this curve.
    question = with_value(project, name, values[-1]), name, quantity, values
    known, points = stage.carried.get("scan", (None, []))
    if not known or known[1:] != question[1:] or not known[0].same_work(question[0]):
        points = []
    stage.carried["scan"] = question, points
    done, shown = {point.value for point in points}, time.monotonic()
    for point in scan(project, name, [value for value in values if value not in done], quantity):
        points.append(point)
        if time.monotonic() > shown + REFRESH_S:
            yield replace(_figure(stage, axis, points, now), progress=len(points) / (count + 1))
            shown = time.monotonic()
    yield _figure(stage, axis, points, now)


def _figure(stage: Stage, axis: Axis, points: list[ScanPoint], now: float) -> Figure:
    name, symbol, report = scanned(stage.project), symbol_of(stage.quantity), stage.project.report
    x, upper, low, high = np.array(sorted((p.value, p.upper, *p.interval) for p in points)).T
    good, two_sided = np.isfinite(upper), report.interval in ("shortest", "central")
    heights = np.concatenate([upper[good], *([low[good], high[good]] if two_sided else []), [0]])
    span = stage.frame(
        f"limit {stage.quantity}", (heights.min(), heights.max() + 0.2 * np.ptp(heights))
    )
    limit = f"{percent(report.level)} upper limit"
    marks: list[Mark] = [
        Area(x[good], upper[good], np.full(good.sum(), span[1]), "faint", "excluded")
    ]
    if two_sided:
        marks.append(
            Area(x[good], low[good], high[good], "posterior", interval_heading(stage.project))
        )
    marks += [
        Curve(x, upper, "posterior", limit),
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
    return Figure(
        [
            Plot(
                "scan", axis, Axis(symbol, span, f"limit {stage.quantity}"), marks, handles=[handle]
            )
        ],
        note=note,
    )
