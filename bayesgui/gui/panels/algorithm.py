"""Stepping and playing an algorithm on the joint plot."""

import math
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPushButton

from bayesgui.figures.context import pair_of
from bayesgui.gui.panels.parameters import VALUE_WIDTH
from bayesgui.gui.session.document import Document
from bayesgui.gui.widgets.form import Form, Read, described
from bayesgui.inference.result import Result
from bayesgui.inference.summaries.distribution import Span
from bayesgui.model.errors import InputError
from bayesgui.model.project import Project
from bayesgui.model.sections import Algorithm
from bayesgui.teaching.algorithms.catalogue import ALGORITHMS, MAX_STEPS
from bayesgui.teaching.algorithms.newton import bad_start


def _settings(project: Project) -> Algorithm:
    return project.view.algorithm or Algorithm()


def _set(project: Project, **changes: Any) -> Project:
    return project.with_view(page="posterior", algorithm=_settings(project).replace(**changes))


def _is(name: str) -> Read[bool]:
    return lambda project: _settings(project).name == name


class AlgorithmPanel(Form):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "view.algorithm")
        self._result: Result | None = None
        self._ended = False
        self.watch(lambda project: project.view.algorithm, lambda _: self.note_end(False))
        self._clock = QTimer(self)
        self._clock.timeout.connect(self._tick)
        titles = {name: method.title for name, method in ALGORITHMS.items()}
        self.row(
            self.choice(
                "Algorithm",
                "What to watch on the joint plot",
                lambda _: titles,
                lambda p: _settings(p).name,
                lambda p, name: _set(p, name=name, steps=0),
            )
        )
        self.play = described(QPushButton("Play"), "Play", "Take step after step")
        self.play.setCheckable(True)
        self.play.toggled.connect(self._play)
        step = self.button("Step", "Take one step", lambda p: self._advanced(p, 1))
        hide = self.button(
            "Hide", "Take the path off the plot", lambda p: p.with_view(algorithm=None)
        )
        again = self.button("Reset", "Go back to the start", lambda p: _set(p, steps=0))
        self.row(step, self.play, again, hide)
        self.watch(lambda project: bool(project.view.algorithm), hide.setEnabled)
        self.watch(
            lambda project: bool(project.view.algorithm),
            lambda on: self.play.setChecked(on and self.play.isChecked()),
        )

        def damping(project: Project) -> float:
            return _settings(project).damping

        def damp(project: Project, value: float) -> Project:
            return _set(project, damping=value)

        tip = "Sivia's c, added to the Hessian's diagonal. 0 is undamped; below 0 shortens steps."
        slider = self.slider("damping", tip, damping, self._slid, lambda *_: self._damping_span())
        self.row(
            "damping c",
            slider,
            self.number("damping value", tip, damping, damp, VALUE_WIDTH),
            when=_is("newton"),
        )
        bad = self.button(
            "Try a bad start", "Start where the undamped iteration fails", self._from_bad_start
        )
        self.row(bad, when=_is("newton"))

        def stride(project: Project) -> float:
            return _settings(project).stride

        def restride(project: Project, value: float) -> Project:
            return _set(project, stride=value)

        tip = "The size of a proposed step, in widths of the posterior"
        slider = self.slider("stride", tip, stride, restride, lambda *_: (0.02, 30))
        self.row(
            "step size",
            slider,
            self.number("stride value", tip, stride, restride, VALUE_WIDTH),
            when=_is("metropolis"),
        )

    def show_result(self, result: Result) -> None:
        self._result = result

    def note_end(self, ended: bool) -> None:
        self._ended = ended
        if ended:
            self.play.setChecked(False)

    def _advanced(self, project: Project, count: int) -> Project:
        return (
            project
            if self._ended
            else _set(project, steps=min(_settings(project).steps + count, MAX_STEPS))
        )

    def _play(self, playing: bool) -> None:
        self.play.setText("Pause" if playing else "Play")
        if not playing:
            self._clock.stop()
            return
        if self._ended:
            self._ended = False
            self.document.edit(_set(self.document.project, steps=0))
        self._clock.start(round(1000 / min(self._pace(), 25)))

    def _pace(self) -> float:
        method = ALGORITHMS.get(_settings(self.document.project).name)
        return method.pace if method else 1

    def _tick(self) -> None:
        self.document.edit(self._advanced(self.document.project, max(round(self._pace() / 25), 1)))

    def _damping_span(self) -> Span:
        result = self._result
        width = result.marginals[result.peak.names[0]].width if result else 1.0
        curvature = 10.0 ** round(-2 * math.log10(max(width, 1e-100)))
        return -curvature / 300, -curvature * 100

    def _slid(self, project: Project, value: float) -> Project:
        """The slider's near end is no damping at all."""
        return _set(project, damping=0.0 if value >= 1.01 * self._damping_span()[0] else value)

    def _from_bad_start(self, project: Project) -> Project:
        result, pair = self._result, pair_of(project)
        if result is None or not result.project.same_work(project):
            raise InputError("there is no result to start from yet.")
        columns = [result.peak.names.index(name) for name in pair]
        if (start := bad_start(result, columns)) is None:
            raise InputError(
                "no start fails here: L is so nearly quadratic that Newton always wins."
            )
        return _set(
            project,
            start=dict(zip(pair, start[columns].tolist(), strict=True)),
            steps=6,
            damping=0.0,
        )
