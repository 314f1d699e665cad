"""The search window as each view scores it, and the features that the selectors have chosen."""

import cv2
import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QPainter, QPaintEvent, QPen
from qtpy.QtWidgets import QWidget

from cotrack.tracker.insight import Insight
from cotrack.views.view import Map
from cotrack_gui.common.theme import BACKGROUND, TEXT
from cotrack_gui.picture.painting import to_qimage

_GAP = 8


class Inspector(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.insight: Insight | None = None
        self.setMinimumSize(330, 300)
        self.setToolTip("Bright places score high. Each map has its own scale. Stronger features are drawn brighter.")

    def present(self, insight: Insight | None) -> None:
        self.insight = insight
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKGROUND)
            painter.setPen(TEXT)
            if self.insight is None:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Track a target to see its views.")
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            tiles = []
            for view in self.insight.views:
                tiles += [(f"{view.name} features", view, True)] if view.features is not None else []
                tiles.append((view.name, view, False))
            line = painter.fontMetrics().height() + 4
            side, columns = max(
                (
                    min((self.width() - _GAP) / count, (self.height() - _GAP) / -(-len(tiles) // count) - line) - _GAP,
                    count,
                )
                for count in range(2, 6)
            )
            for index, (title, view, features) in enumerate(tiles):
                x, y = _GAP + index % columns * (side + _GAP), _GAP + index // columns * (side + line + _GAP)
                painter.setPen(TEXT)
                painter.drawText(
                    QPointF(x, y + line - 6),
                    painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, int(side)),
                )
                (_draw_features if features else _draw_scores)(
                    painter, QRectF(x, y + line, side, side), self.insight, view
                )


def _draw_scores(painter: QPainter, area: QRectF, insight: Insight, view: Map) -> None:
    layout, scale = insight.layout, area.width() / insight.layout.side
    heat = cv2.applyColorMap(
        cv2.normalize(view.scores, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U), cv2.COLORMAP_INFERNO
    )
    corner = ((layout.side - layout.grid) / 2 - 0.5) * scale
    painter.drawImage(area, to_qimage(insight.window))
    painter.setOpacity(0.85)
    painter.drawImage(
        QRectF(area.x() + corner, area.y() + corner, layout.grid * scale, layout.grid * scale), to_qimage(heat)
    )
    painter.setOpacity(1)


def _draw_features(painter: QPainter, area: QRectF, insight: Insight, view: Map) -> None:
    assert view.features is not None and view.says is not None
    layout = insight.layout
    reach = max(layout.target_w, layout.target_h) + 2
    scale = area.width() / reach
    painter.drawImage(
        area, to_qimage(insight.window), QRectF(layout.side - reach, layout.side - reach, 2 * reach, 2 * reach)
    )
    corner = area.center() - QPointF(layout.target_w, layout.target_h) * scale / 2
    for (left, top, right, bottom), say in zip(
        view.features.tolist(), view.says / (view.says.max() + 1e-9), strict=True
    ):
        painter.setPen(QPen(QColor(0, 255, 255, int(30 + 225 * say**2)), 1))
        painter.drawRect(QRectF(corner + QPointF(left, top) * scale, corner + QPointF(right, bottom) * scale))
