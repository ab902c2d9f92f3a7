"""A move between the modes that single elements have, which no Hamiltonian path would cross.

The elements of a vector are independent given all else. So each is proposed afresh from a table of
its own density, and accepted on its own.
"""

import numpy as np

from bayesgui.inference.chains.density import Density
from bayesgui.inference.chains.elements import likelihood_by_element
from bayesgui.inference.chains.layout import Compiled
from bayesgui.model.blocks import Block
from bayesgui.model.formula.expression import Array, names_in
from bayesgui.model.formula.roles import role_of

SCANNED = 8  # chains, along whose elements the table is made
PLACES, REACH = 161, 40  # of the first scan, and how many of the prior's widths it spans either way
HUMPS, ZOOMS, CLOSER = 4, 3, 12  # the highest are looked at so many times, at so many more places
FAINT = 12  # in the log density: a second hump that is lower than this needs no leaps
FLATTENED, FLAT_SHARE = 0.25, 0.2  # a power of the density, and its share of the proposals


class Leaps:
    """Of one vector. They are `needed` once a scan has shown an element with a second hump."""

    def __init__(self, density: Density, columns: np.ndarray, program: Compiled) -> None:
        self._density, self._columns, self._program = density, columns, program
        self._each, self.needed = np.arange(columns.size), False

    def fit(self, z: Array) -> None:
        """The table, to the states of the chains."""
        scores = self._density.scores(z[:: len(z) // SCANNED])
        _, u, scale = self._at(scores, scores[:, self._columns])
        place, width = u.mean(), u.std()
        if self._density.shifted[self._columns[0]]:
            place = np.median(u - scale * scores[:, self._columns], axis=0)
            width = np.quantile(np.abs(scale), 0.75, axis=0)

        def scanned(places: Array) -> Array:
            """(chains, places, elements)"""
            tried = scores[:, None, self._columns] + (places - u[:, None]) / scale[:, None]
            pairs = zip(scores, tried, strict=True)
            return np.array([self._at(np.tile(s, (len(t), 1)), t)[0] for s, t in pairs])

        ladder = np.sinh(np.linspace(-1, 1, PLACES) * np.arcsinh(REACH))[:, None]
        grid = np.sort(np.vstack([place + width * ladder * np.ones(u.shape[1]), u]), axis=0)
        heights = scanned(grid)
        for _ in range(ZOOMS):
            humps = _humps(heights).max(axis=0)
            if not (self.needed or (np.isfinite(_humps(heights)).sum(axis=1) > 1).any()):
                return
            best = np.argsort(humps, axis=0)[-HUMPS:]
            low, high = grid[best, self._each], grid[best + 2, self._each]
            more = np.linspace(low, high, CLOSER + 2)[1:-1].reshape(-1, u.shape[1])
            order = np.argsort(grid := np.vstack([grid, more]), axis=0)
            heights = np.concatenate([heights, scanned(more)], axis=1)[:, order, self._each]
            grid = grid[order, self._each]
        self.needed |= bool((np.sort(_humps(heights), axis=1)[:, -2] > -FAINT).any())
        cells = np.maximum(heights[:, 1:], heights[:, :-1]) - heights.max(axis=1, keepdims=True)
        gaps, shares = np.diff(grid, axis=0), np.zeros(cells.shape[1:])
        for power, share in ((1, 1 - FLAT_SHARE), (FLATTENED, FLAT_SHARE)):
            masses = np.nan_to_num(np.exp(power * cells)) * gaps
            shares += share * np.nan_to_num(masses / masses.sum(axis=1, keepdims=True)).sum(axis=0)
        self._grid, self._logs = grid, np.log(shares / gaps)
        self._below = np.vstack([np.zeros(u.shape[1]), shares.cumsum(axis=0) / shares.sum(axis=0)])

    def __call__(self, z: Array, generator: np.random.Generator) -> Array:
        scores = self._density.scores(z)
        heights, u, scale = self._at(scores, now := scores[:, self._columns])
        which, where, luck = generator.random((3, *u.shape))
        here, there = self._cell(self._grid, u), self._cell(self._below, which)
        low, high = self._grid[there, self._each], self._grid[there + 1, self._each]
        tried = now + (low + where * (high - low) - u) / scale
        gain = self._at(scores, tried)[0] - heights
        gain += self._logs[here, self._each] - self._logs[there, self._each]
        accepted = (u > self._grid[0]) & (u < self._grid[-1]) & (np.log(luck) < gain)
        scores[:, self._columns] = np.where(accepted & np.isfinite(gain), tried, now)
        return self._density.with_scores(scores, scores)

    def _at(self, scores: Array, own: Array) -> tuple[Array, Array, Array]:
        """Each element's log density, its u, and the slope of that in its score."""
        (points := scores.copy())[:, self._columns] = own
        heights, u, scale = (each[:, self._columns] for each in self._program.columns(0, points)[1])
        return np.where(np.isfinite(heights), heights, -np.inf), u, scale

    def _cell(self, edges: Array, values: Array) -> np.ndarray:
        """By bisection, as each element has edges of its own."""
        low = np.zeros(values.shape, dtype=np.intp)
        high = low + len(edges) - 1
        for _ in range(len(edges).bit_length()):
            above = values >= edges[middle := (low + high) // 2, self._each]
            low, high = np.where(above, middle, low), np.where(above, high, middle)
        return low


def leaps_for(density: Density) -> list[Leaps]:
    """For each vector whose elements are independent, and not sure to have one mode."""
    layout, found = density.layout, []
    for block in (b for b in layout.target.problem.blocks if b.per):
        columns = np.argsort(layout.order)[block.span]
        group = next(group for group in layout.groups if columns[0] < group.span.stop)
        if _is_log_concave(density, block) or columns.max() >= group.span.stop:
            continue
        own = np.isin(np.arange(group.span.start, group.span.stop), columns)
        if (likelihood := likelihood_by_element(layout, group, own)) is not None:
            found.append(Leaps(density, columns, density.by_element(group, likelihood)))
    return found


def _is_log_concave(density: Density, block: Block) -> bool:
    name, terms = block.names[0], density.layout.target.problem.terms
    return block.prior.kind in ("normal", "flat") and all(
        term.law.log_concave
        and role_of(name, term.formulas.mean) == "linear"
        and name not in names_in(*term.formulas.arguments.values())
        for term in terms
    )


def _humps(heights: Array) -> Array:
    """At each inner place that is a top, its height beside the highest. Elsewhere, -inf."""
    inner = heights[:, 1:-1]
    tops = (inner > heights[:, :-2]) & (inner >= heights[:, 2:])
    return np.where(tops, inner - heights.max(axis=1, keepdims=True), -np.inf)
