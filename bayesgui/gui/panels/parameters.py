"""Each parameter: fixed, with a slider; or free, with bounds and a prior."""

import math
from functools import partial

from bayesgui.assist.groups import groupings
from bayesgui.assist.guess import freed
from bayesgui.assist.spans import slider_span
from bayesgui.gui.panels.prior import PriorPicker, PriorPreview
from bayesgui.gui.session.document import Document
from bayesgui.gui.widgets.fields import Caption, Field, label
from bayesgui.gui.widgets.form import Form, described
from bayesgui.inference.bounds.widening import widened
from bayesgui.inference.result import Result
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.project import Project
from bayesgui.model.sections import Parameter
from bayesgui.report.numbers import last_place
from bayesgui.report.outline import outline
from bayesgui.report.vectors import counted, group_word

VALUE_WIDTH, _PER_WIDTH = 62, 96
MOST_ROWS, FEW_ROWS = 30, 8  # a longer list is searched, and shows only a few
IDLE = "idle: its data set is off"


class ParametersPanel(Form):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "parameters")
        self._rows: dict[str, ParameterRow] = {}
        self._result: Result | None = None
        self._search = described(Field(), "Find a parameter", "Show those with this in their name")
        self._search.setPlaceholderText("find a parameter…")
        self._search.entered.connect(lambda _: self.refresh(document.project))
        self.add(self._search, _is_long)
        self._list = self.add(Form(document, "parameters"))
        self._list.column.setSpacing(8)
        rest = self.add(label(kind="muted"), lambda project: bool(self._rest(project)))
        self.watch(lambda _: document.opened, self._start_afresh)
        self.watch(lambda project: (document.opened, self._shown(project)), self._show_rows)
        self.watch(self._rest, rest.setText)

    def show_result(self, result: Result) -> None:
        self._result = result
        super().show_result(result)

    def _matching(self, project: Project) -> list[str]:
        text = self._search.text().strip().casefold() * _is_long(project)
        return [
            name
            for name, each in project.parameters.items()
            if not text or text in f"{name} {symbol_of(name)} {each.label}".casefold()
        ]

    def _shown(self, project: Project) -> list[str]:
        """Of a long list, the vectors, the sliders and those that matter most."""
        names = self._matching(project)
        if not _is_long(project):
            return names
        ranks = {name: rank for rank, name in enumerate(outline(project).scalars)}
        sliders = [name for name in names if not project.parameters[name].free][: FEW_ROWS // 2]
        ranks |= dict.fromkeys([*sliders, *outline(project).vectors], -1)
        ranks[self._search.text().strip()] = -2
        # A row that is being typed in stays, whatever that does to the order.
        focus = self.window().focusWidget()
        ranks |= {name: -3 for name, row in self._rows.items() if row.isAncestorOf(focus)}
        first = set(sorted(names, key=lambda name: ranks.get(name, math.inf))[:FEW_ROWS])
        return [name for name in names if name in first]

    def _rest(self, project: Project) -> str:
        if not _is_long(project):
            return ""
        count = len(self._matching(project))
        return f"and {count - FEW_ROWS} more" * (count > FEW_ROWS) if count else "none of that name"

    def _start_afresh(self, _: object) -> None:
        self._search.clear()
        self._result = None
        self._show_rows((None, []))

    def _show_rows(self, state: tuple[object, list[str]]) -> None:
        """Rows are kept, since typing in one can add others."""
        names, result = state[1], self._result
        for name in self._rows.keys() - set(names):
            self._list.discard(self._rows.pop(name))
        for place, name in enumerate(names):
            if name not in self._rows:
                row = self._rows[name] = self._list.add(ParameterRow(self.document, name))
                row.show()
                row.refresh(self.document.project)
                if result and result.project.same_work(self.document.project):
                    row.show_result(result)
            if self._list.column.indexOf(self._rows[name]) != place:
                self._list.column.removeWidget(self._rows[name])
                self._list.column.insertWidget(place, self._rows[name])


def _is_long(project: Project) -> bool:
    return len(project.parameters) > MOST_ROWS


def add_slider(form: Form, name: str, *before: str) -> None:
    """A row with the slider and the number field of a fixed parameter."""

    def read(project: Project) -> float | None:
        return project.parameters[name].value

    def write(project: Project, value: float) -> Project:
        return project.with_parameter(name, value=value)

    tip = f"The value of {name}"
    slider = form.slider(
        name, tip, read, write, lambda p, now: slider_span(p, name, read(p) or 0, now)
    )
    form.row(*before, slider, form.number(f"{name} value", tip, read, write, VALUE_WIDTH))


class ParameterRow(Form):
    def __init__(self, document: Document, name: str) -> None:
        super().__init__(document, f"parameters.{name}")
        self._name = name
        self._estimate: float | None = None
        # The bounds that a result was found with, where it has had to widen a guess.
        self._used: tuple[Parameter, dict[str, float]] | None = None
        self.column.setSpacing(2)
        caption = Caption()
        tip = "Free: it has a prior, and is estimated or integrated out. Fixed: it has a slider."
        toggle = self.button("", tip, self._toggled, f"Free {name}")
        toggle.setCheckable(True)
        toggle.setFixedSize(VALUE_WIDTH, 20)
        symbol = label(kind="symbol")
        per = self.choice(
            f"{name} per",
            f"A single {name} for all the data, or one for each group",
            self._groupings,
            lambda project: project.parameters[name].per,
            lambda project, per: project.with_parameter(name, per=per),
        )
        per.setFixedHeight(20)
        self.watch(
            lambda p: _PER_WIDTH if p.parameters[name].per else VALUE_WIDTH, per.setFixedWidth
        )
        per.setSizePolicy(toggle.sizePolicy())
        per.setProperty("kind", "quiet")
        self.row(symbol, caption, per, toggle)
        self.watch(self._symbol, symbol.setText)
        self.watch(lambda project: len(self._groupings(project)) > 1, per.setVisible)
        self.watch(
            lambda p: IDLE if name in p.idle else _caption(p.parameters[name]), caption.setText
        )
        self.watch(lambda project: name in project.idle, self._show_idle)
        self.watch(self._is_free, lambda free: toggle.setText("free" if free else "fixed"))
        self.watch(self._is_free, toggle.setChecked)
        self.watch(lambda project: project.has_model, toggle.setVisible)
        self.rebuilt(self._is_free, self._build)

    def show_result(self, result: Result) -> None:
        if each := result.marginals.get(self._name):
            value = result.peak.point[result.peak.names.index(self._name)]
            self._estimate = round(float(value), -last_place(each.width))
            parameter = result.project.parameters[self._name]
            used = parameter, widened(result).get(self._name, {})
            if used != self._used:
                self._used = used
                self.refresh(self.document.project)
        elif self._name in result.project.free:
            self._estimate = None
        super().show_result(result)

    def _symbol(self, project: Project) -> str:
        name, vector = self._name[:20], outline(project).vectors.get(self._name)
        return counted(name, len(vector.labels)) if vector and vector.labels else symbol_of(name)

    def _groupings(self, project: Project) -> dict[str, str]:
        """A population has one of each of its parameters."""
        parameter, found = project.parameters[self._name], groupings(project)
        if found and not parameter.per and self._name in outline(project).population:
            return {}
        return {"": "single"} | {per: f"per {group_word(per)}" for per in found if parameter.free}

    def _show_idle(self, idle: bool) -> None:
        self.setEnabled(not idle)
        self.setToolTip("Only data sets that are switched off use it" if idle else "")

    def _bound(self, key: str, project: Project) -> float:
        parameter = project.parameters[self._name]
        used = self._used[1] if self._used and self._used[0] == parameter else {}
        return used.get(key, getattr(parameter, key))

    def _is_free(self, project: Project) -> bool:
        return project.parameters[self._name].free

    def _build(self, form: Form, project: Project) -> None:
        name = self._name
        if not self._is_free(project):
            add_slider(form, name)
            return
        low, high = (
            form.number(
                f"{name} {key}",
                f"The {word} value that {name} can have. Leave it empty for no bound.",
                partial(self._bound, key),
                lambda p, value, key=key: p.with_parameter(name, **{key: value}),  # type: ignore[misc]
                empty=sign * math.inf,
            )
            for key, word, sign in (("min", "least", -1), ("max", "greatest", 1))
        )
        preview = PriorPreview(self.document, name)
        preview.setFixedSize(VALUE_WIDTH, 22)
        form.forms.append(preview)
        form.watch(lambda p: not p.parameters[name].per, preview.setVisible)
        form.add(PriorPicker(self.document, name, preview))
        form.row("from", low, "to", high)
        for key, field in (("min", low), ("max", high)):
            form.watch(
                lambda p, key=key: key in p.parameters[name].guess,  # type: ignore[misc]
                partial(_mark_guess, field, field.toolTip()),
            )

    def _toggled(self, project: Project) -> Project:
        parameter = project.parameters[self._name]
        if not parameter.free:
            self._estimate = parameter.value
            return freed(project, self._name)
        value = self._estimate
        if value is None:
            value = min(max(parameter.start or 1.0, parameter.min), parameter.max)
        return project.with_parameter(self._name, value=value)


def _mark_guess(field: Field, tip: str, guessed: bool) -> None:
    note = "\nThis one is a guess, which gives way if the posterior needs the room."
    field.setToolTip(tip + note * guessed)
    field.setProperty("guessed", guessed)
    field.style().polish(field)


def _caption(parameter: Parameter) -> str:
    return " ".join(filter(None, [parameter.label, parameter.unit and f"({parameter.unit})"]))
