"""What outlasts a run: recent files, the theme, and unsaved work after a crash."""

import os
import uuid
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QSettings, QStandardPaths, QTimer

from bayesgui.files.project_file import save
from bayesgui.gui.document import Document
from bayesgui.model.errors import InputError

RECENT = 8
DELAY_MS = 1500


def state_folder() -> Path:
    standard = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    folder = Path(os.environ.get("BAYESGUI_STATE") or Path(standard) / "bayesgui")
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def settings() -> QSettings:
    return QSettings(str(state_folder() / "settings.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[str]:
    return [line for line in str(settings().value("recent", "")).split("\n") if line]


def note_recent(path: Path) -> None:
    names = dict.fromkeys([str(path.absolute()), *recent_files()])
    settings().setValue("recent", "\n".join(list(names)[:RECENT]))


class Recovery(QObject):
    """Keeps a copy of unsaved work. A copy whose lock is free belongs to a program that died."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._path = state_folder() / f"unsaved-{uuid.uuid4().hex}.toml"
        self._lock = _lock(self._path)
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MS)
        self._timer.timeout.connect(self.write)
        document.changed.connect(self._schedule)

    def write(self) -> None:
        with suppress(InputError, OSError):
            if not self._document.modified:
                self._path.unlink(missing_ok=True)
            elif self._lock.isLocked() or self._lock.tryLock(0):
                save(self._document.project.replace(steps=()), self._path)

    def close(self) -> None:
        self._timer.stop()
        with suppress(OSError):
            self._path.unlink(missing_ok=True)
        self._lock.unlock()

    def _schedule(self) -> None:
        if not self._timer.isActive() and not self._document.dragging:
            self._timer.start()


def abandoned_work() -> list[Path]:
    """Newest first."""
    found = [path for path in state_folder().glob("unsaved-*.toml") if _lock(path).tryLock(0)]
    return sorted(found, key=lambda path: -path.stat().st_mtime)


def _lock(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)
    return lock
