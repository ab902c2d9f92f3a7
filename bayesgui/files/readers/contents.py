"""What a reader is given, what it hands back, and the limits that all readers share."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from bayesgui.files.storage import MAX_BYTES
from bayesgui.model.data.binning import MAX_EVENTS
from bayesgui.model.data.table import Table
from bayesgui.model.errors import InputError, suggestion

MAX_ROWS = MAX_EVENTS
MAX_COLUMNS = 1000
MAX_CELLS = 100_000_000


@dataclass(frozen=True)
class File:
    raw: bytes
    suffix: str  # in lower case, with its dot
    object: str | None = None
    labels: tuple[str, ...] = ()  # columns to read as text, whatever they look like


@dataclass(frozen=True)
class Contents:
    table: Table
    facts: dict[str, str] = field(default_factory=dict)
    objects: tuple[str, ...] = ()
    object: str | None = None
    times: tuple[str, ...] = ()  # the columns that were dates or clock times
    unread_times: str = ""  # why such a column could not be read
    just_x_and_y: bool = False  # a spectrum that leaves no choice of columns


def check_size(rows: int, columns: int, cells: int = MAX_CELLS) -> None:
    sizes = {"rows": (rows, MAX_ROWS), "columns": (columns, MAX_COLUMNS)}
    for what, (count, limit) in (sizes | {"cells": (rows * columns, cells)}).items():
        if count > limit:
            raise InputError(f"it has {count:,} {what}; the limit is {limit:,}.")


def choose(wanted: str | None, objects: Sequence[str], kind: str) -> str:
    """The object asked for, or else the first."""
    if not objects:
        raise InputError(f"there is no {kind} in it.")
    if wanted is not None and wanted not in objects:
        hint = suggestion(wanted, objects) or f" There are: {', '.join(objects[:20])}."
        raise InputError(f"there is no {kind} '{wanted}'.{hint}", "data.object")
    return objects[0] if wanted is None else wanted


def open_archive(raw: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(raw))
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise InputError(f"unpacked, it is over the limit of {MAX_BYTES >> 20} MB.")
    return archive


@contextmanager
def damaged(kind: str) -> Iterator[None]:
    """Libraries raise all sorts on a broken file, and a Rust panic is not even an Exception."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        reason = str(error).partition("\n")[0][:120].rstrip(".") or type(error).__name__
        raise InputError(f"it cannot be read as {kind} ({reason}).") from None
