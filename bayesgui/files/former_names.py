"""A saved project finds its columns, even if its unchanged file is now read with other names."""

from bayesgui.files.columns import guess_columns
from bayesgui.files.readers.encoding import CODE_PAGES
from bayesgui.model.data.table import Table
from bayesgui.model.sections import Data


def with_former_names(
    table: Table, saved: Data, just_x_and_y: bool
) -> tuple[Table, dict[str, str | int]]:
    """Formulas can use a saved name too, so it is added to the table."""
    known = {name.lower() for name in table.cells} | {""}
    lost = {
        role: name
        for role, name in (saved.columns | {"events": saved.events or ""}).items()
        if isinstance(name, str) and name.lower() not in known
    }
    if not lost:
        return table, saved.columns
    now = guess_columns(table, {}) if just_x_and_y else {}
    now |= {role: new for role, old in lost.items() for new in table if _same_bytes(old, new)}
    added = {name: table[str(now[role])] for role, name in lost.items() if role in now}
    columns = dict(saved.columns)
    if just_x_and_y:
        columns |= {role: "" for role in lost.keys() & columns.keys() if role not in now}
        columns.setdefault("x", "")
    return table | added, columns


def _same_bytes(old: str, new: str) -> bool:
    """Whether they are one header, read in Windows-1252 and in another code page."""
    return any(old.encode("cp1252", "replace") == new.encode(c, "replace") for c in CODE_PAGES)
