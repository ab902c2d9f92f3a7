"""The numbers: estimates, intervals, the quadratic approximation, and doubts."""

import math
from itertools import combinations

from bayesgui.gui.drawing.theme import Theme
from bayesgui.gui.session.document import Document
from bayesgui.gui.widgets.fields import label, squeezable
from bayesgui.gui.widgets.form import Form, described
from bayesgui.gui.widgets.readout import Readout, ReadoutLine
from bayesgui.inference.result import Result
from bayesgui.model.formula.symbols import symbol_of
from bayesgui.model.project import Project
from bayesgui.model.sections import MOST_DRAWS
from bayesgui.report.numbers import percent, read_level, rounded
from bayesgui.report.outline import outline
from bayesgui.report.statement import INTERVAL_NAMES, statement
from bayesgui.report.tables import curvature_warning, peak_sheet, peak_tells
from bayesgui.report.text import method_lines, sampling_note
from bayesgui.report.vectors import headlined, long_vectors, spelt_out, vector_lines

_MORE = 4  # times the draws so far
_NOTE_TIP = "MC is how far a result would typically move if the draws were made again"


class ResultPanel(Form):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "report")
        level = self.text(
            "Level",
            "The probability in each interval: 90%, or 2σ",
            lambda project: percent(project.report.level),
            lambda project, text: _reported(project, level=read_level(text)),
            width=68,
        )
        kind = self.choice(
            "Interval",
            "Which interval to shade and quote",
            lambda _: INTERVAL_NAMES,
            lambda project: project.report.interval,
            lambda project, kind: _reported(project, interval=kind),
        )
        self.row(level, kind)
        self.numbers = self.add(described(Readout(), "Result", "Edit > Copy result copies it all"))
        self.note = described(Readout(), "Monte Carlo note", _NOTE_TIP)
        self._effective = 0.0
        self._more = self.button(
            "More draws",
            "Draw four times as many, which halves the Monte Carlo errors",
            lambda project: project.with_report(draws=_more_draws(project, self._effective)),
        )
        self._sampling = self.row(squeezable(self.note), self._more)
        self._sampling.setContentsMargins(0, 5, 0, 0)
        asked = label(kind="muted")
        self.watch(lambda project: f"{project.report.draws:,} draws asked for", asked.setText)
        reset = self.button(
            "Reset",
            "Go back to as many draws as are needed",
            lambda project: project.with_report(draws=0),
            "Reset draws",
        )
        self._asked = self.row(squeezable(asked), reset)
        self._asked.hide()
        self._sampling.hide()

    def show_numbers(self, result: Result | None, theme: Theme, stale: bool = False) -> None:
        ink, muted, alert = (
            (theme.faint,) * 3 if stale else (theme.ink, theme.muted, theme.vermilion)
        )
        nothing = [ReadoutLine("No result.", muted, above=8)]
        lines = _lines(result, ink, muted, alert) if result else nothing
        self.numbers.show_lines(lines)
        noise = result and result.monte_carlo
        self._sampling.setVisible(bool(noise))
        self._asked.setVisible(bool(noise and self.document.project.report.draws))
        if result and noise:
            final, self._effective = bool(result.progress == 1), float(noise.effective_draws)
            keyed = final and any(line.aside for line in lines)
            texts = [sampling_note(result), *["MC: Monte Carlo error"] * keyed]
            self.note.show_lines([ReadoutLine(text, muted) for text in texts])
            so_far = max(result.project.report.draws, final * self._effective)
            self._more.setEnabled(0 < so_far < MOST_DRAWS)


def _more_draws(project: Project, effective: float) -> int:
    wanted = _MORE * max(project.report.draws, effective, 1)
    return min(int(float(f"{wanted:.2g}")), MOST_DRAWS)


def _reported(project: Project, **changes: object) -> Project:
    return project.with_report(**changes).with_view(between=None)


def _lines(result: Result, ink: str, muted: str, alert: str) -> list[ReadoutLine]:
    names, summed = headlined(result), long_vectors(result)
    lines, limits = [], set()
    size, above = (18, 7) if len(names) + len(summed) <= 4 else (14, 4)
    for name in names:
        said = statement(result, name)
        aside = ReadoutLine(f"MC {said.error}", muted, 11) if said.error else None
        lines.append(ReadoutLine(said.headline, ink, size, above, bold=True, aside=aside))
        interval = f";  {percent(result.project.report.level)}: {said.interval}"
        lines.append(ReadoutLine(said.basis + ("" if said.is_limit else interval), muted))
        limits |= {name} if said.is_limit else set()
    if rest := len(spelt_out(result)) - len(names):
        where = "Forest and Intervals" if outline(result.project).nuisances else "Intervals"
        lines.append(ReadoutLine(f"and {rest} more, on {where}", muted, above=above))
    for vector in summed:
        what, where = vector_lines(result, vector)
        lines += [ReadoutLine(what, ink, 14, above + 2, bold=True), ReadoutLine(where, muted)]
    for doubt in result.doubts:
        # Red is kept for what should change the reading. A limit has answered the first of these.
        answered = doubt.kind == "on-boundary" and doubt.about in limits
        harmless = answered or doubt.kind in ("improper-tail", "part")
        lines.append(ReadoutLine(doubt.text, muted if harmless else alert, above=9))
    lines += [ReadoutLine(text, muted, above=9) for text in method_lines(result)]
    if len(result.peak.names) <= 3 and peak_tells(result):
        lines += _correlation_lines(result, ink) + _curvature_lines(result, ink, muted)
    return lines


def _correlation_lines(result: Result, ink: str) -> list[ReadoutLine]:
    lines: list[ReadoutLine] = []
    for (i, first), (j, second) in combinations(enumerate(result.peak.names), 2):
        if math.isfinite(rho := result.correlations[i, j]):
            text = f"correlation of {symbol_of(first)} and {symbol_of(second)}"
            lines.append(
                ReadoutLine(text, ink, above=0 if lines else 10, cells=(rounded(rho, -2),))
            )
    return lines


def _curvature_lines(result: Result, ink: str, muted: str) -> list[ReadoutLine]:
    """The curvature's errors are left out where they are far from the posterior's."""
    sheet, warning = peak_sheet(result), curvature_warning(result)
    (_, *symbols), *rows = zip(sheet.header, *sheet.rows, strict=True)
    lines = [ReadoutLine("at the peak", muted, above=10, cells=tuple(symbols))]
    lines += [
        ReadoutLine(title, ink, cells=tuple(cells)) for title, *cells in rows[: 1 if warning else 3]
    ]
    return lines + [ReadoutLine(warning, muted, above=3)] * bool(warning)
