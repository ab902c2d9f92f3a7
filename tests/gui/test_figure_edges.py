"""A caption over small plots, and a refusal in place of any."""

from helpers import project

from bayesgui.figures.figure import Axis, Figure, Plot
from bayesgui.gui.drawing import paint
from bayesgui.gui.export.dialog import ExportDialog
from bayesgui.gui.export.format import PRESETS
from bayesgui.gui.export.render import drawing_of, image


def test_a_caption_runs_over_a_row_of_small_plots(qapp, monkeypatch):
    axis, written = Axis("", (0, 1), ticks=False), []
    plots = [Plot(str(k), axis, axis, [], (0, k, 1, 1)) for k in range(16)]
    monkeypatch.setattr(paint, "write", lambda _, text, *__: written.append(text))
    image(drawing_of(Figure(plots, columns=[1] * 16, caption="terms in order")), PRESETS["column"])
    assert written == ["terms in order"]


def test_a_refusal_is_not_exported_as_a_figure(open_window):
    user = open_window(project("a + b", {"a": {}, "b": {}}, "gaussian", y=[1], error=[1]))
    assert user.figure.message
    user.command("File/Export figure…")
    assert not user.window.findChild(ExportDialog)
    assert "no plots" in user.notice
