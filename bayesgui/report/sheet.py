"""A table of text, ready to be shown or written."""

import csv
import io
import re
from dataclasses import dataclass
from html import escape


@dataclass(frozen=True)
class Sheet:
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    grows: bool = False  # rows are added at the end, which is then the part to see

    def csv(self, delimiter: str = ",") -> str:
        out = io.StringIO()
        rows = (map(spreadsheet_cell, row) for row in (self.header, *self.rows))
        csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(rows)
        return out.getvalue()

    def html(self) -> str:
        rows = [("th", self.header), *(("td", row) for row in self.rows)]
        cells = (
            "".join(f'<{tag} align="left">{escape(cell)}</{tag}>' for cell in row)
            for tag, row in rows
        )
        return f'<table width="100%">{"".join(f"<tr>{row}</tr>" for row in cells)}</table>'

    def plain(self) -> str:
        rows = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("   ".join(c.ljust(w) for c, w in zip(row, widths, strict=True)) for row in rows)
        return "\n".join(line.rstrip() for line in lines)


def spreadsheet_cell(text: str) -> str:
    """Numbers stay numbers, and nothing else can be taken for a formula."""
    if re.fullmatch(r"[-−]?[0-9]+\.?[0-9]*(e[-+]?[0-9]+)?", text):
        return text.replace("−", "-")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
