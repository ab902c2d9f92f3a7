"""Painting a whole figure."""

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter

from bayesgui.gui.drawing.layout import SLANT, SMALL, SWATCH, Frame, Layout, slant_depth
from bayesgui.gui.drawing.marks import paint_mark, paint_swatch
from bayesgui.gui.drawing.text import elided, text_box, text_width, write
from bayesgui.gui.drawing.theme import Style


def paint_figure(painter: QPainter, layout: Layout, style: Style) -> None:
    """The axes go on top, since some viewers let an image bleed over its frame."""
    paint_marks(painter, layout, style)
    paint_backdrop(painter, layout, style)


def paint_marks(painter: QPainter, layout: Layout, style: Style) -> None:
    hints = QPainter.RenderHint
    painter.setRenderHints(
        hints.Antialiasing | hints.SmoothPixmapTransform | hints.LosslessImageRendering
    )
    for frame in layout.frames:
        painter.save()
        painter.setClipRect(
            frame.box.adjusted(0.5, 0.5, -0.5, -0.5), Qt.ClipOperation.IntersectClip
        )
        for mark in frame.plot.marks:
            paint_mark(painter, mark, frame, style)
        painter.restore()


def backdrop_key(layout: Layout) -> object:
    """Equal for layouts with the same backdrop."""
    frames = [
        (f.box, f.horizontal, f.vertical, f.gutter, f.plot.title, f.plot.remark)
        for f in layout.frames
    ]
    return frames, [(type(mark), mark.role, label, at) for mark, label, at in layout.legend]


def paint_backdrop(painter: QPainter, layout: Layout, style: Style) -> None:
    """The axes and the legend, which hold still during a drag."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    written: list[QRectF] = []
    for frame in layout.frames:
        _axes(painter, frame, style, written)
        _heading(painter, frame, style, _heading_room(frame, layout.frames))
    painter.setFont(style.font(SMALL))
    for mark, label, at in layout.legend:
        paint_swatch(painter, mark, at, style)
        painter.setPen(style.colour("ink"))
        left = at.x() + (SWATCH + 0.4) * style.em
        write(painter, label, text_box(label, left, at.y(), (0, 0.5), style, SMALL))


def paint_message(painter: QPainter, message: str, area: QRectF, style: Style) -> None:
    margin = max(area.width() / 2 - 17 * style.em, style.em)
    painter.setFont(style.font(1.15))
    painter.setPen(style.colour("ink"))
    flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
    painter.drawText(area.adjusted(margin, 0, -margin, 0), flags, message)


def _axes(painter: QPainter, frame: Frame, style: Style, written: list[QRectF]) -> None:
    """`written` gathers the labels along the bottom, so that neighbours' never touch."""
    box, em = frame.box, style.em
    left, bottom = box.left(), box.bottom()
    xs = [round(left + place * box.width() - 0.5) + 0.5 for place in frame.horizontal.places]
    ys = [round(bottom - place * box.height() - 0.5) + 0.5 for place in frame.vertical.places]
    painter.setPen(style.pen("faint"))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(box)
    painter.setPen(style.pen("muted"))
    painter.drawLines(
        [QLineF(x, bottom, x, bottom + 0.3 * em) for x in xs]
        + [QLineF(left, y, left - 0.3 * em, y) for y in ys]
    )
    painter.setFont(style.font(SMALL))
    margin = 0.45 * em + frame.gutter + em * bool(frame.vertical.title)
    for x, label in zip(xs, frame.horizontal.labels, strict=True):
        if frame.horizontal.slanted:
            name = elided(label, (x - left + margin) / SLANT, style, SMALL, keep_end=True)
            painter.save()
            painter.translate(x, bottom + 0.7 * em)
            painter.rotate(-45)
            write(painter, name, text_box(name, 0, 0, (1, 0.5), style, SMALL))
            painter.restore()
            continue
        place = text_box(label, x, bottom + 0.45 * em, (0.5, 1), style, SMALL)
        fits = left - margin < place.left() and place.right() < box.right() + 0.95 * em
        if fits and not any(map(place.intersects, written)):
            written.append(place.adjusted(-0.3 * em, 0, 0.3 * em, 0))
            write(painter, label, place)
    for y, label in zip(ys, frame.vertical.labels, strict=True):
        write(painter, label, text_box(label, left - 0.45 * em, y, (1, 0.5), style, SMALL))
    painter.setFont(style.font())
    painter.setPen(style.colour("ink"))
    # A title ends in its unit and power of ten, without which the ticks would be misread.
    if title := elided(frame.horizontal.title, box.width() + em, style, keep_end=True):
        top = bottom + (1.7 if xs else 0.35) * em + slant_depth(frame.horizontal, style)
        write(painter, title, text_box(title, box.center().x(), top, (0.5, 1), style))
    if title := elided(frame.vertical.title, box.height() + 2 * em, style, keep_end=True):
        painter.save()
        painter.translate(left - frame.gutter - 0.35 * em, box.center().y())
        painter.rotate(-90)
        write(painter, title, text_box(title, 0, 0, (0.5, 0), style))
        painter.restore()


def _heading_room(frame: Frame, frames: list[Frame]) -> float:
    """The only heading of the top row may run over its neighbours."""
    box = frame.box
    if not frame.plot.title or frame.plot.remark[0] or frame.plot.cell[0]:
        return box.width()
    row = [each for each in frames if each is not frame and not each.plot.cell[0]]
    if any(each.plot.title or each.plot.remark[0] for each in row):
        return box.width()
    return max(each.box.right() for each in (frame, *row)) - box.left()


def _heading(painter: QPainter, frame: Frame, style: Style, width: float) -> None:
    """Where room is short, the remark loses its first clause and then the title its end."""
    box, (remark, role) = frame.box, frame.plot.remark
    room, line = 0.95 * width, box.top() - 0.35 * style.em
    if remark:
        if text_width(frame.plot.title, style, bold=True) + text_width(remark, style, SMALL) > room:
            remark = remark.rpartition(", ")[2]
        room -= text_width(remark, style, SMALL)
        painter.setFont(style.font(SMALL))
        painter.setPen(style.colour(role))
        write(painter, remark, text_box(remark, box.right(), line, (1, 0), style, SMALL))
    if title := elided(frame.plot.title, room, style):
        painter.setFont(style.font(bold=True))
        painter.setPen(style.colour("ink"))
        write(painter, title, text_box(title, box.left(), line, (0, 0), style))
