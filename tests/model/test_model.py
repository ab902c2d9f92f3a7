"""Formulas, priors, simulation, and the messages for bad projects."""

import math

import numpy as np
import pytest
from helpers import POSITIVE, peak_project, project
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from bayesgui import InputError, Project, solve
from bayesgui.assist.templates import example
from bayesgui.model.data.simulation import drawn
from bayesgui.model.formula.expression import FUNCTIONS, derivative
from bayesgui.model.formula.parser import parse
from bayesgui.model.formula.program import evaluate
from bayesgui.model.formula.symbols import latex, symbol_of
from bayesgui.model.laws.catalogue import laws
from bayesgui.report.numbers import last_place, pattern, percent, read_level, read_number


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2 ** -1", 0.5),
        ("8 / 2 / 2 - 1 - 1", 0),
        ("lambda * E + μ - gamma", 9),
        ("min(3, 1, 2) + max(1, 2) + step(0) + step(-1)", 4),
        ("1e-3 * .5E3", 0.5),
        ("atan2(1, 0)", math.pi / 2),
    ],
)
def test_formulas(text, value):
    assert evaluate(parse(text), {"lambda": 2, "E": 3, "μ": 4, "gamma": 1}) == pytest.approx(value)


@pytest.mark.parametrize("function", [*FUNCTIONS, "a^b", "a / b"])
@pytest.mark.parametrize("name", "ab")
def test_derivatives_agree_with_differences(function, name):
    arguments = (
        ("(a * b)", "(a, b^2)")[FUNCTIONS[function].arity - 1] if function in FUNCTIONS else ""
    )
    node, at = parse(function + arguments), {"a": 0.6, "b": 0.7}
    up, down = (evaluate(node, at | {name: at[name] + h}) for h in (1e-6, -1e-6))
    assert evaluate(derivative(node, name), at) == pytest.approx((up - down) / 2e-6, abs=1e-7)


PIECES = [
    "x",
    "1",
    "0",
    "2.5e3",
    "(",
    ")",
    "+",
    "-",
    "*",
    "/",
    "^",
    ",",
    "exp(",
    "min(",
    "é",
    "'",
    ".",
    "=",
    " ",
]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_any_text_is_a_formula_or_a_clear_error(text):
    try:
        node = parse(text)
    except InputError as error:
        outcome = error.reason
    else:
        evaluate(derivative(node, "x"), {"x": 1.0})
        outcome = latex(node)
    assert outcome


def test_a_long_formula_is_fine_and_a_deep_one_refused():
    assert evaluate(derivative(parse("+".join(["x"] * 3000)), "x"), {}) == 3000
    with pytest.raises(InputError, match="nested"):
        parse("(" * 500 + "x" + ")" * 500)


def counting(expected="s + 1", y=(3,), **parameters):
    return lambda: project(expected, parameters or {"s": POSITIVE}, y=y)


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (counting(y=[4, -1]), "-1 in row 2"),
        (counting(y=[2.5]), "2.5 in row 1"),
        (counting(y=["a"]), "list of numbers"),
        (counting(y=[math.inf]), "finite"),
        (counting("s + bkg"), "'bkg'"),
        (counting("s + __import__('os')"), "'__import__' is not a function"),
        (counting("s.real"), r"unexpected '\.'"),
        (counting("2s"), "operator is missing"),
        (counting("-s - 1"), "no values of s"),
        (counting(["s", "s"]), "2 formulas for 1 data"),
        (counting(s={"mni": 0}), "'mni'.*'min'"),
        (counting(s={"min": 5, "max": 1}), "min .5. must be below max"),
        (counting(s={"min": "low"}), "parameters.s.min"),
        (counting(s=1), "every parameter is fixed"),
        (counting(s={"prior": "gamma(2, 3)"}), r"gamma\(mean=…, sd=…\)"),
        (counting(s={"prior": "normal(1, -1)"}), "sd of normal must be above 0"),
        (counting(s={"prior": "lognormal(median=1, factor=1)"}), "above 1"),
        (counting(s={"prior": "nromal(1, 1)"}), "'normal'"),
        (counting(s={"prior": "normal(t, 1)"}), "'t' is not a parameter"),
        (counting(s={"prior": "beta(2, 2)", "min": 3}), "zero everywhere"),
        (counting("y", y=[3], s=POSITIVE, pi=3), "'pi' is both"),
        (lambda: project("x", {"x": POSITIVE}, x=[1], y=[1]), "'x' is both"),
        (lambda: project("s", {"s": {}}, "gaussian", y=[1]), "needs a width"),
        (lambda: project("s", {"s": {}}, "gaussian", y=[1], error=[0]), "error is 0"),
        (lambda: project("s", {"s": {}}, "poison", y=[1]), "'poisson'"),
        (lambda: project("s", {"s": {}}, level=90, y=[1]), "between 0 and 1"),
        (lambda: project("s", {"s": {}}, x=[1, 2], y=[1]), "differ in length"),
        (
            lambda: project("a", {"s": {}}, derived={"a": "b", "b": "a"}, y=[1]),
            "in terms of itself",
        ),
        (
            lambda: project("s", {"s": {}}, "gaussian", derived={"r": "log(s)"}, width="1", y=[0]),
            "undefined",
        ),
        (lambda: Project.from_dict({"modle": {}}), "'model'"),
    ],
)
def test_bad_projects_name_the_cause(make, says):
    with pytest.raises(InputError, match=says):
        solve(make())


def test_simulated_counts_are_poisson_quantiles():
    rng = np.random.default_rng(0)
    mean, uniform = np.append(10 ** rng.uniform(-3, 5, 3000), 0), rng.random(3001)
    drawn = laws()["poisson"].quantile(uniform, {"mean": mean})
    assert (drawn == stats.poisson.ppf(uniform, mean)).all()


@pytest.mark.parametrize(("shift", "scale"), [(1e7, 0.1), (0, 1e-30), (-5e20, 1e18)])
def test_shifting_and_rescaling_x_moves_the_answer_with_it(shift, scale):
    x, y = np.arange(-7.0, 8), [67, 63, 78, 73, 96, 113, 131, 127, 107, 95, 80, 73, 72, 70, 66]

    def position(shift, scale):
        bounds = {"min": shift - 7 * scale, "max": shift + 7 * scale}
        each = solve(peak_project(y, shift + scale * x, w=2 * scale, x0=bounds)).marginals["x0"]
        return (each.mean - shift) / scale, each.sd / scale

    assert position(shift, scale) == pytest.approx(position(0, 1), abs=1e-4)


def test_numbers_are_rounded_to_their_uncertainty():
    def quoted(value, sd):
        return pattern("{} ± {}", [value, sd], last_place(sd))

    assert quoted(1.0449, 0.1812) == "1.04 ± 0.18"
    assert quoted(-0.0001, 0.0996) == "0.00 ± 0.10"
    assert quoted(1e7 + 0.123, 0.1) == "10000000.12 ± 0.10"
    assert quoted(-1.234e-30, 5e-32) == "(−1.234 ± 0.050) × 10⁻³⁰"
    assert quoted(81234, 1234) == "81200 ± 1200"


def test_reading_numbers_and_levels():
    assert [read_number(text) for text in ("1,5", "1.5", " 4e-3", "−2")] == [1.5, 1.5, 0.004, -2]
    assert [read_level(text) for text in ("90%", "90", "0.9")] == [0.9] * 3
    assert percent(read_level("5 sigma")) == "99.999943%"
    assert [symbol_of(name) for name in ("x0", "sigma", "Delta_2")] == ["x₀", "σ", "Δ₂"]


def test_the_example_holds_its_own_draw():
    assert drawn(example().with_simulation()) == example()


@given(shift=st.floats(-1e4, 1e4), power=st.integers(-25, 25))
@settings(derandomize=True, deadline=None, database=None, max_examples=25)
def test_shifting_and_rescaling_a_parameter_moves_the_answer_with_it(shift, power):
    scale = 10.0**power
    question = project(f"s / {scale} - {shift} + 1.5", {"s": {"min": shift * scale}}, y=[4])
    truth = stats.gamma.isf(0.1 * stats.gamma.sf(1.5, 5), 5) - 1.5
    assert solve(question).marginals["s"].quantile(0.9) / scale - shift == pytest.approx(
        truth, abs=2e-3
    )
