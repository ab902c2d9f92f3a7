"""Formulas that are finite though an exponential within them overflows."""

from bayesgui.model.formula.expression import ONE, ZERO, Node, call, walk

_LOGS = ("log", "ln", "log10", "log1p")


def without_overflow(root: Node) -> Node:
    """exp(a) / (1 + exp(a)) would be ∞/∞ for a large a, and log(1 + exp(a)) infinite."""
    new: dict[Node, Node] = {}
    for node in walk([root]):
        same = call(node.op, *(new[arg] for arg in node.args)) if node.args else node
        new[node] = _levelled(same) if node.op == "/" else _log_of_sum(same)
    return new[root]


def _levelled(quotient: Node) -> Node:
    """With one exponential both above and below, it has levelled off long before that overflows."""
    below = _exponentials(quotient.args[1])
    if len(below) != 1 or below != _exponentials(quotient.args[0]):
        return quotient
    nodes = walk([quotient])
    if any(n.op in _LOGS and _exponentials(n) for n in nodes):
        return quotient
    new: dict[Node, Node] = {}
    for node in nodes:
        args = [new[arg] for arg in node.args]
        args = [call("held", *args)] if node in below else args
        new[node] = call(node.op, *args) if args else node
    return new[quotient]


def _exponentials(root: Node) -> set[Node]:
    return {node for node in walk([root]) if node.op == "exp"}


def _log_of_sum(node: Node) -> Node:
    if node.op == "log1p":
        terms: tuple[Node, ...] = ONE, node.args[0]
    elif node.op in ("log", "ln") and node.args[0].op == "+":
        terms = node.args[0].args
    else:
        return node
    if not all(term is ONE or term.op == "exp" for term in terms):
        return node
    return call("log_add_exp", *(ZERO if term is ONE else term.args[0] for term in terms))
