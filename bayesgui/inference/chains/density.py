"""The posterior in coordinates z that have no bounds, and in which a hierarchy has no funnel.

Each parameter has an unbounded coordinate u, as in `coordinates`. In a hierarchy, z is the distance
of u from where its prior and its own data together put it, in units of the width that they leave
it. So a group with weak data is not centred, one with strong data is, and a spread of zero is no
pole.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesgui.inference.chains.elements import precision_of
from bayesgui.inference.chains.layout import Compiled, Group, Layout
from bayesgui.model.formula.expression import ONE, ZERO, Array, Node, call, chain, log, symbol, walk
from bayesgui.model.formula.parser import parse
from bayesgui.model.formula.reverse import replaced
from bayesgui.model.priors import FAMILIES

# For the data's curvature: the points averaged over, the nudges at each, and their size in widths.
AVERAGED, PROBES, NUDGE = 24, 48, 1e-4
SLIGHT = 1e-3  # in error bars for a width: an estimate that leans less does not lean
NARROW = 1e-5  # a scale in u, below which rounding would swamp a gamma's or a beta's density
NORMAL = next(family for family in FAMILIES if family.name == "normal")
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

    z: Node
    u: Node
    scale: Node = ONE
    score: Node = ZERO
    shrink: Node = ONE
    precision: Node = ONE  # that the noise now leaves to the data, which is the information's unit
    log_prior: Node = ZERO  # of each z

    @property
    def width(self) -> Node:
        """The slope of u in z."""
        return self.scale * self.shrink


class Density:
    def __init__(self, layout: Layout) -> None:
        self.layout, self._graph, self._groups = layout, layout.graph, layout.groups
        self.bounded = np.isfinite(layout.low) | np.isfinite(layout.high)
        self.shifted = np.repeat(
            [bool(g.block) for g in self._groups], [g.size for g in self._groups]
        )
        self._z = [self._graph.input(f"#z {k}", g.size) for k, g in enumerate(self._groups)]
        self._precisions = [
            precision_of(layout, k) if g.block else ONE for k, g in enumerate(self._groups)
        ]
        self._shift = self._no_shift()
        self._graph.constants |= self._shift
        root, self._placings, self._parts = self._built([ZERO] * len(self._z))
        self._slopes = Compiled(layout, [root, *self._graph.gradient(root, self._z)], self._z)
        self._heights = Compiled(layout, [root], self._z)
        self._values = Compiled(layout, self._placings, self._z)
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

    def scores(self, z: Array) -> Array:
        """The inverse of `with_scores`."""
        return np.where(self.shifted, self._insides.columns(0, z)[1][2], z)

    def by_element(self, group: Group, likelihood: Node) -> Compiled:
        """Of the scores: that group's log density, u and scale. It is never given the shift."""
        values = {g.node: value for g, value in zip(self._groups, self._placings, strict=True)}
        part = self._parts[self._groups.index(group)]
        wanted = replaced(likelihood, values) + part.log_prior, part.u, part.scale
        outputs = [node if g is group else ZERO for node in wanted for g in self._groups]
        return Compiled(self.layout, outputs, self._z)

    def with_scores(self, z: Array, scores: Array) -> Array:
        """With each element of a hierarchy that many of its prior's widths from its centre."""
        return self._from_scores.columns(0, np.where(self.shifted, scores, z))[1][0]

    def located(self, values: Array) -> Array:
        z = u = self.unbounded(values)
        for _ in self._groups:  # each depends on those before it
            now, width, _ = self._insides.columns(0, z := np.nan_to_num(z))[1]
            z = np.where(self.shifted, z + (u - now) / width, u)
        return z

    def unshift(self) -> None:
        self._shift = self._no_shift()
        self._apply_shift()

    def reshifted(self, z: Array, widths: Array | None = None) -> Array:
        """Fits the shift to the data about these points, and returns their new z.

        Given one point and the rough `widths` in z, it also fits how each estimate leans on the
        groups before it, as a class's effect does on its school's.
        """
        if not self.shifted.any():
            return z
        some = slice(None, None, math.ceil(len(z) / AVERAGED))
        u, width, scores = self._insides.columns(0, z)[1]
        steps = np.maximum(NUDGE * width[some], 1e-10 * np.abs(u[some]))
        for k, group in reversed(list(enumerate(self._groups))):
            if not group.block:
                break
            span, here = group.span, self.with_scores(z[some], scores[some])
            pull, information = self._curvature(here, span, steps[:, span])
            if widths is not None:
                earlier = np.maximum(steps * widths, 1e-10 * np.abs(u))[0, : span.start]
                leaning = self._leaning(here, span, earlier) / information
                sharpness = np.sqrt(information * self._pulled(here, 0 * here, span)[2][0])
                slight = np.abs(leaning) * earlier[:, None] / NUDGE * sharpness < SLIGHT
                leaning[slight | ~np.isfinite(leaning)] = 0
                self._shift |= {f"#leaning {k}": leaning, f"#origin {k}": u[0, : span.start].copy()}
            lean = (u[some, : span.start] - self._shift[f"#origin {k}"]) @ self._shift[
                f"#leaning {k}"
            ]
            offset = np.nan_to_num(pull / information, posinf=0, neginf=0)
            self._shift[f"#estimate {k}"] = _average(u[some, span] - lean) + offset
            self._shift[f"#information {k}"] = information
            for each in (self._pulls, self._from_scores):
                each.given(self._shift)
        self._apply_shift()
        return self.with_scores(z, scores)

    def _no_shift(self) -> dict[str, Array]:
        shift: dict[str, Array] = {}
        for k, group in ((k, group) for k, group in enumerate(self._groups) if group.block):
            sizes = {"information": group.size, "estimate": group.size, "origin": group.span.start}
            shift |= {f"#{name} {k}": np.zeros(size) for name, size in sizes.items()}
            shift[f"#leaning {k}"] = np.zeros((group.span.start, group.size))
        return shift

    def _apply_shift(self) -> None:
        used = self._slopes, self._heights, self._values
        for each in (*used, self._insides, self._pulls, self._from_scores):
            each.given(self._shift)

    def _curvature(self, z: Array, span: slice, steps: Array) -> tuple[Array, Array]:
        """The mean pull on each element, and its precision. Elements far apart share a nudge."""
        size = steps.shape[1]
        probes = min(size, PROBES)
        own = np.arange(size) % probes
        nudges = np.zeros((len(z), 1 + probes, z.shape[1]))
        nudges[:, 1 + own, span.start + np.arange(size)] = steps
        found = self._pulled(z.repeat(1 + probes, axis=0), nudges.reshape(-1, z.shape[1]), span)[0]
        found = found.reshape(len(z), -1, size)
        sharpness = (found[:, 0] - found[:, 1 + own, np.arange(size)]) / steps
        return _average(found[:, 0]), np.maximum(_average(sharpness), 0)

    def _leaning(self, z: Array, span: slice, steps: Array) -> Array:
        """(earlier, size): the change in each pull with each earlier u, all others being held."""
        nudges = np.zeros((1 + steps.size, z.shape[1]))
        nudges[1:, : steps.size] = np.diag(steps)
        z = z.repeat(len(nudges), axis=0)
        for group in (g for g in self._groups if g.block and g.span.start <= span.start):
            # Less what the groups before it carry it by.
            wanted, moved = nudges[:, group.span], self._pulled(z, nudges, group.span)[1]
            nudges[:, group.span] = 2 * wanted - (moved - moved[0])
        pulls = self._pulled(z, nudges, span)[0]
        return np.asarray((pulls[1:] - pulls[0]) / steps[:, None])

    def _pulled(self, z: Array, nudges: Array, span: slice) -> list[Array]:
        return [each[:, span] for each in self._pulls.columns(0, z, nudges)[1]]

    @cached_property
    def _insides(self) -> Compiled:
        outputs = [getattr(part, kind) for kind in ("u", "width", "score") for part in self._parts]
        return Compiled(self.layout, outputs, self._z)

    @cached_property
    def _from_scores(self) -> Compiled:
        parts = self._built([ZERO] * len(self._z), from_scores=True)[2]
        return Compiled(self.layout, [part.z for part in parts], self._z)

    @cached_property
    def _pulls(self) -> Compiled:
        """On each u, by the data and the later groups with their z held, over its precision.

        Then each u, and that precision.
        """
        nudges = [self._graph.input(f"#nudge {k}", g.size) for k, g in enumerate(self._groups)]
        root, _, parts = self._built(nudges)
        moved = [part.u + nudge for part, nudge in zip(parts, nudges, strict=True)]
        units = [part.precision for part in parts]
        pulls = map(Node.__truediv__, self._graph.gradient(root, nudges), units)
        outputs = [*pulls, *moved, *units]
        return Compiled(self.layout, outputs, [*self._z, *nudges])

    def _built(
        self, nudges: list[Node], from_scores: bool = False
    ) -> tuple[Node, list[Node], list[_Shifted]]:
        """The log density, the values and their parts. A group's own prior sees no nudge."""
        values: dict[Node, Node] = {}
        priors, parts, earlier = ZERO, [], list[Node]()
        for k, (group, z, nudge) in enumerate(zip(self._groups, self._z, nudges, strict=True)):
            part = self._shifted(k, values, earlier, from_scores) if group.block else _Shifted(z, z)
            value, log_slope, logs = self._placed(group, part.u)
            own = replaced(group.log_prior, values | logs | {group.node: value})
            own += log_slope + log(part.width)
            if group.block and not self.bounded[group.span.start]:
                own = self._standard(group, part, values)
            elif group.block:
                wide = call("step", call("abs", part.scale) - NARROW)
                own = chain(wide, own) + chain(ONE - wide, self._standard(group, part, values))
            priors += self._graph.total(own, group.size)
            earlier.append(part.u + nudge)
            values[group.node] = self._placed(group, earlier[-1])[0]
            parts.append(replace(part, log_prior=own))
        data = replaced(self.layout.likelihood + self.layout.jeffreys, values)
        return data + priors, list(values.values()), parts

    def _arguments(self, group: Group, values: dict[Node, Node]) -> dict[Node, Node]:
        assert group.block is not None
        return {
            symbol(key): replaced(self.layout.quickened(self.layout.on_groups(node)), values)
            for key, node in group.block.prior.arguments.items()
        }

    def _shifted(
        self, k: int, values: dict[Node, Node], earlier: list[Node], from_scores: bool
    ) -> _Shifted:
        block, z = (group := self._groups[k]).block, self._z[k]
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
        before = call("joined", *earlier) if earlier[1:] else earlier[0]
        lean = call("product", before - symbol(f"#origin {k}"), symbol(f"#leaning {k}"))
        precision = replaced(self._precisions[k], values)
        sharpened = symbol(f"#information {k}") * (precision * scale)
        share = ONE / (sharpened * scale + 1)
        pull = share * sharpened * (symbol(f"#estimate {k}") + lean - place)
        shrink = call("sqrt", share)
        z, score = ((z - pull) / shrink, z) if from_scores else (z, pull + shrink * z)
        return _Shifted(z, place + scale * score, scale, score, shrink, precision)

    def _standard(self, group: Group, part: _Shifted, values: dict[Node, Node]) -> Node:
        """The log prior in z from the score itself, which keeps its digits however small the scale.

        It is exact with no bounds. With them it is the limit of a narrow prior.
        """
        assert group.block is not None
        family = group.block.prior.family
        assert family is not None
        family = family if math.isinf(family.support[0]) else NORMAL
        centre, spread = map(symbol, SHAPES[family.arguments])
        unit = {centre: ZERO, spread: ONE, symbol("t"): part.score}
        density = replaced(parse(family.log_density), self._arguments(group, values) | unit)
        density += log(part.shrink)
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
