"""A term that `step` switches off is zero, whatever its other factors are there."""

from collections.abc import Sequence

from bayesgui.model.formula.expression import ONE, Node, call, chain, walk

_LOGICAL = ("number", "+", "-", "*", "neg")
_FINITE = (*_LOGICAL, "name", "step")


def with_switches(roots: Sequence[Node]) -> list[Node]:
    """The same formulas, with each such term marked as `switched`.

    Only a Program sees the marks. To everything else a formula keeps the shape it was written in.
    """
    nodes = walk(roots)
    if not any(node.op == "step" for node in nodes):
        return list(roots)
    finite: set[Node] = set()
    logical: set[Node] = set()  # made of steps and numbers alone, as 1 - step(a) is
    bare: dict[Node, Node] = {}
    marked: dict[Node, Node] = {}
    # What makes each node zero by being zero, and what makes it infinite.
    zero, pole = dict.fromkeys(nodes, ONE), dict.fromkeys(nodes, ONE)
    for node in nodes:
        # A product is marked as a whole, which covers its factors.
        source = bare if node.op == "*" else marked
        bare[node] = call(node.op, *(source[arg] for arg in node.args)) if node.args else node
        if node.op in _FINITE and finite.issuperset(node.args):
            finite.add(node)
        if node.op == "step" or (node.op in _LOGICAL and logical.issuperset(node.args)):
            logical.add(node)
        if node in logical and node.op != "*":
            zero[node] = bare[node] if any(n.op == "step" for n in walk([node])) else ONE
        elif node.args:
            zero[node], pole[node] = _inherited(node, zero, pole)
        harmless = zero[node] is ONE or node in finite
        marked[node] = bare[node] if harmless else call("switched", bare[node], zero[node])
    return [marked[root] for root in roots]


def _inherited(node: Node, zero: dict[Node, Node], pole: dict[Node, Node]) -> tuple[Node, Node]:
    first, last = node.args[0], node.args[-1]
    match node.op:
        case "*":
            return chain(zero[first], zero[last]), chain(pole[first], pole[last])
        case "/":
            return chain(zero[first], pole[last]), chain(pole[first], zero[last])
        case "neg" | "abs" | "sqrt":
            return zero[first], pole[first]
        case "^" if last.value > 0:
            return zero[first], pole[first]
        case "+" | "-" if ONE not in (zero[first], zero[last]):
            return call("abs", zero[first]) + call("abs", zero[last]), ONE
    return ONE, ONE
