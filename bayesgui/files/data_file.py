"""A data file as the `Data` of a project."""

import os
from pathlib import Path

from bayesgui.files.columns import guess_columns
from bayesgui.files.storage import decode, read_bytes
from bayesgui.files.text_table import read_text_table
from bayesgui.model.errors import InputError
from bayesgui.model.project import Data


def read_data(path: str | os.PathLike[str], columns: dict[str, str | int] | None = None) -> Data:
    """`columns` says which column has which role; the rest are guessed."""
    path = Path(path)
    text = decode(read_bytes(path), path.name)
    try:
        table = read_text_table(text)
        chosen = guess_columns(list(table), columns or {})
    except InputError as error:
        raise InputError(f"{path.name}: {error.reason}", error.key) from None
    return Data(values=table, file=os.path.abspath(path), columns=chosen)
