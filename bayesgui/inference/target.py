"""The log posterior of a problem, and its exact derivatives, on arrays of points."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement

import numpy as np

from bayesgui.inference.control import checkpoint
from bayesgui.inference.structure import Structure, structure_of
from bayesgui.model.formula.expression import (
    ZERO,
    Array,
    Direction,
    Node,
    call,
    derivative,
    number,
)
from bayesgui.model.formula.program import Program
from bayesgui.model.problem import Problem

BLOCK = 24_000  # numbers in one array operation: enough to hide Python, few enough for the cache

# Freeing one large block makes glibc keep smaller ones for reuse, instead of mapping fresh pages
# for every temporary array. That halves the time of a frame.
np.empty(30 << 20, dtype=np.uint8)


class Expansion:
    """Value (P,), gradient (P, d), Hessian and Fisher matrix (P, d, d): views of one array."""

    def __init__(self, packed: Array, d: int) -> None:
        self.packed = packed
        self.value = packed[:, 0]
        self.gradient = packed[:, 1 : 1 + d]
        self.hessian = packed[:, 1 + d : 1 + d + d * d].reshape(-1, d, d)
        self.fisher = packed[:, 1 + d + d * d :].reshape(-1, d, d)

    def __getitem__(self, rows: np.ndarray | list[int]) -> "Expansion":
        return Expansion(self.packed[rows], self.gradient.shape[1])


class Target:
    """All values leave out constants, and are -inf where the density is zero or undefined.

    With a `basis` (d, d), derivatives are taken along its columns instead of the parameters.
    """

    def __init__(self, problem: Problem, basis: Array | None = None) -> None:
        self.problem, self.basis = problem, basis
        self.names = problem.names
        self.low = np.array([v.low for v in problem.variables])
        self.high = np.array([v.high for v in problem.variables])
        self.start = np.array([v.start for v in problem.variables])
        self.cost = max(sum(term.cost for term in problem.terms), 1)
        self.jeffreys = problem.jeffreys
        # All but the one-parameter priors.
        self.coupled_node = problem.log_likelihood + self.jeffreys + problem.joint_prior
        self._coupled = self.program([self.coupled_node])
        self._programs: dict[tuple[Node, ...], Program] = {}
        self._prior_programs: dict[int, Program] = {}

    @cached_property
    def priors(self) -> tuple[Node, ...]:
        return tuple(variable.prior.log_density for variable in self.problem.variables)

    @cached_property
    def _vector_priors(self) -> list[tuple[slice, Program]]:
        return [
            (block.span, Program([block.log_prior], block.names, self.problem.constants))
            for block in self.problem.blocks
            if block.per and not block.is_hierarchical and block.log_prior is not ZERO
        ]

    def program(self, outputs: Sequence[Node]) -> Program:
        return Program(outputs, self.names, self.problem.constants)

    def coupled(self, values: Sequence[Array]) -> Array:
        """All but the one-parameter priors, at `values`: an array a parameter, to broadcast."""
        return self.along(self._coupled, values)

    def along(self, program: Program, values: Sequence[Array]) -> Array:
        """A program's sum over the data, at `values`."""
        return np.fmax(blockwise(lambda *v: program(*v)[0], values, 1, self.cost)[..., 0], -np.inf)

    def each(self, outputs: Sequence[Node], values: Sequence[Array]) -> Array:
        """Several sums over the data, at `values`. They run along a last axis."""
        if (program := self._programs.get(key := tuple(outputs))) is None:
            program = self._programs[key] = self.program(outputs)

        def compute(*block: Array) -> Array:
            found = np.empty((len(outputs), max(map(len, block)), 1))
            for row, output in enumerate(program(*block)):
                found[row] = output
            return found[..., 0].T

        return blockwise(compute, values, len(outputs), self.cost)

    def log_prior(self, index: int, values: Array) -> Array | float:
        if (prior := self.problem.variables[index].prior.log_density) is ZERO:
            return 0.0
        if (program := self._prior_programs.get(index)) is None:
            program = Program([prior], [self.names[index]], self.problem.constants)
            self._prior_programs[index] = program
        return np.fmax(program(values)[0], -np.inf)

    def log_density(self, points: Array) -> Array:
        """points: (P, d)"""
        total = self.coupled(list(points.T))
        for block in self.problem.blocks:
            if not block.per:
                total += self.log_prior(block.span.start, points[:, block.span.start])
        for span, program in self._vector_priors:
            total += program(*points.T[span, :, None])[0][..., 0]
        return np.fmax(total, -np.inf)

    def log_likelihood(self, point: Array) -> float:
        """With every constant."""
        problem = self.problem
        value = self.program([problem.log_likelihood])(*point[:, None])[0]
        return float(np.sum(value)) + problem.log_constant

    def value_and_gradient(self, points: Array) -> tuple[Array, Array]:
        """(P,) and (P, d). No second derivative is built or computed."""
        slopes = (derivative(self._total, direction) for direction in self.directions)
        packed = self.each([self._total, *slopes], list(points.T))
        return np.fmax(packed[:, 0], -np.inf), packed[:, 1:]

    def expand(self, points: Array) -> Expansion:
        outputs, layout = self._expansion
        packed = self.each(outputs, list(points.T))[:, layout]
        if not np.isfinite(packed).all():
            value = np.fmax(packed[:, 0], -np.inf)
            packed = np.nan_to_num(packed, posinf=1e150, neginf=-1e150)
            packed[:, 0] = value
        return Expansion(packed, len(self.names))

    @cached_property
    def structure(self) -> Structure:
        return structure_of(self.problem)

    @cached_property
    def directions(self) -> tuple[Direction, ...]:
        if self.basis is None:
            return self.names
        return tuple(
            tuple(
                (name, number(part)) for name, part in zip(self.names, column, strict=True) if part
            )
            for column in self.basis.T.tolist()
        )

    @cached_property
    def _expansion(self) -> tuple[tuple[Node, ...], np.ndarray]:
        pairs = combinations_with_replacement(self.directions, 2)
        information = tuple(self.problem.information(*pair, rough=True) for pair in pairs)
        return _expansion_nodes(self._total, self.priors, self.directions, information)

    @cached_property
    def _total(self) -> Node:
        return sum(self.priors, self.coupled_node)

    @cached_property
    def inside(self) -> tuple[Array, Array]:
        """The bounds, moved in by the least amount that keeps a pole finite."""
        low, high = (
            np.where(np.isfinite(b), b + sign * nearest_approach(b, self.start), b)
            for b, sign in ((self.low, 1), (self.high, -1))
        )
        return low, high


def nearest_approach(bound: Array | float, inside: Array | float) -> Array:
    return np.asarray(np.maximum(4e-16 * np.abs(bound), 1e-70 * np.abs(inside - bound)))


def blockwise(
    compute: Callable[..., Array], values: Sequence[Array], width: int, cost: int
) -> Array:
    """`compute` over the broadcast of `values`, in blocks. It adds a last axis of `width`."""
    # One of each shape, since numpy broadcasts at most 64 arrays.
    shape = np.broadcast(*{value.shape: value for value in values}.values()).shape
    result = np.empty((*shape, width))

    def fill(out: Array, arrays: Sequence[Array]) -> None:
        size = math.prod(out.shape[:-1])
        if size * cost <= BLOCK or size == 1:
            checkpoint()
            out[...] = compute(*[array[..., None] for array in arrays])
            return
        axis = int(np.argmax(out.shape[:-1]))
        step = max(1, BLOCK * out.shape[axis] // (size * cost))
        for first in range(0, out.shape[axis], step):
            part = (*[slice(None)] * axis, slice(first, first + step))
            fill(out[part], [a[part] if a.shape[axis] > 1 else a for a in arrays])

    fill(result, values)
    return result


@lru_cache(maxsize=64)
def _expansion_nodes(
    total: Node,
    priors: tuple[Node, ...],
    directions: tuple[Direction, ...],
    information: tuple[Node, ...],
) -> tuple[tuple[Node, ...], np.ndarray]:
    """The distinct nodes of an Expansion, and which of them fills each of its columns."""
    gradient = [derivative(total, direction) for direction in directions]
    hessian: dict[tuple[int, int], Node] = {}
    fisher: dict[tuple[int, int], Node] = {}
    pairs = combinations_with_replacement(range(len(directions)), 2)
    for (i, j), entry in zip(pairs, information, strict=True):
        hessian[i, j] = hessian[j, i] = derivative(gradient[i], directions[j])
        fisher[i, j] = fisher[j, i] = entry
    for i, direction in enumerate(directions):
        if (curvature := derivative(derivative(priors[i], direction), direction)) is not ZERO:
            fisher[i, i] += call("abs", curvature)
    columns = [total, *gradient, *(m[key] for m in (hessian, fisher) for key in sorted(m))]
    places = {node: place for place, node in enumerate(dict.fromkeys(columns))}
    return tuple(places), np.array([places[node] for node in columns])
