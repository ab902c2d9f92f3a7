"""Colours and line styles. One role has one look everywhere, and never colour alone.

The hues are Okabe and Ito's, which stay distinct to colour-blind eyes.
"""

import threading
from dataclasses import dataclass
from functools import cache, lru_cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPen

from bayesgui.files.resources import RESOURCES

SOLID: tuple[float, ...] = ()
DASH, DOT, DASH_DOT, LONG_DASH = (3.2, 2.0), (1.0, 1.8), (5.0, 1.8, 1.0, 1.8), (7.0, 2.2)

# role: hue, dashes, weight
LOOKS = {
    "posterior": ("blue", SOLID, 2.0),
    "contour": ("deep", SOLID, 1.1),
    "interval": ("blue", SOLID, 3.0),
    "thin interval": ("blue", SOLID, 1.4),
    "hair interval": ("blue", SOLID, 0.35),
    "own": ("purple", SOLID, 1.0),
    "population": ("green", DASH_DOT, 1.2),
    "conditional": ("vermilion", DASH, 1.7),
    "conditional interval": ("vermilion", SOLID, 3.0),
    "slice": ("vermilion", DASH, 1.0),
    "prior": ("green", DASH_DOT, 1.8),
    "likelihood": ("purple", LONG_DASH, 1.8),
    "approximation": ("orange", DOT, 2.2),
    "truth": ("ink", DOT, 1.3),
    "data": ("ink", SOLID, 1.0),
    "crowd": ("faint", SOLID, 1.0),
    "unused": ("faint", SOLID, 1.0),
    "switched off": ("faint", SOLID, 2.0),
    "path": ("purple", SOLID, 1.8),
    "rejected": ("muted", SOLID, 1.0),
    "pinned": ("muted", LONG_DASH, 1.3),
    "guide": ("muted", SOLID, 1.0),
    "component": ("muted", DASH, 1.2),
    "mode": ("deep", SOLID, 1.2),
    "mean": ("deep", DASH, 1.2),
    "median": ("deep", DASH_DOT, 1.2),
    "series0": ("blue", SOLID, 2.0),
    "series1": ("vermilion", DASH, 2.0),
    "series2": ("green", DASH_DOT, 2.0),
    "series3": ("purple", LONG_DASH, 2.0),
    "series4": ("orange", DOT, 2.2),
    "series5": ("ink", (1.0, 3.5), 2.0),
    "profile": ("ink", LONG_DASH, 1.5),
    "chain": ("purple", SOLID, 1.0),
    "bar": ("muted", SOLID, 3.0),
}
LOOKS |= {f"thin {role}": (*look[:2], 1.3) for role, look in LOOKS.items() if "series" in role}


@dataclass(frozen=True)
class Theme:
    paper: str
    panel: str
    border: str
    ink: str
    muted: str
    faint: str
    blue: str
    deep: str
    vermilion: str
    green: str
    purple: str
    orange: str
    weight: float = 1.0


THEMES = {
    "light": Theme(
        paper="#ffffff", panel="#f5f6f8", border="#d8dce2", ink="#1b2129", muted="#626c79",
        faint="#b4bbc5", blue="#0072b2", deep="#0a4468", vermilion="#cf5400", green="#008a64",
        purple="#b0508a", orange="#d18f00",
    ),
    "dark": Theme(
        paper="#14181d", panel="#1d2229", border="#363d47", ink="#e8ebef", muted="#9ba5b2",
        faint="#56606c", blue="#56b4e9", deep="#c4e5f8", vermilion="#ff8a47", green="#2fc79b",
        purple="#e597c2", orange="#f0c93b",
    ),
    "high-contrast": Theme(
        paper="#ffffff", panel="#ffffff", border="#000000", ink="#000000", muted="#262626",
        faint="#8a8a8a", blue="#004f9e", deep="#001d3d", vermilion="#b33c00", green="#00664a",
        purple="#8c2a68", orange="#946200", weight=1.35,
    ),
}  # fmt: skip


@dataclass(frozen=True)
class Style:
    """A theme at a size. Everything in a figure is measured in `em`, the height of its type."""

    theme: Theme
    em: float = 13.0
    transparent: bool = False

    @property
    def hairline(self) -> float:
        return self.em / 13 * self.theme.weight

    def colour(self, role: str, opacity: float = 1.0) -> QColor:
        colour = QColor(getattr(self.theme, LOOKS[role][0] if role in LOOKS else role))
        colour.setAlphaF(opacity)
        return colour

    def pen(self, role: str, solid: bool = False) -> QPen:
        return _pen(self, role, solid)

    def font(self, size: float = 1.0, bold: bool = False) -> QFont:
        return font(round(self.em * size), bold)


@lru_cache(maxsize=256)
def _pen(style: Style, role: str, solid: bool) -> QPen:
    _, dashes, weight = LOOKS.get(role, ("", SOLID, 1.0))
    pen = QPen(style.colour(role), weight * style.hairline)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    pen.setJoinStyle(Qt.PenJoinStyle.BevelJoin)
    if dashes and not solid:
        pen.setDashPattern(dashes)
    return pen


def font(pixels: int, bold: bool = False) -> QFont:
    return _font(pixels, bold, threading.get_ident())


@lru_cache(maxsize=64)
def _font(pixels: int, bold: bool, _thread: int) -> QFont:
    """A QFont keeps the glyph engine of the thread that used it, so each thread has its own."""
    made = QFont(_family())
    made.setPixelSize(max(pixels, 1))
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    made.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return made


@cache
def _family() -> str:
    for file in (RESOURCES / "fonts").glob("*.otf"):
        QFontDatabase.addApplicationFont(str(file))
    return "Inter"
