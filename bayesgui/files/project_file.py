"""Projects as TOML."""

import json
import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from bayesgui.files.data_file import read_again, read_covariance
from bayesgui.files.storage import (
    Location,
    check_writable,
    data_files,
    read_bytes,
    same_file,
    sources_of,
    write_file,
)
from bayesgui.model.data.covariance import Covariance
from bayesgui.model.data.simulation import drawn
from bayesgui.model.errors import InputError, blame, in_dataset
from bayesgui.model.project import FORMAT, Project
from bayesgui.model.sections import Data, Origin


class DataMissingError(InputError):
    """The project's data file is not where it says. `load` takes another path for it."""

    file: Path


class DataChangedError(InputError):
    """The data file differs from the one saved with. `project` has the new data."""

    project: Project


def load(path: Location, data_file: Location | None = None) -> Project:
    """Read a project file, and any data file that it names, or else `data_file`."""
    return _with_data(load_without_data(path), Path(path).parent, data_file)


def load_for_other_data(path: Location, name: str | None) -> tuple[Project, str]:
    """With every file read but that of one data set, by default the first, and its name."""
    project, folder = load_without_data(path), Path(path).parent
    chosen = next(iter(project.all_data)) if name is None else name
    if chosen not in project.all_data:
        known = ", ".join(project.datasets) or "none"
        raise InputError(f"there is no data set '{name}'. The project has {known}.", "--dataset")
    file = project.all_data[chosen].file

    def with_file(project: Project, file: str | None) -> Project:
        return project.with_each_data(
            lambda n, data: data.replace(file=file) if n == chosen else data
        )

    return with_file(
        _with_data(with_file(project, None), folder, None), file and str(folder / file)
    ), chosen


def load_without_data(path: Location) -> Project:
    text = read_text(Path(path))
    return _parse(text).replace(origin=Origin(os.path.abspath(path), text))


def read_text(path: Path) -> str:
    raw = read_bytes(path)
    try:
        # TOML is Unicode. Guessing among code pages could garble what `save` wrote.
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not text in UTF-8. Save it in that encoding.") from None


def loads(text: str, folder: Path | None) -> Project:
    """Without a `folder`, a project that names a data file is refused."""
    return _with_data(_parse(text), folder, None)


def _with_data(project: Project, folder: Path | None, data_file: Location | None) -> Project:
    """`data_file` stands for the first that is missing, or else for the first of all."""
    files = {name: data.file for name, data in project.all_data.items() if data.file is not None}
    if data_file is not None and not files:
        raise InputError("this project has no data file to replace.", "data.file")
    if folder is None:
        if data_files(project):
            raise InputError("a project inside a figure cannot name a file.", "data.file")
        return project
    paths = {name: folder / file for name, file in files.items()}
    if data_file is not None:
        missing = [name for name, path in paths.items() if not os.path.exists(path)]
        # Files that moved together are found together.
        paths |= {name: Path(data_file).parent / paths[name].name for name in missing}
        paths[[*missing, *paths][0]] = Path(data_file)

    def read(name: str, data: Data) -> Data:
        with in_dataset(name):
            if data.covariance and data.covariance.file:
                data = data.replace(covariance=read_covariance(folder / data.covariance.file))
            return _from_file(data, paths[name], project.groups) if name in paths else data

    loaded = project.with_each_data(read)
    for name in paths:
        if project.all_data[name].checksum not in (None, loaded.all_data[name].checksum):
            changed = DataChangedError(
                f"the data file {paths[name].name} has changed since the project was saved. "
                "To accept it as it is now, delete the checksum line from the project file.",
                "data.checksum",
            )
            changed.project = loaded
            with in_dataset(name):
                raise changed
    return loaded


def _from_file(saved: Data, file: Path, groups: list[str]) -> Data:
    if saved.values or saved.simulation:
        raise InputError("give a file, or values or a simulation, but not both.", "data")
    if not os.path.exists(file):
        missing = DataMissingError(f"cannot find {file}. Has it been moved?", "data.file")
        missing.file = file
        raise missing
    with blame("data.file"):
        read = read_again(saved, file, groups)
    fields = ("values", "file", "columns", "object", "checksum", "events")
    return saved.replace(**{field: getattr(read, field) for field in fields})


def _parse(text: str) -> Project:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not a project file in TOML: {error}.") from None
    version = document.pop("format", None)
    if type(version) is not int or version < 1:
        raise InputError("a project file must begin with the line: format = 1")
    if version > FORMAT:
        raise InputError(
            f"this file has format {version}, but this bayesgui reads up to format {FORMAT}. "
            "Update bayesgui."
        )
    return Project.from_dict(document)


def save(project: Project, path: Location) -> None:
    """Write a project file, with the comments and layout of the one that it came from.

    Simulated data and the choice of columns are written out.
    """
    path, origin = Path(path), project.origin
    layout, old = origin.text, project_at(path)
    if old and old.steps and not project.steps:
        raise InputError(
            f"{path.name} is a lesson, whose steps would be lost. Choose another name."
        )
    if old and (not layout or same_file(path, origin.path)):
        layout = old.origin.text
    # A project read from a figure has no text, and must not take the figure's place.
    inputs = [file for file in sources_of(project) if not (origin.text and file == origin.path)]
    check_writable(path, inputs)
    if not old and path.suffix.lower() != ".toml" and path.is_file() and path.stat().st_size:
        raise InputError(f"{path.name} is not a project, and would be lost. Choose another name.")
    write_file(path, dumps(project, path.parent, layout), inputs)


def project_at(path: Path) -> Project | None:
    """Without its data, if there is one."""
    with suppress(InputError):
        return load_without_data(path)
    return None


def dumps(project: Project, folder: Path, layout: str = "") -> str:
    """`layout` is the text of a project file, to be changed no more than is needed."""
    import tomli_w

    project = _as_written(drawn(project), Path(), folder)
    document = {"format": project.format} | _document(project)
    if not layout or layout == tomli_w.dumps(written := tomllib.loads(layout)):
        return tomli_w.dumps(document)
    from bayesgui.files.rewriting import rewritten, with_comments_of

    old, lines = _meaning(layout, folder), layout.replace("\r\n", "\n")
    document["format"] = max(project.format, written["format"])
    text = rewritten(lines, {"format": written["format"]} | _document(old), document)
    # A new order of parameters, for one, cannot be had by editing in place.
    if not _means(text, project, folder):
        text = tomli_w.dumps(document)
    text = with_comments_of(lines, text)
    return text if lines == layout else text.replace("\n", "\r\n")


def _as_written(project: Project, base: Path, folder: Path) -> Project:
    """With each file, now relative to `base`, named from `folder` and without its numbers."""

    def named(_: str, data: Data) -> Data:
        if data.covariance and data.covariance.file:
            file = _relative(base / data.covariance.file, folder)
            data = data.replace(covariance=Covariance(file=file))
        return (
            data.replace(values={}, file=_relative(base / data.file, folder)) if data.file else data
        )

    return project.with_each_data(named)


def _document(project: Project) -> dict[str, Any]:
    document = project.to_dict()
    for section in (document, *document.get("datasets", {}).values()):
        if not section.get("data", {}).get("values", True):
            del section["data"]["values"]
    return document


def _meaning(text: str, folder: Path) -> Project:
    return _as_written(_parse(text), folder, folder)


def _means(text: str, project: Project, folder: Path) -> bool:
    try:
        found = _meaning(text, folder)
    except InputError:
        return False
    return found == project and list(found.parameters) == list(project.parameters)


def _relative(file: Location, folder: Path) -> str:
    try:
        return Path(os.path.relpath(os.path.realpath(file), os.path.realpath(folder))).as_posix()
    except ValueError:  # on another drive
        return str(file)
