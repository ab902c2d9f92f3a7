"""Vectors and hierarchies in the window, from a dropped file to a figure."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest
from driver import LEFT, NONE, drop
from PySide6.QtCore import QEvent, QItemSelection, Qt
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from bayesgui import Project
from bayesgui.gui.export.format import sized
from bayesgui.gui.export.render import drawing_of, svg
from bayesgui.gui.panels.parameters import ParameterRow

approx = pytest.approx
COUNTIES = ["Aitkin", "<b>Big</b> & Stone", "=Cook", "Dodge", "Erie"]
SD_90 = 1.6449


def labs(count, **view):
    """Lab k reads k mod 7 ± 1, and its prior is 3 ± 2, so its posterior is known."""
    names, y = [f"L{k}" for k in range(count)], np.arange(count) % 7
    return Project(
        model={"expected": "theta", "noise": "gaussian", "width": 1},
        data={"values": {"lab": names, "y": y}},
        parameters={"theta": {"per": "lab", "prior": "normal(3, 2)"}},
        report={"level": 0.9, "draws": 2000 * (count > 30)},
        view=view,
    )


def shown_names(user):
    widgets = user.window.findChildren(QWidget)
    return {each.accessibleName() for each in widgets if each.isVisible()}


def click(user, plot, x, y):
    place = user.pixel(plot, x, y)
    user.mouse(QEvent.Type.MouseButtonPress, place, LEFT)
    user.mouse(QEvent.Type.MouseButtonRelease, place, NONE)
    user.settle()


def find(user, chooser, text):
    box = user.control(chooser)
    box.setFocus()
    box.lineEdit().selectAll()
    for letter in text:
        user.qtbot.keyClicks(QApplication.activePopupWidget() or box, letter)
    user.qtbot.keyClick(QApplication.activePopupWidget() or box, Qt.Key.Key_Return)
    user.settle()


@pytest.fixture
def homes(user, tmp_path):
    noise = np.random.default_rng(1).normal(0, 0.3, (5, 4))
    rows = [
        f"{name},{home % 2},{k - 0.6 * (home % 2) + noise[k, home]:.2f},0.3"
        for k, name in enumerate(COUNTIES)
        for home in range(4)
    ]
    (tmp_path / "homes.csv").write_text("\n".join(["county,floor,y,error", *rows]))
    drop(user, tmp_path / "homes.csv")
    return user


def test_the_opening_screen_has_no_control_for_vectors(user):
    assert not shown_names(user) & {"A per", "Find a parameter", "Add to the corner"}
    tabs = user.control("Pages")
    assert "Forest" not in map(tabs.tabText, range(tabs.count()))


def test_a_hierarchy_is_made_without_a_text_editor(homes):
    assert homes.project.model.expected == "mu"
    homes.type("Formula", "alpha + b * floor")
    homes.choose("alpha per", "per county")
    homes.choose("alpha prior", "normal")
    homes.type("alpha prior mean", "mu")
    field = homes.control("alpha prior sd")
    homes.type("alpha prior sd", "tau")
    assert field.hasFocus()
    parameters = homes.project.parameters
    assert homes.project.free == ["alpha", "b", "mu", "tau"]
    assert (parameters["tau"].min, parameters["mu"].min) == (0, -np.inf)
    assert "tau per" not in shown_names(homes)
    assert "α × 5, one for each county" in homes.numbers
    assert "chains agree" in homes.numbers
    assert homes.window.result.marginals["b"].mean == approx(-0.6, abs=0.3)
    homes.page("Forest")
    assert homes.plot("forest").y.labels == ("pooled mean, μ", *COUNTIES[::-1])
    (diamond,) = homes.marks("forest", "pooled mean (68.3% interval)")
    mu = homes.window.result.marginals["mu"]
    assert diamond.x == approx([mu.quantile(p) for p in (0.1587, 0.5, 0.8413)], abs=0.01)
    click(homes, "forest", 2, 2)
    assert homes.project.view.quantity == "alpha[Erie]"
    picture = ET.fromstring(svg(drawing_of(homes.figure), sized("slide")))
    assert set(COUNTIES) <= {text.strip() for text in picture.itertext()}
    homes.choose("alpha prior", "flat in α")
    assert homes.project.free == ["alpha", "b"]


def test_labels_are_edited_in_the_table(homes):
    homes.click("Data table")
    dialog = homes.window.findChild(QDialog)
    cells = dialog.cells.model()
    assert cells.index(4, 0).data() == COUNTIES[1]
    assert cells.setData(cells.index(19, 0), " Faribault ")
    dialog.cells.selectionModel().select(
        QItemSelection(cells.index(0, 0), cells.index(3, 3)),
        dialog.cells.selectionModel().SelectionFlag.Select,
    )
    dialog._empty_selected()
    dialog.accept()
    homes.settle()
    table = homes.project.data.values
    assert (table.rows, table.texts["county"].names) == (16, (*COUNTIES[1:], "Faribault"))


def test_the_forest_shows_shrinkage_and_a_click_a_marginal(open_window):
    user = open_window(labs(7, page="forest"))
    y, sd = np.arange(7), np.sqrt(0.8)
    centre = 3 + 0.8 * (y - 3)
    bars = user.marks("forest", "90% central interval")[-1]
    assert np.reshape(bars.x, (7, 3))[:, 0] == approx(centre - SD_90 * sd, abs=0.06)
    assert user.marks("forest", "median")[0].x == approx(centre, abs=0.04)
    assert user.marks("forest", "own data alone")[0].x == approx(y, abs=1e-3)
    assert user.marks("forest", "90% of the prior")[0].x == approx(
        [3 - 2 * SD_90, 3 + 2 * SD_90], abs=0.01
    )
    user.mouse(QEvent.Type.MouseMove, user.pixel("forest", 3, 2), NONE)
    said = user.window.plot_area.readout.text()
    assert "lab = L5" in said
    assert "own data alone 5.0 ± 1.0" in said
    click(user, "forest", 3, 2)
    assert user.plot("theta[L5]").title.startswith("θ[L5] = 4.6")
    user.page("Data")
    assert user.plot("data").x.labels == tuple(f"L{k}" for k in range(7))
    assert user.marks("data", "fit")[0].y[::3] == approx(centre, abs=0.2)


def test_among_many_any_pair_is_found_by_typing(open_window):
    user = open_window(labs(80, page="forest"))
    (medians,), rows = user.marks("forest", "median"), user.window.plot_area.canvas.box("forest")
    assert (np.diff(medians.x[np.argsort(medians.y)]) >= 0).all()
    assert int(user.plot("forest").y.labels[-1][1:]) % 7 == 6
    assert not rows.frame.vertical.labels
    user.window.document.edit(user.project.with_view(ranges={"theta rows": (60.5, 80.5)}))
    user.settle()
    assert rows.frame.vertical.labels == user.plot("forest").y.labels[60:]
    user.page("Posterior")
    find(user, "Horizontal axis", "l77")
    find(user, "Vertical axis", "theta[L5]")
    find(user, "Vertical axis", "no such thing")
    assert (user.plot("joint").x.key, user.plot("joint").y.key) == ("theta[L77]", "theta[L5]")
    assert user.control("Vertical axis").currentText() == "θ[L5]"
    user.page("Corner")
    find(user, "Add to the corner", "L42")
    user.click("Leave out theta[L0]")
    assert user.project.view.corner == ("theta[L1]", "theta[L2]", "theta[L3]", "theta[L42]")
    assert user.plot("theta[L1]-theta[L42]")


def test_a_cancel_outlasts_a_picture_that_was_on_its_way(open_window):
    user = open_window(labs(7))
    window, late = user.window, user.window.display
    window.document.edit(user.project.with_report(seed=1))
    window.plot_area.cancel.click()
    window._worker.produced.emit(window._worker.latest, late)
    assert window.plot_area.stale.isVisible()
    assert window.plot_area.stale.message.text().startswith("Cancelled")


def test_many_scalars_are_searched_and_drawn_as_pulls(open_window):
    """Each nuisance is measured once as 2 ± 2 above its prior of 1 ± 2: a pull of 0.5 ± 0.71."""
    names = [f"k{k}" for k in range(40)]
    user = open_window(
        Project(
            model={"expected": [*names, "s"], "noise": "gaussian", "width": 2},
            data={"values": {"y": [3] * 41}},
            parameters={name: {"prior": "normal(1, 2)"} for name in names} | {"s": {}},
            report={"draws": 2000},
            view={"page": "forest"},
        )
    )
    assert user.numbers.startswith("s = ")
    assert "and 38 more" in user.numbers
    assert user.marks("forest", "median")[0].x == approx(np.full(40, 0.5), abs=0.1)
    assert len(user.window.findChildren(ParameterRow)) < 10
    assert "Free s" in shown_names(user)
    user.type("Find a parameter", "k37")
    assert [name for name in shown_names(user) if name.startswith("Free")] == ["Free k37"]
