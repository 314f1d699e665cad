"""The small dialogs of measuring. Each returns None if it is cancelled."""

from qtpy.QtCore import QLocale
from qtpy.QtGui import QValidator
from qtpy.QtWidgets import QComboBox, QDoubleSpinBox, QInputDialog, QWidget

from cotrack.formats.text import format_number
from cotrack_gui.common.messages import form

_UNITS = "m", "cm", "mm", "µm", "km", "in", "ft", "yd"


class NumberBox(QDoubleSpinBox):
    """It takes a decimal comma or a point in any country, and shows no trailing zeros."""

    def __init__(self, value: float, most: float = 1e7) -> None:
        super().__init__()
        self.setDecimals(6)
        self.setRange(0, most)
        self.setValue(value)
        self.setKeyboardTracking(False)
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.setLocale(QLocale.c())

    def validate(self, text: str | None, position: int) -> tuple[QValidator.State, str, int]:
        return super().validate((text or "").replace(",", "."), position)

    def textFromValue(self, value: float) -> str:
        return format_number(value, 6)


def ask_lengths(parent: QWidget, title: str, lengths: dict[str, float], unit: str) -> tuple[list[float], str] | None:
    boxes, units = {name: NumberBox(length) for name, length in lengths.items()}, QComboBox()
    units.addItems(dict.fromkeys((*_UNITS, unit)))
    units.setCurrentText(unit)
    next(iter(boxes.values())).selectAll()
    with form(parent, title, [*boxes.items(), ("Unit", units)]) as accepted:
        return ([box.value() for box in boxes.values()], units.currentText()) if accepted else None


def ask_targets(parent: QWidget, title: str, roles: list[str], targets: dict[int, str]) -> tuple[int, ...] | None:
    boxes = [QComboBox() for _ in roles]
    for at, box in enumerate(boxes):
        box.addItems(targets.values())
        box.setCurrentIndex(at)
    with form(parent, title, zip(roles, boxes, strict=True)) as accepted:
        return tuple(list(targets)[box.currentIndex()] for box in boxes) if accepted else None


def ask_name(parent: QWidget, proposal: str) -> str | None:
    name, accepted = QInputDialog.getText(parent, "cotrack: zone", "Its name", text=proposal)
    return name.strip() if accepted else None


def ask_step(parent: QWidget, proposal: int) -> int | None:
    step, accepted = QInputDialog.getInt(parent, "cotrack: still", "Show the targets in one frame of", proposal, 1)
    return step if accepted else None
