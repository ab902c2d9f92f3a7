"""The values of a parameter at which the likelihood jumps or bends, read from its formula."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from bayesgui.inference.coordinates import Space
from bayesgui.model.formula.expression import ZERO, Array, Node, derivative, names_in, walk
from bayesgui.model.formula.program import Program

SEARCHED_U = np.sinh(np.linspace(-3.5, 3.5, 29))  # where signs are compared, with a bound
SEARCHED_OFFSETS = 10.0 ** np.arange(-24, 25, 2)  # and each way without one
MOST_IN_ROW = 4  # breaks that one datum makes in one switch
BISECTIONS = 60
SAME = 1e-12  # of their size: breaks as close as this are one


@dataclass(frozen=True)
class Breaks:
    places: Array = field(default_factory=lambda: np.empty(0))
    level: bool = False  # these are all, and the posterior is constant between them
    slanted: bool = False  # there are more, which move with another parameter

    def nearest(self, values: Array) -> np.ndarray:
        """An index into `places` for each."""
        return np.searchsorted((self.places[1:] + self.places[:-1]) / 2, values)


def find_breaks(space: Space, held: Mapping[int, float]) -> dict[int, Breaks]:
    """For each parameter, not `held`, that moves a step or a kink. Only a break that depends on no
    other such parameter has a place."""
    target, problem = space.target, space.target.problem
    switches, total = _switches(problem.log_likelihood), problem.log_likelihood + target.jeffreys
    if all(names.isdisjoint(target.names) for names in switches.values()):
        return {}
    constants = problem.constants | {target.names[k]: value for k, value in held.items()}
    free = {name: k for k, name in enumerate(target.names) if k not in held}
    found = {}
    for name, k in free.items():
        moved = {switch: names for switch, names in switches.items() if name in names}
        if not moved:
            continue
        coordinate = space.coordinates[k]
        u = SEARCHED_U if coordinate.bounded else np.append(-SEARCHED_OFFSETS, SEARCHED_OFFSETS)
        grid = np.clip(np.append(coordinate.place(u)[0], coordinate.anchor), *coordinate.bounds)
        grid = np.append(grid, [b for b in coordinate.bounds if np.isfinite(b)])
        own = [s for s, names in moved.items() if len(names & free.keys()) == 1 and _by_row(s)]
        roots: dict[Node, Array] = {}
        for switch in own:
            inner = [roots[node] for node in _switches(switch) if node in roots]
            program = Program([switch], [name], constants)
            roots[switch] = _roots(program, grid, inner, _is_straight(switch, name))
        places = np.sort(np.concatenate([[], *(each.ravel() for each in roots.values())]))
        places = places[(places > coordinate.bounds[0]) & (places < coordinate.bounds[1])]
        places = places[np.diff(places, prepend=-np.inf) > SAME * np.abs(places)]
        complete = len(own) == len(moved) and all(
            _is_straight(switch, name) and len(roots[switch]) < MOST_IN_ROW for switch in own
        )
        level = complete and derivative(total + target.priors[k], name) is ZERO
        if places.size or len(own) < len(moved):
            found[k] = Breaks(places, level, len(own) < len(moved))
    return found


@lru_cache(maxsize=256)
def _switches(formula: Node) -> dict[Node, frozenset[str]]:
    """What changes sign at each step or kink, inner ones first, and the names in it."""
    nodes = walk([formula])
    # The log of a step is how a noise law marks the edge of where it is defined.
    edges = {node.args[0] for node in nodes if node.op == "log" and node.args[0].op == "step"}
    switches = (
        node.args[0] - node.args[1] if len(node.args) == 2 else node.args[0]
        for node in nodes
        if node.op in ("step", "abs", "min", "max") and node not in edges
    )
    return {switch: frozenset(names_in(switch)) for switch in switches}


def _by_row(switch: Node) -> bool:
    """Whether each datum's value can be computed at a value of the parameter of its own."""
    return not any(node.op in ("sum", "bins", "take", "mix", "stack") for node in walk([switch]))


def _is_straight(switch: Node, name: str) -> bool:
    """Between the breaks of the switches inside it."""
    stepped = any(node.op == "step" and name in names_in(node) for node in walk([switch]))
    return not stepped and derivative(derivative(switch, name), name) is ZERO


def _roots(program: Program, grid: Array, inner: list[Array], straight: bool) -> Array:
    """(few, data): where each datum's switch changes sign, or NaN. It may turn at `inner` roots."""
    rows = np.size(program(grid[:1])[0])
    turns = [each for each in inner if each.shape[1] in (1, rows)]
    columns = [np.broadcast_to(each, (len(each), rows)) for each in (grid[:, None], *turns)]
    points = np.sort(np.nan_to_num(np.concatenate(columns), nan=grid[0]), axis=0)

    def value(at: Array) -> Array:
        return np.broadcast_to(program(at)[0], at.shape)

    above = value(points) >= 0
    crossed = above[1:] != above[:-1]
    count = min(int(crossed.sum(axis=0).max()), MOST_IN_ROW)
    cells = np.argsort(~crossed, axis=0, kind="stable")[:count]
    low, high = (np.take_along_axis(each, cells, 0) for each in (points, points[1:]))
    falls, real = (np.take_along_axis(each, cells, 0) for each in (above, crossed))
    if straight:
        root = low + (high - low) / (1 - value(high) / value(low))
        # Once more, from nearby, since a bracket can be so wide that digits were lost.
        root -= value(root) * (high - low) / (value(high) - value(low))
        return np.where(real, np.where(value(low) == 0, low, root), np.nan)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        before = (value(middle) >= 0) == falls
        low, high = np.where(before, middle, low), np.where(before, high, middle)
    return np.where(real, high, np.nan)
