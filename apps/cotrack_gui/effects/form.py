"""The controls for `EffectOptions`."""

from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QColor
from qtpy.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSpinBox,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from cotrack.errors import InputError
from cotrack.project.effects import (
    DEFAULT_ASPECT,
    DEFAULT_MARGIN,
    EFFECT_OPTION_NAMES,
    MAX_MARGIN,
    MAX_ZOOM,
    EffectOptions,
    list_renderable_targets,
)
from cotrack.project.project import Project
from cotrack.rendering.overlay import colour_of
from cotrack_gui.common.theme import ACCENT

_HOLD_CHOICES = {"Keep hiding": None, "Stop after 0.5 s": 0.5, "Stop after 2 s": 2.0}


class OptionsForm(QWidget):
    """`marked_frames` are those between the viewer's in and out points."""

    changed = Signal()

    def __init__(self, project: Project, marked_frames: range | None) -> None:
        super().__init__()
        self._marked_frames = marked_frames
        self.effect_buttons, button_row = QButtonGroup(self), QHBoxLayout()
        for index, name in enumerate(EFFECT_OPTION_NAMES):
            button = QPushButton(name.capitalize())
            button.setCheckable(True)
            button.setAutoDefault(False)
            button.setChecked(index == 0)
            button.setStyleSheet(f":checked {{ background: {ACCENT.name()}; color: white; border: none; }}")
            button.setFixedHeight(2 * self.fontMetrics().height())
            self.effect_buttons.addButton(button, index)
            button_row.addWidget(button)
        button_row.setSpacing(2)

        self.target_tree, self._target_items = QTreeWidget(), dict[int, QTreeWidgetItem]()
        self.target_tree.setHeaderLabel("Targets, by class")
        self._add_targets(project)

        self.margin, self.hold, self.aspect, self.zoom = QSpinBox(), QComboBox(), QComboBox(), QDoubleSpinBox()
        self.margin.setRange(0, 100 * MAX_MARGIN)
        self.margin.setSingleStep(5)
        self.margin.setSuffix(" % of the target")
        self.margin.setValue(round(100 * DEFAULT_MARGIN))
        self.hold.addItems(_HOLD_CHOICES)
        self.aspect.addItems([DEFAULT_ASPECT, "4:5", "1:1", "4:3", "16:9"])
        self.aspect.setEditable(True)
        self.zoom.setRange(1, MAX_ZOOM)
        self.zoom.setSingleStep(0.1)
        self.zoom.setDecimals(1)
        self.marked_only = QCheckBox("Only between the in and out points")
        field_grid = QGridLayout()
        field_grid.setColumnStretch(1, 1)
        self._fields = {
            "margin": (QLabel("Margin"), self.margin),
            "hold": (QLabel("When lost"), self.hold),
            "aspect": (QLabel("Aspect"), self.aspect),
            "zoom": (QLabel("Zoom"), self.zoom),
        }
        for row, (label, field) in enumerate(self._fields.values()):
            field_grid.addWidget(label, row, 0)
            field_grid.addWidget(field, row, 1)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(button_row)
        layout.addLayout(field_grid)
        layout.addWidget(self.marked_only)
        layout.addWidget(self.target_tree)
        self.marked_only.setVisible(bool(marked_frames))
        for signal in (
            self.effect_buttons.idToggled,
            self.target_tree.itemChanged,
            self.margin.valueChanged,
            self.hold.currentIndexChanged,
            self.aspect.currentTextChanged,
            self.zoom.valueChanged,
            self.marked_only.toggled,
        ):
            signal.connect(self.changed)
        self.changed.connect(self._show_fields)
        self._show_fields()

    def get_options(self) -> EffectOptions:
        """Raises `InputError` if the controls hold no valid options."""
        target_ids = [id_ for id_, item in self._target_items.items() if item.checkState(0) == Qt.CheckState.Checked]
        if not target_ids:
            raise InputError("select at least one target")
        effect, frames = self._get_effect_name(), self._marked_frames if self.marked_only.isChecked() else None
        names = EFFECT_OPTION_NAMES[effect]
        return EffectOptions(
            effect,
            list(map(str, target_ids)),
            margin=self.margin.value() / 100 if "margin" in names else None,
            hold=_HOLD_CHOICES[self.hold.currentText()] if "hold" in names else None,
            aspect=self.aspect.currentText() if "aspect" in names else None,
            zoom=self.zoom.value() if "zoom" in names else None,
            start=frames.start if frames else 0,
            end=frames.stop - 1 if frames else None,
        )

    def _get_effect_name(self) -> str:
        return list(EFFECT_OPTION_NAMES)[self.effect_buttons.checkedId()]

    def _add_targets(self, project: Project) -> None:
        class_items: dict[str, QTreeWidgetItem] = {}
        for target_id, about in list_renderable_targets(project).items():
            if about.kind not in class_items:
                class_item = class_items[about.kind] = QTreeWidgetItem(self.target_tree, [about.kind])
                class_item.setFlags(class_item.flags() | Qt.ItemFlag.ItemIsAutoTristate)
            item = QTreeWidgetItem(class_items[about.kind], [about.name or f"Target {target_id}"])
            item.setData(0, Qt.ItemDataRole.DecorationRole, QColor(*colour_of(target_id, about)))
            item.setCheckState(0, Qt.CheckState.Checked)
            self._target_items[target_id] = item
        self.target_tree.expandAll()

    def _show_fields(self) -> None:
        for name, widgets in self._fields.items():
            for widget in widgets:
                widget.setVisible(name in EFFECT_OPTION_NAMES[self._get_effect_name()])
