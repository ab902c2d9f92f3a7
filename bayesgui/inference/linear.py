"""Solving for the linear parameters at given values of the rest, at many points at once.

This is variable projection: Golub and Pereyra, SIAM J. Numer. Anal. 10, 413 (1973). A wave's
amplitude and phase are solved for as its two components, and then put back in polar form.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement

import numpy as np

from bayesgui.inference.target import Target
from bayesgui.model.formula.expression import Array, Node, derivative

FAINT = 1e-30  # a wave's amplitude at the point of reference: nothing, but with a phase
HOPELESS = -1e9  # a log likelihood from which a step keeps few digits
PIVOT = 1e-13  # of a parameter's own curvature: the least that others can leave it
PINNED = 1e12  # times its own curvature, which holds a parameter on its bound
# Where the likelihood is not quadratic: the most steps of scoring, and a gain that needs only one.
STEPS, SETTLED = 5, 8
SHORT_OF_BOUND = 0.02  # of the way: such a step stops here, since counts need a positive mean


@dataclass(frozen=True)
class Local:
    """The log likelihood as a quadratic in the steps from `points` (P, d).

    `gradient` is (k, P), `curvature` (k, k, P) and each wave's `rates` (P,).
    """

    points: Array
    value: Array
    gradient: Array
    curvature: Array
    rates: list[Array]

    def updated(self, rows: np.ndarray, part: "Local") -> "Local":
        """With those `rows` replaced, wherever the new value is defined."""
        new = Local(
            self.points.copy(),
            self.value.copy(),
            self.gradient.copy(),
            self.curvature.copy(),
            self.rates,
        )
        rows = rows[good := np.isfinite(part.value)]
        new.points[rows], new.value[rows] = part.points[good], part.value[good]
        new.gradient[:, rows], new.curvature[..., rows] = (
            part.gradient[:, good],
            part.curvature[..., good],
        )
        return new

    @cached_property
    def chain(self) -> tuple[Array, Array, Array]:
        """Step j, given those before it, has mean b[j] - r[j, :j] · steps and precision p[j]."""
        b, r = self.gradient.copy(), self.curvature.copy()
        p = np.empty_like(b)
        for j in reversed(range(len(b))):
            p[j] = np.fmax(r[j, j], PIVOT * self.curvature[j, j] + 1e-290)
            row = r[j, :j] / p[j]
            r[:j, :j] -= row[:, None] * r[j, :j]
            b[:j] -= row * b[j]
            b[j], r[j, :j] = b[j] / p[j], row
        return b, r, p


class Linear:
    """Solves for all that it can, but for those `held`. `reach` limits the parameters' steps."""

    def __init__(
        self, target: Target, held: Collection[int] = (), reach: Array | float = np.inf
    ) -> None:
        self._reach = np.fmin(target.high - target.low, reach)
        self.target, self.structure = target, target.structure
        self.waves = [w for w in self.structure.waves if not {w.amplitude, w.phase} & {*held}]
        self.straight = [k for k in self.structure.linear if k not in held]
        self._levels = [k for k in self.structure.levels if k not in held]
        # Those that a bound is likeliest to stop come first, so that the rest can make way.
        if target.basis is None:
            self.straight.sort(key=lambda k: (target.low[k] != 0, np.isinf(target.low[k])))
        self.indices = self.straight + [k for w in self.waves for k in (w.amplitude, w.phase)]

    def local(self, points: Array) -> Local:
        """About `points`, less their waves. Those of the result may differ in the linear ones."""
        target, k, n = self.target, len(self.indices), len(self.straight)
        points = points.copy()
        points[:, [wave.amplitude for wave in self.waves]] = FAINT
        packed = target.each(self._outputs, list(points.T)).T
        if self.structure.gaussian and (far := np.flatnonzero(~(packed[0] > HOPELESS))).size:
            # A step from an amplitude of 1e27 would lose every digit. One from zero may not.
            fresh = points[far]
            fresh[:, self.straight] = np.clip(0, *target.inside)[self.straight]
            again = target.each(self._outputs, list(fresh.T)).T
            better = again[0] > np.fmax(packed[0, far], -np.inf)
            points[far[better]], packed[:, far[better]] = fresh[better], again[:, better]
        gradient, rates = packed[1 : 1 + k].copy(), list(packed[1 + k : 1 + k + len(self.waves)])
        curvature = packed[1 + k + len(rates) :][_triangle(k)]
        for j, rate in zip(range(n + 1, k, 2), rates, strict=True):
            for each in (gradient[j], curvature[j], curvature[:, j]):
                each /= FAINT * rate
        # A parameter that the data do not see is free to move across its range, and no further.
        reach = self._reach[self.indices]
        reach[n + 1 :: 2] = reach[n::2]
        shear = self.shear
        curvature += (shear.T * reach**-2.0 @ shear)[..., None]
        return Local(points, np.fmax(packed[0], -np.inf), gradient, curvature, rates)

    def settled(self, points: Array, steps: int = STEPS) -> Local:
        """About points from which one more step is enough, or from which it is the last allowed."""
        found = local = self.local(points)
        rows = np.arange(len(points))
        for _ in range(0 if self.structure.gaussian else steps - 1):
            n = len(self.straight)
            far = (self._steps(local)[:n] * local.gradient[:n]).sum(axis=0) > SETTLED
            if not far.any():
                break
            rows, local = rows[far], self.local(self.solved(local)[far])
            found = found.updated(rows, local)
        return found

    def fitted(self, points: Array, steps: int = STEPS) -> tuple[Array, Array]:
        """`points` with their linear parameters and noise levels fitted, and the log density."""
        best = self.solved(self.settled(points, steps)) if self.indices else points
        density = self.target.log_density(best := self._levelled(best))
        if (lost := np.isinf(density)).any():
            best = np.where(lost[:, None], points, best)
            density[lost] = self.target.log_density(points[lost])
        return best, density

    def promised(self, points: Array) -> Array:
        """Roughly the log density after fitting, for less work."""
        if not (self.indices and self.structure.gaussian):
            return self.fitted(points, steps=1)[1]
        local = self.local(points)
        steps = self._steps(local)
        curved = np.einsum("ip,ijp,jp->p", steps, local.curvature, steps)
        rest = (k for k in range(points.shape[1]) if k not in self.indices)
        priors = sum(self.target.log_prior(k, points[:, k]) for k in rest)
        gain: Array = (steps * local.gradient).sum(axis=0) - curved / 2
        return np.fmax(local.value + gain + priors, -np.inf)

    @cached_property
    def shear(self) -> Array:
        """(k, k), unit lower triangular: from steps to changes in the parameters."""
        if self.target.basis is None:
            return np.eye(len(self.indices))
        return self.target.basis[np.ix_(self.indices, self.indices)]

    def branches(self, local: Local, steps: Array) -> list[tuple[Array, Array, Array, Array]]:
        """For each wave that `steps` give: the amplitude and phase of the first way to write it
        within the bounds, the change in phase to the next way, and how many ways there are."""
        found = []
        for j, (wave, rate) in enumerate(zip(self.waves, local.rates, strict=True)):
            along, across = steps[len(self.straight) + 2 * j :][:2]
            phase = local.points[:, wave.phase] + np.arctan2(across, along) / rate
            half, size = np.pi / np.abs(rate), np.hypot(along, across)
            low, high = self.target.low[wave.phase], self.target.high[wave.phase]
            if not np.isfinite(high - low):
                middle = local.points[:, wave.phase]
                low = np.clip(middle - half, low, high - 2 * half)
                high = low + 2 * half
            turns = np.ceil((low - phase) / half)
            if not self.is_signed(wave.amplitude):
                turns += (turns % 2 == 1) == (self.target.high[wave.amplitude] > 0)
            phase, gap = phase + turns * half, half * (2 - self.is_signed(wave.amplitude))
            found.append((size * (1 - turns % 2 * 2), phase, gap, (high - phase) // gap + 1))
        return found

    def is_signed(self, index: int) -> bool:
        return bool(self.target.low[index] < 0 < self.target.high[index])

    def solved(self, local: Local) -> Array:
        steps, points = self._steps(local), local.points.copy()
        points[:, self.indices] += (self.shear @ steps).T
        for wave, (size, phase, _, _) in zip(self.waves, self.branches(local, steps), strict=True):
            points[:, wave.amplitude], points[:, wave.phase] = size, phase
        return np.clip(points, *self.target.inside)

    def _steps(self, local: Local) -> Array:
        """(k, P): to the top, within the bounds."""
        n, here = len(self.straight), local.points[:, self.straight].T
        share = 1 if self.structure.gaussian else 1 - SHORT_OF_BOUND
        low, high = (share * (b[self.straight, None] - here) for b in self.target.inside)
        for last in (False, True):
            b, r, _ = local.chain
            steps = b.copy()
            for j in range(1, len(b)):
                steps[j] -= (r[j, :j] * steps[:j]).sum(axis=0)
            held = np.clip(steps[:n], low, high)
            if self.target.basis is not None or not (stopped := held != steps[:n]).any():
                break
            steps[:n] = held
            if not last:
                rows, gradient, curvature = range(n), local.gradient.copy(), local.curvature.copy()
                firmness = PINNED * stopped * curvature[rows, rows]
                curvature[rows, rows] += firmness
                gradient[:n] += firmness * held
                local = Local(local.points, local.value, gradient, curvature, local.rates)
        return steps

    def _levelled(self, points: Array) -> Array:
        """A step of scoring in the square of each noise level, which is exact for a plain width."""
        if not (levels := self._levels):
            return points
        problem, points = self.target.problem, points.copy()
        steps = [
            derivative(problem.log_likelihood, name) / problem.information(name, name, rough=True)
            for name in (problem.names[k] for k in levels)
        ]
        ratio = self.target.each(steps, list(points.T))
        factor = np.sqrt(np.fmax(1 + 2 * ratio / points[:, levels], 1e-6))
        points[:, levels] *= np.where(np.isfinite(factor), factor, 1)
        return np.clip(points, *self.target.inside)

    @cached_property
    def _outputs(self) -> list[Node]:
        problem = self.target.problem
        directions = [self.target.directions[k] for k in self.indices]
        # A Gaussian prior is one more datum.
        priors = [
            self.target.priors[k]
            for k in self.straight
            if problem.variables[k].prior.kind == "normal"
        ]
        total = sum(priors, problem.log_likelihood)
        return [
            total,
            *(derivative(total, direction) for direction in directions),
            *(wave.rate for wave in self.waves),
            *(
                sum(
                    (-derivative(derivative(prior, a), b) for prior in priors),
                    problem.information(a, b, rough=True),
                )
                for a, b in combinations_with_replacement(directions, 2)
            ),
        ]


@lru_cache(maxsize=32)
def _triangle(k: int) -> np.ndarray:
    """(k, k): where each entry of a symmetric matrix is in its upper triangle."""
    places = np.zeros((k, k), dtype=int)
    places[np.triu_indices(k)] = range(k * (k + 1) // 2)
    return np.maximum(places, places.T)
