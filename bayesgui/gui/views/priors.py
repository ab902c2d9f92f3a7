"""The posterior under several priors at once."""

import time
from collections.abc import Iterator
from functools import partial

from bayesgui.gui.figure import Axis, Curve, Figure, Mark, Plot, Rule
from bayesgui.gui.theme import series
from bayesgui.gui.views.marginal import HEADROOM, density_curve
from bayesgui.gui.views.stage import Stage, parameter_of
from bayesgui.inference.result import Result
from bayesgui.inference.robustness import Robustness, Trial, priors_to_try, try_prior
from bayesgui.model.errors import InputError
from bayesgui.model.symbols import symbol_of
from bayesgui.report.tables import prior_name, robustness_sheet

PATIENCE_S = 0.3


def priors_page(stage: Stage) -> Iterator[Figure]:
    """Works even where the project's own prior is improper: that is then one row."""
    if isinstance(stage.outcome, InputError):
        raise stage.outcome
    project = stage.project
    name = parameter_of(project)
    known = stage.outcome if isinstance(stage.outcome, Result) else None
    priors, shown = priors_to_try(project, name), time.monotonic()
    trials: list[Trial] = []
    for prior in priors:
        trials.append(
            stage.remember((name, prior), partial(try_prior, project, name, prior, known))
        )
        if len(trials) == len(priors) or time.monotonic() > shown + PATIENCE_S:
            shown = time.monotonic()
            yield _figure(stage, Robustness(name, trials.copy()), len(trials) / len(priors))


def _figure(stage: Stage, study: Robustness, progress: float) -> Figure:
    table, note = robustness_sheet(stage.project, study), study.verdict if progress == 1 else ""
    found = [(k, t, t.distribution) for k, t in enumerate(study.trials) if t.distribution]
    if not found:
        return Figure(note=note, table=table, progress=progress, message="No proper posterior.")
    ends = [end for _, _, each in found for end in each.extent(2e-3)]
    axis = stage.axis(study.name, extent=(min(ends), max(ends)))
    tops = sorted(each.top for _, _, each in found)
    top = min(tops[-1], 1.8 * tops[0])
    marks: list[Mark] = [Rule("faint", y=0)]
    for row, (k, trial, each) in enumerate(found):
        marks.append(
            density_curve(each, axis.range, top, series(k), prior_name(trial.prior, study.name))
        )
        marks.append(Curve(trial.interval or (), [-0.055 * (row + 1)] * 2, series(k)))
    floor = -0.055 * (len(found) + 1)
    height = Axis(f"p({symbol_of(study.name)} | data)", (floor, HEADROOM), ticks=False)
    return Figure([Plot("priors", axis, height, marks)], note=note, table=table, progress=progress)
