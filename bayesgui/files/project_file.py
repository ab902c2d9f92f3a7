"""Projects as TOML."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

from bayesgui.files.data_file import Location, read_data
from bayesgui.files.storage import read_bytes, write_bytes
from bayesgui.model.errors import InputError, blame
from bayesgui.model.observations import drawn
from bayesgui.model.project import FORMAT, Project


class DataMissingError(InputError):
    """The project's data file is not where it says. `load` takes another path for it."""

    file: Path


class DataChangedError(InputError):
    """The data file differs from the one saved with. `project` has the new data."""

    project: Project


def load(path: Location, data_file: Location | None = None) -> Project:
    """Read a project file, and any data file that it names, or else `data_file`."""
    return loads(_text(Path(path)), Path(path).parent, data_file)


def load_without_data(path: Location) -> Project:
    return _parse(_text(Path(path)))


def _text(path: Path) -> str:
    raw = read_bytes(path)
    try:
        # TOML is Unicode. Guessing among code pages could garble what `save` wrote.
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not text in UTF-8. Save it in that encoding.") from None


def loads(text: str, folder: Path | None, data_file: Location | None = None) -> Project:
    """Without a `folder`, a project that names a data file is refused."""
    project = _parse(text)
    data = project.data
    if data.file is None:
        if data_file is not None:
            raise InputError("this project has no data file to replace.", "data.file")
        return project
    if folder is None:
        raise InputError("a project inside a figure cannot name a file.", "data.file")
    if data.values or data.simulation:
        raise InputError("give a file, or values or a simulation, but not both.", "data")
    return _with_file(project, folder / data.file if data_file is None else Path(data_file))


def _with_file(project: Project, file: Path) -> Project:
    saved = project.data
    if not os.path.exists(file):
        missing = DataMissingError(f"cannot find {file}. Has it been moved?", "data.file")
        missing.file = file
        raise missing
    with blame("data.file"):
        read = read_data(file, saved.columns, saved.object, saved.events)
    fields = ("values", "file", "columns", "object", "checksum", "events")
    project = project.with_data(**{field: getattr(read, field) for field in fields})
    if saved.checksum not in (None, read.checksum):
        changed = DataChangedError(
            f"the data file {file.name} has changed since the project was saved. "
            "To accept it as it is now, delete the checksum line from the project file.",
            "data.checksum",
        )
        changed.project = project
        raise changed
    return project


def _parse(text: str) -> Project:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not a project file in TOML: {error}.") from None
    version = document.pop("format", None)
    if type(version) is not int or version < 1:
        raise InputError(f"a project file must begin with the line: format = {FORMAT}")
    if version > FORMAT:
        raise InputError(
            f"this file has format {version}, but this bayesgui reads up to format {FORMAT}. "
            "Update bayesgui."
        )
    return Project.from_dict(document)


def save(project: Project, path: Location) -> None:
    """Write a project file. Simulated data and the choice of columns are written out."""
    path = Path(path)
    write_bytes(path, dumps(project, path.parent).encode())


def dumps(project: Project, folder: Path) -> str:
    import tomli_w

    project = drawn(project)
    if project.data.file:
        project = project.with_data(values={}, file=_relative(project.data.file, folder))
    document: dict[str, Any] = {"format": FORMAT} | project.to_dict()
    if not project.data.values:
        document.get("data", {}).pop("values", None)
    return tomli_w.dumps(document)


def _relative(file: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(os.path.realpath(file), os.path.realpath(folder))).as_posix()
    except ValueError:  # on another drive
        return file
