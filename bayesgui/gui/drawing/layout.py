"""Where each plot and legend entry goes. The legend stands above the plots, and hides nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from PySide6.QtCore import QPointF, QRectF

from bayesgui.figures.figure import Axis, Figure, Mark, Numbers, Plot
from bayesgui.gui.drawing.scale import LONGEST_LABEL, Ticks, fraction, slanted_ticks, ticks
from bayesgui.gui.drawing.text import elided, text_width
from bayesgui.gui.drawing.theme import Style
from bayesgui.model.formula.expression import Array

SMALL = 0.92  # the size of tick labels and the legend, in ems
SWATCH = 1.7
SLANT = 0.5**0.5  # the sine and cosine of a slanted label's angle
_LABEL_SHARE = 0.35  # of a plot's width or height, that names along its side may take
_LETTER, _SIDE = 0.5, 6  # in ems: a typical letter, and what stands beside a plot
_LEAST_FOR_SLANT = 28  # ems of width


@dataclass(frozen=True)
class Frame:
    """A plot in its place."""

    plot: Plot
    box: QRectF
    horizontal: Ticks
    vertical: Ticks
    gutter: float  # for the vertical tick labels

    def pixels(self, x: Numbers | float, y: Numbers | float) -> tuple[Array, Array]:
        along, up = fraction(self.plot.x, x), fraction(self.plot.y, y)
        if self.plot.turned:
            along, up = up, along
        box = self.box
        return box.left() + along * box.width(), box.bottom() - up * box.height()


@dataclass(frozen=True)
class Layout:
    frames: list[Frame]
    legend: list[tuple[Mark, str, QPointF]]


def axes_of(plot: Plot) -> tuple[Axis, Axis]:
    """The horizontal axis and the vertical."""
    return (plot.y, plot.x) if plot.turned else (plot.x, plot.y)


def lay_out(figure: Figure, area: QRectF, style: Style) -> Layout:
    em = style.em
    if figure.caption and figure.plots:
        first = min(figure.plots, key=lambda plot: plot.cell)
        titled = replace(first, title=": ".join(filter(None, (first.title, figure.caption))))
        figure = replace(figure, plots=[titled if p is first else p for p in figure.plots])
    area = area.adjusted(0.4 * em, 0.4 * em, -0.5 * em, -0.2 * em)
    legend, height = _legend(figure, area, style)
    area.setTop(area.top() + height)
    rows, columns = len(figure.rows), len(figure.columns)
    gap = (0.25 if figure.tight else 0.7) * em
    top, bottom = [gap] * rows, [0.0] * rows
    slanted: dict[tuple[int, ...], Ticks] = {}
    for plot in figure.plots:
        row, _, spans, _ = plot.cell
        axis = axes_of(plot)[0]
        length = int(_width(figure, plot, area) / em - _SIDE)
        longest = _letters(area.height() / em)
        if length >= _LEAST_FOR_SLANT and (made := slanted_ticks(axis, length, longest)):
            slanted[plot.cell] = made
        top[row] = max(top[row], 1.9 * em * bool(plot.title))
        need = em * (1.55 * axis.ticks + 1.45 * bool(axis.title))
        need += slant_depth(slanted[plot.cell], style) if plot.cell in slanted else 0
        bottom[row + spans - 1] = max(bottom[row + spans - 1], need)
    bands = _divide(area.top(), area.height(), figure.rows, top, bottom)
    left, gutters, placed = [0.0] * columns, [0.0] * columns, []
    for plot in figure.plots:
        row, column, spans, _ = plot.cell
        upper, lower = bands[row][0], bands[row + spans - 1][1]
        axis = axes_of(plot)[1]
        longest = _letters(_width(figure, plot, area) / em)
        vertical = _titled_ticks(axis, lower - upper, True, style, longest)
        # Room for four figures at least, so that the plots hold still as the labels change.
        figures = max([4.0, *(len(label) - 0.5 * ("." in label) for label in vertical.labels)])
        width = 0.58 * figures * em
        if axis.labels:
            width = max((text_width(label, style, SMALL) for label in vertical.labels), default=0)
        gutters[column] = max(gutters[column], (width + 0.4 * em) * axis.ticks)
        left[column] = max(left[column], gutters[column] + 1.5 * em * bool(axis.title))
        placed.append((plot, upper, lower, vertical))
    strips = _divide(area.left(), area.width(), figure.columns, left, [gap] * columns)
    frames = []
    for plot, upper, lower, vertical in placed:
        _, column, _, spans = plot.cell
        box = QRectF(
            QPointF(strips[column][0], upper), QPointF(strips[column + spans - 1][1], lower)
        )
        if plot.square:
            side = min(box.width(), box.height())
            box = QRectF(box.left() + (box.width() - side) // 2, box.top(), side, side)
        horizontal = _titled_ticks(axes_of(plot)[0], box.width(), False, style)
        horizontal = slanted.get(plot.cell, horizontal)
        gutter = gutters[column] * bool(vertical.labels)
        frames.append(Frame(plot, box, horizontal, vertical, gutter))
    return Layout(frames, legend)


def slant_depth(made: Ticks, style: Style) -> float:
    """How much further down than level labels these reach."""
    return (
        SLANT * max(text_width(each, style, SMALL) for each in made.labels) if made.slanted else 0
    )


def _width(figure: Figure, plot: Plot, area: QRectF) -> float:
    """With its axes."""
    _, column, _, spans = plot.cell
    return area.width() * sum(figure.columns[column : column + spans]) / sum(figure.columns)


def _letters(ems: float) -> int:
    return max(LONGEST_LABEL, int(_LABEL_SHARE * ems / _LETTER))


def _titled_ticks(
    axis: Axis, length: float, upright: bool, style: Style, longest: int = LONGEST_LABEL
) -> Ticks:
    made = ticks(axis, int(length / style.em), upright, longest)
    if axis.title and axis.brief and text_width(made.title, style) > length:
        return ticks(replace(axis, title=axis.brief), int(length / style.em), upright, longest)
    return made


def _divide(
    start: float, length: float, shares: Sequence[float], before: list[float], after: list[float]
) -> list[tuple[float, float]]:
    free = max(length - sum(before) - sum(after), 4.0 * len(shares))
    sizes = [free * share / sum(shares) for share in shares]
    parts = [part for trio in zip(before, sizes, after, strict=True) for part in trio]
    edges = [round(edge) + 0.5 for edge in accumulate(parts, initial=start)]
    return list(zip(edges[1::3], edges[2::3], strict=True))


def _legend(
    figure: Figure, area: QRectF, style: Style
) -> tuple[list[tuple[Mark, str, QPointF]], float]:
    named: dict[str, Mark] = {}
    for mark in (mark for plot in figure.plots for mark in plot.marks if mark.label):
        named.setdefault(mark.label, mark)
    em, entries = style.em, []
    indent = 0.6 * em
    x, line = indent, 0
    for label, mark in named.items():
        text = elided(label, area.width() - (SWATCH + 1.2) * em, style, SMALL)
        width = (SWATCH + 0.4) * em + text_width(text, style, SMALL)
        if x > indent and x + width > area.width():
            x, line = indent, line + 1
        entries.append((mark, text, QPointF(area.left() + x, area.top() + (0.7 + 1.4 * line) * em)))
        x += width + 1.1 * em
    return entries, 1.4 * em * (line + 1) * bool(entries)
