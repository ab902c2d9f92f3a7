"""The linear parts of a formula as products of matrices, which are many times quicker."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesgui.model.formula.expression import ONE, Array, Node, call, walk
from bayesgui.model.formula.reverse import Graph

MULTIPLICATIONS = 40  # within a product of matrices, in the time of one term's work on a row
MOST_ENTRIES = 2e7  # of a matrix
CHUNK = 4096  # rows that are factorised at a time


@dataclass(frozen=True)
class _Affine:
    """`offset` plus, for each term, a coefficient times those elements of a node."""

    terms: tuple[tuple[Node, np.ndarray | int, Array | float], ...]
    offset: Array | float = 0.0

    def times(self, factor: Array | float) -> "_Affine":
        terms = tuple((node, rows, each * factor) for node, rows, each in self.terms)
        return _Affine(terms, self.offset * factor)


def with_matrices(root: Node, graph: Graph) -> Node:
    """The same function. A sum of squares of linear rows keeps only as many as it has unknowns."""
    forms: dict[Node, _Affine | None] = {}
    new: dict[Node, Node] = {}
    done: dict[Node, Node] = {}

    def best(node: Node) -> Node:
        if node not in done:
            form = forms.get(node) if graph.varies(node) else None
            done[node] = (form and _product(form, graph.width(node), graph)) or new[node]
        return done[node]

    nodes = walk([root])
    for node in nodes:
        forms[node] = _form(node, forms, graph)
    for node in nodes:
        if not (node.args and graph.varies(node)):
            new[node] = node
        elif node.op == "take":
            new[node] = graph.take(best(node.args[0]), graph.value(node.args[1]))
        elif node.op == "sum" and graph.width(node.args[0]) == 1:
            new[node] = best(node.args[0]) * float(np.sum(graph.value(node.args[1])))
        elif node.op == "sum" and (squares := _squares(node, forms, graph)):
            new[node] = squares
        else:
            # Only the whole of a linear part becomes a product.
            inner = forms[node] and graph.width(node) > 1
            new[node] = call(node.op, *(new[arg] if inner else best(arg) for arg in node.args))
    return best(root)


def _form(node: Node, forms: dict[Node, _Affine | None], graph: Graph) -> _Affine | None:
    if not graph.varies(node):
        value = graph.value(node)
        plain = isinstance(value, float | np.ndarray) and np.isfinite(value).all()
        return _Affine((), value) if plain else None
    if node.op == "take" and graph.width(node.args[0]) > 1:
        return _Affine(((node.args[0], graph.value(node.args[1]), 1.0),))
    if graph.width(node) == 1:
        return _Affine(((node, 0, 1.0),))
    if not node.args or not (a := forms[node.args[0]]) or not (b := forms[node.args[-1]]):
        return None
    if node.op in ("+", "-"):
        b = b.times(-1.0) if node.op == "-" else b
        return _Affine(a.terms + b.terms, a.offset + b.offset)
    if node.op == "*" and not (a.terms and b.terms):
        return a.times(b.offset) if a.terms else b.times(a.offset)
    if node.op == "/" and not b.terms and np.all(b.offset):
        return a.times(1 / b.offset)
    return a.times(-1.0) if node.op == "neg" else None


def _sources(form: _Affine, graph: Graph) -> tuple[Node, dict[Node, int]]:
    """The nodes of its terms side by side, and where each begins."""
    nodes = list(dict.fromkeys(node for node, _, _ in form.terms))
    firsts = np.cumsum([0, *map(graph.width, nodes)]).tolist()
    return call("joined", *nodes) if nodes[1:] else nodes[0], dict(zip(nodes, firsts, strict=False))


def _design(form: _Affine, graph: Graph, rows: np.ndarray) -> Array:
    """(rows, unknowns + 1). The last column is the offset."""

    def part(each: np.ndarray | float) -> Any:
        return np.ravel(each)[rows] if np.size(each) > 1 else each

    joined, firsts = _sources(form, graph)
    matrix = np.zeros((rows.size, graph.width(joined) + 1))
    for node, elements, coefficient in form.terms:
        matrix[np.arange(rows.size), firsts[node] + part(elements)] += part(coefficient)
    matrix[:, -1] = part(form.offset)
    return matrix


def _applied(joined: Node, design: Array, graph: Graph) -> Node:
    product = call("product", joined, graph.kept(design[:, :-1].T.copy()))
    return product + graph.constant(design[:, -1].copy())


def _product(form: _Affine, rows: int, graph: Graph) -> Node | None:
    if rows == 1 or len(form.terms) == 1:
        return None
    joined, _ = _sources(form, graph)
    if graph.width(joined) > min(MULTIPLICATIONS * len(form.terms), MOST_ENTRIES / rows):
        return None
    return _applied(joined, _design(form, graph, np.arange(rows)), graph)


def _squares(total: Node, forms: dict[Node, _Affine | None], graph: Graph) -> Node | None:
    """A QR factorisation keeps the digits that the normal equations would lose."""
    square, weights = total.args[0], graph.value(total.args[1])
    if square.op != "^" or square.args[1].value != 2 or (weights < 0).any():
        return None
    form, scale = forms[base := square.args[0]], ONE
    if base.op == "/" and not form and (width := forms[base.args[1]]):
        # A noise level that is free, but the same multiple of every row's error.
        (node, elements, errors), *others = width.terms or [(ONE, 0, 0.0)]
        if others or np.any(width.offset) or np.size(elements) > 1 or not np.all(errors):
            return None
        above, scale = forms[base.args[0]], graph.take(node, np.atleast_1d(elements))
        form = above and above.times(1 / errors)
    if not (form and form.terms):
        return None
    joined, _ = _sources(form, graph)
    unknowns, rows = graph.width(joined), weights.size
    if unknowns >= rows or unknowns**2 > MULTIPLICATIONS * len(form.terms) * rows:
        return None
    factor = np.empty((0, unknowns + 1))
    for chunk in np.split(np.arange(rows), range(CHUNK, rows, CHUNK)):
        more = _design(form, graph, chunk) * np.sqrt(weights[chunk, None])
        factor = np.asarray(np.linalg.qr(np.vstack([factor, more]), mode="r"))
    return graph.total(_applied(joined, factor, graph) ** 2, len(factor)) / scale**2
