"""Unbounded coordinates u for the parameters, in which bounds and poles become smooth tails."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesgui.inference.search.ascent import ascend
from bayesgui.inference.search.maxima import Maxima, off_bounds
from bayesgui.inference.search.peak import inverse
from bayesgui.inference.search.scans import NEGLIGIBLE
from bayesgui.inference.target import Expansion, Target
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import ZERO, Array

TOO_SHARP = (
    "the posterior is too sharp to compute. Either the model is very far from the data, or a prior "
    "is very narrow, or a parameter lacks a bound where the model stops being defined."
)
LARGEST_LOG = 1e14  # beyond this, rounding in the log density is no longer small beside 1
# Floats cannot tell a value from a bound within these shares of the bound, or of the gap to it.
RESOLVED, RESOLVED_GAP = 1e-13, 1e-60
CLIMB_STEPS = 60  # at most, from a maximum in the parameters to the one in u
BORNE_OUT = 2  # the log of the factor within which a curvature must match the fall

# These hold for a parameter with a bound, whose u is a logarithm.
LEAST_U, MOST_U = 5, 200  # u is followed at least this far to a bound, at most this far from it
CLIMB_U, STEPS_ACROSS = 130, 50  # how far a climb may go, and in no fewer than how many steps
WIDEST_U = 2  # a greater sd is that of a plateau, which the tails will find
LEAST_INFORMATION = 1e-3  # keeps a step finite on such a plateau
INWARD = (1e-6, 1e-3)  # shares of the way to the start, from a maximum at the model's edge


class Coordinate:
    """The logit between two bounds, the log of the distance from one, or else a plain shift.

    u = 0 at `anchor`, and values are reckoned from there, so that 1e7 ± 0.1 keeps its digits.
    """

    def __init__(self, target: Target, index: int, anchor: float) -> None:
        self._target, self._index, self.anchor = target, index, anchor
        self.bounds = float(target.low[index]), float(target.high[index])
        self._gaps = anchor - self.bounds[0], self.bounds[1] - anchor
        self._a, self._b = 1 / self._gaps[0], 1 / self._gaps[1]
        self.bounded = self._a + self._b > 0
        # Nearer a bound than this, floats cannot tell the value from the bound.
        self._resolved = [
            sign
            * max(
                self._nearer(side, gap / max(RESOLVED * abs(bound), RESOLVED_GAP * gap)) * sign,
                LEAST_U,
            )
            if math.isfinite(bound)
            else sign * (MOST_U if self.bounded else math.inf)
            for side, (sign, bound, gap) in enumerate(
                zip((-1, 1), self.bounds, self._gaps, strict=True)
            )
        ]

    def place(self, u: Array) -> tuple[Array, Array]:
        """The parameter's value and log(d value / d u)."""
        if not self.bounded:
            return self.anchor + u, np.zeros_like(u)
        held = np.minimum(np.maximum(u, self._resolved[0]), self._resolved[1])
        value, log_slope = self._between(held) if self._b else self._above(held)
        if (beyond := u - held).any():
            log_slope += beyond * np.where(beyond < 0, self._powers[0], -self._powers[1])
        return value, log_slope

    def _above(self, u: Array) -> tuple[Array, Array]:
        """With a lower bound alone, the usual case, which takes half the operations."""
        gap = self._gaps[0]
        near, far = self.bounds[0] + gap * np.exp(u), self.anchor + gap * np.expm1(u)
        return np.where(u < -math.log(2), near, far), u + math.log(gap)

    def _between(self, u: Array) -> tuple[Array, Array]:
        """Each value is reckoned from the nearest of the anchor and the bounds."""
        growth = np.exp(u)
        share = 1 / (self._a + self._b * growth)
        offset = np.expm1(u) * share
        value, span = self.anchor + offset, (self._a + self._b) * share
        if self._a:
            distance = self._gaps[0] * growth * span
            value = np.where(distance < -offset, self.bounds[0] + distance, value)
        distance = self._gaps[1] * span
        return np.where(distance < offset, self.bounds[1] - distance, value), u + np.log(
            span * share
        )

    def locate(self, value: Array) -> Array:
        offset = value - self.anchor
        if not self.bounded:
            return offset
        above = _log_ratio(offset * self._a, (value - self.bounds[0]) * self._a) if self._a else 0.0
        below = (
            _log_ratio(-offset * self._b, (self.bounds[1] - value) * self._b) if self._b else 0.0
        )
        return np.asarray(above - below)

    def bend(self, u: Array) -> Array:
        """The derivative of the log slope."""
        if not self.bounded:
            return np.zeros_like(u)
        return np.asarray(1 - 2 / (1 + self._a / self._b * np.exp(-u))) if self._b else u * 0 + 1

    def reach(self, side: int, factor: float, scale: float) -> float:
        """The u that is `factor` widths out, or `factor` times nearer the bound on that side."""
        sign, gap, bound = 2 * side - 1, self._gaps[side], self.bounds[side]
        if not self.bounded:
            return sign * factor * scale
        if math.isinf(gap):
            return sign * math.log1p(factor * scale)
        # Across the decades down to a bound such as 1e-14, a prior 1/x only looks like a pole.
        return self._nearer(side, factor * (max(gap / abs(bound), 1) if bound else 1))

    def _nearer(self, side: int, factor: float) -> float:
        gap, other_gap = self._gaps[side], self._gaps[1 - side]
        return (2 * side - 1) * (math.log(factor) + math.log1p(gap / other_gap))

    @cached_property
    def _powers(self) -> list[float]:
        """Past the last resolved value, the prior's mass goes as this power of the distance."""
        if self._target.priors[self._index] is ZERO:
            return [1.0, 1.0]
        powers = []
        for edge, inward, bound in zip(self._resolved, (7, -7), self.bounds, strict=True):
            values = self.place(np.array([edge, edge + inward]))[0]
            prior = np.diff(self._target.log_prior(self._index, values) + np.zeros(2))
            powers.append(float(np.nan_to_num(1 + prior / np.diff(np.log(abs(values - bound))))[0]))
        return powers


def _log_ratio(excess: Array, ratio: Array) -> Array:
    """From the ratio less 1, or from the ratio itself, whichever has the digits."""
    return np.where(excess > -0.5, np.log1p(excess), np.log(ratio))


@dataclass(frozen=True)
class Centre:
    """A maximum of the density in u, with its covariance there."""

    u: Array
    covariance: Array
    conditional_sd: Array
    log_density: float

    @cached_property
    def sd(self) -> Array:
        return np.sqrt(self.covariance.diagonal())

    @cached_property
    def log_mass(self) -> float:
        """Laplace's estimate, less a constant."""
        sizes = np.linalg.eigvalsh(self.covariance / self.sd / self.sd[:, None])
        return float(self.log_density + np.log(self.sd * np.maximum(sizes, 1e-15) ** 0.5).sum())


class Space:
    """The posterior as a density in u."""

    def __init__(self, target: Target, anchor: Array) -> None:
        self.target = target
        self.coordinates = [Coordinate(target, i, float(a)) for i, a in enumerate(anchor)]
        self.bounded = np.array([coordinate.bounded for coordinate in self.coordinates])
        self._fallback_sd = np.where(self.bounded | (anchor == 0), 1, np.abs(anchor))

    def place(self, u: Sequence[Array]) -> tuple[list[Array], list[Array]]:
        """The values, and each one's own share of the log density: its prior and its slope."""
        values, shares = [], []
        for index, (coordinate, each) in enumerate(zip(self.coordinates, u, strict=True)):
            value, log_slope = coordinate.place(each)
            values.append(value)
            shares.append(log_slope + self.target.log_prior(index, value))
        return values, shares

    def log_density(self, u: Sequence[Array]) -> Array:
        values, shares = self.place(u)
        return np.fmax(sum(shares, self.target.coupled(values)), -np.inf)

    def values(self, u: Array) -> list[Array]:
        """u: (n, d)"""
        return [c.place(each)[0] for c, each in zip(self.coordinates, u.T, strict=True)]

    def locate(self, points: Array) -> Array:
        return np.array([c.locate(v) for c, v in zip(self.coordinates, points.T, strict=True)]).T

    def expand(self, u: Array) -> Expansion:
        value, log_slope, bend = np.empty((3, *u.shape))
        for index, coordinate in enumerate(self.coordinates):
            value[:, index], log_slope[:, index] = coordinate.place(u[:, index])
            bend[:, index] = coordinate.bend(u[:, index])
        state, slope = self.target.expand(value), np.exp(log_slope)
        state.value += log_slope.sum(axis=1)
        state.gradient *= slope
        extra = state.gradient * bend + (bend * bend - 1) / 2 * self.bounded
        state.gradient += bend
        outer, identity = slope[:, None] * slope[..., None], np.eye(u.shape[1])
        state.hessian[:] = state.hessian * outer + identity * extra[:, None]
        state.fisher[:] = (
            state.fisher * outer
            + identity * (np.abs(extra) + LEAST_INFORMATION * self.bounded)[:, None]
        )
        return state

    def climb(
        self, u: Array, movable: np.ndarray | bool = True, tolerance: float = 0.1
    ) -> tuple[Array, Expansion]:
        limit = np.where(self.bounded, CLIMB_U, np.inf)
        return ascend(
            self.expand,
            u,
            (-limit, limit),
            movable=movable,
            longest_step=limit / STEPS_ACROSS,
            tolerance=tolerance,
            steps=CLIMB_STEPS,
        )

    def centre(self, u: Array, state: Expansion, row: int) -> Centre:
        precision = -state.hessian[row]
        covariance, conditional = inverse(precision), precision.diagonal() ** -0.5
        if covariance is None or abs(state.gradient[row] @ covariance @ state.gradient[row]) > 1:
            # A flat top, a cusp or an edge: the curvature is a guide only if the fall bears it out.
            measured, conditional = self._half_widths(u[row]), state.fisher[row].diagonal() ** -0.5
            borne_out = np.abs(np.log(conditional / measured)) < BORNE_OUT
            conditional = np.where(borne_out, conditional, measured)
            covariance = inverse(state.fisher[row]) if borne_out.all() else None
        if covariance is None:
            covariance = np.diag(conditional**2)
        shrink = np.where(self.bounded, np.minimum(WIDEST_U * covariance.diagonal() ** -0.5, 1), 1)
        conditional = np.minimum(conditional, np.where(self.bounded, WIDEST_U, np.inf))
        covariance = covariance * shrink * shrink[:, None]
        return Centre(u[row], covariance, conditional, float(state.value[row]))

    def _half_widths(self, u: Array) -> Array:
        """Along each axis, how far the log density stays within 1 of its value at `u`."""
        widths, distances = self._fallback_sd.copy(), 10.0 ** np.arange(-45, 45, 0.5)
        for k, direction in enumerate(np.eye(u.size)):
            steps = np.concatenate([[0], distances, -distances])
            density = self.log_density(list((u + steps[:, None] * direction).T))
            fallen = (density[1:] < density[0] - 1).reshape(2, -1)
            if (first := fallen.argmax(axis=1).max()) > 0:
                widths[k] = distances[first - 1]
        return widths


def settle(found: Maxima, covariance: Array | None) -> tuple[Space, list[Centre]]:
    """Coordinates for the posterior, and where its mass gathers in them, best first.

    The `covariance` at the first mode saves steps.
    """
    target, modes = found.target, found.points
    inner = np.array([off_bounds(target, mode) for mode in modes])
    space = Space(target, inner[0])
    if found.is_thin:
        return space, _unclimbed(space, found.solver, inner)
    starts = space.locate(inner) if len(inner) > 1 else np.zeros_like(inner)
    if covariance is not None and (inner[0] == modes[0]).all():
        # The slope of the coordinates pulls the top away from a bound: by this much, for a
        # Gaussian near one.
        below, above = 1 / (inner[0] - target.low), 1 / (target.high - inner[0])
        pull = np.clip((below + above) * (covariance @ (below - above)), -2, 2)
        starts[0] = np.sign(pull) * np.log(0.5 + np.sqrt(0.25 + np.abs(pull)))
    centres = centres_from(space, starts)
    # A maximum at the edge of where the model is defined is first left for the inside.
    for share in (*INWARD, None):
        if abs(centres[0].log_density) < LARGEST_LOG and all((c.sd > 0).all() for c in centres):
            return space, centres
        if share is not None:
            centres = centres_from(space, space.locate(inner + share * (target.start - inner)))
    raise InputError(TOO_SHARP, "model")


def _unclimbed(space: Space, solver: Target, points: Array) -> list[Centre]:
    """On a ridge too thin to climb in u, or to hold in a matrix. The correlations are left out."""
    centres, us = [], space.locate(points)
    conditional = space.target.expand(points).fisher.diagonal(axis1=1, axis2=2) ** -0.5
    for u, fisher, least in zip(us, solver.expand(points).fisher, conditional, strict=True):
        slopes = np.exp([c.place(each)[1] for c, each in zip(space.coordinates, u, strict=True)])
        covariance = inverse(fisher * (1 + 1e-13 * np.eye(u.size)))
        basis = np.eye(u.size) if solver.basis is None else solver.basis
        sd = least if covariance is None else np.sqrt((basis @ covariance @ basis.T).diagonal())
        sd, least = (
            np.fmin(a / slopes, np.where(space.bounded, WIDEST_U, 1e30)) for a in (sd, least)
        )
        height = float(space.log_density(list(u[:, None]))[0])
        centres.append(Centre(u, np.diag(sd**2), least, height))
    return centres


def centres_from(space: Space, starts: Array) -> list[Centre]:
    """The distinct maxima that `starts` climb to, best first."""
    u, state = space.climb(starts)
    centres: list[Centre] = []
    for row in np.argsort(-state.value).tolist():
        if centres and not state.value[row] > centres[0].log_density - NEGLIGIBLE:
            break
        if all((np.abs(u[row] - centre.u) > centre.sd).any() for centre in centres):
            centres.append(space.centre(u, state, row))
    return centres
