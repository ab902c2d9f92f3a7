"""Other ways to write nearly the same fit: terms swapped, signs flipped and phases turned."""

from functools import lru_cache
from itertools import combinations

import numpy as np

from bayesgui.inference.target import Target
from bayesgui.model.formula.alike import alike_terms
from bayesgui.model.formula.expression import Array

MOST_FLIPPED = 3  # signs at once, or with many parameters 2
FEW = 12


def swapped(target: Target, points: Array) -> Array:
    """Each pair of alike terms with their parameters exchanged."""
    orders = []
    for parts in alike_terms(target.problem.formula, target.names):
        for pair in combinations(parts, 2):
            first, second = ([target.names.index(name) for name in part] for part in pair)
            orders.append(np.arange(len(target.names)))
            orders[-1][first + second] = second + first
    found = points[:, np.array(orders, dtype=int).reshape(-1, points.shape[1])]
    return np.clip(found.reshape(-1, points.shape[1]), *target.inside)


def mirrored(target: Target, points: Array) -> Array:
    signed = tuple(np.flatnonzero((target.low < 0) & (target.high > 0)).tolist())
    found = (points[:, None] * _sign_flips(points.shape[1], signed)).reshape(-1, points.shape[1])
    return np.asarray(found[((found > target.low) & (found < target.high)).all(axis=1)])


def turned(target: Target, points: Array) -> Array:
    """Each wave a turn on or back, or half a turn and upside down. A phase stops at its bound."""
    found = [points[:0]]
    for wave in target.structure.waves:
        variable = target.problem.variables[wave.phase]
        if np.isinf(variable.high - variable.low) and variable.prior.kind == "flat":
            continue
        half = np.pi / target.program([wave.rate])(*points.T)[0]
        for turns in (-2, -1, 1, 2):
            image = points.copy()
            image[:, wave.amplitude] *= (-1) ** turns
            image[:, wave.phase] += turns * half
            found.append(np.clip(image, *target.inside))
    return np.concatenate(found)


@lru_cache(maxsize=32)
def _sign_flips(d: int, signed: tuple[int, ...]) -> Array:
    sizes = range(1, MOST_FLIPPED + (len(signed) <= FEW))
    subsets = [subset for size in sizes for subset in combinations(signed, size)]
    flips = [[-1.0 if i in subset else 1.0 for i in range(d)] for subset in subsets]
    return np.array(flips).reshape(-1, d)
