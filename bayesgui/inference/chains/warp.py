"""A last change of coordinates, which draws in a lopsided tail.

The log of a spread that may be zero has an exponential tail, along which chains move slowly.
"""

from itertools import product

import numpy as np

from bayesgui.inference.chains.density import Density
from bayesgui.inference.chains.funnel import Unfunnelled
from bayesgui.model.formula.expression import Array

STRENGTHS, OFFSETS = (0.15, 0.4, 1.0, 2.5), (0.0, -1.5)  # that are tried; the last are in sds
FITTED = 1500  # draws, at most
WORTHWHILE = 6  # the least gain in their log likelihood under a Gaussian
NEWTON = 6  # steps, which undo the warp to within rounding
_TABLE = np.sinh(np.linspace(-7, 7, 1401))


class Warped:
    """The density in w, which is v but for some columns. There v goes as w² on the long side."""

    def __init__(self, density: Density, z: Array | None = None) -> None:
        """Fitted to the draws `z`, if there are any."""
        self.density, self._inner = density, Unfunnelled(density, z)
        self._columns = np.zeros(0, dtype=np.intp)
        if z is None:
            return
        z = self._inner.v(z[-FITTED:])
        middle, sd = np.median(z, axis=0), z.std(axis=0)
        scale = np.where(z.mean(axis=0) < middle, sd, -sd)
        units = (z - middle) / scale
        # Only a skew that could pay is looked at.
        seen = np.flatnonzero(
            len(z) * ((units - units.mean(axis=0)) ** 3).mean(axis=0) ** 2 / 12 > WORTHWHILE
        )
        shapes, gains = np.array(list(product(STRENGTHS, OFFSETS))), []
        for strength, offset in shapes:
            w = _inverse(units[:, seen] - offset, strength)
            gains.append(-np.log(w.std(axis=0)) - np.log(_warp(w, strength)[1]).mean(axis=0))
        worthwhile = len(z) * np.max(gains, axis=0) > WORTHWHILE
        self._columns = seen[worthwhile]
        self._strength, offset = shapes[np.argmax(gains, axis=0)[worthwhile]].T
        self._scale = scale[self._columns]
        self._origin = middle[self._columns] + offset * self._scale

    def __call__(self, w: Array) -> tuple[Array, Array]:
        """The log density and its gradient."""
        if not self._columns.size:
            return self._inner(w)
        z, slope, bend = self._placed(w)
        heights, gradient = self._inner(z)
        gradient[:, self._columns] = gradient[:, self._columns] * slope + bend / self._scale
        return heights + np.log(slope).sum(axis=1), gradient

    def z(self, w: Array) -> Array:
        return self._inner.z(self._placed(w)[0] if self._columns.size else w)

    def w(self, z: Array) -> Array:
        w = (z := self._inner.v(z)).copy()
        if self._columns.size:
            # Newton's method, which cannot fail on a curve that bends one way.
            wanted = (z[:, self._columns] - self._origin) / self._scale
            units = np.maximum(wanted, -np.sqrt(np.abs(wanted) / self._strength))
            for _ in range(NEWTON):
                found, slope, _ = _warp(units, self._strength)
                units += (wanted - found) / slope
            w[:, self._columns] = self._origin + self._scale * units
        return w

    def _placed(self, w: Array) -> tuple[Array, Array, Array]:
        units, slope, bend = _warp(
            (w[:, self._columns] - self._origin) / self._scale, self._strength
        )
        z = w.copy()
        z[:, self._columns] = self._origin + self._scale * units
        return z, slope, bend


def _warp(w: Array, strength: Array | float) -> tuple[Array, Array, Array]:
    """With its slope, and the slope of that one's log."""
    radius = np.sqrt(w * w + 1)
    extra = strength * (radius - w) ** 2
    slope = 1 + (rise := extra / (2 * radius))
    return w - extra / 4, slope, rise * (2 * radius + w) / (-radius * radius * slope)


def _inverse(z: Array, strength: float) -> Array:
    """Roughly."""
    return np.interp(z, _warp(_TABLE, strength)[0], _TABLE)
