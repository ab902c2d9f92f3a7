"""A result for the terminal."""

import math

from bayesgui.inference.bounds.widening import widened
from bayesgui.inference.posterior import Diagnostics
from bayesgui.inference.result import Result
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.project import Project
from bayesgui.report.modes import modes_blocks
from bayesgui.report.numbers import last_place, pattern, rounded
from bayesgui.report.statement import Statement, statement
from bayesgui.report.tables import (
    curvature_warning,
    marginals_sheet,
    peak_sheet,
    peak_tells,
    robustness_sheet,
)
from bayesgui.report.vectors import headlined, long_vectors, spelt_out, vector_lines
from bayesgui.studies.robustness import Robustness

APPROXIMATION = "Gaussian approximation, from the curvature at the maximum:"
IN_HIERARCHY = (
    "Gaussian approximation, at the maximum in shifted coordinates (each element is measured\n"
    "from where its prior and its data put it), which is not the posterior density's own:"
)


def result_text(result: Result) -> str:
    at_peak = ""
    if peak_tells(result) or not result.marginals:
        heading = IN_HIERARCHY if result.target.problem.is_hierarchical else APPROXIMATION
        at_peak = f"{heading}\n{peak_sheet(result).plain()}\n{curvature_warning(result)}"
    blocks = [
        "".join(c for c in result.project.title if c.isprintable()),
        *modes_blocks(result, _numbers),
        _numbers(result) if result.marginals else "",
        at_peak.rstrip(),
        "\n".join(filter(None, [sampling_note(result), *method_lines(result)])),
        "\n".join(f"Doubt: {doubt.text}" for doubt in result.doubts),
    ]
    return "\n\n".join(filter(None, blocks))


def _numbers(result: Result) -> str:
    names = spelt_out(result)
    said = [statement(result, name) for name in headlined(result)]
    width = max((len(each.headline) for each in said), default=0)
    lines = [f"{each.headline.ljust(width)}   ({_basis(each)})" for each in said]
    lines += [f"and {len(names) - len(said)} more, in the table"] * (len(names) > len(said))
    lines += [": ".join(vector_lines(result, vector)) for vector in long_vectors(result)]
    return "\n".join(lines + ["", marginals_sheet(result, names).plain()] * bool(names))


def _basis(said: Statement) -> str:
    return said.basis + (said.error and f"; Monte Carlo error {said.error}")


def sampling_note(result: Result) -> str:
    """Empty if it was not sampled."""
    if not result.monte_carlo:
        return ""
    if result.progress < 1:
        return "A first look, still sharpening…"
    count = float(f"{result.monte_carlo.effective_draws:.3g}")
    return f"{count:,.0f} effective draws"


def method_lines(result: Result) -> list[str]:
    lines: list[str] = []
    if result.monte_carlo and result.progress < 1:
        return lines
    if result.monte_carlo and result.monte_carlo.diagnostics and result.converged:
        lines.append(_agreement(result.monte_carlo.diagnostics))
    if moved := widened(result):
        names = ", ".join(map(symbol_of, moved))
        lines.append(f"The guessed bounds of {names} were moved, to take in the whole posterior.")
    if result.log_evidence is not None and result.data.y.size:
        error = result.log_evidence_error
        value = (
            pattern("{} ± {}", [result.log_evidence, error], last_place(error, 1))
            if error
            else rounded(result.log_evidence, -3)
        )
        lines.append(f"ln evidence = {value}")
    return lines


def _agreement(found: Diagnostics) -> str:
    """Where the chains fail, a doubt says so."""
    r_hat = math.ceil(1000 * max(found.r_hat.value, 1)) / 1000
    steps = f"only {found.divergences:,} of their steps" if found.divergences else "no step"
    return f"The {found.chains} chains agree (R-hat at most {r_hat:.3f}), and {steps} diverged."


def robustness_text(project: Project, study: Robustness) -> str:
    return f"Priors for {study.name}\n{robustness_sheet(project, study).plain()}\n{study.verdict}"
