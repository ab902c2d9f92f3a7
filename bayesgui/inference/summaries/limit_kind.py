"""Which quantities are stated as limits, and from which side."""

from typing import Literal

import numpy as np

from bayesgui.inference.bounds.edges import AT_ZERO, is_full_turn, is_natural, is_tolerance
from bayesgui.inference.result import Result
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.model.formula.expression import Array, Node, names_in

LimitKind = Literal["upper", "lower"]
SLIVER = 0.01  # a piece of an interval with less probability says nothing about its ends
# A limit carries over while the other parameters blur its bound by less than this share of the
# way from the bound to the median.
BLUR = 0.25
LEVEL_ENDS, LEVEL = 0.2, 1.1  # level: this much probability at each end spans lengths this alike
NEEDLE = 4  # widths from the marginal's mode, at which a joint maximum is far from all the mass
_QUANTILES = (0.01, 0.16, 0.5, 0.84, 0.99)


def limit_kind(result: Result, name: str) -> LimitKind | None:
    """None for a quantity that is measured, with an error bar on both sides."""
    formula = result.target.problem.derived.get(name)
    if formula is None:
        return _asked(result, name) or _piled(result, name)
    # A study may have asked for this marginal alone.
    if any(each not in result.marginals for each in {*names_in(formula)} & {*result.peak.names}):
        return None
    with np.errstate(all="ignore"):
        probe = _Probe(result, formula)
        return _inherited(result, probe) or _folded(result, name, probe)


def is_systematic(result: Result, name: str, each: Distribution) -> bool:
    """Whether its prior states a measurement, and something else is being asked about."""
    first, *others = (problem := result.target.problem).blocks
    if name == first.name:
        return bool(first.prior.family) and not all(other.prior.family for other in others)
    prior = problem.block_of(name).prior
    return bool(prior.family) or prior.kind == "density" or is_tolerance(result, each)


def _asked(result: Result, name: str) -> LimitKind | None:
    """A systematic keeps its error bar, whatever is asked of the signal."""
    kind = result.project.report.interval
    if kind in ("upper", "lower") and not is_systematic(result, name, result.marginals[name]):
        return "upper" if kind == "upper" else "lower"
    return None


def _piled(result: Result, name: str) -> LimitKind | None:
    """Where the posterior is piled against one natural bound, ± σ would mislead."""
    each = result.marginals[name]
    touches = _touched(result, name, each.bounds)
    if name in result.peak.on_bound and result.project.parameter(name).prior == "flat":
        top = result.peak.point[result.peak.names.index(name)]
        if abs(top - each.mode) < NEEDLE * each.width:
            touches = [top == bound for bound in each.bounds]
    # A density that is level across its range leans one way only by chance.
    edges = (
        each.quantile(LEVEL_ENDS) - each.bounds[0],
        each.bounds[1] - each.quantile(1 - LEVEL_ENDS),
    )
    if each.error and max(edges) < LEVEL * min(edges) < np.inf:
        return None
    if touches[0] == touches[1] or not is_natural(result, name, each, int(touches[1])):
        return None
    return None if is_full_turn(result, name, each) else "upper" if touches[0] else "lower"


def _touched(result: Result, name: str, ends: tuple[float, float]) -> list[bool]:
    """Whether the shortest interval runs to each of `ends`."""
    each = result.marginals[name]
    pieces = each.shortest(result.project.report.level)
    pieces = [piece for piece in pieces if each.probability(*piece) > SLIVER] or pieces
    return [pieces[0][0] == ends[0], pieces[-1][1] == ends[1]]


class _Probe:
    """A formula along one parameter's quantiles, with the others held."""

    def __init__(self, result: Result, formula: Node) -> None:
        names, used = result.peak.names, names_in(formula)
        self.used = {index: name for index, name in enumerate(names) if name in used}
        self._spreads = np.zeros((len(names), len(_QUANTILES)))
        for index, name in self.used.items():
            self._spreads[index] = [*map(result.marginals[name].quantile, _QUANTILES)]
        self._program = result.target.program([formula])
        self.medians = self._spreads[:, _QUANTILES.index(0.5)]

    def at(self, point: Array) -> Array:
        return np.asarray(self._program(*point[:, None])[0])

    def along(self, index: int, point: Array) -> Array:
        values = [*point[:index, None], self._spreads[index], *point[index + 1 :, None]]
        return np.broadcast_to(self._program(*values)[0], len(_QUANTILES))


def _inherited(result: Result, probe: _Probe) -> LimitKind | None:
    """A formula that rises with a limited parameter has its limit; one that falls, the other."""
    limited = {k: kind for k, name in probe.used.items() if (kind := limit_kind(result, name))}
    sides = set()
    for index, kind in limited.items():
        rises = np.diff(probe.along(index, probe.medians)) * (1 if kind == "upper" else -1)
        sides.add("upper" if (rises > 0).all() else "lower" if (rises < 0).all() else "")
    if sides not in ({"upper"}, {"lower"}):
        return None
    if not any(_asked(result, probe.used[index]) for index in limited):
        edge = probe.medians.copy()
        for index, kind in limited.items():
            edge[index] = result.marginals[probe.used[index]].bounds[kind == "lower"]
        way = abs(probe.at(edge) - probe.at(probe.medians))
        blurs = (np.ptp(probe.along(k, edge)[1:-1]) / 2 for k in probe.used.keys() - limited)
        if any(blur > BLUR * way for blur in blurs):
            return None
    return "upper" if "upper" in sides else "lower"


def _folded(result: Result, name: str, probe: _Probe) -> LimitKind | None:
    """A square or a modulus can pile up at zero, though no parameter has a bound there."""
    each = result.marginals[name]
    ends = float(each.x[0]), float(each.x[-1])
    touches = _touched(result, name, ends)
    if (
        each.is_yes_or_no
        or touches[0] == touches[1]
        or abs(ends[touches[1]]) > AT_ZERO * each.width
    ):
        return None
    # An exponential is crowded near zero too, but it never turns there.
    sizes = (np.abs(probe.along(index, probe.medians)) for index in probe.used)
    if not any(size.min() == size[1:-1].min() < size.max() for size in sizes):
        return None
    return "upper" if touches[0] else "lower"
