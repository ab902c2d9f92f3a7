"""The extended unbinned likelihood: Barlow, NIM A 297, 496 (1990).

The rows of `data` are bins, for the plot and the misfit. The likelihood takes only their extent.
"""

import math
from functools import lru_cache

import numpy as np

from bayesgui.model.data.bin_integral import BIN_ORDER, binned, integral_of
from bayesgui.model.data.observations import Observations
from bayesgui.model.elements import Meanings
from bayesgui.model.equations import equations
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import (
    Array,
    Direction,
    Node,
    derivative,
    log,
    names_in,
    substitute,
    symbol,
    walk,
    weighted_sum,
)
from bayesgui.model.formula.program import evaluate
from bayesgui.model.project import Project
from bayesgui.model.terms.term import Term, Values, renamed

PANELS = 48  # over the range, for the integral; tripled along with the order of a bin's
CELLS = 256  # in which many events are stood in for by two; tripled likewise
MOST_PANELS = 60_000
_WIDTHS = 3  # of a Gaussian, that one panel can hold
_ORDER = 6  # of Gauss's rule in a panel
_GRADES = 2.5 ** np.arange(-10.0, 0)  # where the first panel is cut
_PREFIX = "#panel "
_PLACES, _WEIGHTS = symbol("#event x"), symbol("#event weights")
_ONES, _ZEROS = symbol("#panel ones"), symbol("#panel zeros")


class Events(Term):
    def __init__(
        self, name: str, project: Project, data: Observations, bin_order: int, elements: Meanings
    ) -> None:
        super().__init__(name, project, data, bin_order, elements)
        assert data.events is not None
        density, fineness = self.density, bin_order // BIN_ORDER
        for column in sorted({"y", "low", "high"} & set(names_in(density))):
            raise InputError(f"unbinned events have no '{column}'. Set bins.", "model.expected")
        widest = float((data.columns["high"] - data.columns["low"]).max())
        each = max(PANELS / data.y.size, widest / (_WIDTHS * _narrowest(project, data.x)))
        parts = math.ceil(min(each * fineness, MOST_PANELS / data.y.size))
        panels = _divided(data.columns["low"], data.columns["high"], parts)
        self._firsts = np.searchsorted(panels["x"], data.columns["low"])
        counts, fine = binned(density, panels, _ORDER)
        self._panel_names = frozenset(panels | fine)
        self._counts = renamed(counts, self._panel_names, _PREFIX)
        cells = 0 if _has_breaks(density) else CELLS * fineness
        places, weights = _stand_ins(data.events, cells)
        self.constants |= {_PREFIX + key: each for key, each in (panels | fine).items()} | {
            _PLACES.name: places,
            _WEIGHTS.name: weights,
            _ONES.name: np.ones(panels["x"].size),
            _ZEROS.name: np.zeros(panels["x"].size),
        }

    @property
    def log_likelihood(self) -> Node:
        return _log_likelihood(self.density, self._counts, bool(self.points))

    @property
    def log_constant(self) -> float:
        return 0.0

    @property
    def points(self) -> int:
        return int(self.data.y.sum())

    @property
    def cost(self) -> int:
        return self.constants[_PLACES.name].size + self.constants[f"{_PREFIX}#weights"].size

    @property
    def finest(self) -> tuple[Node, Node]:
        return self._counts, _ONES

    def information(self, first: Direction, second: Direction, rough: bool = False) -> Node:
        if _has_breaks(self.density):  # only the panels' counts show a step moving
            slopes = derivative(self._counts, first) * derivative(self._counts, second)
            return weighted_sum(slopes / (self._counts + 1e-100), _ONES)
        integral = _information(self.density, first, second)
        return weighted_sum(renamed(integral, self._panel_names, _PREFIX), _ONES)

    def fitted(self, values: Values) -> dict[str, Array]:
        """From the panels, since a bin of the plot can be far wider than a line."""
        counts = evaluate(self._counts, self.constants | dict(values))
        return {"mean": np.add.reduceat(counts, self._firsts)}


@lru_cache(maxsize=64)
def _log_likelihood(density: Node, counts: Node, has_events: bool) -> Node:
    # The last term is zero, but undefined wherever a panel's expected count is negative.
    total = weighted_sum(log(counts + 1e-100), _ZEROS) - weighted_sum(counts, _ONES)
    if not has_events:
        return total
    return weighted_sum(log(substitute(density, {"x": _PLACES})), _WEIGHTS) + total


@lru_cache(maxsize=4096)
def _information(density: Node, first: Direction, second: Direction) -> Node:
    slopes = derivative(density, first) * derivative(density, second)
    return integral_of(slopes / (density + 1e-100), ("x", "low", "high"))


def _narrowest(project: Project, x: Array) -> float:
    """The least width of any Gaussian in it. Unlike other lines, one can hide between two nodes."""
    values = project.known_values | {"x": x}
    for name, each in project.parameters.items():
        middle = math.sqrt(each.min * each.max) if 0 < each.min < each.max < math.inf else 1.0
        values.setdefault(name, each.start or middle)
    bends = [np.abs(evaluate(bend, values)).min() for bend in _bends(equations(project).mean)]
    return 1 / math.sqrt(max((bend for bend in bends if 0 < bend < math.inf), default=1e-300))


@lru_cache(maxsize=64)
def _bends(density: Node) -> list[Node]:
    exponents = (node.args[0] for node in walk([density]) if node.op == "exp")
    return [derivative(derivative(exponent, "x"), "x") for exponent in exponents]


def _divided(low: Array, high: Array, parts: int) -> dict[str, Array]:
    """Evenly, but ever finer toward the start, where a decay or a power law is steepest."""
    edges = low[:, None] + (high - low)[:, None] * np.linspace(0, 1, parts + 1)
    graded = edges[0, 0] + (edges[0, 1] - edges[0, 0]) * _GRADES
    low = np.concatenate([edges[0, :1], graded, edges[:, :-1].ravel()[1:]])
    high = np.concatenate([graded, edges[:, 1:].ravel()])
    return {"x": low / 2 + high / 2, "low": low, "high": high}


@lru_cache(maxsize=64)
def _has_breaks(density: Node) -> bool:
    """A step that a parameter moves is placed by single events, so none can be stood in for."""
    return any(node.op == "step" and "x" in names_in(node) for node in walk([density]))


# By the events' identity, as they are the same array from one frame to the next.
_recent: dict[int, tuple[Array, Array, Array]] = {}


def _stand_ins(events: Array, cells: int) -> tuple[Array, Array]:
    """Places and weights whose sum of any smooth function is that over the sorted `events`.

    Two in each cell match its events' first three moments, as Gauss's rule would.
    """
    if not 0 < 4 * cells < events.size:
        return events, np.ones(events.size)
    if (known := _recent.get(cells)) and known[0] is events:
        return known[1:]
    # Cells are cut both evenly and by rank, so that none is wide and none is crowded.
    even = np.searchsorted(events, np.linspace(events[0], events[-1], cells, endpoint=False))
    starts = np.union1d(even, np.arange(cells) * events.size // cells)
    sizes = np.diff(starts, append=events.size)
    centre = np.add.reduceat(events, starts) / sizes
    offsets = events - np.repeat(centre, sizes)
    squares = offsets * offsets
    variance = np.add.reduceat(squares, starts) / sizes
    skew = np.add.reduceat(squares * offsets, starts) / sizes / (2 * variance + 1e-300)
    reach = np.sqrt(skew**2 + variance)
    upper = 0.5 - skew / (2 * reach + 1e-300)
    places = np.concatenate([centre + skew - reach, centre + skew + reach])
    _recent[cells] = events, places, np.concatenate([sizes * (1 - upper), sizes * upper])
    return _recent[cells][1:]
