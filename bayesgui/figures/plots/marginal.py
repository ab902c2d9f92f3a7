"""One quantity's posterior: its curve, its interval, and what it can be compared with."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesgui.figures.context import ViewContext
from bayesgui.figures.figure import Area, Axis, Curve, Figure, Handle, Mark, Move, Plot, Rule, Text
from bayesgui.inference.result import Result
from bayesgui.inference.summaries.distribution import Distribution, Span
from bayesgui.inference.summaries.slices import change_of_variable, gaussian_approximation
from bayesgui.model.errors import InputError
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.project import Project
from bayesgui.model.sections import INTERVAL_KINDS
from bayesgui.report.numbers import chance, last_place, pattern, percent, significant
from bayesgui.report.rounding import (
    between_text,
    has_error_bar,
    interval_text,
    moment_texts,
    place_of,
    value_text,
)
from bayesgui.report.sheet import Sheet
from bayesgui.report.statement import interval_name, quoted_interval
from bayesgui.report.tables import peak_tells
from bayesgui.studies.profile import has_profile, profile_likelihood

HEADROOM = 1.08
MODE_REACH = 5  # sds
LABEL_ROOM = 0.12  # of the axis


def density_curve(each: Distribution, span: Span, top: float, role: str, label: str = "") -> Curve:
    x, density = each.outline(span)
    return Curve(x, density / top, role, label)


def _traced(context: ViewContext, name: str, span: Span, top: float, label: str) -> Curve:
    """With points of its own for each mode, which may be far narrower than the plot."""
    each = context.result.marginals[name]
    places = [mode.estimates[name] for mode in context.marked_modes if name in mode.estimates]
    outlines = [each.outline(span)]
    for mean, sd in places:
        near = max(mean - MODE_REACH * sd, span[0]), min(mean + MODE_REACH * sd, span[1])
        outlines += [each.outline(near, 40)] if near[0] < near[1] else []
    x, density = np.hstack(outlines)
    return Curve(np.sort(x), density[x.argsort()] / top, "posterior", label)


def _mode_labels(context: ViewContext, name: str, axis: Axis, top: float) -> list[Mark]:
    """The probability of each narrow mode, of which its height says little."""
    if not (context.modes and context.marked_modes and name in context.modes.telling):
        return []
    each, (low, high) = context.result.marginals[name], axis.range
    labels: list[Text] = []
    for mode in context.marked_modes:
        (mean, sd), room = mode.estimates[name], LABEL_ROOM * (high - low)
        if 2 * MODE_REACH * sd < room and all(abs(mean - other.x) > room for other in labels):
            height = np.clip(each.density_at(np.array(mean)) / top, 0.08, 0.95)
            anchor = (float(mean > (low + high) / 2), 0.5)
            text = chance(mode.probability)
            labels.append(Text(mean, float(height), text, "deep", anchor, along=True))
    return [*labels]


def shaded(
    each: Distribution, pieces: list[Span], span: Span, top: float, role: str, label: str
) -> list[Mark]:
    clipped = [(max(low, span[0]), min(high, span[1])) for low, high in pieces]
    outlines = [each.outline(piece, 40) for piece in clipped if piece[0] < piece[1]]
    return [Area(x, 0, density / top, role, label) for x, density in outlines]


def profile_curve(
    context: ViewContext, result: Result, name: str, axis: Axis, height: float
) -> Curve:
    low, high = np.clip(axis.range, *result.marginals[name].bounds).tolist()
    x = np.linspace(low, high, 91)
    profile = context.remember(
        (result, name, axis.range), lambda: profile_likelihood(result, name, x)
    )
    return Curve(x, height * profile, "profile", "profile likelihood")


def marginal_plot(
    context: ViewContext,
    name: str,
    axis: Axis,
    conditional: Distribution | None = None,
    top: float = 0,
) -> Plot:
    """Heights are relative to the tallest curve, so the axis holds still. Areas stay equal."""
    each, report = context.result.marginals[name], context.project.report
    pinned = [pin.marginals[name] for pin in context.pinned if name in pin.marginals]
    top = max(top, each.top, *(other.top for other in pinned))
    if conditional:
        top = max(top, min(conditional.top, 2.5 * each.top))
    kind, pieces = quoted_interval(context.result, name)
    label = "marginal" if len(context.result.peak.names) > 1 else "posterior"
    marks: list[Mark] = [_traced(context, name, axis.range, top, label)]
    marks += shaded(each, pieces, axis.range, top, "posterior", interval_name(kind, report.level))
    marks += [density_curve(pin, axis.range, top, "pinned", "pinned") for pin in pinned]
    if context.shows("gaussian") and peak_tells(context.result):
        x = np.linspace(*axis.range, 120)
        marks.append(
            Curve(
                x,
                gaussian_approximation(context.result, name, x) / top,
                "approximation",
                "Gaussian approximation",
            )
        )
    if context.shows("profile") and context.is_whole and has_profile(context.result):
        marks.append(profile_curve(context, context.result, name, axis, each.top / top))
    marks += _mode_labels(context, name, axis, top)
    floor = 0.0
    if conditional:
        floor = -0.4
        marks.append(density_curve(conditional, axis.range, top, "conditional", "conditional"))
        marks.append(Rule("faint", y=0))
        marks += _error_bar(each, axis, -0.13, "interval")
        marks += _error_bar(conditional, axis, -0.28, "conditional interval")
    if (truth := context.truth(name)) is not None:
        marks.append(
            Curve([truth, truth], [0, HEADROOM], "truth", "truth" if label == "posterior" else "")
        )

    def readout(x: float, _: float) -> str:
        return f"P({symbol_of(name)} < this) = {significant(each.probability(-np.inf, x))}"

    height = Axis(f"p({symbol_of(name)} | data)", (floor, HEADROOM), ticks=False)
    return Plot(name, axis, height, marks, readout=readout)


def intervals_page(context: ViewContext) -> Iterator[Figure]:
    name, report = context.quantity, context.project.report
    each, axis = context.result.marginals[name], context.axis(context.quantity)
    plot = marginal_plot(context, name, axis)
    marks = list(plot.marks)
    _, pieces = quoted_interval(context.result, name)
    low, high = context.project.view.between or (pieces[0][0], pieces[-1][1])
    if not low <= high:
        raise InputError("must run from low to high.", "view.between")
    top = max([each.top, *(g.marginals[name].top for g in context.pinned if name in g.marginals)])
    if context.project.view.between:
        marks = [mark for mark in marks if not isinstance(mark, Area)]
        marks += shaded(each, [(low, high)], axis.range, top, "posterior", "dragged interval")
    for role, value in (("mode", each.mode), ("median", each.quantile(0.5)), ("mean", each.mean)):
        if value is not None:
            height = float(each.density_at(np.array(value))) / top
            text = moment_texts(each)[0] if role == "mean" else value_text(each, value)
            marks.append(Curve([value, value], [0, height], role, f"{role} {text}"))
    ends = [min(max(end, axis.range[0]), axis.range[1]) for end in (low, high)]
    marks += [Rule("guide", x=end) for end in ends]
    marks += _in_another_variable(context, name, axis)
    handles = [
        Handle("Drag to read the probability", _end_mover(other), "posterior", x=end)
        for end, other in zip(ends, (high, low), strict=True)
    ]
    note, hint = "", "Drag either end of the interval to read the probability between them."
    if context.project.view.between:
        between = between_text(each, (low, high), symbol_of(name))
        note, hint = f"P({between}) = {percent(each.probability(low, high))}", ""
    plot = replace(plot, marks=marks, handles=handles)
    yield Figure(
        [plot],
        note=note,
        hint=hint,
        table=_intervals_sheet(each, report.level) if context.shows("table") else None,
    )


def _end_mover(other_end: float) -> Move:
    def move(project: Project, x: float, _: float) -> Project:
        return project.with_view(between=(min(x, other_end), max(x, other_end)))

    return move


def _error_bar(each: Distribution, axis: Axis, height: float, role: str) -> list[Mark]:
    low, high = each.quantile(0.1587), each.quantile(0.8413)
    on_right = high + low < sum(axis.range) + 0.3 * (axis.range[1] - axis.range[0])
    # The two labels go on opposite sides, where there is room, so that they never collide.
    if (
        role != "interval"
        and np.interp(low, axis.range, (0, 1)) > 0.25
        and np.interp(high, axis.range, (0, 1)) < 0.8
    ):
        on_right = not on_right
    text = f"σ = {significant(each.sd, 2)}"
    if not has_error_bar(each):
        text = f"68% spans {significant(high - low, 2)}"
    label = Text(high if on_right else low, height, text, role, (1 - on_right, 0.5), along=True)
    # A bar that runs off the plot leaves no room beside it.
    if low < axis.range[0] or high > axis.range[1]:
        middle = float(np.clip([low, high], *axis.range).mean())
        label = replace(label, x=middle, anchor=(0.5, 0.5), boxed=True)
    return [Curve([low, high], [height, height], role), label]


def _in_another_variable(context: ViewContext, name: str, axis: Axis) -> list[Mark]:
    """For a function of one parameter: its prior and its shortest interval, carried across."""
    change = change_of_variable(context.result, name, axis.range)
    if change is None:
        return []
    source = symbol_of(change.source)
    marks: list[Mark] = [
        Curve(change.x, 0.5 * change.prior, "prior", f"prior, as set for {source}")
    ]
    label = f"shortest interval in {source}, carried over"
    return marks + [
        Curve(piece, [1.04, 1.04], "conditional interval", label) for piece in change.shortest
    ]


def _intervals_sheet(each: Distribution, level: float) -> Sheet:
    cells = {
        f"{percent(level)} {kind}": interval_text(each, each.interval(kind, level), kind, level)
        for kind in INTERVAL_KINDS
    }
    if each.curvature_sd:
        place = min(place_of(each), last_place(2 * each.curvature_sd))
        cells["mode ± σ of the curvature"] = pattern(
            "{} ± {}", [each.mode, each.curvature_sd], place
        )
    return Sheet(tuple(cells), (tuple(cells.values()),))
