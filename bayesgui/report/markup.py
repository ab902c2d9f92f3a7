"""A result's table as Markdown, LaTeX, CSV or HTML. What users wrote stays text in each."""

import re
from collections.abc import Sequence
from html import escape

from bayesgui.inference.result import Result
from bayesgui.model.errors import InputError
from bayesgui.model.formula.symbols import SUPERSCRIPTS, symbol_of
from bayesgui.report.modes import modes_heading, modes_sheet
from bayesgui.report.sheet import Sheet
from bayesgui.report.statement import statement, unit_of
from bayesgui.report.tables import marginals_sheet, peak_sheet
from bayesgui.report.tex import tex_comment, tex_name, tex_text
from bayesgui.report.vectors import headlined, listed, long_vectors, spelt_out, vector_lines

SUFFIXES = (".md", ".tex", ".csv")
_PLAIN_DIGITS = {
    ord(raised): plain for plain, raised in ((chr(k), chr(v)) for k, v in SUPERSCRIPTS.items())
}


def table_text(result: Result, suffix: str) -> str:
    names, doubts = listed(result), [doubt.text for doubt in result.doubts]
    sheet = results_sheet(result, names)
    if suffix == ".csv":
        rows = tuple(
            (name, *map(plain_number, row[1:])) for name, row in zip(names, sheet.rows, strict=True)
        )
        kinds = " ".join(dict.fromkeys(doubt.kind for doubt in result.doubts))
        return Sheet((*sheet.header, "doubts"), tuple((*row, kinds) for row in rows)).csv()
    return typeset_table(
        sheet, suffix, result.project.title, doubts, [*map(tex_name, names)], words=2
    )


def typeset_table(
    sheet: Sheet, suffix: str, title: str, notes: Sequence[str], tex_names: list[str], words: int
) -> str:
    """Markdown or LaTeX, where `tex_names` is the first column and `words` columns are text."""
    title = " ".join(title.split())
    if suffix == ".md":
        lines = [
            "| " + " | ".join(map(_markdown, row)) + " |" for row in (sheet.header, *sheet.rows)
        ]
        lines.insert(1, "|" + "---|" * len(sheet.header))
        return (
            "\n\n".join(
                [f"**{_markdown(title)}**"] * bool(title)
                + ["\n".join(lines), *map(_markdown, notes)]
            )
            + "\n"
        )
    if suffix != ".tex":
        raise InputError(f"a table can be {', '.join(SUFFIXES)}.")
    cells = [[*map(tex_text, sheet.header)]]
    cells += [[n, *map(tex_text, row[1:])] for n, row in zip(tex_names, sheet.rows, strict=True)]
    head, *body = (" & ".join(row) + r" \\" for row in cells)
    comments = [f"% {tex_comment(text)}" for text in (title, *notes) if text]
    return "\n".join(
        [
            *comments,
            rf"\begin{{tabular}}{{{'l' * words}{'r' * (len(sheet.header) - words)}}}",
            r"\hline",
            head,
            r"\hline",
            *body,
            r"\hline",
            r"\end{tabular}",
            "",
        ]
    )


def results_sheet(result: Result, names: Sequence[str]) -> Sheet:
    sheet = marginals_sheet(result, names)
    rows = tuple(
        (symbol_of(n), unit_of(result.project, n), *row[1:])
        for n, row in zip(names, sheet.rows, strict=True)
    )
    return Sheet(("quantity", "unit", *sheet.header[1:]), rows)


def result_html(result: Result) -> str:
    """With alike terms in order, and any separate modes."""
    modes, result = result.modes, result.modes.in_order
    several = f"<p>{modes_heading(modes)}</p>{modes_sheet(modes).html()}" if modes.listed else ""
    title = f"<p><b>{escape(result.project.title)}</b></p>" if result.project.title else ""
    names = spelt_out(result)
    lines = [statement(result, name).headline for name in headlined(result)]
    lines += [": ".join(vector_lines(result, vector)) for vector in long_vectors(result)]
    said = "<br>".join(map(escape, lines))
    sheet = results_sheet(result, names) if result.marginals else peak_sheet(result)
    return f"{title}<p>{said}</p>{sheet.html()}{several}" + "".join(
        f"<p>{escape(d.text)}</p>" for d in result.doubts
    )


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#$&~!])", r"\\\1", " ".join(text.split()))


def plain_number(text: str) -> str:
    return (
        ""
        if text == "—"
        else re.sub(r"(?<=\d) × 10(\S+)$", lambda p: "e" + p[1].translate(_PLAIN_DIGITS), text)
    )
