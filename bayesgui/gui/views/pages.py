"""The pages of plots, in the order of their tabs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from bayesgui.gui.figure import Figure
from bayesgui.gui.views.corner import corner_page
from bayesgui.gui.views.evidence import evidence_page
from bayesgui.gui.views.limits import limits_page
from bayesgui.gui.views.marginal import intervals_page
from bayesgui.gui.views.posterior import posterior_page
from bayesgui.gui.views.priors import priors_page
from bayesgui.gui.views.scan import scan_page
from bayesgui.gui.views.stage import Stage
from bayesgui.inference.limits.scan import scannable
from bayesgui.model.counting import counting_of
from bayesgui.model.project import Project


@dataclass(frozen=True)
class Page:
    title: str
    tip: str
    draw: Callable[[Stage], Iterator[Figure]]
    # What the pickers beside the tabs choose.
    subject: Literal["pair", "quantity", "parameter", ""] = ""
    applies: Callable[[Project], bool] = lambda project: True
    # It solves other projects, so it waits for the final result rather than a rough one.
    slow: bool = False


PAGES = {
    "posterior": Page(
        "Posterior", "The joint posterior, its marginals and the data", posterior_page, "pair"
    ),
    "intervals": Page("Intervals", "One quantity, and its intervals", intervals_page, "quantity"),
    "priors": Page(
        "Priors", "Does the answer survive a change of prior?", priors_page, "parameter", slow=True
    ),
    "corner": Page(
        "Corner",
        "Every pair, and their correlations",
        corner_page,
        applies=lambda p: 2 < len(p.free) <= 16,
    ),
    "odds": Page(
        "Odds",
        "Is it there at all? The evidence against a fixed value",
        evidence_page,
        "parameter",
        slow=True,
    ),
    "limits": Page(
        "Limits",
        "Every method's limit, the expected bands, and coverage",
        limits_page,
        applies=lambda project: counting_of(project) is not None,
    ),
    "scan": Page(
        "Scan",
        "The limit as a function of a fixed parameter",
        scan_page,
        "quantity",
        lambda project: bool(scannable(project)),
        slow=True,
    ),
}


def page_name(project: Project) -> str:
    name = project.view.page
    return name if name in PAGES and PAGES[name].applies(project) else "posterior"


def figures(stage: Stage) -> Iterator[Figure]:
    """The current page, perhaps as several ever better pictures."""
    for figure in PAGES[page_name(stage.project)].draw(stage):
        yield alone(figure, stage.project.view.only)


def alone(figure: Figure, name: str) -> Figure:
    """Only the plot `name`, with the axis titles that it shared with its neighbours."""
    axes = {a.key: a for plot in figure.plots for a in (plot.x, plot.y) if a.key and a.title}
    for plot in (plot for plot in figure.plots if plot.name == name):
        x, y = axes.get(plot.x.key, plot.x), axes.get(plot.y.key, plot.y)
        single = replace(plot, x=x, y=y, cell=(0, 0, 1, 1), turned=False)
        return replace(figure, plots=[single], rows=(1,), columns=(1,), tight=False)
    return figure
