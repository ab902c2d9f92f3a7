"""Whole files in and out, with errors that name the file."""

import os
import shutil
from pathlib import Path

from bayesgui.model.errors import InputError

MAX_BYTES = 512 * 2**20


def read_bytes(path: Path) -> bytes:
    if "\0" in str(path):
        raise InputError(f"{str(path)!r} cannot be the name of a file.")
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file.")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is over the limit of {MAX_BYTES >> 20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None


def decode(raw: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
    best = from_bytes(raw, cp_isolation=encodings, threshold=1.0).best()
    if best is None or "\0" in (text := str(best)):
        raise InputError(f"{name} is not a text file.")
    return text


def write_bytes(path: Path, content: bytes) -> None:
    """All or nothing: if this fails or is killed, any older file is still whole."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}.") from None
