"""Columns beyond x and y: what they are taken for, and what they put within reach."""

import pytest

from bayesgui.assist.groups import groupings, with_prior
from bayesgui.assist.templates import for_data
from bayesgui.files.data_file import data_from, read_pasted


def table(header, row):
    rows = [",".join(map(str, row(k))) for k in range(1, 9)]
    return data_from(read_pasted("\n".join([header, *rows])), None)


def search(header="bin,mass,counts,sig,bkg,dbkg"):
    return for_data(table(header, lambda k: (k, 99.5 + k, 30 - k, k / 7, 29.5 - k, 2.5)), "")


def test_further_columns_offer_vectors():
    assert groupings(search()) == ["bin", "row"]


def test_bare_points_offer_rows_once_a_prior_has_a_name_in_it():
    project = for_data(table("x,y", lambda k: (k, 20 + k % 3)), "")
    assert groupings(project) == []
    assert groupings(with_prior(project, "B", "normal(x, 1)", {})) == ["row"]
    assert groupings(with_prior(project, "B", "normal(m, 1)", {})) == ["row"]


@pytest.mark.parametrize("error", ["se", "sei", "SE", "stderr", "SEM", "s.e.", "effect_se"])
def test_a_standard_error_is_an_error(error):
    data = table(f"study,effect,{error}", lambda k: (f"S{k}", 0.5 - k, 0.3))
    assert data.columns == {"y": "effect", "error": error}
    assert for_data(data, "").model.noise == "gaussian"


@pytest.mark.parametrize("header", ["depth,Se", "depth,SEM intensity", "time,se"])
def test_what_was_measured_is_no_standard_error(header):
    columns = table(header, lambda k: (k, 0.5 + k % 3)).columns
    assert [columns["x"], columns["y"]] == header.split(",")


@pytest.mark.parametrize(("last", "sum_"), [("dbkg", "bkg"), ("bkg_sd", "bkg"), ("dy", "bkg + dy")])
def test_a_background_is_made_of_shapes_alone(last, sum_):
    where = search(f"bin,mass,counts,sig,bkg,{last}").model.where
    assert where == {"signal_shape": "sig", "background_shape": sum_}
