"""What a view wants drawn, as plain data. A mark's `role` picks its look from the theme."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from bayesgui.inference.summaries.distribution import Span
from bayesgui.model.formula.expression import Array
from bayesgui.model.project import Project
from bayesgui.report.sheet import Sheet

Numbers = NDArray[Any] | Sequence[float]
Symbol = Literal[
    "dot",
    "small",
    "ring",
    "cross",
    "plus",
    "diamond",
    "square",
    "down",
    "up",
    "left",
    "right",
    "tick",
]


@dataclass(frozen=True)
class Curve:
    """NaN breaks the line."""

    x: Numbers
    y: Numbers
    role: str
    label: str = ""


@dataclass(frozen=True)
class Area:
    """NaN in x breaks it."""

    x: Numbers
    low: Numbers | float
    high: Numbers
    role: str
    label: str = ""
    opacity: float = 0.22


@dataclass(frozen=True)
class Points:
    x: Numbers
    y: Numbers
    role: str
    label: str = ""
    symbol: Symbol = "dot"


@dataclass(frozen=True)
class Rule:
    """A line right across the plot, at `x` or at `y`."""

    role: str
    label: str = ""
    x: float | None = None
    y: float | None = None


@dataclass(frozen=True)
class Image:
    """Values from 0 to 1, indexed [y, x], that fill the plot."""

    values: Array
    role: str = "posterior"
    label: str = ""


@dataclass(frozen=True)
class Text:
    """`anchor` is the point of the text, in fractions from its lower left, that lies at x, y."""

    x: float
    y: float
    text: str
    role: str
    anchor: tuple[float, float] = (0.5, 0.5)
    boxed: bool = False
    bold: bool = False
    along: bool = False  # turns with the plot
    share: float = 1.0  # it shrinks to fit this much of the plot's width
    label: str = ""


Mark = Curve | Area | Points | Rule | Image | Text
Move = Callable[[Project, float, float], Project]


@dataclass(frozen=True)
class Handle:
    """Something to drag: a point, or a line if it has only x or only y. Never exported."""

    tip: str
    move: Move
    role: str
    x: float | None = None
    y: float | None = None


@dataclass(frozen=True)
class Axis:
    """Axes with the same `key` zoom together. One with no key does not zoom."""

    title: str
    range: Span
    key: str = ""
    log: bool = False
    ticks: bool = True
    whole: bool = False
    brief: str = ""  # stands in for a title that does not fit
    labels: tuple[str, ...] = ()  # in place of the numbers 1, 2, 3…

    def __post_init__(self) -> None:
        object.__setattr__(self, "range", drawable(self.range))

    def label_at(self, value: float) -> str:
        """The nearest."""
        return self.labels[min(max(round(value), 1), len(self.labels)) - 1]


def drawable(span: Span) -> Span:
    """Finite, and wide enough to have ticks."""
    low, high = (float(min(max(end, -1e300), 1e300)) for end in span)
    if high - low > max(1e-14 * abs(low), 1e-300):
        return low, high
    middle = low if math.isfinite(low) and abs(low) > 1e-290 else 0
    return middle - (abs(middle) or 1) / 2, middle + (abs(middle) or 1) / 2


@dataclass(frozen=True)
class Plot:
    """`cell` is row, column, and how many of each it spans. `turned` draws x upward."""

    name: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    cell: tuple[int, int, int, int] = (0, 0, 1, 1)
    title: str = ""
    # A few words opposite the title, and their role.
    remark: tuple[str, str] = ("", "muted")
    turned: bool = False
    handles: Sequence[Handle] = ()
    # What a drag from one x to another does, where it should select rather than pan.
    select: Move | None = None
    # The same, for the right button.
    mask: Move | None = None
    square: bool = False
    # What a click at x, y does.
    click: Move | None = None
    readout: Callable[[float, float], str] | None = None


@dataclass(frozen=True)
class Figure:
    """`rows` and `columns` are relative sizes. `progress` is below 1 while more is to come."""

    plots: Sequence[Plot] = ()
    rows: Sequence[float] = (1,)
    columns: Sequence[float] = (1,)
    note: str = ""
    # What the mouse can do here. It is shown on screen only.
    hint: str = ""
    # Stands over the first plot. Unlike the note, it is part of every export.
    caption: str = ""
    table: Sheet | None = None
    progress: float = 1.0
    tight: bool = False
    # In place of the plots.
    message: str = ""
    # Playing can add nothing more.
    ended: bool = False
    # Values that a lesson's text can quote, by name.
    facts: Mapping[str, str] = field(default_factory=dict)


def series(index: int) -> str:
    """The role of one of several like curves."""
    return f"series{index % 6}"
