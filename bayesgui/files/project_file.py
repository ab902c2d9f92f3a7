"""Projects as TOML."""

import os
import tomllib
from pathlib import Path

from bayesgui.files.data_file import read_data
from bayesgui.files.storage import decode, read_bytes, write_bytes
from bayesgui.model.errors import InputError, blame
from bayesgui.model.observations import drawn
from bayesgui.model.project import FORMAT, Project


def load(path: str | os.PathLike[str]) -> Project:
    """Read a project file, and any data file that it names."""
    path = Path(path)
    return loads(decode(read_bytes(path), path.name), path.parent)


def loads(text: str, folder: Path) -> Project:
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
    project = Project.from_dict(document)
    data = project.data
    if data.file is None:
        return project
    if data.values or data.simulation:
        raise InputError("give a file, or values or a simulation, but not both.", "data")
    with blame("data.file"):
        read = read_data(folder / data.file, data.columns)
    return project.with_data(values=read.values, file=read.file, columns=read.columns)


def save(project: Project, path: str | os.PathLike[str]) -> None:
    """Write a project file. Simulated data and the choice of columns are written out."""
    path = Path(path)
    write_bytes(path, dumps(project, path.parent).encode())


def dumps(project: Project, folder: Path) -> str:
    import tomli_w

    project = drawn(project)
    if project.data.file:
        project = project.with_data(values={}, file=_relative(project.data.file, folder))
    document = {"format": FORMAT} | project.to_dict()
    if not project.data.values:
        document.get("data", {}).pop("values", None)
    return tomli_w.dumps(document)


def _relative(file: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(os.path.realpath(file), os.path.realpath(folder))).as_posix()
    except ValueError:  # on another drive
        return file
