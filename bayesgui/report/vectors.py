"""A vector in a line."""

import numpy as np

from bayesgui.inference.result import Result
from bayesgui.inference.summaries.elements import Elements, Vector, vectors_in
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.report.numbers import last_place, pattern, rounded
from bayesgui.report.outline import MOST_HEADLINES, MOST_SPELT_OUT, outline
from bayesgui.report.statement import unit_of

_LEAST_HEADLINES = 3


def long_vectors(result: Result) -> list[Vector]:
    found = vectors_in(result.target.problem) if result.posterior else ()
    return [each for each in found if len(each.labels) > MOST_SPELT_OUT]


def listed(result: Result) -> list[str]:
    """Every quantity that has a marginal, those that matter first."""
    return [name for name in outline(result.project).quantities if name in result.marginals]


def spelt_out(result: Result) -> list[str]:
    """Those that get a line of their own."""
    summed = {name for each in long_vectors(result) for name in each.names}
    return [name for name in listed(result) if name not in summed]


def headlined(result: Result) -> list[str]:
    """The first few of those. A crowd of nuisances only makes up the number."""
    names, crowd = spelt_out(result), set(outline(result.project).nuisances)
    leading = [name for name in names if name not in crowd]
    leading += [name for name in names if name in crowd][: max(_LEAST_HEADLINES - len(leading), 0)]
    return leading[:MOST_HEADLINES]


def counted(name: str, count: int) -> str:
    return f"{symbol_of(name)} × {count}"


def group_word(per: str) -> str:
    return "data set" if per == "dataset" else per


def vector_summary(result: Result, vector: Vector) -> tuple[float, float, float, int]:
    """The least and the greatest median, the typical error bar, and their last digit."""
    found = Elements(result).posterior(vector)
    width = float(np.median(found.width))
    return float(found.centre.min()), float(found.centre.max()), width, last_place(width)


def vector_lines(result: Result, vector: Vector) -> tuple[str, str]:
    """What it is, and where its elements lie."""
    *ends, width, place = vector_summary(result, vector)
    span = f"{pattern('{} to {}', ends, place)} {unit_of(result.project, vector.name)}".rstrip()
    return (
        f"{counted(vector.name, len(vector.labels))}, one for each {group_word(vector.per)}",
        f"medians from {span}, typically ± {rounded(width, place)}",
    )
