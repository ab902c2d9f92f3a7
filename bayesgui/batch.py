"""One project applied to many data files."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import inf

from bayesgui.files.data_file import read_data
from bayesgui.inference.bounds.features import guessed_again
from bayesgui.inference.result import Result
from bayesgui.inference.solve import solve
from bayesgui.model.errors import ImproperPosteriorError, InputError
from bayesgui.model.project import Project
from bayesgui.model.sections import Data
from bayesgui.report.rounding import end_errors
from bayesgui.report.sheet import Sheet
from bayesgui.report.statement import quoted_interval

COLUMNS = (
    *("mean", "sd", "median"),
    *("interval", "interval_low", "interval_high"),
    *("lower_limit", "upper_limit"),
)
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
            yield Outcome(file, result.to_dict(), _cells(result))


def batch_sheet(project: Project, done: Sequence[Outcome]) -> Sheet:
    quantities = (f"{name}_{key}" for name in project.quantities for key in COLUMNS)
    header = ("file", "points", "level", *quantities, "log_evidence", "doubts", "error")
    blank = ("",) * (len(header) - 2)
    return Sheet(header, tuple((each.file, *(each.cells or blank), each.error) for each in done))


def _unit_of_x(data: Data) -> str:
    """As far as the column's name tells."""
    name = str(data.columns.get("x", ""))
    unit = re.search(r"\((.+)\)$|_([kMG]?eV)$|^(channel)$", name)
    return next(filter(None, unit.groups())) if unit else ""


def _cells(result: Result) -> tuple[str, ...]:
    answer = result.to_dict()
    cells = [answer["data"]["points"], answer["level"]]
    for name, each in answer["parameters"].items():
        kind, pieces = quoted_interval(result, name)
        marginal = result.marginals[name]
        errors = end_errors(marginal, pieces, answer["level"])
        ends = (marginal.rounded(pieces[k][k], errors[k][k]) for k in (0, -1))
        cells += [each["mean"], each["sd"], each["median"]]
        cells += [kind if len(pieces) == 1 else f"{kind}, in {len(pieces)} pieces", *ends]
        cells += [each["lower"], each["upper"]]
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
