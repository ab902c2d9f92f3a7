"""The parameters in groups, each one array, and the log posterior as a graph on those."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesgui.inference.chains.matrices import with_matrices
from bayesgui.inference.control import checkpoint
from bayesgui.inference.target import Target
from bayesgui.model.blocks import Block
from bayesgui.model.formula.expression import ZERO, Array, Node, call, names_in, symbol, walk
from bayesgui.model.formula.program import Program
from bayesgui.model.formula.reverse import Graph, replaced
from bayesgui.model.formula.switches import with_switches

CACHED = 40_000  # numbers in one array operation
FEWEST, MOST_AT_ONCE = 16, 2_000_000  # points at a time, as a matrix is read once for each batch
_OWN = symbol("#own")


@dataclass(frozen=True, eq=False)
class Group:
    """A hierarchical `block` and any like it, or all with one form of prior and of bounds."""

    span: slice  # of a point, whose columns run group by group
    node: Node
    log_prior: Node  # of each element
    block: Block | None

    @property
    def size(self) -> int:
        return int(self.span.stop - self.span.start)


class Layout:
    """Column k of a point is parameter `order[k]`. A group comes after any that its prior uses."""

    def __init__(self, target: Target) -> None:
        problem, self.target = target.problem, target
        self.graph, self.groups = Graph(problem.constants), list[Group]()
        self._meanings: dict[Node, Node] = {}
        self._order: list[int] = []
        alike: dict[Any, list[tuple[int, list[float]]]] = {}
        for block in (block for block in problem.blocks if not block.is_hierarchical):
            ends = math.isinf(block.low), math.isinf(block.high), block.low < 0 < block.high
            for k in range(block.span.start, block.span.stop):
                form, numbers = self._form(problem.variables[k].prior.log_density, target.names[k])
                alike.setdefault((form, ends), []).append((k, numbers))
        for (form, _), members in alike.items():
            node = self._add([k for k, _ in members])
            columns = np.array([numbers for _, numbers in members]).T
            slots = {symbol(f"#{j}"): self.graph.constant(each) for j, each in enumerate(columns)}
            self._close(node, replaced(form, slots | {_OWN: node}), None)
        places = {k: column for column, k in enumerate(self._order)}
        for block in (block for block in problem.blocks if block.per and not block.is_hierarchical):
            rows = np.array([places[k] for k in range(block.span.start, block.span.stop)])
            group = next(group for group in self.groups if rows[0] < group.span.stop)
            self._meanings[block.node] = self.graph.take(group.node, rows - group.span.start)
        for blocks in _levels([block for block in problem.blocks if block.is_hierarchical]):
            node = self._add([k for each in blocks for k in range(each.span.start, each.span.stop)])
            block = blocks[0]
            if block.per:
                self._meanings[block.node] = node
            density = block.prior.normalised(block.low, block.high)
            self._close(node, replaced(density, self._meanings | {block.node: node}), block)
        self.order = np.array(self._order)
        self.low, self.high = target.low[self.order], target.high[self.order]
        self.by_rows = self.on_groups(with_switches([problem.log_likelihood])[0])
        self.likelihood = with_matrices(self.by_rows, self.graph)
        self.jeffreys = self.on_groups(problem.jeffreys)

    def on_groups(self, root: Node) -> Node:
        return replaced(root, self._meanings)

    def named(self, points: np.ndarray) -> np.ndarray:
        """With the last axis in the order of the names."""
        return points.take(np.argsort(self.order), axis=-1)

    @cached_property
    def plain(self) -> "Compiled":
        """The log posterior in the parameters themselves."""
        priors = (self.graph.total(group.log_prior, group.size) for group in self.groups)
        return self._compiled(sum(priors, self.likelihood + self.jeffreys))

    @cached_property
    def data_alone(self) -> "Compiled":
        return self._compiled(self.likelihood)

    def _compiled(self, root: Node) -> "Compiled":
        inputs = [group.node for group in self.groups]
        return Compiled(self, [root, *self.graph.gradient(root, inputs)], inputs)

    def _add(self, indices: Sequence[int]) -> Node:
        node = self.graph.input(f"#values {len(self.groups)}", len(indices))
        for place, k in enumerate(indices):
            element = call("take", node, self.graph.kept(np.array([place])))
            self._meanings[symbol(self.target.names[k])] = element if indices[1:] else node
        self._order += indices
        return node

    def _close(self, node: Node, log_prior: Node, block: Block | None) -> None:
        span = slice(len(self._order) - self.graph.width(node), len(self._order))
        self.groups.append(Group(span, node, self.quickened(log_prior), block))

    def quickened(self, root: Node) -> Node:
        return with_matrices(root, self.graph)

    def _form(self, density: Node, name: str) -> tuple[Node, list[float]]:
        """A prior's formula with a slot for each number, and those numbers."""
        if density is ZERO:
            return ZERO, []
        forms, numbers = {symbol(name): _OWN}, list[float]()

        def slot(node: Node) -> Node:
            numbers.append(float(self.graph.value(node)))
            return symbol(f"#{len(numbers) - 1}")

        for node in walk([density]):
            if not forms.keys().isdisjoint(node.args):
                forms[node] = call(node.op, *(forms.get(arg) or slot(arg) for arg in node.args))
        return forms.get(density) or slot(density), numbers


def _levels(blocks: list[Block]) -> Iterator[list[Block]]:
    """Each vector, and each set of scalars with one prior. Parents come first, then the coarser."""
    alike: dict[Any, list[Block]] = {}
    for block in blocks:
        prior = block.prior.kind, tuple(block.prior.arguments.items()), block.low, block.high
        alike.setdefault(block.name if block.per else prior, []).append(block)
    waiting = sorted(alike.values(), key=lambda level: len(level) * len(level[0].names))
    while waiting:
        names = {name for level in waiting for block in level for name in block.names}
        free = (names.isdisjoint(names_in(*level[0].prior.arguments.values())) for level in waiting)
        yield waiting.pop(next(k for k, is_free in enumerate(free) if is_free))


class Compiled:
    """Nodes as a function of points, which it takes a few at a time."""

    def __init__(self, layout: Layout, outputs: Sequence[Node], inputs: Sequence[Node]) -> None:
        self._outputs, self._names = outputs, [node.name for node in inputs]
        self._graph, self._spans = layout.graph, [group.span for group in layout.groups]
        widths = [layout.graph.width(n) for n in walk(outputs) if layout.graph.varies(n)]
        widest = max(widths, default=1)
        self._at_once = max(CACHED // widest, min(FEWEST, MOST_AT_ONCE // widest), 1)
        self.operations, self.numbers = len(widths), sum(widths)
        self.given({})

    def given(self, constants: Mapping[str, Array]) -> None:
        self._program = Program(self._outputs, self._names, self._graph.constants | dict(constants))

    def columns(self, first: int, *points: Array) -> tuple[Array, list[Array]]:
        """The `first` output, if there is one, and then the rest with one for each group."""
        count, spans = len(points[0]), self._spans
        heights = np.empty((count, 1))
        found = [np.empty(points[0].shape) for _ in range(len(self._outputs[first:]) // len(spans))]
        size = math.ceil(count / math.ceil(count / self._at_once))
        for start in range(0, count, size):
            checkpoint()
            rows = slice(start, start + size)
            outputs = iter(self._program(*[each[rows, span] for each in points for span in spans]))
            if first:
                heights[rows] = next(outputs)
            for each in found:
                for span in spans:
                    each[rows, span] = next(outputs)
        return np.fmax(heights[:, 0], -np.inf), found

    def __call__(self, points: Array) -> tuple[Array, Array]:
        """A root and its gradient."""
        heights, (gradient,) = self.columns(1, points)
        return heights, gradient
