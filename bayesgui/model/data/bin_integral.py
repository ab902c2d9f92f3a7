"""A density in x, integrated over each bin by Gauss's rule."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise

import numpy as np

from bayesgui.model.formula.expression import (
    ZERO,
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

BIN_ORDER, MOST_BIN_ORDER = 4, 4 * 3**5  # nodes in a bin: at first, and after every tripling
MOST_BREAKS = 4
STEP_ORDER = 200  # nodes in a bin, where a step could not be located


def binned(mean: Node, columns: Mapping[str, Array], order: int) -> tuple[Node, dict[str, Array]]:
    """The integral, and the constants that it needs."""
    order = order if _cut_at_breaks(mean)[1] else max(order, STEP_ORDER)
    nodes, weights = _gauss(order)
    fine = {f"#fine {name}": np.repeat(column, order) for name, column in columns.items()}
    width = columns["high"] - columns["low"]
    fine["#fine x"] = (columns["low"][:, None] + width[:, None] * nodes).ravel()
    fine["#place"], fine["#weights"] = np.tile(nodes, width.size), width[:, None] * weights
    return integral_of(mean, tuple(columns)), fine


@lru_cache(maxsize=256)
def integral_of(density: Node, columns: tuple[str, ...]) -> Node:
    """In terms of the constants that `binned` gives."""
    names = {name: symbol(f"#fine {name}") for name in columns}
    return call("bins", substitute(_cut_at_breaks(density)[0], names), symbol("#weights"))


@lru_cache(maxsize=16)
def _gauss(order: int) -> tuple[Array, Array]:
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (1 + nodes) / 2, weights / 2


@lru_cache(maxsize=64)
def _cut_at_breaks(mean: Node) -> tuple[Node, bool]:
    """With each bin cut at the steps and kinks, so that the integral follows them smoothly.
    Also whether every step was located."""
    switches = {
        node.args[0] - node.args[1] if len(node.args) == 2 else node.args[0]: node.op
        for node in sorted(walk([mean]), key=lambda node: node.op == "step")
        if node.op in ("step", "abs", "min", "max") and "x" in names_in(node)
    }
    straight = [each for each in switches if _is_straight(each)][:MOST_BREAKS]
    all_found = all(each in straight for each, op in switches.items() if op == "step")
    if not straight:
        return mean, all_found
    low, high = symbol("low"), symbol("high")
    edges = [low, high]
    for each in straight:
        root = -substitute(each, {"x": ZERO}) / (derivative(each, "x") + 1e-150)
        # Held to each piece in turn, it lands in its place in the order.
        edges = [low, *(call("min", call("max", root, a), b) for a, b in pairwise(edges)), high]
    pieces = (
        chain(substitute(mean, {"x": a + (b - a) * symbol("#place")}), b - a)
        for a, b in pairwise(edges)
    )
    return sum(pieces, ZERO) / (high - low), all_found


def _is_straight(node: Node) -> bool:
    slope = derivative(node, "x")
    return slope is not ZERO and "x" not in names_in(slope)
