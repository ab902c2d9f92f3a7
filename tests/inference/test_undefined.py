"""A formula with no value for part of the prior's range, or for all of it."""

import numpy as np
import pytest

from bayesgui import Project, load, solve
from bayesgui.assist.templates import gallery, with_template
from bayesgui.files.lessons import lesson_files
from bayesgui.inference.summaries.undefined import undefined_doubts, why_undefined
from bayesgui.inference.target import Target
from bayesgui.model.formula.parser import parse
from bayesgui.model.formula.typed import typed
from bayesgui.model.problem import formulate
from tests.helpers import project

X = np.arange(10.0)


def between(low, high):
    return {"min": low, "max": high}


def fit(formula, parameters, width="0.3", x=X):
    return project(formula, parameters, "gaussian", width=width, x=x, y=np.sqrt(x + 1))


def doubts(asked, *peak):
    with np.errstate(all="ignore"):
        return [doubt.text for doubt in undefined_doubts(Target(formulate(asked)), np.array(peak))]


def test_a_result_says_where_its_formula_is_undefined():
    result = solve(fit("A*sqrt(x - x0)", {"A": {}, "x0": between(-10, 5)}))
    assert [doubt.text for doubt in result.doubts if doubt.kind == "undefined"] == [
        "The formula is undefined where x0 > 0, since sqrt(x − x0) has no value at x = 0. That "
        "part of the prior is left out. Bound x0, or switch the term off with step(x − x0)."
    ]


@pytest.mark.parametrize(
    ("asked", "peak", "words"),
    [
        (fit("log(x - a)", {"a": {}}, x=X + 1.7e9 + 0.25), [1.7e9], "a > 1700000000.25,"),
        (fit("sqrt(x - a)", {"a": between(-1e15, 1e15)}, x=X + 1), [0.5], "a > 1,"),
        (fit("sqrt(x - a)", {"a": {"prior": "normal(-1, 1)"}}), [-1], "a > 0,"),
        (fit("sqrt(x - a)", {"a": {}}).with_model(integrate=True), [-1], "a > −0.5,"),
        (fit("log(x - a)", {"a": {}}, x=np.roll(np.arange(999.0), 7)), [-1], "a > 0,"),
        (fit("asin(a*x/7)", {"a": {}}), [0.1], "a < −0.7778 or a > 0.7778,"),
        (fit("1/(1 + (x/a)^h)", {"a": {}, "h": 1.5}), [3], "a < 0, since (x/a)^h has no value"),
        (fit("step(x - a)*sqrt(x - 1.5)", {"a": {}}), [3], "a < 1,"),
        (fit("sqrt(a*x + b)", {"a": {}, "b": between(0, 9)}), [1, 4.5], "−0.5 (at the best b)"),
        (fit("log(a + b)", {"a": between(-1, 5), "b": between(-1, 5)}), [2, 2], "such as a = "),
        (fit("x", {"v": {}}, width="sqrt(v)"), [1], "v < 0, since sqrt(v) has no value there"),
    ],
)
def test_the_edge_is_found(asked, peak, words):
    (text,) = doubts(asked, *peak)
    assert words in text


@pytest.mark.parametrize(
    "asked",
    [
        fit("sqrt(x - a)", {"a": between(-9, 0)}),
        fit("sqrt(x - a)", {"a": {"prior": "normal(-1, 0.1)"}}),
        fit("sqrt(x - a)", {"a": {"prior": "density(step(-a))"}}),
        fit("step(x - a)*sqrt(x - a)", {"a": {}}),
        fit("max(x - a, 0)^0.3 + (x - a)^-2", {"a": {}}),
        fit("sin(x)/x + sqrt(abs(a))", {"a": {}}),
        fit("exp(a*x) - exp(2*a*x) + sqrt(a^2)", {"a": {}}),
        fit("x", {"a": {}}, width="-a"),
        project("x - a", {"a": {}}, x=X, y=X),
    ],
)
def test_no_doubt_where_the_prior_is_whole_or_only_the_noise_law_cuts_it(asked):
    assert not doubts(asked, -1.0)


def test_no_lesson_or_template_raises_it():
    x = np.arange(-5.0, 60)
    counts = np.random.default_rng(0).poisson(20 + 90 * np.exp(-(((x - 25) / 4) ** 2)))
    bare = Project(data={"values": {"x": x, "y": counts}})
    shapes = [with_template(bare, name) for name in gallery() if name != "columns"]
    for each in [*map(load, lesson_files().values()), *shapes]:
        if each.has_model and each.free:
            assert not doubts(each, *Target(formulate(each)).start), each.title


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("sqrt(x - a)", "sqrt(x − a) has no value at x = 0, in row 1."),
        ("a*log(9 - x)", "log(9 − x) is infinite at x = 9, in row 10."),
        ("1/tanh(a*(x-3)) - 1/(a*(x-3))", "has no value at x = 3, in row 4."),
        (["a", "log(1 - a)", *"a" * 8], "log(1 − a) has no value in row 2."),
        ("-a", ""),
    ],
)
def test_a_formula_that_never_has_a_value_is_traced_to_its_operation_and_row(formula, words):
    with np.errstate(all="ignore"):
        sentence = why_undefined(Target(formulate(fit(formula, {"a": between(2, 5)}))))
    assert sentence.endswith(words)
    assert bool(sentence) == bool(words)


@pytest.mark.parametrize("text", ["a-(b-c)/(d*-e)", "(-a)^(b^c)^-2", "-(a+b)*max(a,1e-20)"])
def test_a_quoted_formula_reads_back_the_same(text):
    assert parse(typed(parse(text))) is parse(text)
