"""The posterior under several priors at once."""

import time
from collections.abc import Iterator
from functools import partial

from bayesgui.gui.figure import Figure
from bayesgui.gui.views.compare import PATIENCE_S, overlay
from bayesgui.gui.views.stage import Stage, parameter_of
from bayesgui.inference.result import Result
from bayesgui.inference.robustness import Robustness, Trial, priors_to_try, try_prior
from bayesgui.model.errors import InputError
from bayesgui.report.tables import prior_name, robustness_sheet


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
    if not any(trial.distribution for trial in study.trials):
        return Figure(note=note, table=table, progress=progress, message="No proper posterior.")
    entries = [
        (prior_name(t.prior, study.name), t.distribution, [t.interval] if t.interval else [])
        for t in study.trials
    ]
    facts = {f"{row[0]}: interval": row[2] for row in table.rows} | {
        "spread": f"{study.spread or 0:.0%}"
    }
    plots = [overlay(stage, study.name, entries)]
    return Figure(
        plots,
        note=note,
        table=table if stage.shows("table") else None,
        progress=progress,
        facts=facts,
    )
