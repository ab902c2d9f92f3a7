"""The two columns of panels."""

from bayesgui.figures.catalogue import page_name
from bayesgui.figures.plots.algorithm import can_demonstrate
from bayesgui.gui.panels.algorithm import AlgorithmPanel
from bayesgui.gui.panels.compare import ComparePanel
from bayesgui.gui.panels.corner import CornerPanel, has_choice
from bayesgui.gui.panels.counting import CountingPanel, is_counting
from bayesgui.gui.panels.data import DataPanel
from bayesgui.gui.panels.datasets import DatasetsPanel
from bayesgui.gui.panels.lesson import LessonPanel
from bayesgui.gui.panels.model import DerivedPanel, ModelPanel
from bayesgui.gui.panels.modes import ModesPanel
from bayesgui.gui.panels.parameters import ParametersPanel
from bayesgui.gui.panels.result import ResultPanel
from bayesgui.gui.panels.rivals import RivalsPanel
from bayesgui.gui.session.document import Document
from bayesgui.gui.widgets.foldout import Foldout
from bayesgui.gui.widgets.form import Form, Read
from bayesgui.inference.summaries.modes import Modes
from bayesgui.model.project import Project


class _Side(Form):
    def section(
        self, title: str, panel: Form, when: Read[bool] | None = None, folded: bool = False
    ) -> Foldout:
        self.forms.append(panel)
        return self.add(Foldout(title, panel, folded), when)


class Question(_Side):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.model, self.data = ModelPanel(document), DataPanel(document)
        self.datasets = DatasetsPanel(document)
        self.section("Data sets", self.datasets, lambda project: bool(project.datasets))
        self.section("Counting experiment", CountingPanel(document), is_counting)
        general = [
            self.section(title, panel, lambda p: p.has_model)
            for title, panel in (("Model", self.model), ("Data", self.data))
        ]
        general.append(self.section("Parameters", ParametersPanel(document)))

        def fold(_: object) -> None:
            """A counting experiment's own panel says it all, so the general ones start folded."""
            project = document.project
            for section in general:
                section.heading.setChecked(bool(project.datasets) or project.view.page != "limits")

        self.watch(lambda project: (document.opened, bool(project.datasets)), fold)


def _has_result(project: Project) -> bool:
    nothing_missing = project.steps or page_name(project) == "rivals"
    return project.has_model and bool(project.free or not nothing_missing)


class Answer(Form):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.lesson = self.add(LessonPanel(document), lambda project: bool(project.steps))
        self.general = side = self.add(_Side(document))
        self.result, self.algorithm = ResultPanel(document), AlgorithmPanel(document)
        side.section("Rivals", RivalsPanel(document), lambda p: page_name(p) in ("rivals", "odds"))
        self.modes = ModesPanel(document)
        self._modes_section = side.section("Modes", self.modes)
        self._modes_section.hide()
        side.section("In the corner", CornerPanel(document), has_choice)
        side.section("Result", self.result, _has_result)
        side.section(
            "Newton and other algorithms",
            self.algorithm,
            lambda p: page_name(p) == "posterior" and can_demonstrate(p),
        )
        side.section("More priors", ComparePanel(document), lambda p: page_name(p) == "priors")
        side.section(
            "Derived quantities", DerivedPanel(document), lambda p: page_name(p) == "intervals"
        )

    def show_modes(self, modes: Modes | None) -> None:
        any_choice = self.modes.show_modes(modes, self.document.project.view.mode)
        if any_choice == self._modes_section.isHidden():
            self._modes_section.setVisible(any_choice)
