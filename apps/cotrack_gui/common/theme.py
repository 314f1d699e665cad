"""One look for every window."""

import functools

from qtpy.QtGui import QColor, QIcon, QPalette
from qtpy.QtWidgets import QApplication

BACKGROUND, PANEL, RAISED = QColor(24, 26, 30), QColor(37, 40, 46), QColor(54, 58, 66)
TEXT, FAINT, ACCENT = QColor(218, 222, 230), QColor(128, 134, 146), QColor(66, 133, 230)
ERROR = QColor(232, 65, 66)
_SHEET = f"""
QToolBar {{ border: none; spacing: 2px; padding: 2px 4px; }}
QToolBar::separator {{ background: {RAISED.name()}; width: 1px; margin: 4px 6px; }}
QDockWidget::title {{ padding: 5px 8px; }}
QHeaderView::section {{ background: {PANEL.name()}; color: {FAINT.name()}; border: none; padding: 3px; }}
QMenu {{ border: 1px solid {RAISED.lighter(130).name()}; }}
QMenu::separator {{ background: {RAISED.name()}; height: 1px; margin: 4px 8px; }}
QCheckBox::indicator:unchecked {{ border: 1px solid {FAINT.name()}; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QTableView {{ border: none; }}
QStatusBar::item {{ border: none; }}
QSplitter::handle {{ background: {RAISED.name()}; }}
QToolTip {{ background: {RAISED.name()}; color: {TEXT.name()}; border: none; padding: 4px; }}
"""


def apply_theme(application: QApplication) -> None:
    role, palette = QPalette.ColorRole, QPalette(RAISED, PANEL)
    for colour, roles in (
        (TEXT, (role.WindowText, role.Text, role.ButtonText, role.HighlightedText)),
        (BACKGROUND, (role.Base,)),
        (PANEL, (role.AlternateBase,)),
        (ACCENT.darker(135), (role.Highlight,)),
        (FAINT, (role.PlaceholderText,)),
    ):
        for one in roles:
            palette.setColor(one, colour)
    for one in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, one, FAINT.darker(120))
    palette.setColor(QPalette.ColorGroup.Disabled, role.Light, PANEL)
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(_SHEET)


@functools.cache
def icon(name: str, colour: str = TEXT.name()) -> QIcon:
    """One of Material Design's."""
    import qtawesome  # it must find the application running

    return QIcon(qtawesome.icon(f"mdi6.{name}", color=colour, color_disabled=FAINT.darker(150)))
