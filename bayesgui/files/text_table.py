"""Tables of numbers in text, as people save them. What could be read two ways is refused."""

import csv
import re
from collections import Counter
from itertools import islice

import numpy as np

from bayesgui.model.errors import InputError
from bayesgui.model.expression import Array
from bayesgui.model.table import Table

Row = tuple[int, list[str]]  # a line's number, and its cells

MAX_COLUMNS = 1000
_COMMENT = ("#", "%", "//", "!")
_EMPTY = {"", "na", "n/a", "nan", "null", "#n/a"}
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,][0-9]{3})+")
_SAMPLE = 400


def read_text_table(text: str) -> Table:
    lines = text.replace("\N{MINUS SIGN}", "-").replace("\xa0", " ").splitlines()
    delimiter = _delimiter(lines)
    rows = ((number, _cells(line, delimiter)) for number, line in enumerate(lines, 1))
    return table_from_rows([row for row in rows if any(row[1])], delimiter)


def table_from_rows(rows: list[Row], delimiter: str | None = "\t") -> Table:
    """Rows of text cells: any title, comments and header, and then the numbers."""
    body = [row for row in rows if not _is_comment(row[1])]
    typical = Counter(_numeric_places(cells) for _, cells in body[-_SAMPLE:])
    typical.pop(frozenset(), None)
    if not typical:
        raise InputError("there are no numbers in it.")
    # On a tie, the later rows are the data and the earlier ones a title.
    places = max(reversed(typical), key=typical.__getitem__)
    first = next(i for i, (_, cells) in enumerate(body) if _is_data(cells, places))
    body = body[first:]
    width = max(len(cells) for _, cells in body)
    if width > MAX_COLUMNS:
        raise InputError(f"it has {width} columns; the limit is {MAX_COLUMNS}.")
    above = [row for row in rows[: rows.index(body[0])]][-3:]
    header = _header([cells for _, cells in above], max(places) + 1, width, delimiter)
    _check_widths(body, len(header) or len(body[0][1]), delimiter, bool(header))
    numbers = [number for number, _ in body]
    cells_by_column = zip(*(cells + [""] * (width - len(cells)) for _, cells in body), strict=True)
    names = header + [""] * (width - len(header))
    columns = {
        _unique(name or f"column{k + 1}", names[:k]): cells
        for k, (name, cells) in enumerate(zip(names, cells_by_column, strict=False))
        if k in places or _mostly_numbers(cells)
    }
    comma = _uses_decimal_comma(list(columns.values()), delimiter)
    return Table({name: _numbers(cells, numbers, comma) for name, cells in columns.items()})


def _cells(line: str, delimiter: str | None) -> list[str]:
    if '"' in line:
        if delimiter is None:
            line, delimiter = line.strip().replace("\t", " "), " "
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"a line cannot be read: {error}.") from None
    else:
        cells = line.split(delimiter)
    cells = [cell.strip() for cell in cells]
    if "#" in line:
        remark = [k for k, c in enumerate(cells) if k and "#" in c and c.lower() not in _EMPTY]
        if remark and _NUMBER.fullmatch(cells[0]) and not cells[remark[0]].endswith(("!", "?")):
            cells = [*cells[: remark[0]], cells[remark[0]].partition("#")[0].strip()]
            return cells if cells[-1] else cells[:-1]
    return cells


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(_COMMENT) and cells[0].lower() not in _EMPTY


def _numeric_places(cells: list[str]) -> frozenset[int]:
    return frozenset(k for k, cell in enumerate(cells) if _NUMBER.fullmatch(cell))


def _is_data(cells: list[str], places: frozenset[int]) -> bool:
    """Numbers or gaps wherever the data have numbers. A row led by a number is never a title."""
    found = _numeric_places(cells) & places
    gaps = {k for k in places if k >= len(cells) or cells[k].lower() in _EMPTY}
    if len(cells) <= max(places) and len(found) == 1 and len(places) > 1:
        return False  # a lone number above the table, such as a count of rows
    return bool(found) and (found | gaps == places or _NUMBER.fullmatch(cells[0]) is not None)


def _mostly_numbers(cells: tuple[str, ...]) -> bool:
    filled = list(islice((cell for cell in cells if cell.lower() not in _EMPTY), _SAMPLE))
    return 2 * len(_numeric_places(filled)) > len(filled)


def _delimiter(lines: list[str]) -> str | None:
    """The one that yields the most numbers. None stands for runs of spaces."""
    used = (
        line for line in reversed(lines) if line.strip() and not line.lstrip().startswith(_COMMENT)
    )
    sample = list(islice(used, _SAMPLE))[::-1]

    def score(delimiter: str | None) -> int:
        rows = [_cells(line, delimiter) for line in sample]
        found = (row[k] for row in rows for k in _numeric_places(row))
        # A decimal comma counts for both its halves, or splitting on it would always win.
        return sum(1 + ("," in cell and delimiter != ",") for cell in found)

    candidates = [
        d for d in ("\t", ";", "|", ",") if 2 * sum(d in s for s in sample) >= len(sample)
    ]
    scores = {delimiter: score(delimiter) for delimiter in [*candidates, None]}
    best = max(scores, key=scores.__getitem__)
    if best == "," and scores[None] >= scores[","]:
        return _comma_or_decimal(sample)
    return best


def _comma_or_decimal(lines: list[str]) -> str | None:
    """For lines such as `12,5`: two whole numbers, or one with a decimal comma?"""
    pairs = [line.strip().split(",") for line in lines if _NUMBER.fullmatch(line.strip())]
    if len(pairs) < sum(bool(_numeric_places(line.split())) for line in lines) / 2:
        return None
    header = [line for line in lines if not _numeric_places(line.split(","))][-1:]
    if header and "," in header[0]:
        return ","
    if any(len(pair) == 1 or re.match("0[0-9]", pair[1]) for pair in pairs):
        return None
    steps = np.diff([float(pair[0] or 0) for pair in pairs])
    if (
        steps.size
        and ((steps > 0).all() or (steps < 0).all())
        and (not header or np.ptp(steps) == 0)
    ):
        return ","
    if header and len(header[0].split()) == 1:
        return None
    raise InputError(
        f"'{','.join(pairs[0])}' could be two columns, or one number with a decimal comma. "
        "Add a header line such as 'x,y' for two columns, or 'y' for one."
    )


def _header(above: list[list[str]], least: int, most: int, delimiter: str | None) -> list[str]:
    """The names in the rows just above the data, if there is one for each column."""
    found: list[list[str]] = []
    for cells in reversed(above):
        comment = _is_comment(cells)
        line = (delimiter or " ").join(cells).lstrip("#%/! \t")
        if comment:
            line = re.sub(r"(?i)^columns?\s*:\s*", "", line)
        spaced = re.findall(r"[^\s(\[]+(?:\s*[(\[][^)\]]*[)\]])?", line)
        forms = [cells if not comment else _cells(line, delimiter), spaced]
        forms += [re.split(r"\s{2,}|\t", line), [name.strip() for name in re.split("[|,;]", line)]]
        for names in forms:
            while len(names) > most and not names[-1]:
                names.pop()
        fitting = [n for n in forms if least <= len(n) <= most and not _numeric_places(n[-1:])]
        if delimiter and not comment and len(cells) > most and all(cells):
            fitting.insert(0, cells)
        if not fitting:
            break
        found.append(fitting[0])
        if not any(re.fullmatch(r"|[(\[].*[)\]]|-+|[kMG]?eV|deg|s|nm", n) for n in fitting[0][:1]):
            break  # names, rather than a row of units under them
    return found[-1] if found else []


def _check_widths(body: list[Row], width: int, delimiter: str | None, named: bool) -> None:
    for number, cells in body:
        extra = any(cells[width:]) and (named or bool(_numeric_places(cells[width:])))
        # With spaces between columns, nothing says which cell of a short row is missing.
        if extra or (delimiter is None and len(cells) < width and _numeric_places(cells)):
            raise InputError(f"line {number} has {len(cells)} cells, where the table has {width}.")


def _unique(name: str, earlier: list[str]) -> str:
    return f"{name}_{earlier.count(name) + 1}" if name in earlier else name


def _uses_decimal_comma(columns: list[tuple[str, ...]], delimiter: str | None) -> bool:
    joined = ["".join(column) for column in columns]
    if not any("," in text for text in joined) and delimiter != ";":
        return False
    marked = {
        mark: [cell for column in columns for cell in column if mark in cell] for mark in ",."
    }
    plain = {m: next((c for c in marked[m] if not _GROUPED.fullmatch(c)), "") for m in ",."}
    if plain[","] and marked["."]:
        raise InputError(f"it mixes '{plain[',']}' with '{marked['.'][0]}'. Use one decimal mark.")
    for mark in (m for m in ",." if marked[m] and not plain[m]):
        # Grouped thousands stand beside unmarked smaller numbers; three fixed decimals do not.
        beside_whole = any(
            mark in text and any(cell and mark not in cell for cell in column)
            for column, text in zip(columns, joined, strict=True)
        )
        if beside_whole or (mark == "," and (delimiter != ";" or marked["."])):
            raise InputError(
                f"in '{marked[mark][0]}', '{mark}' could mark decimals or thousands. "
                "Save the file without thousands separators, and with decimal points."
            )
    return bool(marked[","])


def _numbers(cells: tuple[str, ...], lines: list[int], decimal_comma: bool) -> Array:
    texts = [cell.replace(",", ".") for cell in cells] if decimal_comma else cells
    values = np.empty(len(cells))
    for row, text in enumerate(texts):
        if _NUMBER.fullmatch(text):
            values[row] = float(text)
        elif text.lower() in _EMPTY:
            values[row] = np.nan
        else:
            raise InputError(f"line {lines[row]} has '{cells[row][:40]}' where a number should be.")
    return values
