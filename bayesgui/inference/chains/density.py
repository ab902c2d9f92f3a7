"""The posterior in coordinates z that have no bounds, and in which a hierarchy has no funnel.

Each parameter has an unbounded coordinate u, as in `coordinates`. In a hierarchy, z is the distance
of u from where its prior and its own data together put it, in units of the width that they leave
it. So a group with weak data is not centred, one with strong data is, and a spread of zero is no
pole.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesgui.inference.chains.layout import Compiled, Group, Layout
from bayesgui.model.formula.expression import ONE, ZERO, Array, Node, call, log, symbol, walk
from bayesgui.model.formula.parser import parse
from bayesgui.model.formula.reverse import replaced

PROBES, NUDGE = 16, 1e-3  # for the data's curvature: the fewest points, and the step in widths
# The centre and the spread of each family, by its arguments. Any guess gives the right posterior.
SHAPES = {
    ("mean", "sd"): ("mean", "sd"),
    ("centre", "width"): ("centre", "width"),
    ("dof", "centre", "width"): ("centre", "width"),
    ("median", "factor"): ("median", "median * log(factor)"),
    ("shape", "rate"): ("shape / rate", "sqrt(shape) / rate"),
    ("a", "b"): ("a / (a + b)", "sqrt(a * b / (a + b + 1)) / (a + b)"),
    ("mean",): ("mean", "mean"),
}


@dataclass(frozen=True)
class _Shifted:
    """Of a group: u = place + scale * score, where score = pull + shrink * z."""

    u: Node
    scale: Node = ONE
    score: Node = ZERO
    pull: Node = ZERO
    shrink: Node = ONE


class Density:
    def __init__(self, layout: Layout) -> None:
        self.layout, self._graph, self._groups = layout, layout.graph, layout.groups
        self.bounded = np.isfinite(layout.low) | np.isfinite(layout.high)
        self.shifted = np.repeat(
            [bool(g.block) for g in self._groups], [g.size for g in self._groups]
        )
        self._z = [self._graph.input(f"#z {k}", g.size) for k, g in enumerate(self._groups)]
        self._shift = self._named(*np.zeros((2, layout.order.size)))
        self._graph.constants |= self._shift
        root, values, self._parts = self._built([ZERO] * len(self._z))
        self._slopes = Compiled(layout, [root, *self._graph.gradient(root, self._z)], self._z)
        self._heights = Compiled(layout, [root], self._z)
        self._values = Compiled(layout, values, self._z)
        self.operations, self.numbers = self._slopes.operations, self._slopes.numbers

    def __call__(self, z: Array) -> tuple[Array, Array]:
        """The log density, without the likelihood's constant, and its gradient."""
        return self._slopes(z)

    def heights(self, z: Array) -> Array:
        return self._heights.columns(1, z)[0]

    def values(self, z: Array) -> Array:
        return self._values.columns(0, z)[1][0]

    def unbounded(self, values: Array) -> Array:
        """Their u."""
        low, high = self.layout.low, self.layout.high
        above, below = (
            np.where(np.isinf(gap), 0, np.log(gap)) for gap in (values - low, high - values)
        )
        middle = 2 * np.arctanh((values - (low + high) / 2) / ((high - low) / 2))
        u = np.where((low < 0) & (high > 0) & np.isfinite(middle), middle, above - below)
        return np.where(self.bounded, u, values)

    def with_scores(self, z: Array, scores: Array) -> Array:
        """With each element of a hierarchy that many of its prior's widths from its centre."""
        for _ in range(sum(bool(group.block) for group in self._groups)):  # a level at a time
            *_, pull, shrink = self._insides.columns(0, z)[1]
            z = np.where(self.shifted, (scores - pull) / shrink, z)
        return z

    def located(self, values: Array) -> Array:
        z = u = self.unbounded(values)
        for _ in self._groups:
            now, scale, _, _, shrink = self._insides.columns(0, z := np.nan_to_num(z))[1]
            z = np.where(self.shifted, z + (u - now) / (scale * shrink), u)
        return z

    def reshifted(self, z: Array, generator: np.random.Generator) -> Array:
        """Fits the shift to the data's curvature about these points, and returns their new z."""
        if not self.shifted.any():
            return z
        u, scale, scores, _, shrink = self._insides.columns(0, z)[1]
        copies = math.ceil(PROBES / len(z))
        information, estimate = np.zeros((2, z.shape[1]))
        for group in (group for group in reversed(self._groups) if group.block):
            # With random signs, the curvature between two elements averages out.
            span, nudge = group.span, np.zeros((len(z) * copies, z.shape[1]))
            step = np.tile(NUDGE * (scale * shrink)[:, span], (copies, 1))
            step = np.maximum(step, 1e-9 * np.abs(u[:, span]).max(axis=0))
            nudge[:, span] = step = step * generator.choice((-1, 1), step.shape)
            up, down = (
                self._pulls.columns(0, np.tile(z, (copies, 1)), way * nudge)[1][0][:, span]
                for way in (1, -1)
            )
            information[span] = np.maximum(_average((down - up) / (2 * step)), 0)
            offset = _average(up + down) / 2 / information[span]
            estimate[span] = _average(u[:, span]) + np.where(np.isfinite(offset), offset, 0)
            self._shift |= self._named(information, estimate, group)
            for each in (self._insides, self._pulls):
                each.given(self._shift)
            z = self.with_scores(z, scores)
        for each in (self._slopes, self._heights, self._values):
            each.given(self._shift)
        return z

    def _named(
        self, information: Array, estimate: Array, only: Group | None = None
    ) -> dict[str, Array]:
        return {
            f"#{name} {k}": each[group.span].copy()
            for k, group in enumerate(self._groups)
            for name, each in (("information", information), ("estimate", estimate))
            if only in (None, group)
        }

    @cached_property
    def _insides(self) -> Compiled:
        kinds = "u", "scale", "score", "pull", "shrink"
        outputs = [getattr(part, kind) for kind in kinds for part in self._parts]
        return Compiled(self.layout, outputs, self._z)

    @cached_property
    def _pulls(self) -> Compiled:
        """On each u, by the data and the levels below, with the z of those held."""
        nudges = [self._graph.input(f"#nudge {k}", g.size) for k, g in enumerate(self._groups)]
        root = self._built(nudges)[0]
        return Compiled(self.layout, self._graph.gradient(root, nudges), [*self._z, *nudges])

    def _built(self, nudges: list[Node]) -> tuple[Node, list[Node], list[_Shifted]]:
        """A nudge moves u for everything but its own prior."""
        values: dict[Node, Node] = {}
        priors, parts = ZERO, []
        for k, (group, z, nudge) in enumerate(zip(self._groups, self._z, nudges, strict=True)):
            part = self._shifted(k, group, values) if group.block else _Shifted(z)
            value, log_slope, logs = self._placed(group, part.u)
            if group.block and not self.bounded[group.span.start]:
                # From the score itself, which keeps its digits however small the scale is.
                own = self._standard(group, part, values) + log(part.shrink)
            else:
                own = replaced(group.log_prior, values | logs | {group.node: value})
                own += log_slope + log(part.scale * part.shrink)
            priors += self._summed(own, group.size)
            values[group.node] = self._placed(group, part.u + nudge)[0]
            parts.append(part)
        data = replaced(self.layout.likelihood + self.layout.jeffreys, values)
        return data + priors, list(values.values()), parts

    def _summed(self, node: Node, size: int) -> Node:
        return ZERO if node is ZERO else node if size == 1 else self._graph.total(node, size)

    def _arguments(self, group: Group, values: dict[Node, Node]) -> dict[Node, Node]:
        assert group.block is not None
        return {
            symbol(key): replaced(self.layout.quickened(self.layout.on_groups(node)), values)
            for key, node in group.block.prior.arguments.items()
        }

    def _shifted(self, k: int, group: Group, values: dict[Node, Node]) -> _Shifted:
        block, z = group.block, self._z[k]
        assert block is not None
        assert block.prior.family is not None
        given = self._arguments(group, values)
        centre, spread = (replaced(parse(t), given) for t in SHAPES[block.prior.family.arguments])
        place, scale = (ZERO, ZERO) if self.bounded[group.span.start] else (centre, spread)
        for sign, bound, natural in zip(
            (1, -1), (block.low, block.high), block.prior.support, strict=True
        ):
            if math.isfinite(bound):
                gap = width = (centre - bound) * sign
                if bound != natural:
                    # The mode and the width of a cut Gaussian, in the log of the gap.
                    root = call("sqrt", gap**2 + spread**2 * 4)
                    gap = call("max", gap, ZERO) + spread**2 * 2 / (root + call("abs", gap))
                    width = call("sqrt", gap**2 + spread**2)
                place, scale = place + log(gap) * sign, scale + spread / width
        information = symbol(f"#information {k}")
        sharpened = information * scale
        share = ONE / (sharpened * scale + 1)
        pull, shrink = share * sharpened * (symbol(f"#estimate {k}") - place), call("sqrt", share)
        score = pull + shrink * z
        return _Shifted(place + scale * score, scale, score, pull, shrink)

    def _standard(self, group: Group, part: _Shifted, values: dict[Node, Node]) -> Node:
        assert group.block is not None
        family = group.block.prior.family
        assert family is not None
        centre, spread = map(symbol, SHAPES[family.arguments])
        unit = {centre: ZERO, spread: ONE, symbol("t"): part.score}
        density = replaced(parse(family.log_density), self._arguments(group, values) | unit)
        return density if part.scale.op == "exp" else density + log(call("step", part.scale))

    def _placed(self, group: Group, u: Node) -> tuple[Node, Node, dict[Node, Node]]:
        """The value, the log of its slope, and the logs in its prior that u gives more exactly."""
        low, high = self.layout.low[group.span], self.layout.high[group.span]
        constant, exact = self._graph.constant, dict[Node, Node]()
        if math.isinf(low[0]):
            if math.isinf(high[0]):
                return u, ZERO, exact
            return constant(high) - call("exp", -u), -u, exact
        if math.isinf(high[0]):
            value, above, log_slope = constant(low) + call("exp", u), u, u
        else:
            odds, log_span = call("exp", -u), constant(np.log(high - low))
            above = log_span - call("log1p", odds)
            log_slope = above * 2 - u - log_span
            value = constant(low) + constant(high - low) / (odds + 1)
            if low[0] < 0 < high[0]:
                value = constant((low + high) / 2) + constant((high - low) / 2) * call(
                    "tanh", u / 2
                )
        for node in (node for node in walk([group.log_prior]) if node.op == "log"):
            (inner,), args = node.args, node.args[0].args
            if inner is group.node and not low.any():
                exact[node] = above
            elif inner.op == "-" and args == (ONE, group.node) and (high == 1).all():
                exact[node] = above - u
        return value, log_slope, exact


def _average(values: Array) -> Array:
    """Of each column's finite values, or else zero."""
    finite = np.isfinite(values)
    return np.asarray(np.where(finite, values, 0).sum(axis=0) / np.maximum(finite.sum(axis=0), 1))
