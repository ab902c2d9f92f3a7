"""Points that fill the unit cube more evenly than chance would, in independent replicates.

An extensible Korobov lattice, shifted at random for each replicate: Hickernell, Hong, L'Ecuyer and
Lemieux, SIAM J. Sci. Comput. 22, 1117 (2000).
"""

import numpy as np

from bayesgui.inference.posterior import REPLICATES
from bayesgui.model.formula.expression import Array

MULTIPLIER, BITS = 1267, 24
MARGIN = 1e-15  # keeps every quantile finite


class Lattice:
    def __init__(self, dimensions: int, generator: np.random.Generator) -> None:
        self._steps = np.array([pow(MULTIPLIER, k, 1 << BITS) for k in range(dimensions)], float)
        self._shifts, self._used = generator.random((REPLICATES, dimensions)), 0

    def more(self, count: int) -> Array:
        """(count, dimensions), with `count` rounded up to fill every replicate alike."""
        order = np.arange(self._used, self._used + -(-count // REPLICATES))
        self._used += order.size
        bits = np.arange(self._used.bit_length())
        mirrored = (order[:, None] >> bits & 1) @ 0.5 ** (bits + 1)
        points = (mirrored[:, None] * self._steps % 1)[:, None] + self._shifts
        points -= points >= 1
        return np.asarray(np.clip(points.reshape(-1, self._steps.size), MARGIN, 1 - MARGIN))


def picked(shares: Array, uniforms: Array) -> tuple[np.ndarray, Array]:
    """The share that each number falls in, and its place within that: a fresh uniform number."""
    edges = np.concatenate([[0], shares.cumsum()]) / shares.sum()
    chosen = np.minimum(np.searchsorted(edges, uniforms, "right") - 1, shares.size - 1)
    within = (uniforms - edges[chosen]) / np.diff(edges)[chosen]
    return chosen, np.clip(within, MARGIN, 1 - MARGIN)
