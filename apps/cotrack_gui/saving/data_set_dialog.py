"""Asking which frames go into a data set."""

from qtpy.QtWidgets import QCheckBox, QSpinBox, QWidget

from cotrack.project.data_sets import Selection
from cotrack_gui.common.messages import form


def ask_selection(parent: QWidget, title: str, marked: range | None) -> Selection | None:
    usual, every, validation = Selection(), QSpinBox(), QSpinBox()
    every.setRange(1, 100_000)
    validation.setRange(0, 90)
    validation.setSuffix(" %")
    validation.setValue(round(100 * usual.validation))
    skip, within = (
        QCheckBox("Leave out frames with a doubtful target"),
        QCheckBox("Only between the in and out points"),
    )
    within.setEnabled(bool(marked))
    rows = [("Take one frame in", every), ("Hold out for validation", validation), ("", skip), ("", within)]
    with form(parent, title, rows) as accepted:
        frames = marked if marked and within.isChecked() else usual.frames
        return Selection(every.value(), skip.isChecked(), validation.value() / 100, frames) if accepted else None
