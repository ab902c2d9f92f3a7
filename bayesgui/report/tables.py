"""The tables of a result."""

from bayesgui.inference.result import Result
from bayesgui.inference.robustness import Robustness
from bayesgui.model.project import Project
from bayesgui.model.symbols import symbol_of
from bayesgui.report.numbers import last_place, percent, rounded
from bayesgui.report.sheet import Sheet
from bayesgui.report.statement import INTERVAL_NAMES, interval_text, statement


def interval_heading(project: Project) -> str:
    return f"{percent(project.report.level)} {INTERVAL_NAMES[project.report.interval]}"


def marginals_sheet(result: Result) -> Sheet:
    rows = []
    for name, each in result.marginals.items():
        said = statement(result, name)
        numbers = (each.mode, each.quantile(0.5), each.mean, each.sd)
        rows.append((symbol_of(name), *(rounded(n, said.place) for n in numbers), said.interval))
    return Sheet(
        ("", "mode", "median", "mean", "sd", interval_heading(result.project)), tuple(rows)
    )


def peak_sheet(result: Result) -> Sheet:
    peak, rows = result.peak, []
    for k, name in enumerate(peak.names):
        marginal, conditional = peak.marginal_sd[k], peak.conditional_sd[k]
        place = last_place(marginal if marginal > 0 else conditional)
        cells = [rounded(marginal, place), rounded(conditional, last_place(conditional))]
        cells += [rounded(r, -2) for r in peak.correlation[k]] if len(peak.names) > 1 else []
        if name in peak.on_bound:
            cells = ["on a bound", *["—"] * (len(cells) - 1)]
        # Where the top is flat, the curvature's error bar is far wider than the posterior.
        if name in result.marginals:
            place = min(place, last_place(result.marginals[name].width, 1))
        rows.append((symbol_of(name), rounded(peak.point[k], place), *cells))
    correlations = [f"ρ with {symbol_of(name)}" for name in peak.names if len(peak.names) > 1]
    return Sheet(("", "maximum", "marginal σ", "conditional σ", *correlations), tuple(rows))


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
    noise = [trial.distribution.last_place for trial in study.trials if trial.distribution]
    place, rows = max([last_place(max(widths, default=1), 3), *noise]), []
    for trial in study.trials:
        median = trial.distribution.quantile(0.5) if trial.distribution else None
        interval = (
            interval_text([trial.interval], project.report.interval, place)
            if trial.interval
            else "—"
        )
        rows.append(
            (prior_name(trial.prior, study.name), rounded(median, place), interval, trial.remark)
        )
    return Sheet(("prior", "median", interval_heading(project), ""), tuple(rows))
