"""Tables of numbers in text, as people save them. What could be read two ways is refused."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from unicodedata import normalize

import numpy as np

from bayesgui.files.columns import header_role
from bayesgui.files.readers.contents import Contents, File, check_size
from bayesgui.files.readers.encoding import decode
from bayesgui.files.readers.layout import Layout, find_layout
from bayesgui.files.readers.numerals import LIMIT_SIGNS, decimal_mark, is_number, side_of, value
from bayesgui.files.readers.separators import NAMES, Separator, find_separator, is_comment, split
from bayesgui.files.readers.time_columns import TimeColumn, find_time_columns
from bayesgui.model.data.labels import Labels
from bayesgui.model.data.table import MAX_POINTS, Table, sides_name
from bayesgui.model.errors import InputError
from bayesgui.model.formula.expression import Array

SUFFIXES: tuple[str, ...] = (".csv", ".dat", ".tsv", ".txt")
SAMPLE = 1000  # lines that settle the layout
BLOCK = 2**18  # characters given to numpy at a time
MAX_LINE = 100_000
# The numbers, the cells of some columns of text, and which numbers are limits, if any are.
Block = tuple[Array, dict[int, np.ndarray], Array | None]
_LIMIT = re.compile(r'([<>≤≥＜＞])(?<![^\s,;|"].)(=?) *(?=[-+]?[.,]?[0-9])')
_SIGNS = {"<=": "≤", ">=": "≥", "＜": "<", "＞": ">"}
# A dash that begins a number or its exponent. One on its own marks a missing value.
_DASH = re.compile(r'[‐‑‒–—－](?=\.?\d)(?:(?<![^\s,;|"].)|(?<=[\d.][eE].))')
# A number in the full-width characters of a Japanese keyboard.
_WIDE = re.compile(r'[０-９](?<![^-\s,;|"].)[０-９．：／]*(?![^\s,;|"])')


def recognises(file: File) -> bool:
    return True


def read(file: File) -> Contents:
    return read_table(decode(file.raw), as_text=file.labels)


def read_table(text: str, separator: Separator = "", as_text: tuple[str, ...] = ()) -> Contents:
    """The separator is worked out, unless one is given."""
    text = _tidy(text)
    check_size(text.count("\n") - SAMPLE, 1)
    head = _head(text)
    layout = find_layout(head, find_separator(head) if separator == "" else separator, as_text)
    body = _without_footer(text[sum(len(line) + 1 for line in head[: layout.start]) :], layout)
    check_size(rows := body.count("\n") + 1, len(layout.numeric))
    mark = decimal_mark(_evidence(body, layout), layout.separator)
    blocks, sides, line = [], [], layout.start + 1
    undeclared = {
        k: cells for k, cells in layout.left_out.items() if layout.names[k] not in as_text
    }
    clocks = find_time_columns(undeclared, layout.names)
    timed = [k for clock in clocks for k in clock.places]
    # A date can name a group. Rows beyond the limit are events, which have no groups.
    words = {
        k: list[str]()
        for k, cells in layout.left_out.items()
        if (k not in timed or ":" not in cells[0]) and rows <= MAX_POINTS
    }
    kept = sorted({*timed, *words})
    for block in _blocks(body):
        quick = _by_numpy(block, layout, mark, kept)
        numbers, texts, limits = quick or _by_cell(block, layout, mark, kept, line)
        blocks.append(numbers)
        sides.append(np.broadcast_to(np.int8(0), numbers.shape) if limits is None else limits)
        for clock in clocks:
            clock.add(texts)
        for k, cells in words.items():
            cells += texts[k].tolist()
        line += block.count("\n") + 1
    columns = zip(layout.numeric, np.concatenate(blocks).T, strict=True)
    table = Table({layout.names[k]: cells for k, cells in columns if not np.isnan(cells).all()})
    if table and "y" not in map(header_role, table):
        # Or the positions would be taken for the data.
        for name in (
            layout.names[k] for k in layout.numeric if header_role(layout.names[k]) == "y"
        ):
            raise InputError(f"the column '{name}' is empty.")
    labels = {k: Labels.of_text(cells) for k, cells in words.items() if table}
    contents = _with_times(table, labels, clocks, layout, _facts(layout, mark))
    if not any(sign in body for sign in LIMIT_SIGNS):
        return contents
    marked = zip(layout.numeric, np.concatenate(sides).T, strict=True)
    extra = {sides_name(layout.names[k]): each for k, each in marked if each.any()}
    return replace(contents, table=contents.table | extra)


def _with_times(
    table: Table,
    labels: dict[int, Labels],
    clocks: list[TimeColumn],
    layout: Layout,
    facts: dict[str, str],
) -> Contents:
    columns, unread = dict(table.cells), ""
    places = {name: k for k, name in enumerate(layout.names) if name in columns}
    left_out = {k: layout.names[k] for k in layout.left_out}
    for clock in clocks:
        try:
            name, values = clock.read()
        except InputError as error:
            unread = unread or f"in the column '{clock.header}', {error.reason}."
            left_out[clock.places[0]] += f" ({error.reason})"
            continue
        if np.nanmin(values) < np.nanmax(values):
            while name in columns:
                name = f"clock {name}"
            columns[name], places[name] = values, clock.places[0]
            left_out = {k: header for k, header in left_out.items() if k not in clock.places}
    times = tuple(name for name in columns if name not in table.cells)
    for k, cells in labels.items():
        if (name := layout.names[k]) not in columns:
            columns[name], places[name] = cells, k
            left_out = {j: header for j, header in left_out.items() if (j, header) != (k, name)}
    facts |= {"left out": ", ".join(left_out.values())} if left_out else {}
    whole = Table({name: columns[name] for name in sorted(columns, key=places.__getitem__)})
    return Contents(whole, facts, times=times, unread_times=unread)


def _tidy(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = re.sub("[\xa0\u202f\u2009](?<=[0-9].)(?=[0-9]{3}(?![0-9]))", "'", text)
        for odd, plain in zip("−\xa0\u202f\u2009\ufeff\u200b", [*"-   ", "", ""], strict=True):
            text = text.replace(odd, plain)
        text = _WIDE.sub(lambda cell: normalize("NFKC", cell[0]), _DASH.sub("-", text))
    if any(sign in text for sign in f"{LIMIT_SIGNS}＜＞"):
        text = _LIMIT.sub(lambda sign: _SIGNS.get(sign[1] + sign[2], sign[1]), text)
    if '"' in text:  # a quoted cell can run over several lines
        wrapped = r'"(?<![^,;\t\n]")[^"\n]*+\n[^"]{0,200}+"(?![^,;\t\n])'
        text = re.sub(wrapped, lambda cell: cell[0].replace("\n", " "), text)
    return text.rstrip("\n\x1a")


def _blocks(text: str) -> Iterator[str]:
    start = 0
    while (end := text.find("\n", start + BLOCK)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def _lines(text: str) -> Iterator[str]:
    return chain.from_iterable(block.split("\n") for block in _blocks(text))


def _head(text: str) -> list[str]:
    head: list[str] = []
    rows = size = 0
    for line in islice(_lines(text), 100 * SAMPLE):
        if len(line) > MAX_LINE:
            raise InputError(f"line {len(head) + 1} is over {MAX_LINE:,} characters long.")
        head.append(line)
        if line.strip() and not is_comment(line):
            rows, size = rows + 1, size + len(line)
        if rows >= SAMPLE or size > BLOCK:
            break
    return head


def _without_footer(body: str, layout: Layout) -> str:
    """Closing words are dropped. Under a single column they could be a faulty value."""
    end = len(body)
    for _ in range(20 if len(layout.numeric) > 1 else 0):
        start = body.rfind("\n", 0, end)
        cells = split(body[start + 1 : end], layout.separator)
        if start < 0 or any(re.match(r"\W*\d", cell) for cell in cells):
            break
        end = start
    return body[:end]


def _evidence(body: str, layout: Layout) -> list[list[str]]:
    """Numbers by column: the first ones, and the first with each mark, however far down."""
    lines = _head(body)
    for mark in ".,":
        sign = '"' if mark == layout.separator else mark
        blocks = (block.split("\n") for block in _blocks(body) if sign in block)
        marked = (line for line in chain.from_iterable(blocks) if sign in line)
        lines += islice(marked, min(SAMPLE, 20 * SAMPLE // len(layout.names)))
    rows = [split(line, layout.separator) for line in dict.fromkeys(lines) if not is_comment(line)]
    return [
        [r[k].lstrip(LIMIT_SIGNS) for r in rows if k < len(r) and is_number(r[k])]
        for k in layout.numeric
    ]


def _by_numpy(block: str, layout: Layout, mark: str, kept: list[int]) -> Block | None:
    """The quick way, for a block of full rows of plain numbers."""
    if not block or block.isspace() or any(sign in block for sign in ("#", "%", "!", "//")):
        return None
    if mark == ",":
        if "." in block or layout.separator == ",":
            return None
        block = block.replace(",", ".")
    wanted = dict.fromkeys(layout.numeric, "f8") | dict.fromkeys(kept, "O")
    kinds = [(f"f{k}", wanted.get(k, "U1")) for k in range(len(layout.names))]
    lines = block.split("\n")
    with suppress(ValueError):
        rows = np.loadtxt(lines, kinds, None, layout.separator, ndmin=1, quotechar='"')
        # An open quote would swallow the lines after it.
        if '"' not in block or rows.size == len(lines):
            numbers = np.column_stack([rows[f"f{k}"] for k in layout.numeric])
            texts = {k: rows[f"f{k}"] for k in kept}
            if mark == ",":  # text gets its commas back
                texts = {k: np.array([c.replace(".", ",") for c in texts[k]], object) for k in kept}
            return numbers, texts, None
    return None


def _by_cell(block: str, layout: Layout, mark: str, kept: list[int], first_line: int) -> Block:
    width, values, sides = len(layout.names), [], []
    has_limits = any(sign in block for sign in LIMIT_SIGNS)
    texts: dict[int, list[str]] = {k: [] for k in kept}
    for number, line in enumerate(block.split("\n"), first_line):
        if is_comment(line) or not any(cells := split(line, layout.separator)):
            continue
        # With spaces between columns, nothing says which cell of a short row is missing.
        if any(cells[width:]) or (layout.separator is None and len(cells) <= layout.numeric[-1]):
            count = f"{len(cells)} cell{'s' * (len(cells) > 1)}"
            raise InputError(f"line {number} has {count}, where the table has {width}.")
        cells += [""] * (width - len(cells))
        values += [value(cells[k], mark, number) for k in layout.numeric]
        sides += [side_of(cells[k]) for k in layout.numeric] if has_limits else []
        for k in kept:  # words on a row with no numbers are a remark
            texts[k].append(cells[k] if sum(map(bool, cells)) > 1 else "")
    numbers = np.reshape(np.array(values, dtype=float), (-1, len(layout.numeric)))
    limits = np.reshape(np.array(sides, dtype=float), numbers.shape) if has_limits else None
    return numbers, {k: np.array(texts[k], object) for k in kept}, limits


def _facts(layout: Layout, mark: str) -> dict[str, str]:
    return {
        "format": "text table",
        "separator": NAMES[layout.separator],
        "decimal mark": "point" if mark == "." else "comma",
        "header": "none" if layout.header is None else f"line {layout.header + 1}",
        "data from": f"line {layout.start + 1}",
    }
