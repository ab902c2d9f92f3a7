"""A project inside an exported PNG or SVG."""

import base64
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from bayesgui.files.project_file import dumps, loads
from bayesgui.files.storage import read_bytes
from bayesgui.model.data.covariance import Covariance
from bayesgui.model.data.observations import ROLES
from bayesgui.model.data.simulation import THRESHOLDS, drawn
from bayesgui.model.data.table import CENSORED, sides_name
from bayesgui.model.errors import InputError
from bayesgui.model.formula.parser import NAME, RAISED_DIGITS
from bayesgui.model.laws.catalogue import laws
from bayesgui.model.project import Project
from bayesgui.model.sections import Data, Origin

_MARK = b"bayesgui-project:"
_FORMULA_KEYS = ("expected", "noise", "width", "where", "derived", "prior")
_PNG_HEADER = 33  # the signature and the first chunk


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in (".png", ".svg")


def with_project(picture: bytes, project: Project) -> bytes:
    """The data go inline: only the columns in use, and no path."""
    text = _MARK + base64.b64encode(dumps(_portable(project), Path()).encode()) + b";"
    if picture.startswith(b"\x89PNG"):
        chunk = b"tEXtComment\0" + text
        framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        return picture[:_PNG_HEADER] + framed + picture[_PNG_HEADER:]
    return picture.replace(b"</svg>", b"<metadata>" + text + b"</metadata>\n</svg>")


def project_in(path: Path) -> Project:
    found = re.search(_MARK + rb"([A-Za-z0-9+/=]*);", read_bytes(path))
    if not found:
        raise InputError(f"{path.name} holds no project. Export it with the project embedded.")
    try:
        text = base64.b64decode(found[1]).decode()
    except ValueError:
        raise InputError(f"the project in {path.name} is damaged.") from None
    return loads(text, None).replace(origin=Origin(str(path.absolute())))


def _portable(project: Project) -> Project:
    project = drawn(project).replace(steps=())
    words = set(
        NAME.findall(" ".join(_formulas(project.with_each_data(lambda *_: Data()).to_dict())))
    )
    words |= {word.rstrip(RAISED_DIGITS) for word in words}

    def inline(_: str, data: Data) -> Data:
        names = list(data.values)
        columns = {k: names[c - 1] if isinstance(c, int) else c for k, c in data.columns.items()}
        used = {
            *ROLES,
            *columns.values(),
            *words,
            *project.groups,
            data.events or "",
            CENSORED,
            *THRESHOLDS,
        }
        used |= {column for law in laws().values() for column, _ in law.defaults.values()}
        used |= set(map(sides_name, used))
        return data.replace(
            values={name: cells for name, cells in data.values.cells.items() if name in used},
            covariance=data.covariance and Covariance(data.covariance.matrix),
            columns=columns,
            file=None,
            checksum=None,
            object=None,
        )

    return project.with_each_data(inline)


def _formulas(node: object, in_model: bool = False) -> Iterator[str]:
    """Those of every model in a project's tables, since any of them can use a column."""
    if isinstance(node, dict):
        for key, value in node.items():
            yield from _formulas(value, in_model or key in _FORMULA_KEYS)
    elif isinstance(node, list | tuple):
        for value in node:
            yield from _formulas(value, in_model)
    elif isinstance(node, str) and in_model:
        yield node
