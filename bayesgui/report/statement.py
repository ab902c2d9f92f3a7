"""Each quantity's result as it would be quoted."""

from dataclasses import dataclass

from bayesgui.inference.bounds.edges import cutting_bounds
from bayesgui.inference.result import Result
from bayesgui.inference.summaries.distribution import Span, error_place
from bayesgui.inference.summaries.doubts import is_unmeasured
from bayesgui.inference.summaries.limit_kind import limit_kind
from bayesgui.model.formula.parser import written_name
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.project import Project
from bayesgui.model.sections import IntervalKind, Parameter
from bayesgui.report.numbers import as_typed, last_place, percent, rounded
from bayesgui.report.rounding import (
    error_text,
    estimate_text,
    interval_text,
    modes_errors,
    modes_text,
    supported_place,
)

INTERVAL_NAMES: dict[IntervalKind, str] = {
    "shortest": "shortest interval",
    "central": "central interval",
    "upper": "upper limit",
    "lower": "lower limit",
}
ONE_SIDED = ("upper", "lower")


@dataclass(frozen=True)
class Statement:
    name: str
    headline: str  # A = 1.04 ± 0.18, or A < 2.3
    basis: str  # what the headline's numbers are
    interval: str  # the quoted interval, whose kind is `kind`
    kind: IntervalKind
    is_limit: bool = False
    error: str = ""  # the Monte Carlo error of the headline's value, once that is final


def quoted_interval(result: Result, name: str) -> tuple[IntervalKind, list[Span]]:
    """The interval that is printed and shaded. A limit's other end is the bound, or infinite."""
    report = result.project.report
    kind: IntervalKind = (
        "central" if report.interval == "central" else limit_kind(result, name) or "shortest"
    )
    return kind, result.marginals[name].interval(kind, report.level)


def statement(result: Result, name: str) -> Statement:
    each, report = result.marginals[name], result.project.report
    symbol, unit = symbol_of(name), f" {unit_of(result.project, name)}".rstrip()
    kind, pieces = quoted_interval(result, name)
    interval = interval_text(each, pieces, kind, report.level, rough=result.progress < 1)
    noisy = each.halves is not None and result.progress == 1

    def said(headline: str, basis: str, *errors: float, is_limit: bool = False) -> Statement:
        error = error_text(*errors) if noisy else ""
        return Statement(name, headline, basis, interval, kind, is_limit, error)

    if is_unmeasured(parameter_named(result.project, name), each):
        return said(f"{symbol} not measured", "it reaches its bounds")
    if each.mean is not None and each.is_yes_or_no:
        place = max(last_place(min(each.mean, 1 - each.mean)), error_place(each.error))
        return said(f"P({symbol} = 1) = {rounded(each.mean, place)}", "it is 0 or 1", each.error)
    limit = limit_kind(result, name) if kind == "central" else kind if kind in ONE_SIDED else None
    cuts = cutting_bounds(result, name, each)
    cut = f"cut off at {' and '.join(map(as_typed, cuts))}" if cuts else ""
    # Piled on a cut, the numbers describe the cut. Only a limit from that side can be meant.
    wall = None if limit is None else each.bounds[limit == "lower"]
    if each.modes[0] in cuts and len(each.modes) == 1 and each.modes[0] != wall:
        return said(f"{symbol} {cut}{unit}", "by a typed bound")
    cut = cut and f", {cut}"
    if limit:
        (ends,) = each.interval(limit, report.level)
        end = ends[limit == "upper"]
        digits = supported_place(each, end) if noisy and report.draws else None
        value = interval_text(each, [ends], limit, report.level, digits)
        interval = value if kind == limit else interval
        basis = interval_name(limit, report.level) + cut
        return said(f"{symbol} {value}{unit}", basis, each.error_at(end), is_limit=True)
    if len(each.modes) > 1:
        headline = f"{symbol} ≈ {modes_text(each)}{unit}"
        return said(headline, "modes" + cut, *(modes_errors(each) if noisy else ()))
    value, basis, error = estimate_text(each)
    return said(f"{symbol} = {value}{unit}", basis + cut, error)


def interval_name(kind: IntervalKind, level: float) -> str:
    return f"{percent(level)} {INTERVAL_NAMES[kind]}"


def parameter_named(project: Project, name: str) -> Parameter | None:
    """An element has its vector's."""
    return project.parameters.get(written_name(name))


def unit_of(project: Project, name: str) -> str:
    return parameter.unit if (parameter := parameter_named(project, name)) else ""
