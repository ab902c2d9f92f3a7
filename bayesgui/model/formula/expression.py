"""Expressions as shared graphs, with exact derivatives."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
_LARGEST_EXPONENT = 300.0  # whose exponential can still be squared


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """An operation on other nodes, a name or a number. Equal expressions are one object."""

    op: str
    args: tuple[Node, ...] = ()
    name: str = ""
    value: float = math.nan

    def __add__(self, other: Node | float) -> Node:
        other = _wrap(other)
        return other if self is ZERO else self if other is ZERO else _fold("+", self, other)

    def __sub__(self, other: Node | float) -> Node:
        other = _wrap(other)
        return -other if self is ZERO else self if other is ZERO else _fold("-", self, other)

    def __mul__(self, other: Node | float) -> Node:
        other = _wrap(other)
        if ZERO in (self, other):
            return ZERO
        if other.op == "number" and self.op != "number":
            return other * self
        if self.op == "number" and other.op == "*" and other.args[0].op == "number":
            return self * other.args[0] * other.args[1]
        return other if self is ONE else _fold("*", self, other)

    def __truediv__(self, other: Node | float) -> Node:
        other = _wrap(other)
        return self if self is ZERO or other is ONE else _fold("/", self, other)

    def __pow__(self, other: Node | float) -> Node:
        other = _wrap(other)
        return ONE if other is ZERO else self if other is ONE else _fold("^", self, other)

    def __neg__(self) -> Node:
        return self * -1


# A name, or several that move together, each with its weight.
Direction: TypeAlias = str | tuple[tuple[str, Node], ...]

_nodes: WeakValueDictionary[object, Node] = WeakValueDictionary()


def number(value: float) -> Node:
    value = float(value) + 0.0
    return _nodes.setdefault(value, Node("number", value=value))


def symbol(name: str) -> Node:
    return _nodes.setdefault(name, Node("name", name=name))


def call(op: str, *args: Node) -> Node:
    return _nodes.setdefault((op, *map(id, args)), Node(op, args))


ZERO, ONE = number(0), number(1)


def _wrap(value: Node | float) -> Node:
    return value if isinstance(value, Node) else number(value)


def _fold(op: str, *args: Node) -> Node:
    if all(arg.op == "number" for arg in args):
        with np.errstate(all="ignore"):
            return number(OPERATIONS[op].compute(*(arg.value for arg in args)))
    return call(op, *args)


def log(node: Node) -> Node:
    return node.args[0] if node.op == "exp" else _fold("log", node)


def chain(a: Node, b: Node) -> Node:
    """A product in which an exact zero wins, even over a factor that is infinite or undefined.

    In the chain rule that is the truth: x^h at x = 0 stays zero however steep the power is there,
    and 1/(1 + exp(a)) stays zero however far exp(a) overflows.
    """
    return a * b if "number" in (a.op, b.op) else call("chain", a, b)


def _zero_wins(a: Array, b: Array) -> Array:
    product = np.multiply(a, b)
    if not math.isnan(np.vdot(product, product)):
        return product
    return np.where((a == 0) | (b == 0), 0.0, product)


def weighted_sum(terms: Node, weights: Node) -> Node:
    """The sum over the data of terms times weights; the weights hold no free parameter."""
    return ZERO if terms is ZERO else call("sum", terms, weights)


def _weighted_sum(terms: Array, weights: Array) -> Array:
    if getattr(terms, "shape", ())[-1:] != weights.shape or weights.size == 1:
        return terms * float(weights.sum())
    if terms.ndim == 2:
        return np.asarray(terms.dot(weights)[:, None])
    return (terms.reshape(-1, weights.size) @ weights).reshape(*terms.shape[:-1], 1)


def _bin_sum(density: Array, weights: Array) -> Array:
    """Integrate over each bin. weights: (bins, order); density: (..., bins * order)."""
    terms = density * weights.ravel()
    return terms.reshape(*terms.shape[:-1], *weights.shape) @ np.ones(weights.shape[1])


def _stack(*formulas: Array) -> Array:
    """Datum k takes its value from formula k."""
    shape = np.broadcast_shapes((len(formulas),), *map(np.shape, formulas))
    return np.stack([np.broadcast_to(f, shape)[..., k] for k, f in enumerate(formulas)], axis=-1)


def _vector(*elements: Array) -> Array:
    """Side by side, along the last axis."""
    shapes = {np.shape(element) for element in elements}
    if len(shapes) == 1:
        return np.concatenate(elements, axis=-1) if shapes.pop() else np.array(elements)
    whole = np.empty((*np.broadcast_shapes(*shapes)[:-1], len(elements)))
    for k, element in enumerate(elements):
        whole[..., k : k + 1] = element
    return whole


def _take(terms: Array, rows: np.ndarray) -> Array:
    """Those of the data. What is the same for all of them stays as it is."""
    return terms[..., rows] if np.shape(terms)[-1:] > (1,) else terms


def _mix(terms: Array, matrix: Array) -> Array:
    shape = np.broadcast_shapes(np.shape(terms), matrix.shape[1:])
    return (np.broadcast_to(terms, shape).reshape(-1, len(matrix)) @ matrix.T).reshape(shape)


def special(name: str) -> Callable[..., Array]:
    """A function of scipy.special, which is slow to import and which most projects do without."""

    def compute(*args: Array | float) -> Any:
        import scipy.special

        return getattr(scipy.special, name)(*args)

    return compute


def _log_gamma(a: Array) -> Array | float:
    return math.lgamma(a) if isinstance(a, float) and 0 < a < 1e300 else special("gammaln")(a)


def _log_rising(a: Array, steps: Array) -> Array:
    """ln Γ(a + steps) - ln Γ(a), which keeps its digits however large a is."""
    some = np.where(steps == 0, 1, steps)
    return np.where(steps == 0, 0, special("gammaln")(some) - special("betaln")(a, some))


def _polygamma(order: float, a: Array) -> Array:
    if order == 0:
        return special("digamma")(a)
    return (1 if order % 2 else -1) * math.gamma(order + 1) * special("zeta")(order + 1, a)


def _rising_slopes(_: Node, a: Node, steps: Node) -> tuple[Node, Node]:
    top = call("polygamma", ZERO, a + steps)
    return top - call("polygamma", ZERO, a), top


def _power(base: Array, exponent: Array) -> Array:
    return (
        np.square(base)
        if isinstance(exponent, float) and exponent == 2
        else np.power(base, exponent)
    )


def _bell(a: Node) -> Node:
    return call("exp", -(a**2)) * (2 / math.sqrt(math.pi))


def _voigt_slopes(a: Node, b: Node) -> tuple[Node, Node, Node]:
    """∂K/∂a, ∂L/∂a and ∂K/∂b. By Cauchy and Riemann, ∂L/∂b is the first."""
    real, imaginary = call("voigt_k", a, b), call("voigt_l", a, b)
    rise = (a * imaginary + b * real) * -2 + 2 / math.sqrt(math.pi)
    return (a * real - b * imaginary) * -2, rise, -rise


def _logistic(a: Node) -> Node:
    return ONE / (call("exp", -a) + 1)


def _pick(first: Node) -> tuple[Node, Node]:
    return first, ONE - first


@dataclass(frozen=True)
class Operation:
    compute: Callable[..., Any]
    # The partial derivatives, from the result and the arguments. None: linear in its terms.
    partials: Callable[..., tuple[Node, ...]] | None
    arity: int = 1
    # Takes the place of `compute` once any value is undefined. Slower, but otherwise the same.
    careful: Callable[..., Any] | None = None


FUNCTIONS = {
    "exp": Operation(np.exp, lambda r, a: (r,)),
    "log": Operation(np.log, lambda r, a: (ONE / a,)),
    "ln": Operation(np.log, lambda r, a: (ONE / a,)),
    "log1p": Operation(np.log1p, lambda r, a: (ONE / (a + 1),)),
    "lgamma": Operation(_log_gamma, lambda r, a: (call("polygamma", ZERO, a),)),
    "log10": Operation(np.log10, lambda r, a: (number(1 / math.log(10)) / a,)),
    # Finite at zero, so that sqrt(max(a, 0)) has no slope where a is negative.
    "sqrt": Operation(np.sqrt, lambda r, a: (number(0.5) / (r + 1e-60),)),
    "abs": Operation(np.abs, lambda r, a: (call("step", a) * 2 - 1,)),
    "sin": Operation(np.sin, lambda r, a: (call("cos", a),)),
    "cos": Operation(np.cos, lambda r, a: (-call("sin", a),)),
    "tan": Operation(np.tan, lambda r, a: (r**2 + 1,)),
    "asin": Operation(np.arcsin, lambda r, a: ((ONE - a**2) ** -0.5,)),
    "acos": Operation(np.arccos, lambda r, a: (-((ONE - a**2) ** -0.5),)),
    "atan": Operation(np.arctan, lambda r, a: (ONE / (a**2 + 1),)),
    "atan2": Operation(np.arctan2, lambda r, a, b: (b / (a**2 + b**2), -a / (a**2 + b**2)), 2),
    "sinh": Operation(np.sinh, lambda r, a: (call("cosh", a),)),
    "cosh": Operation(np.cosh, lambda r, a: (call("sinh", a),)),
    "tanh": Operation(np.tanh, lambda r, a: (ONE - r**2,)),
    "erf": Operation(special("erf"), lambda r, a: (_bell(a),)),
    "erfc": Operation(special("erfc"), lambda r, a: (-_bell(a),)),
    # The real and imaginary parts of Faddeeva's function of a + ib.
    "voigt_k": Operation(
        lambda a, b: special("wofz")(a + 1j * b).real, lambda r, a, b: _voigt_slopes(a, b)[::2], 2
    ),
    "voigt_l": Operation(
        lambda a, b: special("wofz")(a + 1j * b).imag,
        lambda r, a, b: _voigt_slopes(a, b)[1::-1],
        2,
    ),
    "step": Operation(lambda a: np.heaviside(a, 1.0), lambda r, a: (ZERO,)),
    "min": Operation(np.minimum, lambda r, a, b: _pick(call("step", b - a)), 2),
    "max": Operation(np.maximum, lambda r, a, b: _pick(call("step", a - b)), 2),
}

OPERATIONS = FUNCTIONS | {
    "+": Operation(np.add, lambda r, a, b: (ONE, ONE)),
    "-": Operation(np.subtract, lambda r, a, b: (ONE, -ONE)),
    "*": Operation(np.multiply, lambda r, a, b: (b, a)),
    "/": Operation(np.divide, lambda r, a, b: (ONE / b, -r / b)),
    "^": Operation(_power, lambda r, a, b: (chain(b, a ** (b - 1)), chain(r, log(a + 1e-300)))),
    "chain": Operation(np.multiply, lambda r, a, b: (b, a), careful=_zero_wins),
    "switched": Operation(lambda a, on: a, None, careful=lambda a, on: np.where(on == 0, 0.0, a)),
    "is_zero": Operation(lambda a: np.equal(a, 0) * 1.0, lambda r, a: (ZERO,)),
    # For an exponent in a formula that has levelled off by then, where its slope is of no account.
    "held": Operation(lambda a: np.minimum(a, _LARGEST_EXPONENT), lambda r, a: (ONE,)),
    "log_add_exp": Operation(np.logaddexp, lambda r, a, b: (_logistic(a - b), _logistic(b - a))),
    "neg": Operation(np.negative, lambda r, a: (-ONE,)),
    "sum": Operation(_weighted_sum, None),
    "bins": Operation(_bin_sum, None),
    "take": Operation(_take, None),
    "mix": Operation(_mix, None),
    "stack": Operation(_stack, None),
    "vector": Operation(_vector, None),
    "log_rising": Operation(_log_rising, _rising_slopes),
    "polygamma": Operation(_polygamma, lambda r, n, a: (ZERO, call("polygamma", n + 1, a))),
}


def numeric(
    name: str, compute: Callable[..., Array], steps: Callable[..., tuple[Node | None, ...]]
) -> str:
    """A new operation whose slopes have no closed form, and are taken by central differences.

    `steps` gives the step in each argument, or None for one that no parameter can move.
    """

    def partials(_: Node, *args: Node) -> tuple[Node, ...]:
        def moved(k: int, step: Node) -> Node:
            return call(name, *args[:k], args[k] + step, *args[k + 1 :])

        return tuple(
            ZERO if step is None else (moved(k, step) - moved(k, -step)) / (step * 2)
            for k, step in enumerate(steps(*args))
        )

    OPERATIONS[name] = Operation(compute, partials)
    return name


def walk(roots: Iterable[Node]) -> list[Node]:
    """Every node under `roots`, once, each after its arguments."""
    done: dict[Node, None] = {}
    pending = list(roots)[::-1]
    while pending:
        if waiting := [arg for arg in pending[-1].args if arg not in done]:
            pending += waiting[::-1]
        else:
            done[pending.pop()] = None
    return list(done)


def names_in(*roots: Node) -> list[str]:
    return [node.name for node in walk(roots) if node.op == "name"]


@lru_cache(maxsize=512)
def names_of(root: Node) -> frozenset[str]:
    return frozenset(names_in(root))


def substitute(root: Node, replacements: Mapping[str, Node]) -> Node:
    new: dict[Node, Node] = {}
    for node in walk([root]):
        if node.args:
            new[node] = call(node.op, *(new[arg] for arg in node.args))
        else:
            new[node] = replacements.get(node.name, node)
    return new[root]


def resolved(root: Node, meanings: Mapping[str, Node]) -> Node:
    """As `substitute`, at no cost where there is nothing to replace."""
    return substitute(root, meanings) if meanings else root


@lru_cache(maxsize=4096)
def derivative(root: Node, along: Direction) -> Node:
    seeds = {along: ONE} if isinstance(along, str) else dict(along)
    slope: dict[Node, Node] = {}
    for node in walk([root]):
        inner = [slope[arg] for arg in node.args]
        if all(each is ZERO for each in inner):
            slope[node] = seeds.get(node.name, ZERO)
        elif node.op in ("stack", "vector"):
            slope[node] = call(node.op, *inner)
        elif (partials := OPERATIONS[node.op].partials) is None:
            slope[node] = call(node.op, inner[0], node.args[1])
        else:
            outer = partials(node, *node.args)
            slope[node] = sum((chain(a, b) for a, b in zip(outer, inner, strict=True)), ZERO)
    return slope[root]
