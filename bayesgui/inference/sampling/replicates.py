"""Monte Carlo errors, from the scatter between a sample's independent replicates."""

import math
from functools import reduce

import numpy as np

from bayesgui.inference.posterior import REPLICATES
from bayesgui.model.formula.expression import Array

# Each row picks half of the replicates. Being the rows of a Hadamard matrix, they scatter about
# the whole as all possible halves do: McCarthy's balanced half-samples.
_HADAMARD = reduce(np.kron, [np.array([[1, 1], [1, -1]])] * int(math.log2(REPLICATES)))
HALVES: Array = (_HADAMARD[1:] > 0).astype(float)


def error_of_sum(terms: Array) -> float:
    """`terms` has one for each draw."""
    whole = terms.size - terms.size % REPLICATES
    sums = np.ones(whole // REPLICATES) @ terms[:whole].reshape(-1, REPLICATES)
    sums[: terms.size - whole] += terms[whole:]
    return math.sqrt(REPLICATES * float(sums.var(ddof=1)))


def moment_errors(values: Array, weights: Array) -> tuple[float, float]:
    """Of the mean and of the sd."""
    deviations = values - values[weights.argmax()]
    deviations -= weights @ deviations
    first = weights * deviations
    sd = math.sqrt(float(first @ deviations))
    return error_of_sum(first), sd and error_of_sum(first * (deviations / sd) - sd * weights) / 2
