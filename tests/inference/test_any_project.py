"""However odd a project is, it gets a picture or a refusal. SEEDS sets a longer run."""

import json
import os
import random

import numpy as np
import pytest

from bayesgui import Project
from bayesgui.gui.session.display import final_display
from bayesgui.report.text import result_text

pytestmark = pytest.mark.usefixtures("impatient")

FORMULAS = [
    *("a", "a + b", "a * b + c", "a * x + b", "a * exp(-x / b) + c", "a^b", "abs(a) + step(b - x)"),
    *("a * exp(-(x - b)^2 / c^2) + 1", "sqrt(a) + log(b)", "a / b", "2 + sin(a * x)", "0 * a"),
]
DERIVED = ["a^2", "1 / a", "log(a)", "a / b", "exp(a)", "step(a - 1)", "a - a", "b", "a^1e9"]
PRIORS = [
    *["flat"] * 6,
    *("jeffreys", "flat_in(log(@))", "flat_in(sqrt(@))", "normal(#, 1)", "normal(1, #)"),
    *("gamma(mean=#, sd=#)", "lognormal(median=#, factor=1.3)", "beta(#, 2)", "density(@^#)"),
]
NUMBERS = [0, 1, 1, 2, 2, 7, 40, -1, 0.5, 0.01, 1e9, 1e-30, 1e30]
PAGES = ["posterior"] * 3 + ["intervals", "priors", "odds", "data", "corner", "datum"]


def odd_project(seed):
    pick = random.Random(seed).choice

    def parameter(name):
        prior = pick(PRIORS).replace("@", name)
        while "#" in prior:
            prior = prior.replace("#", f"({pick(NUMBERS)})", 1)
        low = pick([-np.inf, 0, 0, pick(NUMBERS)])
        free = {"min": low, "max": pick([np.inf, 100, pick(NUMBERS)]), "prior": prior}
        return free if name == "a" else pick([free, pick(NUMBERS), 1])

    size, noise = pick([1, 2, 3, 12]), pick(["poisson", "poisson", "gaussian", "cauchy"])
    counts = np.random.default_rng(seed).poisson(pick([0, 1, 9, 1e9]), size)
    return Project(
        model={
            "expected": pick([pick(FORMULAS)] * 9 + [[pick(FORMULAS) for _ in range(size)]]),
            "noise": noise,
            "width": None if noise == "poisson" else pick(["1", "c", "a"]),
            "integrate": pick([False, False, True]),
        },
        data={"values": {"x": pick([1, 1, 1e-9, 1e9]) * np.arange(size), "y": counts}},
        parameters={name: parameter(name) for name in "abc"},
        derived=pick([{}, {"q": pick(DERIVED)}]),
        report={
            "level": pick([0.68, 0.9, 1e-6, 1 - 1e-7]),
            "interval": pick(["shortest", "upper"]),
        },
        view={"page": pick(PAGES), "quantity": "q", "show": pick([(), ("conditional", "band")])},
    )


USUAL = 100
# Each of these reaches a different limit of floating point.
EXTREME = [143, 367, 375, 441, 471, 841, 960, 1310, 1500, 1638]


def check_outcome(seed):
    """Checks whatever comes back, and says whether it is a result with plots."""
    project = odd_project(seed)
    display = final_display(project)
    assert display.fault or display.figure.plots or display.figure.message
    if display.fault:
        assert len(str(display.fault).split()) > 3
    if not display.result:
        assert display.fault
        return False
    answer = json.loads(json.dumps(display.result.to_dict(), allow_nan=False))
    assert "nan" not in result_text(display.result)
    assert list(answer["parameters"]) == [*project.free, *project.derived]
    assert answer["level"] == project.report.level
    assert answer["data"]["points"] == len(project.data.values["y"])
    assert answer["data"]["total"] == sum(project.data.values["y"])
    for name, got in answer["parameters"].items():
        assert_consistent(got, answer["level"], project.parameters.get(name))
    for name in project.free:
        parameter = project.parameters[name]
        assert parameter.min <= answer["peak"]["values"][name] <= parameter.max
    return bool(display.figure and display.figure.plots)


def assert_consistent(got, level, parameter):
    """What is true of any distribution. A derived quantity has no `parameter`."""
    low, high = (parameter.min, parameter.max) if parameter else (-np.inf, np.inf)
    limits = [got["lower"], got["median"], got["upper"]][:: 1 if level > 0.5 else -1]
    for rising in (
        limits,
        [got["central"][0], got["median"], got["central"][1]],
        [end for piece in got["shortest"] for end in piece],
        [got["mode"]],
        [] if got["mean"] is None else [got["mean"]],
    ):
        assert [low, *rising, high] == sorted([low, *rising, high])
    assert got["shortest"]
    assert got["sd"] is None or got["sd"] >= 0


def test_a_fair_share_of_odd_projects_are_answered():
    answered = 0
    for seed in range(USUAL):
        try:
            answered += check_outcome(seed)
        except Exception as error:
            error.add_note(f"with odd_project({seed})")
            raise
    # Many are impossible by design, but 38 of them have an answer.
    assert answered >= 35


@pytest.mark.parametrize("seed", [*range(USUAL, int(os.environ.get("SEEDS", 0))), *EXTREME])
def test_a_picture_or_a_refusal(seed):
    check_outcome(seed)


LAWS = [
    *("binomial", "binomial(trials=40)", "binomial(trials=b)", "negative_binomial(c)"),
    *("negative_binomial(0.01)", "student(dof=b)", "student(0.5)", "lognormal(0.3)"),
    *("lognormal(c)", "poisson", "poisson", "gaussian", "gaussian"),
]


def odd_terms(seed):
    """An odd project's parameters, with odd data sets of every kind."""
    pick, rng = random.Random(seed).choice, np.random.default_rng(seed)

    def dataset():
        noise, size = pick(LAWS), pick([1, 3, 12])
        values = {"x": np.arange(size), "y": rng.poisson(pick([0.3, 9]), size) + pick([0, 1])}
        model, data = {"expected": pick(FORMULAS), "noise": noise}, {"values": values}
        if noise == "gaussian" and pick([0, 1]):
            data["covariance"] = np.eye(size) + pick([0, 1, 1e9])
        elif noise == "poisson" and pick([0, 1]):
            model["integrate"] = True
            data |= {"events": "y", "range": (0, 20), "exclude": pick([(), ((3, 5),)])}
        else:
            model["width"] = pick(["1", "c"]) if noise.startswith(("gau", "stu")) else None
            values |= pick([{}, {"censored": rng.integers(-1, 2, size)}])
        return {"model": model, "data": data, "off": pick([False] * 5 + [True])}

    usual = {name: pick([{"min": 0.1, "max": 30}, {"min": 0}, 2]) for name in "bc"}
    return odd_project(seed).replace(
        data={},
        datasets={name: dataset() for name in "pq"[: pick([1, 2])]},
        parameters={"a": {"min": 0, "max": 20, "prior": pick(["flat", "jeffreys"])}, **usual},
    )


def test_odd_data_sets_get_a_picture_or_a_refusal():
    answered = 0
    # The first few hold a ridge that takes many seconds.
    for seed in range(10, 10 + (count := int(os.environ.get("SEEDS", 40)))):
        display = final_display(odd_terms(seed))
        assert display.fault or display.figure.plots or display.figure.message, seed
        if display.result:
            answered += 1
            answer = json.loads(json.dumps(display.result.to_dict(), allow_nan=False))
            for name, got in answer["parameters"].items():
                assert_consistent(got, answer["level"], display.project.parameters.get(name))
    assert answered >= count / 5
