"""Where the first search begins: each shape is scanned once, with the linear parameters solved."""

import numpy as np

from bayesgui.inference.linear import Linear
from bayesgui.inference.search.ascent import ascend
from bayesgui.inference.search.maxima import off_bounds
from bayesgui.inference.search.resolution import has_digits
from bayesgui.inference.search.scans import scan
from bayesgui.inference.search.scatter import guesses
from bayesgui.inference.summaries.undefined import why_undefined
from bayesgui.inference.target import Target
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array
from bayesgui.model.formula.roles import role_of

RESCUE = 4096  # random points, where the data are impossible at the start
FIRST_FIT_STEPS = 8  # for the linear parameters alone, before the first scan
SCAN_OPERATIONS = 1e6  # of each scan


def first_starts(target: Target) -> Array:
    structure, start = target.structure, target.start[None]
    if not np.isfinite(target.log_density(start)[0]):
        start = possible_start(target)
    if not (structure.curved or structure.waves):
        return start
    linear, point, problem = Linear(target), start, target.problem
    places = [
        k for k in structure.shapes if role_of(target.names[k], problem.formula) == "position"
    ]
    if problem.data.x.size and places:
        # A line outside the data says nothing about its width.
        among = start.copy()
        among[0, places] = np.median(problem.data.x)
        among = np.clip(among, *target.inside)
        outside = (start < problem.data.x.min()) | (start > problem.data.x.max())
        among = np.where(outside, among, start)
        point = among if np.isfinite(target.log_density(among)[0]) else start
    if not structure.gaussian and structure.linear:
        movable = np.isin(range(start.size), structure.linear + structure.levels)
        point = ascend(
            target.expand, point, target.inside, movable=movable, tolerance=1, steps=FIRST_FIT_STEPS
        )[0]
    point, height = linear.fitted(point, steps=1)
    given = any(target.problem.project.parameter(n).start is not None for n in target.names)
    found = [start, linear.fitted(start, steps=1)[0]] if given else []
    for index in structure.curved:
        line = scan(linear, off_bounds(target, point[0]), index, SCAN_OPERATIONS)
        top, reached = linear.fitted(line.at(np.array([line.heights.argmax()])))
        if reached > height and has_digits(target, top)[0]:
            point, height = top, reached
    return np.concatenate([point, *found])


def possible_start(target: Target) -> Array:
    points = guesses(target, target.start, RESCUE, np.random.default_rng(0))
    if not np.isfinite(density := target.log_density(points)).any():
        raise InputError(
            why_undefined(target)
            or f"no values of {', '.join(target.names)} were found at which the data are "
            "possible. Check that the expected value and the width can be positive at every "
            "point, and the bounds and priors; or give a start.",
            "model.expected",
        )
    return points[[density.argmax()]]
