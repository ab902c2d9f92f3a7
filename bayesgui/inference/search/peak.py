"""The joint maximum of the posterior, and the quadratic approximation about it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesgui.inference.search.maxima import Maxima
from bayesgui.model.formula.expression import Array

CUSP = 1e100  # a greater curvature is that of a pole or a cusp at the bound
SINGULAR = 1e-14  # a smaller eigenvalue of a scaled matrix is lost in rounding


@dataclass(frozen=True)
class Peak:
    """`covariance` is None, and a conditional sd NaN, where the posterior does not curve down."""

    names: tuple[str, ...]
    point: Array
    log_density: float
    log_likelihood: float
    covariance: Array | None
    conditional_sd: Array
    on_bound: tuple[str, ...]
    fitted: float | None = None  # in a hierarchy, how many parameters' worth the data decide

    @property
    def marginal_sd(self) -> Array:
        if self.covariance is None:
            return np.full(len(self.names), np.nan)
        return np.sqrt(self.covariance.diagonal())

    @cached_property
    def correlation(self) -> Array:
        if self.covariance is None:
            return np.full((len(self.names),) * 2, np.nan)
        return np.asarray(self.covariance / self.marginal_sd / self.marginal_sd[:, None])

    def to_dict(self, paired: Sequence[int] | None = None) -> dict[str, Any]:
        """With the correlations of only those `paired`, if they are given."""
        chosen = list(range(len(self.names)) if paired is None else paired)
        names, rows = [self.names[k] for k in chosen], self.correlation[np.ix_(chosen, chosen)]

        def by_name(values: Array, names: Sequence[str] = self.names) -> dict[str, float | None]:
            return dict(zip(names, map(finite_or_none, values.tolist()), strict=True))

        return {
            "values": by_name(self.point),
            "log_likelihood": finite_or_none(self.log_likelihood),
            "marginal_sd": by_name(self.marginal_sd),
            "conditional_sd": by_name(self.conditional_sd),
            "correlation": {n: by_name(row, names) for n, row in zip(names, rows, strict=True)},
        }


def finite_or_none(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def describe_peak(maxima: Maxima) -> Peak:
    target, point, hessian = maxima.target, maxima.points[0], maxima.state.hessian[0]
    low, high = target.inside
    at_low, at_high = point <= low, point >= high
    curvature = -hessian.diagonal()
    sd = np.where((curvature > 0) & (curvature < CUSP), curvature, np.nan) ** -0.5
    return Peak(
        target.names,
        np.where(at_low, target.low, np.where(at_high, target.high, point)),
        maxima.height,
        target.log_likelihood(point),
        _covariance(maxima) if np.isfinite(sd).all() else None,
        sd,
        tuple(name for name, hit in zip(target.names, at_low | at_high, strict=True) if hit),
    )


def _covariance(maxima: Maxima) -> Array | None:
    if (basis := maxima.solver.basis) is None:
        return inverse(-maxima.state.hessian[0])
    sheared = inverse(-maxima.solver.expand(maxima.points[:1]).hessian[0])
    return None if sheared is None else basis @ sheared @ basis.T


def inverse(matrix: Array) -> Array | None:
    """Of a symmetric matrix in any units. None unless it is positive definite."""
    scale = matrix.diagonal() ** -0.5
    if not np.isfinite(scaled := matrix * scale * scale[:, None]).all():
        return None
    values, vectors = np.linalg.eigh(scaled)
    if not values[0] > SINGULAR:
        return None
    return np.asarray((vectors / values) @ vectors.T * scale * scale[:, None])
