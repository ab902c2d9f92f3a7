"""An exception that escapes from an event handler into Qt can crash PySide."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

P = ParamSpec("P")


def guarded(handler: Callable[P, None]) -> Callable[P, None]:
    """Reports the exception as any other unexpected one, and carries on."""

    @wraps(handler)
    def call(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            handler(*args, **kwargs)
        except Exception:
            sys.excepthook(*sys.exc_info())

    return call
