"""The linear parameters, drawn from their Gaussian at given values of the rest.

With Gaussian noise this is their exact distribution, so that a funnel or a curved ridge among them
costs nothing. Each is drawn within its bounds, given those before it: the simulator of Geweke,
Hajivassiliou and Keane.
"""

import numpy as np

from bayesgui.inference.coordinates import Centre, Space
from bayesgui.inference.linear import Linear
from bayesgui.inference.structure import PLAIN_PRIORS
from bayesgui.inference.tails import FAR_CUT
from bayesgui.inference.target import Target
from bayesgui.model.formula.expression import Array, special
from bayesgui.model.laws.gaussian import LOG_ROOT_TWO_PI

WIDER = 1.15  # on each sd, where the Gaussian is only an approximation
NEAR_ZERO = 0.5  # the greatest share of a wave's draws that are even in amplitude about zero
FAR = 5  # sds: a bound further into the tail is moved to here, with the same rate of fall


class Conditional:
    def __init__(self, space: Space, solver: Target, centre: Centre) -> None:
        variables, structure = solver.problem.variables, solver.structure
        endless = [
            w.phase for w in structure.waves if np.isinf((solver.high - solver.low)[w.phase])
        ]
        # Where the data lose sight of an amplitude, it is followed only as far as the far cut.
        middle, outer = np.array(space.values(centre.u + np.array([[0], [1]]) * centre.sd)).T
        reach = FAR_CUT * (outer - middle)
        self._space, self._linear = space, Linear(solver, endless, reach)
        self.inner, self.is_quadratic = self._linear.indices, structure.gaussian
        # A prior with a pole has its mass where no Gaussian would look.
        plain = all(variables[k].prior.kind in PLAIN_PRIORS for k in self.inner)
        self.is_exact = plain and self.is_quadratic
        self.outer = [k for k in range(len(variables)) if k not in self.inner]

    def completed(self, u: Array, rows: np.ndarray, uniforms: Array) -> Array:
        """Draws the inner coordinates of those `rows` of `u`, in place, and returns the log
        density of every row's. uniforms: (rows, inner and one for each wave)."""
        linear, coordinates = self._linear, self._space.coordinates
        origin = np.repeat([[coordinate.anchor for coordinate in coordinates]], len(u), axis=0)
        for k in self.outer:
            origin[:, k] = coordinates[k].place(u[:, k])[0]
        local = linear.settled(origin)
        origin, (b, r, p), n = local.points, local.chain, len(linear.straight)
        steps, density = self._steps_to(u, origin, local.rates), np.zeros(len(u))
        sd = p**-0.5 * (1 if self.is_quadratic else WIDER)
        for j, k in enumerate(linear.straight):
            mean = b[j] - (r[j, :j] * steps[:j]).sum(axis=0)
            start = origin[:, k] + linear.shear[j, :j] @ steps[:j]
            bounds = [end - start for end in coordinates[k].bounds]
            density += _truncated(steps[j], rows, uniforms[:, j], mean, sd[j], bounds)
        for j in range(n, len(steps), 2):
            pair = slice(j, j + 2)
            means = b[pair] - (r[pair, :j] * steps[:j]).sum(axis=1)
            density += _wave(steps[pair], rows, uniforms[:, pair], means, sd[pair], r[j + 1, j])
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


def _wave(
    values: Array, rows: np.ndarray, uniforms: Array, means: Array, sds: Array, slope: Array
) -> Array:
    """As `_truncated`, for a wave's two components (2, n). The second leans on the first.

    A prior that is flat in amplitude and phase has a pole at zero in these, which gets its share.
    """
    share = NEAR_ZERO * np.exp(-((means / sds) ** 2).sum(axis=0) / 3)
    size, (first, second), chance = sds.mean(axis=0), uniforms.T, share[rows]
    along = means[0, rows] + sds[0, rows] * special("ndtri")((first - chance) / (1 - chance))
    across = means[1, rows] - slope[rows] * along + sds[1, rows] * special("ndtri")(second)
    polar = size[rows] * special("ndtri")((1 + first / chance) / 2) * np.exp(2j * np.pi * second)
    values[:, rows] = np.where(first < chance, [polar.real, polar.imag], [along, across])
    scores = (values - means + [[0], [1]] * (slope * values[0])) / sds
    gaussian = np.log((1 - share) / sds.prod(axis=0)) - (scores**2).sum(axis=0) / 2
    radius = np.hypot(*values)
    pole = np.log(2 * share / (size * radius)) - (radius / size) ** 2 / 2 - LOG_ROOT_TWO_PI
    return np.asarray(np.logaddexp(gaussian, pole) - 2 * LOG_ROOT_TWO_PI)
