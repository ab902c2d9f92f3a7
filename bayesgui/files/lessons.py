"""The lessons that ship with the program."""

import os
import tomllib
from functools import cache
from pathlib import Path

from bayesgui.files.embedding import is_picture, project_in
from bayesgui.files.project_file import load
from bayesgui.files.resources import RESOURCES
from bayesgui.model.errors import InputError, suggestion
from bayesgui.model.project import Project


@cache
def lesson_files() -> dict[str, Path]:
    """By name, in order. The file 02-amplitude.toml is the lesson `amplitude`."""
    return {
        path.stem.partition("-")[2]: path for path in sorted((RESOURCES / "lessons").glob("*.toml"))
    }


def lesson_title(name: str) -> str:
    return str(tomllib.loads(lesson_files()[name].read_text(encoding="utf-8"))["title"])


def is_lesson(name: str | os.PathLike[str]) -> bool:
    return name in lesson_files() and not os.path.isfile(name)


def find_project(name: str | os.PathLike[str]) -> Project:
    """A project file, a figure with a project in it, or a lesson by its name."""
    if is_lesson(name):
        return load(lesson_files()[str(name)])
    if not os.path.exists(name) and not Path(name).suffix:
        raise InputError(
            f"'{name}' is neither a file nor a lesson.{suggestion(str(name), lesson_files())}"
        )
    return project_in(Path(name)) if is_picture(Path(name)) else load(name)
