"""Changes to the parameters that leave the fit as it is: signs, relabelled terms and whole turns.

The formula suggests each, and the likelihood confirms it. Bounds and priors need not share it.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

import numpy as np

from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.inference.target import Target
from bayesgui.model.formula.alike import alike_terms
from bayesgui.model.formula.expression import Array, Node, names_of
from bayesgui.model.formula.roles import in_angles, role_of

PROBES = 5  # points at which the likelihood is compared
SAME, SAME_SHARE = 1e-6, 1e-12  # rounding in a log likelihood: outright, and of its size
SAME_TURNED = 1e-3  # the rounding of an angle of very many turns is far greater
MOST_PARTNERS = 30  # parameters: among more, a sign is tried without each of the others in turn
TURNS = (math.tau, 360.0)
TANGLED = 1 - 1e-9  # the squared correlation of two parameters that act only as one
MIXED = 0.005  # the least chance of the other order, for labels to count as confused
CLEAN = 4  # sds between neighbours in order, from which a parameter parts the terms cleanly
NEARLY_A_TURN = 0.99  # as π may be typed short
# A range's ends cut through a mode if, for one of these shares of the probability at each end,
# they are this many times as crowded as the emptiest stretch. A small share is the noisier.
SEAMS = ((0.001, 8), (0.02, 2))
TOUCHING = 0.25  # of the length of those shares: the most that may lie empty at the ends
Term = tuple[int, ...]  # the indices of its own parameters
_EVEN = (np.arange(2000) + 0.5) / 2000


@dataclass(frozen=True)
class Turn:
    """A phase becomes `sign` times itself plus `shift`, within a `period` from `start`."""

    index: int
    sign: int
    shift: float
    period: float
    start: float


@dataclass(frozen=True)
class Flip:
    """A parameter whose sign makes no difference, if `others` change theirs or a phase turns."""

    index: int
    others: tuple[int, ...] = ()
    turn: Turn | None = None

    @property
    def partners(self) -> list[int]:
        return [*self.others, *([self.turn.index] if self.turn else [])]

    def moved(self, points: Array, like: Array) -> Array:
        moved = points.copy()
        moved[:, [self.index, *self.others]] *= -1
        if turn := self.turn:
            own, its = (turn.sign * each[:, turn.index] + turn.shift for each in (points, like))
            moved[:, turn.index] = own - turn.period * ((its - turn.start) // turn.period)
        return moved

    def sorted(self, points: Array, like: Array) -> Array:
        return np.where(like[:, [self.index]] < 0, self.moved(points, like), points)


@dataclass(frozen=True)
class Swap:
    """Terms that can trade places, with the place in each of the parameter to sort `by`.

    Two terms may take a `mirror` with them: that parameter becomes `total` less itself, as the
    share of a mixture does.
    """

    terms: tuple[Term, ...]
    by: int = 0
    mirror: int | None = None
    total: float = 0.0

    @property
    def keys(self) -> list[int]:
        return [term[self.by] for term in self.terms]

    def moved(self, points: Array, order: np.ndarray) -> Array:
        """points: (P, d). order: (P or 1, terms), the term that goes to each place."""
        terms, moved = np.array(self.terms), points.copy()
        sources = terms[order].reshape(len(order), -1)
        moved[:, terms.ravel()] = np.take_along_axis(points, sources, axis=1)
        if self.mirror is not None:
            own = points[:, self.mirror]
            moved[:, self.mirror] = np.where(order[:, 0], self.total - own, own)
        return moved

    def sorted(self, points: Array, like: Array) -> Array:
        """With the moves that put `like` in order."""
        return self.moved(points, np.argsort(like[:, self.keys], axis=1))


@dataclass(frozen=True)
class Wrap:
    """A phase, which is best told from `start` to a `period` later."""

    index: int
    period: float
    start: float

    def sorted(self, points: Array, like: Array) -> Array:
        moved = points.copy()
        moved[:, self.index] -= self.period * ((like[:, self.index] - self.start) // self.period)
        return moved


@dataclass(frozen=True)
class Symmetries:
    swaps: tuple[Swap, ...] = ()
    wraps: tuple[Wrap, ...] = ()
    flips: tuple[Flip, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.swaps or self.wraps or self.flips)

    @property
    def moved(self) -> set[int]:
        """The parameters that folding changes."""
        swapped = {k for swap in self.swaps for term in swap.terms for k in term}
        mirrored = {swap.mirror for swap in self.swaps if swap.mirror is not None}
        flipped = {k for flip in self.flips for k in (flip.index, *flip.partners)}
        return swapped | mirrored | flipped | {wrap.index for wrap in self.wraps}

    def fold(self, points: Array, like: Array | None = None) -> Array:
        """Signs positive, terms in order and phases in one piece; or moved as `like` would be."""
        moves: tuple[Flip | Swap | Wrap, ...] = (*self.flips, *self.swaps, *self.wraps)
        for move in moves:
            points = move.sorted(points, points if like is None else like)
            like = None if like is None else move.sorted(like, like)
        return points

    def bounds(self, target: Target) -> tuple[Array, Array]:
        """Of the folded parameters."""
        low, high = target.low.copy(), target.high.copy()
        for flip in self.flips:
            for j in (flip.index, *flip.others):
                high[j] = max(high[j], -low[j])
                low[j] = 0 if j == flip.index else -high[j]
            if turn := flip.turn:
                high[turn.index] = max(high[turn.index], turn.start + turn.period)
        for swap in self.swaps:
            terms = np.array(swap.terms)
            low[terms], high[terms] = low[terms].min(axis=0), high[terms].max(axis=0)
            if (k := swap.mirror) is not None:
                ends = low[k], high[k], swap.total - low[k], swap.total - high[k]
                low[k], high[k] = min(ends), max(ends)
        for wrap in self.wraps:
            low[wrap.index], high[wrap.index] = -math.inf, math.inf
        return low, high


@np.errstate(all="ignore")
def symmetries(
    target: Target, best: Array, marginals: Mapping[str, Distribution], draws: Array | None = None
) -> Symmetries:
    """Those that split or blur this posterior. Only with `draws` are they fit for folding."""
    classes, angles = _candidates(target.problem.formula, target.names)
    if not marginals.keys() >= set(target.names):
        return Symmetries()
    split = [k for k, name in enumerate(target.names) if marginals[name].modes[1:]]
    # Only a curve has terms. Elsewhere each parameter is a quantity in its own right.
    if not _is_curve(target):
        classes, split = [], []
    if not (classes or angles or split):
        return Symmetries()
    spreads = np.array(
        [np.interp(_EVEN, (e := marginals[n]).cumulative, e.x) for n in target.names]
    )
    scattered = np.random.default_rng(0).permuted(spreads, axis=1).T
    test = _Test(target, np.vstack([best, scattered[: PROBES - 1]]))
    flips = tuple(_flips(test, scattered, split, angles))
    scattered = Symmetries(flips=flips).fold(scattered)
    swaps: list[Swap] = []
    for terms in classes:
        taken = Symmetries(tuple(swaps)).moved
        swaps += _swaps([term for term in terms if taken.isdisjoint(term)], test, scattered)
    values = scattered
    if draws is not None:
        draws = Symmetries(flips=flips).fold(draws)
        swaps = [_keyed(swap, target, draws) for swap in swaps]
        values = Symmetries(tuple(swaps)).fold(draws)
    wraps = (_wrap(k, test, values[:, k]) for k in angles)
    return Symmetries(tuple(swaps), tuple(filter(None, wraps)), flips)


def _is_curve(target: Target) -> bool:
    """Whether the formula uses a column of the data."""
    problem = target.problem
    return any(names_of(problem.formula) & term.data.columns.keys() for term in problem.terms)


@lru_cache(maxsize=64)
def _candidates(formula: Node, names: tuple[str, ...]) -> tuple[list[list[Term]], list[int]]:
    """Classes of alike terms, the largest first, and the parameters that are within an angle."""
    classes = [
        [tuple(map(names.index, term)) for term in terms]
        for terms in alike_terms(formula, names)
        # Mere coefficients that can be swapped, as in s + b, are one quantity and not two terms.
        if any(role_of(name, formula) != "linear" for name in terms[0])
    ]
    classes.sort(key=lambda terms: -len(terms) * len(terms[0]))
    return classes, [k for k, name in enumerate(names) if name in in_angles(formula)]


class _Test:
    """Of whether a change to a few `points` alters their likelihood."""

    def __init__(self, target: Target, points: Array) -> None:
        self.target, self._program = target, target.program([target.problem.log_likelihood])
        heights = target.along(self._program, list(points.T))
        self.points, self._heights = points[np.isfinite(heights)], heights[np.isfinite(heights)]

    def passes(self, moved: Array, same: float = SAME) -> bool:
        change = np.abs(self.target.along(self._program, list(moved.T)) - self._heights)
        return bool(moved.size and (change <= same + SAME_SHARE * np.abs(self._heights)).all())

    def mirrors(self, flip: Flip) -> bool:
        """A prior that prefers one sign shows that the sign has a meaning."""
        moved = flip.moved(self.points, self.points)
        if not self.passes(moved, SAME_TURNED if flip.turn else SAME):
            return False
        change = self.target.log_density(moved) - self.target.log_density(self.points)
        return bool((np.abs(change[np.isfinite(change)]) < 2 * SAME_TURNED).all())

    def tangled(self, i: int, j: int) -> bool:
        """As in x - m - shift: the two can be swapped because only their sum matters."""
        problem, (a, b) = self.target.problem, (self.target.names[k] for k in (i, j))
        nodes = [problem.information(*pair, rough=True) for pair in ((a, a), (b, b), (a, b))]
        first, second, both = self.target.program(nodes)(*self.points.T[..., None])
        return bool(np.all(both**2 > TANGLED * first * second))


def _flips(test: _Test, scattered: Array, split: list[int], angles: list[int]) -> Iterator[Flip]:
    """Those behind the `split` marginals. A width or a rate is made positive before a height."""
    target, negative = test.target, (scattered < 0).mean(axis=0)
    signed = np.flatnonzero(np.abs(negative - 0.5) < 0.5 - MIXED).tolist() if split else []
    few = len(target.names) <= MOST_PARTNERS
    signed = [k for k in signed if few or k in split]
    linear = [k for k in signed if role_of(target.names[k], target.problem.formula) == "linear"]
    turns = [
        Turn(k, sign, share * period, period, float(target.low[k]))
        for k in angles
        for period in TURNS
        if NEARLY_A_TURN * period < target.high[k] - target.low[k] < math.inf
        for sign, share in ((1, 0.5), (-1, 0), (-1, 0.5))
    ]
    phases = {turn.index for turn in turns}
    taken: set[int] = set()
    for k in sorted(signed, key=lambda k: (k in linear, k in phases)):
        free = [j for j in signed if j != k and j not in taken]
        tried = [
            Flip(k),
            *(Flip(k, (j,)) for j in free if few),
            Flip(k, tuple(j for j in free if j in linear and j in split)),
            *(Flip(k, turn=turn) for turn in turns if turn.index not in {k, *taken}),
        ]
        useful = (f for f in dict.fromkeys(tried) if {k, *f.partners}.intersection(split))
        if flip := next(filter(test.mirrors, useful), None):
            taken.add(k)
            yield flip


def _swaps(terms: list[Term], test: _Test, scattered: Array) -> Iterator[Swap]:
    """The groups among alike `terms` that are exactly alike, and whose labels are confused."""
    group: dict[Term, tuple[Term, ...]] = {term: (term,) for term in terms}
    for first, second in combinations(terms, 2):
        above = (scattered[:, first] > scattered[:, second]).mean(axis=0)
        if second in group[first] or (np.abs(above - 0.5) > 0.5 - MIXED).any():
            continue
        others = [k for k in range(scattered.shape[1]) if k not in first + second]
        mirrors = [(k, total) for k in others for total in (0.0, 1.0) if len(terms) == 2]
        tried = (Swap((first, second), 0, *each) for each in [(None, 0.0), *mirrors])
        exact = (s for s in tried if test.passes(s.moved(test.points, np.array([[1, 0]]))))
        if (swap := next(exact, None)) is None or all(map(test.tangled, first, second)):
            continue
        if swap.mirror is not None:
            yield swap
            return
        joined = group[first] + group[second]
        group |= dict.fromkeys(joined, joined)
    yield from (Swap(each) for each in dict.fromkeys(group.values()) if len(each) > 1)


def _keyed(swap: Swap, target: Target, draws: Array) -> Swap:
    """Sorted by what parts the terms best. Where several do so cleanly, by where they lie."""
    terms, preference = np.array(swap.terms), ["position", "other", "width", "linear"]

    def merit(by: int) -> tuple[int, float]:
        ordered = replace(swap, by=by).sorted(draws, draws)[:, terms]
        gaps = np.diff(ordered[..., by], axis=1)
        clean = (gaps.mean(axis=0) > CLEAN * gaps.std(axis=0)).all()
        role = role_of(target.names[terms[0, by]], target.problem.formula)
        low, high = np.quantile(ordered, (0.05, 0.95), axis=0)
        return preference.index(role) if clean else len(preference), np.log(high - low).sum()

    by = min(range(terms.shape[1]), key=merit)
    variables = [[target.problem.variables[k] for k in term] for term in swap.terms]
    given = target.problem.project.parameter
    priors = {tuple((v.low, v.high, given(v.name).prior) for v in term) for term in variables}
    # Labels that the priors tell apart keep the order that they mostly have.
    places = terms[:, by] if len(priors) == 1 else draws[:, terms[:, by]].mean(axis=0)
    return replace(swap, terms=tuple(swap.terms[k] for k in np.argsort(places)), by=by)


def _wrap(index: int, test: _Test, values: Array) -> Wrap | None:
    """`values` are of equal weight."""
    span, values = test.target.high[index] - test.target.low[index], np.sort(values)
    shift, reach = np.eye(test.points.shape[1])[index], values[-1] - values[0]
    for period in sorted({*TURNS, span} - {math.inf}):
        for share, crowding in SEAMS if span > NEARLY_A_TURN * period else ():
            spilt = round(share * values.size)
            ends = reach - (values[-1 - spilt] - values[spilt])
            if min(span, period) - reach > TOUCHING * ends:
                continue
            turn = np.sort(values % period)
            gaps = (np.roll(turn, -1 - 2 * spilt) - turn) % period
            crowded = crowding * (period - reach + ends) < gaps.max()
            if crowded and test.passes(test.points + period * shift):
                stretch = np.roll(turn, -int(gaps.argmax()))[: 2 + 2 * spilt]
                return Wrap(index, period, _cut(values, period, stretch))
    return None


def _cut(values: Array, period: float, emptiest: Array) -> float:
    """In the widest gap of that stretch, on the turn that leaves the most values as they are."""
    steps = np.diff(emptiest) % period
    start = emptiest[steps.argmax()] + steps.max() / 2
    turns, counts = np.unique((values - start) // period, return_counts=True)
    return float(start + period * turns[counts.argmax()])
