"""The pages of plots, in the order of their tabs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from bayesgui.figures.context import ViewContext
from bayesgui.figures.figure import Figure
from bayesgui.figures.pages.compare import compare_page
from bayesgui.figures.pages.corner import corner_page
from bayesgui.figures.pages.evidence import evidence_page
from bayesgui.figures.pages.forest import forest_page, forests
from bayesgui.figures.pages.fourier import fourier_page
from bayesgui.figures.pages.hypotheses import hypotheses_page
from bayesgui.figures.pages.limits import limits_page
from bayesgui.figures.pages.posterior import posterior_page
from bayesgui.figures.pages.priors import priors_page
from bayesgui.figures.pages.rivals import rivals_page
from bayesgui.figures.pages.scan import scan_page
from bayesgui.figures.pages.spectrum import spectrum_page
from bayesgui.figures.plots.datum import datum_page
from bayesgui.figures.plots.marginal import intervals_page
from bayesgui.inference.result import Result
from bayesgui.model.counting import counting_of
from bayesgui.model.errors import InputError, suggestion
from bayesgui.model.project import Project
from bayesgui.report.modes import mode_title
from bayesgui.report.outline import outline
from bayesgui.studies.scan import scannable


@dataclass(frozen=True)
class Page:
    title: str
    tip: str
    draw: Callable[[ViewContext], Iterator[Figure]]
    # What the pickers beside the tabs choose.
    subject: Literal["pair", "quantity", "parameter", "vector", ""] = ""
    applies: Callable[[Project], bool] = lambda project: bool(project.free)
    # It solves other projects, so it waits for the final result rather than a rough one.
    slow: bool = False
    # It has something to show for a project with nothing to solve.
    standalone: bool = False
    # It can show one mode, or the terms in order.
    by_mode: bool = False


def _has_many_data(project: Project) -> bool:
    every = project.all_data.values()
    simulated = bool(project.free) and any(data.simulation for data in every)
    return simulated or bool(project.datasets) or any(data.values.rows > 1 for data in every)


def _has_scalar(project: Project) -> bool:
    return bool(outline(project).free_scalars)


def _without_model(
    name: str, title: str, tip: str, draw: Callable[[ViewContext], Iterator[Figure]]
) -> Page:
    return Page(
        title, tip, draw, applies=lambda p: not p.has_model and p.view.page == name, standalone=True
    )


PAGES = {
    "posterior": Page(
        "Posterior",
        "The joint posterior, its marginals and the data",
        posterior_page,
        "pair",
        by_mode=True,
    ),
    "forest": Page(
        "Forest",
        "A vector's elements, or many nuisance parameters, row by row",
        forest_page,
        "vector",
        lambda project: bool(forests(project)),
        by_mode=True,
    ),
    "data": Page(
        "Data",
        "All the data, the range to fit, and the residuals",
        spectrum_page,
        applies=_has_many_data,
        by_mode=True,
    ),
    "intervals": Page(
        "Intervals", "One quantity, and its intervals", intervals_page, "quantity", by_mode=True
    ),
    "priors": Page(
        "Priors",
        "Does the answer survive a change of prior?",
        priors_page,
        "parameter",
        _has_scalar,
        slow=True,
    ),
    "corner": Page(
        "Corner",
        "Every pair, and their correlations",
        corner_page,
        applies=lambda p: len(outline(p).parameters) > 2,
        by_mode=True,
    ),
    "odds": Page(
        "Odds",
        "Is it there at all? The evidence against a fixed value",
        evidence_page,
        "parameter",
        _has_scalar,
        slow=True,
    ),
    "rivals": Page(
        "Rivals",
        "This model against those that you have kept",
        rivals_page,
        applies=lambda project: bool(project.rivals),
        slow=True,
        standalone=True,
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
        lambda project: bool(project.free and scannable(project)),
        slow=True,
    ),
    "compare": Page(
        "Compare",
        "Variants of this project",
        compare_page,
        "quantity",
        lambda p: bool(p.view.variants),
        slow=True,
    ),
    "datum": Page(
        "Datum",
        "The distribution of one datum",
        datum_page,
        applies=lambda p: p.has_model and (not p.free or p.view.page == "datum"),
        standalone=True,
    ),
    "hypotheses": _without_model(
        "hypotheses", "Two hypotheses", "Bayes' theorem for a theory and its rival", hypotheses_page
    ),
    "fourier": _without_model("fourier", "Fourier", "The phaseless Fourier problem", fourier_page),
}


def page_name(project: Project) -> str:
    name = project.view.page
    candidates = [name, *PAGES] if name in PAGES else PAGES
    return next((each for each in candidates if PAGES[each].applies(project)), "posterior")


def misnamed_page(project: Project) -> InputError | None:
    """Not refused on loading, since a saved project may hold any name and must still open."""
    if (name := project.view.page) in PAGES:
        return None
    hint = suggestion(name, PAGES) or f" Use {', '.join(PAGES)}."
    return InputError(f"there is no page '{name}'.{hint}", "view.page")


def figures(context: ViewContext) -> Iterator[Figure]:
    """The current page, as far as its study has come."""
    doubts = context.outcome.doubts if isinstance(context.outcome, Result) else ()
    for figure in PAGES[page_name(context.project)].draw(context):
        if any(doubt.kind == "not-converged" for doubt in doubts):
            figure = replace(figure, caption=figure.caption or "not converged")
        if part := _part_shown(context):
            figure = replace(figure, caption=", ".join(filter(None, (part, figure.caption))))
        figure = replace(figure, progress=figure.progress * context.progress)
        yield alone(figure, context.project.view.only)


def _part_shown(context: ViewContext) -> str:
    if not (modes := context.modes):
        return ""
    if context.mode:
        return mode_title(modes, context.mode)
    return "terms in order" if context.is_folded and modes.symmetries.swaps else ""


def alone(figure: Figure, name: str) -> Figure:
    """Only the plot `name`, with the axis titles that it shared with its neighbours."""
    axes = {a.key: a for plot in figure.plots for a in (plot.x, plot.y) if a.key and a.title}
    for plot in (plot for plot in figure.plots if plot.name == name):
        x, y = axes.get(plot.x.key, plot.x), axes.get(plot.y.key, plot.y)
        # Side by side, a column has one title, over its top plot.
        above = (p.title for p in figure.plots if p.cell[:2] == (0, plot.cell[1]))
        title = plot.title or next(above, "")
        single = replace(plot, x=x, y=y, cell=(0, 0, 1, 1), turned=False, title=title)
        return replace(figure, plots=[single], rows=(1,), columns=(1,), tight=False)
    return figure
