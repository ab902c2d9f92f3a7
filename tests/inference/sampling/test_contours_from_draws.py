"""Contours from weighted draws, against known densities."""

import numpy as np
import pytest
from mixtures import ANYWHERE, POSITIVE, lattice
from scipy.stats import norm

from bayesgui.inference.sampling.copula import Margin, sampled_plane
from bayesgui.inference.sampling.density import sampled_distribution

WIDER = 1.2  # the proposal, than the posterior


def radii(forward, back, level, bounds=ANYWHERE):
    """How far each point of a contour is from the centre, where the density is a round Gaussian."""
    first, second, choice = lattice(40_000, 3, 1)
    a, b = WIDER * norm.ppf([first, second])
    x, y = forward(a, b, choice)
    weights = np.exp(-(a * a + b * b) * (1 - WIDER**-2) / 2) * (x > bounds[0])
    weights /= weights.sum()
    margins = (
        Margin.of(sampled_distribution(values, weights, span, 2), values)
        for values, span in ((x, bounds), (y, ANYWHERE))
    )
    plane = sampled_plane(*margins, weights)
    x, y = plane.contour(plane.level_holding(level))
    assert np.nanmin(x) >= bounds[0]
    return np.hypot(*back(x, y))[np.isfinite(x)] / np.sqrt(-2 * np.log1p(-level))


@pytest.mark.parametrize("level", [0.683, 0.954])
@pytest.mark.parametrize(
    ("rho", "bounds", "within"),
    [(0, ANYWHERE, 0.01), (0.99, ANYWHERE, 0.02), (-0.6, POSITIVE, 0.09)],
)
def test_a_gaussian_gives_ellipses_that_hold_their_probability(rho, bounds, within, level):
    rest = np.sqrt(1 - rho**2)
    found = radii(
        lambda a, b, _: (a, rho * a + rest * b),
        lambda x, y: (x, (y - rho * x) / rest),
        level,
        bounds,
    )
    assert found == pytest.approx(1, abs=within)
    assert found.mean() == pytest.approx(1, abs=within / 3)


def test_a_banana_is_followed():
    found = radii(lambda a, b, _: (a, a * a + b), lambda x, y: (x, y - x * x), 0.683)
    assert found == pytest.approx(1, abs=0.06)


def test_narrow_modes_far_apart_each_get_their_own_ellipse():
    centres = np.array([[20, 48], [48, 77], [77, 20]])

    def forward(a, b, choice):
        return centres[(3 * choice).astype(int)].T + 0.05 * np.array([a, 0.6 * a + 0.8 * b])

    def back(x, y):
        a, b = (np.array([x, y]) - centres[np.digitize(x, (30, 60))].T) / 0.05
        return a, (b - 0.6 * a) / 0.8

    assert radii(forward, back, 0.683) == pytest.approx(1, abs=0.07)
