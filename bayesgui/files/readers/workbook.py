"""Excel and OpenDocument workbooks. A sheet is read by the rules of a text table."""

import io
import re
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Any

from bayesgui.files.readers.contents import (
    Contents,
    File,
    check_size,
    choose,
    damaged,
    open_archive,
)
from bayesgui.files.readers.numerals import two_ways
from bayesgui.files.readers.text import read_table
from bayesgui.model.errors import InputError

SUFFIXES: tuple[str, ...] = (".xls", ".xlsx", ".xlsm", ".ods")
MAX_CELLS = 10_000_000
_ZIP, _XLS = b"PK\3\4", b"\xd0\xcf\x11\xe0"


def recognises(file: File) -> bool:
    return file.raw.startswith((_ZIP, _XLS))


def read(file: File) -> Contents:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with damaged("a workbook"):
        if file.raw.startswith(_ZIP):
            _check_extent(file.raw)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.raw))
        about = [sheet for sheet in book.sheets_metadata if sheet.typ != SheetTypeEnum.ChartSheet]
        sheets = tuple(sheet.name for sheet in about)
        shown = [sheet.name for sheet in about if sheet.visible == SheetVisibleEnum.Visible]
        first = choose(file.object, sheets, "sheet")
        # Unless one is asked for, hidden sheets and sheets of notes are passed over.
        for name in shown if file.object is None and shown else [first]:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            last_row, last_column = sheet.end or (0, 0)
            check_size(last_row + 1, last_column + 1, MAX_CELLS)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            text = "\n".join("\t".join(map(_text, row)) for row in rows)
            if re.search(r"(?m)(^|\t)[-+\d<>][-+\d.,eE]*(\t|$)", text):
                break
    try:
        contents = read_table(text, "\t", file.labels)
    except InputError as error:
        hidden = ", ".join(sheet for sheet in sheets if sheet not in [*shown, name])
        hint = f" A hidden sheet is read only if `object` names it: {hidden}." if hidden else ""
        raise InputError(f"sheet '{name}': {error.reason}{hint}") from None
    facts = {k: v for k, v in contents.facts.items() if k not in ("separator", "decimal mark")}
    return replace(contents, facts=facts | {"format": "workbook"}, objects=sheets, object=name)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return f"{text}e0" if two_ways(text) else text  # a stored 1.234 is never a thousand
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    # Times that are added up past midnight fall on the first days of the workbook's calendar.
    if isinstance(cell, date) and (cell.year, cell.month) in ((1899, 12), (1900, 1)):
        return str(cell.time() if isinstance(cell, datetime) else time())
    text = " ".join(str(getattr(cell, "value", cell)).split())  # an error's value is #DIV/0!
    return text.replace('"', "'")


def _check_extent(raw: bytes) -> None:
    """The library allocates a sheet's whole rectangle, so one far cell can exhaust memory."""
    with open_archive(raw) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                # With a length, no more is unpacked than the archive owns up to.
                xml = member.read(archive.getinfo(name).file_size + 1)
            if name == "content.xml":
                for sheet in xml.split(b"</table:table>"):
                    check_size(*_ods_extent(sheet), MAX_CELLS)
            elif "worksheets/" in name:
                check_size(*_xlsx_extent(xml), MAX_CELLS)


def _xlsx_extent(xml: bytes) -> tuple[int, int]:
    rows = columns = 0
    for filled in re.finditer(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>', xml):
        column = 0
        for letter in filled[1]:
            column = 26 * column + letter - ord("A") + 1
        rows, columns = max(rows, int(filled[2])), max(columns, column)
    return rows, columns


def _ods_extent(xml: bytes) -> tuple[int, int]:
    rows = columns = row = column = 0
    for tag in re.finditer(rb"<table:(?:covered-)?table-(row|cell)(?![\w-])([^<>]*)>", xml):
        repeated = re.search(rb'-repeated="(\d+)"', tag[2])
        count = int(repeated[1]) if repeated else 1
        row, column = (row + count, 0) if tag[1] == b"row" else (row, column + count)
        if b"value-type" in tag[2]:
            rows, columns = row, max(columns, column)
    return rows, columns
