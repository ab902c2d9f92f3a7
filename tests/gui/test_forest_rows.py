"""The forest's pulls, and the room that names get."""

import numpy as np
import pytest

from bayesgui import Project


def test_nuisances_for_each_bin_are_pulls_in_order(open_window):
    mean, sd, shift = np.array([50.0, 9, 20]), np.array([1.0, 2, 3]), np.array([2.0, -1, 0])
    project = Project(
        model={"expected": "b", "noise": "gaussian"},
        data={"values": {"y": mean + shift * sd, "error": sd, "bkg": mean, "dbkg": sd}},
        parameters={"b": {"per": "row", "prior": "normal(bkg, dbkg)"}},
        view={"page": "forest"},
    )
    (medians,) = open_window(project).marks("forest", "median")
    assert medians.x == pytest.approx(shift / 2, abs=0.05)
    assert list(medians.y) == [3, 2, 1]


def test_ordinary_names_are_written_whole(open_window):
    names = tuple(f"Northern & Southern {1940 + k}" for k in range(12))
    project = Project(
        model={"expected": "theta", "noise": "gaussian", "width": 1},
        data={"values": {"study": names, "y": np.arange(12.0)}},
        parameters={"theta": {"per": "study", "prior": "normal(3, 2)"}},
        report={"draws": 500},
        view={"page": "forest"},
    )
    user = open_window(project)
    canvas = user.window.plot_area.canvas
    assert canvas.box("forest").frame.vertical.labels == names[::-1]
    user.page("Data")
    assert names in [canvas.box(plot.name).frame.horizontal.labels for plot in user.figure.plots]


def test_a_half_typed_column_leaves_no_result_behind(open_window):
    project = Project(
        model={"expected": "m", "noise": "gaussian", "width": 1},
        data={"values": {"x": [1, 2, 3], "y": [4.0, 5, 6], "bg": [1.5, 2, 3]}},
        parameters={"m": {"prior": "normal(5, 2)"}},
    )
    user = open_window(project.with_report(draws=500))
    user.type("m prior mean", "b")
    assert user.window.result.project.free == ["m", "b"]
    user.qtbot.keyClicks(user.control("m prior mean"), "g")
    user.settle()
    assert user.window.result.project.free == ["m"]
    user.choose("m per", "per row")
    assert len(user.window.result.peak.names) == 3
