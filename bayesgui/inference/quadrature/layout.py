"""The first panels along an axis: at the breaks, along the landmarks and about the modes."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from bayesgui.inference.coordinates import TOO_SHARP, Centre, Space
from bayesgui.inference.quadrature.breaks import Breaks
from bayesgui.inference.quadrature.panels import Panels
from bayesgui.inference.tails import FAR_CUT, End
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array

SPAN, THIN_SPAN = 4, 12  # a mode's panels are at most so many sds wide, and so many conditional sds
ABOUT_MODE = np.array([-0.5, 0.5, -1.5, 1.5])  # their edges, in such widths
BESIDE_MODE = np.arange(-2, 2)  # or the breaks that serve, where the density is level between them
EVEN_PANELS = {1: 128, 2: 24, 3: 12}  # by dimension: along an axis with breaks, or with many modes
FEW_PANELS = 4  # serve for many modes, where another axis has the landmarks
LANDMARKS_IN_PANEL, STRETCH_GAP = 5, 4  # a gap so many times those beside it parts two stretches
TAIL_GRADING = 4  # the ratio of distances across one panel in a heavy tail


def first_panels(
    space: Space,
    centres: Sequence[Centre],
    varied: Sequence[int],
    breaks: Mapping[int, Breaks],
    landmarks: Mapping[int, Array],
    heavy_ends: set[End],
) -> list[Panels]:
    axes, even = [], EVEN_PANELS[len(varied)]
    for k in varied:
        coordinate, own = space.coordinates[k], breaks.get(k, Breaks())
        bounds, places = np.array(coordinate.bounds), own.places
        tops, log_slopes = coordinate.place(np.array([centre.u[k] for centre in centres]))
        spans = np.exp(log_slopes) * [
            min(SPAN * centre.sd[k], THIN_SPAN * centre.conditional_sd[k]) for centre in centres
        ]
        edges = np.append(places[:: places.size // even + 1], places[-1:])
        if len(landmarks.get(k, ())) > 1:
            along = _along(landmarks[k])
            # A slanted break gives landmarks to every axis that it crosses, and needs none of them.
            along = along[:: 1 + own.slanted * (along.size // even)]
            edges = np.append(edges, _snapped(along, own))
        elif (np.abs(tops - tops[0]) > spans + spans[0]).sum() > 1:
            # Among many modes, more may hide in the valleys.
            low, high = np.where(np.isfinite(bounds), bounds, (tops.min(), tops.max()))
            count = FEW_PANELS if landmarks else even
            edges = np.append(edges, _snapped(np.linspace(low, high, count + 1), own))
        if edges.size:
            edges = np.append(edges, bounds[np.isfinite(bounds)])
        edges = _about_modes(edges, tops, spans, bounds)
        if own.level:
            beside = places.take(places.searchsorted(tops)[:, None] + BESIDE_MODE, mode="clip")
            edges = np.r_[edges[np.isin(edges, places)], beside.ravel(), edges.min(), edges.max()]
        edges = np.clip(edges, *bounds)
        for side in (side for side in (0, 1) if (k, side) in heavy_ends):
            factors = TAIL_GRADING ** np.arange(math.log(FAR_CUT, TAIL_GRADING) + 1)
            u = np.array([coordinate.reach(side, factor, centres[0].sd[k]) for factor in factors])
            edges = np.append(
                edges[edges != bounds[side]], coordinate.place(centres[0].u[k] + u)[0]
            )
        if (edges := np.unique(edges[np.isfinite(edges)])).size < 2:
            raise InputError(TOO_SHARP, "model")
        axes.append(Panels(edges, own))
    return axes


def _about_modes(edges: Array, tops: Array, spans: Array, bounds: Array) -> Array:
    """With more, wherever a mode has none near. One that is near a bound goes onto it."""
    for top, span in zip(tops.tolist(), spans.tolist(), strict=True):
        for edge in np.clip(top + span * ABOUT_MODE, *bounds):
            if (near := np.abs(bounds - edge) < span / 2).any():
                edges = np.append(edges, bounds[near])
            elif not (np.abs(edges - edge) < span / 2).any():
                edges = np.append(edges, edge)
    return edges


def _along(landmarks: Array) -> Array:
    """Edges that take in each stretch of landmarks, a few to a panel."""
    gaps = np.diff(landmarks)
    padded = np.pad(gaps, 2, constant_values=np.inf)
    widest = np.maximum(padded[:-1], padded[1:])  # of each two gaps
    parted = np.flatnonzero(gaps > STRETCH_GAP * np.minimum(widest[:-3], widest[3:])) + 1
    edges = []
    for stretch in np.split(landmarks, parted):
        if stretch.size > 1:
            stretch = np.pad(stretch, 1, "reflect", reflect_type="odd")
        count = -(-(stretch.size - 1) // LANDMARKS_IN_PANEL)
        edges.append(stretch[np.linspace(0, stretch.size - 1, count + 1).round().astype(int)])
    return np.concatenate(edges)


def _snapped(edges: Array, breaks: Breaks) -> Array:
    """Each moved to a break, if there is one nearer than the next edge."""
    if not breaks.places.size or edges.size < 2:
        return edges
    nearest = breaks.places[breaks.nearest(edges)]
    near = np.abs(nearest - edges) < np.abs(np.gradient(edges)) / 2
    return np.where(near | breaks.level, nearest, edges)
