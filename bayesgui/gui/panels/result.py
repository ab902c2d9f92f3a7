"""The numbers: estimates, intervals, the quadratic approximation, and doubts."""

from itertools import combinations

from bayesgui.gui.document import Document
from bayesgui.gui.theme import Theme
from bayesgui.gui.widgets.form import Form, described
from bayesgui.gui.widgets.readout import Line, Readout
from bayesgui.inference.result import Result
from bayesgui.model.project import Project
from bayesgui.model.symbols import symbol_of
from bayesgui.report.numbers import percent, read_level, rounded
from bayesgui.report.statement import INTERVAL_NAMES, statement
from bayesgui.report.tables import peak_sheet
from bayesgui.report.text import method_lines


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

    def show_numbers(self, result: Result | None, theme: Theme, stale: bool = False) -> None:
        ink, muted, alert = (
            (theme.faint,) * 3 if stale else (theme.ink, theme.muted, theme.vermilion)
        )
        self.numbers.show_lines(
            _lines(result, ink, muted, alert) if result else [Line("No result.", muted, above=8)]
        )


def _reported(project: Project, **changes: object) -> Project:
    return project.with_report(**changes).with_view(between=None)


def _lines(result: Result, ink: str, muted: str, alert: str) -> list[Line]:
    lines, peak, few = [], result.peak, len(result.marginals) <= 4
    for name in result.marginals:
        said = statement(result, name)
        lines.append(Line(said.headline, ink, 18 if few else 14, 7 if few else 4, bold=True))
        interval = f";  {percent(result.project.report.level)}: {said.interval}"
        lines.append(Line(said.basis + ("" if said.is_limit else interval), muted))
    lines += [Line(doubt.text, alert, above=9) for doubt in result.doubts]
    lines += [Line(text, muted, above=9) for text in method_lines(result)]
    if len(peak.names) <= 3:
        sheet = peak_sheet(result)
        for title, *cells in list(zip(sheet.header, *sheet.rows, strict=True))[:4]:
            colour, above = (ink, 0) if title else (muted, 10)
            lines.append(Line(title or "by curvature", colour, above=above, cells=tuple(cells)))
        for i, j in combinations(range(len(peak.names)), 2):
            if peak.covariance is not None and not peak.on_bound:
                names = f"{symbol_of(peak.names[i])} and {symbol_of(peak.names[j])}"
                lines.append(
                    Line(
                        f"correlation of {names}", ink, cells=(rounded(peak.correlation[i, j], -2),)
                    )
                )
    return lines
