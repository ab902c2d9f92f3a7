"""Vector parameters: their elements, and what their names mean in formulas."""

import numpy as np
import pytest
from scipy import integrate, stats

from bayesgui import Project
from bayesgui.inference.target import Target
from bayesgui.model.data.simulation import drawn, true_elements
from bayesgui.model.datasets import renamed, switched, without_dataset
from bayesgui.model.editing import simulated, with_model_text
from bayesgui.model.errors import InputError
from bayesgui.model.formula.program import evaluate
from bayesgui.model.problem import formulate, term_of
from bayesgui.model.sections import Simulation

VALUES = {
    "x": [5, 1, 4, 2, 3, 6],
    "y": [3, 1, 4, 1, 5, 9],
    "lab": ["Oslo", "St. Paul", "Oslo", "Bern", "St. Paul", "Bern"],
    "batch": [10, 2, 10, 2.5, 2, 2.5],
}
X, Y, LAB = np.array(VALUES["x"]), np.array(VALUES["y"]), np.array([0, 1, 0, 2, 1, 2])
POINT = np.array([1.5, 2.5, 4.0])


def project(a, expected="a", model=(), data=(), values=(), derived=(), **others):
    return Project(
        model={"expected": expected, "noise": "gaussian", "width": 1} | dict(model),
        data={"values": VALUES | dict(values)} | dict(data),
        parameters={"a": a, **others},
        derived=dict(derived),
    )


def two_sets(a, **rest):
    return Project(
        model={"expected": "a", "noise": "gaussian", "width": 1},
        datasets={
            "cold": {"data": {"values": {"y": [1, 2], "run": [12, 3]}}},
            "warm": {"data": {"values": {"y": [3, 4, 5], "run": [7, 3, 3]}}},
        },
        parameters={"a": a},
        **rest,
    )


def labels(whole):
    return formulate(whole).blocks[0].labels


def log_likelihood(whole, point):
    return Target(formulate(whole)).log_likelihood(np.asarray(point, dtype=float))


def test_text_keeps_its_order_and_numbers_are_sorted():
    assert formulate(project({"per": "lab"})).names == ("a[Oslo]", "a[St. Paul]", "a[Bern]")
    assert labels(project({"per": "batch"})) == ("2", "2.5", "10")
    assert labels(two_sets({"per": "run"})) == ("3", "7", "12")
    assert labels(two_sets({"per": "dataset"})) == ("cold", "warm")
    assert labels(two_sets({"per": "row"})) == ("1", "2", "3", "4", "5")
    assert labels(project({"per": "group"}, data={"columns": {"group": "lab"}}))[0] == "Oslo"


def test_data_sets_share_elements_by_label():
    expected = stats.norm([4, 1.5, 2.5, 1.5, 1.5]).logpdf([1, 2, 3, 4, 5]).sum()
    assert log_likelihood(two_sets({"per": "run"}), POINT) == pytest.approx(expected)


def test_rows_left_out_renumber_nothing():
    cut = {"range": [2, 6], "exclude": [[3.5, 5.5]]}
    assert labels(project({"per": "row"}, data=cut)) == ("4", "5", "6")
    by_lab = project({"per": "lab"}, data=cut)
    assert labels(by_lab) == ("St. Paul", "Bern")
    assert log_likelihood(by_lab, [2, 7]) == pytest.approx(
        stats.norm([7, 2, 7]).logpdf([1, 5, 9]).sum()
    )
    # A named prior still says something of a group with no data.
    assert labels(by_lab.with_parameter("a", prior="normal(0, 1)"))[0] == "Oslo"
    early = formulate(project({"per": "row"}, data={"arrived": 3}))
    assert [Y[int(label) - 1] for label in early.blocks[0].labels] == list(early.data.y)


CORRELATED = 0.5 * np.eye(6) + 0.3
BINS = [
    integrate.quad(lambda t, a: np.exp(t / a), x - 0.5, x + 0.5, (a,))[0]
    for x, a in zip(X, POINT[LAB], strict=True)
]
PLACES = {
    "mean": ({"expected": "a * x"}, {}, stats.norm(POINT[LAB] * X).logpdf(Y)),
    "width": ({"expected": "x", "width": "a"}, {}, stats.norm(X, POINT[LAB]).logpdf(Y)),
    "argument": (
        {"expected": "x", "noise": "student(dof=a)"},
        {},
        stats.t(POINT[LAB], X).logpdf(Y),
    ),
    "where": ({"expected": "s", "where": {"s": "a^2"}}, {}, stats.norm(POINT[LAB] ** 2).logpdf(Y)),
    "element": ({"expected": "a - a['St. Paul']"}, {}, stats.norm(POINT[LAB] - 2.5).logpdf(Y)),
    "listed": (
        {"expected": ["a", "2*a", "a", "a", "x", "a"]},
        {},
        stats.norm([1.5, 5, 1.5, 4, 3, 4]).logpdf(Y),
    ),
    "bins": ({"expected": "exp(x / a)", "integrate": True}, {}, stats.norm(BINS).logpdf(Y)),
    "covariance": (
        {"width": None},
        {"covariance": CORRELATED.tolist()},
        stats.multivariate_normal(POINT[LAB], CORRELATED).logpdf(Y),
    ),
    "limit": (
        {},
        {"values": VALUES | {"censored": [0, 0, 0, -1, 0, 0]}},
        np.where(X == 2, stats.norm(POINT[LAB]).logcdf(Y), stats.norm(POINT[LAB]).logpdf(Y)),
    ),
}


@pytest.mark.parametrize("place", PLACES)
def test_a_name_means_the_rows_own_element(place):
    model, data, expected = PLACES[place]
    target = Target(formulate(project({"per": "lab"}, model=model, data=data)))
    assert target.log_likelihood(POINT) == pytest.approx(np.sum(expected))
    steps = 1e-5 * np.eye(3)
    slopes = (target.log_density(POINT + steps) - target.log_density(POINT - steps)) / 2e-5
    assert target.value_and_gradient(POINT[None])[1][0] == pytest.approx(slopes, rel=1e-4)


def test_events_have_an_element_for_each_data_set():
    sets = {"one": [0.2, 0.7, 0.9], "two": [0.5]}
    whole = Project(
        model={"expected": "a * x", "noise": "poisson", "integrate": True},
        datasets={
            n: {"data": {"values": {"t": t}, "events": "t", "range": [0, 1]}}
            for n, t in sets.items()
        },
        parameters={"a": {"per": "dataset", "min": 0}},
    )
    expected = np.log([0.4, 1.4, 1.8, 1.5]).sum() - (2 + 3) / 2
    assert log_likelihood(whole, [2, 3]) == pytest.approx(expected)
    with pytest.raises(InputError, match="no rows"):
        formulate(whole.with_parameter("a", per="row"))


def test_a_fixed_vector_has_one_value_throughout():
    whole = project({"per": "lab", "value": 2}, "a + a[Oslo] + b", b={})
    assert log_likelihood(whole, [1]) == pytest.approx(stats.norm(5).logpdf(Y).sum())


def test_derived_quantities_take_elements_or_have_their_own():
    derived = {
        "gap": 'a[ Oslo ] - a["St. Paul"]',
        "scaled": "a * batch",
        "last": "scaled[Bern] + 1",
    }
    problem = formulate(project({"per": "lab"}, derived=derived))
    values = dict(zip(problem.names, POINT, strict=True))
    assert {name: evaluate(node, values) for name, node in problem.derived.items()} == {
        "gap": -1, "scaled[Oslo]": 15, "scaled[St. Paul]": 5, "scaled[Bern]": 10, "last": 11
    }  # fmt: skip


@pytest.mark.parametrize(
    ("whole", "message"),
    [
        (project({"per": "labs"}), "parameters.a.per: .*no column 'labs'. Did you mean 'lab'"),
        (project({}, "a * lab"), "'lab' is a column of text"),
        (project({}, "a[1]"), "a has no elements"),
        (project({"per": "lab"}, derived={"d": "a[Olso]"}), "derived.d: .*Did you mean 'Oslo'"),
        (project({"per": "lab"}, derived={"d": "a * x"}), "'x' is not the same in all the rows"),
        (project({"per": "lab"}, derived={"d": "a + d[Oslo]"}), "in terms of itself"),
        (project({"per": "lab"}, values={"lab": ["A", "", *"BBBB"]}), "lab is empty in row 2"),
        (project({"per": "row"}, values={"row": list("AABBCC")}), "'row' is also a column"),
        (project({"per": "lab"}, values={"x": range(6)}, data={"rebin": 2}), "merged"),
        (project({}, values={"y": list("abcdef")}), "data.values.y: must be a list of numbers"),
    ],
)
def test_faults_are_named(whole, message):
    with pytest.raises(InputError, match=message):
        formulate(whole)


def test_the_limit_names_the_count_and_the_vector():
    def sized(rows):
        return project({"per": "row"}, "a + b", data={"values": {"y": np.zeros(rows)}}, b={})

    assert len(formulate(sized(1999)).names) == 2000
    with pytest.raises(InputError, match=r"a\.per: there are 2,001 .* a has 2,000"):
        formulate(sized(2000))


def test_hundreds_of_scalars_fit_in_a_formula():
    names = [f"nuisance_of_the_calibration_{k}" for k in range(400)]
    whole = project(
        {}, " * ".join(["a", *(f"(1 + 0.01 * {n})" for n in names)]), **{n: {} for n in names}
    )
    expected = stats.norm(1.01**400).logpdf(Y).sum()
    assert log_likelihood(whole, np.ones(401)) == pytest.approx(expected)


def test_data_sets_take_their_elements_with_them():
    whole = two_sets({"per": "dataset"}, derived={"gap": "a[cold] - a[warm]"})
    assert formulate(renamed(whole, "ice [1]")).quantities == ["a[ice [1]]", "a[warm]", "gap"]
    off = switched(whole, "cold", on=False)
    assert formulate(off).quantities == ["a[warm]"]
    assert term_of(off, "cold").data.y.size == 2
    assert formulate(without_dataset(whole)).quantities == ["a[data]"]


def test_editing_keeps_a_hierarchy_until_its_vector_goes():
    a = {"per": "lab", "prior": "normal(g * batch, sigma)"}
    whole = project(a, derived={"sigma": "1 / sqrt(tau)"}, g={}, tau={"min": 0})
    assert list(with_model_text(whole, "2 * a[Oslo]", {}).parameters) == ["a", "g", "tau"]
    assert list(with_model_text(whole, "c", {}).parameters) == ["c"]


def simulation(prior, truth, rows=1500, **bounds):
    data = {"values": {"x": np.arange(rows)}, "simulation": {"truth": truth}}
    a = {"per": "row", "prior": prior, **bounds}
    return project(a, model={"width": 1e-9}, data=data, mu={}, tau={})


@pytest.mark.parametrize(
    ("prior", "bounds", "law"),
    [
        ("normal(mu, tau)", {}, stats.norm(3, 2)),
        ("normal(mu, tau)", {"min": 4}, stats.truncnorm(0.5, np.inf, 3, 2)),
        ("gamma(shape=mu, rate=tau)", {}, stats.gamma(3, scale=0.5)),
        ("beta(mu, tau)", {}, stats.beta(3, 2)),
        ("flat", {"min": 1, "max": 3}, stats.uniform(1, 2)),
    ],
)
def test_true_elements_are_drawn_from_their_prior(prior, bounds, law):
    y = drawn(simulation(prior, {"mu": 3, "tau": 2}, **bounds)).data.values["y"]
    assert stats.kstest(y, law.cdf).pvalue > 0.01


def test_true_elements_can_be_given():
    y = drawn(simulation("flat", {"a": 5, "a[2]": 7}, 3)).data.values["y"]
    assert y == pytest.approx([5, 7, 5])
    with pytest.raises(InputError, match="'tau' needs a true value"):
        drawn(simulation("normal(mu, tau)", {"mu": 1}))
    with pytest.raises(InputError, match="'a' needs a true value"):
        drawn(simulation("flat", {}))


def test_simulated_data_sets_agree_on_a_shared_element():
    whole = two_sets({"per": "run", "prior": "normal(0, 10)"}).with_model(width=1e-9)
    whole = whole.with_each_data(
        lambda name, data: data.undrawn().replace(simulation=Simulation(seed=len(data.values["y"])))
    )
    truth = true_elements(whole).values
    assert formulate(whole).data.y == pytest.approx([truth[f"a[{k}]"] for k in (12, 3, 7, 3, 3)])
    assert len(set(truth.values())) == 3


def test_simulating_from_data_keeps_their_groups():
    whole = project(
        {"per": "lab", "prior": "normal(batch, 1e-9)"},
        model={"width": 1e-9},
        data={"range": [2, 6]},
    )
    data = drawn(simulated(whole, {})).data.values
    assert data.texts["lab"].tolist() == ["Oslo", "Oslo", "Bern", "St. Paul", "Bern"]
    assert data["y"] == pytest.approx([10, 10, 2.5, 2, 2.5])
