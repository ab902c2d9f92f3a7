"""The other formats of spectra, through SandiaSpecUtils."""

import re
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from bayesgui.files.readers.contents import Contents, File, choose, damaged
from bayesgui.files.readers.spectrum import polynomial, spectrum
from bayesgui.model.errors import InputError
from bayesgui.model.expression import Array

# Parsers are named, since the library's own guess takes almost any text for a spectrum.
_XML = "N42_2012 MicroRaider RadiaCode ScanDataXml Aram Lzs CaenHexagonGXml"
_BY_SUFFIX = {
    ".chn": "Chn",
    ".cnf": "Cnf",
    ".gxml": "CaenHexagonGXml",
    ".json": "Json",
    ".lis": "OrtecListMode",
    ".lzs": "Lzs",
    ".mps": "TracsMps",
    ".n42": _XML,
    ".pcf": "Pcf",
    ".phd": "Phd",
    ".rcspg": "RadiaCode",
    ".spc": "Spc",
    ".spm": "MultiAct",
    ".tka": "Tka",
    ".xml": _XML,
}
_BY_START = {
    rb"\W*<\?xml": _XML,
    rb"ZZZZ": "Exploranium",
    rb"(?i:raddata://)": "Uri",
    rb"(?s:.*)SPECTR=": "LsrmSpe",
}
_ORTEC = ("Chn", "Spc", "OrtecListMode")
_EXACT = 2**24  # the library holds counts as float32
SUFFIXES: tuple[str, ...] = tuple(_BY_SUFFIX)


def recognises(file: File) -> bool:
    return bool(_parsers(file))


def read(file: File) -> Contents:
    with damaged("a spectrum"):
        parser, loaded = _load(file)
        records = [record for record in loaded.measurements() if record.numGammaChannels() > 1]
        names = tuple(str(k) for k in range(1, len(records) + 1))
        name = choose(file.object, names, "spectrum")
        record = records[int(name) - 1]
        counts = _counts(record, parser, file.raw)
        live, real = _decimal([record.liveTime(), record.realTime()])
        kind = f"{parser} spectrum"
        contents = spectrum(kind, counts, *_scale(record, parser), live=live, real=real)
        about = f"{record.title()} {record.detectorName()}".strip()
    facts = contents.facts | ({"title": about} if about else {})
    if len(names) == 1:
        return Contents(contents.table, facts)
    return Contents(contents.table, facts, names, name)


def _parsers(file: File) -> list[str]:
    found = (names for start, names in _BY_START.items() if re.match(start, file.raw[:5000]))
    return next(found, _BY_SUFFIX.get(file.suffix, "")).split()


def _load(file: File) -> tuple[str, Any]:
    library = import_module("SpecUtils")
    with tempfile.TemporaryDirectory() as folder:
        # From a copy, so that the checksum is that of the bytes read.
        path = Path(folder, "spectrum")
        path.write_bytes(file.raw)
        for parser in _parsers(file):
            loaded = library.SpecFile()
            try:
                loaded.loadFile(str(path), library.ParserType[parser])
            except RuntimeError:
                continue
            return parser, loaded
    raise InputError("it cannot be read as a spectrum. If it is a text table, name it .txt.")


def _counts(record: Any, parser: str, raw: bytes) -> Array:
    if parser == "Chn":  # the library blanks the first two channels
        return np.frombuffer(raw, "<u4", record.numGammaChannels(), offset=32).astype(float)
    counts = np.array(record.gammaCounts(), dtype=float)
    if (counts >= _EXACT).any():
        raise InputError(
            f"a channel holds {_EXACT:,} counts or more, which cannot be read exactly "
            "from this format. Export the spectrum as .spe or as text."
        )
    return counts


def _scale(record: Any, parser: str) -> tuple[Array | None, str]:
    model = record.energyCalibrationModel().name
    if model in ("InvalidEquationType", "UnspecifiedUsingDefaultPolynomial"):
        return None, ""  # the library makes up 0 to 3000 keV
    channels = np.arange(float(record.numGammaChannels()))
    # The library takes a calibrated energy for a channel's lower edge. ORTEC means its centre.
    centred = parser in _ORTEC
    edges = np.array(record.channelEnergies(), dtype=float)
    if model == "Polynomial":
        coefficients = _decimal(record.calibrationCoeffs())
        # The polynomial has more digits than the edges, but lacks any deviation pairs.
        if np.allclose(np.polyval(coefficients[::-1], channels), edges[:-1], atol=1e-3):
            energies, words = polynomial(coefficients, channels + (0 if centred else 0.5))
            return energies, words if centred else f"{words}, at the lower edge"
    return edges[:-1] if centred else (edges[:-1] + edges[1:]) / 2, "from the file"


def _decimal(values: list[float]) -> Array:
    """The shortest decimals that give these float32s: 0.1, not 0.10000000149."""
    return np.array([float(str(np.float32(value))) for value in values])
