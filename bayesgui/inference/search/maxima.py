"""The maxima of the posterior that some starts lead to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bayesgui.inference.linear import Linear
from bayesgui.inference.search.ascent import ascend
from bayesgui.inference.search.relabelling import Relabelling, relabelling
from bayesgui.inference.search.scans import NEGLIGIBLE, Scan, varied
from bayesgui.inference.search.shear import ascend_sheared, shear_for
from bayesgui.inference.target import Expansion, Target
from bayesgui.model.formula.expression import Array

MAX_MODES = 48
POLE_MARGIN = 200  # added to NEGLIGIBLE, since a pole's height says nothing of its mass
APART = 0.1  # the squared distance, in both maxima's metrics added, that makes them two
# Multiples of the distance from a bound: of the start's, and then of the best of those.
_COARSE_APPROACH, _FINE_APPROACH = 10.0 ** np.arange(-48, 49, 3), 10.0 ** np.arange(-3, 3.1, 0.5)
VALLEY = 3  # in the log of the mass per decade
PLATEAU_TILT = 1.001  # on the mass per decade, so that the end away from the bound wins
WOUND = 0.998  # the squared correlation of a phase with a period that is dated from far away
FREED_STEPS = 8  # of a climb with its phases let loose


@dataclass(frozen=True)
class Maxima:
    """The distinct maxima (n, d), highest first. `solver` is `target`, or the same sheared."""

    target: Target
    solver: Target
    points: Array
    state: Expansion
    audited: bool = False
    scans: tuple[Scan, ...] = ()  # those of the audit
    complete: bool = True  # False if the audit had to leave somewhere unsearched

    @property
    def height(self) -> float:
        return float(self.state.value[0])

    @cached_property
    def relabelling(self) -> Relabelling:
        return relabelling(self.target, self.points[0], self.state.fisher[0])

    @cached_property
    def is_thin(self) -> bool:
        """Whether the mass lies on a ridge that only solving for the linear parameters can follow:
        among terms that are nearly alike, or one that winds a phase round and round."""
        fisher = self.state.fisher[0]
        for wave in self.target.structure.waves:
            for k in self.target.structure.shapes:
                if (
                    fisher[k, wave.phase] ** 2
                    > WOUND * fisher[k, k] * fisher[wave.phase, wave.phase]
                ):
                    return True
        return self.solver is not self.target

    def joined(self, points: Array, state: Expansion) -> "Maxima":
        points = np.concatenate([self.points, points])
        state = Expansion(np.concatenate([self.state.packed, state.packed]), points.shape[1])
        points, state = _distinct(self.target, points, state)
        return replace(self, points=points, state=state)


def find_maxima(target: Target, starts: Array) -> Maxima:
    points, state = climbed(target, target, starts)
    solver = target
    if (basis := shear_for(target, points[0], state.fisher[0])) is not None:
        solver = Target(target.problem, basis)
        points, state = climbed(target, solver, points)
    structure = target.structure
    return Maxima(target, solver, points, state, not (structure.scanned or structure.waves))


def climbed(
    target: Target, solver: Target, starts: Array, **effort: Any
) -> tuple[Array, Expansion]:
    """The distinct maxima that `starts` lead to. `effort` is as for `ascend`."""
    if solver is not target:
        state = target.expand(points := ascend_sheared(solver, starts)[0])
    else:
        effort["refit"] = _refit(target)
        points, state = ascend(target.expand, starts, target.inside, race=True, **effort)
        if (
            target.structure.waves
            and (beyond := _round_the_turn(target, points[np.isfinite(state.value)])).size
        ):
            starts = np.concatenate([points[np.isfinite(state.value)], beyond])
            points, state = ascend(target.expand, starts, target.inside, race=True, **effort)
    return _distinct(target, points, state)


def _refit(target: Target) -> Callable[[Array], Array] | None:
    """Solves for the linear parameters, if one step does that exactly."""
    structure = target.structure
    if not (structure.gaussian and structure.shapes):
        return None
    linear = Linear(target, [*structure.scanned, *(wave.phase for wave in structure.waves)])
    return (lambda points: linear.solved(linear.local(points))) if linear.indices else None


def _round_the_turn(target: Target, points: Array) -> Array:
    """Climbs that a phase's bound has stopped, carried on and brought back by whole turns."""
    phases = [wave.phase for wave in target.structure.waves]
    low, high = (bound.copy() for bound in target.inside)
    points = points[((points <= low) | (points >= high))[:, phases].any(axis=1)]
    if not points.size:
        return points
    low[phases], high[phases] = -np.inf, np.inf
    points = ascend(target.expand, points, (low, high), tolerance=1e-3, steps=FREED_STEPS)[0]
    return Linear(target).fitted(points)[0]


def off_bounds(target: Target, point: Array) -> Array:
    """`point`, with each parameter that sits on a bound moved in to where its mass is."""
    low, high = target.inside
    point = point.copy()
    for index in np.flatnonzero((point <= low) | (point >= high)).tolist():
        bound = target.low[index] if point[index] <= low[index] else target.high[index]
        for factors in (_COARSE_APPROACH, _FINE_APPROACH):
            near = point[index] if factors is _FINE_APPROACH else target.start[index]
            values = bound + (near - bound) * factors
            values = values[(values > low[index]) & (values < high[index])]
            density = target.log_density(varied(point, index, values))
            per_decade = density + PLATEAU_TILT * np.log(np.abs(values - bound))
            # Beyond a fall lies another mode, such as the same phase a turn away.
            fallen = np.append(per_decade < np.maximum.accumulate(per_decade) - VALLEY, True)
            point[index] = values[np.argmax(per_decade[: fallen.argmax()])]
    return point


def _distinct(target: Target, points: Array, state: Expansion) -> tuple[Array, Expansion]:
    if len(points) == 1:
        return points, state
    first, *rest = np.argsort(-state.value, kind="stable").tolist()
    standard = relabelling(target, points[first], state.fisher[first]).standard(points)
    if (moved := (standard != points).any(axis=1) & np.isfinite(state.value)).any():
        points, state.packed[moved, 1:] = standard, target.expand(standard[moved]).packed[:, 1:]
    at_pole = ((points[first] <= target.inside[0]) | (points[first] >= target.inside[1])).any()
    kept, floor = [first], state.value[first] - NEGLIGIBLE - POLE_MARGIN * at_pole
    for row in rest:
        if len(kept) == MAX_MODES or not state.value[row] > floor:
            break
        gaps = points[kept] - points[row]
        metric = state.fisher[kept] + state.fisher[row]
        if (np.einsum("ki,kij,kj->k", gaps, metric, gaps) > APART).all():
            kept.append(row)
    return points[kept], state[kept]
