"""What a parameter does in a formula, read from the formula's shape and never from its name."""

from functools import lru_cache
from typing import Literal

from bayesgui.model.formula.expression import ZERO, Node, derivative, names_in, walk

Role = Literal["linear", "position", "width", "other"]


@lru_cache(maxsize=64)
def in_angles(mean: Node) -> frozenset[str]:
    """The names within a sine, a cosine or a tangent."""
    return frozenset(names_in(*(n for n in walk([mean]) if n.op in ("sin", "cos", "tan"))))


@lru_cache(maxsize=512)
def role_of(name: str, mean: Node) -> Role:
    """A position is subtracted from x, and a width divides something that holds x."""
    nodes = walk([mean])
    if derivative(derivative(mean, name), name) is ZERO and name not in breaking(mean):
        return "linear"
    if any(n.op == "-" and _is_shift(n, name) for n in nodes):
        return "position"
    quotients = (map(names_in, node.args) for node in nodes if node.op == "/")
    if any("x" in above and name in below for above, below in quotients):
        return "width"
    return "other"


def _is_shift(difference: Node, name: str) -> bool:
    """Whether it is between x and that parameter, or a vector that it is an element of."""
    sides = [arg.args[0].args if arg.op == "take" else (arg,) for arg in difference.args]
    names = [{node.name for node in side} for side in sides]
    return any("x" in one and name in other for one, other in (names, names[::-1]))


@lru_cache(maxsize=64)
def breaking(mean: Node) -> frozenset[str]:
    """The names that move a step or a kink. No derivative shows that."""
    breaks = (node for node in walk([mean]) if node.op in ("step", "abs", "min", "max"))
    return frozenset(names_in(*breaks))
