"""A narrow line or a step that moves a little changes few rows: only those are summed again."""

import math
from collections.abc import Sequence

import numpy as np

from bayesgui.inference.target import Target, blockwise
from bayesgui.model.formula.expression import ZERO, Array, Node, names_in, walk
from bayesgui.model.formula.program import Program

FEWEST_ROWS = 200  # below which there is little to save
PROBES = 4  # values in a stretch of an axis, at which the rows are compared
STRETCHES = 1 / 3  # times the root of the nodes on that axis
LOCAL = 1 / 8  # the share of the rows that a local parameter may change in one small move


class Rows:
    """The longest sums over data in the likelihood, which can be taken over a run of rows alone."""

    def __init__(self, target: Target) -> None:
        self._target, constants = target, target.problem.constants
        sums = [node for node in walk([target.problem.log_likelihood]) if node.op == "sum"]

        def columns(*nodes: Node) -> set[str]:
            return {name for name in names_in(*nodes) if np.ndim(constants.get(name, 0))}

        def length(node: Node) -> int:
            return min((np.size(constants[name]) for name in columns(node.args[1])), default=0)

        self._count = max(map(length, sums), default=0)
        longest = [node for node in sums if length(node) == self._count]
        self._columns = columns(*longest)
        self._terms = [node.args[0] for node in longest]
        self._usable = (
            self._count >= FEWEST_ROWS
            and target.jeffreys is ZERO
            and self._columns.isdisjoint(columns(*(node for node in sums if node not in longest)))
            and not any(node.op in ("take", "mix", "stack", "sum") for node in walk(self._terms))
        )
        self._probe = target.program(self._terms if self._usable else [])

    def is_local(self, k: int, point: Array, moved: Array) -> bool:
        """Whether few rows change as parameter k takes these values, with the rest at `point`."""
        if not self._usable:
            return False
        rows = self._changed(k, [moved if j == k else point[j : j + 1] for j in range(point.size)])
        return len(rows) < LOCAL * self._count

    def coupled(self, k: int, grid: Sequence[Array], axis: int) -> tuple[Array, float]:
        """As the target's, on a `grid` whose parameter k runs along `axis`. Also the share of the
        usual work that it took."""
        target, parts, work, size = self._target, [], 0.0, grid[k].size
        for stretch in np.array_split(grid[k], math.ceil(STRETCHES * size**0.5), axis):
            values = [stretch if j == k else each for j, each in enumerate(grid)]
            rows, part = self._changed(k, values), None
            if 2 * len(rows) < self._count:
                first = [*grid[:k], stretch.take([0], axis), *grid[k + 1 :]]
                some = self._over(rows, values)
                part = some + (target.coupled(first) - some.take([0], axis))
                work += PROBES + stretch.size * len(rows) / self._count
            if part is None or not np.isfinite(part).all():
                part = target.coupled(values)
                work += stretch.size
            parts.append(part)
        return np.concatenate(parts, axis), work / size

    def _changed(self, k: int, grid: Sequence[Array]) -> range:
        """The run of rows that parameter k alters, at any corner of the others."""
        few = [
            each.ravel()[
                np.linspace(0, each.size - 1, min(each.size, PROBES if j == k else 2), dtype=int)
            ]
            for j, each in enumerate(grid)
        ]
        changed = np.zeros(self._count, bool)
        for terms in self._probe(*(each[..., None] for each in np.ix_(*few))):
            if np.ndim(terms) > len(few):
                changed |= (terms != terms.take([0], k)).any(axis=tuple(range(len(few))))
        found = np.flatnonzero(changed)
        first, last = found[[0, -1]] if found.size else (0, 0)
        return range(max(first - 1, 0), min(last + 2, self._count))

    def _over(self, rows: range, values: Sequence[Array]) -> Array:
        problem, cut = self._target.problem, {}
        for name in self._columns:
            column = np.asarray(problem.constants[name])
            each = len(column) // self._count  # more than one where bins are integrated over
            cut[name] = column[each * rows.start : each * rows.stop]
        program = Program([problem.log_likelihood], problem.names, problem.constants | cut)
        cost = self._target.cost * len(rows) // self._count + 1
        return blockwise(lambda *block: program(*block)[0], values, 1, cost)[..., 0]
