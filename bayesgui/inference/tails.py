"""What happens far from the mass: is the posterior proper, and which moments exist?

Rays leave the centre with each parameter held, sent outward, or sent toward its bound. Along a
power-law tail the mass per decade of radius changes at a steady rate, which answers both.
"""

import math
from functools import lru_cache
from itertools import combinations, product

import numpy as np

from bayesgui.inference.coordinates import Centre, Space
from bayesgui.inference.linear import Linear
from bayesgui.model.errors import ImproperPosteriorError
from bayesgui.model.formula.expression import ZERO, Array, derivative

NEAR_CUT, FAR_CUT = 1e3, 1e9  # the two cuts of the rule for refusal, in widths
RADII = (1e6, FAR_CUT, 1e24, 1e40)
STEADY, STEADY_POLE = -0.3, -3e-3  # a smaller fall between two radii is no decay
_SEEN = -150.0  # log mass, relative to the centre's, below which a tail goes unmentioned
_HEAVY, _HEAVY_MOMENT = -16, -12  # the same, above which it counts: in a mesh, and in a moment
_RUN_OFF = 1e-3  # of the draws, a million widths out with no sign of decay
_PER_MOVED = 3  # a handicap in log mass, so that a ray that moves fewer parameters is blamed

End = tuple[int, int]  # a parameter's index, and 0 for its low side or 1 for its high side


class Tails:
    def __init__(self, space: Space, centre: Centre) -> None:
        self._space, self._centre = space, centre
        bounds = np.array([coordinate.bounds for coordinate in space.coordinates])
        ways_out = np.where(np.isinf(bounds[:, 1]), 1, -1 * np.isinf(bounds[:, 0]))
        self._directions = _directions(tuple(ways_out.tolist()))
        crowded = np.abs(self._directions).sum(axis=1, keepdims=True) > 3
        u, log_volume = [], np.zeros((len(self._directions), len(RADII)))
        for k, coordinate in enumerate(space.coordinates):
            middle, width = centre.u[k], centre.conditional_sd[k]
            # A bound is neared from the anchor, if the centre has drifted away from it.
            low, high = (
                (pick(middle, 0) if math.isfinite(bound) else middle)
                + np.array([coordinate.reach(side, r, width) for r in RADII])
                for side, (pick, bound) in enumerate(
                    zip((min, max), coordinate.bounds, strict=True)
                )
            )
            u.append(np.array([low, [middle] * len(RADII), high])[self._directions[:, k] + 1])
            if coordinate.bounded:
                # A scale must keep ahead of all that it carries out.
                u[k] += crowded * self._directions[:, k : k + 1] * math.log1p(2 / width)
            moves = np.abs(self._directions[:, k : k + 1])
            log_volume += moves * (-math.log(width) if coordinate.bounded else np.log(RADII))
        self.values, shares = space.place(u)
        density = np.fmax(sum(shares, space.target.coupled(self.values)), -np.inf)
        self._level = density + log_volume - centre.log_density
        # Toward a bound the power is that of a prior's pole, and known finely.
        leaves = np.isinf(np.where(self._directions > 0, bounds[:, 1], bounds[:, 0]))
        outward = (leaves & (self._directions != 0)).any(axis=1, keepdims=True)
        if space.target.structure.shapes:
            self._refit(outward[:, 0], u, log_volume - centre.log_density)
        self._endless = np.diff(self._level)[:, ::2] > np.where(outward, STEADY, STEADY_POLE)

    def _refit(self, outward: np.ndarray, u: list[Array], rest: Array) -> None:
        """Where a shape runs off alone, the linear parameters and the noise make the best of it."""
        target, structure = self._space.target, self._space.target.structure
        moved = self._directions != 0
        free = [k for k in structure.shapes if not target.problem.variables[k].prior.family]
        rays = outward & (moved.sum(axis=1) == 1) & moved[:, free].any(axis=1)
        if not (rays.any() and (linear := Linear(target)).indices + list(structure.levels)):
            return
        points = np.array([each[rays].ravel() for each in self.values]).T
        fitted, density = linear.fitted(points)
        # The error bars of the linear parameters grow with the noise.
        noisier = (
            np.log(fitted / points)[:, structure.levels].mean(axis=1) if structure.levels else 0
        )
        density += (1 + len(linear.indices)) * noisier
        slopes = sum(
            c.place(each[rays])[1] for c, each in zip(self._space.coordinates, u, strict=True)
        )
        level = density.reshape(-1, len(RADII)) + slopes + rest[rays]
        self._level[rays] = np.fmax(self._level[rays], level)

    def refuse_if_run_off(self, u: Array, weights: Array) -> None:
        """Draws can follow an endless ridge that no ray lies along."""
        centre, variables = self._centre, self._space.target.problem.variables
        for k, coordinate in enumerate(self._space.coordinates):
            for side, bound in enumerate(coordinate.bounds):
                if math.isinf(bound) and not variables[k].prior.family:
                    out = (2 * side - 1) * (u[:, k] - centre.u[k])
                    near, far = (
                        weights[out > abs(coordinate.reach(side, radius, centre.sd[k]))].sum()
                        for radius in (NEAR_CUT, RADII[0])
                    )
                    if far > max(_RUN_OFF, near / 3):
                        raise improper(self._space, (k, side))

    def refuse_if_above(self, log_mass: float) -> None:
        """Refuse if an endless tail has more than this per decade, relative to the centre's."""
        level = np.where(self._endless[:, 0], self._level[:, 1], -np.inf)
        if (level > log_mass).any():
            raise improper(self._space, self._culprit(level))

    def parameter_moments(self) -> list[int]:
        middle, outer = self._centre_and_beyond().T
        return [
            self.moments((far - mid) / (out - mid))
            for far, mid, out in zip(self.values, middle, outer, strict=True)
        ]

    def _centre_and_beyond(self) -> Array:
        return np.array(self._space.values(self._centre.u + np.array([[0], [1]]) * self._centre.sd))

    def heavy_ends(self) -> set[End]:
        """The ends at which mass may lie as far out as the far cut, beyond any gap."""
        rays = self._directions[self._endless[:, 0] & (self._level[:, 1] > _HEAVY)]
        return {(int(k), int(ray[k] > 0)) for ray in rays for k in np.flatnonzero(ray)}

    def faint_divergence(self) -> End | None:
        seen = self._endless.all(axis=1) & (self._level[:, 1] > _SEEN)
        return self._culprit(np.where(seen, 0, -np.inf)) if seen.any() else None

    def moments(self, in_widths: Array) -> int:
        """How many of the mean and variance exist, for a quantity with these values on the rays."""
        # Floats cannot get that near a bound other than zero, so there the nearer radii decide.
        stuck = in_widths[:, 2:3] == in_widths[:, 3:]
        growth, level = (
            np.where(stuck, each[:, :2], each[:, 2:])
            for each in (np.log(1 + np.abs(in_widths)), self._level)
        )
        grows = growth[:, 1] > growth[:, 0] + 0.5
        for order in (1, 2):
            near, far = (level + order * growth).T
            if (grows & (near > _HEAVY_MOMENT) & (far - near > STEADY) & np.isfinite(far)).any():
                return order - 1
        return 2

    def _culprit(self, level: Array) -> End:
        """The end to blame. Running off to infinity explains more than nearing a bound."""
        ray = self._directions[np.argmax(level - _PER_MOVED * np.abs(self._directions).sum(axis=1))]
        ends = [(int(k), int(ray[k] > 0)) for k in np.flatnonzero(ray)]
        return min(
            ends, key=lambda end: math.isfinite(self._space.coordinates[end[0]].bounds[end[1]])
        )


def describe_end(space: Space, end: End) -> str:
    name, bound = space.target.names[end[0]], space.coordinates[end[0]].bounds[end[1]]
    return f"{name} → " + (f"{bound:g}" if math.isfinite(bound) else "+∞" if end[1] else "-∞")


def improper(space: Space, end: End, repeats: bool = False) -> ImproperPosteriorError:
    name, key = space.target.names[end[0]], ("min", "max")[end[1]]
    if repeats:
        cure = (
            f"The same fit recurs as {name} grows, so give it a min and a max: one turn for a "
            "phase, or the highest that you think possible for a frequency"
        )
    elif math.isfinite(bound := space.coordinates[end[0]].bounds[end[1]]):
        cure = f"Move its {key} away from {bound:g}, or use a prior with no such pole"
    else:
        cure = f"Give {name} a {key} or a proper prior, fix it, or add data that constrain it"
        problem = space.target.problem
        for other in problem.variables:
            scales = derivative(derivative(problem.formula, name), other.name) is not ZERO
            if scales and other.name != name and (other.prior.kind, other.low) == ("normal", 0):
                cure = (
                    f"The Gaussian prior lets {other.name} reach zero, where any {name} could "
                    f"hide. Give {other.name} a gamma or lognormal prior, or give {name} a {key}"
                )
    return ImproperPosteriorError(
        "The posterior cannot be normalised: its mass keeps growing as "
        f"{describe_end(space, end)}, so any answer would depend on where {name} is cut. {cure}.",
        name,
    )


@lru_cache(maxsize=32)
def _directions(outward: tuple[int, ...]) -> np.ndarray:
    """Rows of -1, 0 and 1, those that move the fewest parameters first.

    `outward` is the way in which each parameter is unbounded, if any.
    """
    rays, d = [], len(outward)
    for count in range(1, (3 if d <= 4 else 2) + 1):
        for moved, signs in product(combinations(range(d), count), product((1, -1), repeat=count)):
            rays.append([dict(zip(moved, signs, strict=True)).get(k, 0) for k in range(d)])
    if d > 3 and sum(map(abs, outward)) > 2:
        # An unknown noise level takes every coefficient out with it.
        rays += [[way * (k != held) for k, way in enumerate(outward)] for held in range(d + 1)]
    return np.array(rays)
