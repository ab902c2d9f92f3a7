"""All the data, with the part to fit chosen by dragging; each data set's part; its residuals."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bayesgui.figures.context import ViewContext
from bayesgui.figures.figure import Figure, Plot
from bayesgui.figures.plots.data import data_plot, is_one_datum
from bayesgui.figures.plots.folding import folding
from bayesgui.figures.plots.labelled import groups_of
from bayesgui.figures.plots.observed import is_fitted, keyed
from bayesgui.figures.plots.overview import overview_plot, selectable
from bayesgui.figures.plots.residuals import chance_text, misfit_text, residual_plot
from bayesgui.inference.result import Result
from bayesgui.inference.summaries.goodness import SUSPECT, goodness
from bayesgui.model.datasets import focus_of
from bayesgui.model.errors import InputError
from bayesgui.model.project import Project

_HINT = "Drag across a line to fit it; drag with the right button to mask; turn the wheel to zoom."
_DRAG_HINT = " Drag across it to fit a part, or with the right button to mask."
_MOST_SHOWN = 12
_OVERVIEW, _FIT, _RESIDUALS = 1.15, 1.4, 0.5  # their shares of the height


def spectrum_page(context: ViewContext) -> Iterator[Figure]:
    """The whole of the data is drawn even where the fit fails, so that it can be mended."""
    result, project = context.outcome, context.project
    if not isinstance(result, Result) or (result.data.y.size < 2 and not project.datasets):
        yield Figure([overview_plot(context)], hint=_HINT)
    elif project.datasets:
        yield _several(context)
    else:
        whole = _has_range(context, "")
        plots = [overview_plot(context)] if whole else []
        plots += _fit_and_residuals(context, "", whole, 0)
        fit = goodness(context.fit)
        note = f"Misfit {misfit_text(fit)}" if fit else ""
        if fit and context.term().data.events is not None:
            note += " The bins are for the plot and this test alone."
        rows = [_OVERVIEW] * whole + [_FIT, _RESIDUALS]
        yield Figure(plots, rows, note=note, hint=_HINT * whole)


def _has_range(context: ViewContext, name: str) -> bool:
    """Rows that are drawn at their labels have none to drag, unless one is set already."""
    data = context.project.all_data[name]
    with suppress(InputError):
        groups = groups_of(context.term(name))
        return not (groups and groups.on_axis) or bool(data.range or data.exclude)
    return True


def _several(context: ViewContext) -> Figure:
    """A grid, under the whole of the focused data set if there is room for that."""
    project, focus = context.project, focus_of(context.project)
    every = list(project.datasets)
    first = every.index(focus) // _MOST_SHOWN * _MOST_SHOWN
    names = every[first : first + _MOST_SHOWN]
    across = len(names) if len(names) < 4 else math.ceil(math.sqrt(len(names)))
    down = math.ceil(len(names) / across)
    data = project.datasets[focus].data
    overview = (
        down < 3 and bool(data.values.rows > 1 or data.simulation) and _has_range(context, focus)
    )
    plots = []
    with suppress(InputError):  # it is switched off, or else there would be no result
        plots = [replace(overview_plot(context), cell=(0, 0, 1, across))] if overview else []
    overview = bool(plots)
    for index, name in enumerate(names):
        row, column = divmod(index, across)
        pair = _fit_and_residuals(context, name, overview + 2 * row, column, across)
        for plot in pair:
            # Each title is given once, at the edge of the grid.
            inner_x = down > 1 and index + across < len(names)
            x = replace(plot.x, title="") if inner_x else plot.x
            quiet = (down > 1 and plot is not pair[0]) or (column and across > 2)
            y = replace(plot.y, title="") if quiet else plot.y
            click = None if name == focus else partial(_with_focus, name)
            plots.append(replace(plot, x=x, y=y, click=click))
    fit = goodness(context.fit)
    note = f"Together, the misfit is {misfit_text(fit)}" if fit else ""
    if len(names) < len(every):
        note += f" These are data sets {first + 1} to {first + len(names)} of {len(every)}."
    hint = "Click a plot to edit its data set." + _DRAG_HINT * any(plot.select for plot in plots)
    rows = [_OVERVIEW * 0.75] * overview + [_FIT, _RESIDUALS] * down
    return Figure(plots, rows, [1] * across, note.strip(), hint, tight=down > 1)


def _fit_and_residuals(
    context: ViewContext, name: str, row: int, column: int, across: int = 1
) -> list[Plot]:
    part = replace(data_plot(context, context.shows("components"), name), name=keyed("data", name))
    term = context.term(name) if part.x.key else None  # a blank plot has no axes
    if not term or is_one_datum(term) or term.formulas.inputs & context.project.idle:
        return [replace(part, cell=(row, column, 2, 1))]
    below = replace(residual_plot(context, term, part.x), cell=(row + 1, column, 1, 1))
    if name and (fit := goodness(context.fit, term)):
        usual = "" if across > 2 else f" for {fit.expected:.0f} ± {fit.sd:.0f}"
        bad = fit.p_value < SUSPECT and is_fitted(context.project, name)
        text = f"misfit {fit.statistic:.0f}{usual}, " * (across < 4) + chance_text(fit)
        part = replace(part, remark=(text, "vermilion" if bad else "muted"))
    part = replace(part, x=replace(part.x, title="", ticks=False), cell=(row, column, 1, 1))
    return [part if part.x.labels or folding(context, term) else selectable(part, name), below]


def _with_focus(name: str, project: Project, *_: float) -> Project:
    return project.with_view(dataset=name)
