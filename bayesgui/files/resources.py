"""The files that ship with the program."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel carries them inside the package; a checkout keeps them beside it.
RESOURCES = next(p for p in (_PACKAGE / "_resources", _PACKAGE.parent / "resources") if p.is_dir())
