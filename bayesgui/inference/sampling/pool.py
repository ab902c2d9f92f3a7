"""The draws that a proposal is fitted to. Where each batch has few that count, they add up."""

import numpy as np

from bayesgui.model.formula.expression import Array

ENOUGH = 5000  # effective draws: older ones fade once there are this many
POINTS = 5000  # a fit takes about this many
FEWEST_LEVELLED, MOST_LEVELLED = 6, 0.005  # of a batch's top weights: a count, and a share


class Pool:
    def __init__(self) -> None:
        self._points: list[Array] = []
        self._weights: list[Array] = []

    def add(self, u: Array, weights: Array, generator: np.random.Generator) -> tuple[Array, Array]:
        """Returns the points so far, and weights that sum to 1."""
        # Levelling the heaviest steadies a fit: Koblents and Míguez, Stat. Comput. 25, 407 (2015).
        levelled = int(
            np.clip(ENOUGH * (weights @ weights), FEWEST_LEVELLED, MOST_LEVELLED * len(u))
        )
        weights = np.minimum(weights, np.partition(weights, -levelled)[-levelled]) + 1e-150
        weights = weights * (
            weights.sum() / (weights @ weights)
        )  # they sum to their worth in draws
        older = [
            each * min(max(ENOUGH - weights.sum(), 0) / each.sum(), 1) for each in self._weights
        ]
        u, weights = np.concatenate([*self._points, u]), np.concatenate([*older, weights])
        # A light draw is kept by chance, with the weight of many.
        least = weights.sum() / POINTS
        rows = np.flatnonzero(weights > least * generator.random(weights.size))
        self._points, self._weights = [u[rows]], [np.maximum(weights[rows], least)]
        return self._points[0], self._weights[0] / self._weights[0].sum()
