"""The registry of export formats, shared by the command line, the viewer and `Workbench`."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from cotrack.errors import InputError
from cotrack.parallel import Progress, no_progress
from cotrack.utils.paths import PLOT_SUFFIXES, VIDEO_SUFFIXES
lazy from cotrack.formats import coco, mot, track_csv, yolo
lazy from cotrack.formats.cvat import writer as cvat_writer
lazy from cotrack.formats.row_writer import LineFormat, RowWriter
lazy from cotrack.project.data_sets import AnnotationWriter, DataSet, Selection, check_folder
lazy from cotrack.project.project import Project, common
lazy from cotrack.project.rendering import EffectRequest, Rendering
lazy from cotrack.rendering.plot import write_plot
lazy from cotrack.utils.outputs import check_name, check_suffix, write_atomically
lazy from cotrack.video.frames import Source


class Export:
    """One output of a project. `path` is None for standard output, which only line formats allow.

    `progress` wraps the frames of a long export, which stops once `is_cancelled` returns True.
    `effect_request` replaces the overlay in the format "video".
    """

    def __init__(
        self,
        project: Project,
        source: Source,
        path: Path | None,
        format_name: str,
        selection: Selection | None = None,
        progress: Progress = no_progress,
        is_cancelled: Callable[[], bool] = lambda: False,
        effect_request: EffectRequest | None = None,
    ) -> None:
        self.project, self.source, self.optional_path, self.format_name = project, source, path, format_name
        self.format, self.selection = get_export_format(format_name), selection
        self.text_columns = project.tracks.described
        self._progress, self.is_cancelled, self.effect_request = progress, is_cancelled, effect_request

    @property
    def path(self) -> Path:
        assert self.optional_path
        return self.optional_path

    def write(self) -> str | None:
        """Return a summary for the user, which may be empty, or None if it was cancelled and wrote nothing."""
        return self.format.write(self)

    def run_steps(self, steps: Iterable[object], step_count: int) -> bool:
        """Consume `steps`, and return False if the export was cancelled meanwhile."""
        return not any(self.is_cancelled() for _ in self._progress(steps, step_count))


type _LineFormatFactory = Callable[[Export], LineFormat]


class ExportFormat(NamedTuple):
    title: str
    suffixes: tuple[str, ...]  # the first is the default; a data set, which is a directory, has none
    write: Callable[[Export], str | None]
    create_line_format: _LineFormatFactory | None = None  # if rows can be written while they are tracked
    is_rendered: bool = False  # then the suffix selects the encoding

    @property
    def is_data_set(self) -> bool:
        return not self.suffixes

    def check_path(self, path: Path | None) -> None:
        if path and self.is_data_set:
            check_folder(path)
        elif self.is_rendered:
            check_suffix(path, self.suffixes)
        else:
            check_name(path, f"the format {self.title!r}", *self.suffixes)


def create_line_format(export: Export) -> LineFormat | None:
    return export.format.create_line_format(export) if export.format.create_line_format else None


def _create_csv_format(export: Export) -> LineFormat:
    aspect = float(export.source.pixel_aspect)
    return track_csv.create_line_format(export.project.tracks.about, export.text_columns, aspect)


def _create_mot_format(export: Export) -> LineFormat:
    formatter = mot.GroundTruthFormatter(export.optional_path, export.project.tracks.about)
    formatter.check_classes(export.project.ids)
    return LineFormat(formatter.format_row, write_sidecar=formatter.write_class_list)


def _write_lines(export: Export) -> str:
    path, line_format = export.optional_path, create_line_format(export)
    assert line_format
    with ExitStack() as stack:
        # On a full disk, the rows that fit are kept, unless they would replace an existing file.
        output_path = stack.enter_context(write_atomically(path)) if path and path.exists() else path
        stack.enter_context(closing(RowWriter(output_path, line_format))).write(export.project.tracks)
    line_format.write_sidecar()
    return ""


def _write_cvat(export: Export) -> str:
    cvat_writer.write_tracks(export.path, export.project.tracks, export.source, export.project.frames)
    return ""


def _write_data_set(export: Export, write_annotations: AnnotationWriter) -> str | None:
    if export.is_cancelled():
        return None
    data_set = DataSet(export.project, export.source, export.selection or Selection(), export.format_name)
    with closing(data_set.write(export.path, write_annotations)) as steps:
        return data_set.summary if export.run_steps(steps, len(data_set.frames)) else None


def _write_effect(export: Export, request: EffectRequest) -> str | None:
    """Unlike an overlay, an incomplete effect video is of no use, so it never replaces `export.path`."""
    rendering = Rendering(export.project, export.source, export.path, request)
    try:
        with closing(rendering.add_all()) as steps:
            if not export.run_steps(steps, len(common(request.frames, range(export.source.count())))):
                return None
        rendering.close()
        return ""
    finally:
        rendering.discard()


def _write_video(export: Export) -> str | None:
    if export.effect_request:
        return _write_effect(export, export.effect_request)
    with closing(Rendering(export.project, export.source, export.path)) as rendering:
        is_complete = export.run_steps(rendering.add_all(), export.project.tracks.stop)
    return "" if is_complete else "It ends where it was stopped."


def _write_plot(export: Export) -> str:
    write_plot(export.path, export.project.tracks, float(export.source.pixel_aspect))
    return ""


EXPORT_FORMATS = {
    "csv": ExportFormat("Track as CSV", (".csv",), _write_lines, _create_csv_format),
    "mot": ExportFormat("MOTChallenge ground truth", (".txt", ".csv"), _write_lines, _create_mot_format),
    "mot-results": ExportFormat(
        "MOTChallenge results", (".txt", ".csv"), _write_lines, lambda _: LineFormat(mot.format_result_row)
    ),
    "cvat": ExportFormat("CVAT for video", (".xml",), _write_cvat),
    "yolo": ExportFormat("YOLO data set", (), lambda export: _write_data_set(export, yolo.write_boxes)),
    "yolo-seg": ExportFormat(
        "YOLO segmentation data set", (), lambda export: _write_data_set(export, yolo.write_polygons)
    ),
    "coco": ExportFormat("COCO data set", (), lambda export: _write_data_set(export, coco.write_annotations)),
    "video": ExportFormat("Video with boxes", VIDEO_SUFFIXES, _write_video, is_rendered=True),
    "plot": ExportFormat("Plot over time", PLOT_SUFFIXES, _write_plot, is_rendered=True),
}


def get_export_format(name: str) -> ExportFormat:
    if name not in EXPORT_FORMATS:
        raise InputError(f"format must be one of {', '.join(EXPORT_FORMATS)}, got {name!r}")
    return EXPORT_FORMATS[name]


def infer_format_name(path: Path | None) -> str:
    return {".xml": "cvat", ".mot": "mot"}.get(path.suffix.lower() if path else "", "csv")
