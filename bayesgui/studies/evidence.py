"""The evidences of several models of the same data, put on one scale.

A prior that every model has cancels in the odds, and only such a prior may be improper.
"""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from bayesgui.inference.bounds.widening import guessed_ends
from bayesgui.inference.norms import log_norms
from bayesgui.inference.result import Result
from bayesgui.model.blocks import Variable
from bayesgui.model.errors import InputError, in_dataset
from bayesgui.model.formula.expression import names_in
from bayesgui.model.formula.parser import written_name
from bayesgui.model.problem import Problem
from bayesgui.model.project import Project
from bayesgui.model.terms.term import Term


@dataclass(frozen=True)
class PriorKey:
    """Equal for the same prior on the same parameter, in whichever model."""

    name: str
    kind: str
    shape: Hashable


@dataclass(frozen=True)
class Evidence:
    """One model's, before its priors are normalised."""

    result: Result
    norms: dict[PriorKey, float]  # the log of each prior's integral

    @property
    def log_mass(self) -> float:
        return self.result.log_mass + self.result.target.problem.log_constant

    @property
    def error(self) -> float:
        return self.result.log_evidence_error

    @property
    def converged(self) -> bool:
        return self.result.converged

    def without(self, name: str) -> "Evidence":
        """With that parameter's prior left as it is, for the caller to normalise."""
        return Evidence(self.result, {k: n for k, n in self.norms.items() if k.name != name})


@dataclass(frozen=True)
class Weighing:
    # By model. With an improper prior, they are all off by one unknown constant.
    log_evidences: dict[str, float]
    improper: tuple[str, ...]
    # Parameters whose guessed range does not cancel.
    guessed: tuple[str, ...]


def one_marginal(project: Project) -> list[str]:
    """Any one gives the evidence."""
    return sorted(project.free, key=lambda name: bool(project.parameters[name].per))[:1]


@np.errstate(all="ignore")
def evidence_of(result: Result) -> Evidence:
    problem = result.target.problem
    norms = result.log_norms or log_norms(problem)
    return Evidence(result, {_key(problem, each): norms[each.name] for each in problem.variables})


def weigh(models: Mapping[str, Evidence]) -> Weighing:
    """Raises InputError, with a cure, where the odds would mean nothing."""
    (first, reference), *others = models.items()
    for name, each in others:
        terms = (model.result.target.problem.terms for model in (reference, each))
        for one, other in zip(*terms, strict=True):
            with in_dataset(one.name):
                _check_comparable(first, one, name, other)
    # A guessed range that gave way in one model is as wide in the others, which lose nothing by it.
    norms: dict[PriorKey, float] = {}
    for key, norm in (entry for each in models.values() for entry in each.norms.items()):
        norms[key] = max(norm, norms.get(key, norm))
    guessed = []
    for name, each in models.items():
        loose = {parameter for parameter, _ in guessed_ends(each.result.project)}
        for key in each.norms:
            lacking = [other for other in models if key not in models[other].norms]
            if lacking and math.isinf(norms[key]):
                raise _unshared(key, name, lacking[0], models[lacking[0]].norms)
            guessed += (
                [written_name(key.name)] if lacking and written_name(key.name) in loose else []
            )
    return Weighing(
        {
            name: each.log_mass - sum(norms[k] for k in each.norms if math.isfinite(norms[k]))
            for name, each in models.items()
        },
        tuple(dict.fromkeys(written_name(k.name) for k, n in norms.items() if math.isinf(n))),
        tuple(dict.fromkeys(guessed)),
    )


def _key(problem: Problem, variable: Variable) -> PriorKey:
    name, prior, parameters = variable.name, variable.prior, problem.project.parameters
    density = problem.jeffreys_prior(name) if prior.kind == "jeffreys" else prior.log_density
    others = sorted(parameters.keys() & set(names_in(density)) - {name})
    given = tuple(
        (each.prior, each.min, each.max) if each.free else each.value
        for each in (parameters[other] for other in others)
    )
    asked, (low, high) = problem.project.parameter(name), prior.support
    # Another prior can raise the min, by using this parameter as its width.
    low = max(asked.min, low, -math.inf if "min" in asked.guess else variable.low)
    return PriorKey(name, prior.kind, (density, low, min(asked.max, high), given))


def _unshared(key: PriorKey, owner: str, other: str, priors: Iterable[PriorKey]) -> InputError:
    name, in_both = written_name(key.name), any(each.name == key.name for each in priors)
    if key.kind == "jeffreys":
        cause = f"Jeffreys' prior on {name} in '{owner}' is not the same in '{other}'"
        cure = f"Give {name} another prior"
    else:
        lack = "gives it another" if in_both else "does not share it"
        cause = f"{name} has an improper prior in '{owner}', and '{other}' {lack}"
        cure = f"Give {name} a min and a max, or a proper prior such as normal"
        cure += ", or the same prior in both" * in_both
    return InputError(f"{cause}, so the odds would be arbitrary. {cure}.")


def _check_comparable(first: str, one: Term, second: str, other: Term) -> None:
    """Each likelihood must be that of the same numbers, and in the same units."""
    if (one.data.events is None) != (other.data.events is None):
        binned, unbinned = (first, second) if one.data.events is None else (second, first)
        cause = f"'{binned}' fits the events in bins and '{unbinned}' fits them unbinned"
        cure = "Set bins, or give both Poisson noise and integrate = true"
    elif one.law.discrete != other.law.discrete:
        kinds = {True: "probabilities of counts", False: "densities"}
        cause = (
            f"'{first}' gives {kinds[one.law.discrete]} ({one.law.title} noise) and "
            f"'{second}' gives {kinds[other.law.discrete]} ({other.law.title} noise)"
        )
        cure = "Use laws of one kind"
    elif not np.array_equal(one.data.y, other.data.y):
        cause = f"of '{first}' and '{second}', one adds up merged rows and the other averages them"
        cure = "Set rebin to 1, or integrate in both"
    else:
        return
    raise InputError(f"{cause}, so their evidences cannot be compared. {cure}.")
