"""Every pair of some parameters, with the correlation matrix above the diagonal."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bayesgui.figures.context import ViewContext
from bayesgui.figures.figure import Area, Axis, Figure, Mark, Plot, Text
from bayesgui.figures.plots.joint import joint_plot
from bayesgui.figures.plots.marginal import marginal_plot
from bayesgui.inference.summaries.joint import correlations_among
from bayesgui.model.project import Project
from bayesgui.report.numbers import rounded
from bayesgui.report.outline import outline

_BLANK = Axis("", (0, 1), ticks=False)
LEAST_SHOWN, USUALLY_SHOWN, MOST_SHOWN = 2, 6, 16
_WITH_ELEMENTS = 4  # so few scalars leave room for elements of a vector


def corner_of(project: Project) -> list[str]:
    """Those that were chosen; or all, if they fit; or else those that matter most."""
    every = outline(project).parameters
    chosen = [name for name in dict.fromkeys(project.view.corner) if name in every]
    if len(chosen) >= LEAST_SHOWN:
        return chosen[:MOST_SHOWN]
    count = len(outline(project).free_scalars)
    if count == len(every) <= MOST_SHOWN:
        return project.free
    if len(every) <= USUALLY_SHOWN:
        return every
    return every[: min(max(count, _WITH_ELEMENTS), USUALLY_SHOWN)]


def corner_page(context: ViewContext) -> Iterator[Figure]:
    names, plots = corner_of(context.project), []
    axes = [context.axis(name) for name in names]
    matrix, last = correlations_among(context.result, names), len(names) - 1

    def along(column: int, labelled: bool) -> Axis:
        axis = replace(axes[column], ticks=labelled and last < 7)
        return replace(axis, title=axis.title if labelled else "")

    for row, name in enumerate(names):
        own = marginal_plot(context, name, along(row, row == last))
        height = replace(own.y, title="")
        plots.append(
            replace(own, y=height, cell=(row, row, 1, 1), click=partial(_enlarged, (name,)))
        )
        for column in range(row):
            click, rho = partial(_enlarged, (names[column], name)), matrix[row, column]
            joint = joint_plot(
                context, along(column, row == last), along(row, column == 0), plain=True
            )
            plots.append(
                replace(
                    joint, name=f"{names[column]}-{name}", cell=(row, column, 1, 1), click=click
                )
            )
            shade = Area(
                [0, 1],
                0,
                [1, 1],
                "green" if rho > 0 else "orange",
                opacity=0.5 * min(abs(rho), 1) if rho == rho else 0,
            )
            marks: list[Mark] = [shade, Text(0.5, 0.5, rounded(rho, -2 if last < 9 else -1), "ink")]
            plots.append(
                Plot(
                    f"ρ {names[column]}-{name}",
                    _BLANK,
                    _BLANK,
                    marks,
                    (column, row, 1, 1),
                    click=click,
                )
            )
    shares = [1] * len(names)
    note = "The numbers are the posterior's correlations. Click a panel to enlarge it."
    yield Figure(plots, shares, shares, note, tight=True)


def _enlarged(names: tuple[str, ...], project: Project, *_: float) -> Project:
    if len(names) == 1:
        return project.with_view(page="intervals", quantity=names[0], between=None)
    return project.with_view(page="posterior", pair=names)
