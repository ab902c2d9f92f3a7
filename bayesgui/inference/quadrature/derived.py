"""The distribution of a formula of the parameters, from a mesh.

The mesh is cut into short segments along the axis on which the formula changes most. Each
segment's mass is spread evenly over the values between its ends, which carries the Jacobian.
"""

import math
from collections.abc import Sequence
from itertools import compress, product

import numpy as np

from bayesgui.inference.coordinates import Space
from bayesgui.inference.quadrature.interpolation import refine
from bayesgui.inference.quadrature.marginal import mean_and_sd
from bayesgui.inference.quadrature.mesh import Mesh
from bayesgui.inference.quadrature.panel_segments import by_blocks, panel_segments, table_by_mass
from bayesgui.inference.summaries.distribution import (
    CORE,
    EVEN_WIDTHS,
    Distribution,
    finest_width,
    subdivided,
)
from bayesgui.inference.tails import Tails
from bayesgui.model.blocks import LARGEST, SMALLEST
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array, Node, names_in, walk
from bayesgui.model.formula.program import evaluate

SEGMENTS, ROUGH_FACTOR = 60_000, 60  # aimed at, and times more where the formula is rough
PER_CELL = (4, 400)  # the fewest and the most segments in a cell of the mesh
BINS, BINNED_SPAN, MOST_SPANS = 6000, 4, 20  # so many bins for each such span of asinh
LINE_SMOOTHING, SMOOTHING, ROUGH_SMOOTHING = 0.003, 0.02, 0.12  # a kernel's reach, in asinh
NUDGE = 1e-9  # of a cell: keeps a node from sitting exactly on a 0/0
SLIGHT_LINE, SLIGHT_SEGMENT = 1e-5, 1e-9  # bound the mass dropped, beside the smallest tail
CROSSING, UNDEFINED = 1e-7, 1e-6  # the mass that counts: past a divisor's zero, and with no value
PINCHED = 6  # widths: a quotient whose whole range is less is bounded, as a fraction is
LEAP = 1.2  # a greater step in the arctangent is one through a pole
ONE_WAY = 0.999  # the net share of the change along an axis on which the formula never turns
UNSETTLED = 2e-4  # the share of a moment on the faces of the mesh, above which it is not quoted
MOST_NODES = 800_000  # among panels, beyond which a sample of the lines must do
CONSTANT = 1e-11  # of its size: a formula that varies by less has no shape to follow
# With these, a formula can have finer detail than the mesh.
_DETAILED = {"step", "abs", "sqrt", "min", "max", "atan2", "log", "sin", "cos", "/"}


def derived_distribution(
    formula: Node, space: Space, meshes: Sequence[Mesh], tails: Tails, tail: float
) -> Distribution:
    """The `meshes` share the mass between them."""
    program = space.target.program([formula, *divisors_of(formula)])
    meshes = [
        _projected(m, [name in names_in(formula) for name in space.target.names]) for m in meshes
    ]
    panels, whole = meshes[0].panels, meshes
    if crowded := bool(panels) and sum(mesh.mass.size for mesh in meshes) > MOST_NODES:
        meshes = [by_blocks(mesh) for mesh in meshes]

    def compute(u: list[Array]) -> list[Array]:
        values = [c.place(each)[0] for c, each in zip(space.coordinates, u, strict=True)]
        return list(np.broadcast_arrays(*program(*values), *values)[: -len(values)])

    def on_nodes(mesh: Mesh) -> list[Array]:
        found = (mesh.mass, *compute(_nudged(mesh)))
        return [np.broadcast_to(each, mesh.mass.shape).ravel() for each in found]

    nodal, coarse, *below = map(np.concatenate, zip(*map(on_nodes, meshes), strict=True))
    check_defined(coarse, nodal)
    weights = np.where(np.isfinite(coarse), nodal, 0)
    coarse = np.where(weights > 0, coarse, 0)
    middle, width, _ = _location(coarse, weights)
    operations = {node.op for node in walk([formula])}
    stepped = not operations.isdisjoint(("step", "atan2"))
    switches = not operations.isdisjoint(("min", "max"))
    # A fraction or a cosine takes every value near the place where it is 0/0.
    pinched = bool(below) and np.ptp(coarse[weights > 1e-9]) < PINCHED * width
    pole = crosses_zero(below, nodal)
    # Panels can be so far apart that a leap between them is no sign of a pole.
    leaps = stepped or (bool(panels) and not pole)
    pieces, stop = [], 0
    # A far value counts for more than its mass, where lines must be left out.
    squares = (coarse - middle) ** 2 if crowded else None
    interest = None if squares is None else 1 + squares / (squares @ weights + 1e-300)
    for mesh, full in zip(meshes, whole, strict=True):
        own, shape = slice(stop, stop := stop + mesh.mass.size), mesh.mass.shape
        angles = np.arctan((coarse[own] - middle) / width).reshape(shape)
        axis, turns = _steepest_axis(angles, weights[own].reshape(shape), leaps)
        waves = not operations.isdisjoint(("sin", "cos")) and any(turns)
        rough = bool(turns[axis] or stepped or switches or waves or pinched or panels)
        if panels:
            thinning = None if interest is None else interest[own].reshape(shape)
            ends, mass = panel_segments(space, full, axis, tail, len(meshes), thinning)
        else:
            ends, mass = _segments(_nudged(mesh), mesh.mass, axis, tail, rough, weave=switches)
        values = np.broadcast_to(compute(ends)[0], (len(mass), mass.shape[1] + 1))
        if not stepped and not panels:
            values = _straightened(values)
        pieces.append((values[:, :-1].ravel(), values[:, 1:].ravel(), mass.ravel()))
    first, second, mass = map(np.concatenate, zip(*pieces, strict=True))
    keep = (mass > SLIGHT_SEGMENT * tail / mass.size**0.5) & np.isfinite(first + second)
    if not keep.any():
        raise InputError("is too large to compute for most of the posterior.")
    first, second, mass = first[keep], second[keep], mass[keep] / mass[keep].sum()
    moments = tails.moments((program(*tails.values)[0] + 0 * tails.values[0] - middle) / width)
    moments *= not pole
    if not crowded:
        faces = np.concatenate([_faces(space, each, meshes).ravel() for each in meshes])
        moments = min(moments, _settled_moments((coarse - middle) / width, weights, faces))
    if (rough and operations & _DETAILED) or crowded or any(a.breaks.level for a in panels):
        mean, sd = mean_and_sd((first + second) / 2, mass, moments)
    else:
        mean, sd = mean_and_sd(coarse, weights, moments)
    smoothing = ROUGH_SMOOTHING if rough and not stepped else SMOOTHING
    smoothing = LINE_SMOOTHING if mesh.mass.ndim == 1 else smoothing
    if not stepped:
        # The nodes are few, and one may sit on a pole. The segments show the true scale.
        middle, _, width = _location(first, mass)
    if panels and not (stepped or switches) and width > CONSTANT * abs(middle):
        table = table_by_mass(first, second, mass, middle, width)
    else:
        table = _spread(first, second, mass, middle, width, smoothing)
    return Distribution(*subdivided(table, (first + second) / 2, mass), mean, sd)


def divisors_of(formula: Node) -> list[Node]:
    """The factors whose zeros are the formula's poles.

    A power or a modulus touches zero where what is inside it crosses, however deep that lies.
    """
    factors: dict[Node, list[Node]] = {}
    divisors = []
    for node in walk([formula]):
        inner = {"*": 2, "/": 1, "^": 1, "abs": 1, "sqrt": 1}.get(node.op, 0)
        found = dict.fromkeys(each for arg in node.args[:inner] for each in factors[arg])
        factors[node] = list(found) or [node]
        if node.op == "/":
            divisors += factors[node.args[1]]
        elif node.op == "^" and not names_in(power := node.args[1]) and evaluate(power, {}) < 0:
            divisors += factors[node]
    return list(dict.fromkeys(divisors))


def crosses_zero(divisors: list[Array], mass: Array) -> bool:
    """Dividing by something that passes through zero leaves tails like Cauchy's."""
    return any(CROSSING < mass[divisor < 0].sum() < 1 - CROSSING for divisor in divisors)


def check_defined(values: Array, mass: Array) -> None:
    if mass[np.isnan(values)].sum() > UNDEFINED:
        raise InputError("is undefined for part of the posterior. Bound its parameters.")
    if mass[np.isinf(values)].sum() > UNDEFINED:
        raise InputError("is infinite, or too large to compute, for part of the posterior.")
    sizes = np.abs(values)
    if mass[(sizes > LARGEST) | ((sizes > 0) & (sizes < SMALLEST))].sum() > 0.5:
        raise InputError("is too large or too small to compute with. Use other units.")


def _projected(mesh: Mesh, used: list[bool]) -> Mesh:
    """Summed over the axes along which no `used` parameter varies. Left in, they would spend the
    segments on copies of one line, too coarse to give a smooth density."""
    shape = np.broadcast_shapes(*(u.shape for u in compress(mesh.u, used)))
    idle = tuple(k for k, size in enumerate(shape) if size == 1)
    if not 0 < len(idle) < mesh.mass.ndim:
        return mesh
    first = tuple(0 if size == 1 else slice(None) for size in shape)
    u, length = ([each[first] for each in arrays] for arrays in (mesh.u, mesh.length))
    panels = tuple(each for k, each in enumerate(mesh.panels) if k not in idle)
    return Mesh(u, length, mesh.mass.sum(axis=idle), mesh.log_total, (), panels)


def _nudged(mesh: Mesh) -> list[Array]:
    return [u + NUDGE * (k + 1) * mesh.length[k] for k, u in enumerate(mesh.u)]


def _faces(space: Space, mesh: Mesh, meshes: Sequence[Mesh]) -> np.ndarray:
    """Marks the nodes beyond which there is more of the posterior, and no mesh."""
    faces = np.zeros(mesh.mass.shape, bool)
    bounds = [c.bounds for c, u in zip(space.coordinates, mesh.u, strict=True) if u.size > 1]
    for k, end in product(range(faces.ndim), (0, -1)):
        outermost = True
        if mesh.panels:
            edges = [each.panels[k].edges[end] for each in meshes]
            outermost = mesh.panels[k].edges[end] == sorted(edges)[end] != bounds[k][end]
        np.moveaxis(faces, k, 0)[end] |= outermost
    return faces


def _steepest_axis(values: Array, mass: Array, leaps: bool) -> tuple[int, list[bool]]:
    """The axis, and for every axis whether the values both rise and fall along it."""
    steps = [np.diff(values, axis=k) for k in range(mass.ndim)]
    changes = [step * np.delete(mass, 0, axis=k) for k, step in enumerate(steps)]
    # A line that leaps through a pole is a bad one, but a step is best crossed head on.
    merits = [
        (np.abs(change) * np.where(leaps | (np.abs(step) < LEAP), 1, -1)).sum()
        for step, change in zip(steps, changes, strict=True)
    ]
    return int(np.argmax(merits)), [abs(c.sum()) < ONE_WAY * np.abs(c).sum() for c in changes]


def _segments(
    u: list[Array], mass: Array, axis: int, tail: float, rough: bool, weave: bool
) -> tuple[list[Array], Array]:
    """Each parameter's u at the segments' ends (lines, n + 1), and their masses (lines, n)."""
    u, log_mass = [np.moveaxis(each, axis, -1) for each in u], np.moveaxis(np.log(mass), axis, -1)
    budget = SEGMENTS * (ROUGH_FACTOR if rough and mass.ndim > 1 else 1)
    if rough and (base := int((budget / mass.size) ** (1 / mass.ndim))) > 1:
        # Where the formula turns, neighbouring lines differ sharply, so there must be more.
        for k, factor in enumerate(range(base, base + mass.ndim - 1)):
            log_mass = refine(log_mass.swapaxes(k, -1), factor, True).swapaxes(k, -1)
            u = [
                refine(a.swapaxes(k, -1), factor).swapaxes(k, -1) if a.shape[k] > 1 else a
                for a in u
            ]
    per_line = np.exp(log_mass).sum(axis=-1)
    lines = per_line > SLIGHT_LINE * tail * per_line.sum() / per_line.size**0.5
    factor = int(np.clip(budget / (lines.sum() * log_mass.shape[-1]), *PER_CELL))

    def along_lines(values: Array) -> Array:
        values = np.broadcast_to(values, (*lines.shape, values.shape[-1]))[lines]
        return refine(values, factor) if values.shape[-1] > 1 else values

    ends = [along_lines(each) for each in u]
    # The formula may be level along a line, whose mass would then land on one value. Weaving
    # from side to side spreads it over the values that the line stands for.
    for k in range(lines.ndim if weave else 0):
        phase = np.arange((log_mass.shape[-1] - 1) * factor + 1) / (8 + 4 * k)
        side = np.abs(phase % 2 - 1) - 0.5
        ends = [
            end + side * along_lines(np.gradient(each, axis=k)) if each.shape[k] > 1 else end
            for end, each in zip(ends, u, strict=True)
        ]
    middles = np.exp(refine(log_mass[lines], 2 * factor, guarded=True)[:, 1::2])
    # Spreading a segment evenly blurs it; this sharpening undoes that to second order.
    middles[:, 1:-1] -= np.diff(middles, 2) / 24
    return ends, np.maximum(middles, 0)


def _straightened(values: Array) -> Array:
    """Shifted so that each straight segment has the mean of the curve that it stands for."""
    shift = np.nan_to_num(np.diff(values, 2), posinf=0, neginf=0) / 12
    limit = np.abs(np.diff(values))
    limit = np.fmin(limit[:, 1:], limit[:, :-1]) / 4
    shifted = values - np.pad(np.clip(shift, -limit, limit), ((0, 0), (1, 1)))
    return np.clip(shifted, np.nanmin(values), np.nanmax(values))


def _location(values: Array, mass: Array) -> tuple[float, float, float]:
    """The median, the width, and the width of the steeper side."""
    sample = values[np.searchsorted(mass.cumsum(), (np.arange(500) + 0.5) / 501 * mass.sum())]
    low, middle, high = np.quantile(sample, CORE).tolist()
    width = (high - low) / 2 or float(np.ptp(values)) or 1e-12 * abs(middle) or 1e-12
    return middle, width, finest_width(low, middle, high) or width


def _settled_moments(in_widths: Array, mass: Array, faces: np.ndarray) -> int:
    """How many moments have died away by the faces of the mesh."""
    for order in (1, 2):
        terms = np.abs(in_widths) ** order * mass
        if terms[faces].sum() > UNSETTLED * terms.sum():
            return order - 1
    return 2


def _spread(
    first: Array, second: Array, mass: Array, middle: float, width: float, smoothing: float
) -> tuple[Array, Array, Array]:
    """x, density and cumulative, on knots that are even in asinh((x - middle) / (3 width))."""
    ends = np.arcsinh((np.stack([first, second]) - middle) / (EVEN_WIDTHS * width))
    bottom, top = ends.min(), max(ends.max(), ends.min() + 1e-9)
    bins = int(np.clip(BINS * (top - bottom) / BINNED_SPAN, BINS, MOST_SPANS * BINS))
    ends = (ends - bottom) * (bins / (top - bottom))
    low = np.minimum(ends.min(axis=0), bins - 1e-4)
    high = np.maximum(ends.max(axis=0), low + 1e-4)
    rate = mass / (high - low)
    per_bin = np.zeros(bins + 2)
    for edge, change in ((low, rate), (high, -rate)):
        cell = edge.astype(int)
        late = change * (edge - cell)
        per_bin += np.bincount(cell, change - late, bins + 2) + np.bincount(
            cell + 1, late, bins + 2
        )
    per_bin = np.maximum(per_bin.cumsum()[:bins], 0)
    cumulative = np.concatenate([[0], per_bin.cumsum()]) / per_bin.sum()
    knots = np.linspace(bottom, top, bins + 1)
    x = middle + EVEN_WIDTHS * width * np.sinh(knots)
    per_knot = np.gradient(cumulative, knots[1] - knots[0])
    # Smooth away the steps between segments, with a kernel that leaves cubics as they are. It
    # narrows toward the ends, where the density may have an edge or a pole.
    smooth, reach = per_knot.copy(), 2
    while reach < min(2 * (widest := smoothing * bins / (top - bottom)), bins / 12):
        half = math.ceil(min(reach, widest))
        t = np.linspace(-1, 1, 2 * half + 1)
        kernel = (1 - t * t) ** 2 * (3 - 11 * t * t)
        margin = half * (5 if smoothing < ROUGH_SMOOTHING else 2)
        inner = slice(margin, -margin)
        smooth[inner] = np.convolve(per_knot, kernel / kernel.sum(), "same")[inner]
        reach *= 2
    return x, np.maximum(smooth, 0) / (EVEN_WIDTHS * width * np.cosh(knots)), cumulative
