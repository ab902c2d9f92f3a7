"""Each quantity's result as it would be quoted."""

from dataclasses import dataclass

from bayesgui.inference.distribution import Distribution, Span
from bayesgui.inference.doubts import is_unmeasured
from bayesgui.inference.result import Result
from bayesgui.model.priors import parse_prior
from bayesgui.model.project import IntervalKind, Project
from bayesgui.model.symbols import symbol_of
from bayesgui.report.numbers import last_place, pattern, percent, rounded

INTERVAL_NAMES: dict[IntervalKind, str] = {
    "shortest": "shortest interval",
    "central": "central interval",
    "upper": "upper limit",
    "lower": "lower limit",
}


@dataclass(frozen=True)
class Statement:
    name: str
    headline: str  # A = 1.04 ± 0.18, or A < 2.3
    basis: str  # what the headline's numbers are
    interval: str
    place: int  # of the last digit worth printing
    is_limit: bool = False


def statement(result: Result, name: str) -> Statement:
    distribution, report = result.marginals[name], result.project.report
    place = place_of(distribution)
    symbol, unit = symbol_of(name), unit_of(result.project, name)
    unit = f" {unit}" if unit else ""
    pieces = distribution.interval(report.interval, report.level)
    interval = interval_text(pieces, report.interval, place)
    kind, parameter = _limit_kind(result, name), result.project.parameters.get(name)
    if is_unmeasured(parameter, distribution):
        return Statement(name, f"{symbol} not measured", "it reaches its bounds", interval, place)
    # A systematic is quoted with its error bar, whatever is asked of the signal.
    if report.interval in ("upper", "lower") and not (
        parameter and parse_prior(parameter.prior, name).family and len(result.peak.names) > 1
    ):
        kind = report.interval
    if kind:
        ends = distribution.interval(kind, report.level)
        finer = last_place(abs(ends[0][kind == "upper"]), 3)
        limit = interval_text(
            ends, kind, max(min(place, finer), place - 1, distribution.last_place)
        )
        basis = f"{percent(report.level)} {INTERVAL_NAMES[kind]}"
        return Statement(name, f"{symbol} {limit}{unit}", basis, interval, place, True)
    if len(distribution.modes) > 1:
        modes = ", ".join(rounded(mode, place) for mode in sorted(distribution.modes[:4]))
        return Statement(name, f"{symbol} ≈ {modes}{unit}", "modes", interval, place)
    value, basis = _estimate(distribution, place)
    return Statement(name, f"{symbol} = {value}{unit}", basis, interval, place)


def place_of(distribution: Distribution) -> int:
    """The last digit to print: the second of the spread, and none beyond the Monte Carlo error."""
    return max(last_place(distribution.width), distribution.last_place)


def interval_text(pieces: list[Span], kind: IntervalKind, place: int) -> str:
    if kind == "upper":
        return f"< {rounded(pieces[0][1], place)}"
    if kind == "lower":
        return f"> {rounded(pieces[0][0], place)}"
    ends = list(pieces[0])
    for low, high in pieces[1:]:
        # A gap too narrow to print is no gap.
        ends[-1:] = [high] if low - ends[-1] < 10.0**place / 2 else [ends[-1], low, high]
    return pattern(", ".join(["{} to {}"] * (len(ends) // 2)), ends, place)


def unit_of(project: Project, name: str) -> str:
    return project.parameters[name].unit if name in project.parameters else ""


def _limit_kind(result: Result, name: str) -> IntervalKind | None:
    """Where the posterior is piled against one bound, ± σ would mislead."""
    distribution = result.marginals[name]
    pieces = distribution.shortest(result.project.report.level)
    pieces = [piece for piece in pieces if distribution.probability(*piece) > 0.01] or pieces
    touches = [pieces[0][0] == distribution.bounds[0], pieces[-1][1] == distribution.bounds[1]]
    if name in result.peak.on_bound and result.project.parameters[name].prior == "flat":
        top = result.peak.point[result.peak.names.index(name)]
        # The joint maximum can be a needle, far from all the mass.
        if abs(top - distribution.mode) < 4 * distribution.width:
            touches = [top == bound for bound in distribution.bounds]
    return None if touches[0] == touches[1] else "upper" if touches[0] else "lower"


def _estimate(distribution: Distribution, place: int) -> tuple[str, str]:
    mean, sd = distribution.mean, distribution.sd
    if mean is not None and sd is not None and sd < 2 * distribution.width:
        return pattern("{} ± {}", [mean, sd], place), "mean ± sd"
    low, median, high = map(distribution.quantile, (0.1587, 0.5, 0.8413))
    values = [median, high - median, median - low]
    return pattern("{} +{} −{}", values, place), "median, central 68%"
