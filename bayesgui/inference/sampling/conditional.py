"""The linear parameters, drawn from their Gaussian at given values of the rest.

With Gaussian noise this is their exact distribution, so that a funnel or a curved ridge among them
costs nothing. Each is drawn within its bounds, given those before it: the simulator of Geweke,
Hajivassiliou and Keane.
"""

import math

import numpy as np

from bayesgui.inference.coordinates import Space
from bayesgui.inference.linear import Linear
from bayesgui.inference.structure import PLAIN_PRIORS
from bayesgui.inference.target import Target
from bayesgui.model.formula.expression import Array, special
from bayesgui.model.laws.gaussian import LOG_ROOT_TWO_PI

WIDER = 1.15  # on each sd, where the Gaussian is only an approximation
FAR = 5  # sds: a bound further into the tail is moved to here, with the same rate of fall


class Conditional:
    def __init__(self, space: Space, solver: Target) -> None:
        # A prior with a pole has its mass where no Gaussian would look. A phase needs bounds.
        variables, waves = solver.problem.variables, Linear(solver).waves
        held = {k for k, v in enumerate(variables) if v.prior.kind not in PLAIN_PRIORS}
        held -= {wave.amplitude for wave in waves}
        held |= {w.phase for w in waves if math.isinf(solver.high[w.phase] - solver.low[w.phase])}
        self._space, self._linear = space, Linear(solver, held)
        self.inner, self.exact = self._linear.indices, self._linear.structure.gaussian
        self.outer = [k for k in range(len(variables)) if k not in self.inner]

    def completed(self, u: Array, rows: np.ndarray, uniforms: Array) -> Array:
        """Draws the inner coordinates of those `rows` of `u`, in place, and returns the log
        density of every row's. uniforms: (rows, inner and one for each wave)."""
        linear, coordinates = self._linear, self._space.coordinates
        origin = np.repeat([[coordinate.anchor for coordinate in coordinates]], len(u), axis=0)
        for k in self.outer:
            origin[:, k] = coordinates[k].place(u[:, k])[0]
        local = linear.local(origin)
        if not self.exact:
            local = linear.local(linear.solved(local))
        origin, (b, r, p) = local.points, local.chain
        steps, density = self._steps_to(u, origin, local.rates), np.zeros(len(u))
        for j, k in enumerate(self.inner):
            mean = b[j] - (r[j, :j] * steps[:j]).sum(axis=0)
            sd = p[j] ** -0.5 * (1 if self.exact else WIDER)
            start = origin[:, k] + linear.shear[j, :j] @ steps[:j]
            bounds = coordinates[k].bounds if k in linear.straight else (-math.inf, math.inf)
            density += _truncated(
                steps[j], rows, uniforms[:, j], mean, sd, [e - start for e in bounds]
            )
        points = origin.copy()
        points[:, self.inner] += (linear.shear @ steps).T
        ways_to_write = zip(linear.waves, local.rates, linear.branches(local, steps), strict=True)
        for j, (wave, rate, (size, phase, gap, ways)) in enumerate(ways_to_write):
            way = np.floor(uniforms[:, len(self.inner) + j] * ways[rows])
            sign = 1 - 2 * (way % 2) * linear.is_signed(wave.amplitude)
            points[rows, wave.amplitude] = size[rows] * sign
            points[rows, wave.phase] = phase[rows] + way * gap[rows]
            density += np.log(np.abs(size * rate) / np.maximum(ways, 1))
        for k in self.inner:
            u[rows, k] = coordinates[k].locate(points[rows, k])
            density += coordinates[k].place(u[:, k])[1]
        return np.fmax(density, -np.inf)

    def _steps_to(self, u: Array, origin: Array, rates: list[Array]) -> Array:
        linear, coordinates = self._linear, self._space.coordinates
        changes = np.array([coordinates[k].place(u[:, k])[0] - origin[:, k] for k in self.inner])
        for j, rate in zip(range(len(linear.straight), len(changes), 2), rates, strict=True):
            size, angle = changes[j].copy(), changes[j + 1] * rate
            changes[j], changes[j + 1] = size * np.cos(angle), size * np.sin(angle)
        for j in range(1, len(changes)):
            changes[j] -= linear.shear[j, :j] @ changes[:j]
        return changes


def _truncated(
    values: Array, rows: np.ndarray, uniforms: Array, mean: Array, sd: Array, bounds: list[Array]
) -> Array:
    """Draws those `rows` of `values`, and returns the log density of them all."""
    low, high = bounds
    inward = np.maximum(np.maximum(low - mean, mean - high) / (FAR * sd), 1)
    if (inward > 1).any():
        sd = sd / inward
        mean = np.clip(mean, low - FAR * sd, high + FAR * sd)
    low, high = (low - mean) / sd, (high - mean) / sd
    first = special("ndtr")(low) if low.max() > -8 else np.zeros(low.size)
    mass = (special("ndtr")(high) if high.min() < 8 else 1) - first
    share = np.clip(first[rows] + uniforms * mass[rows], 1e-300, 1 - 1e-16)
    values[rows] = mean[rows] + sd[rows] * special("ndtri")(share)
    return np.asarray(-(((values - mean) / sd) ** 2) / 2 - np.log(sd * mass) - LOG_ROOT_TWO_PI)
