"""A grid of search results that the user marks, and then reorders."""

import csv
import threading
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from qtpy.QtCore import Qt, QTimer
from qtpy.QtGui import QCloseEvent, QKeyEvent, QKeySequence
from qtpy.QtWidgets import QGridLayout, QMainWindow, QPushButton, QWidget

from cotrack.formats.text import escape_formula
from cotrack.motion import MotionLibrary
from cotrack.motion.readers import Motion
from cotrack.project.saving import unused_name
from cotrack.utils.outputs import check_name, lock_outputs, write_atomically
from cotrack_gui.common.background import Background
from cotrack_gui.common.messages import tell
from cotrack_gui.saving.files import ask_path, ask_to_save
from cotrack_gui.search.tile import Tile, captions

_COLUMNS = 6
_MOST_TILES = 36
_HINT = "Click or Y: like the query.   Right-click or N: not like it.   Again: no mark.   Marked {}, page {} of {}."


class SearchWindow(QMainWindow):
    """`marks` says, by item, whether it is relevant."""

    def __init__(
        self, library: MotionLibrary, query: int, relevant: list[int], irrelevant: list[int], method: Any, top: int
    ) -> None:
        super().__init__()
        self._library, self._query, self._method = library, query, method
        self.marks = dict.fromkeys(relevant, True) | dict.fromkeys(irrelevant, False)
        self.ranking: list[int] = []
        self._ranked_by = dict(self.marks)
        self._saved, self._page = dict(self.marks), 0
        self._motions: dict[int, Motion] = {}
        self._background, self._searching = Background(), threading.Lock()
        self._background.failed.connect(partial(tell, self))
        self.tiles = [Tile() for _ in range(min(-(-min(top + 1, len(library)) // _COLUMNS) * _COLUMNS, _MOST_TILES))]
        self.setCentralWidget(QWidget())
        grid = QGridLayout(self.centralWidget())
        for index, tile in enumerate(self.tiles):
            grid.addWidget(tile, *divmod(index, _COLUMNS))
            tile.marked.connect(self._mark)
        file, results = self.menuBar().addMenu("&File"), self.menuBar().addMenu("&Results")
        for text, keys, act in (("&Save ranking…", "Ctrl+S", self.save), ("&Quit", "Ctrl+Q", self.close)):
            action = file.addAction(text)
            action.setShortcut(keys)
            action.triggered.connect(lambda _, act=act: act())
        results.addAction("&Next page", partial(self._turn, 1), QKeySequence("PgDown"))
        results.addAction("&Previous page", partial(self._turn, -1), QKeySequence("PgUp"))
        again = results.addAction("&Search again", self._rank)
        again.setShortcuts([QKeySequence("Return"), QKeySequence("Enter")])
        self.again = QPushButton("Search again with these marks (Enter)")
        self.again.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.again.clicked.connect(self._rank)
        self.statusBar().addPermanentWidget(self.again)
        self._captions = captions([str(item) for item in library.items])
        self.setWindowTitle(f"Motions like {library.items[query].file.name} - cotrack")
        self.resize(1180, 60 + 180 * grid.rowCount())
        animation = QTimer(self)
        animation.timeout.connect(self.centralWidget().update)
        animation.start(33)
        self._rank()

    def save(self) -> bool:
        if (path := ask_path(self, "Save ranking", Path.cwd() / "ranking.csv")) is None:
            return False
        check_name(path, "CSV", ".csv")
        with lock_outputs([path], {item.file for item in self._library.items}):
            self._write(path)
        return True

    def end(self) -> Path | None:
        """Close without asking. Returns where unsaved marks were put."""
        if path := unused_name(Path.cwd() / "ranking", ".csv") if self.marks != self._saved else None:
            self._write(path)
        self.close()
        return path

    def _write(self, path: Path) -> None:
        words = {True: "relevant", False: "irrelevant", None: ""}
        with write_atomically(path) as partial_path, partial_path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["rank", "file", "mark"])
            for rank, item in enumerate(self._search(self.marks)):
                writer.writerow(
                    [
                        rank,
                        escape_formula(str(self._library.items[item])),
                        "query" if rank == 0 else words[self.marks.get(item)],
                    ]
                )
        self._saved = dict(self.marks)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        assert event
        event.ignore()
        wanted = self.marks != self._saved and ask_to_save(self, "Save the ranking first?")
        event.setAccepted(self.save() if wanted else wanted is not None)

    def _mark(self, item: int, relevant: bool) -> None:
        """Nothing moves yet, so that the next click hits what the user sees."""
        if item != self._query:
            if self.marks.pop(item, None) != relevant:
                self.marks[item] = relevant
            self._turn(0)

    def _search(self, marks: dict[int, bool]) -> list[int]:
        relevant, irrelevant = ([item for item, mark in marks.items() if mark == side] for side in (True, False))
        with self._searching:
            return self._library.search(self._query, relevant, irrelevant, self._method)

    def _rank(self) -> None:
        marks = dict(self.marks)

        def ranked(ranking: list[int]) -> None:
            if marks == self.marks:
                self.ranking, self._ranked_by, self._page = ranking, marks, 0
                self._turn(0)

        self._background.start(partial(self._search, marks), ranked)

    def _turn(self, pages: int) -> None:
        count = -(-len(self.ranking) // len(self.tiles))
        self._page = max(min(self._page + pages, count - 1), 0)
        shown = self.ranking[self._page * len(self.tiles) :][: len(self.tiles)]
        self._motions = {item: motion for item, motion in self._motions.items() if item in shown}
        for index, tile in enumerate(self.tiles):
            item = tile.item = shown[index] if index < len(shown) else None
            if item is not None:
                tile.motion, tile.relevant, tile.is_query = (
                    self._motions.get(item),
                    self.marks.get(item),
                    item == self._query,
                )
                tile.title = self._captions[item]
                tile.setToolTip(f"<qt>{escape(str(self._library.items[item]))}</qt>")
        self.statusBar().showMessage(_HINT.format(len(self.marks), self._page + 1, count))
        self.again.setEnabled(self.marks != self._ranked_by)
        unread = [item for item in shown if item not in self._motions]
        self._background.start(lambda: {item: self._library.motion(item) for item in unread}, self._loaded)

    def _loaded(self, motions: dict[int, Motion]) -> None:
        self._motions |= motions
        for tile in self.tiles:
            tile.motion = None if tile.item is None else self._motions.get(tile.item)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        steps: dict[int, int] = {
            Qt.Key.Key_Left: -1,
            Qt.Key.Key_Right: 1,
            Qt.Key.Key_Up: -_COLUMNS,
            Qt.Key.Key_Down: _COLUMNS,
        }
        if event and event.key() in steps:
            focused = next((index for index, tile in enumerate(self.tiles) if tile.hasFocus()), 0)
            self.tiles[(focused + steps[event.key()]) % len(self.tiles)].setFocus()
