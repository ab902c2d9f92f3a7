"""Combinations of the parameters that the data do not see, or that floats cannot resolve."""

import math
from collections.abc import Iterator

import numpy as np

from bayesgui.inference.coordinates import Space
from bayesgui.inference.result import Doubt
from bayesgui.inference.search.maxima import Maxima
from bayesgui.inference.search.peak import CUSP
from bayesgui.inference.tails import improper
from bayesgui.inference.target import Target
from bayesgui.model.formula.expression import Array
from bayesgui.model.formula.symbols import symbol_of

FLAT = 1e-13  # an eigenvalue of the scaled Fisher matrix that is lost in rounding
SURELY_FLAT = FLAT / 20  # a doubt has no second test, as a refusal has, so it asks for more
MOVED, TANGLED = 1e-6, 0.05  # a parameter's part in a flat direction: to move, and to be named
FAR = 1e6  # conditional sds along it, at which the density must not have fallen
AS_GOOD, RECURS = 10, 3  # maxima within this of the best, at values this many times apart
CURVED = 1e-3  # an eigenvalue of the scaled Hessian that no rounding or early stop explains


def refuse_flat_direction(space: Space, fisher: Array, hessian: Array) -> None:
    """A combination that the data do not see, and that no bound stops."""
    target, scale = space.target, np.nan_to_num(fisher.diagonal() ** -0.5, posinf=0)
    values, vectors = np.linalg.eigh(fisher * scale * scale[:, None])
    anchor = np.array([coordinate.anchor for coordinate in space.coordinates])
    # One bin whose mean is all but zero swamps the Fisher matrix, but leaves the Hessian alone.
    swamped = np.nan_to_num(np.sqrt(fisher.diagonal() / -hessian.diagonal()), posinf=0)
    for vector in vectors.T[values < FLAT]:
        for sign in (1, -1):
            step = sign * np.where(np.abs(vector) > MOVED, vector, 0)
            unbounded = np.isinf(np.where(step > 0, target.high, target.low)) | (step == 0)
            reach = FAR * swamped[step != 0].max(initial=1)
            here, far = target.log_density(anchor + np.array([[0], [reach]]) * step * scale)
            if (
                unbounded.all()
                and (np.abs(step * scale) > 1e-14 * np.abs(anchor)).any()
                and far > here - 0.5
            ):
                index = int(np.abs(step).argmax())
                raise improper(space, (index, int(step[index] > 0)))


def refuse_endless_turns(space: Space, maxima: Maxima | None) -> None:
    """A frequency or a phase with no bound: the best fit comes round again for ever."""
    problem, structure = space.target.problem, space.target.structure
    for index in structure.turning if problem.data.y.size else ():
        # One that also does something else has to be seen to recur.
        sizes = np.empty(0)
        if maxima:
            sizes = np.abs(maxima.points[maxima.state.value > maxima.height - AS_GOOD, index])
        if index not in structure.periodic and not (
            sizes.size > 2 and sizes.max() > RECURS * sizes.min()
        ):
            continue
        for side in (1, 0):
            unbounded = math.isinf(space.coordinates[index].bounds[side])
            if unbounded and problem.variables[index].prior.kind in ("flat", "jeffreys"):
                raise improper(space, (index, side), repeats=True)


def degeneracy_doubts(target: Target, fisher: Array, hessian: Array) -> Iterator[Doubt]:
    """Where only bounds stop such a combination."""
    information, variables = fisher.diagonal(), target.problem.variables
    # A prior can pin its parameter with no curvature at all, as an exponential does. So does a
    # range whose sd is less than the data's own error.
    stated = np.array([bool(v.prior.family) or v.prior.kind == "density" for v in variables])
    pinned = stated | ((target.high - target.low) ** 2 / 12 * information < 1)
    seen = np.flatnonzero((information > 0) & (information < CUSP) & ~pinned)
    scale = fisher.diagonal()[seen] ** -0.5
    values, vectors = np.linalg.eigh(fisher[np.ix_(seen, seen)] * scale * scale[:, None])
    tangled = seen[(np.abs(vectors[:, values < SURELY_FLAT]) > TANGLED).any(axis=1)]
    if tangled.size < 2 or not target.problem.data.y.size:
        return
    # The Fisher matrix can also be swamped, as above.
    block = -hessian[np.ix_(tangled, tangled)]
    root = np.sqrt(np.abs(block.diagonal())) + 1e-300
    if not (np.linalg.eigvalsh(block / root / root[:, None]) > CURVED).all():
        *rest, last = (symbol_of(target.names[k]) for k in tangled)
        yield Doubt(
            "unmeasured",
            f"These data measure only combinations of {', '.join(rest)} and {last}, so the bounds "
            "and priors decide each one. Fix one, or give it a measured prior.",
        )
