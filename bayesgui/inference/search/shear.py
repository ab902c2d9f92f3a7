"""Linear terms that are nearly alike, as 1, x and x² are where x is far from zero.

Their curvature loses twice the digits that their slopes do. So each is paired with the combination
of the later ones that cancels the most of it, and derivatives are taken along those directions.
"""

import numpy as np

from bayesgui.inference.search.ascent import ascend
from bayesgui.inference.target import Expansion, Target
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array, derivative

ALIKE = 1e-10  # a smaller eigenvalue of the scaled Fisher matrix is not to be relied on
# What is left of a term beside the others: plenty, the least that keeps three digits, and rounding.
DISTINCT, RESOLVED, NOTHING = 1e-4, 1e-13, 2e-15
OFF_ZERO = 3  # times its range: x nearer zero than this is not to blame


def shear_for(target: Target, point: Array, fisher: Array) -> Array | None:
    """(d, d), with a direction in each column. None if none is needed, or none would help."""
    problem, linear = target.problem, list(target.structure.linear)
    x, scale = problem.data.x, fisher.diagonal() ** -0.5
    # No eigenvalue of a correlation matrix is much below its determinant.
    if (
        not 1 < len(linear) <= x.size
        or np.linalg.det(scaled := fisher * scale * scale[:, None]) > 3 * ALIKE
    ):
        return None
    block = scaled[np.ix_(linear, linear)]
    if not (np.isfinite(block).all() and np.linalg.eigvalsh(block)[0] < ALIKE):
        return None
    blocks = []
    for term in problem.terms:
        slopes = [term.shared(derivative(term.mean, target.names[k])) for k in linear]
        blocks.append([a + 0 * term.data.x for a in target.program(slopes)(*point[:, None])])
    jacobian = np.nan_to_num(np.concatenate(blocks, axis=1)).T[:, ::-1]
    sizes = np.linalg.norm(jacobian, axis=0)
    triangle = np.linalg.qr(jacobian / np.where(sizes > 0, sizes, 1)).R
    if (left := np.abs(triangle.diagonal()).min()) < RESOLVED:
        if left > NOTHING and abs(x.mean()) > OFF_ZERO * np.ptp(x) > 0:
            raise _too_far_from_zero(x)
        return None
    if left > DISTINCT:
        return None  # one datum swamps the rest, as a bin does whose mean is all but zero
    undone = np.linalg.inv(triangle / triangle.diagonal()[:, None]) * sizes / sizes[:, None]
    basis = np.eye(point.size)
    basis[np.ix_(linear, linear)] = np.tril(undone[::-1, ::-1], -1) + np.eye(len(linear))
    return basis


def ascend_sheared(target: Target, starts: Array) -> tuple[Array, Expansion]:
    """For a target with a `basis`. Bounds on the sheared parameters are walls, not guides."""
    basis = target.basis
    assert basis is not None
    off = basis != np.eye(len(basis))
    sheared, (low, high) = off.any(axis=0) | off.any(axis=1), target.inside
    bounds = np.where(sheared, -np.inf, low), np.where(sheared, np.inf, high)
    origin = np.where(sheared, starts[0], 0)

    def expand(steps: Array) -> Expansion:
        state = target.expand(points := origin + steps @ basis.T)
        state.value[((points < low) | (points > high)).any(axis=1)] = -np.inf
        return state

    steps, state = ascend(
        expand, np.linalg.solve(basis, (starts - origin).T).T.astype(float), bounds
    )
    return origin + steps @ basis.T, state


def _too_far_from_zero(x: Array) -> InputError:
    middle = float(round(x.mean(), -int(np.floor(np.log10(np.ptp(x))))))
    return InputError(
        "x is so far from zero, for its range, that rounding hides the differences between "
        f"the terms. Write (x {'-' if middle > 0 else '+'} {abs(middle):.15g}) in place of x.",
        "model.expected",
    )
