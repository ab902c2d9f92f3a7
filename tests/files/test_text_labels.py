"""Columns of text are kept, as labels."""

from pathlib import Path

import numpy as np
import openpyxl
import pytest
from helpers import assert_matches
from scipy import stats

from bayesgui import Project, load, read_data, save, solve
from bayesgui.files.embedding import project_in, with_project
from bayesgui.model.data.table import Table
from bayesgui.model.errors import InputError
from bayesgui.model.lesson import changed
from bayesgui.model.problem import formulate

FIXTURE = Path(__file__).parent.parent / "format-2" / "groups.toml"
LONG = "the laboratory whose name is longer than any date or time could be"


def read(tmp_path, text):
    (tmp_path / "data.csv").write_text(text, "utf-8")
    return read_data(tmp_path / "data.csv")


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("lab,y\nOslo,1.5\n Århus ,2\nOslo,3\n", ["Oslo", "Århus", "Oslo"]),
        ("lab;y\nA, B;1,5\n;2\nnone;3\n", ["A, B", "", "none"]),
        (f'y,lab\n1.5,"A, B"\n# remark\n\n2,{LONG}\n3,=1+1\n', ["A, B", LONG, "=1+1"]),
        (f'lab y\n"St. Paul" 1.5\n"{LONG}" 2\nB 3\n', ["St. Paul", LONG, "B"]),
        ("lab,y\n7A,1.5\n7B,2\n8A,3\n", ["7A", "7B", "8A"]),
        (
            "lab,y\n2024-03-07,1.5\n2024-03-07,2\n2024-03-09,3\n",
            ["2024-03-07"] * 2 + ["2024-03-09"],
        ),
    ],
)
def test_a_text_table_keeps_its_labels(tmp_path, text, labels):
    data = read(tmp_path, text)
    assert data.values.texts["lab"].tolist() == labels
    assert list(data.values[data.columns["y"]]) == [1.5, 2, 3]


def test_labels_keep_their_rows_in_a_long_file(tmp_path):
    rows = [f"L{k % 7},{k % 7}" + "\n# remark" * (k == 70_000) for k in range(80_000)]
    values = read(tmp_path, "\n".join(["lab,y", *rows])).values
    assert np.array_equal(values.texts["lab"].places, values["y"])


@pytest.mark.parametrize(
    "labels",
    ["1 2 control", "control 1 2", "1st 2nd 3rd", "2020-21 2021-22 2022-23", "<18 18-65 >65"],
)
def test_a_project_says_that_what_looks_like_faulty_numbers_is_labels(tmp_path, labels):
    rows = [f"{label},{10 - k},{k}" for k, label in enumerate(labels.split())]
    (tmp_path / "data.csv").write_text("\n".join(["lab,run,y", *rows]), "utf-8")
    (tmp_path / "p.toml").write_text(
        'format = 2\nmodel = { expected = "a + b", noise = "poisson" }\ndata.file = "data.csv"\n'
        'parameters = { a.per = "lab", b.per = "run" }'
    )
    problem = formulate(load(tmp_path / "p.toml"))
    assert [block.labels for block in problem.blocks] == [(*labels.split(),), ("8", "9", "10")]
    assert list(problem.data.y) == [0, 1, 2]


def test_a_workbook_keeps_its_labels(tmp_path):
    book = openpyxl.Workbook()
    for row in (["lab", "y"], ["St. Paul", 1.5], ["Oslo", 2]):
        book.active.append(row)
    book.save(tmp_path / "data.xlsx")
    assert read_data(tmp_path / "data.xlsx").values.texts["lab"].names == ("St. Paul", "Oslo")


def test_a_numpy_file_keeps_its_labels(tmp_path):
    np.savez(tmp_path / "data.npz", lab=["b", "a"], y=[1, 2])
    assert read_data(tmp_path / "data.npz").values.texts["lab"].names == ("b", "a")


def test_text_is_no_datum(tmp_path):
    read(tmp_path, "lab,y\nA,1\nB,2\n")
    with pytest.raises(InputError, match="'lab' holds text"):
        read_data(tmp_path / "data.csv", {"x": "lab"})


def test_python_may_mix_text_with_numbers_and_gaps():
    cells = np.array(["a", None, np.nan, 3.0, "3"], dtype=object)
    assert Table({"lab": cells}).texts["lab"].tolist() == ["a", "", "", "3", "3"]
    assert Table({"lab": ["Å\nB", " A\u030a B"]}).texts["lab"].names == ("Å B",)
    assert Table({"lab": ["a", "b"]}) != Table({"lab": ["b", "a"]})


def test_labels_survive_saving_embedding_and_a_lessons_step(tmp_path):
    data = read(tmp_path, 'lab,note,size,y\n"A ""x""",private,1,1\nB,private,2,2\n')
    project = Project(
        model={"expected": "a", "noise": "gaussian", "width": 1},
        data=data,
        parameters={"a": {"per": "lab", "prior": "normal(size, 1)"}},
    )
    save(project, tmp_path / "saved.toml")
    assert (tmp_path / "saved.toml").read_text("utf-8").startswith("format = 2")
    (tmp_path / "figure.svg").write_bytes(with_project(b"<svg></svg>", project))
    embedded = project_in(tmp_path / "figure.svg")
    assert list(embedded.data.values.texts) == ["lab"]
    for again in (load(tmp_path / "saved.toml"), embedded, changed(embedded, {"title": "next"})):
        assert formulate(again).names == ('a[A "x"]', "a[B]")


def test_the_format_gives_the_same_numbers():
    result = solve(load(FIXTURE))
    assert_matches(result, "rate[north]", stats.gamma(15, scale=1 / 5))
    assert_matches(result, "twice", stats.gamma(6, scale=2 / 4))
