"""Plain tables to sections and back, with errors that name the key."""

import re
from typing import TypeVar

import msgspec
import numpy as np

from bayesgui.model.data.covariance import Covariance
from bayesgui.model.data.table import Table
from bayesgui.model.errors import InputError, suggestion
from bayesgui.model.sections import (
    Algorithm,
    Data,
    Model,
    Section,
    Simulation,
    Step,
    Variant,
    decode,
)

T = TypeVar("T")
_NESTED: dict[str, type] = {
    "model": Model,
    "data": Data,
    "simulation": Simulation,
    "algorithm": Algorithm,
    "variants": Variant,
    "steps": Step,
}


def convert(value: object, kind: type[T], key: str) -> T:
    if isinstance(value, Section) and type(value) is kind:
        return value  # type: ignore[return-value, unused-ignore]
    try:
        return msgspec.convert(_plain(value), kind, dec_hook=decode)
    except msgspec.ValidationError as error:
        if isinstance(error.__cause__, InputError):
            cause = error.__cause__
            inside = key.startswith("datasets.")
            raise InputError(cause.reason, f"{key}.{cause.key}" if inside else cause.key) from None
        reason, _, place = str(error).replace("`", "'").partition(" - at '$")
        within = re.sub(r"[^a-z]", "", place.rpartition(".")[2]) or key
        if unknown := re.fullmatch(r"Object contains unknown field '(.*)'", reason, re.DOTALL):
            reason = unknown_key(unknown[1], _NESTED.get(within, kind))
        elif missing := re.fullmatch(r"Object missing required field '(.*)'", reason):
            reason = f"the key '{missing[1]}' is missing."
        raise InputError(reason, key + place.rstrip("'")) from None


def _plain(value: object) -> object:
    """numpy's scalars as Python's, which is all that msgspec takes."""
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    return value.item() if isinstance(value, np.generic) else value


def keys_of(kind: type) -> list[str]:
    return [key for key in getattr(kind, "__struct_fields__", ()) if key != "origin"]


def unknown_key(key: str, kind: type) -> str:
    known = keys_of(kind)
    return f"unknown key '{key}'." + (suggestion(key, known) or f" Use {', '.join(known)}.")


def encode(value: object) -> object:
    if isinstance(value, Covariance):
        return value.file or np.asarray(value.matrix).tolist()
    if not isinstance(value, Table):
        return _plain(value)
    numbers = {
        name: [int(v) if v.is_integer() and abs(v) < 1e15 else v for v in column.tolist()]
        for name, column in value.items()
    }
    return {name: numbers.get(name) or column.tolist() for name, column in value.cells.items()}
