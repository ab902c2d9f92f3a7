"""A whole gradient from one reverse sweep, built as a graph for a Program to run."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bayesgui.model.formula.expression import (
    ONE,
    OPERATIONS,
    ZERO,
    Array,
    Node,
    Operation,
    call,
    chain,
    number,
    symbol,
    walk,
)

# The slope of the root in each number of a node, as two factors. The first is the same for all the
# data, and is kept apart so that it costs nothing for each row.
Adjoint = tuple[Node, Node]


def _careful_dot(a: Array, b: Array) -> Array:
    return np.asarray(np.where((a == 0) | (b == 0), 0.0, a * b).sum(axis=-1, keepdims=True))


def _scatter(terms: Array, plan: "_Scatter") -> Array:
    count = terms.size // plan.rows.size
    if (flat := plan.flat.get(count)) is None:
        flat = plan.flat[count] = (plan.rows + plan.width * np.arange(count)[:, None]).ravel()
    sums = np.bincount(flat, terms.ravel(), count * plan.width)
    return np.asarray(sums, dtype=float).reshape(*terms.shape[:-1], plan.width)


class _Scatter:
    def __init__(self, rows: np.ndarray, width: int) -> None:
        self.rows, self.width, self.flat = rows, width, dict[int, np.ndarray]()


def _placed(plan: tuple[int, list[slice]], *parts: Array) -> Array:
    whole = np.zeros((*max(map(np.shape, parts), key=len)[:-1], plan[0]))
    for span, part in zip(plan[1], parts, strict=True):
        whole[..., span] += part
    return whole


OPERATIONS.update(
    columns=Operation(lambda a, span: a[..., span], None),
    joined=Operation(lambda *parts: np.concatenate(parts, axis=-1), None),
    product=Operation(np.dot, None),
    transposed=Operation(np.transpose, None),
    dot=Operation(lambda a, b: np.vecdot(a, b)[..., None], None, careful=_careful_dot),
    scatter=Operation(_scatter, None),
    placed=Operation(_placed, None),
)


class Graph:
    """Knows each node's width, which is the length of its last axis, and whether it varies.

    An input is an array (points, width). `constants` gains whatever the new nodes need.
    """

    def __init__(self, constants: Mapping[str, Any]) -> None:
        self.constants = dict(constants)
        self._values: dict[Node, Any] = {}
        self._varying: set[Node] = set()

    def input(self, name: str, width: int) -> Node:
        node = symbol(name)
        self._values[node] = np.ones((1, width))
        self._varying.add(node)
        return node

    def constant(self, value: Any) -> Node:
        """Numbers that are all the same become one."""
        is_numbers = isinstance(value, np.ndarray) and value.dtype == float and value.ndim == 1
        if is_numbers and (value == value[0]).all():
            return number(value[0])
        return self.kept(value)

    def kept(self, value: Any) -> Node:
        name = f"#constant {len(self.constants)}"
        self.constants[name] = value
        return symbol(name)

    def value(self, root: Node) -> Any:
        """Of a node that does not vary. For one that does, only the shape means anything."""
        pending = [root]
        while pending:
            if (node := pending[-1]) in self._values:
                pending.pop()
            elif waiting := [arg for arg in node.args if arg not in self._values]:
                pending += waiting
            elif node.args:
                operation = OPERATIONS[node.op]
                compute = operation.careful or operation.compute
                self._values[node] = compute(*(self._values[arg] for arg in node.args))
                if not self._varying.isdisjoint(node.args):
                    self._varying.add(node)
            else:
                self._values[node] = self.constants.get(node.name, node.value)
        return self._values[root]

    def varies(self, node: Node) -> bool:
        self.value(node)
        return node in self._varying

    def width(self, node: Node) -> int:
        return int((getattr(self.value(node), "shape", ()) or (1,))[-1])

    def take(self, node: Node, rows: np.ndarray) -> Node:
        """In the cheapest way."""
        if self.width(node) == 1 or np.array_equal(rows, np.arange(self.width(node))):
            return node
        if rows.size and (np.diff(rows) == 1).all():
            return call("columns", node, self.kept(slice(int(rows[0]), int(rows[-1]) + 1)))
        return call("take", node, self.kept(rows))

    def scatter(self, node: Node, rows: np.ndarray, width: int) -> Node:
        """So many sums, to which `rows` assigns the numbers of the node."""
        return call("scatter", node, self.kept(_Scatter(rows, width)))

    def total(self, node: Node, width: int) -> Node:
        """The sum of so many numbers, which `node` may hold as one."""
        if self.width(node) == 1:
            return node * width if width > 1 else node
        return call("product", node, self.kept(np.ones((width, 1))))

    def gradient(self, root: Node, inputs: Sequence[Node]) -> list[Node]:
        """Of a root of width 1. A slope that is the same in every element may come as one."""
        nodes, moved = walk([root]), set(inputs)
        for node in nodes:
            if not moved.isdisjoint(node.args):
                moved.add(node)
        shares: dict[Node, list[Adjoint]] = defaultdict(list, {root: [(ONE, ONE)]})
        pieces: dict[Node, list[tuple[slice, Node]]] = defaultdict(list)

        def gathered(node: Node) -> Adjoint:
            if found := pieces.pop(node, None):
                spans, parts = zip(*found, strict=True)
                plan = self.kept((self.width(node), spans))
                shares[node].append((ONE, call("placed", plan, *parts)))
            return _added(shares.pop(node, []))

        for node in reversed(nodes):
            if node in inputs or node not in moved or ZERO in (adjoint := gathered(node)):
                continue
            if node.op == "columns":
                pieces[node.args[0]].append((self.value(node.args[1]), chain(*adjoint)))
                continue
            for arg, share in self._handed_down(node, adjoint, moved.__contains__):
                shares[arg].append(share)
        return [chain(*gathered(node)) for node in inputs]

    def _handed_down(
        self, node: Node, adjoint: Adjoint, wanted: Callable[[Node], bool]
    ) -> Iterator[tuple[Node, Adjoint]]:
        (common, each), width = adjoint, self.width(node)
        if (partials := OPERATIONS[node.op].partials) is not None:
            for arg, partial in zip(node.args, partials(node, *node.args), strict=True):
                if wanted(arg) and partial is not ZERO:
                    yield arg, self._times(adjoint, partial, width, self.width(arg))
        elif node.op in ("stack", "joined", "vector"):
            first = 0
            for arg in node.args:
                size = 1 if node.op == "stack" else self.width(arg)
                rows, first = np.arange(first, first + size), first + size
                if wanted(arg) and size < self.width(arg):
                    chosen = self.kept(np.eye(1, width, int(rows[0]))[0])
                    yield arg, (common, chain(each, chosen))
                elif wanted(arg):
                    part = self.take(each, rows)
                    yield arg, (common, part) if size > 1 else (chain(common, part), ONE)
        elif wanted(arg := node.args[0]):
            each, width = self._transposed(node, each)
            yield arg, self._times((common, each), ONE, width, self.width(arg))

    def _transposed(self, node: Node, each: Node) -> tuple[Node, int]:
        """Back through an operation that is linear in its first argument, with the new width."""
        (arg, other), width = node.args, self.width(node)
        if node.op == "switched":
            return call("switched", each, other), width
        held = self.value(other)
        if node.op == "sum":
            return chain(each, self.constant(np.asarray(held, dtype=float))), held.size
        if node.op == "take" and self.width(arg) == 1:
            return each, 1
        if self.width(each) < width or not np.ndim(self.value(each)):
            each = each * self.kept(np.ones(width))
        if node.op == "take":
            return self.scatter(each, held, self.width(arg)), self.width(arg)
        if node.op == "bins":
            spread = self.take(each, np.repeat(np.arange(len(held)), held.shape[1]))
            return chain(spread, self.kept(held.ravel())), held.size
        matrix = {"mix": other, "product": call("transposed", other)}[node.op]
        return call("product", each, matrix), self.width(matrix)

    def _times(self, adjoint: Adjoint, partial: Node, width: int, into: int) -> Adjoint:
        """Summed over the data, if they all share the argument that it goes `into`."""
        common, each = adjoint
        if partial.op == "*" and self.width(partial.args[0]) == 1:
            common, partial = chain(common, partial.args[0]), partial.args[1]
        if self.width(partial) == 1:
            common, partial = chain(common, partial), ONE
        if self.width(each) == 1:
            common, each = chain(common, each), ONE
        if into == width:
            return common, chain(each, partial)
        if ONE in (each, partial):
            return chain(common, self.total(each * partial, width)), ONE
        return chain(common, call("dot", each, partial)), ONE


def _added(shares: list[Adjoint]) -> Adjoint:
    by_factor: dict[Node, Node] = {}
    for common, each in shares:
        by_factor[common] = by_factor.get(common, ZERO) + each
    if len(by_factor) == 1:
        return by_factor.popitem()
    total = ZERO
    for common, each in by_factor.items():
        total = total - each if common is -ONE else total + chain(common, each)
    return ONE, total


_FOLDED: dict[str, Callable[..., Node]] = {"+": Node.__add__, "-": Node.__sub__}


def replaced(root: Node, replacements: Mapping[Node, Node]) -> Node:
    """As `substitute`, but of any nodes, and without adding zero or dividing by one."""
    new: dict[Node, Node] = {}
    for node in walk([root]):
        args = [new[arg] for arg in node.args]
        if node in replacements or not args:
            new[node] = replacements.get(node, node)
        elif node.op == "/" and args[1] is ONE:
            new[node] = args[0]
        else:
            new[node] = _FOLDED[node.op](*args) if node.op in _FOLDED else call(node.op, *args)
    return new[root]
