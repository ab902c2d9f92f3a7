"""Integration about one smooth mode: grow and refine a mesh until its sums settle."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bayesgui.inference.coordinates import Centre, Space
from bayesgui.inference.quadrature.demand import LAST_CUT, MOST_ROUNDS, UNFINISHED, Demand
from bayesgui.inference.quadrature.interpolation import interpolation_error
from bayesgui.inference.quadrature.marginal import LEAST_WIDTH
from bayesgui.inference.quadrature.mesh import Mesh, MeshAxis, aligned_mesh, ridge_mesh
from bayesgui.inference.quadrature.meshed import MeshedPosterior
from bayesgui.inference.tails import FAR_CUT, End
from bayesgui.model.formula.expression import Array

STEP = 0.5  # in widths

# A datum at a point is one operation, and takes about 5 ns.
ALIGNED_OPERATIONS, RIDGE_OPERATIONS = 1.5e8, 5e7  # the second for each parameter
FEWEST_POINTS = 5000  # are allowed however many the data, since no other method would need fewer
SERVED = 4  # nodes for each evaluation, from which the surrogate is doing its job

# The first mesh.
THIN_STEP = 0.9  # the longest step, in conditional sds
MARGIN = 1.3  # sds beyond where a Gaussian would have died away
SLOW_STRETCH, FAST_SHRINK = 2, 0.6  # of the two tails, for each unit of skew
RIDGE_STEP, RIDGE_REACH = 0.7, 7  # across a ridge, in its widths

# Its review. Errors are in units of the error aimed at.
INTERPOLATION_AIM, SUM_AIM = 1e-4, 2e-4
WORST_MISFIT = 0.15  # in log density: bounds what one node beside a jump can count for
PLAINLY_COARSE = 30  # an axis that cannot wait
CROWDING, CROWDING_FREE = 20, 7  # a node with over 40% of the mass is itself an error of 1
MOST_GROWTH = 1.5  # times its size, by which an axis grows at one end in one round
BOUND_GAP, HIDDEN = 0.01, 0.01  # widths short of a bound, and the weight of what that could hide
EMPTY = 1e-45  # the mass of a node that refining may drop
FARTHEST_BOUND = 1e6  # in widths: one further off counts as this far
INNER_CUT, BOUNDED_INNER_CUT = 1e12, 300  # in widths across a ridge
# The least fall that is a decay: per unit of u toward a bound and away from it, and as a power.
POLE_DECAY, LOG_DECAY, POWER_DECAY = 4e-4, 0.01, 1.01


def on_aligned(
    space: Space, centre: Centre, varied: Sequence[int], demand: Demand, most: int
) -> MeshedPosterior:
    """Over the `varied` parameters, with the others held at the centre, on `most` nodes or less."""
    axes = [
        _first_axis(space, centre, k, demand) if k in varied else MeshAxis(float(u), 1.0, 1.0)
        for k, u in enumerate(centre.u)
    ]
    return _refined(
        space,
        _coarsened(axes, most),
        demand,
        most,
        ALIGNED_OPERATIONS,
        partial(aligned_mesh, space),
    )


def first_size(space: Space, centre: Centre, demand: Demand) -> int:
    """The nodes that `on_aligned` would begin with."""
    return math.prod(_first_axis(space, centre, k, demand).size for k in range(len(centre.u)))


def along_ridges(space: Space, centre: Centre, demand: Demand, most: int) -> MeshedPosterior | None:
    """None as soon as one parameter's mesh fails, unless it is for an end that stays open."""
    parts = []
    for outer in range(len(centre.u)):
        axes = [MeshAxis(0.0, 1.0, RIDGE_STEP).spanning(-RIDGE_REACH, RIDGE_REACH)] * len(centre.u)
        axes[outer] = _first_axis(space, replace(centre, conditional_sd=centre.sd), outer, demand)
        build = partial(ridge_mesh, space, centre=centre, outer=outer)
        parts.append(_refined(space, axes, demand, most, RIDGE_OPERATIONS, build))
        if not parts[-1].converged and not any(part.open_ends for part in parts):
            return None
    open_ends = set().union(*(part.open_ends for part in parts))
    return MeshedPosterior(
        space, max(p.error for p in parts), open_ends, [p.meshes[0] for p in parts]
    )


def _coarsened(axes: list[MeshAxis], most: int) -> list[MeshAxis]:
    while math.prod(axis.size for axis in axes) > most:
        k, axis = max(enumerate(axes), key=lambda pair: pair[1].size)
        axes[k] = replace(axis, step=2 * axis.step, first=axis.first // 2, last=axis.last // 2 + 1)
    return axes


def _first_axis(space: Space, centre: Centre, k: int, demand: Demand) -> MeshAxis:
    coordinate, u, width = space.coordinates[k], float(centre.u[k]), float(centre.sd[k])
    # A wide spread in a log coordinate means a skewed density, with one slow tail and one fast.
    skew = min(width, 1.0) if coordinate.bounded else 0.0
    step = min(STEP / (1 + skew), THIN_STEP * centre.conditional_sd[k] / width)
    far = math.sqrt(-2 * math.log(demand.tail * demand.depth)) + MARGIN
    ends = []
    for side, sign in enumerate((-1, 1)):
        slow = math.isfinite(coordinate.bounds[side])
        reach = far * (1 + SLOW_STRETCH * skew) if slow else far / (1 + FAST_SHRINK * skew)
        heavy = abs(coordinate.reach(side, FAR_CUT, width)) if (k, side) in demand.heavy_ends else 0
        ends.append(u + sign * max(reach * width, heavy))
    return MeshAxis(u, width, float(step)).spanning(*ends)


def _refined(
    space: Space,
    axes: list[MeshAxis],
    demand: Demand,
    most: int,
    operations: float,
    build: Callable[[list[MeshAxis]], tuple[Mesh, int]],
) -> MeshedPosterior:
    lifted: set[End] = set()
    points = max(operations / space.target.cost, FEWEST_POINTS)
    for _ in range(MOST_ROUNDS):
        mesh, evaluated = build(axes)
        # Where the surrogate serves, a finer mesh costs no more evaluations.
        points -= evaluated
        room = min(
            most,
            int(points) if SERVED * evaluated > mesh.mass.size else most * (evaluated < points),
        )
        review = _Review(space, mesh, demand, [k for k, axis in enumerate(axes) if axis.size > 1])
        wider, open_ends = review.widened(axes, lifted)
        errors = review.errors()
        finer = [
            axis.halved(review.occupied(k)) if errors.get(k, 0) > 1 and axis == axes[k] else axis
            for k, axis in enumerate(wider)
        ]
        # Cut tails make a marginal rough, so refine only what is plainly too coarse meanwhile.
        if wider != axes:
            finer = [
                f if errors.get(k, 0) > PLAINLY_COARSE else wider[k] for k, f in enumerate(finer)
            ]
        if math.prod(axis.size for axis in finer) > room:
            worst = max(errors, key=errors.__getitem__)
            finer = [f if k == worst else wider[k] for k, f in enumerate(finer)]
        if finer == axes or math.prod(axis.size for axis in finer) > room:
            break
        axes = finer
    error = max(*errors.values(), UNFINISHED * (wider != axes))
    return MeshedPosterior(space, error, open_ends, [mesh])


class _Review:
    """The checks on one mesh. Each weighs an error against the tail that it lies in."""

    def __init__(self, space: Space, mesh: Mesh, demand: Demand, varied: list[int]) -> None:
        self._space, self._mesh, self._demand, self._varied = space, mesh, demand, varied
        d = mesh.mass.ndim
        # planes[i, j]: the mass summed over all axes but i and j.
        self._planes: dict[tuple[int, int], Array] = {}
        for i in varied:
            for j in (j for j in varied if j > i):
                rest = tuple(k for k in range(d) if k not in (i, j))
                self._planes[i, j] = mesh.mass.sum(axis=rest) if rest else mesh.mass
                self._planes[j, i] = self._planes[i, j].T
        self._mass = {i: plane.sum(axis=1) for (i, _), plane in self._planes.items()}
        self._mass = self._mass or {varied[0]: mesh.mass.ravel()}
        self._values: dict[int, Array] = {}
        self._log_density: dict[int, Array] = {}
        self._leverage: dict[int, Array] = {}
        self._spread: dict[int, tuple[float, float]] = {}
        for k in mesh.exact:
            mass = self._mass[k]
            values, log_slope = space.coordinates[k].place(mesh.u[k].ravel())
            self._values[k] = values
            self._log_density[k] = np.log(mass / mesh.length[k].ravel()) - log_slope
            self._leverage[k], middle, width = demand.weigh(k, values, mass, LEAST_WIDTH)
            self._spread[k] = middle, width

    def errors(self) -> dict[int, float]:
        """For each axis, the error that its spacing causes, in units of the error allowed."""
        errors = dict.fromkeys(self._varied, 0.0)
        for k in self._mesh.exact:
            mass, leverage = self._mass[k], self._leverage[k]
            # A very bad fit has a huge L, and no finer mesh can cure the rounding in that.
            rounding = 3e-16 * abs(self._mesh.log_total)
            misfit = np.clip(interpolation_error(self._log_density[k]) - rounding, 0, WORST_MISFIT)
            errors[k] = max(
                errors[k],
                float((misfit * mass) @ leverage) / INTERPOLATION_AIM,
                CROWDING * mass.max() - CROWDING_FREE,
            )
            for j in (j for j in self._varied if j != k):
                # Odd nodes against even ones is the error at twice the step. The rule converges
                # geometrically, so the error at this step is about the square of that.
                plane = self._planes[k, j]
                halves = np.abs(plane[:, ::2].sum(axis=1) - plane[:, 1::2].sum(axis=1))
                errors[j] = max(errors[j], float((halves * halves / mass) @ leverage) / SUM_AIM)
        return errors

    def occupied(self, k: int) -> slice:
        found = np.flatnonzero(self._mass[k] > EMPTY)
        return slice(max(found[0] - 3, 0), found[-1] + 4)

    def widened(self, axes: list[MeshAxis], lifted: set[End]) -> tuple[list[MeshAxis], set[End]]:
        """The axes, longer wherever mass lies at an end; and the ends that can go no further."""
        axes, open_ends = axes.copy(), set()
        for k in self._varied:
            for side, sign in enumerate((-1, 1)):
                axis, excess = axes[k], self._excess(k, side, axes[k].step)
                if excess[0] < 0:
                    continue
                end = (axis.first, axis.last)[side]
                room = sign * (self._cut(axis, (k, side), lifted) - end)
                if room <= 0 and (k, side) not in lifted and self._decays(k, side):
                    lifted.add((k, side))
                    room = sign * (self._cut(axis, (k, side), lifted) - end)
                if room <= 0:
                    open_ends.add((k, side))
                    continue
                fall = max(excess[1] - excess[0], excess[0] / (MOST_GROWTH * axis.size))
                end += sign * math.ceil(min(excess[0] / fall + 1, room))
                axes[k] = replace(axis, last=end) if side else replace(axis, first=end)
        return axes, open_ends

    def _excess(self, k: int, side: int, step: float) -> list[float]:
        """At the last node and the one before, the log of mass left out over mass allowed."""
        excess, demand = [], self._demand
        for node in (-1, -2) if side else (0, 1):
            left_out = float(self._mass[k][node]) / step
            if k in self._values:
                left_out *= max(1, demand.tail * self._leverage[k][node])
                bound, (middle, width) = self._space.coordinates[k].bounds[side], self._spread[k]
                gap = min(abs(bound - self._values[k][node]), FARTHEST_BOUND * width)
                if math.isfinite(bound) and gap > BOUND_GAP * width:
                    # The density might stay level all the way to the bound.
                    moment = (
                        demand.tail
                        * min(abs(bound - middle) / width, FARTHEST_BOUND) ** demand.moments[k]
                    )
                    level = math.exp(min(self._log_density[k][node], 700))
                    left_out = max(left_out, HIDDEN * level * gap * max(1, moment))
            excess.append(min(700, math.log(left_out / (demand.tail * demand.depth))))
        return excess

    def _cut(self, axis: MeshAxis, end: End, lifted: set[End]) -> float:
        k, side = end
        coordinate = self._space.coordinates[k]
        if k not in self._values:
            return axis.index(
                (2 * side - 1) * (BOUNDED_INNER_CUT if coordinate.bounded else INNER_CUT)
            )
        factor = FAR_CUT if end not in lifted else LAST_CUT
        if end in lifted and math.isfinite(coordinate.bounds[side]):
            return axis.index(axis.centre + (2 * side - 1) * 1e6)
        return axis.index(axis.centre + coordinate.reach(side, factor, axis.width))

    def _decays(self, k: int, side: int) -> bool:
        """Whether the mass per decade of distance falls toward this end."""
        if k not in self._values:
            return False
        last, inner = (-1, -4) if side else (0, 3)
        u, per_u = self._mesh.u[k].ravel(), self._mass[k] / self._mesh.length[k].ravel()
        fall = math.log(per_u[inner] / per_u[last])
        if self._space.coordinates[k].bounded:
            least = (
                POLE_DECAY if math.isfinite(self._space.coordinates[k].bounds[side]) else LOG_DECAY
            )
            return bool(fall > least * abs(u[last] - u[inner]))
        return fall > POWER_DECAY * abs(math.log(abs(u[last] / u[inner])))
