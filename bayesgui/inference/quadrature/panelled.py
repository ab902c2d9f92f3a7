"""Integration on panels, for a posterior with steps, kinks or several modes.

Each round cuts the panels whose own error counts, and lengthens any axis with mass at its end.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from bayesgui.inference.coordinates import TOO_SHARP, Centre, Space
from bayesgui.inference.quadrature.breaks import Breaks
from bayesgui.inference.quadrature.demand import (
    LAST_CUT,
    MOST_ROUNDS,
    TRUSTED,
    UNFINISHED,
    Demand,
    Integral,
)
from bayesgui.inference.quadrature.mesh import Mesh, exponentiate
from bayesgui.inference.quadrature.panels import GRADING, Panels
from bayesgui.inference.quadrature.tabulation import Tabulation
from bayesgui.inference.tails import FAR_CUT, End
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array

MOST_NODES = 12_000_000
NODE_WORK, PLANE_WORK = 9, 30  # for each round, in multiplications: a node, and one of a plane

# The first mesh.
SPAN, THIN_SPAN = 4, 12  # a mode's panels are at most so many sds wide, and so many conditional sds
ABOUT_MODE = np.array([-0.5, 0.5, -1.5, 1.5])  # their edges, in such widths
EVEN_PANELS = {1: 128, 2: 24, 3: 12}  # by dimension: along an axis with breaks, or with many modes
LANDMARKS_IN_PANEL, STRETCH_GAP = 5, 4  # a gap so many times its neighbour parts two stretches
TAIL_GRADING = 4  # the ratio of distances across one panel in a heavy tail
JITTERS = 48  # points about the modes, from which the density's form is learnt

# Its review.
AIM = 1e-4
LEFT_OUT = 3  # times the depth asked for, since the estimate of what lies beyond an end is generous
WAITING = 1e-3  # of the worst panel's error: a smaller one may be only its echo, and can wait
HOPELESS = 30  # times what is trusted: with such an error, half a round is not worth taking


def on_panels(
    space: Space,
    centres: Sequence[Centre],
    varied: Sequence[int],
    demand: Demand,
    breaks: Mapping[int, Breaks],
    landmarks: Mapping[int, Array],
    allowed: float,
) -> Integral:
    """Over the `varied` parameters, with the others held at the first centre. The mesh has an axis
    for each that is varied. `allowed` is the work, in multiplications."""
    axes = [
        _first_panels(space, centres, k, demand, breaks.get(k), landmarks.get(k), len(varied))
        for k in varied
    ]
    point = np.ravel(space.values(centres[0].u[None]))
    table = Tabulation(space.target, varied, point, _about(space, centres)[:, varied])
    table.simplify(axes)
    complete = True
    while table.price(axes) + _overhead(axes) > allowed:
        # Too much even to begin. A rough answer is owed, and it need not be dear.
        k, axis = max(enumerate(axes), key=lambda pair: pair[1].size)
        if axis.widths.size == 1:
            break
        axes[k] = Panels(np.append(axis.edges[:-1:2], axis.edges[-1]), axis.breaks)
        allowed, complete = allowed / 8 if complete else allowed, False
    values = table(axes, math.inf)
    for _ in range(MOST_ROUNDS):
        assert values is not None
        allowed -= _overhead(axes)
        review = _Review(space, varied, demand, axes, values)
        finer = _affordable(review, table, allowed) if complete else None
        if not finer or (values := table(finer, allowed - _overhead(finer))) is None:
            break
        axes = finer
    error = max(review.error, UNFINISHED * (review.short or not complete))
    return Integral([review.mesh()], error, review.open_ends)


def _overhead(axes: Sequence[Panels]) -> float:
    """The work of one review."""
    nodes = math.prod(axis.size for axis in axes)
    planes = sum(first.size * second.size for first, second in combinations(axes, 2))
    return NODE_WORK * nodes + 2 * PLANE_WORK * planes if nodes <= MOST_NODES else math.inf


def _affordable(review: "_Review", table: Tabulation, allowed: float) -> list[Panels] | None:
    """The next axes: as fine as is wanted, or else as can be paid for. None if the work is over."""
    for tolerated in (1, TRUSTED / 3, TRUSTED):
        finer = review.improved(tolerated)
        if finer == review.axes:
            break
        table.simplify(finer)
        if table.work + table.price(finer) + _overhead(finer) < allowed:
            return finer
        if review.error > HOPELESS * TRUSTED:
            break
    return None


def _about(space: Space, centres: Sequence[Centre]) -> Array:
    """(n, d): values scattered about each mode in turn, and the first mode itself."""
    scatter = np.random.default_rng(0).normal(size=(JITTERS, len(centres[0].u)))
    chosen = [centres[n % len(centres)] for n in range(JITTERS)]
    u = [c.u + 2 * z * c.conditional_sd for c, z in zip(chosen, scatter, strict=True)]
    return np.array(space.values(np.array([*u, centres[0].u]))).T


def _first_panels(
    space: Space,
    centres: Sequence[Centre],
    k: int,
    demand: Demand,
    breaks: Breaks | None,
    landmarks: Array | None,
    d: int,
) -> Panels:
    coordinate, breaks = space.coordinates[k], breaks or Breaks()
    bounds, places = np.array(coordinate.bounds), breaks.places
    tops, log_slopes = coordinate.place(np.array([centre.u[k] for centre in centres]))
    spans = np.exp(log_slopes) * [
        min(SPAN * centre.sd[k], THIN_SPAN * centre.conditional_sd[k]) for centre in centres
    ]
    edges = np.empty(0)
    if places.size:
        edges = np.append(places[:: -(-places.size // EVEN_PANELS[d])], places[-1])
    if landmarks is not None and landmarks.size > 1:
        edges = np.append(edges, _snapped(_along(landmarks), breaks))
    elif (np.abs(tops - tops[0]) > spans + spans[0]).sum() > 1:
        # Among many modes, more may hide in the valleys.
        ends = np.where(np.isfinite(bounds), bounds, (tops.min(), tops.max()))
        edges = np.append(edges, _snapped(np.linspace(*ends, EVEN_PANELS[d] + 1), breaks))
    if edges.size:
        edges = np.append(edges, bounds[np.isfinite(bounds)])
    for top, span in zip(tops.tolist(), spans.tolist(), strict=True):
        for edge in np.clip(top + span * ABOUT_MODE, *bounds):
            edge = (
                bounds[np.abs(bounds - edge).argmin()]
                if min(abs(bounds - edge)) < span / 2
                else edge
            )
            if edge in bounds or not (np.abs(edges - edge) < span / 2).any():
                edges = np.append(edges, edge)
    if breaks.level:
        beside = np.clip(places.searchsorted(tops)[:, None] + np.arange(-2, 2), 0, places.size - 1)
        outer = [edges.min(), edges.max()]
        edges = np.concatenate([edges[np.isin(edges, places)], places[beside].ravel(), outer])
    edges = np.clip(edges, *bounds)
    for side in (0, 1):
        if (k, side) in demand.heavy_ends:
            factors = TAIL_GRADING ** np.arange(math.log(FAR_CUT, TAIL_GRADING) + 1)
            u = [coordinate.reach(side, factor, centres[0].sd[k]) for factor in factors]
            graded = coordinate.place(centres[0].u[k] + np.array(u))[0]
            edges = np.append(edges[edges != bounds[side]], graded)
    if (edges := np.unique(edges)).size < 2:
        raise InputError(TOO_SHARP, "model")
    return Panels(edges, breaks)


def _along(landmarks: Array) -> Array:
    """Edges that take in each stretch of landmarks, a few to a panel."""
    gaps = np.diff(landmarks)
    beside = np.pad(gaps, 1, constant_values=np.inf)
    parted = np.flatnonzero(gaps > STRETCH_GAP * np.minimum(beside[:-2], beside[2:])) + 1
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


class _Review:
    """The checks on one mesh. Each weighs an error against the tail that it lies in."""

    def __init__(
        self,
        space: Space,
        varied: Sequence[int],
        demand: Demand,
        axes: list[Panels],
        log_density: Array,
    ) -> None:
        self._space, self._varied, self._demand, self.axes = space, varied, demand, axes
        self._density, top = exponentiate(log_density)
        d = len(axes)
        # planes[i, j]: the density of those two, with the other integrated out.
        planes: dict[tuple[int, int], Array] = {}
        for i, j in combinations(range(d), 2):
            planes[i, j] = self._density if d == 2 else _summed(self._density, 3 - i - j, axes)
            planes[j, i] = planes[i, j].T
        marginals = [planes[i, i - 1 if i else 1] for i in range(d) if d > 1]
        marginals = [
            plane @ axes[i - 1 if i else 1].weights for i, plane in enumerate(marginals)
        ] or [self._density]
        self._total = float(marginals[0] @ axes[0].weights)
        self._log_total = top + math.log(self._total)
        self._marginals = [each / self._total for each in marginals]
        weighed = [
            demand.weigh(k, axis.nodes, each * axis.weights, 1)
            for k, axis, each in zip(varied, axes, self._marginals, strict=True)
        ]
        self._errors = []
        for i, (axis, marginal) in enumerate(zip(axes, self._marginals, strict=True)):
            mass = axis.by_panel(marginal * axis.weights) + 1e-300
            own = (mass * axis.by_panel(weighed[i][0])).sum(axis=1) / mass.sum(axis=1)
            error = (axis.sum_errors(marginal) + axis.shape_errors(marginal)) * own
            for j in (j for j in range(d) if j != i):
                leverage = np.maximum(weighed[j][0][:, None], own)
                lines = axes[j].weights @ (axis.sum_errors(planes[j, i]) * leverage)
                error = np.maximum(error, lines / self._total)
            self._errors.append(error / AIM)
        # The panels' errors are unrelated, and add as such.
        self.error = max(float(np.linalg.norm(each)) for each in self._errors)
        self.open_ends: set[End] = set()
        self._beyond = [self._extension(i, *weighed[i]) for i in range(d)]
        self.short = any(each.size for each in self._beyond)

    def improved(self, tolerated: float) -> list[Panels]:
        least = WAITING * max(errors.max() for errors in self._errors)
        finer = []
        for i, (axis, errors) in enumerate(zip(self.axes, self._errors, strict=True)):
            if np.linalg.norm(errors) > tolerated:
                rising = np.sort(errors)
                limit = rising[(rising**2).cumsum() > tolerated**2 / 2][0]
                axis = axis.cut(errors >= max(limit, least), self._marginals[i])
            finer.append(axis.with_edges(self._beyond[i]))
        return finer

    def mesh(self) -> Mesh:
        mass, u, length = self._density, [], []
        mass *= 1 / self._total
        nodes, weights = (
            np.ix_(*(getattr(a, key) for a in self.axes)) for key in ("nodes", "weights")
        )
        for k, x, weight in zip(self._varied, nodes, weights, strict=True):
            coordinate = self._space.coordinates[k]
            mass *= weight
            u.append(coordinate.locate(x))
            length.append(weight / np.exp(coordinate.place(u[-1])[1]))
        return Mesh(u, length, mass, self._log_total, tuple(range(mass.ndim)), tuple(self.axes))

    def _extension(self, i: int, leverage: Array, middle: float, width: float) -> Array:
        """New edges, beyond each end at which the mass has not died away."""
        axis, k, demand, edges = self.axes[i], self._varied[i], self._demand, []
        for side, (end, sign) in enumerate(((0, -1), (-1, 1))):
            edge, bound = axis.edges[end], self._space.coordinates[k].bounds[side]
            gap, distance = abs(bound - edge), abs(edge - middle)
            # The density might stay level for as far again.
            left_out = self._marginals[i][end] * min(gap, max(distance, width))
            left_out *= max(1, demand.tail * leverage[end])
            if left_out < demand.tail * demand.depth * LEFT_OUT:
                continue
            if (k, side) in demand.heavy_ends or distance > LAST_CUT * width:
                self.open_ends.add((k, side))
                continue
            step = max(GRADING * axis.widths[end], distance / 2)
            edges.append(bound if gap < 2 * step else edge + sign * step)
        return np.array(edges)


def _summed(density: Array, k: int, axes: Sequence[Panels]) -> Array:
    """Three dimensions, integrated along one, without moving any of them in memory."""
    if k == 1:
        return axes[1].weights @ density
    return np.tensordot(*((density, axes[2].weights) if k else (axes[0].weights, density)), 1)
