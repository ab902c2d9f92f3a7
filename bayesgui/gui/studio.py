"""The worker's job: from a project to everything that the window shows of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bayesgui.gui.figure import Figure
from bayesgui.gui.views.pages import figures
from bayesgui.gui.views.stage import Refusal, Stage
from bayesgui.inference.distribution import Span
from bayesgui.inference.result import Result
from bayesgui.inference.solve import solve
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.project import Project


@dataclass(frozen=True)
class Scene:
    """With no figure, the last one should stay on screen, marked as stale."""

    project: Project
    result: Result | None
    figure: Figure | None
    fault: Refusal | None
    ranges: dict[str, Span]


class Studio:
    """Keeps the last result, so that a change of view solves nothing again."""

    def __init__(self) -> None:
        self._last: Stage | None = None
        self._held: dict[str, Span] = {}

    def scenes(
        self, project: Project, dragging: bool = False, ghosts: Sequence[Result] = ()
    ) -> Iterator[Scene]:
        last = self._last
        if last and last.project.same_work(project):
            stage = Stage(project, last.outcome, ghosts, dragging, memory=last.memory)
        else:
            stage = Stage(project, _outcome(project), ghosts, dragging)
        if last and (last.project.view.page, last.project.title) != (
            project.view.page,
            project.title,
        ):
            self._held = {}
        self._last, stage.held = stage, self._held
        result = stage.outcome if isinstance(stage.outcome, Result) else None
        fault = None if isinstance(stage.outcome, Result) else stage.outcome
        try:
            pictures = figures(stage)
            while True:
                with np.errstate(all="ignore"):
                    figure = next(pictures, None)
                if figure is None:
                    return
                self._held, stage.ranges = self._held | stage.ranges, {}
                yield Scene(project, result, figure, fault, self._held)
        except ImproperPosteriorError as error:
            yield Scene(project, result, Figure(message=str(error)), error, self._held)
        except InputError as error:
            yield Scene(project, result, None, error, self._held)


def _outcome(project: Project) -> Result | Refusal:
    try:
        return solve(project)
    except (InputError, ImproperPosteriorError) as error:
        return error
