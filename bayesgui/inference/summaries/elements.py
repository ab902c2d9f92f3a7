"""A vector's elements all at once, from the draws, and the population that they come from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from statistics import NormalDist
from weakref import WeakKeyDictionary

import numpy as np

from bayesgui.inference.posterior import Posterior
from bayesgui.inference.result import Result
from bayesgui.inference.summaries.distribution import CORE
from bayesgui.inference.summaries.prediction import draws
from bayesgui.model.blocks import Block
from bayesgui.model.formula.expression import Array, Node
from bayesgui.model.formula.parser import element_name, parse, split_element
from bayesgui.model.formula.program import evaluate
from bayesgui.model.problem import Problem

Spread = tuple[float, float, float]  # a median, and the ends of a central interval
_CELLS, _LEAST_DRAWS, _MOST_DRAWS = 1_000_000, 1000, 16_000  # draws times parameters; and draws
_REACH = np.geomspace(1e-9, 1e7, 1500)  # of a population's table, in its elements' widths
# The plots and the words both ask, and should agree.
_QUANTILES: WeakKeyDictionary[Posterior, Array] = WeakKeyDictionary()


@dataclass(frozen=True)
class Intervals:
    """Central ones, at the report's level. `width` is that of an error bar."""

    centre: Array
    low: Array
    high: Array
    width: Array


@dataclass(frozen=True)
class Vector:
    """A parameter, which has a `block`, or a quantity derived from one."""

    name: str
    per: str
    labels: tuple[str, ...]
    span: slice  # of the problem's quantities
    block: Block | None

    @cached_property
    def names(self) -> list[str]:
        return [element_name(self.name, label) for label in self.labels]


def vectors_in(problem: Problem) -> list[Vector]:
    found = [Vector(b.name, b.per, b.labels, b.span, b) for b in problem.blocks if b.per]
    first = len(problem.names)
    for name, parts in groupby(map(split_element, problem.derived), lambda part: part[0]):
        labels = tuple(label for _, label in parts)
        span = slice(first, first := first + len(labels))
        per = next((each.per for each in found if each.labels == labels), "")
        found += [Vector(name, per, labels, span, None)] * bool(per)
    return found


@np.errstate(all="ignore")
def with_derived(result: Result, points: Array) -> Array:
    """The last axis, over the parameters, is extended to all the problem's quantities."""
    if not (derived := result.target.problem.derived):
        return points
    values = list(np.moveaxis(points, -1, 0))
    extra = result.target.program(list(derived.values()))(*values)
    return np.stack(np.broadcast_arrays(*values, *extra), axis=-1)


def _intervals(quantiles: Array) -> Intervals:
    below, median, above, low, high = quantiles
    return Intervals(median, low, high, (above - below) / 2)


class Elements:
    """A marginal for each of a thousand parameters would take seconds."""

    def __init__(self, result: Result) -> None:
        self._result, self._tail = result, (1 - result.project.report.level) / 2
        self._sds = -NormalDist().inv_cdf(self._tail)
        assert result.posterior is not None
        if result.posterior not in _QUANTILES:
            count = min(max(_CELLS // len(result.peak.names), _LEAST_DRAWS), _MOST_DRAWS)
            table = with_derived(result, draws(result, count))
            ordered = np.sort(np.ascontiguousarray(table.T), axis=1)
            # A derived quantity may be undefined for some draws, which are sorted to the end.
            defined = count - np.isnan(ordered).sum(axis=1)
            ranks = np.outer(defined, [*CORE, self._tail, 1 - self._tail]).astype(int)
            _QUANTILES[result.posterior] = np.take_along_axis(ordered, ranks, axis=1).T
        self._quantiles = _QUANTILES[result.posterior]

    def posterior(self, vector: Vector) -> Intervals:
        """About the medians."""
        return _intervals(self._quantiles[:, vector.span])

    def own(self, vector: Vector) -> Intervals | None:
        """From each element's own data alone. NaN where those give none, and None if none do."""
        if not vector.block:
            return None
        estimate, sd = self._result.own_estimates(vector.name)
        found = Intervals(estimate, estimate - self._sds * sd, estimate + self._sds * sd, sd)
        return found if np.isfinite(estimate).any() else None

    def pulls(self, names: Sequence[str]) -> tuple[Intervals, Spread]:
        """Of scalars with normal priors, and of those priors, from their means and in their sds."""
        blocks = {block.name: block for block in self._result.target.problem.blocks}
        nodes = [blocks[name].prior.arguments[key] for name in names for key in ("mean", "sd")]
        mean, sd = np.concatenate(self._at_medians(nodes)).reshape(-1, 2).T
        quantiles = self._quantiles[:, [blocks[name].span.start for name in names]]
        return _intervals((quantiles - mean) / sd), (0, -self._sds, self._sds)

    def element_pulls(self, vector: Vector) -> tuple[Intervals, Spread] | None:
        """Likewise of a vector, if its elements have given normal priors that differ."""
        if not (block := vector.block) or block.is_hierarchical or block.prior.kind != "normal":
            return None
        mean, sd = self._at_medians([block.prior.arguments[key] for key in ("mean", "sd")])
        if not (np.ptp(mean) or np.ptp(sd)):
            return None
        return _intervals((self._quantiles[:, vector.span] - mean) / sd), (0, -self._sds, self._sds)

    def _at_medians(self, nodes: list[Node]) -> list[Array]:
        medians = self._quantiles[1, : len(self._result.peak.names), None]
        return [np.ravel(each) for each in self._result.target.program(nodes)(*medians)]

    @np.errstate(all="ignore")
    def population(self, vector: Vector) -> Spread | None:
        """The median and central interval of the prior, with any parameters in it at their medians.

        None unless it is one named distribution for all the elements.
        """
        if not ((block := vector.block) and (family := block.prior.family)):
            return None
        values = self._at_medians(list(block.prior.arguments.values()))
        if any(np.ptp(each) for each in values):
            return None
        given = {key: each[0] for key, each in zip(block.prior.arguments, values, strict=True)}
        anchors = [float(evaluate(parse(family.typical), given)), block.low, block.high]
        steps = np.median(self.posterior(vector).width) * np.concatenate([-_REACH, _REACH])
        edges = np.add.outer([each for each in anchors if math.isfinite(each)], steps)
        edges = np.unique(np.clip(edges, block.low, block.high))
        logs = evaluate(parse(family.log_density), given | {"t": (edges[1:] + edges[:-1]) / 2})
        logs = np.where(np.isfinite(logs), logs, -np.inf)
        mass = np.cumulative_sum(np.exp(logs - logs.max()) * np.diff(edges), include_initial=True)
        if not mass[-1] > 0:
            return None
        shares = mass[-1] * np.array([0.5, self._tail, 1 - self._tail])
        centre, low, high = np.interp(shares, mass, edges).tolist()
        return centre, low, high
