"""numpy's .npy and .npz files. Pickles are never loaded."""

import io
from dataclasses import replace

import numpy as np

from bayesgui.files.readers.contents import (
    Contents,
    File,
    check_size,
    choose,
    damaged,
    open_archive,
)
from bayesgui.files.readers.times import with_unit
from bayesgui.model.data.table import Table
from bayesgui.model.errors import InputError

SUFFIXES: tuple[str, ...] = (".npy", ".npz")
Arrays = dict[str, np.ndarray]


def recognises(file: File) -> bool:
    zipped = file.raw.startswith(b"PK\3\4") and b".npy" in file.raw[-1000:]
    return zipped or file.raw.startswith(b"\x93NUMPY")


def read(file: File) -> Contents:
    with damaged("a numpy file"):
        if not file.raw.startswith(b"PK"):
            return _contents(_columns(_array(file.raw)), {"format": "numpy array"})
        with open_archive(file.raw) as archive:
            members = [name for name in archive.namelist() if name.endswith(".npy")]
            arrays = {name.removesuffix(".npy"): _array(archive.read(name)) for name in members}
    arrays = {name: array for name, array in arrays.items() if array.ndim}
    facts = {"format": "numpy archive"}
    if file.object is None and (together := _side_by_side(arrays)):
        return replace(_contents(together, facts), objects=tuple(arrays))
    name = choose(file.object, list(arrays), "array")
    return replace(
        _contents(_columns(arrays[name], name), facts), objects=tuple(arrays), object=name
    )


def _array(raw: bytes) -> np.ndarray:
    return np.lib.format.read_array(io.BytesIO(raw), allow_pickle=False)


def _side_by_side(arrays: Arrays) -> Arrays:
    """Lists of one length as columns. A single longer list holds the edges of their bins."""
    if not arrays or any(a.ndim != 1 or a.dtype.names for a in arrays.values()):
        return {}
    rows = min(array.size for array in arrays.values())
    columns = {name: array for name, array in arrays.items() if array.size == rows}
    match [array for array in arrays.values() if array.size > rows]:
        case []:
            return columns
        case [edges] if edges.size == rows + 1 and (edges[1:] > edges[:-1]).all():
            return {"low": edges[:-1], "high": edges[1:]} | columns
    return {}


def _columns(array: np.ndarray, name: str = "column1") -> Arrays:
    if array.dtype.names:
        return {field: array[field] for field in array.dtype.names}
    if array.ndim == 1:
        return {name: array}
    if array.ndim != 2:
        raise InputError(f"the array has {array.ndim} dimensions, but a table has one or two.")
    # np.array([x, y]) lies on its side.
    columns = array if array.shape[0] <= 4 < array.shape[1] else array.T
    check_size(columns.shape[1], columns.shape[0])
    return {f"column{k}": column for k, column in enumerate(columns, 1)}


def _contents(arrays: Arrays, facts: dict[str, str]) -> Contents:
    numeric, texts, times = {}, {}, []
    for name, array in arrays.items():
        if array.ndim == 1 and array.dtype.kind in "iuf":
            numeric[name] = array
        elif array.ndim == 1 and array.dtype.kind in "US":
            texts[name] = (
                array if array.dtype.kind == "U" else np.strings.decode(array, errors="replace")
            )
        elif array.ndim == 1 and array.dtype.kind in "mM" and not np.isnat(array).all():
            times.append(with_unit(name, "s"))
            with damaged("a column of times"):
                numeric[times[-1]] = _seconds(array)
    check_size(max((a.size for a in numeric.values()), default=0), len(numeric))
    with np.errstate(all="ignore"):
        return Contents(Table(numeric and numeric | texts), facts, times=tuple(times))


def _seconds(times: np.ndarray) -> np.ndarray:
    if times.dtype.kind == "M":
        times = times.astype(np.promote_types(times.dtype, "datetime64[s]"))
        times = times - np.nanmin(times)
    return np.asarray(times / np.timedelta64(1, "s"))
