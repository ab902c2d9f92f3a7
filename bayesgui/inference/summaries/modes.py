"""A posterior's separate modes, each as a result of its own. Relabelled copies count as one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bayesgui.inference.chains.posterior import ChainPosterior
from bayesgui.inference.posterior import MonteCarlo
from bayesgui.inference.result import Result
from bayesgui.inference.sampling.density import sampled_distribution
from bayesgui.inference.sampling.mixture import systematic
from bayesgui.inference.sampling.replicates import error_of_sum
from bayesgui.inference.search.ascent import ascend
from bayesgui.inference.search.maxima import Maxima
from bayesgui.inference.search.peak import Peak, describe_peak
from bayesgui.inference.summaries.distribution import Distribution
from bayesgui.inference.summaries.doubts import part_doubts
from bayesgui.inference.summaries.humps import LEAST, Box, hump_boxes, within
from bayesgui.inference.summaries.points import PointsPosterior, off_the_nodes
from bayesgui.inference.summaries.prediction import draws
from bayesgui.inference.summaries.symmetry import Symmetries, symmetries
from bayesgui.model.formula.expression import Array, names_in

SURVEYED = 8192  # draws in which humps and symmetries are looked for
CLUMPED = 0.3  # what a draw is worth in a thin slice, where a lattice clumps more than chance
SLIGHT = 1e-12  # a mesh's node with less probability is left out
MOST_NODES = 200_000  # a greater mesh is thinned, by drawing from it
STANDS_OUT = 0.1  # of the probability in no mode: a mode with less is counted with that
# Among MANY, one with a neighbour within CROWDED sds counts only with UNUSUAL times their median.
MANY, CROWDED, UNUSUAL = 8, 6, 3
APART = 3  # sds between two modes' means, at which a parameter tells them apart
TRIED, CLIMB_STEPS = 64, 50  # for a mode's best point: draws to start from the best of, and steps
MOST_CUT, SOME_CUT = 30, 8  # parameters: humps are looked for along all, or beyond that along some
SPREAD = 32768  # draws that stand for a part of a mesh


class Modes:
    """`listed` has those that hold 1% or more, the most probable first; or none, if all is one."""

    def __init__(self, result: Result) -> None:
        # A copy, or the result that keeps this would be freed only by the garbage collector.
        self.whole, self.symmetries = replace(result), Symmetries()
        self.listed: list[Mode] = []
        kinds = {doubt.kind for doubt in result.doubts}
        if result.posterior and "several-modes" in kinds and "part" not in kinds:
            with np.errstate(all="ignore"):
                self._part()

    @property
    def elsewhere(self) -> float:
        """The probability outside those listed."""
        return max(1 - sum(mode.probability for mode in self.listed), 0) if self.listed else 0

    @cached_property
    def in_order(self) -> Result:
        """The whole, with idle signs positive, alike terms sorted and each phase in one piece."""
        return self._everything.result if self.symmetries else self.whole

    @cached_property
    def telling(self) -> list[str]:
        """As few parameters as tell the listed modes apart, the best first."""
        names = self.whole.peak.names
        if len(self.listed) == 1:
            own, ordered = self.listed[0].estimates, self._everything.estimates
            return [min(names, key=lambda name: own[name][1] / (ordered[name][1] or 1))]
        gaps = _gaps(self.listed)[:, *np.triu_indices(len(self.listed), 1)]
        chosen: list[str] = []
        while gaps.size:
            k = max(range(len(names)), key=lambda k: ((gaps[k] > APART).sum(), gaps[k].sum()))
            if names[k] in chosen:
                break
            chosen.append(names[k])
            gaps = gaps[:, gaps[k] <= APART]
        return chosen

    def to_dict(self) -> dict[str, Any]:
        answer: dict[str, Any] = {}
        if self.listed:
            answer["modes"] = [mode.to_dict() for mode in self.listed]
            answer["elsewhere"] = round(self.elsewhere, 4)
        if self.symmetries:
            names, ordered = self.whole.peak.names, self.in_order.to_dict()
            answer["in_order"] = {
                "relabelled": [
                    {
                        "terms": [[names[k] for k in term] for term in swap.terms],
                        "rising": [names[k] for k in swap.keys],
                    }
                    for swap in self.symmetries.swaps
                ],
                "positive": [names[flip.index] for flip in self.symmetries.flips],
                "wrapped": [names[wrap.index] for wrap in self.symmetries.wraps],
            } | {k: v for k, v in ordered.items() if k in ("parameters", "peak", "monte_carlo")}
        return answer

    @cached_property
    def _everything(self) -> "Mode":
        endless = np.full(len(self.whole.peak.names), np.inf)
        return Mode(self, (-endless, endless), self.weights)

    def _part(self) -> None:
        result = self.whole
        assert result.posterior is not None
        values, weights = result.posterior.weighted_points()
        *values, weights = np.broadcast_arrays(*values, weights)
        # A sample keeps every draw, since its place tells its replicate.
        kept = weights > (-1 if result.monte_carlo else SLIGHT)
        if not result.monte_carlo and kept.sum() > MOST_NODES:
            chosen = systematic(weights.ravel(), MOST_NODES, np.random.default_rng(0))
            weights = np.bincount(chosen, minlength=weights.size).reshape(kept.shape) / MOST_NODES
            kept = weights > 0
        self.points, self.weights = np.array([each[kept] for each in values]).T, weights[kept]
        self.nodes = np.flatnonzero(kept)
        even = draws(result, SURVEYED)
        self.symmetries = symmetries(result.target, result.peak.point, result.marginals, even)
        self.folded = self.symmetries.fold(self.points)
        if noise := result.monte_carlo:
            boxes = hump_boxes(
                self.folded, self.weights, CLUMPED * noise.effective_draws, self._cut_along()
            )
        else:
            even = self.symmetries.fold(even)
            boxes = hump_boxes(even, np.full(SURVEYED, 1 / SURVEYED), SURVEYED)
        found = [Mode(self, box, self.weights * within(self.folded, box)) for box in boxes]
        found = sorted((m for m in found if m.probability >= LEAST), key=lambda m: -m.probability)
        self.listed = _outstanding(found)

    def _cut_along(self) -> list[int] | None:
        """Among a great many parameters, a few of those that have several modes."""
        names, marginals = self.whole.peak.names, self.whole.marginals
        if len(names) <= MOST_CUT:
            return None
        several = [k for k, n in enumerate(names) if n in marginals and marginals[n].modes[1:]]
        return sorted(several, key=lambda k: "[" in names[k])[:SOME_CUT] or [0]


@dataclass(frozen=True, eq=False, repr=False)
class Mode:
    """What lies within a box, once terms are in order. Each summary is worked out when needed."""

    _modes: Modes
    _box: Box
    _weights: Array  # of the whole posterior's points, and zero outside the box

    @cached_property
    def probability(self) -> float:
        return float(self._weights.sum())

    @property
    def error(self) -> float:
        """The Monte Carlo error of the probability: 0 if no chance went into it."""
        deviations = self._weights - self.probability * self._modes.weights
        return error_of_sum(deviations) if self._modes.whole.monte_carlo else 0.0

    @cached_property
    def estimates(self) -> dict[str, tuple[float, float]]:
        """Each parameter's mean and sd within it."""
        inside = self._weights > 0
        points, weights = self._modes.folded[inside], self._weights[inside] / self.probability
        means = points[0] + weights @ (points - points[0])
        pairs = zip(means.tolist(), np.sqrt(weights @ (points - means) ** 2).tolist(), strict=True)
        return dict(zip(self._modes.whole.peak.names, pairs, strict=True))

    @cached_property
    @np.errstate(all="ignore")
    def peak(self) -> Peak:
        whole, peak = self._modes.whole, self._modes.whole.peak
        if self._holds(peak.point[None])[0]:
            return _folded_peak(peak, self._modes.symmetries)
        if isinstance(whole.posterior, ChainPosterior):
            peak = whole.posterior.peak_from(self._modes.points[self._chosen()])
        else:
            target, starts = whole.target, self._modes.points[self._chosen()]
            start = starts[[target.log_density(starts).argmax()]]
            top, state = ascend(target.expand, start, target.inside, steps=CLIMB_STEPS)
            # A mode made by its breadth alone may have no top of its own.
            top, state = (top, state) if self._holds(top)[0] else (start, target.expand(start))
            peak = describe_peak(Maxima(target, target, top, state))
        return _folded_peak(peak, self._modes.symmetries)

    @cached_property
    def fit(self) -> Result:
        """Enough for its curve, band and residuals: a result without marginals."""
        whole = self._modes.whole
        assert whole.posterior is not None
        noise = whole.monte_carlo and replace(
            whole.monte_carlo, effective_draws=whole.monte_carlo.effective_draws * self.probability
        )
        weights = self._weights / self.probability
        posterior = PointsPosterior(whole.posterior, self._modes.folded, weights, noise)
        return replace(whole, peak=self.peak, posterior=posterior, marginals={}, doubts=())

    @cached_property
    @np.errstate(all="ignore")
    def result(self) -> Result:
        """As if there were no other mode."""
        modes, whole, part = self._modes, self._modes.whole, self.fit
        assert whole.posterior is not None
        if not whole.monte_carlo:
            inside = self._weights > 0
            points = off_the_nodes(
                whole.posterior, modes.nodes[inside], self._weights[inside], SPREAD
            )
            weights, noise = np.full(SPREAD, 1 / SPREAD), MonteCarlo(SPREAD, SPREAD, 0.0)
            posterior = PointsPosterior(
                whole.posterior, modes.symmetries.fold(points), weights, noise
            )
            part = replace(part, posterior=posterior)
        part = replace(part, marginals=self._marginals(part))
        rank = modes.listed.index(self) + 1 if self in modes.listed else 0
        doubts = part_doubts(whole, part, modes.symmetries, rank, self.probability)
        # The evidence is that of the whole, and so is not given for a part.
        return replace(part, doubts=tuple(doubts), log_norms={} if rank else whole.log_norms)

    def to_dict(self) -> dict[str, Any]:
        peak = self.peak.to_dict(paired=())
        return {
            "probability": round(self.probability, 4),
            "error": float(f"{self.error:.2g}"),
            "peak": {key: peak[key] for key in ("values", "log_likelihood")},
            "parameters": {n: {"mean": m, "sd": sd} for n, (m, sd) in self.estimates.items()},
        }

    def __repr__(self) -> str:
        places = ", ".join(f"{n} = {m:.6g} ± {sd:.2g}" for n, (m, sd) in self.estimates.items())
        return f"Mode({self.probability:.1%}: {places})"

    def _holds(self, points: Array) -> np.ndarray:
        return within(self._modes.symmetries.fold(points), self._box)

    def _chosen(self) -> np.ndarray:
        return systematic(self._weights / self.probability, TRIED, np.random.default_rng(0))

    def _marginals(self, part: Result) -> dict[str, Distribution]:
        assert part.posterior is not None
        modes, target = self._modes, part.target
        values, weights = part.posterior.weighted_points()
        derived, (lows, highs) = target.problem.derived, modes.symmetries.bounds(target)
        values = [*values, *target.program(list(derived.values()))(*values)]
        bounds = dict(
            zip(target.names, zip(lows.tolist(), highs.tolist(), strict=True), strict=True)
        )
        moved = {target.names[k] for k in modes.symmetries.moved}
        marginals = dict(modes.whole.marginals)
        for name, each in zip([*target.names, *derived], values, strict=True):
            uses = names_in(derived[name]) if name in derived else [name]
            if self not in modes.listed and moved.isdisjoint(uses):
                continue
            known = marginals[name]
            marginals[name] = sampled_distribution(
                np.broadcast_to(each, weights.shape),
                weights,
                bounds.get(name, known.bounds),
                (known.mean is not None) + (known.sd is not None),
            )
            if self in modes.listed and name in self.estimates and known.sd is not None:
                mean, sd = self.estimates[name]  # from a mesh's own nodes, these are exact
                marginals[name] = replace(marginals[name], mean=mean, sd=sd)
        return marginals


def _gaps(modes: list[Mode]) -> Array:
    """(d, modes, modes): between their means, in sds."""
    means, sds = np.array([list(mode.estimates.values()) for mode in modes]).T[..., None]
    spreads = np.hypot(sds, sds.swapaxes(1, 2)) + 1e-300
    return np.asarray(np.abs(means - means.swapaxes(1, 2)) / spreads)


def _outstanding(found: list[Mode]) -> list[Mode]:
    """Without those that are only pieces of a rugged plateau; and none, if one is everything."""
    if len(found) > MANY:
        crowded = (_gaps(found).max(axis=0) < CROWDED).sum(axis=0) > 1
        usual = np.median([mode.probability for mode in found])
        pairs = zip(found, crowded, strict=True)
        found = [mode for mode, near in pairs if not near or mode.probability > UNUSUAL * usual]
    rest = 1 - sum(mode.probability for mode in found)
    found = [mode for mode in found if mode.probability > STANDS_OUT * rest]
    return found if len(found) > 1 or rest > 2 * LEAST else []


def _folded_peak(peak: Peak, moves: Symmetries) -> Peak:
    d, at = len(peak.names), peak.point[None]
    # Each folded parameter is one of the others, with perhaps a sign and a shift.
    basis = moves.fold(np.vstack([np.zeros(d), np.eye(d)]), at)
    matrix = (basis[1:] - basis[0]).T.round()
    sources = np.abs(matrix).argmax(axis=1)
    return replace(
        peak,
        point=moves.fold(at)[0],
        covariance=None if peak.covariance is None else matrix @ peak.covariance @ matrix.T,
        conditional_sd=peak.conditional_sd[sources],
        on_bound=tuple(
            n for n, k in zip(peak.names, sources, strict=True) if peak.names[k] in peak.on_bound
        ),
    )
