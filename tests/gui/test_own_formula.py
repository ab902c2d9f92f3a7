"""A formula of the user's own, over a template that the program chose."""

import numpy as np
import pytest

from bayesgui.assist.templates import for_data, with_range
from bayesgui.files.data_file import data_from, read_pasted
from bayesgui.model.editing import model_text


@pytest.fixture
def spectrum():
    x = np.arange(200) / 2
    y = np.round(20 + 90 * np.exp(-((x - 30) ** 2) / 2))
    text = "\n".join(["x,y", *(f"{a},{b}" for a, b in zip(x, y, strict=True))])
    return for_data(data_from(read_pasted(text), None), "")


def choices(project):
    return project.data.range, project.model.integrate


def test_the_choices_go_with_the_template_and_come_back_with_it(open_window, spectrum):
    user = open_window(spectrum)
    assert all(choices(spectrum))
    user.type("Formula", "c")
    assert choices(user.project) == (None, False)
    assert user.window.result.marginals["c"].mean == pytest.approx(22.26, abs=0.05)
    user.window.document.undo()
    assert user.project.same_work(spectrum)
    user.type("Formula", "c")
    user.control("Formula").setPlainText(model_text(spectrum))
    assert choices(user.project) == choices(spectrum)
    user.control("Formula").setPlainText(model_text(spectrum).replace("line +", "2 * line +"))
    assert "2 * line" in user.project.model.expected
    assert choices(user.project) == choices(spectrum)


def test_what_the_user_set_stays(open_window, spectrum):
    user = open_window(with_range(spectrum, (20, 45)))
    for _ in range(2):
        user.control("binned").click()
    user.type("Formula", "c")
    assert choices(user.project) == ((20, 45), True)
