"""Formulas that floating point loses, though they have a value: 0/0, and ∞/∞ by overflow."""

import numpy as np
import pytest
from scipy import special

from bayesgui import Project, solve
from bayesgui.inference.summaries.prediction import curves
from bayesgui.inference.target import Target
from bayesgui.model.data.observations import observe
from bayesgui.model.formula.expression import ZERO, derivative
from bayesgui.model.formula.program import evaluate
from bayesgui.model.problem import formulate
from tests.helpers import project

X = np.arange(6.0)
FREE = {"A": {}, "k": {"min": 0}}


def fit(formula, x=X, y=None, parameters=FREE):
    return project(formula, parameters, "gaussian", width="0.1", x=x, y=x if y is None else y)


@pytest.mark.parametrize(
    ("formula", "limit"),
    [
        ("A*sin(k*x)/(k*x)", lambda k: 1),
        ("A*(sin(k*x)/x)^2", lambda k: k**2),
        ("A*x/(exp(x/k)-1)", lambda k: k),
        ("A*(1-cos(k*x))/x^2", lambda k: k**2 / 2),
        ("A*(sin(k*x)-k*x*cos(k*x))/x^3", lambda k: k**3 / 3),
        ("A*(exp(-(k*x)^2)+(k*x)^2-1)/x^4", lambda k: k**4 / 2),
        ("A*(k+x*log(x/k))", lambda k: k),
        ("A*sin(k*x)*x^-1", lambda k: k),
        ("A*exp(-log(x/k)^2)/x", lambda k: 0),
        ("A*x^-5/(exp(k/x)-1)", lambda k: 0),
    ],
)
def test_a_row_at_a_removable_singularity_has_the_limit_and_its_slopes(formula, limit):
    problem = formulate(fit(formula))
    term, at = problem.terms[0], problem.constants | {"A": 3.0, "k": 0.7}
    found = evaluate(term.mean, at)
    assert found[0] == pytest.approx(3 * limit(0.7))
    assert (found[1:] == evaluate(term.formulas.mean, at)[1:]).all()
    slope, (down, middle, up) = derivative(term.mean, "k"), map(limit, (0.6999, 0.7, 0.7001))
    assert evaluate(slope, at)[0] == pytest.approx(3 * (up - down) / 2e-4, abs=1e-6)
    bend = evaluate(derivative(slope, "k"), at)[0]
    assert bend == pytest.approx(3 * (up - 2 * middle + down) / 1e-8, abs=1e-5)
    assert derivative(derivative(term.mean, "A"), "A") is ZERO


@pytest.mark.parametrize(
    "formula", ["A*sin(k*x)/x^2", "A*(1-cos(k*x))*x^-2", "A*x*sin(k/x)/x", "A*k*log(x)*x*x^-1"]
)
def test_no_value_is_made_up_where_the_limit_is_not_found(formula):
    problem = formulate(fit(formula))
    found = evaluate(problem.terms[0].mean, problem.constants | {"A": 3.0, "k": 0.7})
    assert not np.isfinite(found[0])


def test_a_slit_is_simulated_fitted_and_drawn_through_its_centre():
    slit = Project(
        model={"expected": "A*(sin(k*(x-c))/(k*(x-c)))^2", "noise": "gaussian", "width": "0.01"},
        data={"simulation": {"truth": {"A": 2, "k": 0.8}, "points": 201, "range": [-9, 11]}},
        parameters={"A": {}, "k": {"min": 0.5, "max": 1}, "c": 1.0},
    )
    data, result = observe(slit), solve(slit)
    assert data.x[100] == 1
    assert data.y == pytest.approx(2 * np.sinc(0.8 * (data.x - 1) / np.pi) ** 2, abs=0.05)
    assert result.peak.point == pytest.approx([2, 0.8], rel=0.01)
    assert not result.doubts
    assert np.isfinite(curves(result, result.target.problem.terms[0]).band(0.9)).all()


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        ("A*exp(k*(x-2))/(1+exp(k*(x-2)))", special.expit),
        ("A*exp(k*(x-2))/(1+exp(k*(x-2)))^2", lambda u: special.expit(u) * special.expit(-u)),
        ("A*log(1+exp(k*(x-2)))", lambda u: -special.log_expit(-u)),
        ("A*log1p(exp(k*(x-2)))", lambda u: -special.log_expit(-u)),
    ],
)
@pytest.mark.parametrize("k", [0.7, 170.0, 5000.0])
def test_an_exponential_that_overflows_does_not_spoil_a_finite_formula(formula, truth, k):
    def log_density(a, k):
        return -50 * ((X - a * truth(k * (X - 2))) ** 2).sum()

    with np.errstate(all="ignore"):
        state = Target(formulate(fit(formula))).expand(np.array([[3.0, k]]))
    assert state.value[0] == pytest.approx(log_density(3, k) + 6 * np.log(10))
    slopes = [log_density(3 + a, k + b) - log_density(3 - a, k - b) for a, b in 1e-4 * np.eye(2)]
    assert state.gradient[0] == pytest.approx(np.array(slopes) / 2e-4, rel=1e-5, abs=1e-6)
