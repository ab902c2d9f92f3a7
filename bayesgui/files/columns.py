"""Which column is which: telling headers decide, and then position."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from bayesgui.model.data.binning import LIVE_TIME
from bayesgui.model.data.observations import ROLES, column_name
from bayesgui.model.data.table import CENSORED, Table, sides_name
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array

Roles = dict[str, str]
TRIALS = "trials"

# Roles in order of precedence: "count error" is an error, and "energy low" an edge.
# Within a role, earlier groups of words are the better match.
_WORDS = {
    "error": (
        "error errors err uncertainty uncertainties unc yerr fehler unsicherheit erreur "
        "chyba neistota 誤差",
        "sigma σ sd std stdev stddev dy ey",
        "se sei sem stderr sterr stderror",
    ),
    "low": ("low lo lower left xlow xlo xmin elow emin", "start from min"),
    "high": ("high hi upper right xhigh xhi xmax ehigh emax", "stop end to max"),
    "y": (
        "y observed obs",
        "counts count cts events entries intensity anzahl impulse coups cuentas "
        "počet početnosť カウント カウント数 計数 計数値 強度",
        "n data value values reading readings signal rate successes passed",
    ),
    "x": (
        "x",
        "energy energie énergie energia e kev mev gev ev mass m time zeit t wavelength wavenumber "
        "angle theta 2theta 2θ position centre center frequency čas エネルギー 時間 時刻 波長",
        "channel channels chan ch kanal canal bin kanál チャンネル",
    ),
}
_RANKS = {
    word: (role, rank)
    for role, groups in _WORDS.items()
    for rank, group in enumerate(groups)
    for word in group.split()
}
_VAGUE = {"error": (1,), "y": (2, 9)}  # the ranks that are only a hint
_STANDARD_ERROR = ("error", 2)
# Selenium, and what an electron microscope measured.
_NO_ERROR = re.compile(r"\bSe(?![a-z])|(?i:^sem(?=[_ ]\w))")
_ROW_LABEL = re.compile(r"(?i)rownames|index|row|id|no\.?|nr\.?|#|unnamed.*")


def guess_columns(
    table: Table, given: Mapping[str, str | int], times: Sequence[str] = ()
) -> dict[str, str | int]:
    """`given` by name, completed. A role given as "" stays empty. `times` can only become x."""
    headers = {name.rpartition(" (")[0].lower(): name for name in times}
    headers = {h: name for h, name in headers.items() if h not in map(str.lower, table)}
    named = {
        role: headers.get(str(source).lower()) or column_name(table, source, f"data.columns.{role}")
        if source != ""
        else ""
        for role, source in given.items()
    }
    spare = [name for name in times if name not in named.values() and len(table) > len(times)]
    numbers = Table({name: table[name] for name in table if name not in spare}) if spare else table
    found = _completed(numbers, dict(named))
    if spare and "x" not in given and "low" not in found:
        found["x"] = _time_or(found.get("x"), spare[0], table)
    return {role: found[role] for role in [*ROLES, *found] if role in found}


def _time_or(x: str | None, time: str, table: Table) -> str:
    """Times give way to a column that is named as an x, and not to the number of a row."""
    if x is not None and header_role(x) == "x" and np.unique(table[x]).size > 1:
        return x
    if x is None or header_role(x) == "x" or _ROW_LABEL.fullmatch(x):
        return time
    raise _ambiguous([x, time], "x")


def _completed(table: Table, found: Roles) -> Roles:
    beside = {LIVE_TIME, CENSORED, TRIALS, *map(sides_name, table)}
    names = [name for name in table if name.lower() not in map(str.lower, beside)] or list(table)
    named = (name for name in table if name not in names and name not in found.values())
    found = {
        name.lower(): name
        for name in named
        if name.lower() in (CENSORED, TRIALS) and not name.islower()
    } | found
    if len(names) == 1:
        return {"y": names[0], **found}
    found |= _by_header(names, found)
    spare = [name for name in names if name not in found.values()]
    if "y" not in found:
        found |= _by_position(table, spare, found)
    elif len(spare) == 1 and not {"x", "low"} & found.keys():
        found |= _x_by_elimination(table, spare[0], found["y"])
    return found


def header_role(name: str) -> str | None:
    """The role that a header tells of."""
    return _meaning(name)[0]


def _meaning(name: str) -> tuple[str | None, int]:
    """A role, and how good the match is: lower is better."""
    stem = re.split(r"[(（\[/]| per | in ", name)[0] or name
    stem = re.sub(r"(?i)\bs\.e\.(m\b\.?)?", "se", _NO_ERROR.sub("other", stem))
    words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z]{2})(?=[A-Z][a-z])", " ", stem).lower())
    # A short word must be the whole name: "m" is a mass, but "size_m" is not.
    known = [
        _RANKS[word]
        for word in words
        if word in _RANKS and (len(word) > 2 or len(words) == 1 or word in ("lo", "hi", "se"))
    ]
    roles = {role for role, _ in known}
    of_x = ("x" in roles or "x" in words) and "y" not in roles
    if not known or ("error" in roles and of_x) or {"live", "real", "dead"} & set(words):
        return None, 0
    if "y" in roles or "y" in words:  # "counts low" is no edge
        known = [pair for pair in known if pair[0] not in ("low", "high")] or [("y", 9)]
    role, rank = min(known, key=lambda pair: (list(_WORDS).index(pair[0]), pair[1]))
    return role, -1 if name.lower() == role else rank


def _by_header(names: list[str], given: Roles) -> Roles:
    meanings = {name: _meaning(name) for name in names if name not in given.values()}
    if "y" not in given and all(
        meaning == _STANDARD_ERROR or meaning[0] == "x" for meaning in meanings.values()
    ):  # with nothing to be the error of, it is what was measured
        meanings = {name: each for name, each in meanings.items() if each != _STANDARD_ERROR}
    found: Roles = {}
    for role in (role for role in ROLES if role not in given):
        ranks = {name: rank for name, (told, rank) in meanings.items() if told == role}
        # In a wide table, "dy" or "signal" can be anything.
        vague = _VAGUE.get(role, ()) if len(names) > 4 else ()
        if role == "error":
            ranks = {name: rank for name, rank in ranks.items() if rank not in vague}
        best = [name for name in ranks if ranks[name] == min(ranks.values())]
        if len(best) > 1 and role in ("x", "y"):
            raise _ambiguous(best, role)
        if len(best) == 1 and ranks[best[0]] not in vague:
            found[role] = best[0]
    edges = {"low", "high"} & (given | found).keys()
    if len(edges) == 1:
        found.pop(edges.pop(), None)
    elif edges and "x" in found and meanings[found["x"]][1] > 1:
        del found["x"]  # edges say more than a channel's number
    return found


def _by_position(table: Table, spare: list[str], found: Roles) -> Roles:
    """y; x y; x y error; or, where the bins visibly join, low high y error."""
    if len(table) > 2:
        spare = [name for name in spare if not _ROW_LABEL.fullmatch(name)]
    if found.keys() & {"x", "low"}:
        spare = [name for name in spare if header_role(name) != "x"]
        roles = ["y", "error"]
    elif len(spare) > 2 and _join(table[spare[0]], table[spare[1]]):
        roles = ["low", "high", "y", "error"]
    else:
        roles = ["x", "y", "error"] if len(spare) > 1 else ["y"]
    roles = [role for role in roles if role not in found]
    if not 0 < len(spare) <= len(roles) or _are_series(spare):
        raise _ambiguous(list(table), "y")
    placed = dict(zip(roles, spare, strict=False))
    if "x" in placed and _look_swapped(table[placed["x"]], table[placed["y"]]):
        raise _ambiguous(spare[1::-1], "y")
    return placed


def _x_by_elimination(table: Table, name: str, y: str) -> Roles:
    leads = next(iter(table)) == name and header_role(name) != "y"
    return {"x": name} if y and (leads or (table.rows > 2 and _ordered(table[name]))) else {}


def _join(low: Array, high: Array) -> bool:
    meet = (low[1:] == high[:-1]) | np.isnan(low[1:]) | np.isnan(high[:-1])
    return low.size > 2 and bool(meet.all()) and _ordered(low) and _ordered(high)


def _ordered(column: Array) -> bool:
    filled = column[~np.isnan(column)]
    rising, falling = filled[1:] > filled[:-1], filled[1:] < filled[:-1]
    return 2 * filled.size > column.size and bool(rising.all() or falling.all())


def _look_swapped(x: Array, y: Array) -> bool:
    """Whether the first column looks like counts, and the second like their positions."""
    whole = np.array_equal(x, np.floor(x))
    unsorted = (x[1:] > x[:-1]).any() and (x[1:] < x[:-1]).any()
    return bool(x.size > 5 and whole and unsorted and _ordered(y))


def _are_series(names: list[str]) -> bool:
    """Names such as run1 and run2 are of one kind, and not an x and a y."""
    stems = {name.rstrip("0123456789_ ") for name in names}
    return len(names) > 1 and len(stems) == 1 and not stems & {"column", "col", "arr", "V", "f"}


def _ambiguous(names: list[str], role: str) -> InputError:
    listed = ", ".join(names[:12]) + (" ..." if len(names) > 12 else "")
    events = f', or for a list of events, events = "{names[-1]}"' if role == "y" else ""
    return InputError(
        f"cannot tell which column is {role}, out of {listed}.\nChoose one, as in "
        f'columns = {{ {role} = "{names[-1]}" }}{events}.',
        "data.columns",
    )
