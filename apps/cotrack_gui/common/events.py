"""Input events, typed for every Qt binding."""

from typing import Any, cast

from qtpy.QtCore import QPointF
from qtpy.QtGui import QMouseEvent, QWheelEvent


def get_position(event: QMouseEvent | QWheelEvent) -> QPointF:
    """Return the position in the widget. qtpy adds `position` to Qt 5's mouse events, but the stubs lack it."""
    return QPointF(cast(Any, event).position())
