"""The chains' density is the posterior, in other coordinates, and its gradient is its own."""

import numpy as np
import pytest
from helpers import project

from bayesgui import Project
from bayesgui.inference.chains.density import Density
from bayesgui.inference.chains.layout import Layout
from bayesgui.inference.chains.warp import Warped
from bayesgui.inference.search.stages import target_of
from bayesgui.model.laws.catalogue import laws

COLUMNS = {
    "x": np.linspace(0.1, 1, 12),
    "y": [1, 2, 1, 3, 2, 4, 1, 2, 3, 3, 2, 1],
    "g": np.arange(12) % 4,
    "h": np.arange(12) % 2,
    "trials": np.full(12, 30),
}
HYPERS = {"m": {"min": 0.2, "max": 3}, "t": {"min": 0, "prior": "gamma(mean=1, sd=0.3)"}}
LAW_ARGUMENTS = {"student": "(dof=4 * t)", "negative_binomial": "(dispersion=t)"}
LAW_ARGUMENTS["lognormal"] = "(sigma=t)"
CASES = {
    name: project(
        "exp(a * x)",
        HYPERS | {"a": {"per": "g", "prior": "normal(m, t)", "min": -2, "max": 2}},
        name + LAW_ARGUMENTS.get(name, ""),
        width="t" if law.has_width else None,
        **COLUMNS,
        censored=[0] * 10 + [1, -1],
    )
    for name, law in laws().items()
} | {
    prior: project(
        "a + b * x + c",
        HYPERS
        | {"a": {"per": "g", "prior": prior} | bounds}
        | {"b": {"per": "h", "prior": "normal(1, t)"}, "c": {"max": 5}},
        "gaussian",
        width="2 * t",
        **COLUMNS,
    )
    for prior, bounds in {
        "normal(b, t)": {},
        "normal(m, t)": {"min": 0},
        "student(3 + t, m, t)": {},
        "cauchy(m, t)": {"max": 4},
        "lognormal(median=m, factor=1 + t)": {},
        "gamma(mean=m, sd=t)": {},
        "gamma(shape=m, rate=t)": {"max": 9},
        "beta(m, t)": {},
        "exponential(m)": {},
    }.items()
}
CASES["scalars"] = project(
    "p + q * x + r * x^2",
    HYPERS | {name: {"prior": "normal(m, t)"} for name in "pqr"},
    "gaussian",
    width=1,
    **COLUMNS,
)
CASES["covariance"] = Project(
    model={"expected": "a + m * x", "noise": "gaussian"},
    data={"values": COLUMNS, "covariance": (np.eye(12) + 0.5).tolist()},
    parameters=HYPERS | {"a": {"per": "g", "prior": "normal(0, t)"}},
)


@pytest.mark.parametrize("name", CASES)
@np.errstate(all="ignore")
def test_density_and_gradient(name):
    target = target_of(CASES[name], CASES[name])
    density, d = Density(Layout(target)), len(target.names)
    z = np.random.default_rng(0).normal(0, 0.3, (3, d))
    density.reshifted(z[:1], np.ones(d))
    for point, height, gradient in zip(z, *density(z), strict=True):
        up, down = point + 1e-5 * np.eye(d), point - 1e-5 * np.eye(d)
        differences = (density.heights(up) - density.heights(down)) / 2e-5
        assert gradient == pytest.approx(differences, rel=1e-3, abs=1e-4)
        volume = np.linalg.slogdet((density.values(up) - density.values(down)) / 2e-5)[1]
        values = density.values(point[None])
        truth = target.log_density(density.layout.named(values))[0]
        assert height == pytest.approx(truth + volume, abs=1e-6)
        assert density.located(values)[0] == pytest.approx(point, abs=1e-7)


@np.errstate(all="ignore")
def test_the_learnt_coordinates_keep_the_posterior():
    theta = {"per": "row", "prior": "normal(mu, tau)"}
    parameters = {"mu": {}, "tau": {"min": 0}, "theta": theta}
    asked = project("theta", parameters, "gaussian", width=1, y=[0, 1, 3])
    density, generator = Density(Layout(target_of(asked, asked))), np.random.default_rng(0)
    density.reshifted(np.zeros((1, 5)), np.ones(5))
    warped = Warped(density, np.log(generator.exponential(size=(1000, 5))) * [1, 1, -1, 1, 1])
    for point in generator.normal(size=(3, 1, 5)):
        up, down = point + 1e-6 * np.eye(5), point - 1e-6 * np.eye(5)
        slopes, (height, gradient) = (warped.z(up) - warped.z(down)) / 2e-6, warped(point)
        assert abs(slopes[1, 0]) > 1e-3  # the mean follows the spread
        assert gradient[0] == pytest.approx((warped(up)[0] - warped(down)[0]) / 2e-6, abs=1e-5)
        truth = density.heights(warped.z(point)) + np.linalg.slogdet(slopes)[1]
        assert height == pytest.approx(truth, abs=1e-6)
