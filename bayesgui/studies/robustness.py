"""Barlow's advice: try several priors, and see whether the answer survives."""

import math
from dataclasses import dataclass
from functools import partial

from bayesgui.inference.result import Result
from bayesgui.inference.summaries.distribution import Distribution, Span
from bayesgui.model.errors import ImproperPosteriorError, InputError, blame
from bayesgui.model.formula.parser import written_name
from bayesgui.model.priors import parse_prior
from bayesgui.model.project import Project
from bayesgui.studies.family import Family, Memory, Outcome, Study, answered, finished

ROBUST, FRAGILE = 0.1, 0.3  # spreads, in units of the interval's width


@dataclass(frozen=True)
class Trial:
    """One prior's outcome. Without a distribution, `remark` says why."""

    prior: str
    distribution: Distribution | None
    interval: Span | None
    remark: str = ""


@dataclass(frozen=True)
class Robustness:
    """The project's own prior is the first trial."""

    name: str
    trials: list[Trial]

    @property
    def spread(self) -> float | None:
        """How far the ends of the interval move, over the width of the first one."""
        usable = [
            (t.interval, t.distribution) for t in self.trials if t.interval and t.distribution
        ]
        if len(usable) < 2:
            return None
        (low, high), first = usable[0]
        width = high - low if math.isfinite(high - low) else 2 * first.width
        ends = zip(*(interval for interval, _ in usable), strict=True)
        moves = max((max(end) - min(end) for end in ends if math.isfinite(end[0])), default=0)
        return float(moves / max(width, 1e-9 * moves, 1e-300))

    @property
    def verdict(self) -> str:
        if (spread := self.spread) is None:
            return "No verdict: fewer than two of these priors give a proper posterior."
        moves = f"the interval's ends move by {spread:.0%} of its width"
        if spread < ROBUST:
            return f"Robust: across these priors {moves}."
        if spread < FRAGILE:
            return f"The prior matters somewhat: {moves}. State the prior with the result."
        return f"Not robust: {moves}. The prior decides much of this answer."

    def to_dict(self) -> dict[str, object]:
        trials = [
            {
                "prior": trial.prior,
                "interval": trial.interval
                and [e if math.isfinite(e) else None for e in trial.interval],
                "median": trial.distribution and trial.distribution.quantile(0.5),
                "remark": trial.remark,
            }
            for trial in self.trials
        ]
        return {"priors": trials, "spread": self.spread, "verdict": self.verdict}


def priors_to_try(project: Project, name: str) -> list[str]:
    if (parameter := project.parameter(name)).per:
        raise InputError(
            f"priors are compared for a single parameter, and {written_name(name)} is a vector."
        )
    own = parse_prior(parameter.prior, name)
    # Jeffreys' prior comes from the likelihood, which a population's parameters are no part of.
    texts = [parameter.prior, "flat", *["jeffreys"] * (name not in project.hyperparameters)]
    if max(parameter.min, own.support[0]) >= 0:
        texts += [f"flat_in(sqrt({name}))", f"flat_in(log({name}))"]
    distinct: dict[object, str] = {}
    with blame(f"report.compare.{name}"):
        for text in [*texts, *project.report.compare.get(name, ())]:
            distinct.setdefault(parse_prior(text, name).identity, text)
    return list(distinct.values())


def parameters_to_check(project: Project) -> list[str]:
    """Those whose prior claims ignorance. One that states a measurement is no matter of taste."""
    free = [name for name in project.free if not project.parameters[name].per]
    vague = [name for name in free if not parse_prior(project.parameters[name].prior, name).family]
    return [name for name in free if name in vague or name in project.report.compare] or free


def robustness(project: Project, name: str, known: Result | None = None) -> Robustness:
    """The interval for the parameter `name` under each of several priors."""
    return finished(robustness_study(project, name, known, Memory()))


def robustness_study(
    project: Project, name: str, known: Result | None, memory: Memory
) -> Study[Robustness]:
    member, trial = partial(_with_prior, project, name), partial(_trial, project, name)
    family: Family[str, Trial] = memory.recall(
        ("priors", name), project, lambda: Family(member, trial, lambda _: [name], known)
    )
    priors = priors_to_try(project, name)
    return family.study(priors, lambda trials: Robustness(name, list(trials.values())))


def _with_prior(project: Project, name: str, prior: str) -> Project:
    parameter = project.parameters[name]
    if prior == parameter.prior:
        return project
    low, high = parse_prior(parameter.prior, name).support
    bounds = {"min": max(parameter.min, low), "max": min(parameter.max, high)}
    # Setting a bound, even to what it was, would stop a guessed one from giving way.
    bounds = {key: end for key, end in bounds.items() if end != getattr(parameter, key)}
    return project.with_parameter(name, prior=prior, **bounds)


def _trial(project: Project, name: str, prior: str, outcome: Outcome) -> Trial:
    if isinstance(outcome, ImproperPosteriorError):
        return Trial(prior, None, None, "improper: cannot be normalised")
    if isinstance(outcome, InputError) and prior != project.parameters[name].prior:
        return Trial(prior, None, None, outcome.reason)
    known = answered(outcome)
    distribution = known.marginals[name]
    pieces = distribution.interval(project.report.interval, project.report.level)
    # A faint pole adds a sliver to a shortest interval, which says nothing about its ends.
    pieces = [piece for piece in pieces if distribution.probability(*piece) > 0.01] or pieces
    kinds = {doubt.kind for doubt in known.doubts}
    remarks = {"improper-tail": "faint improper tail", "not-converged": "not converged"}
    remark = ", ".join(text for kind, text in remarks.items() if kind in kinds)
    return Trial(prior, distribution, (pieces[0][0], pieces[-1][1]), remark)
