"""A mean's error bar grows with its population's spread. Among few groups, that is a funnel too.

So is a noise level that scales the error bars of a regression's coefficients.
"""

import numpy as np

from bayesgui.inference.chains.density import Density
from bayesgui.model.formula.expression import Array

MOST = 12  # spreads that are followed; and means, beyond which they all keep in step
PROBES = 4  # directions in which those are measured
STEP, PLACES = 0.25, 81  # of the table along a spread's coordinate
MATTERS = 0.15  # the sd, over the draws, of the log of an error bar that is worth following
GREATEST = 8  # in that log


class Unfunnelled:
    """The density in v, which is z but for each such mean, now in units of its own error bar."""

    def __init__(self, density: Density, z: Array | None = None) -> None:
        """Fitted about the draws `z`, if there are any."""
        self.density, self._tables = density, dict[int, Array]()
        self._means = np.flatnonzero(~density.bounded & ~density.shifted)
        spreads = np.flatnonzero(density.bounded & ~density.shifted)
        if z is None or not self._means.size or spreads.size > MOST:
            return
        self._centre, means = np.median(z, axis=0), z[:, self._means]
        steps, least = np.diag(means.std(axis=0)), MATTERS
        if len(steps) > MOST:
            steps, least = means[:PROBES] - means[-PROBES:], 2 * MATTERS / np.sqrt(len(steps))
        for spread in spreads.tolist():
            self._tables[spread] = table = self._tabulated(spread, steps)
            table *= self._looked_up(spread, z)[0].std(axis=0) > least
            if not table.any():
                del self._tables[spread]

    def __call__(self, v: Array) -> tuple[Array, Array]:
        """The log density and its gradient."""
        if not self._tables:
            return self.density(v)
        z, logs, slopes = self._placed(v, 1)
        heights, gradient = self.density(z)
        pulls = 1 + gradient[:, self._means] * (z[:, self._means] - self._centre[self._means])
        for spread, slope in zip(self._tables, slopes, strict=True):
            gradient[:, spread] += np.vecdot(pulls, slope)
        gradient[:, self._means] *= np.exp(logs)
        return heights + logs.sum(axis=1), gradient

    def z(self, v: Array) -> Array:
        return self._placed(v, 1)[0] if self._tables else v

    def v(self, z: Array) -> Array:
        return self._placed(z, -1)[0] if self._tables else z

    def _placed(self, points: Array, way: int) -> tuple[Array, Array, tuple[Array, ...]]:
        parts, slopes = zip(*(self._looked_up(k, points) for k in self._tables), strict=True)
        logs, moved, centre = np.sum(parts, axis=0), points.copy(), self._centre[self._means]
        moved[:, self._means] = centre + (points[:, self._means] - centre) * np.exp(way * logs)
        return moved, logs, slopes

    def _looked_up(self, spread: int, points: Array) -> tuple[Array, Array]:
        """The log of each mean's error bar, and its slope. It is level beyond the table."""
        place = (points[:, spread] - self._centre[spread]) / STEP + PLACES // 2
        place = np.fmin(np.fmax(place, 0), PLACES - 1.5)
        row, table = place.astype(np.intp), self._tables[spread]
        rise = table[row + 1] - table[row]
        return table[row] + rise * (place - row)[:, None], rise / STEP

    def _tabulated(self, spread: int, steps: Array) -> Array:
        """(places, means), from the curvature along `steps`, with all else at the centre."""
        points = np.tile(self._centre, (PLACES, 1 + len(steps), 1))
        points[..., spread] += STEP * (np.arange(PLACES) - PLACES // 2)[:, None]
        points[:, 1:, self._means] += steps / 100
        found = self.density(points.reshape(-1, self._centre.size))[1].reshape(points.shape)
        sharpness = np.vecdot((found[:, :1] - found[:, 1:])[..., self._means], steps)
        if self._means.size > MOST:
            sharpness = sharpness.sum(axis=1, keepdims=True).repeat(self._means.size, axis=1)
        logs = np.log(sharpness[PLACES // 2] / sharpness) / 2
        logs[0], logs[-1] = logs[1], logs[-2]
        return np.where(np.isfinite(logs).all(axis=0), logs.clip(-GREATEST, GREATEST), 0)
