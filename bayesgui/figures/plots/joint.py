"""The joint posterior of two parameters."""

import numpy as np

from bayesgui.figures.context import ViewContext
from bayesgui.figures.figure import (
    Area,
    Axis,
    Curve,
    Handle,
    Image,
    Mark,
    Move,
    Plot,
    Points,
    Rule,
    Text,
)
from bayesgui.inference.summaries.approximation import misjudged
from bayesgui.inference.summaries.joint import ellipse, plane
from bayesgui.model.formula.expression import Array
from bayesgui.model.project import Project
from bayesgui.report.numbers import percent
from bayesgui.report.tables import peak_tells

PROBABILITIES = {"68%": 0.683, "95%": 0.954, "99.7%": 0.997}
HEIGHTS = (0.9, 0.7, 0.5, 0.3, 0.1)  # of the maximum, as Sivia draws them
ONE_SIGMA = 0.3935  # the probability in a 1σ ellipse
PIXELS = 100


def joint_plot(context: ViewContext, x: Axis, y: Axis, plain: bool = False) -> Plot:
    """`plain` leaves out the labels and the quadratic approximation."""
    result = context.result
    peak = result.peak
    i, j = peak.names.index(x.key), peak.names.index(y.key)
    surface = context.remember_shown(("plane", i, j), lambda: plane(result, i, j))
    marks: list[Mark] = [Image(surface.image(x.range, y.range, PIXELS // (2 if plain else 1)))]
    # Among several modes, a label would hide the contour that it belongs to.
    bare = plain or context.is_scattered
    if context.shows("heights"):
        levels = {f"{height:g}": surface.level_at(height) for height in HEIGHTS}
        legend = "fraction of the maximum"
    else:
        wanted = list(PROBABILITIES.items())[: 2 if bare or result.monte_carlo else 3]
        levels = {text: surface.level_holding(probability) for text, probability in wanted}
        legend = "68% and 95% contours" if bare else "probability inside"
    for side, sign in enumerate((-1, 1)):
        # Where the view reaches past a bound, grey out what the prior forbids.
        if sign * x.range[side] > sign * (bound := result.marginals[x.key].bounds[side]):
            marks.append(
                Area([bound, x.range[side]], y.range[0], [y.range[1]] * 2, "faint", "out of bounds")
            )
        if sign * y.range[side] > sign * (bound := result.marginals[y.key].bounds[side]):
            marks.append(Area(x.range, bound, [y.range[side]] * 2, "faint", "out of bounds"))
    labels: list[Text] = []
    for text, level in levels.items():
        line = surface.contour(level)
        marks.append(Curve(*line, "contour", legend))
        labels += [] if bare else _contour_label(*line, text, x, y, labels)
    for pin in (g for g in context.pinned if {x.key, y.key} <= set(g.peak.names)):
        pinned = plane(pin, pin.peak.names.index(x.key), pin.peak.names.index(y.key))
        marks.append(Curve(*pinned.contour(pinned.level_holding(0.683)), "pinned", "pinned"))
    if not plain and peak_tells(result):
        far_off = not {x.key, y.key}.isdisjoint(misjudged(result))
        name = "1σ by curvature: a poor guide" if far_off else "1σ covariance ellipse"
        rings = {name: [ONE_SIGMA] * context.shows("ellipse")}
        rings["Gaussian approximation"] = [*PROBABILITIES.values()] * context.shows("gaussian")
        for label, probabilities in rings.items():
            for ring in filter(None, (ellipse(peak, i, j, p) for p in probabilities)):
                marks.append(Curve(*ring, "approximation", label))
        marks.append(Points([peak.point[i]], [peak.point[j]], "deep", "maximum", "diamond"))
    for rank, mode in enumerate(context.marked_modes, 1):
        at_x, at_y = mode.estimates[x.key][0], mode.estimates[y.key][0]
        marks.append(Points([at_x], [at_y], "deep", "" if plain else "modes", "ring"))
        labels += (
            []
            if plain
            else [Text(at_x, at_y, str(rank), "deep", (-0.5, -0.2), boxed=True, bold=True)]
        )
    true_x, true_y = context.truth(x.key), context.truth(y.key)
    if true_x is not None and true_y is not None:
        marks.append(Points([true_x], [true_y], "truth", "truth", "cross"))

    def readout(at_x: float, at_y: float) -> str:
        return f"on the contour that holds {percent(round(surface.holding(at_x, at_y), 3))}"

    return Plot("joint", x, y, [*marks, *labels], readout=readout)


def slice_point(context: ViewContext) -> Array:
    """Where the conditional curves cut: the maximum, unless a slice has been dragged."""
    peak, slices = context.result.peak, context.project.view.slices
    pairs = zip(peak.names, peak.point, strict=True)
    return np.array(
        [slices.get(name, value) if name in context.pair else value for name, value in pairs]
    )


def slice_controls(context: ViewContext) -> tuple[list[Mark], list[Handle]]:
    names, point = context.pair, slice_point(context)
    x, y = (float(point[context.result.peak.names.index(name)]) for name in names)

    def mover(*axes: int) -> Move:
        def move(project: Project, *place: float) -> Project:
            return project.with_view(
                slices=project.view.slices | {names[k]: place[k] for k in axes}
            )

        return move

    tip = "Drag to move the conditional slice"
    return [Rule("slice", x=x), Rule("slice", y=y)], [
        Handle(tip, mover(0), "slice", x=x),
        Handle(tip, mover(1), "slice", y=y),
        Handle(tip, mover(0, 1), "slice", x, y),
    ]


def _contour_label(
    xs: Array, ys: Array, text: str, x: Axis, y: Axis, earlier: list[Text]
) -> list[Text]:
    """At the contour's far end, where its neighbours leave the most room."""

    def relative(a: Array | float, b: Array | float) -> Array:
        return np.array([(a - x.range[0]) / np.ptp(x.range), (b - y.range[0]) / np.ptp(y.range)]).T

    points = relative(xs, ys)
    usable = (np.abs(points - 0.5) < 0.46).all(axis=1)
    for other in earlier:
        usable &= (np.abs(points - relative(other.x, other.y)) > (0.13, 0.06)).any(axis=1)
    # A contour smaller than its label would be hidden by it.
    if not usable.any() or np.ptp(points[usable], axis=0).max() < 0.07:
        return []
    offsets = points - points[usable].mean(axis=0)
    slant = -1 if np.nansum(offsets[:, 0] * offsets[:, 1]) < 0 else 1
    best = int(np.argmax(np.where(usable, offsets[:, 1] + slant * offsets[:, 0], -np.inf)))
    return [Text(xs[best], ys[best], text, "contour", boxed=True)]
