"""Two parameters together: their density, and its quadratic approximation."""

from collections.abc import Sequence

import numpy as np

from bayesgui.inference.result import Result
from bayesgui.inference.search.peak import Peak
from bayesgui.inference.summaries.plane import Plane
from bayesgui.model.formula.expression import Array


@np.errstate(all="ignore")
def plane(result: Result, x: int, y: int) -> Plane:
    assert result.posterior is not None
    return result.posterior.plane(x, y, result.marginals)


@np.errstate(all="ignore")
def correlations_among(result: Result, names: Sequence[str]) -> Array:
    """Of a few parameters, at no cost for the rest. NaN for one with no variance."""
    assert result.posterior is not None
    values, weights = result.posterior.weighted_points()
    spreads = [(values[result.peak.names.index(name)], result.marginals[name]) for name in names]
    z = [(value - (each.mean or 0)) / (each.sd or np.nan) for value, each in spreads]
    return np.array([[(first * second * weights).sum() for first in z] for second in z])


def ellipse(peak: Peak, x: int, y: int, probability: float) -> tuple[Array, Array] | None:
    """The contour of the quadratic approximation that would hold `probability`."""
    if peak.covariance is None or peak.on_bound:
        return None
    radius = np.sqrt(-2 * np.log1p(-probability))
    angle, shift = np.linspace(0, 2 * np.pi, 73), np.arccos(np.clip(peak.correlation[x, y], -1, 1))
    return (
        peak.point[x] + radius * peak.marginal_sd[x] * np.cos(angle),
        peak.point[y] + radius * peak.marginal_sd[y] * np.cos(angle + shift),
    )
