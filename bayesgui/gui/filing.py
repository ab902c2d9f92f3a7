"""Opening and saving from the window. Whatever fails, the work on screen is kept."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer
from PySide6.QtWidgets import QFileDialog, QMessageBox

from bayesgui.files import templates
from bayesgui.files.data_file import read_data
from bayesgui.files.embedding import is_picture
from bayesgui.files.lessons import find_project
from bayesgui.files.project_file import save
from bayesgui.files.storage import write_bytes
from bayesgui.inference.guess import with_guesses
from bayesgui.model.errors import InputError, NotCountsError
from bayesgui.model.problem import formulate
from bayesgui.model.project import Project

if TYPE_CHECKING:
    from bayesgui.gui.window import MainWindow

PROJECTS = "Projects (*.toml)"


class Filing:
    def __init__(self, window: MainWindow) -> None:
        self._window, self._document = window, window.document

    @contextmanager
    def reporting(self, doing: str) -> Iterator[None]:
        self._window.board.notice.hide()
        try:
            yield
        except InputError as error:
            self._window.board.notice.say(f"Could not {doing}: {error}")

    def new(self, template: str) -> None:
        self.start(templates.template(template))

    def start(self, project: Project, path: Path | None = None) -> None:
        if self.may_discard():
            self._window.ghosts = ()
            self._document.reset(project, path)

    def open(self, file: str | os.PathLike[str], gaussian: bool = False) -> None:
        """A project, or a data file in a new project."""
        path = Path(file)
        with self.reporting(f"open {path.name}"):
            if path.suffix.lower() == ".toml" or is_picture(path) or not path.exists():
                project = find_project(file)
                if project.has_model and not project.steps:
                    formulate(project)
                # A lesson is never saved over, since what is on screen is only one of its steps.
                keeps = path.suffix.lower() == ".toml" and not project.steps
                self.start(project, path.absolute() if keeps else None)
                return
            try:
                self.start(templates.for_data(read_data(path), path.name, gaussian))
            except NotCountsError as error:
                offer = "Use Gaussian noise", lambda: self.open(path, gaussian=True)
                self._window.board.notice.say(f"Could not open {path.name}: {error}", offer)

    def choose(self) -> None:
        if path := self._ask_to_open(f"Projects and data (*);;{PROJECTS}"):
            self.open(path)

    def choose_data(self) -> None:
        """Other data for the same model."""
        if path := self._ask_to_open("Data (*)"):
            with self.reporting(f"use {path.name}"):
                self._document.edit(
                    with_guesses(self._document.project.replace(data=read_data(path)))
                )

    def save(self) -> bool:
        return self.save_to(self._document.path) if self._document.path else self.save_as()

    def save_as(self) -> bool:
        path = self.ask_to_save(PROJECTS)
        return path is not None and self.save_to(path)

    def save_to(self, path: Path) -> bool:
        with self.reporting("save"):
            save(self._document.project.replace(steps=()), path)
            self._document.mark_saved(path)
            return True
        return False

    def save_plots(self) -> None:
        if path := self.ask_to_save("PNG (*.png)"):
            buffer = QBuffer()
            self._window.board.canvas.grab().save(buffer, "PNG")
            with self.reporting("save the plots"):
                write_bytes(path, bytes(buffer.data().data()))

    def may_discard(self) -> bool:
        if not self._document.modified:
            return True
        button = QMessageBox.StandardButton
        answer = QMessageBox.question(
            self._window,
            "Unsaved changes",
            "Save this project first?",
            button.Save | button.Discard | button.Cancel,
        )
        return answer == button.Discard or (answer == button.Save and self.save())

    def ask_to_save(self, kinds: str) -> Path | None:
        """The first of `kinds` supplies the extension, where none is typed."""
        suffix = kinds.partition("*")[2].partition(")")[0]
        stem = self._document.path.stem if self._document.path else "analysis"
        name, _ = QFileDialog.getSaveFileName(
            self._window, "Save", str(self._folder() / (stem + suffix)), kinds
        )
        if not name:
            return None
        path = Path(
            name if Path(name).suffix.lower() in kinds and Path(name).suffix else name + suffix
        )
        if str(path) != str(Path(name)) and path.exists():
            self._window.board.notice.say(
                f"Not saved: {path.name} exists. Choose it by its full name to replace it."
            )
            return None
        return path

    def _ask_to_open(self, kinds: str) -> Path | None:
        name, _ = QFileDialog.getOpenFileName(self._window, "Open", str(self._folder()), kinds)
        return Path(name) if name else None

    def _folder(self) -> Path:
        known = self._document.path or self._document.project.data.file
        return Path(known).parent if known else Path.cwd()
