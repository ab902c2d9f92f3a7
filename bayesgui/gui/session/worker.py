"""The thread that computes. One job runs and one waits; a new request replaces the waiting one."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator

from PySide6.QtCore import QObject, Signal

from bayesgui.inference.control import CancelledError, cancelled_when

# A job that is quicker than this finishes even when superseded, so a drag never goes blank.
PATIENCE_S = 0.25
# While the drag goes on, a slow picture is better than none.
DRAG_PATIENCE_S = 2.0

Job = Callable[[], Iterator[object]]


class Worker(QObject):
    """Emits everything that a job yields, with the job's number."""

    produced = Signal(int, object)
    finished = Signal(int)
    failed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.latest = 0
        self._waiting: Job | None = None
        self._cancelled = 0
        self._began, self._patience = 0.0, PATIENCE_S
        self._closing = False
        self._wake = threading.Condition()
        self._thread = threading.Thread(target=self._serve, name="bayesgui worker", daemon=True)
        self._thread.start()

    def submit(self, job: Job, dragging: bool = False) -> None:
        with self._wake:
            self._patience = DRAG_PATIENCE_S if dragging else PATIENCE_S
            self.latest += 1
            self._waiting = job
            self._wake.notify()

    def cancel(self) -> None:
        with self._wake:
            self._waiting, self._cancelled = None, self.latest

    def close(self) -> None:
        with self._wake:
            self._closing = True
            self._wake.notify()
        self._thread.join()

    def _serve(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._waiting or self._closing)
                if self._closing:
                    return
                job, number, self._waiting = self._waiting, self.latest, None
            assert job is not None
            self._run(job, number)

    def _run(self, job: Job, number: int) -> None:
        self._began = time.monotonic()

        def unwanted() -> bool:
            superseded = number != self.latest and time.monotonic() > self._began + self._patience
            return self._closing or number <= self._cancelled or superseded

        try:
            with cancelled_when(unwanted):
                for product in job():
                    self.produced.emit(number, product)
                    self._began = -math.inf
                    if number != self.latest or unwanted():
                        return
        except CancelledError:
            return
        except Exception:
            sys.excepthook(*sys.exc_info())
            self.failed.emit()
        self.finished.emit(number)
