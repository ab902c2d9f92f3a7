"""From a dropped spectrum to a line's area; templates, tables, and keeping work."""

import csv
import io
import subprocess
import sys

import numpy as np
import pytest
from driver import drop
from helpers import POSITIVE, line, peak_project, project, write
from PySide6.QtWidgets import QApplication, QMessageBox
from scipy import special

from bayesgui import Data, InputError, load, read_data, save, solve
from bayesgui.assist import templates
from bayesgui.cli import main
from bayesgui.gui.session import settings
from bayesgui.gui.shell.data_dialog import DataDialog
from bayesgui.inference.summaries.goodness import goodness
from bayesgui.model.formula.expression import derivative
from bayesgui.model.formula.parser import parse
from bayesgui.model.formula.program import evaluate
from bayesgui.report.statement import statement


@pytest.fixture(autouse=True)
def discard(monkeypatch):
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Discard)


@pytest.fixture
def spectrum(tmp_path):
    x = 0.4 * np.arange(2048)
    mean = 600 * np.exp(-x / 900) + line(x, 20000, 200, 0.5) + line(x, 900, 661.7, 0.6)
    return write(
        tmp_path / "spectrum.csv", "energy,counts", x, np.random.default_rng(2).poisson(mean)
    )


def test_drop_drag_and_read_an_area_or_a_limit(user, spectrum):
    drop(user, spectrum)
    assert user.window.result.marginals["x0"].mean == pytest.approx(200, abs=0.03)
    user.drag("all data", (650, 900), (674, 900))
    area = user.window.result.marginals["area"]
    assert area.mean == pytest.approx(900, abs=3 * area.sd)
    assert user.numbers.startswith("area = ")
    assert user.project.free == ["area", "x0", "fwhm", "B", "slope"]
    assert not user.window.result.doubts
    assert user.marks("data", "components")
    user.drag("all data", (500, 900), (520, 900))
    assert user.numbers.startswith("area < ")
    user.command("Edit/Undo")
    assert user.window.result.marginals["area"].mean == area.mean


def test_masks_and_rebinning(user, spectrum):
    drop(user, spectrum)
    user.type("range end", "240")
    rows = user.window.result.data.y.size
    user.window.document.edit(user.plot("all data").mask(user.project, 220.1, 230.1))
    user.settle()
    assert user.window.result.data.y.size == rows - 25
    user.click("Clear masks")
    user.type("rebin", "2")
    assert user.window.result.data.y.size == pytest.approx(rows / 2, abs=1)


X = np.linspace(90, 110, 81)
SHAPES = {
    "gaussian": line(X, 3000, 100, 0.8),
    "lorentzian": 3000 * np.diff(np.arctan((np.linspace(89.875, 110.125, 82) - 100) / 0.7)) / np.pi,
    "voigt": 3000 * 0.25 * special.voigt_profile(X - 100, 0.8, 0.4),
    "two-lines": line(X, 3000, 97, 0.7) + line(X, 1500, 102, 0.7),
}
BACKGROUNDS = {
    "flat": 50 + 0 * X,
    "sloping": 50 - (X - 100),
    "exponential": 50 * np.exp(-(X - 100) / 9),
    "stepped": 50 + 15 * special.erfc((X - 100) / 1.13),
}


@pytest.mark.parametrize(
    ("shape", "background"),
    [*(("gaussian", b) for b in BACKGROUNDS), *((s, "flat") for s in list(SHAPES)[1:])],
)
def test_each_line_template_recovers_its_area(shape, background):
    y = np.random.default_rng(1).poisson(SHAPES[shape] + BACKGROUNDS[background])
    question = templates.with_background(
        templates.with_template(peak_project(y, X), shape), background
    )
    result = solve(question)
    area = result.marginals["area"]
    assert area.mean == pytest.approx(3000, abs=3.5 * area.sd)
    assert result.log_evidence is not None
    assert "fwhm" in result.marginals
    assert not {"bad-fit", "not-converged"} & {doubt.kind for doubt in result.doubts}


def test_the_other_templates():
    rng, t = np.random.default_rng(0), np.arange(0.5, 40)
    decay = solve(
        templates.with_template(peak_project(rng.poisson(400 * np.exp(-t / 6) + 4), t), "decay")
    )
    assert decay.marginals["tau"].mean == pytest.approx(6, abs=3 * decay.marginals["tau"].sd)
    y = rng.normal(3 * t + 1000, 2)
    straight = solve(templates.with_template(peak_project(y, t), "straight-line"))
    assert straight.marginals["m"].mean == pytest.approx(np.polyfit(t, y, 1)[0], abs=1e-4)
    readings = solve(templates.for_data(Data(values={"y": y[:9] / 1e9}), "", gaussian=True))
    assert readings.marginals["mu"].mean == pytest.approx(y[:9].mean() / 1e9)
    columns = {"y": [12, 20, 9, 4], "signal": [1, 4, 1, 0], "fakes": [5] * 4, "other": [1] * 4}
    assert (
        templates.for_data(Data(values=columns), "").model.where["background_shape"]
        == "fakes + other"
    )


def test_the_voigt_function():
    node = parse("voigt_k(a / sqrt(2), b / sqrt(2)) / sqrt(2 * 3.141592653589793)")
    assert evaluate(node, {"a": 0.7, "b": 0.3}) == pytest.approx(special.voigt_profile(0.7, 1, 0.3))
    assert evaluate(derivative(node, "a"), {"a": 0.0, "b": 0.3}) == 0


@pytest.mark.parametrize("mean", [0.2, 1.5, 300])
def test_the_goodness_of_fit_holds_at_low_counts(mean):
    rng = np.random.default_rng(0)
    shape = np.exp(np.linspace(-2, 1.5, 60))
    fits = (
        solve(
            project("B * k", {"B": POSITIVE}, y=rng.poisson(mean * shape), k=shape), peak_only=True
        )
        for _ in range(300)
    )
    chances = np.array([goodness(fit).p_value for fit in fits])
    assert 0.015 < np.mean(chances < 0.05) < 0.09
    assert chances.mean() == pytest.approx(0.5, abs=0.06)


def test_a_bad_fit_is_a_doubt():
    result = solve(project("B", {"B": POSITIVE}, y=[20, 22, 19, 80, 21, 18]))
    assert [doubt.kind for doubt in result.doubts] == ["bad-fit"]


def test_unclear_columns_are_asked_about(user, tmp_path):
    rng = np.random.default_rng(0)
    drop(
        user,
        write(
            tmp_path / "events.csv",
            "run,px,py,M",
            *rng.normal(size=(3, 900)),
            rng.normal(91, 2, 900),
        ),
    )
    dialog = user.window.findChild(DataDialog)
    dialog.roles["events"].setCurrentText("M")
    dialog.accept()
    user.settle()
    assert user.window.result.marginals["x0"].mean == pytest.approx(91, abs=0.3)


def test_an_edited_cell_is_kept_in_the_project_and_the_file_left_alone(user, tmp_path):
    path = write(tmp_path / "few.csv", "x,y", range(7), [3, 4, 9, 14, 8, 3, 4])
    before = path.read_bytes()
    drop(user, path)
    user.click("Data table")
    dialog = user.window.findChild(DataDialog)
    model = dialog.cells.model()
    assert not model.setData(model.index(3, 1), "many")
    assert model.setData(model.index(3, 1), "20")
    dialog.accept()
    user.window.file_actions.save_to(tmp_path / "edited.toml")
    assert solve(load(tmp_path / "edited.toml")).data.y[3] == 20
    assert path.read_bytes() == before


def test_pasted_cells(user):
    QApplication.clipboard().setText(
        "Energy\tCounts\n" + "".join(f"{k},5\t{n}\n" for k, n in enumerate([3, 4, 19, 5, 2]))
    )
    user.command("Edit/Paste data")
    assert user.window.result.data.x.tolist() == [0.5, 1.5, 2.5, 3.5, 4.5]
    assert user.window.document.modified


def test_a_changed_or_moved_data_file_is_noticed(user, tmp_path):
    path = write(tmp_path / "few.csv", "x,y", range(5), [3, 4, 14, 3, 4])
    drop(user, path)
    user.window.file_actions.save_to(tmp_path / "work.toml")
    assert settings.recent_files() == [str(tmp_path / "work.toml"), str(path)]
    write(path, "x,y", range(5), [3, 4, 24, 3, 4])
    drop(user, tmp_path / "work.toml")
    assert "has changed" in user.notice
    user.click("Suggested action")
    assert user.window.result.data.y[2] == 24
    path.unlink()
    drop(user, tmp_path / "work.toml")
    assert "moved" in user.notice


KILLED_WHILE_EDITING = """
import os, bayesgui
from PySide6.QtWidgets import QApplication
application = QApplication([])
window = bayesgui.show()
window.document.edit(window.project.with_parameter("w", value=1.25))
while not any(name.endswith(".toml") for name in os.listdir(os.environ["BAYESGUI_STATE"])):
    application.processEvents()
os._exit(9)
"""


def test_work_is_offered_back_after_a_crash(open_window):
    subprocess.run([sys.executable, "-c", KILLED_WHILE_EDITING], timeout=60, capture_output=True)
    user = open_window()
    user.click("Suggested action")
    assert user.project.fixed["w"] == 1.25
    assert user.window.document.modified
    assert not open_window().notice


def test_a_save_that_is_killed_leaves_the_file_whole(tmp_path):
    question = project("s", {"s": POSITIVE}, y=[3])
    save(question, tmp_path / "work.toml")
    code = "import os, sys, bayesgui as b; os.fsync = os._exit; b.save(b.Project(), sys.argv[1])"
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "work.toml"]).returncode
    assert load(tmp_path / "work.toml") == question


def test_one_project_on_many_files(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, counts in (("a.csv", [3, 5]), ("=b.csv", [10, 9]), ("bad.csv", [1, -1])):
        write(tmp_path / name, "x,counts", [0, 1], counts)
    save(project("B", {"B": POSITIVE}).replace(data=read_data("a.csv")), "fit.toml")
    assert main(["run", "fit.toml", "--data", "a.csv", "bad.csv", "absent.csv", "=b.csv"]) == 2
    out, progress = capsys.readouterr()
    rows = list(csv.DictReader(io.StringIO(out)))
    assert [row["file"] for row in rows] == ["a.csv", "bad.csv", "absent.csv", "'=b.csv"]
    assert [float(rows[k]["B_mean"]) for k in (0, 3)] == pytest.approx([4.5, 10])
    assert "-1" in rows[1]["error"]
    assert "[4/4]" in progress


def test_with_no_line_the_width_comes_from_the_lines_nearby(spectrum):
    whole = templates.for_data(read_data(spectrum), "")
    for span in ((610, 620), (590, 640)):
        result = solve(question := templates.with_range(whole, span))
        bounds = question.parameters["fwhm"]
        assert 0.7 < bounds.min < 2.355 * 0.6 < bounds.max < 2.6
        assert statement(result, "fwhm").headline == "fwhm not measured"
        assert "unmeasured" in [doubt.kind for doubt in result.doubts]


def test_merged_channels_do_not_raise_the_least_width(spectrum):
    merged = templates.for_data(read_data(spectrum), "").with_data(rebin=4, exclude=((204, 206),))
    assert templates.with_range(merged, (190, 212)).parameters["fwhm"].min == pytest.approx(0.4)


def test_a_typed_position_gives_way_to_a_range_elsewhere(spectrum):
    typed = templates.for_data(read_data(spectrum), "").with_parameter("x0", value=200.0)
    assert templates.with_range(typed, (190, 215)).fixed["x0"] == 200
    moved = solve(templates.with_range(typed, (650, 674)))
    assert moved.marginals["x0"].mean == pytest.approx(661.7, abs=0.3)


def test_a_template_keeps_the_level(spectrum):
    chosen = templates.for_data(read_data(spectrum), "").with_report(level=0.99)
    assert templates.with_template(chosen, "decay").report.level == 0.99


def test_a_new_name_is_fitted_to_measured_data(user, tmp_path):
    drop(user, write(tmp_path / "few.csv", "x,y", range(4), [10, 21, 29, 40]))
    user.control("Formula").setPlainText("rate * (x + 1)")
    user.settle()
    assert user.window.result.marginals["rate"].mean == pytest.approx(101 / 10, abs=1e-3)


@pytest.mark.parametrize("width", [0.1, {"min": 0, "max": 9}])
def test_a_line_against_dates(width):
    days = np.linspace(0, 0.3, 30)
    x, y = 2460000 + days, np.random.default_rng(0).normal(5 * days, 0.1)
    question = project("a + b * x", {"a": {}, "b": {}, "s": width}, "gaussian", width="s", x=x, y=y)
    as_typed = solve(question).marginals["b"]
    by_template = solve(templates.with_template(question, "straight-line")).marginals["m"]
    for slope in (as_typed, by_template):
        assert slope.mean == pytest.approx(np.polyfit(days, y, 1)[0], abs=1e-3 * slope.sd)


def test_the_sheet_that_was_opened_is_named(user, tmp_path):
    np.savez(
        tmp_path / "two.npz", first=np.ones((6, 2)).cumsum(0), second=np.ones((9, 2)).cumsum(0)
    )
    drop(user, tmp_path / "two.npz")
    assert "'first', one of 2" in user.notice


def test_rows_with_no_x_give_no_guess():
    with pytest.raises(InputError, match="no row has an x"):
        templates.with_template(peak_project([1, 2, 3], [np.nan] * 3), "peak")
