"""The plots on screen: a pyqtgraph scene, with a view box over each plot for the mouse."""

import math
from dataclasses import replace
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QFrame

from bayesgui.figures.figure import Axis, Figure, Handle
from bayesgui.gui.drawing.layout import Frame, Layout, axes_of, lay_out
from bayesgui.gui.drawing.paint import backdrop_key, paint_backdrop, paint_marks, paint_message
from bayesgui.gui.drawing.scale import fraction, value_at
from bayesgui.gui.drawing.theme import Style
from bayesgui.gui.guard import guarded
from bayesgui.gui.session.document import Document
from bayesgui.report.numbers import last_place, rounded


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    hovered = Signal(str)

    def __init__(self, document: Document, style: Style) -> None:
        self.figure, self.look, self._ready = Figure(), style, False
        super().__init__(background=None)
        self.document = document
        self.boxes: list[PlotBox] = []
        self._picture = _Picture(style)
        self.addItem(self._picture)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAcceptDrops(False)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        # It paints every pixel itself, so Qt need not paint what lies behind it.
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Plots")
        self.setMinimumSize(260, 220)
        self.scene().sigMouseMoved.connect(self._hover)
        self._ready = True

    def show_figure(self, figure: Figure) -> None:
        if [plot.name for plot in figure.plots] != [plot.name for plot in self.figure.plots]:
            self.hovered.emit("")
        self.figure = figure
        area = QRectF(self.viewport().rect())
        layout = lay_out(figure, area, self.look)
        self._picture.set(layout, area, figure.message, self.look)
        # Boxes are kept for reuse, so that the worker's garbage collector never meets one.
        while len(self.boxes) < len(layout.frames):
            self.boxes.append(PlotBox(self.document))
            self.addItem(self.boxes[-1])
        for index, box in enumerate(self.boxes):
            box.setVisible(index < len(layout.frames))
            if index < len(layout.frames):
                box.follow(layout.frames[index], self.look)

    def box(self, name: str) -> "PlotBox":
        return next(box for box in self.boxes if box.isVisible() and box.frame.plot.name == name)

    def set_look(self, style: Style) -> None:
        self.look = style
        self.show_figure(self.figure)

    def set_stale(self, stale: bool) -> None:
        if stale != self._picture.stale:
            self._picture.stale = stale
            self._picture.update()

    @guarded
    def resizeEvent(self, event: object) -> None:
        super().resizeEvent(event)
        if self._ready and not self.closed:
            self.show_figure(self.figure)

    @guarded
    def leaveEvent(self, event: object) -> None:
        super().leaveEvent(event)
        self.hovered.emit("")

    def _hover(self, position: QPointF) -> None:
        boxes = (box for box in self.boxes if box.isVisible() and box.frame.box.contains(position))
        self.hovered.emit(next((box.readout(position) for box in boxes), ""))


def _value_text(axis: Axis, value: float) -> str:
    if axis.labels:
        return axis.label_at(value)
    return rounded(value, last_place(value if axis.log else axis.range[1] - axis.range[0], 3))


class _Picture(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self, style: Style) -> None:
        super().__init__()
        self._layout, self._area, self._message, self._style = Layout([], []), QRectF(), "", style
        self.stale = False
        self._backdrop = QPixmap()
        self._key: object = None
        self.setZValue(-1000)

    def set(self, layout: Layout, area: QRectF, message: str, style: Style) -> None:
        self.prepareGeometryChange()
        self._layout, self._area, self._message, self._style = layout, area, message, style
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    @guarded
    def paint(self, painter: QPainter, *_: object) -> None:
        ratio = painter.device().devicePixelRatio()
        if (key := (backdrop_key(self._layout), self._area, self._style, ratio)) != self._key:
            self._key, self._backdrop = key, QPixmap((self._area.size() * ratio).toSize())
            self._backdrop.setDevicePixelRatio(ratio)
            self._backdrop.fill(self._style.colour("paper"))
            with QPainter(self._backdrop) as behind:
                paint_backdrop(behind, self._layout, self._style)
        painter.drawPixmap(0, 0, self._backdrop)
        paint_marks(painter, self._layout, self._style)
        if self._message:
            paint_message(painter, self._message, self._area, self._style)
        if self.stale:
            painter.fillRect(self._area, self._style.colour("paper", 0.62))


class PlotBox(pg.ViewBox):  # type: ignore[misc]
    """Zooms, pans and drags for one plot. It runs from 0 to 1, whatever the data's scale."""

    frame: Frame

    def __init__(self, document: Document) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self._document = document
        self._grips: dict[tuple[bool, bool], list[Any]] = {}
        self._holds: dict[Any, Handle] = {}
        self._following = False
        self.setRange(QRectF(0, 0, 1, 1), padding=0)
        self.sigRangeChangedManually.connect(self._zoomed)

    def follow(self, frame: Frame, style: Style) -> None:
        self.frame, self._following = frame, True
        if self.geometry() != frame.box:
            self.setGeometry(frame.box)
        self.state["mouseEnabled"] = [bool(axis.key) for axis in axes_of(frame.plot)]
        self._holds = {}
        for handle in frame.plot.handles:
            self._place(handle, style)
        for grip in (grip for grips in self._grips.values() for grip in grips):
            grip.setVisible(grip in self._holds)
        self._following = False

    def point_at(self, position: QPointF) -> tuple[float, float]:
        """The plot's x and y at a place in the scene."""
        box = self.frame.box
        return self._values(
            (position.x() - box.left()) / box.width(), (box.bottom() - position.y()) / box.height()
        )

    def readout(self, position: QPointF) -> str:
        plot, point = self.frame.plot, self.point_at(position)
        parts = [
            f"{axis.brief or axis.title or axis.key.removeprefix('data ') or 'value'} = "
            + _value_text(axis, value)
            for axis, value in zip((plot.x, plot.y), point, strict=True)
            if axis.ticks or axis.key
        ]
        return "     ".join([*parts, plot.readout(*point) if plot.readout else ""]).strip()

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        event.accept()
        plot, project = self.frame.plot, self._document.project
        if plot.click:
            self._document.edit(plot.click(project, *self.point_at(event.scenePos())))
        elif event.double():
            self._document.edit(project.with_view(only="" if project.view.only else plot.name))

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        plot = self.frame.plot
        select = {
            Qt.MouseButton.LeftButton: plot.select,
            Qt.MouseButton.RightButton: plot.mask,
        }.get(event.button())
        if select is None:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        start, now = event.buttonDownPos(), event.pos()
        self.updateScaleBox(QPointF(start.x(), 0), QPointF(now.x(), self.height()))
        if event.isFinish():
            self.rbScaleBox.hide()
            first, last = (
                self.point_at(p)[0] for p in (event.buttonDownScenePos(), event.scenePos())
            )
            self._document.attempt(
                lambda project: select(project, min(first, last), max(first, last))
            )

    def _values(self, along: float, up: float) -> tuple[float, float]:
        plot = self.frame.plot
        along, up = (up, along) if plot.turned else (along, up)
        return value_at(plot.x, along), value_at(plot.y, up)

    def _place(self, handle: Handle, style: Style) -> None:
        plot = self.frame.plot
        places = [
            math.nan if value is None else float(fraction(axis, value))
            for axis, value in ((plot.x, handle.x), (plot.y, handle.y))
        ][:: -1 if plot.turned else 1]
        kind = not math.isnan(places[0]), not math.isnan(places[1])
        grips = self._grips.setdefault(kind, [])
        grip = next((each for each in grips if each not in self._holds), None)
        if grip is None:
            grips.append(grip := self._new_grip(kind))
        self._holds[grip] = handle
        if getattr(grip, "look", None) != (look := (style, handle.role, handle.tip)):
            grip.look, colour = look, style.colour(handle.role)
            grip.setPen(
                pg.mkPen(colour, width=1.5) if all(kind) else pg.mkPen((0, 0, 0, 0), width=5)
            )
            grip.setHoverPen(pg.mkPen(colour, width=3))
            grip.setToolTip(handle.tip)
        if not grip.moving:
            grip.setPos(QPointF(*(0.5 if math.isnan(place) else place for place in places)))

    def _new_grip(self, kind: tuple[bool, bool]) -> Any:
        if all(kind):
            grip = pg.TargetItem(size=19, symbol="o", brush=(0, 0, 0, 0), hoverBrush=(0, 0, 0, 0))
            grip.setCursor(Qt.CursorShape.SizeAllCursor)
            grip.setZValue(len(self._holds) + 10)
        else:
            grip = pg.InfiniteLine(angle=90 if kind[0] else 0, movable=True)
            grip.setCursor(
                Qt.CursorShape.SizeHorCursor if kind[0] else Qt.CursorShape.SizeVerCursor
            )
        grip.sigPositionChanged.connect(self._dragged)
        grip.sigPositionChangeFinished.connect(self._document.release)
        self.addItem(grip, ignoreBounds=True)
        return grip

    def _dragged(self, grip: Any) -> None:
        if not self._following and (handle := self._holds.get(grip)):
            x, y = self._values(
                *(min(max(each, 0), 1) for each in (grip.pos().x(), grip.pos().y()))
            )
            self._document.hold()
            self._document.attempt(lambda project: handle.move(project, x, y), handle.tip)

    def _zoomed(self) -> None:
        ranges = dict(self._document.project.view.ranges)
        for axis, places in zip(axes_of(self.frame.plot), self.viewRange(), strict=True):
            # The project may be a step ahead of the picture.
            latest = replace(axis, range=ranges.get(axis.key, axis.range))
            low, high = (value_at(latest, place) for place in places)
            if axis.key and 1e-13 * abs(low) < high - low < 1e300:
                ranges[axis.key] = low, high
        self.setRange(QRectF(0, 0, 1, 1), padding=0)
        self._document.edit(self._document.project.with_view(ranges=ranges))
