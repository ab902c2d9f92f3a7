"""An algorithm's path, drawn over the exact posterior."""

from dataclasses import dataclass, replace

import numpy as np

from bayesgui.gui.figure import Curve, Figure, Handle, Mark, Points
from bayesgui.gui.views.stage import Stage
from bayesgui.inference.algorithms.catalogue import ALGORITHMS, start_of
from bayesgui.inference.algorithms.walk import Walk
from bayesgui.model.errors import InputError, suggestion
from bayesgui.model.project import Algorithm, Project
from bayesgui.model.symbols import symbol_of
from bayesgui.report.numbers import last_place, rounded, significant
from bayesgui.report.sheet import Sheet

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
        return replace(figure, note=note, table=self.table, ended=self.walk.finished)


def demonstration(stage: Stage) -> Demonstration:
    result, names, settings = stage.result, stage.pair, stage.project.view.algorithm or Algorithm()
    if settings.name not in ALGORITHMS:
        hint = suggestion(settings.name, ALGORITHMS) or f" Use {', '.join(ALGORITHMS)}."
        raise InputError(f"'{settings.name}' is not an algorithm.{hint}", "view.algorithm.name")
    method, columns = ALGORITHMS[settings.name], [result.peak.names.index(name) for name in names]
    start = start_of(result, settings, columns)
    walk = method.run(result, start, settings)
    x, y = walk.path[:, columns].T
    marks: list[Mark] = [Curve(x, y, "path", method.path_name)]
    marks.append(Points(x[-200:], y[-200:], "path", symbol="dot" if x.size < 60 else "small"))
    if walk.failed:
        marks.append(Points(x[-1:], y[-1:], "vermilion", "failed here", "square"))

    def move(project: Project, *place: float) -> Project:
        moved = (project.view.algorithm or settings).replace(
            start=dict(zip(names, place, strict=True))
        )
        return project.with_view(algorithm=moved)

    handles = [Handle("Drag the start", move, "path", *start[columns].tolist())]
    reach = {}
    for name, values in zip(names, (x, y), strict=True):
        each = result.marginals[name]
        # Leave room to drag the start to where things go wrong, and follow a wild step only so far.
        room = max(2 * abs(values[0] - each.mode), 8 * each.width)
        near = np.clip(values, each.mode - room, each.mode + room)
        wide = np.clip([each.mode - 7 * each.width, each.mode + 7 * each.width], *each.bounds)
        reach[name] = [*wide.tolist(), float(near.min()), float(near.max())]
    return Demonstration(walk, marks, handles, reach, _iterates(stage, walk, columns))


def _iterates(stage: Stage, walk: Walk, columns: list[int]) -> Sheet:
    symbols = [symbol_of(name) for name in stage.pair]
    places = [last_place(stage.result.marginals[name].width, 3) for name in stage.pair]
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
