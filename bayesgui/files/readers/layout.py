"""Where the numbers of a text table begin, and what its columns are called."""

import re
from collections import Counter
from dataclasses import dataclass

from bayesgui.files.columns import header_role
from bayesgui.files.readers.contents import check_size
from bayesgui.files.readers.numerals import is_empty, is_number
from bayesgui.files.readers.separators import Separator, is_comment, split
from bayesgui.files.readers.times import looks_like_time
from bayesgui.model.errors import InputError

_NUMBER_LIKE = re.compile(r"[<>~=$€£(]? ?[+-]?[.,]?\d|#[A-Z#]")
_DRESSED = re.compile(r"[$€£][\d.,]+|[+-]?[\d.,]+ ?([^\W\d]{1,6}|[%°€].?|(±|\+/?-).*)")
_LETTERED = re.compile(r"\d+[A-Fa-f]")
_UNIT = re.compile(r"|[(\[].*[)\]]|[-=_ ]+|[kMG]?eV|deg|°C?|[mµμn]?[smVA]|Hz|K|counts|cts|1/\w+")


@dataclass(frozen=True)
class Layout:
    separator: Separator
    start: int  # the index of the first line of data
    header: int | None
    names: list[str]  # of every column
    numeric: list[int]
    left_out: dict[int, list[str]]  # the first cells of each column of text


def find_layout(lines: list[str], separator: Separator, as_text: tuple[str, ...] = ()) -> Layout:
    rows = {k: split(line, separator) for k, line in enumerate(lines) if not is_comment(line)}
    rows = {k: cells for k, cells in rows.items() if any(cells)}
    check_size(1, max(map(len, rows.values()), default=0))
    places, width = _typical(list(rows.values()))
    start = next(k for k, cells in rows.items() if _is_data(cells, places, width, separator))
    header, names = _header(lines[:start], separator, places, width)
    start = _true_start(rows, start, header)
    body = [cells for k, cells in rows.items() if k >= start]
    if separator:
        # Without a header, a few rows can add a remark, but not a number.
        remarked = [len(row) for row in body if not any(map(is_number, row[width:]))]
        width = len(names) or max([width, *remarked])
        width = max(width, min(map(len, body))) if not any(body[0][width:]) else width
    names += [""] * (width - len(names))
    columns = [
        [row[k] for row in body if k < len(row) and not is_empty(row[k])] for k in range(width)
    ]
    numeric = [k for k in range(width) if k in places or _holds_numbers(columns[k], names[k])]
    names = _complete(names, numeric)
    numeric = [k for k in numeric if names[k] not in as_text] or numeric
    left_out = [k for k in range(width) if k not in numeric and columns[k]]
    words = [k for k in left_out if not (looks_like_time(columns[k][0]) or names[k] in as_text)]
    if header is None and separator is None and len(words) > len(numeric) + 1:
        raise InputError("it holds running text, and no table of numbers.")
    for k in words:
        _check_dispensable(names[k], columns[k])
    return Layout(separator, start, header, names, numeric, {k: columns[k] for k in left_out})


def _typical(rows: list[list[str]]) -> tuple[list[int], int]:
    """Where most rows have their numbers, and how wide those rows are."""
    shapes: Counter[tuple[tuple[int, ...], int]] = Counter()
    for weight, cells in enumerate(rows, 1):  # titles come first, so later rows count for more
        if places := tuple(k for k, cell in enumerate(cells) if is_number(cell)):
            shapes[places, len(cells)] += weight * min(len(places), 2)
    if not shapes:
        raise InputError("there are no columns of numbers in it.")
    places, width = max(shapes, key=shapes.__getitem__)
    return list(places), width


def _is_data(cells: list[str], places: list[int], width: int, separator: Separator) -> bool:
    if len(cells) == 1 < len(places):
        return False  # a lone number above the table, such as a count of rows
    if separator is None and not all(map(is_number, cells[width:])):
        return False
    filled = [cells[k] for k in places if k < len(cells) and not is_empty(cells[k])]
    numbers = [cell for cell in filled if is_number(cell)]
    return bool(numbers) and all(cell in numbers or _NUMBER_LIKE.match(cell) for cell in filled)


def _true_start(rows: dict[int, list[str]], start: int, header: int | None) -> int:
    """A faulty first row must be refused like any other, and not pass for a title."""
    above = [k for k in rows if k < start]
    if header is None:
        starts_row = looks_like_time if looks_like_time(rows[start][0]) else is_number
        led = [k for k in above[-1:] if starts_row(rows[k][0]) and len(rows[k]) > 1]
        return min(led, default=start)
    below = (k for k in above if k > header and not _are_units(rows[k]))
    return min(below, default=start)


def _header(
    above: list[str], separator: Separator, places: list[int], width: int
) -> tuple[int | None, list[str]]:
    """The line that names the columns, and the names."""
    plain = [
        k for k, line in enumerate(above) if not is_comment(line) and any(split(line, separator))
    ]
    found = [(k, n) for k in plain[:-4:-1] if (n := _names(above[k], separator, places, width))]
    if len(found) > 1 and _outranks(found[1][1], found[0][1]):
        return found[1]
    if found and (found[0][0] == plain[-1] or _telling(found[0][1])):
        return found[0]
    if plain and width > 1:
        _check_title(split(above[plain[-1]], separator), plain[-1] + 1, separator, width)
    for k in [k for k, line in enumerate(above) if is_comment(line)][:-4:-1]:
        line = above[k].lstrip("#%/! \t")
        names = _names(line, separator, places, width)
        if names and not _is_prose(line, names):
            return k, names
    return None, []


def _check_title(cells: list[str], line: int, separator: Separator, width: int) -> None:
    """A header that does not fit must not pass for a title, and leave position to decide."""
    roles = [role for role in map(header_role, cells) if role]
    if len(roles) > 1 and (separator or roles[0] != "x"):
        hint = "Is the separator also used within numbers?"
        raise InputError(
            f"line {line} names {sum(map(bool, cells))} columns, but the rows have {width} cells. "
            + (hint if separator else "Put names in quotes, or # before a title.")
        )


def _is_prose(comment: str, names: list[str]) -> bool:
    """Whether a comment has one word for each column only by chance."""
    if len(names) == 1:
        return len(comment.split()) > 3 or not _telling(names)
    return _telling(names) == 1 and not re.search(r"[|,;\t]|  ", comment)


def _outranks(upper: list[str], lower: list[str]) -> bool:
    """Whether the lower of two rows of names is really one of units, or of faulty data."""
    if _are_units(lower):
        return _telling(upper) >= _telling(lower) and not any(map(is_number, upper))
    faulty = any(map(is_number, lower)) or len(" ".join(upper).split()) == 1
    return faulty and not _telling(lower) and _telling(upper) > 0


def _names(line: str, separator: Separator, places: list[int], width: int) -> list[str]:
    """The line as one name for each column, or nothing if it cannot be that."""
    line = re.sub(r"(?i)^(columns?|data)\s*:\s*", "", line)
    cells = split(line, separator)
    forms = [cells]
    if separator is None or len(cells) == 1:
        with_units = re.findall(r"[^\s(\[]+(?:\s*[(\[][^)\]]*[)\]]| / \w+)?", line)
        wide = re.split(r"\s{2,}|\t", line.strip())
        forms = [split(line, "|"), split(line, ";"), split(line, ","), wide, with_units, cells]
    if line.startswith('"') and len(cells) == width - 1 > 0 and places[0] == 0:
        forms.append(["", *cells])  # R names no column of row labels
    for names in forms:
        if len(names) == width or (separator and names is cells and len(names) > places[-1]):
            own = [names[k] for k in places]
            words = [name for name in own if not is_empty(name) and not _is_numeric(name)]
            enough = 2 * sum(map(bool, own)) > len(own) or (not own[0] and all(own[1:]))
            timed = any(looks_like_time(n) for k, n in enumerate(names) if k not in places)
            if words and enough and not is_number(own[0]) and not timed:
                return [name.strip('"') for name in names]
    return []


def _is_numeric(name: str) -> bool:
    return _NUMBER_LIKE.match(name) is not None and not header_role(name)


def _telling(names: list[str]) -> int:
    return sum(header_role(name) is not None for name in names)


def _are_units(names: list[str]) -> bool:
    return all(map(_UNIT.fullmatch, names)) and names != ["-"]


def _holds_numbers(filled: list[str], name: str) -> bool:
    # A named column that starts empty may fill further down.
    return 2 * sum(map(is_number, filled)) >= len(filled) if filled else bool(name)


def _complete(names: list[str], numeric: list[int]) -> list[str]:
    """A different name for every column."""
    complete: list[str] = []
    for k, name in enumerate(names):
        labels = k == 0 and k in numeric and any(names)  # as pandas and R write them
        number = numeric.index(k) + 1 if k in numeric else k + 1
        stem = name or ("row" if labels else f"column{number}" if k in numeric else f"text{number}")
        name, copy = stem, 1
        while name in complete:
            copy += 1
            name = f"{stem}_{copy}"
        complete.append(name)
    return complete


def _check_dispensable(name: str, filled: list[str]) -> None:
    """A column of text gives labels, but not if another would then be taken in its place."""
    # Classes such as 7A and 7B end in different letters, where a unit would stay the same.
    lettered = all(map(_LETTERED.fullmatch, filled)) and len({cell[-1] for cell in filled}) > 1
    is_dressed = all(map(_DRESSED.fullmatch, filled)) and not (lettered and not header_role(name))
    if name.lower() in ("y", "counts") or is_dressed:
        cell = next(cell for cell in filled if not is_number(cell))
        raise InputError(
            f"the column '{name}' has '{cell[:40]}' where a plain number should be. "
            "Put any unit in the header."
        )
