"""The formula and the noise law, and quantities derived from the parameters."""

from functools import partial

from PySide6.QtWidgets import QBoxLayout, QMenu, QToolButton

from bayesgui.assist import templates
from bayesgui.assist.guess import freed
from bayesgui.assist.own_formula import TemplateChoices
from bayesgui.figures.context import parameter_of
from bayesgui.gui.session.document import Document
from bayesgui.gui.widgets.editor import Editor
from bayesgui.gui.widgets.form import Form, described
from bayesgui.gui.widgets.formula_view import FormulaView
from bayesgui.model import editing
from bayesgui.model.datasets import Edit
from bayesgui.model.equations import parse_in
from bayesgui.model.errors import InputError
from bayesgui.model.formula.parser import written_name
from bayesgui.model.formula.symbols import latex, latex_name
from bayesgui.model.laws.catalogue import laws, parse_noise
from bayesgui.model.laws.law import Law
from bayesgui.model.project import Project
from bayesgui.model.sections import Parameter

_SHORT_TITLE = 9  # characters that fit beside the other controls


class ModelPanel(Form):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "model")
        # A parameter that drops out of a half-typed formula comes back as it was.
        self._spare: dict[str, Parameter] = {}
        self._truths: dict[str, float] = {}
        self._dropped: dict[str, editing.Dropped] = {}
        self._choices = TemplateChoices()
        self.watch(lambda _: document.opened, self._forget)
        self.formula = self.add(FormulaView())
        self.formula.setAccessibleName("Typeset formula")
        self.formula.setToolTip("The expected value of each datum")
        tip = "The expected value of each datum. A new name becomes a parameter.\n"
        tip += "A line such as  g = exp(-x^2)  names a sub-formula."
        self.add(Editor(self, "Formula", tip, editing.model_text, self._with_formula))
        noise = self.choice(
            "Noise",
            "How a datum scatters about its expected value",
            lambda _: {name: law.title for name, law in laws().items()},
            _law_name,
            lambda p, noise: self._edited(p, partial(editing.with_noise, name=noise)),
        )
        integrate = self.check(
            "binned",
            "Treat the formula as a density in x, and integrate it over each bin",
            lambda project: project.model.integrate,
            self._with_binned,
        )
        gallery = described(
            QToolButton(), "Templates", "Ready-made models, with bounds from the selected data"
        )
        gallery.setText("Templates")
        gallery.setProperty("kind", "button")
        gallery.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        gallery.setMenu(QMenu(gallery))
        gallery.menu().aboutToShow.connect(lambda: self._list_templates(gallery.menu()))
        row = self.row(noise, self.row(integrate, gallery)).layout()
        assert isinstance(row, QBoxLayout)
        self.watch(_direction_of_noise_row, row.setDirection)
        self.rebuilt(_arguments, self._build_arguments)
        background = self.choice(
            "Background",
            "What the line stands on",
            lambda p: templates.gallery("backgrounds") if "background" in p.model.where else {},
            templates.background_of,
            templates.with_background,
        )
        self.row(
            "background",
            background,
            when=lambda p: "background" in p.model.where and "x0" in p.parameters,
        )
        self.watch(
            lambda p: p.data.values.rows > 1 or bool(p.data.simulation), integrate.setVisible
        )
        # Events are integrated over their range, whether or not they are binned.
        self.watch(lambda p: "density" if p.data.events else "binned", integrate.setText)
        width = self.text(
            "Noise width",
            "A formula for the width of the noise. Leave it empty to use the data's errors.",
            lambda project: str(project.model.width or ""),
            self._with_width,
        )
        width.setPlaceholderText("the data's errors")
        self.row("width", width, when=_has_width)

    def applied(self, change: Edit, project: Project) -> Project:
        return editing.keeping_data(project, partial(super().applied, change))

    def typeset(self, project: Project, colour: str) -> None:
        project = self.seen(project)
        expected = project.model.expected
        named = (
            {"D": expected}
            if isinstance(expected, str)
            else {f"D{k}": e for k, e in enumerate(expected, 1)}
        )
        pairs = [*named.items(), *project.model.where.items()]
        try:
            lines = tuple(
                f"{latex_name(name)} = {latex(parse_in(project, text))}" for name, text in pairs
            )
        except InputError:
            return
        self.formula.show_latex(lines, colour)

    def _list_templates(self, menu: QMenu) -> None:
        menu.clear()
        for name, title in templates.templates_for(self.seen(self.document.project).data).items():
            change = partial(templates.with_template, name=name)
            menu.addAction(title, partial(self.attempt, change, None))

    def _build_arguments(self, form: Form, project: Project) -> None:
        law = _law(project)
        for key in _arguments(project):
            tip = f"The noise's {key}: a number, a formula, or a new name to have it fitted"
            read, write = partial(_argument, key), partial(self._with_argument, key)
            field = form.text(f"Noise {key}", tip, read, write)
            if law and key in law.defaults:
                field.setPlaceholderText("the column {}, or else {:g}".format(*law.defaults[key]))
            form.row(key, field)

    def _with_argument(self, key: str, project: Project, text: str) -> Project:
        return self._edited(
            project, lambda p: editing.with_noise_argument(p, key, text, self._spare)
        )

    def _forget(self, _: object) -> None:
        for memory in (self._spare, self._truths, self._dropped, self._choices):
            memory.clear()

    def _with_formula(self, project: Project, text: str) -> Project:
        def edit(old: Project) -> Project:
            new = editing.with_model_text(old, text, self._spare, self._dropped)
            # Several data sets have a range each, which the user has put together.
            return new if self.document.project.datasets else self._choices.followed(old, new)

        return self._edited(project, edit)

    def _with_binned(self, project: Project, on: bool) -> Project:
        self._choices.binned_by_hand = True
        return self._edited(project, lambda p: p.with_model(integrate=on))

    def _with_width(self, project: Project, text: str) -> Project:
        return self._edited(
            project,
            lambda p: editing.with_needed_parameters(
                p.with_model(width=text.strip() or None), self._spare
            ),
        )

    def _edited(self, project: Project, edit: Edit) -> Project:
        self._spare |= project.parameters
        return self._with_new_names(edit(project), project)

    def _with_new_names(self, project: Project, old: Project) -> Project:
        """Measured data are there to be fitted. Simulated ones need a value to be drawn from."""
        if not (old.data.simulation and (simulation := project.data.simulation)):
            for name in [name for name in project.parameters if name not in self._spare]:
                project = freed(project, name)
            return project
        self._truths |= old.data.simulation.truth
        truth = {
            name: value
            for name, value in self._truths.items()
            if written_name(name) in project.parameters
        }
        return project.with_data(simulation=simulation.replace(truth=truth))


def _direction_of_noise_row(project: Project) -> QBoxLayout.Direction:
    is_long = (law := _law(project)) and len(law.title) > _SHORT_TITLE
    return QBoxLayout.Direction.TopToBottom if is_long else QBoxLayout.Direction.LeftToRight


def _law_name(project: Project) -> str:
    return project.model.noise.partition("(")[0].strip().lower()


def _law(project: Project) -> Law | None:
    return laws().get(_law_name(project))


def _has_width(project: Project) -> bool:
    law = _law(project)
    return project.model.width is not None or bool(
        law and law.has_width and not project.data.covariance
    )


def _arguments(project: Project) -> list[str]:
    """Besides the width, which has a field of its own."""
    return [key for key in law.arguments if key != "width"] if (law := _law(project)) else []


def _argument(key: str, project: Project) -> str:
    try:
        return parse_noise(project.model.noise)[1].get(key, "")
    except InputError:
        return ""


class DerivedPanel(Form):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "derived")
        tip = "Formulas of the parameters, one a line, such as  area = A * w * sqrt(2 * pi)"
        editor = self.add(
            Editor(self, "Derived quantities", tip, editing.derived_text, editing.with_derived_text)
        )
        editor.setPlaceholderText("name = formula")
        self.row(
            "view its",
            self.button(
                "square",
                "View the posterior in the square",
                lambda p: _view_as(p, "{}_squared", "{}^2"),
            ),
            self.button(
                "log",
                "View the posterior in the logarithm",
                lambda p: _view_as(p, "ln_{}", "log({})"),
            ),
            self.button(
                "inverse",
                "View the posterior in the inverse",
                lambda p: _view_as(p, "inverse_{}", "1 / {}"),
            ),
        )


def _view_as(project: Project, name: str, formula: str) -> Project:
    if not (source := parameter_of(project)):
        raise InputError("free a single parameter first.")
    name = name.format(source)
    derived = {name: formula.format(source)} | project.derived
    return project.replace(derived=derived).with_view(page="intervals", quantity=name, between=None)
