"""The log density on a tensor grid that keeps changing, with as few evaluations as will do.

Along most axes it is a sum of a few terms: three for an amplitude, five for a phase. It is then
evaluated at that many nodes, found by Gaussian elimination on a sample of lines, and the rest
follow from those (Bebendorf, Numer. Math. 86, 565, 2000). Fresh points check the outcome.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from bayesgui.inference.coordinates import Centre, Space
from bayesgui.inference.quadrature.locality import Rows
from bayesgui.inference.quadrature.panels import Panels
from bayesgui.inference.target import Target
from bayesgui.model.formula.expression import Array, Node, walk

# Work is counted in multiplications, each about a nanosecond.
PRICES = {
    "sum": 0.5,
    "bins": 2,
    "mix": 0.1,
    "/": 1.5,
    "sqrt": 2,
    "step": 4,
    "sin": 12,
    "cos": 12,
    "^": 12,
}
PRICES |= dict.fromkeys(("+", "-", "*", "neg", "abs", "min", "max", "chain"), 0.8)
PRICES |= dict.fromkeys(("lgamma", "log_rising", "voigt_k", "voigt_l"), 40)
USUAL_PRICE = 5
WORTHWHILE = 4e6  # work below which a grid is evaluated in full

LINES, MOST_TERMS, MOST_SAMPLED = 48, 24, 200  # and nodes, on each line
TOLERANCE, CHECKED_TOLERANCE = 1e-5, 2e-4  # in log density, at the top
EASING, LOOSEST = 3, 0.2  # it grows with the cube of the depth over this, up to this share of it
CHECKS, LIVE_DEPTH = 36, 15  # points from within this of the top; a third as many from anywhere
LOCAL_NODES, LOCAL_SAVING = (
    24,
    0.25,
)  # to sum few rows along an axis; and by its root, what it saves
SCATTER = 2  # conditional sds: how far from a mode the lines pass
REBUILDS, QUADRATIC = 3, 3  # tries after a failed check, and the terms allowed in the last


@dataclass(frozen=True)
class Skeleton:
    """Any line along one axis, as a combination of the lines through `through`."""

    nodes: Array
    through: Array  # (terms, d)
    values: Array  # (nodes, lines)


@dataclass(frozen=True)
class Core:
    """The values that were truly evaluated for a grid, and where."""

    nodes: Sequence[Array]
    values: Array


class Tabulation:
    """Over the `varied` parameters, with the rest held at the first centre."""

    def __init__(
        self,
        space: Space,
        varied: Sequence[int],
        centres: Sequence[Centre],
        first: Sequence[Panels],
    ) -> None:
        self._target, self._varied, best = space.target, list(varied), centres[0]
        self._generator = np.random.default_rng(0)
        self._prices = _prices(space.target, [space.target.names[k] for k in varied])
        scatter = SCATTER * self._generator.normal(size=(LINES, best.u.size))
        u = [c.u + z * c.conditional_sd for c, z in zip(cycle(centres), scatter)]
        self._point, outer, *about = np.array(
            space.values(np.array([best.u, best.u + best.sd, *u]))
        ).T
        self._sd, self._lively = (outer - self._point)[varied], np.array(about)[:, varied]
        self.work = 0.0
        self._top = float(np.nan_to_num(self._exact(list(self._point[varied, None]))[0], neginf=0))
        self._skeletons: dict[int, Skeleton] = {}
        self._rows, self._local = Rows(space.target), []
        for i, (k, axis) in enumerate(zip(varied, first, strict=True)):
            here = max(axis.edges.searchsorted(self._point[k]) - 1, 0)
            if self._rows.is_local(k, self._point, axis.edges[here : here + 2]):
                self._local.append(i)
        self._seen = [np.empty(0)] * len(varied)  # nodes of earlier grids
        self._rebuilds, self._tried_at = 0, 0.0

    def price(self, axes: Sequence[Panels], known: Core | None) -> float:
        """The work of filling this grid."""
        wanted = [self._needed(k, axis)[0] for k, axis in enumerate(axes)]
        kept = (
            [int(_among(*pair).sum()) for pair in zip(wanted, known.nodes, strict=True)]
            if known
            else [0]
        )
        longest = max((wanted[k].size for k in self._local), default=1)
        saving = max(1, LOCAL_SAVING * longest**0.5)
        return (self._price([each.size for each in wanted]) - self._price(kept)) / saving

    def simplify(self, axes: Sequence[Panels], price: float) -> None:
        """Look for axes that need few terms, if the `price` of doing without makes it worth it."""
        if price < max(WORTHWHILE, 4 * self._tried_at) or self._rebuilds > REBUILDS:
            return
        self._tried_at = price
        for k, axis in enumerate(axes):
            fresh = len(axes) > 1 and k not in self._skeletons and not axis.breaks.places.size
            fresh &= axis.size <= MOST_SAMPLED
            if fresh and (skeleton := self._skeleton(k, axes)):
                self._skeletons[k] = skeleton

    def fill(
        self, axes: Sequence[Panels], known: Core | None, allowed: float
    ) -> tuple[Array, Core] | None:
        """None if that would take the work beyond what is `allowed`."""
        self._seen = [
            np.union1d(a.nodes[:: a.size // LINES + 1], s)
            for a, s in zip(axes, self._seen, strict=True)
        ]
        while self.work + self.price(axes, known) < allowed:
            wanted, places = zip(*(self._needed(*pair) for pair in enumerate(axes)), strict=True)
            known = self._extended(known, wanted)
            values = known.values - self._top
            for k, place in enumerate(places):
                values = values if place is None else values.take(place, k)
            for k, skeleton in sorted(self._skeletons.items()):
                lines = self._lines(k, axes[k].nodes, skeleton.through)
                values = _applied(
                    np.asarray(np.linalg.solve(skeleton.values.T, lines.T)).T, values, k
                )
            if not (self._skeletons or self._local) or self._agrees(axes, values, known):
                values += self._top
                return values, known
            if not self._skeletons:
                self._local, known = [], None
            self._skeletons, self._rebuilds, self._tried_at = {}, self._rebuilds + 1, 0
            self.simplify(axes, self.price(axes, known))
        return None

    def _extended(self, known: Core | None, wanted: Sequence[Array]) -> Core:
        if not known:
            return Core(wanted, self._on_grid(wanted))
        nodes, values = list(known.nodes), known.values
        for k, new in enumerate(wanted):
            if not (kept := _among(nodes[k], new)).all():
                nodes[k], values = nodes[k][kept], values.compress(kept, k)
        for k, new in enumerate(wanted):
            if (missing := ~_among(new, nodes[k])).any():
                nodes[k] = new[missing]
                values = np.concatenate([values, self._on_grid(nodes)], k)
                nodes[k], values = new, values.take(missing.argsort(kind="stable").argsort(), k)
        return Core(nodes, values)

    def _needed(self, k: int, axis: Panels) -> tuple[Array, np.ndarray | None]:
        """Where the density must be evaluated; and, if not at every node, which serves each."""
        if k in self._skeletons:
            return self._skeletons[k].nodes, None
        nodes, places = axis.nodes, axis.breaks.places
        if axis.breaks.level:
            ends = np.concatenate([[axis.edges[0]], places, [axis.edges[-1]]])
            nodes = ((ends[1:] + ends[:-1]) / 2)[places.searchsorted(nodes)]
        distinct, place = np.unique(nodes, return_inverse=True)
        return distinct, None if distinct.size == nodes.size else place

    def _skeleton(self, k: int, axes: Sequence[Panels]) -> Skeleton | None:
        nodes = np.union1d(axes[k].nodes, self._seen[k][:: self._seen[k].size // LINES + 1])
        through = np.concatenate([self._lively, self._anywhere(axes, LINES // 3)[1]])
        values = self._lines(k, nodes, through)
        if not np.isfinite(values).all():
            return None
        points = [nodes[:, None] if j == k else each for j, each in enumerate(through.T)]
        depth = self._depth(values, points)
        scale = np.sqrt(np.outer(_eased(depth.min(axis=1)), _eased(depth.min(axis=0))))
        # No elimination can do better than the rounding in the largest values.
        rest = values / scale
        floor = max(TOLERANCE, 1e-14 * np.abs(rest).max())
        most = MOST_TERMS if self._rebuilds < REBUILDS else QUADRATIC
        pivots: list[tuple[int, int]] = []
        while np.abs(rest).max() > floor:
            if len(pivots) >= min(most, axes[k].size * 2 // 3):
                return None
            i, j = divmod(int(np.abs(rest).argmax()), len(through))
            rest = rest - np.outer(rest[:, j], rest[i] / rest[i, j])
            pivots.append((i, j))
        if not pivots:
            return None
        rows, lines = np.array(sorted(pivots)).T
        return Skeleton(nodes[rows], through[lines], values[np.ix_(rows, lines)])

    def _agrees(self, axes: Sequence[Panels], values: Array, core: Core) -> bool:
        """Compare at fresh points. Those that fail will guide the next skeletons."""
        if not np.isfinite(core.values).all() or not math.isfinite(top := values.max()):
            self._rebuilds = REBUILDS
            return not self._skeletons
        live = self._generator.choice(np.flatnonzero(values >= top - LIVE_DEPTH), CHECKS)
        chosen = np.concatenate([self._anywhere(axes, CHECKS // 3)[0], live])
        points = _points(axes, chosen)
        exact, found = self._exact(list(points.T)) - self._top, values.ravel()[chosen]
        depth = self._depth(np.maximum(exact, found) - max(top, 0), list(points.T))
        allowed = np.minimum(CHECKED_TOLERANCE * _eased(depth), LOOSEST * (1 + depth))
        misses = np.abs(exact - found) / (allowed + 1e-15 * abs(self._top))
        if misses.max() < 1:
            return True
        self._lively = np.concatenate([self._lively, points[np.argsort(misses)[-LINES // 3 :]]])
        return False

    def _depth(self, values: Array, points: Sequence[Array]) -> Array:
        """How little these values count. Far from the top, a low one can still decide the sd."""
        z = zip(points, self._point[self._varied], self._sd, strict=True)
        reach = np.log1p(sum(((each - middle) / sd) ** 2 for each, middle, sd in z))
        return np.asarray(np.fmax(-values - reach, 0))

    def _anywhere(self, axes: Sequence[Panels], count: int) -> tuple[np.ndarray, Array]:
        chosen = self._generator.integers(math.prod(axis.size for axis in axes), size=count)
        return chosen, _points(axes, chosen)

    def _lines(self, k: int, nodes: Array, through: Array) -> Array:
        """(nodes, lines)"""
        values = [nodes[:, None] if j == k else each[None] for j, each in enumerate(through.T)]
        return self._exact(values) - self._top

    def _on_grid(self, nodes: Sequence[Array]) -> Array:
        along = [k for k in self._local if nodes[k].size >= LOCAL_NODES]
        return self._exact(np.ix_(*nodes), max(along, key=lambda k: nodes[k].size, default=None))

    def _exact(self, values: Sequence[Array], local: int | None = None) -> Array:
        """Where the `values` make a grid, one of its axes may be `local`."""
        target, given = self._target, dict(zip(self._varied, values, strict=True))
        shape = np.broadcast_shapes(*(each.shape for each in values))
        if not math.prod(shape):
            return np.empty(shape)
        every = [given.get(k, np.full([1] * len(shape), v)) for k, v in enumerate(self._point)]
        if local is None:
            total, share = target.coupled(every), 1.0
        else:
            total, share = self._rows.coupled(self._varied[local], every, local)
        self.work += share * sum(
            price * math.prod(np.broadcast_shapes(*(values[k].shape for k in used)))
            for used, price in self._prices.items()
        )
        for k, each in given.items():
            total += target.log_prior(k, each)
        return total

    def _price(self, sizes: Sequence[int]) -> float:
        if not all(sizes):
            return 0
        each = (price * math.prod(sizes[k] for k in used) for used, price in self._prices.items())
        return sum(each)


def _among(values: Array, rising: Array) -> np.ndarray:
    """As np.isin, which takes many times longer."""
    return np.asarray(np.append(rising, np.nan)[rising.searchsorted(values)] == values)


def _points(axes: Sequence[Panels], chosen: np.ndarray) -> Array:
    places = np.unravel_index(chosen, [axis.size for axis in axes])
    return np.array([axis.nodes[place] for axis, place in zip(axes, places, strict=True)]).T


def _eased(depth: Array) -> Array:
    return (1 + np.minimum(depth, 1e30) / EASING) ** 3


def _applied(matrix: Array, tensor: Array, k: int) -> Array:
    """The matrix times each line along axis k."""
    before, after = tensor.shape[:k], tensor.shape[k + 1 :]
    if not after:
        return (tensor.reshape(-1, tensor.shape[k]) @ matrix.T).reshape(*before, -1)
    return (matrix @ tensor.reshape(*before, tensor.shape[k], -1)).reshape(*before, -1, *after)


def _prices(target: Target, names: list[str]) -> Mapping[frozenset[int], float]:
    """The work for one point, by the axes along which it must be repeated."""
    constants = target.problem.constants
    used: dict[Node, frozenset[int]] = {}
    length: dict[Node, int] = {}
    prices: dict[frozenset[int], float] = defaultdict(float)
    for node in walk([target.problem.log_likelihood + target.jeffreys]):
        own = [names.index(node.name)] if node.name in names else []
        used[node] = frozenset(own).union(*(used[arg] for arg in node.args))
        size = max([np.size(constants.get(node.name, 0)), *(length[arg] for arg in node.args)])
        if node.args and used[node]:
            squared = node.op == "^" and node.args[1].value == 2
            prices[used[node]] += size * PRICES.get("*" if squared else node.op, USUAL_PRICE)
        if node.op in ("bins", "mix"):
            size = len(np.atleast_1d(constants.get(node.args[1].name, 0)))
        length[node] = 1 if node.op == "sum" else size
    return prices
