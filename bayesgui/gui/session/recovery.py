"""A copy of unsaved work, which outlasts a crash or a quit that nobody agreed to."""

import io
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QLockFile, QObject, QTimer
from PySide6.QtGui import QGuiApplication

from bayesgui.files.project_file import dumps, load, load_without_data
from bayesgui.files.storage import write_file
from bayesgui.gui.session.document import Document
from bayesgui.gui.session.settings import state_folder
from bayesgui.model.data.covariance import Covariance
from bayesgui.model.data.table import Table
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array
from bayesgui.model.lesson import without_steps
from bayesgui.model.project import Project
from bayesgui.model.sections import Data, Origin

DELAY_MS = 1500


class Recovery(QObject):
    """A copy whose lock is free belongs to a window that has gone."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._path = state_folder() / f"unsaved-{uuid.uuid4().hex}.toml"
        self._lock = _lock(self._path)
        self._copied: object = None
        self._closed = False
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MS)
        self._timer.timeout.connect(self.write)
        document.changed.connect(self._schedule)
        QGuiApplication.instance().commitDataRequest.connect(self.write)  # type: ignore[union-attr]

    def write(self) -> bool:
        """Whether the work is now safe."""
        with suppress(InputError, OSError):
            if self._closed:
                return False
            if not self._document.modified:
                self._remove()
                return True
            if self._lock.isLocked() or self._lock.tryLock(0):
                self._copy(without_steps(self._document.project))
                return True
        return False

    def discard(self) -> None:
        self._closed = True
        self._remove()

    def close(self) -> None:
        self.write()
        self._closed = True
        self._timer.stop()
        self._lock.unlock()

    def _copy(self, project: Project) -> None:
        """Beside it go the files' numbers, since those may change, and the project's layout."""
        read = [
            (data.values if data.file else Table(), data.covariance)
            for data in project.all_data.values()
        ]
        if self._copied != (beside := (read, project.origin.text)):
            arrays: dict[str, Any] = {"layout": project.origin.text.encode()}
            for index, (values, covariance) in enumerate(read):
                prefix = _prefix(index)
                arrays[f"{prefix}names"] = list(values.cells)
                for k, (name, cells) in enumerate(values.cells.items()):
                    arrays[f"{prefix}arr_{k}"] = cells.tolist() if name in values.texts else cells
                if covariance and covariance.matrix is not None:
                    arrays[f"{prefix}covariance"] = covariance.matrix
            np.savez(packed := io.BytesIO(), **arrays)
            write_file(self._path.with_suffix(".npz"), packed.getvalue(), ())
            self._copied = beside
        write_file(self._path, dumps(project, self._path.parent), ())

    def _remove(self) -> None:
        self._copied = None
        forget(self._path)

    def _schedule(self) -> None:
        if not self._timer.isActive() and not self._document.dragging:
            self._timer.start()


def abandoned_work() -> list[Path]:
    """Newest first."""
    found = [path for path in state_folder().glob("unsaved-*.toml") if _lock(path).tryLock(0)]
    return sorted(found, key=lambda path: -path.stat().st_mtime)


def recovered(path: Path) -> Project:
    """Where a file is no longer what it was, the files' numbers become the project's own."""
    arrays = {}
    with suppress(FileNotFoundError), np.load(path.with_suffix(".npz")) as packed:
        arrays = dict(packed)
    project = load_without_data(path)
    try:
        loaded = load(path)
        # A covariance's file has no checksum.
        saved = (arrays.get(f"{_prefix(k)}covariance") for k in range(len(project.all_data)))
        pairs = zip(saved, loaded.all_data.values(), strict=True)
        if all(_is_unchanged(data.covariance, matrix) for matrix, data in pairs):
            project = loaded
    except InputError:
        if not arrays:
            raise
    prefixes = {name: _prefix(index) for index, name in enumerate(project.all_data)}

    def restored(name: str, data: Data) -> Data:
        prefix = prefixes[name]
        matrix = arrays.get(f"{prefix}covariance")
        if data.covariance and data.covariance.matrix is None:
            data = data.replace(covariance=Covariance(matrix))
        if not data.file or data.values:
            return data
        names = arrays[f"{prefix}names"].tolist()
        values = {column: arrays[f"{prefix}arr_{k}"] for k, column in enumerate(names)}
        return data.replace(values=values, file=None, checksum=None, object=None)

    layout = arrays["layout"].item().decode() if arrays else ""
    return project.with_each_data(restored).replace(origin=Origin(text=layout))


def forget(path: Path) -> None:
    with suppress(OSError):
        for file in (path, path.with_suffix(".npz"), *path.parent.glob(f".{path.stem}.*.part")):
            file.unlink(missing_ok=True)


def _is_unchanged(read: Covariance | None, matrix: Array | None) -> bool:
    return read is None or matrix is None or read == Covariance(matrix, read.file)


def _prefix(index: int) -> str:
    """Of the arrays of one data set."""
    return f"set{index}_" if index else ""


def _lock(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)
    return lock
