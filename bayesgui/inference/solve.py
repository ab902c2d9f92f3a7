"""From a project to its result."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bayesgui.inference.coordinates import Centre, Space, settle
from bayesgui.inference.derived import derived_distribution
from bayesgui.inference.distribution import Distribution
from bayesgui.inference.marginal import marginal
from bayesgui.inference.mesh import Mesh
from bayesgui.inference.peak import Peak, describe_peak
from bayesgui.inference.posterior import Expansion, Posterior
from bayesgui.inference.quadrature import Demand, integrate, smallest_tail
from bayesgui.inference.result import Doubt, Result
from bayesgui.inference.search import find_modes
from bayesgui.inference.tails import NEAR_CUT, End, Tails, describe_end, improper
from bayesgui.model.errors import InputError, blame
from bayesgui.model.expression import Array
from bayesgui.model.problem import BIN_ORDER, formulate
from bayesgui.model.project import Project

MAX_FREE = 3


@np.errstate(all="ignore")
def solve(project: Project, *, peak_only: bool = False, wanted: Sequence[str] = ()) -> Result:
    """Raises InputError for a bad project, and ImproperPosteriorError where there is no answer.

    `peak_only` stops at the maximum and its error bars, whether or not the posterior is proper.
    `wanted` limits the marginals to those named.
    """
    posterior, modes, state = _maximise(project)
    for _ in range(3):
        peak = describe_peak(posterior, modes[0], state)
        doubts = tuple(_peak_doubts(posterior, peak))
        if peak_only:
            return Result("peak", posterior, peak, doubts)
        if len(posterior.names) > MAX_FREE:
            raise InputError(f"at most {MAX_FREE} can be free. Fix one.", "parameters")
        space, centres = settle(posterior, modes)
        tails = Tails(space, centres[0])
        tails.refuse_if_plainly_improper()
        result = _by_quadrature(space, centres, tails, peak, doubts, wanted)
        # The mesh sees more than the search did. If it found higher ground, start again there.
        heaviest = _heaviest_node(space, result.meshes[0])
        if not posterior.log_density(heaviest)[0] > peak.log_density + 0.01:
            break
        modes, state = find_modes(posterior, np.concatenate([modes, heaviest]))
    return result


def _heaviest_node(space: Space, mesh: Mesh) -> Array:
    place = np.unravel_index(mesh.mass.argmax(), mesh.mass.shape)
    u = [np.array([each[tuple(np.remainder(place, each.shape))]]) for each in mesh.u]
    return np.array([c.place(each)[0] for c, each in zip(space.coordinates, u, strict=True)]).T


def _maximise(project: Project) -> tuple[Posterior, Array, Expansion]:
    posterior = Posterior(formulate(project))
    if not posterior.names:
        raise InputError("every parameter is fixed. Free at least one.", "parameters")
    modes, state = find_modes(posterior)
    order = BIN_ORDER
    while project.model.integrate and order < 1000:
        # A line narrower than a bin needs more nodes in each.
        order *= 4
        finer = Posterior(formulate(project, order))
        change = finer.expand(modes[:1]).gradient - state.gradient[:1]
        if (change[0] ** 2 <= 1e-8 * state.fisher[0].diagonal()).all():
            break
        posterior = finer
        modes, state = find_modes(posterior)
    return posterior, modes, state


def _by_quadrature(
    space: Space,
    centres: list[Centre],
    tails: Tails,
    peak: Peak,
    doubts: tuple[Doubt, ...],
    wanted: Sequence[str],
) -> Result:
    posterior, problem = space.posterior, space.posterior.problem
    level = problem.project.report.level
    middle, _ = space.place(list(centres[0].u[:, None]))
    outer, _ = space.place(list((centres[0].u + centres[0].sd)[:, None]))
    moments = [
        tails.moments((far - mid) / (out - mid))
        for far, mid, out in zip(tails.values, middle, outer, strict=True)
    ]
    derived = {n: f for n, f in problem.formulas.derived.items() if not wanted or n in wanted}
    depth = 1e-12 if derived else 5e-5 if min(moments) == 2 else 5e-6
    demand = Demand(smallest_tail(level), moments, depth, tails.heavy_ends())
    integral = integrate(space, centres, demand)
    for k, side in integral.open_ends:
        moments[k] = moments[k] if math.isfinite(space.coordinates[k].bounds[side]) else 0
    marginals = {
        name: marginal(integral.mesh_for(k), k, space.coordinates[k], moments[k], demand.tail)
        for k, name in enumerate(posterior.names)
        if not wanted or name in wanted or integral.open_ends or demand.heavy_ends
    }
    faint = tails.faint_divergence()
    for end in sorted(integral.open_ends | demand.heavy_ends):
        if _depends_on_cut(space, centres[0], end, marginals[posterior.names[end[0]]], level):
            raise improper(space, end)
        faint = faint or end
    doubts += tuple(_mass_doubts(space, marginals, faint))
    if integral.error > 10:
        text = "The posterior has finer detail than could be resolved, so these numbers are rough."
        doubts += (Doubt("not-converged", text),)
    for name, formula in derived.items():
        with blame(f"derived.{name}"):
            mesh = integral.meshes[0]
            marginals[name] = derived_distribution(formula, space, mesh, tails, demand.tail)
    meshes = tuple(integral.meshes)
    return Result("quadrature", posterior, peak, doubts, marginals, None, space, meshes)


def _depends_on_cut(
    space: Space, centre: Centre, end: End, distribution: Distribution, level: float
) -> bool:
    """The rule for refusal: a cut a million times further out moves a quantile by 0.001 width."""
    k, side = end
    coordinate = space.coordinates[k]
    cut = coordinate.place(centre.u[k : k + 1] + coordinate.reach(side, NEAR_CUT, centre.sd[k]))[0]
    below = float(np.interp(cut[0], distribution.x, distribution.cumulative))
    wanted = np.array([0.1587, 0.8413, (1 - level) / 2, 1 - level, 0.5, level, (1 + level) / 2])
    near, far = (
        np.interp(probabilities, distribution.cumulative, distribution.x)
        for probabilities in (wanted * below if side else below + wanted * (1 - below), wanted)
    )
    return bool(np.abs(far - near).max() > 0.001 * (near[1] - near[0]) / 2)


def _peak_doubts(posterior: Posterior, peak: Peak) -> Iterator[Doubt]:
    for name in peak.on_bound:
        value = peak.point[peak.names.index(name)]
        yield Doubt(
            "on-boundary",
            f"The maximum lies on the bound {name} = {value:g}, where ± σ has no meaning.",
        )
    jeffreys = [v.name for v in posterior.problem.variables if v.prior.kind == "jeffreys"]
    if jeffreys and len(peak.names) > 1:
        yield Doubt(
            "jeffreys-convention",
            f"With several free parameters, Jeffreys' prior for {' and '.join(jeffreys)} is a "
            "convention: the root of its own Fisher information.",
        )


def _mass_doubts(
    space: Space, marginals: dict[str, Distribution], faint: End | None
) -> Iterator[Doubt]:
    if several := [name for name, each in marginals.items() if len(each.modes) > 1]:
        yield Doubt(
            "several-modes",
            f"The posterior for {' and '.join(several)} has several modes, "
            "which no single estimate and error bar can describe.",
        )
    if faint:
        yield Doubt(
            "improper-tail",
            f"Strictly the posterior cannot be normalised: a faint tail goes on as "
            f"{describe_end(space, faint)}. It is too faint to move these intervals.",
        )
