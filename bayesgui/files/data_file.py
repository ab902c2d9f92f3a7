"""A data file as the `Data` of a project."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bayesgui.files.columns import guess_columns
from bayesgui.files.readers import catalogue
from bayesgui.files.readers.contents import Contents, File
from bayesgui.files.readers.numerals import is_number
from bayesgui.files.readers.text import read_table
from bayesgui.files.storage import read_bytes
from bayesgui.model.errors import InputError
from bayesgui.model.observations import column_name
from bayesgui.model.project import Data
from bayesgui.model.table import Table

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Source:
    """What a file holds, before its columns have roles."""

    table: Table
    objects: tuple[str, ...]  # its sheets, histograms, arrays or spectra
    object: str | None  # the one that was read
    facts: dict[str, str]  # what was understood, for a preview
    checksum: str


def read_source(path: Location, object: str | None = None) -> Source:
    path = Path(path)
    raw = read_bytes(path)
    with _naming(path):
        contents = catalogue.read(File(raw, path.suffix.lower(), object))
        if object is not None and not contents.objects:
            raise InputError(f"it holds just one table, so there is no '{object}'.", "data.object")
        return _source(contents, raw)


def read_pasted(text: str) -> Source:
    """Cells copied from a spreadsheet, or any other text table."""
    first, *rest = text.strip().split("\n", 200)[:200]
    # A spreadsheet puts tabs between cells, so its 12,5 is one number.
    one_column = all(is_number(line.strip()) for line in rest if line.strip())
    one_column &= is_number(first.strip()) or (bool(rest) and "," not in first)
    spaced = any(" " in line.strip() for line in rest or [first])
    contents = read_table(text, "\t" if one_column and not spaced else "")
    return _source(contents, text.encode(errors="replace"))


def data_from(
    source: Source,
    path: Location | None,
    columns: Mapping[str, str | int] | None = None,
    events: str | None = None,
) -> Data:
    """Roles missing from `columns` are guessed. Without a path, the values are kept inline."""
    with _naming(path):
        if events is None:
            data = Data(values=source.table, columns=guess_columns(source.table, columns or {}))
        else:
            data = Data(
                values=source.table, events=column_name(source.table, events, "data.events")
            )
    if path is None:
        return data
    return data.replace(file=os.path.realpath(path), object=source.object, checksum=source.checksum)


def read_data(
    path: Location,
    columns: Mapping[str, str | int] | None = None,
    object: str | None = None,
    events: str | None = None,
) -> Data:
    """Read a data file. `columns` says which column has which role; the rest are guessed."""
    return data_from(read_source(path, object), path, columns, events)


def _source(contents: Contents, raw: bytes) -> Source:
    if not contents.table.rows:
        raise InputError("there are no columns of numbers in it.")
    checksum = hashlib.sha256(raw).hexdigest()
    return Source(contents.table, contents.objects, contents.object, contents.facts, checksum)


@contextmanager
def _naming(path: Location | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if path is None:
            raise
        raise InputError(f"{Path(path).name}: {error.reason}", error.key) from None
