"""Choosing a camera or a stream."""

import re

from qtpy.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from cotrack.errors import InputError
from cotrack.video.cameras import list_cameras

_OWN = "the camera's own"


class CameraDialog(QDialog):
    def __init__(self, parent: QWidget, stream_only: bool = False) -> None:
        super().__init__(parent)
        self.setWindowTitle("cotrack: open a camera or stream")
        form = QFormLayout(self)

        def row(label: str, choices: list[str]) -> QComboBox:
            box = QComboBox()
            box.setEditable(True)
            box.addItems(choices)
            box.setMinimumWidth(280)
            form.addRow(label, box)
            return box

        self._devices = {} if stream_only else {f"{name} ({device})": device for device, name in list_cameras().items()}
        self.device = row("URL" if stream_only else "Camera, or a stream's URL", list(self._devices))
        self.device.lineEdit().setPlaceholderText("rtsp://192.168.1.20/stream")
        self._size = row("Size", [_OWN, "640x480", "1280x720", "1920x1080"])
        self._rate = row("Frames a second", [_OWN, "15", "30", "60"])
        if stream_only:
            self.setWindowTitle("cotrack: open a stream")
            for box in (self._size, self._rate):
                form.labelForField(box).hide()
                box.hide()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form.addRow(buttons)

    def choice(self) -> tuple[str, tuple[int, int] | None, float | None]:
        size, rate = (box.currentText().replace(_OWN, "").strip() for box in (self._size, self._rate))
        sides = re.fullmatch(r"(\d+)\s*[xX,\u00d7]\s*(\d+)", size)
        if size and not sides:
            raise InputError(f"The size {size!r} is not of the form 1280x720.")
        if rate and not re.fullmatch(r"\d+([.,]\d+)?", rate):
            raise InputError(f"The rate {rate!r} is not a number.")
        if not (name := self.device.currentText().strip()):
            raise InputError("Enter a camera number or a stream's URL.")
        name = self._devices.get(name, name)
        return name, (int(sides[1]), int(sides[2])) if sides else None, float(rate.replace(",", ".")) if rate else None
