"""A family's formulas, run by Python and numpy so that the package's evaluator has no part."""

from collections.abc import Mapping
from functools import cache
from types import CodeType

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf, erfc, wofz

Array = NDArray[np.float64]
Values = Mapping[str, float | Array]

_AS_IN_NUMPY = ("exp", "log", "log10", "sqrt", "abs", "sin", "cos", "tanh", "pi")
_NAMES = {name: getattr(np, name) for name in _AS_IN_NUMPY} | {
    "erf": erf,
    "erfc": erfc,
    "voigt_k": lambda a, b: wofz(a + 1j * b).real,
    "min": np.minimum,
    "max": np.maximum,
    "step": lambda x: np.heaviside(x, 1.0),
    "__builtins__": {},
}


def evaluate(formula: str | tuple[str, ...], values: Values) -> Array:
    """A tuple has one formula for each row."""
    if isinstance(formula, tuple):
        return np.array([evaluate(each, values) for each in formula])
    return np.asarray(eval(_compiled(formula), _NAMES, values))


@cache
def _compiled(formula: str) -> CodeType:
    return compile(formula.replace("^", "**"), formula, "eval")
