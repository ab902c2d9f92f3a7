"""Picking a prior, with a preview of its shape."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from bayesgui.assist.groups import with_prior
from bayesgui.figures.figure import Area, Axis, Curve, Mark, Plot
from bayesgui.gui.drawing.layout import Frame
from bayesgui.gui.drawing.marks import paint_mark
from bayesgui.gui.drawing.scale import Ticks
from bayesgui.gui.drawing.theme import THEMES, Style
from bayesgui.gui.guard import guarded
from bayesgui.gui.session.document import Document
from bayesgui.gui.widgets.form import Form
from bayesgui.inference.result import Result
from bayesgui.inference.summaries.elements import Elements, vectors_in
from bayesgui.inference.summaries.slices import prior_curve
from bayesgui.model.errors import InputError
from bayesgui.model.priors import FAMILIES, Prior, broad_arguments, parse_prior
from bayesgui.model.project import Project
from bayesgui.model.sections import Parameter
from bayesgui.report.tables import prior_name

# The priors on offer. {name} is the parameter, and the rest come from `broad_arguments`.
CHOICES = {
    "flat": "flat",
    "jeffreys": "jeffreys",
    "root": "flat_in(sqrt({name}))",
    "log": "flat_in(log({name}))",
    **{each.name: f"{each.name}({each.offer})" for each in FAMILIES if each.offer},
    "flat_in": "flat_in({name}^2)",
    "density": "density(exp(-abs({name}) / {size}))",
}
_FIELDS_IN_A_ROW = 2
_TITLES = {
    "lognormal": "log-normal",
    "cauchy": "Cauchy",
    "student": "Student t",
    "flat_in": "flat in a formula…",
    "density": "any density…",
}


class PriorPicker(Form):
    def __init__(self, document: Document, name: str, preview: QWidget) -> None:
        super().__init__(document, f"parameters.{name}.prior")
        self._name, self._magnitude = name, 1.0
        # A parameter that drops out of a half-typed argument comes back as it was.
        self._spare: dict[str, Parameter] = {}
        self._presets = {CHOICES[key].format(name=name): key for key in list(CHOICES)[:4]}
        titles = {key: _TITLES.get(key, key) for key in CHOICES}
        titles |= {key: prior_name(text, name) for text, key in self._presets.items()}
        tip = f"What is believed about {name} before the data"
        picker = self.choice(f"{name} prior", tip, lambda _: titles, self._kind, self._with_kind)
        self.row("prior", picker, preview)
        self.rebuilt(self._keys, self._build)

    def show_result(self, result: Result) -> None:
        if each := result.marginals.get(self._name):
            self._magnitude = abs(each.quantile(0.5)) + each.width
        for vector in vectors_in(result.target.problem) if not each else ():
            if vector.name == self._name:
                found = Elements(result).posterior(vector)
                self._magnitude = float((np.abs(found.centre) + found.width).max())

    def _prior(self, project: Project) -> Prior:
        try:
            return parse_prior(project.parameters[self._name].prior, self._name)
        except InputError:
            return Prior("")

    def _kind(self, project: Project) -> str:
        return self._presets.get(project.parameters[self._name].prior, self._prior(project).kind)

    def _keys(self, project: Project) -> list[str]:
        preset = project.parameters[self._name].prior in self._presets
        return [] if preset else list(self._prior(project).texts)

    def _with_kind(self, project: Project, kind: str) -> Project:
        parameter = project.parameters[self._name]
        numbers = broad_arguments(parameter.min, parameter.max, self._magnitude)
        text = CHOICES[kind].format(name=self._name, **{k: f"{v:.12g}" for k, v in numbers.items()})
        if kind in ("root", "log") and parameter.min < 0:
            project = project.with_parameter(self._name, min=0.0)
        return self._with_prior(project, text)

    def _build(self, form: Form, project: Project) -> None:
        parts: list[QWidget | str] = []
        for key in self._keys(project):
            tip = (
                "A number or a formula. A new name becomes a parameter."
                if key
                else f"A formula in {self._name}"
            )
            field = form.text(
                f"{self._name} prior {key or 'formula'}",
                tip,
                lambda p, key=key: self._prior(p).texts.get(key, ""),  # type: ignore[misc]
                lambda p, text, key=key: self._with_argument(p, key, text),  # type: ignore[misc]
            )
            parts += [key or "formula", field]
        for first in range(0, len(parts), 2 * _FIELDS_IN_A_ROW):
            form.row(*parts[first : first + 2 * _FIELDS_IN_A_ROW])

    def _with_argument(self, project: Project, key: str, text: str) -> Project:
        prior = self._prior(project)
        # A lone number may have a decimal comma, as in every other field.
        text = text.replace(",", ".") if "(" not in text else text
        arguments = (f"{k}={t}" if k else t for k, t in {**prior.texts, key: text}.items())
        written = f"{prior.kind}({', '.join(arguments)})"
        # A space keeps a typed formula from turning into a preset, and its field from going.
        written += " " * (written in self._presets)
        return self._with_prior(project, written)

    def _with_prior(self, project: Project, text: str) -> Project:
        self._spare |= project.parameters
        return with_prior(project, self._name, text, self._spare)


class PriorPreview(Form):
    """The prior over about twice the range of the posterior."""

    def __init__(self, document: Document, name: str) -> None:
        super().__init__(document)
        self._name, self._plot = name, Plot("", Axis("", (0, 1)), Axis("", (0, 1)), [])
        self._drawn: object = None
        self.setToolTip("The shape of the prior, around the posterior")
        self.setAccessibleName(f"{name} prior preview")

    def show_result(self, result: Result) -> None:
        if self._name not in result.peak.names:
            return
        parameter, each = result.project.parameters[self._name], result.marginals[self._name]
        subject = parameter, each.bounds
        if self._drawn == subject and (self.document.dragging or parameter.prior == "flat"):
            return
        low, high = each.extent()
        room = (high - low) / 2
        low, high = (
            max(low - room, each.bounds[0] - room / 4),
            min(high + room, each.bounds[1] + room / 4),
        )
        x, index = np.linspace(low, high, 60), result.peak.names.index(self._name)
        y = prior_curve(result.target, index, x, result.peak.point)
        marks: list[Mark] = [Area(x, 0, y, "prior"), Curve(x, y, "green")]
        self._drawn, self._plot = (
            subject,
            Plot("", Axis("", (low, high)), Axis("", (-0.05, 1.25)), marks),
        )
        self.update()

    @guarded
    def paintEvent(self, _: object) -> None:
        frame = Frame(self._plot, QRectF(self.rect()), Ticks((), (), ""), Ticks((), (), ""), 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for mark in self._plot.marks:
                paint_mark(painter, mark, frame, Style(THEMES["light"]))
