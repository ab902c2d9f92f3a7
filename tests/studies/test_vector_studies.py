"""What maps a result's names back to the project works with vectors, or says why not."""

import numpy as np
import pytest
from scipy import stats

from bayesgui import Project, solve
from bayesgui.inference.structure import structure_of
from bayesgui.model.errors import InputError
from bayesgui.model.problem import formulate
from bayesgui.model.rivals import keep_rival
from bayesgui.studies.odds import odds
from bayesgui.studies.profile import profile_likelihood
from bayesgui.studies.rivals import compare_rivals
from bayesgui.studies.robustness import parameters_to_check, robustness

X, Y = np.array([0, 1, 2, 0, 1, 2]), np.array([1.0, 2.5, 2.0, 4.0, 4.5, 6.0])
DESIGN = np.column_stack([[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1], X])
PROJECT = Project(
    model={"expected": "a + slope * x", "noise": "gaussian", "width": 1},
    data={"values": {"x": X, "y": Y, "lab": list("pppqqq")}},
    parameters={"a": {"per": "lab", "prior": "normal(0, 3)"}, "slope": {"prior": "normal(0, 3)"}},
)


def log_evidence(design):
    return stats.multivariate_normal(cov=np.eye(6) + 9 * design @ design.T).logpdf(Y)


@pytest.fixture(scope="module")
def result():
    return solve(PROJECT)


def test_the_shape_of_a_formula_tells_each_elements_role():
    assert structure_of(formulate(PROJECT)).linear == (0, 1, 2)
    line = structure_of(formulate(PROJECT.with_model(expected="slope * exp(-abs(x - a))")))
    assert (line.linear, line.detailed) == ((2,), (0, 1))


def test_the_odds_on_a_scalar(result):
    expected = log_evidence(DESIGN) - log_evidence(DESIGN[:, :2])
    assert odds(result, "slope").log_odds == pytest.approx(expected, abs=1e-3)
    with pytest.raises(InputError, match="a is a vector"):
        odds(result, "a[p]")


def test_a_vector_against_one_shared_value():
    rivalry = compare_rivals(keep_rival(PROJECT, "apart").with_parameter("a", per=""))
    shared, apart = rivalry.models
    assert apart.log_evidence == pytest.approx(log_evidence(DESIGN), abs=1e-3)
    assert shared.log_evidence == pytest.approx(log_evidence(np.column_stack([X**0, X])), abs=1e-3)
    best = DESIGN @ np.linalg.lstsq(DESIGN, Y)[0]
    assert apart.log_likelihood == pytest.approx(stats.norm(best).logpdf(Y).sum())


def test_the_profile_of_an_element(result):
    precision = DESIGN.T @ DESIGN + np.diag([0, 1 / 9, 1 / 9])
    centre, sd = np.linalg.solve(precision, DESIGN.T @ Y)[0], np.linalg.inv(precision)[0, 0] ** 0.5
    z = np.linspace(-2, 2, 9)
    found = profile_likelihood(result, "a[p]", centre + sd * z)
    assert found == pytest.approx(np.exp(-(z**2) / 2), abs=2e-3)


def test_priors_are_compared_for_scalars(result):
    assert parameters_to_check(PROJECT) == ["slope"]
    flat = robustness(PROJECT, "slope", result).trials[1].distribution
    precision = DESIGN.T @ DESIGN + np.diag([1 / 9, 1 / 9, 0])
    assert flat.quantile(0.5) == pytest.approx(
        np.linalg.solve(precision, DESIGN.T @ Y)[2], abs=1e-3
    )
    with pytest.raises(InputError, match="a is a vector"):
        robustness(PROJECT, "a")


def test_where_a_formula_has_no_value_is_told_by_the_vectors_name():
    root = PROJECT.with_model(expected="sqrt(a) + slope * x").with_parameter("slope", value=0.5)
    (doubt,) = (each for each in solve(root).doubts if each.kind == "undefined")
    assert "where a[p] < 0, since sqrt(a) has no value" in doubt.text
    assert doubt.text.endswith("Bound a.")


def test_a_guessed_bound_gives_way_to_any_element():
    cut = PROJECT.with_parameter("slope", value=0).with_parameter(
        "a", prior="flat", max=5, guess={"max": "highest"}
    )
    assert solve(cut).marginals["a[q]"].quantile(0.5) == pytest.approx(Y[3:].mean(), abs=1e-3)
