"""Which column is which: telling headers decide, and then position."""

import re
from collections.abc import Mapping

from bayesgui.model.errors import InputError
from bayesgui.model.observations import ROLES

# In the order of precedence: "count error" is an error, and "energy low" an edge.
_WORDS = {
    "error": "error errors err sigma uncertainty unc sd std stdev stddev dy yerr ey fehler erreur σ",
    "low": "low lo lower left xlow xlo xmin start from",
    "high": "high hi upper right xhigh xhi xmax stop end to",
    "y": "y counts count cts n events entries observed obs intensity anzahl impulse coups "
    "value values reading readings signal",
    "x": "x energy energie e kev mev gev ev mass m time t wavelength wavenumber angle theta "
    "position centre center frequency channel chan ch kanal canal bin",
}
_ROW_LABELS = {"rownames", "index", "row", "id", "no", "unnamed"}


def guess_columns(names: list[str], given: Mapping[str, str | int]) -> dict[str, str | int]:
    """`given`, completed. A role that is left out stays out if any role was given."""
    taken = {
        names[c - 1] if isinstance(c, int) and 0 < c <= len(names) else c for c in given.values()
    }
    spare = [name for name in names if name not in taken]
    found = dict(given)
    for role, words in _WORDS.items():
        matches = [name for name in spare if _rank(name, words) is not None]
        if role == "error" and len(names) > 3:
            matches = [name for name in matches if name.lower() not in ("dy", "sd", "sigma")]
        if (
            role not in found
            and matches
            and not (role == "x" and {"low", "high"} <= found.keys() and "x" not in matches)
        ):
            found[role] = min(matches, key=lambda name: (name.lower() != role, _rank(name, words)))
            if role == "y" and len(matches) > 1 and str(found[role]).lower() != "y":
                plain = [
                    name for name in matches if _rank(name, words) == _rank(str(found[role]), words)
                ]
                if len(plain) > 1:
                    raise _ambiguous(plain)
        if role in found and role not in given:
            spare = [
                name
                for name in spare
                if name not in matches or (role == "y" and name != found[role])
            ]
    for edge, other in (("low", "high"), ("high", "low")):
        if edge in found and other not in found and edge not in given:
            spare = [name for name in names if name in spare or name == found[edge]]
            del found[edge]
    spare = [name for name in spare if _words(name)[:1] not in ([w] for w in _ROW_LABELS)] or spare
    if "y" not in found:
        wanted = ["y"] if len(spare) == 1 else ["x", "y", "error"]
        wanted = [r for r in wanted if r not in found and (r != "x" or "low" not in found)]
        if not spare or len(spare) > len(wanted):
            raise _ambiguous(spare or names)
        found |= dict(zip(wanted, spare, strict=False))
    elif not given and len(spare) == 1 and len(names) <= 3 and not {"x", "low"} & found.keys():
        found["x"] = spare[0]
    return {role: found[role] for role in [*ROLES, *found] if role in found}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def _rank(name: str, words: str) -> int | None:
    """Lower is a better match. A single letter must be the whole name, but for a unit."""
    known, own = words.split(), _words(re.sub(r"[(\[/].*", "", name))
    ranks = [
        known.index(w)
        for w in own
        if w in known and (len(w) > 2 or len(own) == 1 or w in ("lo", "hi"))
    ]
    return min(ranks, default=None)


def _ambiguous(names: list[str]) -> InputError:
    return InputError(
        f"cannot tell which column holds the data, out of {', '.join(names)}. "
        f'Choose one, as in columns = {{ y = "{names[-1]}" }}.',
        "data.columns",
    )
