"""Broad distributions that cover everywhere the posterior might be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesgui.inference.coordinates import Centre, Space
from bayesgui.inference.sampling.lattice import picked
from bayesgui.inference.search.scans import Scan
from bayesgui.model.formula.expression import Array

COVERED = 3  # sds about each known mode that the scale takes in
# Edges of cells, in that scale about the modes, and in u across the range of a bounded parameter.
_ABOUT_MODES = np.sinh(np.sinh(np.linspace(-4, 4, 81)))
_ACROSS = np.sinh(np.linspace(-5.7, 5.7, 77))
OF_PRIOR = 0.8  # the share of the prior itself, where that is proper
SCAN_WARMTH, SCAN_FLOOR = 0.7, 0.1  # the power of a scan that is followed, and the share left even


@dataclass(frozen=True)
class Cells:
    """A density in one coordinate, level within each cell."""

    edges: Array
    mass: Array

    def draw(self, uniforms: Array) -> Array:
        cell, within = picked(self.mass, uniforms)
        return np.asarray(self.edges[cell] + within * np.diff(self.edges)[cell])

    def log_density(self, u: Array) -> Array:
        return np.asarray(self._levels[np.searchsorted(self.edges, u)])

    @cached_property
    def _levels(self) -> Array:
        levels = np.log(self.mass / self.mass.sum() / np.diff(self.edges))
        return np.concatenate([[-np.inf], levels, [-np.inf]])


@dataclass(frozen=True)
class Reference:
    """Each parameter on its own: its prior if that is proper, and heavy tails about the modes."""

    axes: tuple[Cells, ...]

    def draw(self, uniforms: Array) -> Array:
        columns = [axis.draw(each) for axis, each in zip(self.axes, uniforms.T, strict=False)]
        return np.reshape(columns, (len(self.axes), len(uniforms))).T

    def log_density(self, u: Array) -> Array:
        parts = (axis.log_density(each) for axis, each in zip(self.axes, u.T, strict=True))
        return sum(parts, np.zeros(len(u)))


def broad(space: Space, centres: Sequence[Centre], index: int) -> Cells:
    ends = [c.u[index] + sign * COVERED * c.sd[index] for c in centres for sign in (-1, 1)]
    middle, scale = (max(ends) + min(ends)) / 2, (max(ends) - min(ends)) / 2
    coordinate, variable = space.coordinates[index], space.target.problem.variables[index]
    edges = middle + scale * _ABOUT_MODES
    if boxed := math.isfinite(variable.high - variable.low):
        edges = np.union1d(edges, coordinate.locate(np.array(sum(coordinate.bounds) / 2)) + _ACROSS)
    z = (edges - middle) / scale
    # A Student t with two degrees of freedom, whose tails keep their digits in this form.
    beyond = 1 / (np.hypot(2**0.5, z) * (np.hypot(2**0.5, z) + np.abs(z)))
    mass = np.where(z[1:] * z[:-1] < 0, 1 - beyond[1:] - beyond[:-1], np.abs(np.diff(beyond)))
    if boxed or variable.prior.family:
        values, log_slope = coordinate.place((edges[1:] + edges[:-1]) / 2)
        prior = np.fmax(space.target.log_prior(index, values) + log_slope, -np.inf)
        prior = np.exp(prior - prior.max()) * np.diff(edges)
        mass = (1 - OF_PRIOR) * mass + OF_PRIOR * np.nan_to_num(prior / prior.sum())
    return Cells(edges, mass + 1e-300)


def traced(space: Space, scans: Sequence[Scan]) -> Cells:
    """Follows the humps that scans of one parameter found."""
    coordinate = space.coordinates[scans[0].index]
    values = np.unique(np.concatenate([each.values for each in scans]))
    values = values[(values > coordinate.bounds[0]) & (values < coordinate.bounds[1])]
    heights = np.max([np.interp(values, s.values, np.fmax(s.heights, -1e300)) for s in scans], 0)
    edges, first = np.unique(coordinate.locate(values), return_index=True)
    heights, lengths = heights[first], np.diff(values[first])
    # Far out along an open range, only the reference can say how much there is.
    lengths = np.minimum(lengths, 30 * np.quantile(lengths, 0.9))
    tops = np.maximum(heights[1:], heights[:-1])
    mass = np.exp(SCAN_WARMTH * (tops - tops.max())) * lengths
    return Cells(edges, (1 - SCAN_FLOOR) * mass / mass.sum() + SCAN_FLOOR / mass.size)
