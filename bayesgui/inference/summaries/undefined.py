"""Where a formula has no value, and which operation in it is to blame."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from bayesgui.inference.result import Doubt
from bayesgui.inference.target import Target
from bayesgui.model.data.observations import ROW
from bayesgui.model.formula.expression import Array, Node, names_in, walk
from bayesgui.model.formula.parser import written_name
from bayesgui.model.formula.program import Program, evaluate
from bayesgui.model.formula.typed import typed, typed_number
from bayesgui.model.terms.term import Term

MOST_ROWS = 48  # that are tried, besides those with a column's least and greatest values
SCATTERED, TRACED = 64, 4  # points at which all parameters move; and how many are looked into
OUT_OF_REACH = 12.5  # a fall in the log of a named prior: five sd of a Gaussian
MOST_NAMED = 12  # parameters whose values a message gives
LONGEST = 60  # characters of a formula that a message quotes
_POSITIVE = ("sqrt", "log", "ln", "log10", "^")  # these need a first argument that is not negative
_PARTIAL = (*_POSITIVE, "log1p", "asin", "acos")
# Of the way from the maximum to a bound; or, where there is none, in units of the maximum.
_TO_BOUND = np.concatenate([np.geomspace(1e-6, 0.04, 8), np.linspace(0.0617, 1, 16)])
_TO_INFINITY = np.geomspace(1.03e-6, 1.03e12, _TO_BOUND.size)
_FINER, _REFINEMENTS = np.linspace(0, 1, 65), 10
_QUOTED_TO, _FOUND_TO = 1e-4, 1e-6  # of the distance from the maximum to an edge


def undefined_doubts(target: Target, peak: Array) -> Iterator[Doubt]:
    """One for each operation that cuts the prior's range. `peak` is the maximum."""
    said: set[Node] = set()
    for term in target.problem.terms:
        formulas = _formulas(term)
        if not (risky := _at_risk(formulas, target.names)) or not term.data.y.size:
            continue
        probe = _Probe(target, term, np.clip(peak, *target.inside))
        for point, edges in probe.places(risky):
            cause = probe.cause(point)
            if cause and cause[0] not in said:
                said.add(cause[0])
                yield Doubt("undefined", _sentences(target, term, point, edges, *cause))


@np.errstate(all="ignore")
def why_undefined(target: Target) -> str:
    """A sentence on the row that most often has no finite value. Empty if all do at the start."""
    points = np.vstack([target.start, _scatter(_lines(target, target.start), 2 * TRACED)])
    for term in target.problem.terms:
        tried = [
            term.project.known_values | dict(zip(target.names, point, strict=True))
            for point in points
        ]
        bad = np.array([~np.isfinite(sum(term.fitted(values).values())) for values in tried])
        if not bad[0].any():
            continue
        row = int((bad.sum(axis=0) * bad[0]).argmax())
        listed = term.formulas.mean.op == "stack"
        columns = _columns(term, np.arange(bad.shape[1]) if listed else np.array([row]))
        for place in [row] if listed else range(columns["x"].size):
            if cause := _cause(_formulas(term), columns | tried[0], place, infinite=True):
                node, value = cause
                fault = "has no value" if math.isnan(value) else "is infinite"
                number = f"in row {term.data.columns[ROW][row]:.0f}"
                where = [_at(node, columns, place), number * (term.data.events is None)]
                said = f"{_quoted(node)} {fault}{','.join(f' {w}' for w in where if w)}"
                return f"In the formula{_of(term)}, {said}."
    return ""


class _Probe:
    """One data set's formulas, at a few of its rows, tried over the range of the priors."""

    def __init__(self, target: Target, term: Term, peak: Array) -> None:
        self._target, self._formulas, self._peak = target, _formulas(term), peak
        self._columns = _columns(term, _telling_rows(term))
        self._constants = self._columns | term.project.known_values
        self._program = Program(self._formulas, target.names, self._constants)
        # At the maximum, only a row that stands for its limit can have no value.
        self._counted = ~self._gaps(peak[None])[0]

    def places(self, risky: list[int]) -> Iterator[tuple[Array, dict[int, str]]]:
        """Points with no value; and for one that is past an edge, where that parameter has none."""
        lines = _lines(self._target, self._peak)
        scatter = np.tile(self._peak, (SCATTERED, 1))
        scatter[:, risky] = _scatter(lines, SCATTERED)[:, risky]
        along = [self._varied(k, lines[k].ravel()) for k in risky]
        bad = self._undefined(np.concatenate([*along, scatter]))
        on_lines = bad[:-SCATTERED].reshape(len(risky), 2, -1)
        for k, sides in zip(risky, on_lines, strict=True):
            found: dict[Node | None, list[tuple[Array, str]]] = {}
            for side in np.flatnonzero(sides.any(axis=1)):
                first, line = int(sides[side].argmax()), lines[k, side]
                point = self._varied(k, line[[first]])[0]
                if not sides[side, first:].all():
                    yield point, {}
                    continue
                edge, point = self._edge(k, line[first - 1] if first else self._peak[k], point[k])
                text = f"{self._target.names[k]} {'<>'[side]} {typed_number(edge)}"
                cause = self.cause(point)
                found.setdefault(cause and cause[0], []).append((point, text))
            for ends in found.values():
                yield ends[0][0], {k: " or ".join(text for _, text in ends)}
        if not on_lines.any():
            yield from ((point, {}) for point in scatter[bad[-SCATTERED:]][:TRACED])

    def cause(self, point: Array) -> tuple[Node, str] | None:
        """The operation and the row. An overflow is no cause: the likelihood is nil there."""
        values = self._constants | dict(zip(self._target.names, point, strict=True))
        place = int((self._gaps(point[None])[0] & self._counted).argmax())
        cause = _cause(self._formulas, values, place, infinite=False)
        if cause is None or cause[0].op not in _PARTIAL:
            return None
        return cause[0], _at(cause[0], self._columns, place)

    def _edge(self, index: int, good: float, bad: float) -> tuple[float, Array]:
        """The edge as a round number, and a point just beyond it."""
        for _ in range(_REFINEMENTS):
            line = good * (1 - _FINER) + bad * _FINER
            first = max(int(self._undefined(self._varied(index, line)).argmax()), 1)
            good, bad = line[first - 1 : first + 1]
            distance = abs(bad - self._peak[index])
            if abs(bad - good) < _FOUND_TO * distance:
                break
        rounded = (float(f"{good:.{digits}g}") for digits in range(1, 18))
        edge = next(each for each in (0.0, *rounded) if abs(each - good) <= _QUOTED_TO * distance)
        return edge, self._varied(index, np.array([bad]))[0]

    def _varied(self, index: int, values: Array) -> Array:
        points = np.tile(self._peak, (values.size, 1))
        points[:, index] = values
        return points

    def _undefined(self, points: Array) -> np.ndarray:
        return np.asarray((self._gaps(points) & self._counted).any(axis=1))

    @np.errstate(all="ignore")
    def _gaps(self, points: Array) -> np.ndarray:
        gaps = np.zeros((len(points), self._columns["x"].size), dtype=bool)
        for values in self._program(*points.T[..., None]):
            gaps |= np.isnan(values)
        return gaps


def _formulas(term: Term) -> tuple[Node, ...]:
    return term.formulas.mean, *term.formulas.arguments.values()


@lru_cache(maxsize=256)
def _at_risk(formulas: tuple[Node, ...], names: tuple[str, ...]) -> list[int]:
    """The parameters that can take an operation out of its domain, or switch such a one on."""
    partial = [node for node in walk(formulas) if node.op in _PARTIAL and not _is_whole_power(node)]
    steps = [node for node in walk(formulas) if node.op == "step" and partial]
    used = names_in(*partial, *steps)
    return [k for k, name in enumerate(names) if name in used]


def _is_whole_power(node: Node) -> bool:
    return node.op == "^" and float(evaluate(node.args[1], {})).is_integer()


@np.errstate(all="ignore")
def _lines(target: Target, centre: Array) -> Array:
    """Each parameter's values down and up from `centre`, as far as its prior goes: (d, 2, n)."""
    ends = np.stack(target.inside, axis=1)[..., None]
    middle = centre[:, None, None]
    endless = middle + np.sign(ends) * np.where(middle == 0, 1, np.abs(middle)) * _TO_INFINITY
    lines = np.where(np.isfinite(ends), middle * (1 - _TO_BOUND) + ends * _TO_BOUND, endless)
    for k, variable in enumerate(target.problem.variables):
        least = target.log_prior(k, centre[k]) - OUT_OF_REACH if variable.prior.family else -np.inf
        for line in lines[k] if variable.prior.kind != "flat" else ():
            reached = np.broadcast_to(target.log_prior(k, line) > least, line.shape)
            line[~reached] = line[reached][-1] if reached.any() else centre[k]
    return lines


def _scatter(lines: Array, count: int) -> Array:
    """Half of the values are at the ends, since a corner of the range is the likeliest place."""
    d, _, size = lines.shape
    sides, steps = _picks(count, d, size)
    return np.asarray(lines[np.arange(d), sides, steps])


@lru_cache(maxsize=64)
def _picks(count: int, d: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    steps = random.integers(size // 3, 3 * size // 2, size=(count, d))
    return random.integers(2, size=(count, d)), np.minimum(steps, size - 1)


def _telling_rows(term: Term) -> np.ndarray:
    count, columns = term.data.y.size, term.data.columns
    if count <= MOST_ROWS or term.formulas.mean.op == "stack":
        return np.arange(count)
    used = [columns[name] for name in term.formulas.inputs & columns.keys()]
    ends = [pick(each) for c in used for each in (c, np.abs(c)) for pick in (np.argmin, np.argmax)]
    return np.unique([*np.linspace(0, count - 1, MOST_ROWS).astype(int), *ends])


def _columns(term: Term, rows: np.ndarray) -> dict[str, Array]:
    """A density is tried at the ends of each bin."""
    columns = {name: column[rows] for name, column in term.data.columns.items()}
    if not term.project.model.integrate:
        return columns
    edges = np.concatenate([columns["low"], columns["high"]])
    return {name: np.tile(column, 2) for name, column in columns.items()} | {"x": edges}


@np.errstate(all="ignore")
def _cause(
    formulas: tuple[Node, ...], values: dict[str, Array | float], place: int, infinite: bool
) -> tuple[Node, float] | None:
    """The operation at which a value is first lost, in that row, and what it gives."""
    nodes = [node for node in walk(formulas) if node.op != "vector"]  # which has no rows
    found = zip(nodes, Program(nodes, [], values)(), strict=True)
    value = {node: float(a[place] if np.size(a) > 1 else np.ravel(a)[0]) for node, a in found}
    for is_lost in (math.isnan, math.isinf)[: 1 + infinite]:
        cause, inner = None, formulas
        while lost := [node for node in inner if is_lost(value.get(node, 0))]:
            cause = lost[0]
            inner = cause.args[place : place + 1] if cause.op == "stack" else cause.args
        if cause:
            return cause, value[cause]
    return None


def _sentences(
    target: Target, term: Term, point: Array, edges: dict[int, str], cause: Node, row: str
) -> str:
    inside = names_in(cause.args[0])
    movers = [k for k, name in enumerate(target.names) if name in inside or k in edges]
    movers = movers or _at_risk(_formulas(term), target.names)
    written = list(dict.fromkeys(written_name(target.names[k]) for k in movers))
    if edges:
        where = f"where {' '.join(edges.values())}"
        if others := [n for n in written if all(n != written_name(target.names[k]) for k in edges)]:
            where += f" (at the best {' and '.join(others)})"
    else:
        values = (
            f"{target.names[k]} = {typed_number(float(f'{point[k]:.4g}'))}"
            for k in movers[:MOST_NAMED]
        )
        where = f"in places, such as {', '.join(values)}"
    cure = f"Bound {' or '.join(written)}"
    if row and cause.op in _POSITIVE and cause.args[0].op in ("+", "-"):
        cure += f", or switch the term off with step({_quoted(cause.args[0], '…')})"
    return (
        f"The formula{_of(term)} is undefined {where}, since {_quoted(cause)} has no value"
        f"{f' {row}' if row else ' there'}. That part of the prior is left out. {cure}."
    )


def _at(node: Node, columns: dict[str, Array], place: int) -> str:
    used = [name for name in names_in(node) if name in columns and name[0] != "#"]
    values = (f"{name} = {typed_number(columns[name][place])}" for name in used)
    return f"at {' and '.join(values)}" if used else ""


def _quoted(node: Node, otherwise: str = "") -> str:
    # Sub-formulas can double the text at every level.
    nodes = walk([node])
    size = len(nodes) - sum(len(each.args) for each in nodes if each.op == "vector")
    text = typed(node) if size <= LONGEST // 2 else ""
    short = {"^": "a power", "/": "a quotient", "*": "a product", "+": "a sum", "-": "a difference"}
    return text if 0 < len(text) <= LONGEST else otherwise or short.get(node.op, f"{node.op}(…)")


def _of(term: Term) -> str:
    return f" for {term.name}" if term.name else ""
