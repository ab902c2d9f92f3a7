"""Excel and OpenDocument workbooks. A sheet is read by the rules of a text table."""

import io
import re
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

SUFFIXES: tuple[str, ...] = (".xlsx", ".xlsm", ".ods")
MAX_CELLS = 10_000_000


def recognises(file: File) -> bool:
    return file.raw.startswith(b"PK\3\4")


def read(file: File) -> Contents:
    from python_calamine import CalamineWorkbook

    with damaged("a workbook"):
        _check_extent(file.raw)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.raw))
        sheets = tuple(book.sheet_names)
        first = choose(file.object, sheets, "sheet")
        # Unless one is asked for, sheets of notes are passed over.
        for name in sheets if file.object is None else [first]:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            text = "\n".join("\t".join(map(_text, row)) for row in rows)
            if re.search(r"(?m)(^|\t)[-+\d][-+\d.,eE]*(\t|$)", text):
                break
    try:
        contents = read_table(text, "\t")
    except InputError as error:
        raise InputError(f"sheet '{name}': {error.reason}") from None
    facts = {k: v for k, v in contents.facts.items() if k not in ("separator", "decimal mark")}
    return Contents(contents.table, facts | {"format": "workbook"}, sheets, name)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return f"{text}e0" if two_ways(text) else text  # a stored 1.234 is never a thousand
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
