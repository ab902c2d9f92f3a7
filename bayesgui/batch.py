"""One project applied to many data files."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from typing import Any

from bayesgui.files.data_file import read_data
from bayesgui.inference.bounds.features import guessed_again
from bayesgui.inference.result import Result
from bayesgui.inference.solve import solve
from bayesgui.inference.summaries.elements import vectors_in
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.project import Project
from bayesgui.model.sections import Data
from bayesgui.report.outline import MOST_AT_PEAK, outline
from bayesgui.report.rounding import end_errors
from bayesgui.report.sheet import Sheet
from bayesgui.report.statement import quoted_interval
from bayesgui.report.vectors import vector_summary

COLUMNS = (
    *("mean", "sd", "median"),
    *("interval", "interval_low", "interval_high"),
    *("lower_limit", "upper_limit"),
)
# Each file has labels of its own, so a vector's elements are left to the JSON.
VECTOR_COLUMNS = ("count", "least_median", "greatest_median", "typical_error")
# How this command's own output begins, as CSV or as JSON. A spreadsheet may have saved it again.
_OUTPUT = re.compile(rb'\W*file\W+points\W.*\Wlog_evidence\W+doubts\W+error|\[\s*\{\s*"file":')
_HEADER_BYTES = 1 << 16


@dataclass(frozen=True)
class Outcome:
    """A file's result as JSON and its cells of the table, or the reason why it has none."""

    file: str
    answer: dict[str, object]
    cells: tuple[str, ...] = ()
    error: str = ""


def data_files(patterns: Sequence[str]) -> list[str]:
    """Windows' shells leave wildcards to the program."""
    return [
        file
        for pattern in patterns
        for file in ([] if os.path.exists(pattern) else sorted(glob.glob(pattern))) or [pattern]
    ]


def is_batch_output(file: str) -> bool:
    with suppress(OSError, ValueError):
        if os.path.isfile(file):
            with open(file, "rb") as stream:
                return bool(_OUTPUT.match(stream.read(_HEADER_BYTES)))
    return False


def outcomes(project: Project, dataset: str, files: Sequence[str]) -> Iterator[Outcome]:
    first = ""
    for file in files:
        try:
            question = _on(project, dataset, file)
            unit = _unit_of_x(question.all_data[dataset])
            if unit and unit != (first := first or unit):
                raise InputError(f"its x is in {unit}, but an earlier file's is in {first}.")
            result = solve(question)
        except (InputError, ImproperPosteriorError) as error:
            yield Outcome(file, {}, error=str(error))
        else:
            answer = result.to_dict()
            yield Outcome(file, answer, _cells(result, answer))


def batch_sheet(project: Project, done: Sequence[Outcome]) -> Sheet:
    quantities = [f"{name}_{key}" for name in _singles(project) for key in COLUMNS]
    quantities += [f"{name}_{key}" for name in outline(project).vectors for key in VECTOR_COLUMNS]
    header = ("file", "points", "level", *quantities, "log_evidence", "doubts", "error")
    blank = ("",) * (len(header) - 2)
    return Sheet(header, tuple((each.file, *(each.cells or blank), each.error) for each in done))


def _singles(project: Project) -> list[str]:
    """A small project's columns are in the order in which it is written."""
    small = len(project.free) <= MOST_AT_PEAK and not outline(project).vectors
    return project.quantities if small else outline(project).scalars


def _unit_of_x(data: Data) -> str:
    """As far as the column's name tells."""
    name = str(data.columns.get("x", ""))
    unit = re.search(r"\((.+)\)$|_([kMG]?eV)$|^(channel)$", name)
    return next(filter(None, unit.groups())) if unit else ""


def _cells(result: Result, answer: dict[str, Any]) -> tuple[str, ...]:
    cells = [answer["data"]["points"], answer["level"]]
    for name in _singles(result.project):
        each, (kind, pieces) = answer["parameters"][name], quoted_interval(result, name)
        marginal = result.marginals[name]
        errors = end_errors(marginal, pieces, answer["level"])
        ends = (marginal.rounded(pieces[k][k], errors[k][k]) for k in (0, -1))
        cells += [each["mean"], each["sd"], each["median"]]
        cells += [kind if len(pieces) == 1 else f"{kind}, in {len(pieces)} pieces", *ends]
        cells += [each["lower"], each["upper"]]
    for vector in vectors_in(result.target.problem):
        *numbers, place = vector_summary(result, vector)
        cells += [len(vector.labels), *(round(number, -place) for number in numbers)]
    doubts = " ".join(dict.fromkeys(doubt.kind for doubt in result.doubts))
    cells += [answer["log_evidence"], doubts]
    return tuple("" if cell in (None, inf, -inf) else str(cell) for cell in cells)


def _on(project: Project, dataset: str, file: str) -> Project:
    """With the bounds guessed again. Fixed values stay, so that the rows can be compared."""

    def replaced(name: str, old: Data) -> Data:
        if name != dataset:
            return old
        kept = ("range", "exclude", "bins", "rebin", "covariance")
        new = read_data(file, old.columns, old.object, old.events)
        return new.replace(**{key: getattr(old, key) for key in kept})

    return guessed_again(project.with_each_data(replaced))
