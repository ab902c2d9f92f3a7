"""The tables of a result."""

from collections.abc import Iterable, Sequence

from bayesgui.inference.result import Result
from bayesgui.inference.summaries.approximation import misjudged
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.project import Project
from bayesgui.model.sections import IntervalKind
from bayesgui.report.numbers import as_typed, last_place, percent, rounded
from bayesgui.report.outline import MOST_AT_PEAK
from bayesgui.report.rounding import interval_text, moment_texts, place_of, value_text
from bayesgui.report.sheet import Sheet
from bayesgui.report.statement import INTERVAL_NAMES, ONE_SIDED, interval_name, statement
from bayesgui.studies.robustness import Robustness


def interval_heading(kinds: Iterable[IntervalKind], level: float) -> str:
    """Over a column of intervals of these kinds. A limit shows its own side."""
    distinct = set(kinds)
    if len(distinct) == 1:
        return interval_name(distinct.pop(), level)
    two_sided = [INTERVAL_NAMES[kind] for kind in sorted(distinct) if kind not in ONE_SIDED]
    limits = ["limit"] * (len(two_sided) < len(distinct))
    return f"{percent(level)} {' or '.join([*two_sided, *limits])}"


def marginals_sheet(result: Result, names: Sequence[str] | None = None) -> Sheet:
    said = [statement(result, name) for name in (result.marginals if names is None else names)]
    rows = []
    for quoted in said:
        each = result.marginals[quoted.name]
        centres = (value_text(each, value) for value in (each.mode, each.quantile(0.5)))
        rows.append((symbol_of(quoted.name), *centres, *moment_texts(each), quoted.interval))
    heading = interval_heading((quoted.kind for quoted in said), result.project.report.level)
    return Sheet(("", "mode", "median", "mean", "sd", heading), tuple(rows))


def peak_tells(result: Result) -> bool:
    """A hierarchy's density may have no maximum, and among many parameters it is not typical."""
    return len(result.peak.names) <= MOST_AT_PEAK and not result.target.problem.is_hierarchical


def peak_sheet(result: Result) -> Sheet:
    """The maximum, and what the curvature there gives."""
    peak, rows = result.peak, []
    several = 1 < len(peak.names) <= MOST_AT_PEAK
    for k, name in enumerate(peak.names):
        value, free, held = float(peak.point[k]), peak.marginal_sd[k], peak.conditional_sd[k]
        # With no curvature to go by, four figures.
        place = last_place(next((s for s in (free, held, abs(value) / 100) if s > 0), 1))
        cells = [rounded(free, place)]
        if several:
            cells += [
                rounded(held, last_place(held)),
                *(rounded(r, -2) for r in peak.correlation[k]),
            ]
        top = rounded(value, place)
        if name in peak.on_bound:
            top, cells = as_typed(value), ["on a bound", *["—"] * (len(cells) - 1)]
        elif each := result.marginals.get(name):
            # Where the top is flat, the curvature's error bar is far wider than the posterior.
            top = value_text(each, value, min(place, last_place(each.width, 1)))
        rows.append((symbol_of(name), top, *cells))
    others = ["σ, others held", *(f"ρ with {symbol_of(name)}" for name in peak.names)]
    return Sheet(("", "maximum", "curvature σ", *others * several), tuple(rows))


def curvature_warning(result: Result) -> str:
    """Empty where the curvature agrees with the posterior."""
    names = ", ".join(map(symbol_of, misjudged(result)))
    return names and f"The curvature at the maximum is a poor guide to {names}."


def prior_name(prior: str, name: str) -> str:
    symbol = symbol_of(name)
    names = {
        "flat": f"flat in {symbol}",
        "jeffreys": "Jeffreys",
        f"flat_in(sqrt({name}))": f"flat in √{symbol}",
        f"flat_in(log({name}))": f"flat in ln {symbol}",
    }
    return names.get(prior, prior)


def robustness_sheet(project: Project, study: Robustness) -> Sheet:
    widths = [trial.distribution.width for trial in study.trials if trial.distribution]
    kind, level, rows = project.report.interval, project.report.level, []
    for trial in study.trials:
        median = interval = "—"
        if (each := trial.distribution) and trial.interval:
            place = min(last_place(max(widths), 3), place_of(each))
            median = value_text(each, each.quantile(0.5), place)
            interval = interval_text(each, [trial.interval], kind, level, place)
        rows.append((prior_name(trial.prior, study.name), median, interval, trial.remark))
    return Sheet(("prior", "median", interval_name(kind, level), ""), tuple(rows))
