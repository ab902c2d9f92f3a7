"""Priors whose arguments are free parameters or columns."""

import numpy as np
import pytest
from scipy import stats

from bayesgui import Project
from bayesgui.inference.norms import log_norms
from bayesgui.inference.target import Target
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import derivative
from bayesgui.model.priors import FAMILIES
from bayesgui.model.problem import formulate

VALUES = {
    "y": [1, 2, 3, 4, 5],
    "school": list("ppqrr"),
    "district": list("NNSNN"),
    "size": [10, 10, 30, 20, 20],
    "stream": [1, 2, 1, 2, 1],
}
LAWS = {
    "normal(p, q)": lambda p, q: stats.norm(p, q),
    "lognormal(median=p, factor=q)": lambda p, q: stats.lognorm(np.log(q), scale=p),
    "gamma(mean=p, sd=q)": lambda p, q: stats.gamma((p / q) ** 2, scale=q**2 / p),
    "gamma(shape=p, rate=q)": lambda p, q: stats.gamma(p, scale=1 / q),
    "beta(p, q)": stats.beta,
    "exponential(p * q)": lambda p, q: stats.expon(scale=p * q),
    "cauchy(p, q)": stats.cauchy,
    "student(p + q, p, q)": lambda p, q: stats.t(p + q, p, q),
}
ELEMENTS = np.array([0.3, 0.5, 0.6])


def problem(derived=(), **parameters):
    return formulate(
        Project(
            model={"expected": "a", "noise": "gaussian", "width": 1},
            data={"values": VALUES},
            parameters=parameters,
            derived=dict(derived),
        )
    )


@np.errstate(all="ignore")
def log_prior(whole, point):
    """Normalised, but for any flat priors with no end."""
    target, point = Target(whole), np.array(point, dtype=float)
    likelihood = target.log_likelihood(point) - whole.log_constant
    norms = [norm for norm in log_norms(whole).values() if np.isfinite(norm)]
    return target.log_density(point[None])[0] - likelihood - sum(norms)


def test_every_family_is_tried():
    assert len(LAWS) == len(FAMILIES)


@pytest.mark.parametrize("prior", LAWS)
@pytest.mark.parametrize("bounds", [{}, {"min": 0.2}, {"max": 0.7}, {"min": 0.2, "max": 0.7}])
def test_it_is_normalised_after_the_cut_with_its_slopes(prior, bounds):
    whole = problem(a={"per": "school", "prior": prior, **bounds}, p={}, q={})

    def exact(p, q):
        law = LAWS[prior](p, q)
        mass = law.cdf(bounds.get("max", np.inf)) - law.cdf(bounds.get("min", -np.inf))
        return (law.logpdf(ELEMENTS) - np.log(mass)).sum()

    assert log_prior(whole, [*ELEMENTS, 1.3, 1.7]) == pytest.approx(exact(1.3, 1.7))
    program = Target(whole).program([derivative(whole.joint_prior, name) for name in "pq"])
    with np.errstate(all="ignore"):
        slopes = np.ravel(program(*np.array([*ELEMENTS, 1.3, 1.7])[:, None]))
    steps, centre = 1e-5 * np.eye(2), np.array([1.3, 1.7])
    differences = [(exact(*centre + s) - exact(*centre - s)) / 2e-5 for s in steps]
    assert slopes == pytest.approx(differences, rel=1e-6, abs=1e-8)


@pytest.mark.parametrize(("mean", "sd"), [(-80, 1), (90, 1), (0.5, 1e14)])
def test_a_cut_far_in_a_tail_or_narrow_keeps_its_digits(mean, sd):
    whole = problem(a={"prior": "normal(p, q)", "min": 0, "max": 1}, p={}, q={})
    cut = stats.truncnorm(-mean / sd, (1 - mean) / sd, mean, sd).logpdf(0.3) if sd == 1 else 0
    assert log_prior(whole, [0.3, mean, sd]) == pytest.approx(cut, abs=1e-9)


@pytest.mark.parametrize("prior", ["beta(2 * p, 1)", "gamma(mean=1, sd=2 * p)", "normal(0, 2 * p)"])
def test_an_impossible_argument_has_no_density(prior):
    assert log_prior(problem(a={"prior": prior}, p={}), [0.5, -0.2]) == -np.inf


def test_a_width_is_positive_and_its_own_prior_is_normalised_there():
    whole = problem(a={"prior": "normal(0, q)"}, q={"prior": "normal(0, 2)"})
    expected = stats.norm(0, 3).logpdf(1) + stats.halfnorm(0, 2).logpdf(3)
    assert log_prior(whole, [1, 3]) == pytest.approx(expected)


def test_levels_nest_and_take_predictors():
    whole = problem(
        a={"per": "row", "prior": "normal(s, 1)"},
        s={"per": "school", "prior": "normal(d + g * size, sigma)"},
        d={"per": "district", "prior": "normal(0, 3)"},
        g={},
        precision={"min": 0},
        derived={"sigma": "1 / sqrt(precision)"},
    )
    a, s, d = np.arange(5), np.array([1.0, 4, 2]), np.array([0.5, -1])
    expected = (
        stats.norm(s[[0, 0, 1, 2, 2]]).logpdf(a).sum()
        + stats.norm(d[[0, 1, 0]] + 0.1 * np.array([10, 30, 20]), 0.5).logpdf(s).sum()
        + stats.norm(0, 3).logpdf(d).sum()
    )
    assert log_prior(whole, [*a, *s, *d, 0.1, 4]) == pytest.approx(expected)
    assert [block.is_hierarchical for block in whole.blocks] == [True, True, False, False, False]


@pytest.mark.parametrize("prior", ["normal(0, size)", "density(exp(-(a / size)^2 / 2))"])
def test_each_element_can_have_a_prior_of_its_own(prior):
    whole = problem(a={"per": "school", "prior": prior, "min": -5})
    sizes = np.array([10, 30, 20])
    expected = stats.truncnorm(-5 / sizes, np.inf, 0, sizes).logpdf(ELEMENTS).sum()
    assert log_prior(whole, ELEMENTS) == pytest.approx(expected, abs=1e-5)
    assert not whole.is_hierarchical


def by(column, prior="flat"):
    return {"per": column, "prior": prior}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"a": {"prior": "normal(b, 1)"}, "b": {"prior": "normal(a, 1)"}}, "in a circle"),
        ({"a": by("school", "normal(b, 1)"), "b": by("stream")}, r"of b is not the same .*a\[p\]"),
        ({"a": by("school", "normal(stream, 1)")}, "'stream' is not the same in all the rows"),
        ({"a": by("school", "normal(district, 1)")}, "'district' is a column of text"),
        ({"a": {"prior": "normal(b, 1)"}, "b": by("school")}, r"Say which element, as in b\[p\]"),
        ({"a": {"prior": "normal(size, 1)"}}, "only the prior of a vector"),
        ({"a": {"prior": "density(exp(-a / b))"}, "b": {}}, "could not be normalised"),
        ({"a": by("school", "normal(0, 20 - size)")}, "sd of normal must be above 0, not -10"),
        ({"a": {"prior": "normal(0, b)"}, "b": {"max": 0}}, "b.max: another prior needs it"),
    ],
)
def test_faults_are_named(parameters, message):
    with pytest.raises(InputError, match=message):
        problem(**parameters)
