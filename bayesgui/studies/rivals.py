"""The present model against its rivals, on the same data.

The evidence is the best fit times an Occam factor: MacKay, Neural Computation 4, 415 (1992).
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bayesgui.inference.bounds.features import all_guessed
from bayesgui.inference.result import Result
from bayesgui.inference.search.peak import finite_or_none
from bayesgui.model.data.simulation import frozen
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.formula.expression import names_of
from bayesgui.model.project import Project
from bayesgui.model.rivals import swapped, with_rival_model
from bayesgui.model.sections import Parameter
from bayesgui.studies.evidence import Evidence, evidence_of, one_marginal, weigh
from bayesgui.studies.family import (
    Family,
    Memory,
    Outcome,
    Refusal,
    Study,
    answered,
    finished,
    outcome_of,
)

Fit = tuple[Evidence, float]  # with the greatest log-likelihood


@dataclass(frozen=True)
class Contender:
    """One model. What could not be worked out is NaN."""

    name: str
    result: Result | None = None
    log_likelihood: float = math.nan  # the greatest within the priors' bounds
    log_evidence: float = math.nan
    error: float = 0.0
    probability: float = math.nan
    converged: bool = True

    @property
    def log_occam(self) -> float:
        return self.log_evidence - self.log_likelihood


@dataclass(frozen=True)
class Rivalry:
    """The present model is the first. The probabilities are for equal ones beforehand."""

    models: list[Contender]
    # Why there are no odds.
    refusal: Refusal | None = None
    # Shared improper priors, which leave only the differences of evidences with a meaning.
    improper: tuple[str, ...] = ()
    # Parameters whose range decides the odds, and was only guessed.
    guessed: tuple[str, ...] = ()

    @property
    def ranked(self) -> list[Contender]:
        """The most probable first. Empty if there are no odds."""
        weighed = [each for each in self.models if not math.isnan(each.probability)]
        return sorted(weighed, key=lambda each: -each.log_evidence)

    def to_dict(self) -> dict[str, Any]:
        best, unknown = self.ranked[0], math.nan if self.improper else 0.0
        models = {
            each.name: {
                "probability": each.probability,
                "log_odds": finite_or_none(each.log_evidence - best.log_evidence),
                "log_evidence": finite_or_none(each.log_evidence + unknown),
                "log_evidence_error": float(f"{each.error:.2g}"),
                "max_log_likelihood": finite_or_none(each.log_likelihood),
                "log_occam": finite_or_none(each.log_occam + unknown),
                "converged": each.converged,
            }
            for each in self.models
        }
        return {
            "models": models,
            "favoured": best.name,
            "shared_improper": list(self.improper),
            "guessed_ranges": list(self.guessed),
        }


def compare_rivals(project: Project, known: Result | None = None) -> Rivalry:
    """Raises InputError or ImproperPosteriorError, with a cure, where there are no odds."""
    if not project.rivals:
        raise InputError("this project has none. Add a [rivals.NAME.model] section.", "rivals")
    found = finished(rivals_study(project, known, Memory()))
    return answered(found.refusal or found)


def rivals_study(project: Project, known: Result | None, memory: Memory) -> Study[Rivalry]:
    """A fault in the present model is raised. Any other is the findings' `refusal`."""

    def member(name: str) -> Project:
        return rival_project(project, name) if name in project.rivals else project

    family = Family(member, _fit, one_marginal, known, memory)
    return family.study([project.present_name, *project.rivals], partial(_rivalry, project))


def rival_project(project: Project, name: str) -> Project:
    """The rival on the project's data, as a project of its own."""
    rival = with_rival_model(frozen(project), name).replace(rivals={}, model_name="")
    fresh = all_guessed(rival)
    parameters = {
        key: _followed(each, fresh[key], project.parameters.get(key))
        for key, each in rival.parameters.items()
    }
    return rival.replace(parameters=parameters)


def swapped_in(project: Project, name: str) -> Project:
    """The rival as the present model, with the bounds that it was compared with."""
    return swapped(project, name, rival_project(project, name).parameters)


def _followed(kept: Parameter, fresh: Parameter, present: Parameter | None) -> Parameter:
    """What the present model guessed in the same way is taken from it, so that the two agree."""
    if present and _as_stated(present) == _as_stated(kept):
        return kept.replace(
            value=present.value, min=present.min, max=present.max, start=fresh.start
        )
    # A value with a guessed range was fitted, which is better than a guess while it is in range.
    fitted = kept.value is not None and "min" in kept.guess and fresh.min <= kept.value <= fresh.max
    return kept if fitted else fresh


def _as_stated(parameter: Parameter) -> list[object]:
    """With the formula of each guess in place of its outcome."""
    numbers = {"value": parameter.value, "min": parameter.min, "max": parameter.max}
    guesses: dict[str, str] = {str(key): text for key, text in parameter.guess.items()}
    return [
        parameter.free,
        parameter.prior,
        parameter.per,
        *(guesses.get(k, n) for k, n in numbers.items()),
    ]


def _fit(_: str, outcome: Outcome) -> Fit | Refusal:
    if not isinstance(outcome, Result):
        return outcome
    return evidence_of(outcome), _greatest_log_likelihood(outcome)


def _greatest_log_likelihood(result: Result) -> float:
    """Under any prior but a flat one, the posterior peaks elsewhere."""
    project, peak, problem = result.project, result.peak, result.target.problem
    if all(each.prior.kind == "flat" for each in problem.variables):
        return peak.log_likelihood
    flat, inputs = {}, names_of(problem.log_likelihood)
    for block in problem.blocks:
        start = float(np.median(peak.point[block.span]))
        # What only other priors use has no bearing on the likelihood.
        value = start if inputs.isdisjoint(block.names) else None
        flat[block.name] = Parameter(value, block.low, block.high, per=block.per, start=start)
    top = outcome_of(frozen(project).replace(parameters=project.parameters | flat), peak_only=True)
    if not isinstance(top, Result):
        return math.nan
    return max(top.peak.log_likelihood, peak.log_likelihood)


def _rivalry(project: Project, found: dict[str, Fit | Refusal]) -> Rivalry:
    if isinstance(present := found[project.present_name], InputError):
        raise present.with_traceback(None)
    fits = {name: each for name, each in found.items() if isinstance(each, tuple)}
    models = {name: Contender(name) for name in found} | {
        name: Contender(name, each.result, best, error=each.error, converged=each.converged)
        for name, (each, best) in fits.items()
    }
    unweighed = Rivalry(list(models.values()))
    for name, each in found.items():
        if not isinstance(each, tuple):
            return replace(unweighed, refusal=_named(name, each))
    if len(found) <= len(project.rivals):
        return unweighed
    try:
        weighing = weigh({name: each for name, (each, _) in fits.items()})
    except InputError as refusal:
        return replace(unweighed, refusal=refusal)
    logs = weighing.log_evidences
    if not math.isfinite(top := max(logs.values())):
        return replace(unweighed, refusal=InputError("the data are impossible in every model."))
    total = sum(math.exp(each - top) for each in logs.values())
    weighed = [
        replace(models[name], log_evidence=each, probability=math.exp(each - top) / total)
        for name, each in logs.items()
    ]
    return Rivalry(weighed, None, weighing.improper, weighing.guessed)


def _named(name: str, refusal: Refusal) -> Refusal:
    if isinstance(refusal, InputError):
        return InputError(f"in '{name}', {refusal}")
    return ImproperPosteriorError(f"in '{name}': {refusal}", refusal.parameter)
