"""The tails, along the axes of the shifted coordinates. Pairs of axes would be too many."""

import numpy as np

from bayesgui.inference.chains.density import Density
from bayesgui.inference.chains.summits import Summit
from bayesgui.inference.coordinates import Space
from bayesgui.inference.tails import RADII, STEADY, STEADY_POLE, Tails

LIGHT = ("normal", "lognormal", "exponential")  # priors that leave no heavy tail of their own
MOST_AXES, MOST_PAIRED = 200, 8


class Rays(Tails):
    def __init__(self, space: Space, density: Density, summit: Summit) -> None:
        layout, z, problem = density.layout, summit.top.point, space.target.problem
        heavy = np.zeros(z.size, dtype=bool)
        for block in problem.blocks:
            heavy[block.span] = block.prior.kind not in LIGHT
        sharp = np.abs(summit.top.precision.diagonal())
        widths = np.fmin(sharp**-0.5, summit.gaussian.sd)
        # Of a great many, those that the data hold the least firmly.
        axes = np.flatnonzero(heavy[layout.order])
        axes = axes[np.lexsort((sharp[axes], density.shifted[axes]))][:MOST_AXES]
        axes = np.repeat(axes if axes.size else np.zeros(1, np.intp), 2)
        rays, signs = np.arange(axes.size), np.resize([1, -1], axes.size)
        logarithmic = (density.bounded & ~density.shifted)[axes, None]
        reach = np.where(logarithmic, np.log(RADII), widths[axes, None] * RADII)
        points = np.tile(z, (axes.size, len(RADII), 1))
        points[rays, :, axes] += signs[:, None] * reach
        volume = np.where(logarithmic, -np.log(widths[axes, None]), np.log(RADII))
        self._level = density.heights(points.reshape(-1, z.size)).reshape(reach.shape)
        self._level += volume - summit.top.height
        # A spread that runs off takes with it the error bar of any mean that has a flat prior.
        spreads = np.flatnonzero(logarithmic[:, 0] & (signs > 0))[:MOST_PAIRED]
        flat = np.array([v.prior.kind == "flat" for v in problem.variables])[layout.order]
        for k in np.flatnonzero(flat & ~density.bounded)[: MOST_PAIRED * bool(spreads.size)]:
            far, step = points[spreads, 0], (np.arange(z.size) == k) * widths[k] * RADII[0]
            bend = density(far)[1][:, k] - density(far + step)[1][:, k]
            keeps_pace = spreads[np.abs(bend) * widths[k] < 1]
            self._level[keeps_pace] += np.log(RADII)
            points[keeps_pace, :, k] += widths[k] * np.array(RADII)
        points = points.reshape(-1, z.size)
        self._level[self._level == np.inf] = -np.inf  # a value rounded on to a pole
        outward = np.isinf(np.where(signs > 0, layout.high[axes], layout.low[axes]))[:, None]
        self._endless = np.diff(self._level)[:, ::2] > np.where(outward, STEADY, STEADY_POLE)
        self._space, self._directions = space, np.zeros((axes.size, z.size), dtype=np.int8)
        self._directions[rays, layout.order[axes]] = signs
        self.values = list(layout.named(density.values(points)).T.reshape(z.size, *reach.shape))
        near = z + np.array([[0], [1]]) * summit.gaussian.sd
        self._near = layout.named(density.values(near)).T

    def _centre_and_beyond(self) -> np.ndarray:
        return self._near
