"""The log of a distribution's mass between two ends, as operations of the formula graph.

Each takes the ends, in standard units and perhaps infinite, and then any shapes. The slopes in
the ends are exact. Those in a shape have no closed form, and are differences of high order.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from bayesgui.model.formula.expression import (
    OPERATIONS,
    Array,
    Node,
    Operation,
    call,
    special,
    substitute,
)
from bayesgui.model.formula.parser import parse
from bayesgui.model.formula.program import evaluate

_STEP = 1e-3  # in a shape, as a fraction of the change that moves the distribution by its width
_NARROW = 1e-6  # of a tail: a smaller mass would lose its digits as a difference of two
_ORDINARY = 30.0  # standard deviations, beyond which a Gaussian's tail would underflow
LogTail = Callable[..., Array]


def _register(name: str, density: str, shapes: str, below: LogTail, above: LogTail) -> None:
    """`density` is the log of it, in `t` and the one-letter `shapes`. The tails are logs too."""

    def compute(*arguments: Array) -> Array:
        """Undefined where it underflows, since a mass of zero would make the density infinite."""
        with np.errstate(divide="ignore"):
            found = between(*arguments)
        return np.where(np.isinf(found), np.nan, found)

    def between(low: Array, high: Array, *values: Array) -> Array:
        if np.ndim(high) == 0 and high == math.inf:
            return above(low, *values)
        if np.ndim(low) == 0 and low == -math.inf:
            return below(high, *values)
        under, over = below(high, *values), above(low, *values)
        tail = np.minimum(under, over)
        beyond = np.where(under < over, below(low, *values), above(high, *values))
        share = -np.expm1(beyond - tail)
        if not (narrow := share < _NARROW).any():
            return np.asarray(tail + np.log(share))
        middle = dict(zip(shapes, values, strict=True)) | {"t": (low + high) / 2}
        slab = evaluate(parse(density), middle) + np.log(high - low)
        return np.where(narrow, slab, tail + np.log(share))

    def partials(mass: Node, low: Node, high: Node, *values: Node) -> tuple[Node, ...]:
        def at(end: Node) -> Node:
            given = dict(zip(shapes, values, strict=True)) | {"t": end}
            return call("exp", substitute(parse(density), given) - mass)

        def in_shape(k: int, shape: Node) -> Node:
            step = call("min", shape, call("sqrt", shape)) * _STEP

            def moved(by: float) -> Node:
                return call(name, low, high, *values[:k], shape + step * by, *values[k + 1 :])

            return ((moved(1) - moved(-1)) * 8 - (moved(2) - moved(-2))) / (step * 12)

        return -at(low), at(high), *(in_shape(k, shape) for k, shape in enumerate(values))

    OPERATIONS[name] = Operation(compute, partials)


def _logged(function: str, t: Array, *shapes: Array) -> Array:
    return np.log(special(function)(*shapes, t))


def _log_normal_below(t: Array) -> Array:
    """One ordinary number does without scipy, which is slow to import."""
    if isinstance(t, float) and abs(t) < _ORDINARY:
        return np.asarray(math.log(math.erfc(-t / math.sqrt(2)) / 2))
    return special("log_ndtr")(t)


def _symmetric(name: str, density: str, shapes: str, below: LogTail) -> None:
    _register(name, density, shapes, below, lambda t, *values: below(-t, *values))


_symmetric("normal_mass", f"-t^2 / 2 - {math.log(2 * math.pi) / 2}", "", _log_normal_below)
_symmetric(
    "cauchy_mass",
    f"-log1p(t^2) - {math.log(math.pi)}",
    "",
    lambda t: np.log(np.arctan2(1, -t) / math.pi),
)
_symmetric(
    "student_mass",
    f"-(n + 1) / 2 * log1p(t^2 / n) + lgamma((n + 1) / 2) - lgamma(n / 2) - log({math.pi} * n) / 2",
    "n",
    partial(_logged, "stdtr"),
)
_register("exponential_mass", "-t", "", lambda t: np.log(-np.expm1(-t)), np.negative)
_register(
    "gamma_mass",
    "(k - 1) * log(t) - t - lgamma(k)",
    "k",
    partial(_logged, "gammainc"),
    partial(_logged, "gammaincc"),
)
_register(
    "beta_mass",
    "(a - 1) * log(t) + (b - 1) * log(1 - t) + lgamma(a + b) - lgamma(a) - lgamma(b)",
    "ab",
    partial(_logged, "betainc"),
    lambda t, a, b: _logged("betainc", 1 - t, b, a),
)


def log_mass(distribution: str, low: Node, high: Node, *shapes: Node) -> Node:
    return call(f"{distribution}_mass", low, high, *shapes)
