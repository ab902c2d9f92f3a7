"""Climbing to local maxima from many starts at once.

Levenberg and Marquardt's damping, on Fisher scoring far from the top and Newton's step near it:
Marquardt, J. Soc. Indust. Appl. Math. 11, 431 (1963). Every gain is in log density.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayesgui.inference.target import Expansion
from bayesgui.model.formula.expression import Array

NEAR = 4  # the gain still expected, under which Newton's step takes over
PRECISE = 1e-4  # a tolerance under this is met only by Newton's step, not by scoring
SLOPE_BRAKE = 0.01  # of the slope squared: limits the step along a direction with no curvature
STEEPEST, FLATTEST = 1e9, 1e-15  # bounds on the scaled curvature, so that it can be inverted
AT_TOP, ROUNDING = 1e-6, 1e-9  # under this gain, this relative fall does not veto a step
EASING, FIRMING = 5, 4  # factors on the damping after a step that rose, and one that fell
HEAVY, HEAVY_FIRMING = 1e3, 100  # damping above this grows faster, to give up sooner
STUCK = 1e13  # the damping at which a climb gives up
SHORTER, LEAST_STRIDE = 0.4, 0.02  # a step that lands where the data are impossible

JOINED = 2  # this near the leader, in value and in squared sd, a climb is on the same summit
PLACED = 250  # this far behind the leader, a climb stays in the race whatever it expects
# A climb is credited with these multiples of the gain that it expects: in its first steps, and
# after them. While it expects over CLIMBING, it also has GRACE shared over its steps so far.
FIRST_STEPS, FIRST_CREDIT, CREDIT = 3, 1e3, 10
CLIMBING, GRACE = 0.1, 1e3


class _Quadratic(NamedTuple):
    """The log density about each of P points, scaled to unit curvature and on its own axes."""

    scale: Array  # (P, d), and 0 for a parameter that is held
    axes: Array  # (P, d, d)
    curvature: Array  # (P, d), along the axes
    slope: Array  # (P, d), along the axes
    gain: Array  # (P,), the rise of an undamped step to first order


def ascend(
    expand: Callable[[Array], Expansion],
    starts: Array,
    bounds: tuple[Array, Array],
    *,
    movable: np.ndarray | bool = True,
    longest_step: Array | None = None,
    tolerance: float = 1e-11,
    steps: int = 400,
    race: bool = False,
    refit: Callable[[Array], Array] | None = None,
) -> tuple[Array, Expansion]:
    """starts: (P, d). Each stops when it expects to gain under `tolerance` in log density.

    In a `race`, a start that is beaten also drops out, with the value -inf. `refit` improves
    each point that is tried far from a top, which keeps a long step in its valley.
    """
    low, high = bounds
    points = np.minimum(np.maximum(starts, low), high)
    state = expand(points)
    rows = np.flatnonzero(np.isfinite(state.value))
    damping, stride = np.zeros(rows.size), np.ones(rows.size)
    near, walled = np.zeros(rows.size, dtype=bool), np.zeros(rows.size, dtype=bool)
    any_walled: bool | np.bool = False
    movable, identity = np.broadcast_to(movable, points.shape), np.eye(points.shape[1])
    for count in range(steps if rows.size else 0):
        here, now = points[rows], state[rows]
        has_room = np.where(now.gradient < 0, here > low, here < high)
        local = _quadratic(now, near & ~walled, movable[rows] & has_room, identity)
        least = np.where(walled, max(tolerance, AT_TOP), tolerance) if any_walled else tolerance
        going = ((local.gain > least) | (~near & (tolerance < PRECISE))) & (damping < STUCK)
        if race and len(points) > 1:
            out = _beaten(points, state, rows, local.gain, count)
            state.value[rows[out]], going = -np.inf, going & ~out
        if not going.any():
            break
        if not going.all():
            rows, here, near, walled = rows[going], here[going], near[going], walled[going]
            damping, stride = damping[going], stride[going]
            local = _Quadratic(*(each[going] for each in local))
        trial = _trial(here, local, damping, stride, bounds, longest_step)
        if refit and (far := (local.gain > NEAR) | (damping > 0) & (local.gain > CLIMBING)).any():
            trial[far] = np.where(np.isnan(better := refit(trial[far])), trial[far], better)
        new, value = expand(trial), state.value[rows]
        slack = (local.gain < AT_TOP) * (damping == 0) * ROUNDING * (1 + np.abs(value))
        taken = new.value > value - slack
        points[rows[taken]], state.packed[rows[taken]] = trial[taken], new.packed[taken]
        # A top can lie against a wall, where an empty bin's mean is zero. Newton's step is blind
        # to that and damping stalls on it, but shortened steps of scoring slide along it.
        if taken.all() and not any_walled:
            damping = damping / EASING
        else:
            hit = near & (new.value == -np.inf) & (stride > LEAST_STRIDE)
            walled, any_walled = walled | hit, any_walled or hit.any()
            stride = np.where(hit, stride * SHORTER, np.minimum(stride * (1 + taken), 1))
            damping = np.where(hit, damping, _next_damping(damping, taken, local))
        near = local.gain < NEAR
    return points, state


def _quadratic(
    state: Expansion, near: np.ndarray, movable: np.ndarray, identity: Array
) -> _Quadratic:
    gradient = state.gradient
    newton = SLOPE_BRAKE * identity * (gradient * gradient)[:, None] - state.hessian
    matrix = np.where(near[:, None, None], newton, state.fisher)
    diagonal = np.abs(matrix.diagonal(axis1=1, axis2=2))
    moving = movable & (diagonal > 0)
    scale = np.where(moving, diagonal**-0.5, 0)
    scaled = np.fmin(np.fmax(matrix * scale[:, None] * scale[..., None], -STEEPEST), STEEPEST)
    curvature, axes = np.linalg.eigh(scaled + identity * ~moving[:, None])
    curvature = np.abs(curvature) + FLATTEST
    slope = ((gradient * scale)[:, None] @ axes)[:, 0]
    return _Quadratic(scale, axes, curvature, slope, (slope * slope / curvature).sum(axis=1))


def _trial(
    points: Array,
    local: _Quadratic,
    damping: Array,
    stride: Array,
    bounds: tuple[Array, Array],
    longest: Array | None,
) -> Array:
    on_axes = local.slope * stride[:, None] / (local.curvature + damping[:, None])
    step = local.scale * (local.axes @ on_axes[..., None])[..., 0]
    if longest is not None:
        step /= np.maximum(np.abs(step / longest).max(axis=1, keepdims=True), 1)
    return np.minimum(np.maximum(points + step, bounds[0]), bounds[1])


def _next_damping(damping: Array, taken: np.ndarray, local: _Quadratic) -> Array:
    firmer = damping * np.where(damping > HEAVY, HEAVY_FIRMING, FIRMING)
    return np.where(taken, damping / EASING, np.maximum(firmer, local.curvature.min(axis=1)))


def _beaten(
    points: Array, state: Expansion, rows: np.ndarray, gain: Array, count: int
) -> np.ndarray:
    """Which `rows`, after `count` steps, have joined the leader or have no hope of nearing it."""
    leader = int(state.value.argmax())
    behind, gap = state.value[leader] - state.value[rows], points[rows] - points[leader]
    joined = (((gap @ state.fisher[leader]) * gap).sum(axis=1) < JOINED) & (behind < JOINED)
    credit = FIRST_CREDIT if count < FIRST_STEPS else CREDIT
    hope = PLACED + gain * credit + GRACE / (1 + count) * (gain > CLIMBING)
    return np.asarray((rows != leader) & (joined | (behind > hope)))
