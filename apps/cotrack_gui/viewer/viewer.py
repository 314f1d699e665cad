"""The window with its menus."""

from cotrack_gui.viewer.menus import Menus
from cotrack_gui.viewer.window import Window


class Viewer(Window):
    def __init__(self, preset: str = "default") -> None:
        super().__init__(preset)
        self.menus = Menus(self)
