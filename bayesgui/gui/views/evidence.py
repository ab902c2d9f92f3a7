"""Is it there at all? The odds, and how they hang on the prior's range."""

import math
from collections.abc import Iterator

import numpy as np

from bayesgui.gui.figure import Axis, Curve, Figure, Handle, Mark, Plot, Points, Rule, Text
from bayesgui.gui.views.stage import Stage, padded, parameter_of
from bayesgui.inference.odds import odds
from bayesgui.model.project import Project
from bayesgui.model.symbols import symbol_of
from bayesgui.report.odds import odds_text


def evidence_page(stage: Stage) -> Iterator[Figure]:
    name = parameter_of(stage.project)
    symbol, null = symbol_of(name), stage.project.view.null
    found = stage.remember(("odds", name, null), lambda: odds(stage.result, name, null))
    note, decades = odds_text(found), found.log_odds_by_reach / math.log(10)
    if not np.isfinite(decades).any():
        yield Figure(message=f"The data are impossible with {symbol} = {found.null:g}.")
        return
    low, high = stage.result.marginals[name].bounds
    reach = max(high - found.null, found.null - low)
    heights = [float(np.nanmin(decades)), float(np.nanmax(decades))]
    marks: list[Mark] = [
        Rule("guide", "even odds", y=0),
        Curve(found.reach, decades, "posterior", "with a flat prior"),
    ]
    if found.log_odds is not None:
        heights.append(found.log_odds / math.log(10))
        flat = stage.project.parameters[name].prior == "flat"
        marks.append(
            Points([reach], heights[-1:], "prior", "as set", "square")
            if flat
            else Rule("prior", "as set", y=heights[-1])
        )
    heights += [-0.3, 0.3] if min(map(abs, heights)) < 3 else []
    span = stage.frame("odds", padded((min(heights), max(heights)), share=0.15))
    wanted = found.reach[0], found.reach[-1]
    framed = stage.frame(f"reach {name}", wanted)
    x = Axis(
        f"how far the prior lets {symbol} go from {found.null:g}",
        framed if framed[0] > 0 else wanted,
        f"reach {name}",
        log=True,
    )
    marks.append(Text(x.range[1], span[1], f"↑ favours a free {symbol}", "muted", (1, 1)))
    marks.append(Text(x.range[1], span[0], f"↓ favours {symbol} = {found.null:g}", "muted", (1, 0)))

    def with_reach(project: Project, distance: float, _: float) -> Project:
        distance = float(f"{distance:.3g}")
        ends = {"min": found.null - distance} if low < found.null else {}
        return project.with_parameter(
            name, **ends, **({"max": found.null + distance} if high > found.null else {})
        )

    place = min(reach, x.range[1] / 1.5)
    handles = [Handle("Drag to set the prior's range", with_reach, "prior", x=place)]
    marks.append(
        Rule("slice", "the prior's range" if place == reach else "drag to set a range", x=place)
    )
    yield Figure(
        [Plot("odds", x, Axis("log₁₀ of the odds", span, "odds"), marks, handles=handles)],
        note=note,
    )
