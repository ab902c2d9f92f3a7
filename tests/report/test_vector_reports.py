"""Vectors in words, tables and draws."""

import csv
import io
import json

import numpy as np
import pytest
from scipy import stats

from bayesgui import Project, solve
from bayesgui.batch import batch_sheet, outcomes
from bayesgui.inference.summaries.elements import Elements, vectors_in
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.report.draws import draws_csv, draws_text
from bayesgui.report.markup import result_html, table_text
from bayesgui.report.text import result_text

approx = pytest.approx
LABELS = ["=A1", "<i>b</i>", "50% & $_#", "7", "a, b"]
Y = np.array([-4.0, -2, 0, 2, 9])
# Effects that scatter by 1 are each read ± 1, so each lies halfway to the mean of the readings.
THETA = (Y + Y.mean()) / 2
PROJECT = Project(
    model={"expected": "theta + 0 * k", "noise": "gaussian", "width": 1},
    data={"values": {"chain": LABELS, "y": Y}},
    parameters={
        "theta": {"per": "chain", "prior": "normal(mu, 1)", "unit": "cm"},
        "k": {"prior": "normal(0, 1)"},
        "mu": {},
    },
    derived={"excess": "theta - mu", "twice": "2 * mu"},
)


@pytest.fixture(scope="module")
def result():
    return solve(PROJECT)


def test_the_text_leads_with_the_population_and_sums_up_a_vector(result):
    lines = result_text(result).splitlines()
    assert [line.split()[0] for line in lines[:5]] == ["μ", "twice", "k", "θ", "excess"]
    words = lines[3].replace("−", "-").split()
    assert lines[3].startswith("θ × 5, one for each chain: medians from")
    assert [float(words[k]) for k in (9, 11, -1)] == approx([-1.5, 5, np.sqrt(0.6)], abs=0.04)
    assert not any(LABELS[0] in line or "curvature" in line for line in lines)


def test_tables_list_every_element_and_labels_stay_text(result):
    rows = list(csv.DictReader(io.StringIO(table_text(result, ".csv"))))
    own = [row for row in rows if row["unit"] == "cm"]
    assert [row["quantity"] for row in own] == [f"theta[{label}]" for label in LABELS]
    assert [float(row["mean"]) for row in own] == approx(THETA, abs=0.04)
    assert r"$\theta $$_{\mbox{\scriptsize 50\% \& \$\_\#}}$" in table_text(result, ".tex")
    assert r"θ\[\<i\>b\</i\>\]" in table_text(result, ".md")
    assert "<i>" not in result_html(result)
    assert [*map(symbol_of, ["theta[7]", "b1[2]", "mu_alpha"])] == ["θ₇", "b₁[2]", "μ_α"]


def test_draws_keep_their_chains_and_vectors(result):
    chains, document = result.posterior.chains(), json.loads(draws_text(result, ".JSON"))
    drawn = {name: np.array(each) for name, each in document["posterior"].items()}
    assert document["coords"] == {"chain_": LABELS}
    assert document["dims"] == {"theta": ["chain_"], "excess": ["chain_"]}
    assert (drawn["theta"] == chains[..., :5]).all()
    assert drawn["excess"] == approx(drawn["theta"] - drawn["mu"][..., None])
    header, *rows = csv.reader(io.StringIO(draws_csv(result)))
    assert header[:3] == ["chain", "draw", "theta[=A1]"]
    row = rows[chains.shape[1] + 2]
    assert [*map(float, row[:9])] == [1, 2, *chains[1, 2]]


def test_a_study_can_ask_for_one_derived_element():
    found = solve(PROJECT.with_report(draws=2000), wanted=["excess[7]"])
    assert found.marginals["excess[7]"].mean == approx(THETA[3] - Y.mean(), abs=0.06)


def test_a_batch_sums_up_a_vector(tmp_path):
    (file := tmp_path / "other.csv").write_text("chain,y\np,0\nq,3\nr,6\n")
    sheet = batch_sheet(PROJECT, list(outcomes(PROJECT, "", [str(file)])))
    row = dict(zip(sheet.header, sheet.rows[0], strict=True))
    keys = ("mu_mean", "theta_count", "theta_least_median", "theta_greatest_median")
    assert [float(row[key]) for key in keys] == approx([3, 3, 1.5, 4.5], abs=0.05)


@pytest.mark.parametrize(
    ("parameter", "law"),
    [
        ({"prior": "gamma(shape=0.5, rate=2)"}, stats.gamma(0.5, scale=0.5)),
        ({"prior": "cauchy(0, 3)", "min": 0}, stats.halfcauchy(scale=3)),
    ],
)
def test_the_population_is_the_prior_within_its_bounds(parameter, law):
    found = solve(
        Project(
            model={"expected": "rate", "noise": "poisson"},
            data={"values": {"y": [2, 5]}},
            parameters={"rate": {"per": "row", **parameter}},
            report={"level": 0.9},
        )
    )
    spread = Elements(found).population(*vectors_in(found.target.problem))
    assert spread == approx(law.ppf([0.5, 0.05, 0.95]), rel=0.005)
