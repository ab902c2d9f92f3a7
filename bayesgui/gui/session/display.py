"""The worker's job: from a project to everything that the window shows of it."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from bayesgui.figures.catalogue import PAGES, figures, misnamed_page, page_name
from bayesgui.figures.context import Refusal, ViewContext
from bayesgui.figures.figure import Figure
from bayesgui.gui.drawing.typeset import typeset
from bayesgui.gui.session.page_studies import NEXT_FRAME_S, stages
from bayesgui.inference.control import pause, quietly
from bayesgui.inference.result import Result
from bayesgui.inference.solve import solve_in_stages
from bayesgui.inference.summaries.distribution import Span
from bayesgui.inference.summaries.modes import Modes
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.project import Project
from bayesgui.model.sections import Step
from bayesgui.studies.family import Memory
from bayesgui.teaching.narration import pieces

_NOTICED = 0.03  # the least progress that is reported while the picture stays as it is


@dataclass(frozen=True)
class Display:
    """With no figure, the last one should stay on screen, marked as stale."""

    project: Project
    result: Result | None
    figure: Figure | None
    fault: Refusal | None
    ranges: dict[str, Span]
    findings: object = None  # of the page's study
    # The numbers that go with the figure. Only the footer says whether they are final.
    shown: Result | None = None
    modes: Modes | None = None  # to choose from

    @property
    def progress(self) -> float:
        """Of the result and of the page's study together."""
        parts = (self.result, self.figure)
        return float(math.prod(each.progress for each in parts if each))


class DisplayBuilder:
    """Keeps the last result, so that a change of view solves nothing again."""

    def __init__(self) -> None:
        self._last: ViewContext | None = None
        self._held: dict[str, Span] = {}
        self._carried: dict[str, Any] = {}
        self._studied = Memory()
        self._subject = ("", "")
        self._steps: tuple[Step, ...] = ()

    def displays(
        self,
        project: Project,
        dragging: bool = False,
        pinned: Sequence[Result] = (),
        early: bool = True,
    ) -> Iterator[Display]:
        """With `early`, results that are not yet final are drawn too."""
        if self._subject != (project.view.page, project.title):
            self._subject, self._held = (project.view.page, project.title), {}
        for step in project.steps if project.steps is not self._steps else ():
            _typeset_ahead(step)
        self._steps = project.steps
        early, due = early and not PAGES[page_name(project)].slow, 0.0
        # The picture of an early result, and the rest of its page's study, which is kept waiting.
        first: Display | None = None
        shown: Display | None = None
        rest: Iterator[Display] = iter(())
        for outcome in self._outcomes(project):
            rough = outcome if isinstance(outcome, Result) and outcome.progress < 1 else None
            if rough and shown and shown.result and _is_same(rough, shown.result):
                if rough.progress > shown.result.progress + _NOTICED:
                    yield (shown := replace(shown, result=rough))
            elif first and isinstance(outcome, Result) and _is_same(outcome, first.result):
                if not rough:
                    self._last = self._last and replace(self._last, outcome=outcome)
                    yield from (replace(each, result=outcome) for each in chain([first], rest))
            elif not rough:
                yield from self._drawn(self._context(project, outcome, pinned, dragging))
            elif early and time.monotonic() >= due:
                began = time.monotonic()
                rest = self._drawn(self._context(project, rough, pinned, dragging or bool(due)))
                yield (shown := next(rest))
                # A picture whose axes were held still only for the wait is not the final one.
                first = shown if dragging or not due else None
                # Rough pictures must not take much of the time that would go to sharpening them.
                due = time.monotonic() + max(0.15, 4 * (time.monotonic() - began))
                # Painting needs the interpreter, and the audit would most likely be thrown away.
                pause(NEXT_FRAME_S if dragging else 0)

    def _outcomes(self, project: Project) -> Iterator[Result | Refusal]:
        """What is known of this work comes at once, though an unfinished solve starts again."""
        reached = -1.0
        if self._last and self._last.project.same_work(project):
            yield (known := self._last.outcome)
            if not isinstance(known, Result) or (reached := known.progress) == 1:
                return
        try:
            yield from (each for each in solve_in_stages(project) if each.progress > reached)
        except (InputError, ImproperPosteriorError) as error:
            yield error

    def _context(
        self, project: Project, outcome: Result | Refusal, pinned: Sequence[Result], held: bool
    ) -> ViewContext:
        memory = self._last.memory if self._last and self._last.outcome is outcome else {}
        self._last = ViewContext(project, outcome, pinned, held, self._held)
        self._last.memory, self._last.carried = memory, self._carried
        self._last.by_mode = PAGES[page_name(project)].by_mode
        return self._last

    def _drawn(self, context: ViewContext) -> Iterator[Display]:
        result = context.outcome if isinstance(context.outcome, Result) else None
        fault = None if isinstance(context.outcome, Result) else context.outcome
        if not context.project.free and PAGES[page_name(context.project)].standalone:
            fault = None
        fault = fault or misnamed_page(context.project)
        shown = result and context.result
        shown = replace(shown, progress=1) if shown and shown.progress < 1 else shown
        try:
            for figure in quietly(self._figures(context)):
                self._held, context.ranges = self._held | context.ranges, {}
                found = context.findings
                yield Display(
                    context.project, result, figure, fault, self._held, found, shown, context.modes
                )
        except ImproperPosteriorError as error:
            figure = Figure(message=str(error))
            yield Display(context.project, result, figure, error, self._held, shown=shown)
        except InputError as error:
            yield Display(context.project, result, None, error, self._held)

    def _figures(self, context: ViewContext) -> Iterator[Figure]:
        for stage in stages(context, self._studied):
            context.findings, context.progress = stage.findings, stage.progress
            yield from figures(context)


def final_display(project: Project, pinned: Sequence[Result] = ()) -> Display:
    """For an export, which must not be of another page than the one that was asked for."""
    if refusal := misnamed_page(project):
        raise refusal
    return deque(DisplayBuilder().displays(project, pinned=pinned, early=False), maxlen=1)[0]


def _typeset_ahead(step: Step) -> None:
    """So that the GUI thread finds the formulas in the cache."""
    for text in (step.title, step.suggestion, *step.text.split("\n\n")):
        for piece, is_latex in pieces(text):
            if is_latex:
                typeset(piece, "black", text.strip() != f"${piece}$")


def _is_same(result: Result, earlier: Result | None) -> bool:
    """As it is when the audit finds nothing."""
    return (
        earlier is not None
        and result.posterior is earlier.posterior
        and result.marginals is earlier.marginals
        and result.doubts == earlier.doubts
        and bool((result.peak.point == earlier.peak.point).all())
    )
