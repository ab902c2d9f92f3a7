"""A data file as the `Data` of a project."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bayesgui.files.columns import guess_columns, header_role
from bayesgui.files.former_names import with_former_names
from bayesgui.files.readers import catalogue
from bayesgui.files.readers.contents import Contents, File
from bayesgui.files.readers.numerals import is_number
from bayesgui.files.readers.text import read_table
from bayesgui.files.storage import Location, read_bytes
from bayesgui.model.data.covariance import Covariance
from bayesgui.model.data.observations import column_name
from bayesgui.model.data.table import Table
from bayesgui.model.errors import InputError, blame
from bayesgui.model.sections import Data


@dataclass(frozen=True)
class Source:
    """What a file holds, before its columns have roles."""

    table: Table
    objects: tuple[str, ...]  # its sheets, histograms, arrays or spectra
    object: str | None  # the one that was read
    facts: dict[str, str]  # what was understood, for a preview
    checksum: str
    times: tuple[str, ...] = ()  # the columns that were dates or clock times
    unread_times: str = ""  # why such a column could not be read
    just_x_and_y: bool = False  # a spectrum that leaves no choice of columns


def read_source(path: Location, object: str | None = None, labels: tuple[str, ...] = ()) -> Source:
    path = Path(path)
    raw = read_bytes(path)
    with _naming(path):
        contents = catalogue.read(File(raw, path.suffix.lower(), object, labels))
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
            data = Data(values=source.table, columns=_roles(source, columns or {}))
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


def read_again(saved: Data, path: Location, groups: Sequence[str] = ()) -> Data:
    """The data of a saved project. If the file is the same, so are the columns.

    `groups` are the columns that its vectors run over. Labels such as 1st or 2020-21 look like
    faulty numbers or dates, so as few of those columns are read as text as make the file readable.
    """
    *earlier, last = dict.fromkeys([(), *((each,) for each in groups), tuple(groups)])
    for labels in earlier:
        with suppress(InputError):
            return _as_saved(saved, read_source(path, saved.object, labels), path)
    return _as_saved(saved, read_source(path, saved.object, last), path)


def _as_saved(saved: Data, source: Source, path: Location) -> Data:
    if source.checksum != saved.checksum or not (saved.columns or saved.events):
        return data_from(source, path, saved.columns, saved.events)
    named = [*saved.columns.values(), saved.events]
    # Times do not become x in a project that was fitted against the number of the row.
    kept = {n: c for n, c in source.table.cells.items() if n in named or n not in source.times}
    table, columns = with_former_names(Table(kept), saved, source.just_x_and_y)
    plain = Source(table, source.objects, source.object, source.facts, source.checksum)
    data = data_from(plain, path, columns, saved.events)
    return data.replace(values=source.table | table)


def read_covariance(path: Location) -> Covariance:
    """A square table, in any format. A first column that numbers the rows is passed over."""
    with blame("data.covariance"):
        table = read_source(path).table
        columns = list(table.values())[len(table) == table.rows + 1 :]
        with _naming(path):
            return Covariance(np.array(columns).T, os.path.realpath(path))


def _roles(source: Source, given: Mapping[str, str | int]) -> dict[str, str | int]:
    roles = guess_columns(source.table, given, source.times)
    told = "x" in given or "low" in roles or header_role(str(roles.get("x", ""))) == "x"
    if source.unread_times and not told and roles.get("x") not in source.times:
        raise InputError(
            f"{source.unread_times}\nWrite times as 2024-03-07 14:30:00, or choose x, "
            'as in columns = { x = "" } for the number of the row.',
            "data.columns",
        )
    return roles


def _source(contents: Contents, raw: bytes) -> Source:
    if not contents.table.rows:
        raise InputError("there are no columns of numbers in it.")
    return Source(**vars(contents), checksum=hashlib.sha256(raw).hexdigest())


@contextmanager
def _naming(path: Location | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if path is None:
            raise
        raise InputError(f"{Path(path).name}: {error.reason}", error.key) from None
