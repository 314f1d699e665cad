"""`cotrack.Workbench`: labelling a recording from Python."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any, override

from cotrack.errors import InputError, checked_count
from cotrack.outline import bounds, outlined
from cotrack.project.data_sets import Selection
from cotrack.project.doubts import Doubt, next_doubt
from cotrack.project.editor import Editor
from cotrack.project.exports import Export, get_export_format, infer_format_name
from cotrack.project.job import add_boxes, new_project, steps
from cotrack.project.reopening import reopen
from cotrack.project.saving import Saver
from cotrack.project.workfile import is_work_file, load_project
from cotrack.tracks import Tracks
from cotrack.utils.outputs import ARCHIVE, check_name, lock_outputs
from cotrack.utils.paths import FileName
from cotrack.video.sources import open_source


class Workbench(Editor):
    """Opens a video, a folder of images or a saved work. Edit it, and call `track` to bring the boxes up to date.

    `settings` are `preset`, `seed`, `start`, `end` and `every`, as for `cotrack.track`. A saved work has its own.
    """

    def __init__(self, name: FileName, **settings: Any) -> None:
        self.input_paths = [Path(name)]
        if is_work_file(Path(name)):
            if settings:
                raise InputError(f"{next(iter(settings))} cannot be set for a saved work")
            super().__init__(load_project(Path(name)))
            self._source = reopen(self.project)
        else:
            self._source = open_source(name)
            if self._source.live:
                self._source.close()
                raise InputError(f"{self._source.name} is live; record it first")
            super().__init__(new_project(self._source, **settings))

    def load(self, path: FileName) -> None:
        """Import keyframes, or tracks as cotrack's CSV, MOTChallenge or CVAT."""
        add_boxes(self.project, self._source, keyframes=path)
        self.input_paths.append(Path(path))

    @override
    def place(self, target: int, frame: int, box: Iterable[float] | None, alone: bool = False) -> None:
        self._source.check_frame_index(checked_count("frame", frame))
        super().place(target, frame, box, alone)

    def click(self, x: float, y: float, frame: int = 0, target: int | None = None) -> int:
        """Start a target on the object at this point, and return its id. It needs the extra "precise".

        With a `target`, the piece there is added to its outline or, if it lies inside, taken away.
        """
        from cotrack.outlining.prompts import clicked  # PyTorch takes a while to load

        if not (picture := next(self._source.read(range(checked_count("frame", frame), frame + 1)), None)):
            raise InputError(f"{self._source.name} has no frame {frame}")
        old = self.project.tracks.outline(frame, self._known(target)) if target else None
        if target and not old:
            raise InputError(f"target {target} has no outline in frame {frame}")
        outline, target = clicked(picture.image, x, y, old), target or max(self.project.ids, default=0) + 1
        self.project.tracks.set_time(frame, picture.time)
        self.place(target, frame, outlined(bounds(outline), outline))
        return target

    def track(self) -> Tracks:
        deque(steps(self.project, self._source), 0)
        return self.project.tracks

    def next_doubt(self, after: int = -1) -> Doubt | None:
        """The `frame`, `id` and `cause` of the next place to check."""
        return next_doubt(self.project, after)

    def save(self, path: FileName) -> None:
        with lock_outputs([Path(path)], [Path(self._source.name), *self.input_paths[1:]]):
            check_name(Path(path), *ARCHIVE)
            Saver(self._source).save(self.project, Path(path))

    def export(self, path: FileName, format: str | None = None, **selection: Any) -> None:
        """Write one of `EXPORT_FORMATS`. A data set goes to a directory, and takes the fields of a `Selection`."""
        path, format_name = Path(path), (format or infer_format_name(Path(path))).lower()
        export_format = get_export_format(format_name)
        if selection and not export_format.is_data_set:
            raise InputError(f"{next(iter(selection))} applies only to a data set, not to format={format_name!r}")
        output_files = [] if export_format.is_data_set else [path]
        with lock_outputs(output_files, [Path(self._source.name), *self.input_paths]):
            export_format.check_path(path)
            self.track()
            Export(self.project, self._source, path, format_name, Selection(**selection)).write()
