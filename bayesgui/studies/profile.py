"""The profile likelihood: at each value of one quantity, the best that the rest can do."""

from dataclasses import replace

import numpy as np

from bayesgui.inference.result import Result
from bayesgui.inference.search.ascent import ascend
from bayesgui.inference.summaries.prediction import draws
from bayesgui.inference.target import Expansion, Target
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import ZERO, Array, derivative, symbol
from bayesgui.model.priors import Prior

MOST_PROFILED = 30  # parameters, since each step needs every second derivative


def has_profile(result: Result) -> bool:
    """A hierarchy's joint density need have no maximum."""
    return not result.target.problem.is_hierarchical and len(result.peak.names) <= MOST_PROFILED


@np.errstate(all="ignore")
def profile_likelihood(result: Result, name: str, values: Array) -> Array:
    """Scaled to a top of 1. The other parameters' named priors count as measurements of them."""
    problem, d = result.target.problem, len(result.peak.names)
    if not has_profile(result):
        most = f"at most {MOST_PROFILED} free parameters"
        raise InputError(f"the profile likelihood is for {most}, and no hierarchy.")
    variables = tuple(
        v if v.prior.family and v.name != name else replace(v, prior=Prior("flat"))
        for v in problem.variables
    )
    target = Target(replace(problem, variables=variables, jeffreys=ZERO))
    formula = problem.derived.get(name, symbol(name))
    program = target.program([formula, *(derivative(formula, each) for each in target.names)])
    stiffness = (8 / (values[1] - values[0])) ** 2

    def quantity(points: Array) -> Array:
        return np.array(np.broadcast_arrays(*program(*points.T[:d]), points[:, 0])[:-1]).T

    def expand(points: Array) -> Expansion:
        """With a last, held column for the target, and a stiff spring that pulls toward it."""
        inner, found = target.expand(points[:, :d]), np.nan_to_num(quantity(points))
        gap, slope = found[:, 0] - points[:, d], found[:, 1:]
        state = Expansion(np.zeros((len(points), 1 + (d + 1) * (2 * d + 3))), d + 1)
        spring = stiffness * slope[:, None] * slope[..., None]
        state.value[:] = inner.value - stiffness * gap**2 / 2
        state.gradient[:, :d] = inner.gradient - stiffness * gap[:, None] * slope
        state.hessian[:, :d, :d], state.fisher[:, :d, :d] = (
            inner.hessian - spring,
            inner.fisher + spring,
        )
        return state

    def climb(starts: Array) -> tuple[Array, Array]:
        """starts: (values, tries, d). Returns the best of each value's tries."""
        points = np.concatenate(
            [starts, np.broadcast_to(values[:, None, None], (*starts.shape[:2], 1))], axis=2
        )
        movable = np.arange(d + 1) < d
        if name in target.names:
            index = target.names.index(name)
            points[..., index], movable[index] = points[..., d], False
        low, high = (
            np.append(bound, sign * np.inf)
            for bound, sign in zip(target.inside, (-1, 1), strict=True)
        )
        tops, state = ascend(
            expand,
            points.reshape(-1, d + 1),
            (low, high),
            movable=movable,
            tolerance=2e-3,
            steps=40,
        )
        heights = state.value.reshape(starts.shape[:2])
        return tops.reshape(points.shape)[
            np.arange(values.size), heights.argmax(axis=1), :d
        ], heights.max(axis=1)

    pool = draws(result, 2000)
    nearest = np.argsort(
        np.abs(np.nan_to_num(quantity(pool)[:, 0], nan=np.inf) - values[:, None]), axis=1
    )
    if not any(doubt.kind == "several-modes" for doubt in result.doubts):
        heights = climb(pool[nearest[:, :1]])[1]
    else:
        # A mode of the likelihood may hold almost no posterior mass, so start all over, and let
        # each value try its neighbours' answers.
        scattered = np.random.default_rng(0).integers(len(pool), size=(values.size, 5))
        best, heights = climb(pool[np.concatenate([nearest[:, :2], scattered], axis=1)])
        for shifts in ((0, 1, -1, 4, -4), (0, 1, -1, 2, -2)):
            best, heights = climb(
                np.stack([np.roll(best, shift, axis=0) for shift in shifts], axis=1)
            )
    return np.exp(heights - float(heights.max()))
