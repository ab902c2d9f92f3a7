"""Where the posterior's mass gathers in the shifted coordinates, and the peak that is reported."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesgui.inference.chains.climbing import Top, climbed, curvature, definite, roughly_climbed
from bayesgui.inference.chains.density import Density
from bayesgui.inference.chains.metric import Gaussian
from bayesgui.inference.coordinates import LARGEST_LOG, TOO_SHARP, WIDEST_U
from bayesgui.inference.search.peak import CUSP, Peak, inverse
from bayesgui.inference.search.starts import possible_start
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array, names_of
from bayesgui.model.formula.roles import role_of

NEAR_TOP, AT_TOP = 0.01, 1e-9  # in the log density
LONGEST_U = 3  # of a step in a logarithm
SCOUTS, SCATTER = 48, 2  # far starts, and their spread: in u, or in each parameter's own size
# Random values of a few shapes: how many, at what cost, and the chance that each is left alone.
MOST_SHAPES, SCREENED, SCREENING_WORK, KEPT = 12, 20_000, 400_000_000, 0.25
MOST_CLIMBS = 4  # of the places that those lead to
NEGLIGIBLE, BREADTH = 9, 10  # in the log of a summit's mass, and what it may gain by being broad
APART = 9  # the squared distance, in sds, that makes two summits


@dataclass(frozen=True, eq=False)
class Summit:
    top: Top
    bounded: np.ndarray

    @cached_property
    def gaussian(self) -> Gaussian:
        """No wider in a logarithm than is safe to start chains from."""
        precision = self.top.precision.copy()
        sharp = np.abs(precision.diagonal())
        sharp = np.maximum(sharp, np.where(self.bounded, WIDEST_U**-2, sharp == 0))
        np.fill_diagonal(precision, sharp)
        outer = np.sqrt(sharp) * np.sqrt(sharp)[:, None]
        scaled = definite(precision / outer)
        return Gaussian(self.top.point, np.linalg.inv(scaled) / outer, scaled * outer)

    @cached_property
    def log_mass(self) -> float:
        """NaN where the curvature is beyond floating point."""
        try:
            return float(self.top.height + self.gaussian.log_volume)
        except np.linalg.LinAlgError:
            return np.nan

    def holds(self, z: Array) -> np.ndarray:
        return np.asarray((self.gaussian.whitened(z - self.top.point) ** 2).sum(axis=-1) < APART)


def first_summit(density: Density, start: Array) -> Summit:
    """`start` is in the order of the names."""
    for rescued in (False, True):
        point = possible_start(density.layout.target)[0] if rescued else start
        z = np.where(density.shifted, 0, density.unbounded(point[density.layout.order]))[None]
        if np.isfinite(density.heights(z)[0]):
            break
        if np.isfinite(density.heights(z := density.located(point[None, density.layout.order]))[0]):
            break
    summit = summit_from(density, z[0])
    if not abs(summit.top.height) < LARGEST_LOG:
        summit = summit_from(density, _in_the_right_units(density, point[density.layout.order]))
    if not abs(summit.top.height) < LARGEST_LOG:
        raise InputError(TOO_SHARP, "model")
    return summit


def _in_the_right_units(density: Density, point: Array) -> Array:
    """A value of 1e-25 is lost in rounding beside a mean of 1, so first fit them as they are."""
    layout, held = density.layout, density.bounded & ~density.shifted
    low, high = (np.where(held, point, each[layout.order]) for each in layout.target.inside)
    top = climbed(layout.plain, point, np.ones(point.size), 0, bounds=(low, high))
    density.unshift()
    return np.asarray(density.located(top.point[None])[0])


def all_summits(
    density: Density, first: Summit, generator: np.random.Generator, refits: int = 2
) -> tuple[list[Summit], bool]:
    """Those that far starts lead to, the heaviest first, and whether all were followed up."""
    z, heights = roughly_climbed(density, _scouts(density, first, generator), first.gaussian)
    found, climbs = [first], 0
    for row in np.argsort(-heights).tolist():
        highest = max(summit.top.height for summit in found)
        if climbs > MOST_CLIMBS or heights[row] < highest - NEGLIGIBLE - BREADTH:
            break
        if any(summit.holds(z[row]) for summit in found) or (climbs := climbs + 1) > MOST_CLIMBS:
            continue
        new = summit_from(density, z[row], first)
        # On a curved ridge, or against a wall, a climb stops short with no valley between.
        joined = [each for each in found if not _parted(density, each, new)]
        if np.isfinite(new.log_mass) and all(new.top.height > e.top.height + 1 for e in joined):
            found = [*(each for each in found if each not in joined), new]
    found.sort(key=lambda summit: -summit.log_mass)
    found = found[:1] + [e for e in found[1:] if e.log_mass > found[0].log_mass - NEGLIGIBLE]
    if first not in found and density.shifted.any() and refits:
        # The shift was fitted to the wrong place.
        return all_summits(density, summit_from(density, found[0].top.point), generator, refits - 1)
    return found, climbs <= MOST_CLIMBS


def peak_at(density: Density, summit: Summit) -> Peak:
    """The joint maximum. A hierarchy has none, and takes that in the shifted coordinates."""
    layout, z, target = density.layout, summit.top.point, density.layout.target
    steps = 1e-4 * summit.gaussian.sd
    values = density.values(np.vstack([z, z + np.diag(steps), z - np.diag(steps)]))
    point, slopes = (
        values[0],
        (values[1 : 1 + z.size] - values[1 + z.size :]) / (2 * steps[:, None]),
    )
    low, high = (each[layout.order] for each in target.inside)
    if density.shifted.any():
        # Each value depends only on the z before it, so the slopes are triangular.
        slopes = np.triu(np.nan_to_num(slopes))
        np.fill_diagonal(slopes, np.maximum(slopes.diagonal(), 1e-100))
        back, height = np.linalg.inv(slopes), summit.top.height
        precision = back @ summit.top.precision @ back.T
    else:
        widths = np.abs(slopes.diagonal()) * summit.gaussian.sd
        top = climbed(layout.plain, point.clip(low, high), widths, AT_TOP, bounds=(low, high))
        point, height, precision = top.point, top.height, top.precision
    at_low, at_high = layout.named(point <= low), layout.named(point >= high)
    point, precision = layout.named(point), layout.named(layout.named(precision).T)
    sharp = precision.diagonal()
    sd = np.where((sharp > 0) & (sharp < CUSP), sharp, np.nan) ** -0.5
    covariance, fitted = inverse(precision) if np.isfinite(sd).all() else None, None
    if density.shifted.any():
        widths = np.nan_to_num(sd, nan=1)[layout.order]
        seen = curvature(layout.data_alone, values[0], widths, high)[2]
        seen = layout.named(layout.named(seen).T)
        fitted = z.size if covariance is None else float((seen * covariance).sum())
    return Peak(
        target.names,
        np.where(at_low, target.low, np.where(at_high, target.high, point)),
        height,
        target.log_likelihood(point),
        covariance,
        sd,
        tuple(name for name, hit in zip(target.names, at_low | at_high, strict=True) if hit),
        fitted,
    )


def summit_from(density: Density, z: Array, like: Summit | None = None) -> Summit:
    """The shift is fitted on the way, unless it is kept from a summit that this is `like`."""
    unit = density.bounded | density.shifted
    widths = like.gaussian.sd if like else np.where(unit | (z == 0), 1, np.abs(z))
    longest = np.where(density.bounded & ~density.shifted, LONGEST_U, np.inf)
    refit = None if like else density.reshifted
    return Summit(climbed(density, z, widths, NEAR_TOP, longest, refit=refit), density.bounded)


def _scouts(density: Density, first: Summit, generator: np.random.Generator) -> Array:
    """Each has some of the parameters scattered, from one of them to all."""
    layout, z = density.layout, first.top.point
    start = density.unbounded(layout.target.start[layout.order])
    size = np.where(density.bounded, 1, np.hypot(np.hypot(z, start), first.gaussian.sd))
    normal = generator.normal(size=(SCOUTS, z.size))
    # Between two bounds they are even, and stratified.
    shares = generator.permuted(np.tile((np.arange(SCOUTS) + 0.5) / SCOUTS, (z.size, 1)), axis=1).T
    between = np.isfinite(layout.high - layout.low)
    far = np.where(between, np.log(shares / (1 - shares)), start + SCATTER * size * normal)
    chances = np.geomspace(1 / np.count_nonzero(~density.shifted), 4, SCOUTS)
    scattered = generator.random(far.shape) < chances[:, None]
    scouts = density.with_scores(np.where(scattered, far, z), normal)
    return np.vstack([scouts, _screened(density, z, generator)])


def _screened(density: Density, z: Array, generator: np.random.Generator) -> Array:
    """The best of many values of the few positions and periods, whose modes may be narrow."""
    layout, problem = density.layout, density.layout.target.problem
    singles = [b for b in problem.blocks if not (b.per or b.is_hierarchical)]
    ranged = [b for b in singles if b.high - b.low < np.inf and b.name in names_of(problem.formula)]
    shapes = [
        b.span.start for b in ranged[:MOST_SHAPES] if role_of(b.name, problem.formula) != "linear"
    ]
    if not shapes:
        return np.empty((0, z.size))
    count, columns = (
        min(SCREENED, SCREENING_WORK // density.numbers + SCOUTS),
        np.argsort(layout.order)[shapes],
    )
    tried = generator.logistic(size=(int(count), len(shapes)))
    # A width may be right already, and would only spoil a good position.
    tried = np.where(generator.random(tried.shape) < KEPT, z[columns], tried)

    def points(values: Array) -> Array:
        whole = np.tile(z, (len(values), 1))
        whole[:, columns] = values
        return whole

    parts = np.array_split(tried, len(tried) // SCOUTS)
    heights = np.concatenate([density.heights(points(part)) for part in parts])
    heights[(tried == z[columns]).all(axis=1)] = -np.inf
    return points(tried[np.argsort(heights)[-SCOUTS:]])


def _parted(density: Density, one: Summit, other: Summit) -> bool:
    line = one.top.point + np.linspace(0, 1, 16)[:, None] * (other.top.point - one.top.point)
    return bool(density.heights(line).min() < min(one.top.height, other.top.height) - 1)
