"""The answer for up to three free parameters."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from bayesgui.inference.coordinates import Centre, Space
from bayesgui.inference.quadrature.demand import Demand, smallest_tail
from bayesgui.inference.quadrature.integral import integrate
from bayesgui.inference.result import Result
from bayesgui.inference.summaries.distribution import ONE_SIGMA, Distribution
from bayesgui.inference.summaries.doubts import NOT_RESOLVED, mass_doubts
from bayesgui.inference.tails import NEAR_CUT, End, Tails, improper
from bayesgui.model.errors import blame
from bayesgui.model.formula.expression import Array

# The mass that a mesh may leave out, relative to the smallest tail that is quoted. A formula can
# magnify a far tail, and a heavy tail has more beyond the mesh's end.
DEPTH, HEAVY_DEPTH, DERIVED_DEPTH = 5e-5, 5e-6, 1e-12
SHIFT = 0.001  # of the width: a quantile that the cut moves by more is refused


def by_quadrature(
    start: Result,
    space: Space,
    centres: list[Centre],
    tails: Tails,
    wanted: list[str],
    landmarks: Mapping[int, Array] = MappingProxyType({}),
) -> Iterator[Result]:
    """`landmarks` are, for a parameter with many humps, sorted values that trace them all."""
    names, level = space.target.names, start.project.report.level
    moments = tails.parameter_moments()
    derived = {n: f for n, f in space.target.problem.derived.items() if n in wanted}
    depth = DERIVED_DEPTH if derived else DEPTH if min(moments) == 2 else HEAVY_DEPTH
    demand = Demand(smallest_tail(level), moments, depth, tails.heavy_ends())
    integral = integrate(space, centres, demand, landmarks)
    for k, side in integral.open_ends:
        moments[k] = moments[k] if math.isfinite(space.coordinates[k].bounds[side]) else 0
    suspects = sorted(integral.open_ends | demand.heavy_ends)
    marginals = {
        name: integral.marginal(k, moments[k], demand.tail)
        for k, name in enumerate(names)
        if name in wanted or suspects
    }
    for end in suspects:
        if _depends_on_cut(space, centres[0], end, marginals[names[end[0]]], level):
            raise improper(space, end)
    faint = tails.faint_divergence() or next(iter(suspects), None)
    doubts = [*mass_doubts(start, space, marginals, faint)]
    for name, formula in derived.items():
        with blame(f"derived.{name}"):
            marginals[name] = integral.derived(formula, tails, demand.tail)
    yield replace(
        start,
        method="quadrature",
        doubts=(*doubts, *[NOT_RESOLVED] * (not integral.converged)),
        marginals=marginals,
        log_mass=integral.log_total,
        posterior=integral,
    )


def _depends_on_cut(
    space: Space, centre: Centre, end: End, distribution: Distribution, level: float
) -> bool:
    """The rule for refusal: a cut a million times further out moves a quantile by 0.001 width."""
    k, side = end
    coordinate = space.coordinates[k]
    cut = coordinate.place(centre.u[k : k + 1] + coordinate.reach(side, NEAR_CUT, centre.sd[k]))[0]
    below = float(np.interp(cut[0], distribution.x, distribution.cumulative))
    wanted = np.array([*ONE_SIGMA, (1 - level) / 2, 1 - level, 0.5, level, (1 + level) / 2])
    near, far = (
        np.interp(probabilities, distribution.cumulative, distribution.x)
        for probabilities in (wanted * below if side else below + wanted * (1 - below), wanted)
    )
    return bool(np.abs(far - near).max() > SHIFT * (near[1] - near[0]) / 2)
