"""Which parameters the Corner page shows."""

from functools import partial

from PySide6.QtWidgets import QWidget

from bayesgui.figures.catalogue import page_name
from bayesgui.figures.pages.corner import LEAST_SHOWN, MOST_SHOWN, USUALLY_SHOWN, corner_of
from bayesgui.gui.session.document import Document
from bayesgui.gui.widgets.fields import squeezable
from bayesgui.gui.widgets.form import Form
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.project import Project
from bayesgui.report.outline import outline

_IN_A_ROW = 3


def has_choice(project: Project) -> bool:
    if page_name(project) != "corner":
        return False
    return bool(project.view.corner) or len(outline(project).parameters) > USUALLY_SHOWN


class CornerPanel(Form):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.rebuilt(_shown, self._build)
        add = self.choice(
            "Add to the corner",
            "Another parameter to show",
            _others,
            lambda _: None,
            lambda project, name: project.with_view(corner=(*corner_of(project), name)),
            searched=True,
        )
        add.setPlaceholderText("add a parameter…")
        reset = self.button(
            "Reset", "Show those that matter most", lambda p: p.with_view(corner=()), "Reset corner"
        )
        self.row(add, reset)
        self.watch(lambda p: bool(_others(p)) and len(_shown(p)) < MOST_SHOWN, add.setEnabled)
        self.watch(lambda project: bool(project.view.corner), reset.setVisible)

    def _build(self, form: Form, project: Project) -> None:
        names, buttons = _shown(project), []
        for name in names:
            text = f"{symbol_of(name).replace('&', '&&')}  ×"
            button = form.button(
                text, "Leave this out", partial(_without, name), f"Leave out {name}"
            )
            button.setEnabled(len(names) > LEAST_SHOWN)
            buttons.append(squeezable(button))
        across = _IN_A_ROW - any(len(symbol_of(name)) > 2 * _IN_A_ROW for name in names)
        buttons += [squeezable(QWidget()) for _ in range(-len(buttons) % across)]
        for first in range(0, len(buttons), across):
            form.row(*buttons[first : first + across])


def _shown(project: Project) -> list[str]:
    return corner_of(project) if has_choice(project) else []


def _others(project: Project) -> dict[str, str]:
    shown = _shown(project)
    return {
        n: symbol_of(n) for n in (outline(project).parameters if shown else ()) if n not in shown
    }


def _without(name: str, project: Project) -> Project:
    return project.with_view(corner=tuple(each for each in corner_of(project) if each != name))
