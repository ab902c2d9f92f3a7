"""Where a formula is 0/0 or 0 × ∞ at a row of the data, it means its limit there."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from bayesgui.model.formula.expression import (
    ONE,
    Array,
    Node,
    call,
    chain,
    derivative,
    names_in,
    substitute,
    symbol,
    walk,
)
from bayesgui.model.formula.program import Constants, evaluate

MOST_ORDER = 6  # of the zeros in a quotient
NEAR, NEARER = 1e-25, 1e-40  # to zero, as fractions of a column's size
SETTLED = 1e-6  # of the formula's size: the most that it may change between those two


def with_limits(root: Node, columns: Mapping[str, Array], values: Constants) -> Node:
    """`values` has the parameters, any free ones at values that are in no way special."""
    known = {**columns, **values}
    for name in _under_poles(root):
        is_column = name not in values and len(columns.get(name, ()))
        if is_column and np.isnan(evaluate(root, known)).any():
            root = _off_zero(_by_slopes(root, name, known), name, known)
    return root


@lru_cache(maxsize=256)
def _under_poles(root: Node) -> list[str]:
    """The names in a divisor, a logarithm, or the base of a power that may be negative."""
    return names_in(
        *(
            node.args[node.op == "/"]
            for node in walk([root])
            if node.op in ("/", "log", "ln", "log10")
            or (node.op == "^" and not node.args[1].value > 0)
        )
    )


def _by_slopes(root: Node, name: str, known: Constants) -> Node:
    """L'Hôpital's rule, which is exact however many digits cancel, as in (1 - cos(x)) / x^2."""

    def limit(quotient: Node, above: Node, below: Node, rows: Array | bool, order: int) -> Node:
        empty = call("is_zero", call("abs", above) + call("abs", below))
        rows = rows * evaluate(empty, known)
        if order == MOST_ORDER or not rows.any():
            return quotient
        above, below = derivative(above, name), derivative(below, name)
        there = limit(call("/", above, below), above, below, rows, order + 1)
        return chain(empty, there) + chain(ONE - empty, quotient)

    new: dict[Node, Node] = {}
    for node in walk([root]):
        new[node] = call(node.op, *(new[arg] for arg in node.args)) if node.args else node
        if node.op == "/" and name in names_in(node.args[1]):
            new[node] = limit(new[node], node.args[0], node.args[1], True, 0)
    return new[root]


def _off_zero(root: Node, name: str, known: Constants) -> Node:
    """For such as x log(x): zero is moved by far too little to change any other number."""
    column = np.asarray(known[name])
    rows = np.isnan(evaluate(root, known)) & (column == 0)
    if not rows.any():
        return root
    for node in walk([root]):
        if node.op in ("+", "-"):  # a difference that cancels would lose so small a move
            total, first = evaluate(node, known), evaluate(node.args[0], known)
            infinite = np.isinf(first) & np.isnan(total)
            if (rows & (infinite | ((total == 0) & (first != 0)))).any():
                return root
    size = float(column[np.abs(column).argmax()]) or 1.0
    near, nearer = (substitute(root, {name: symbol(name) + size * by}) for by in (NEAR, NEARER))
    found = evaluate(nearer, known)
    change = np.abs(found - evaluate(near, known))[rows]
    scale = np.abs(found[np.isfinite(found)]).max(initial=0)
    return nearer if (change <= SETTLED * scale).all() else root
