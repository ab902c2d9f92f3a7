"""A project's maxima: those of a first search, and those that stand after its audit."""

from dataclasses import replace

from bayesgui.inference.search.audit import audited
from bayesgui.inference.search.maxima import Maxima, find_maxima
from bayesgui.inference.search.starts import first_starts
from bayesgui.inference.target import Target
from bayesgui.model.data.bin_integral import MOST_BIN_ORDER
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array
from bayesgui.model.problem import formulate
from bayesgui.model.project import Project

SETTLED = 1e-4  # in sds: how far finer bins may still move the maximum


def target_of(project: Project, asked: Project) -> Target:
    """`project` is the one `asked`, perhaps with wider guessed bounds."""
    target = Target(replace(formulate(project), project=asked))
    if not target.names:
        raise InputError("every parameter is fixed. Free at least one.", "parameters")
    return target


def first_maxima(target: Target, project: Project) -> Maxima:
    return _finely_binned(find_maxima(target, first_starts(target)), project)


def checked(first: Maxima, project: Project) -> Maxima:
    maxima = audited(first)
    return maxima if maxima.points is first.points else _finely_binned(maxima, project)


def _finely_binned(maxima: Maxima, project: Project) -> Maxima:
    """A line narrower than a bin needs more nodes in each."""
    binned = any(term.project.model.integrate for term in maxima.target.problem.terms)
    while binned and (problem := maxima.target.problem).bin_order < MOST_BIN_ORDER:
        finer = Target(replace(formulate(project, 3 * problem.bin_order), project=problem.project))
        change = finer.value_and_gradient(maxima.points[:1])[1] - maxima.state.gradient[:1]
        # A line well inside one bin has a place and a width that only their ranges measure.
        precision = maxima.state.fisher[0].diagonal() + 12 / (finer.high - finer.low) ** 2
        if (change[0] ** 2 <= SETTLED**2 * precision).all():
            break
        maxima = climbed_again(maxima, finer, maxima.points)
    return maxima


def climbed_again(maxima: Maxima, target: Target, starts: Array) -> Maxima:
    found = find_maxima(target, starts)
    return replace(found, audited=maxima.audited, scans=maxima.scans, complete=maxima.complete)
