"""Terms that step switches off, and slopes where a formula passes through zero or infinity."""

from itertools import permutations, product

import numpy as np
import pytest

from bayesgui import Project, solve
from bayesgui.inference.target import Target
from bayesgui.model.formula.expression import ZERO, derivative, names_in, number, symbol
from bayesgui.model.formula.parser import parse
from bayesgui.model.formula.program import Program, evaluate
from bayesgui.model.problem import formulate
from tests.helpers import project

X = np.arange(8.0)
AT = {"A": 2.0, "t": 3.4, "b": 0.6}
BELOW, ABOVE = AT["t"] > X, AT["t"] < X


def both_ways(node, values):
    """With the parameters as variables, which must agree with having them as constants."""
    with np.errstate(all="ignore"):
        (found,) = Program([node], list(values), {"x": X})(*np.array([*values.values()])[:, None])
    np.testing.assert_allclose(found + 0 * X, evaluate(node, values | {"x": X}) + 0 * X)
    return found + 0 * X


def with_slopes(text):
    node = parse(text)
    first = [derivative(node, name) for name in AT]
    return [node, *first, *(derivative(slope, name) for slope, name in product(first, AT))]


@pytest.mark.parametrize(
    ("text", "plain", "on"),
    [
        *(
            ("*".join(order), "A*sqrt(x-t)", ABOVE)
            for order in permutations(["A", "step(x-t)", "sqrt(x-t)"])
        ),
        ("sqrt(x-t)*(A*(log(x-t)*-step(x-t)))", "-A*sqrt(x-t)*log(x-t)", ABOVE),
        ("A*(1-step(x-t))*(t-x)^b", "A*(t-x)^b", BELOW),
        ("A*step(x-t)*exp(-(x-t)*900*b)", "A*exp(-(x-t)*900*b)", ABOVE),
        ("A*step(x-t)/sqrt(x-t)", "A/sqrt(x-t)", ABOVE),
        ("A*step(x-t)/x/b", "A/x/b", ABOVE),
        ("A/((x-t)^b/step(x-t))", "A/(x-t)^b", ABOVE),
        ("(A*step(x-t)+b*step(x-t-0.1))*log(x-t)", "(A+b)*log(x-t)", ABOVE),
        ("(step(x-t)-step(x-5.5))*A*((x-t)*(5.5-x))^b", "A*((x-t)*(5.5-x))^b", ABOVE & (X < 6)),
        ("A*step(x-t)*step(sqrt(x-t)-1)*log(x-t)", "A*log(x-t)", X > 4.4),
        ("A*step(x-2)*log(x-2+1e-9)*t", "A*log(x-2+1e-9)*t", X >= 2),
    ],
)
def test_a_term_that_is_switched_off_is_zero_with_all_its_slopes(text, plain, on):
    for node, truth in zip(with_slopes(text), with_slopes(plain), strict=True):
        wanted = np.where(on, evaluate(truth, AT | {"x": X}), 0)
        np.testing.assert_allclose(both_ways(node, AT), wanted, rtol=1e-9, atol=1e-200)
    assert derivative(derivative(parse(text), "A"), "A") is ZERO


@pytest.mark.parametrize(
    ("text", "undefined"),
    [
        ("step(x-1)*sqrt(x-t)", BELOW & (X >= 1)),
        ("(step(x-t)+A)*sqrt(x-t)", BELOW),
        ("step(x-t)*A+sqrt(x-t)", BELOW),
        ("step(x)*x/sin(x)", X == 0),
        ("x*(A/x)", X == 0),
    ],
)
def test_no_other_zero_hides_a_value_that_is_undefined(text, undefined):
    assert (np.isnan(both_ways(parse(text), AT)) == undefined).all()


@pytest.mark.parametrize(
    "text",
    [
        "A/(1+(x/t)^b)",
        "A/(1+(t/x)^b)",
        "A/(1+(x/t)^-b)",
        "(1+(t/x)^b)^-A",
        "A*x^b",
        "A*(t*x)^b",
        "A*x^b/(t^b+x^b)",
        "A/(1+exp(b*(log(x)-t)))",
        "A/(1+10^(b*(t-log10(x))))",
        "A*exp(-(x/t)^b)",
        "A*exp(-t/(b*x))",
        "A*erf(log(x/t)/b)",
        "A*atan(t/x)",
        "A/(1+t/x)",
        "A*max(t-x,0)^b",
        "A*sqrt(max(0,b*(x-t)))",
        "A*abs(t*(x-3))^b",
        "A*abs(x-t)^b",
        "A/(1+exp(-300*b*(x-t)))+t/(1+exp(b*x^4))",
        "A/cosh(b*(x-t)^7)^2",
        "A*exp(-exp(b*(x-t)^7))",
    ],
)
def test_slopes_that_are_finite_in_truth_match_differences(text):
    node, random = parse(text), np.random.default_rng(1)
    for _ in range(6):
        at = {"A": random.uniform(1, 3), "b": random.uniform(0.2, 2.5)}
        at["t"] = random.integers(1, 6) + random.uniform(0.2, 0.8)
        for root in [node, *(derivative(node, name) for name in names_in(node) if name != "x")]:
            for name, value in at.items():
                up, down = (both_ways(root, at | {name: value + h}) for h in (1e-6, -1e-6))
                found = both_ways(derivative(root, name), at)
                assert found == pytest.approx((up - down) / 2e-6, rel=1e-5, abs=1e-6)


def test_the_slope_along_a_direction_is_the_weighted_sum_of_slopes():
    slope = derivative(parse("A*x+b^2+t"), (("A", number(2)), ("b", symbol("w"))))
    assert evaluate(slope, AT | {"x": X, "w": 5.0}) == pytest.approx(2 * X + 6)


@pytest.mark.parametrize(
    ("model", "data"),
    [
        ({"noise": "poisson"}, {}),
        ({"noise": "gaussian", "width": "1 + b*rise"}, {}),
        ({"noise": "poisson", "integrate": True}, {}),
        ({"noise": "poisson", "integrate": True}, {"events": "x", "range": [-1, 8]}),
    ],
)
def test_a_switched_term_expands_as_the_same_model_written_with_max(model, data):
    def expanded(rise):
        written = Project(
            model=model | {"expected": "1 + A*rise", "where": {"on": "step(x-t)", "rise": rise}},
            data=data | {"values": {"x": X, "y": X}},
            parameters={name: {"min": 0} for name in AT},
        )
        with np.errstate(all="ignore"):
            return Target(formulate(written)).expand(np.array([[2, 3.4, 1.6]]))

    found, truth = expanded("(x-t)^b*on"), expanded("max(x-t, 1e-30)^b*on")
    assert np.abs(truth.fisher).min() > 0
    assert found.packed == pytest.approx(truth.packed)


def test_a_threshold_on_the_edge_of_a_bin_leaves_the_bins_finite():
    onset = project("A*step(x-t)/sqrt(x-t)", {"A": {}, "t": 2.5}, x=X, y=X)
    term = formulate(onset.with_model(integrate=True), bin_order=108).terms[0]
    exact = 2 * np.diff(np.sqrt(np.maximum(np.arange(9) - 3, 0)))
    assert term.fitted({"A": 1.0, "t": 2.5})["mean"] == pytest.approx(exact, rel=0.005)


def test_step_switches_off_a_term_in_a_prior_and_in_a_derived_quantity():
    prior = {"min": -1, "max": 1, "prior": "density(1 + 1.5*sqrt(a)*step(a))"}
    result = solve(project("1", {"a": prior}, derived={"root": "sqrt(a)*step(a)"}))
    assert result.marginals["a"].mean == pytest.approx(0.6 / 3, abs=1e-3)
    assert result.marginals["root"].mean == pytest.approx((2 / 3 + 0.75) / 3, abs=2e-3)
