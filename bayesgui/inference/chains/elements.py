"""Which element of a vector each row of the data belongs to."""

from functools import reduce

import numpy as np

from bayesgui.inference.chains.layout import Group, Layout
from bayesgui.model.formula.expression import ONE, OPERATIONS, ZERO, Node, chain, walk
from bayesgui.model.formula.reverse import Graph, replaced

NOBODY, SEVERAL = -1, -2
WIDTHS = ("width", "sigma")  # the arguments of a law that scale an element's error bar


def owners_in(root: Node, group: Group, own: np.ndarray, graph: Graph) -> dict[Node, np.ndarray]:
    """For each number of a node, which of the group's `own` elements it depends on."""
    owners = {group.node: np.where(own, np.arange(group.size), NOBODY)}
    for node in walk([root]):
        if not (found := [owners[arg] for arg in node.args if arg in owners]):
            continue
        if node.op in ("take", "columns"):
            whole = np.broadcast_to(found[0], graph.width(node.args[0]))
            each = whole[graph.value(node.args[1])]
        elif node.op == "bins":
            shape = graph.value(node.args[1]).shape
            each = reduce(_merged, np.resize(found[0], shape).T)
        elif node.op == "switched" or OPERATIONS[node.op].partials:
            each = reduce(_merged, found)
        else:
            each = np.array([SEVERAL])
        if (each != NOBODY).any():
            owners[node] = each
    return owners


def likelihood_by_element(layout: Layout, group: Group, own: np.ndarray) -> Node | None:
    """Each element's, but for a constant. None unless they are independent given all the rest."""
    graph, root = layout.graph, layout.by_rows
    others = [layout.jeffreys, *(each.log_prior for each in layout.groups if each is not group)]
    if any(node in owners_in(node, group, own, graph) for node in others):
        return None
    owners, sums = owners_in(root, group, own, graph), dict[Node, Node]()
    for node in (node for node in walk([root]) if node.op == "sum"):
        terms, weights = node.args
        rows = owners.get(terms, np.array([NOBODY]))
        if (rows == SEVERAL).any():
            return None
        sums[node] = _by_owner(chain(terms, weights), rows, group, graph)
    outside = replaced(root, dict.fromkeys(sums, ZERO))
    return None if outside in owners_in(outside, group, own, graph) else replaced(root, sums)


def precision_of(layout: Layout, k: int) -> Node:
    """How the precision that the data give each element of group k varies with the noise."""
    graph, group, total, varies = layout.graph, layout.groups[k], ZERO, False
    later = {each.node for each in layout.groups[k:]}
    for term in layout.target.problem.terms:
        mean = layout.on_groups(term.shared(term.mean))
        rows = owners_in(mean, group, np.ones(group.size, dtype=bool), graph).get(mean)
        if rows is None:
            continue
        width = next((term.given[key] for key in WIDTHS if key in term.given), ONE)
        width = layout.on_groups(term.shared(width))
        if not later.isdisjoint(walk([width])):
            return ONE
        varies |= graph.varies(width)
        if len(layout.target.problem.terms) == 1:
            if width.op == "*" and sum(map(graph.varies, width.args)) == 1:
                width = next(filter(graph.varies, width.args))
            if graph.width(width) == 1:
                total = ONE / (width * width)
                continue
        if (rows == SEVERAL).any():
            return ONE
        total += _by_owner(ONE / (width * width), rows, group, graph)
        total += graph.constant(np.isin(np.arange(group.size), rows, invert=True) * 1e-100)
    return total if varies else ONE


def _by_owner(terms: Node, rows: np.ndarray, group: Group, graph: Graph) -> Node:
    if (rows == NOBODY).all():
        return ZERO
    rows = np.broadcast_to(rows, max(graph.width(terms), rows.size))
    return graph.scatter(chain(terms, graph.kept((rows >= 0) * 1.0)), rows.clip(0), group.size)


def _merged(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.where(
        one == NOBODY, other, np.where((other == NOBODY) | (other == one), one, SEVERAL)
    )
