"""The log density on a tensor grid that keeps changing, with as few evaluations as will do.

Along most axes it is a sum of a few terms: three for an amplitude, five for a phase. It is then
evaluated at that many nodes, found by Gaussian elimination on a sample of lines, and the rest
follow from those (Bebendorf, Numer. Math. 86, 565, 2000). Fresh points check the outcome.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bayesgui.inference.quadrature.panels import Panels
from bayesgui.inference.target import Target
from bayesgui.model.formula.expression import Array, Node, walk

# Work is counted in multiplications, each about a nanosecond.
PRICES = {"sum": 0.5, "/": 1.5, "sqrt": 2, "step": 4, "sin": 12, "cos": 12, "^": 12}
PRICES |= dict.fromkeys(("+", "-", "*", "neg", "abs", "min", "max", "chain"), 0.8)
PRICES |= dict.fromkeys(("lgamma", "log_rising", "voigt_k", "voigt_l"), 40)
USUAL_PRICE = 5
WORTHWHILE = 4e6  # work below which a grid is evaluated in full

LINES, MOST_TERMS, MOST_SAMPLED = 48, 24, 160  # and nodes, on each line
TOLERANCE, CHECKED_TOLERANCE = 1e-5, 2e-4  # in log density, at the top
EASING, LOOSEST = 3, 0.2  # it grows with the cube of the depth over this, up to this share of it
CHECKS, LIVE_DEPTH = 64, 20  # points from within this of the top, and as many from anywhere
REBUILDS = 3


@dataclass(frozen=True)
class Skeleton:
    """Any line along one axis, as a combination of the lines through `through`."""

    nodes: Array
    through: Array  # (terms, d)
    values: Array  # (nodes, lines)


class Tabulation:
    """Over the `varied` parameters, with the rest as in `point`."""

    def __init__(self, target: Target, varied: Sequence[int], point: Array, tops: Array) -> None:
        """`tops` are (n, varied): points about the modes."""
        self._target, self._varied, self._point, self._lively = target, varied, point, tops
        self._generator = np.random.default_rng(0)
        self._prices = _prices(
            target.problem.log_likelihood + target.jeffreys, tuple(target.names[k] for k in varied)
        )
        self.work = 0.0
        self._offset = float(np.nan_to_num(self._exact(list(tops.T)).max(), neginf=0))
        self._skeletons: dict[int, Skeleton] = {}
        self._nodes, self._core = [np.empty(0)] * len(varied), np.empty([0] * len(varied))
        self._rebuilds, self._tried_at = 0, 0.0

    def price(self, axes: Sequence[Panels]) -> float:
        """The work of going on to this grid."""
        wanted = [self._needed(k, axis)[0] for k, axis in enumerate(axes)]
        kept = [np.isin(new, old).sum() for new, old in zip(wanted, self._nodes, strict=True)]
        return self._price([each.size for each in wanted]) - self._price(kept)

    def simplify(self, axes: Sequence[Panels]) -> None:
        """Look for axes that need few terms, if this grid is dear enough to be worth it."""
        price = self.price(axes)
        if price < max(WORTHWHILE, 4 * self._tried_at) or self._rebuilds > REBUILDS:
            return
        self._tried_at = price
        for k, axis in enumerate(axes):
            fresh = len(axes) > 1 and k not in self._skeletons and not axis.breaks.places.size
            if fresh and (skeleton := self._skeleton(k, axes)):
                self._skeletons[k] = skeleton

    def __call__(self, axes: Sequence[Panels], allowed: float) -> Array | None:
        """A new array, or None if it would take the work beyond what is `allowed`."""
        while True:
            self.simplify(axes)
            if self.work + self.price(axes) > allowed:
                return None
            values = self._filled(axes)
            if not self._skeletons or self._agrees(axes, values):
                return values
            self._skeletons, self._rebuilds, self._tried_at = {}, self._rebuilds + 1, 0

    def _filled(self, axes: Sequence[Panels]) -> Array:
        wanted, places = zip(*(self._needed(k, axis) for k, axis in enumerate(axes)), strict=True)
        for k, new in enumerate(wanted):
            if not (kept := np.isin(self._nodes[k], new)).all():
                self._nodes[k], self._core = self._nodes[k][kept], self._core.compress(kept, k)
        for k, new in enumerate(wanted):
            if (missing := ~np.isin(new, self._nodes[k])).any():
                self._nodes[k] = new[missing]
                slab = self._exact(np.ix_(*self._nodes))
                order = np.argsort(np.argsort(missing, kind="stable"))
                self._nodes[k], self._core = (
                    new,
                    np.concatenate([self._core, slab], k).take(order, k),
                )
        values = self._core - self._offset
        for k, place in enumerate(places):
            values = values if place is None else values.take(place, k)
        for k, skeleton in sorted(self._skeletons.items()):
            lines = self._lines(k, axes[k].nodes, skeleton.through)
            weights = np.linalg.solve(skeleton.values.T, lines.T).T
            values = _applied(weights, values, k)
        values += self._offset
        return values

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
        nodes = np.unique(axes[k].nodes)
        if nodes.size > MOST_SAMPLED:
            nodes = np.union1d(self._generator.choice(nodes, MOST_SAMPLED), nodes[[0, -1]])
        through = np.concatenate([self._lively[-LINES:], self._anywhere(axes, LINES // 3)[1]])
        values = self._lines(k, nodes, through)
        if not np.isfinite(values).all():
            return None
        depth = np.maximum(-values, 0)
        scale = np.sqrt(np.outer(_eased(depth.min(axis=1)), _eased(depth.min(axis=0))))
        # No elimination can do better than the rounding in the largest values.
        rest = values / scale
        floor = max(TOLERANCE, 1e-14 * np.abs(rest).max())
        pivots: list[tuple[int, int]] = []
        while np.abs(rest).max() > floor:
            if len(pivots) >= min(MOST_TERMS, nodes.size * 2 // 3):
                return None
            i, j = divmod(int(np.abs(rest).argmax()), len(through))
            rest = rest - np.outer(rest[:, j], rest[i] / rest[i, j])
            pivots.append((i, j))
        if not pivots:
            return None
        rows, lines = np.array(sorted(pivots)).T
        return Skeleton(nodes[rows], through[lines], values[np.ix_(rows, lines)])

    def _agrees(self, axes: Sequence[Panels], values: Array) -> bool:
        """Compare at fresh points. Those that fail will guide the next skeletons."""
        if not np.isfinite(self._core).all() or not math.isfinite(top := values.max()):
            self._rebuilds = REBUILDS
            return False
        live = self._generator.choice(np.flatnonzero(values >= top - LIVE_DEPTH), CHECKS)
        chosen = np.concatenate([self._anywhere(axes, CHECKS)[0], live])
        points = _points(axes, chosen)
        exact, found = self._exact(list(points.T)), values.ravel()[chosen]
        depth = np.maximum(top - np.maximum(exact, found), 0)
        allowed = np.minimum(CHECKED_TOLERANCE * _eased(depth), LOOSEST * (1 + depth))
        misses = np.abs(exact - found) / (allowed + 1e-15 * abs(top))
        worst = np.argsort(misses)[-LINES // 3 :]
        self._lively = np.concatenate([self._lively, points[-LINES // 3 :], points[worst]])
        return bool(misses.max() < 1)

    def _anywhere(self, axes: Sequence[Panels], count: int) -> tuple[np.ndarray, Array]:
        chosen = self._generator.integers(math.prod(axis.size for axis in axes), size=count)
        return chosen, _points(axes, chosen)

    def _lines(self, k: int, nodes: Array, through: Array) -> Array:
        """(nodes, lines)"""
        values = [nodes[:, None] if j == k else each[None] for j, each in enumerate(through.T)]
        return self._exact(values) - self._offset

    def _exact(self, values: Sequence[Array]) -> Array:
        target, given = self._target, dict(zip(self._varied, values, strict=True))
        shape = np.broadcast_shapes(*(each.shape for each in values))
        if not math.prod(shape):
            return np.empty(shape)
        self.work += target.cost * sum(
            price * math.prod(np.broadcast_shapes(*(values[k].shape for k in used)))
            for used, price in self._prices.items()
        )
        every = [given.get(k, np.full([1] * len(shape), v)) for k, v in enumerate(self._point)]
        total = target.coupled(every)
        for k, each in given.items():
            total += target.log_prior(k, each)
        return total

    def _price(self, sizes: Sequence[int]) -> float:
        if not all(sizes):
            return 0
        each = (price * math.prod(sizes[k] for k in used) for used, price in self._prices.items())
        return self._target.cost * sum(each)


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


@lru_cache(maxsize=64)
def _prices(formula: Node, names: tuple[str, ...]) -> Mapping[frozenset[int], float]:
    """The work for one datum, by the axes along which it must be repeated."""
    used: dict[Node, frozenset[int]] = {}
    prices: dict[frozenset[int], float] = defaultdict(float)
    summed: set[Node] = set()
    for node in walk([formula]):
        own = [names.index(node.name)] if node.name in names else []
        used[node] = frozenset(own).union(*(used[arg] for arg in node.args))
        if summed.intersection(node.args):
            summed.add(node)
        elif node.args and used[node]:
            squared = node.op == "^" and node.args[1].value == 2
            prices[used[node]] += PRICES.get("*" if squared else node.op, USUAL_PRICE)
            summed.update([node] * (node.op == "sum"))
    return prices
