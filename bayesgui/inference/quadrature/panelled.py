"""Integration on panels, for a posterior with steps, kinks or several modes.

Each round cuts the panels whose own error counts, and lengthens any axis with mass at its end. A
large mesh is parted along one axis into slabs, and each keeps only the panels that it needs.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bayesgui.inference.coordinates import TOO_SHARP, Centre, Space
from bayesgui.inference.quadrature.breaks import Breaks
from bayesgui.inference.quadrature.demand import (
    LAST_CUT,
    MOST_ROUNDS,
    TAIL_LEVERAGE,
    UNFINISHED,
    Demand,
)
from bayesgui.inference.quadrature.layout import first_panels
from bayesgui.inference.quadrature.mosaic import Mosaic
from bayesgui.inference.quadrature.panels import GRADING, Panels
from bayesgui.inference.quadrature.slab import Slab, size_of, work_of
from bayesgui.inference.quadrature.tabulation import Core, Tabulation
from bayesgui.inference.tails import End
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array

MOST_NODES, SLAB_NODES = 24_000_000, 400_000
ROUGH_SHARE = 0.05  # of the work and the nodes, for a rough answer where a good one is out of reach
REVIEW_WORK, REVIEW_NODE_WORK = 3e5, 200  # in multiplications: for a slab, and a node of an axis

AIM = 1e-4
QUOTED, NEAR, MOST_LEVERAGE = (
    (0.05, 0.16, 0.5),
    0.003,
    30,
)  # usual quantiles, and what is about them
SETTLING = (1, 2.5)  # the errors to refine toward: the second if the first costs too much
LEFT_OUT = 3  # times the depth asked for, since the estimate of what lies beyond an end is generous
EMPTY = 1e-2  # of that depth: panels that could hold no more are merged, or dropped at an end
WAITING = 1e-3  # of the worst panel's error: a smaller one may be only its echo, and can wait
MISMATCH, BROKEN_MISMATCH = 1.02, 1e3  # between two slabs, when one has lost the other's ridge

Plan = list[Slab | tuple[Sequence[Panels], Core | None]]  # each slab as it is, or what it is to be


def on_panels(
    space: Space,
    centres: Sequence[Centre],
    varied: Sequence[int],
    demand: Demand,
    breaks: Mapping[int, Breaks],
    landmarks: Mapping[int, Array],
    allowed: float,
) -> Mosaic:
    """Over the `varied` parameters, with the others held at the first centre. `allowed` is the
    work, in multiplications."""
    axes = first_panels(space, centres, varied, breaks, landmarks, demand.heavy_ends)
    builder = _Builder(Tabulation(space, varied, centres, axes))
    slabs, share = builder.build([(axes, None)], allowed, MOST_NODES), ROUGH_SHARE
    complete = bool(slabs)
    while not slabs:
        k, axis = max(enumerate(axes), key=lambda pair: pair[1].widths.size)
        axes[k] = replace(axis, edges=np.append(axis.edges[:-1:2], axis.edges[-1]))
        share = share if axis.widths.size > 1 else math.inf
        slabs = builder.build([(axes, None)], builder.work + share * allowed, share * MOST_NODES)
    review = _Review(space, varied, demand, slabs, builder.across)
    for _ in range(MOST_ROUNDS * complete):
        nodes = sum(axis.size for slab in slabs for axis in slab.axes)
        builder.table.work += REVIEW_WORK * len(slabs) + REVIEW_NODE_WORK * nodes
        for tolerated in SETTLING:
            if finer := builder.build(review.plan(tolerated), allowed, MOST_NODES):
                break
        if not finer or finer == slabs:
            break
        review = _Review(space, varied, demand, slabs := finer, builder.across)
    error = max(review.error, UNFINISHED * (review.short or not complete))
    return Mosaic(space, error, review.open_ends, review.log_total, varied, slabs)


class _Builder:
    """Makes slabs, and counts the work."""

    def __init__(self, table: Tabulation) -> None:
        self.table = table
        self.across: int | None = None  # the axis along which the slabs lie side by side

    @property
    def work(self) -> float:
        return self.table.work

    def build(self, plan: Plan, allowed: float, most_nodes: float) -> list[Slab] | None:
        """None if that would take the work beyond what is `allowed`."""
        if sum(size_of(p.axes if isinstance(p, Slab) else p[0]) for p in plan) > most_nodes:
            return None
        new = [each for each in plan if not isinstance(each, Slab)]
        if new:
            self.table.simplify(max((axes for axes, _ in new), key=size_of), self._price(new))
        if new and self.work + self._price(new) + sum(work_of(a) for a, _ in new) > allowed:
            return None
        slabs = []
        for each in plan:
            if isinstance(each, Slab):
                slabs.append(each)
                continue
            for axes in self._parted(each[0]):
                if not (found := self.table.fill(axes, each[1], allowed)):
                    return None
                slabs.append(Slab(axes, *found))
                self.table.work += work_of(axes)
        return slabs

    def _price(self, new: list[tuple[Sequence[Panels], Core | None]]) -> float:
        return sum(self.table.price(*each) for each in new)

    def _parted(self, axes: Sequence[Panels]) -> Iterator[Sequence[Panels]]:
        if (parts := -(-size_of(axes) // SLAB_NODES)) == 1:
            yield axes
            return
        if self.across is None:
            self.across = int(np.argmax([axis.widths.size for axis in axes]))
        axis = axes[self.across]
        for first, last in pairwise(np.unique(np.linspace(0, axis.widths.size, parts + 1).round())):
            part = replace(axis, edges=axis.edges[int(first) : int(last) + 1])
            yield [part if k == self.across else each for k, each in enumerate(axes)]


class _Review:
    """The checks on a row of slabs. Each weighs an error against the tail that it lies in."""

    def __init__(
        self,
        space: Space,
        varied: Sequence[int],
        demand: Demand,
        slabs: list[Slab],
        across: int | None,
    ) -> None:
        self._space, self._varied, self._demand = space, varied, demand
        self._slabs, self._across = slabs, across
        self.log_total = float(np.logaddexp.reduce([slab.log_total for slab in slabs]))
        if not math.isfinite(self.log_total):
            raise InputError(TOO_SHARP, "model")
        self._scales = [math.exp(slab.top - self.log_total) for slab in slabs]
        self._spreads: list[tuple[float, float]] = []
        # These have an entry for each slab, and within that for each axis.
        self._leverages = list(zip(*map(self._weigh, range(len(varied))), strict=True))
        self._errors = [
            [slab.errors(i, leverages) * (scale / AIM) for i in range(len(varied))]
            for slab, scale, leverages in zip(slabs, self._scales, self._leverages, strict=True)
        ]
        self.open_ends: set[End] = set()
        self._missing = [
            [np.r_[self._beyond(n, i, 0), self._beyond(n, i, 1)] for i in range(len(varied))]
            for n in range(len(slabs))
        ]
        self._match_faces()
        self.short = any(
            axis.with_edges(edges) is not axis
            for slab, missing in zip(slabs, self._missing, strict=True)
            for axis, edges in zip(slab.axes, missing, strict=True)
        )
        # The errors of different panels are unrelated. Those of one panel in many slabs are not.
        norms = np.array([[np.linalg.norm(each) for each in errors] for errors in self._errors])
        self._unrelated = np.linalg.norm(norms, axis=0)
        self._totals = np.where(
            np.arange(len(varied)) == across, self._unrelated, norms.sum(axis=0)
        )
        self.error = float(np.nan_to_num(self._totals.max(), nan=np.inf))

    def plan(self, tolerated: float) -> Plan:
        least = WAITING * max(each.max() for errors in self._errors for each in errors)
        limits = [max(self._limit(i, tolerated), least) for i in range(len(self._varied))]
        plan: Plan = []
        for n, slab in enumerate(self._slabs):
            finer = [
                axis.cut(self._errors[n][i] >= limits[i], slab.marginals[i]).with_edges(missing)
                for i, (axis, missing) in enumerate(zip(slab.axes, self._missing[n], strict=True))
            ]
            if finer == list(slab.axes):
                plan.append(slab)
                continue
            for i, axis in enumerate(finer if self._across is not None else ()):
                idle = np.setdiff1d(self._idle_edges(n, i), self._missing[n][i])
                finer[i] = replace(axis, edges=np.setdiff1d(axis.edges, idle))
            plan.append((finer, slab.core))
        return plan

    def _limit(self, i: int, tolerated: float) -> float:
        """The error from which a panel of this axis must be cut."""
        if not self._totals[i] > tolerated:
            return math.inf
        rising = np.sort(np.concatenate([errors[i] for errors in self._errors]))
        kept = tolerated * self._unrelated[i] / self._totals[i]
        return float(rising[np.argmax((rising**2).cumsum() > kept**2 / 2)])

    def _weigh(self, i: int) -> list[Array]:
        """For each slab, how much an error counts at each node of this axis."""
        axes = [slab.axes[i] for slab in self._slabs]
        values, place = np.unique(np.concatenate([a.nodes for a in axes]), return_inverse=True)
        triples = zip(self._slabs, axes, self._scales, strict=True)
        mass = np.concatenate([s.marginals[i] * a.weights * scale for s, a, scale in triples])
        mass = np.bincount(place, mass).astype(float)
        leverage, middle, width = self._demand.weigh(self._varied[i], values, mass, 1)
        self._spreads.append((middle, width))
        # Where the density is low at a quantile, a little mass moves it a long way.
        below, levels = mass.cumsum() - mass / 2, np.array([self._demand.tail, *QUOTED])
        for level in np.append(levels, 1 - levels).tolist():
            low, high = np.interp((level - NEAR, level + NEAR), below, values)
            near = slice(*below.searchsorted((level - NEAR, level + NEAR)))
            lever = min(TAIL_LEVERAGE * (high - low) / (2 * NEAR * width), MOST_LEVERAGE)
            leverage[near] = np.maximum(leverage[near], lever)
        return np.split(leverage[place], np.cumsum([axis.size for axis in axes[:-1]]))

    def _left_out(self, n: int, density: Array, length: float, leverage: float) -> Array:
        """The mass of such a stretch in slab n, over the mass that may be left out."""
        demand = self._demand
        weight = max(1, demand.tail * leverage) / (demand.tail * demand.depth)
        return density * (self._scales[n] * length * weight)

    def _beyond(self, n: int, i: int, side: int) -> list[float]:
        """A new edge beyond this end, if the mass has not died away there."""
        slab, k, end = self._slabs[n], self._varied[i], -side
        if i == self._across and slab is not self._slabs[end]:
            return []
        edge, bound = slab.axes[i].edges[end], self._space.coordinates[k].bounds[side]
        middle, width = self._spreads[i]
        gap, distance = abs(bound - edge), abs(edge - middle)
        # A slab may be faint, and yet count for much by being far out along another axis.
        leverage = self._leverages[n][i][end]
        for j in (j for j in range(len(slab.axes)) if j != i):
            face = slab.planes[i, j][end] * slab.axes[j].weights + 1e-300
            leverage = max(leverage, face @ self._leverages[n][j] / face.sum())
        # The density might stay level for as far again.
        length = min(gap, max(distance, width))
        if not self._left_out(n, slab.marginals[i][end], length, leverage) > LEFT_OUT:
            return []
        if (k, side) in self._demand.heavy_ends or distance > LAST_CUT * width:
            self.open_ends.add((k, side))
            return []
        step = GRADING * slab.axes[i].widths[end]
        return [bound if gap < 2 * step else edge + (2 * side - 1) * step]

    def _match_faces(self) -> None:
        """Where two slabs meet and disagree, the one that sees less takes the other's edges."""
        if (i := self._across) is None:
            return
        for pair in pairwise(range(len(self._slabs))):
            faces = [
                (self._slabs[n].marginals[i][end] * self._scales[n], n, end)
                for n, end in zip(pair, (-1, 0), strict=True)
            ]
            (less, poor, _), (more, rich, end) = sorted(faces)
            axis = self._slabs[rich].axes[i]
            ratio = BROKEN_MISMATCH if axis.edges[end] in axis.breaks.places else MISMATCH
            lost = (more - less) * self._spreads[i][1] * self._leverages[rich][i][end]
            if more > ratio * less and lost > AIM * EMPTY:
                for j in (j for j in range(len(self._varied)) if j != i):
                    edges = np.setdiff1d(self._slabs[rich].axes[j].edges, self._idle_edges(rich, j))
                    self._missing[poor][j] = np.append(self._missing[poor][j], edges)

    def _idle_edges(self, n: int, i: int) -> Array:
        """Those with no mass on either side."""
        slab, axis = self._slabs[n], self._slabs[n].axes[i]
        if i == self._across or axis.breaks.places.size:
            return np.empty(0)
        middle, width = self._spreads[i]
        length = width + 2 * np.abs(axis.edges - middle).max()
        leverage = max(each.max() for each in self._leverages[n])
        highest = axis.by_panel(slab.marginals[i]).max(axis=1)
        empty = (self._left_out(n, highest, length, leverage) < EMPTY) & (highest < highest.max())
        empty = np.pad(empty, 1, constant_values=True)
        return axis.edges.compress(empty[1:] & empty[:-1])
