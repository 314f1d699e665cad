"""Running a work to its outputs, keeping what there is when something goes wrong."""

import errno
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import click

from cotrack.errors import InputError
from cotrack.formats.row_writer import RowWriter
from cotrack.multi.detections import Rows
from cotrack.project.data_sets import Selection
from cotrack.project.exports import EXPORT_FORMATS, Export, create_line_format
from cotrack.project.job import steps
from cotrack.project.passes import expected_steps, needs_backward_sweep
from cotrack.project.project import Project
from cotrack.project.rendering import Rendering
from cotrack.project.saving import Saver
from cotrack.tracker.presets import PRESETS
from cotrack.utils.outputs import ARCHIVE, check_name, check_outputs, lock_outputs
from cotrack.utils.paths import VIDEO_SUFFIXES
from cotrack.video.frames import ENDLESS, Source
from cotrack_cli.terminal import INTERRUPTED, progress, say, stop_requests


class Outputs(NamedTuple):
    out: Path | None
    format: str
    render: Path | None = None
    plot: Path | None = None
    save: Path | None = None
    selection: Selection = Selection()

    @contextmanager
    def lock_outputs(self, inputs: list[Path | None], resumed: Path | None = None) -> Iterator[None]:
        """Only the saved work may replace the work that is resumed."""
        out, format_, render, plot, save, _ = self
        export_format = EXPORT_FORMATS[format_]
        EXPORT_FORMATS["video"].check_path(render)
        EXPORT_FORMATS["plot"].check_path(plot)
        if not (out or export_format.create_line_format):
            raise click.UsageError(f"--format {format_} needs --out.")
        output_file = None if export_format.is_data_set else out
        check_outputs([output_file, render, plot], [resumed])
        with lock_outputs([output_file, render, plot, save], inputs):
            check_name(save, *ARCHIVE)
            if output_file and output_file.suffix.lower() in VIDEO_SUFFIXES:
                raise click.UsageError(f"--out is for the track; for a video, use --render {out}.")
            export_format.check_path(out)
            yield


def deliver(
    project: Project,
    source: Source,
    outputs: Outputs,
    detections: Mapping[int, Rows] | None = None,
    origin: str | None = None,
) -> None:
    """Track what is pending and write every output, then raise if anything fell short. `origin` is as for `Saver`."""
    if EXPORT_FORMATS[outputs.format].is_data_set:
        outputs.selection.check(source)
        if outputs.format == "yolo-seg" and not (PRESETS[project.preset].taught or project.tracks.has_outlines):
            raise click.UsageError("--format yolo-seg needs outlines, so add --preset precise.")
    # Rows can go out as they are made only if nothing comes before them or will change them.
    at_once = source.live or not (project.tracks or needs_backward_sweep(project))
    # Detections may start no track at all, and then no output is to be replaced.
    is_rendered_at_once = at_once and not detections
    rendering = Rendering(project, source, outputs.render) if outputs.render and is_rendered_at_once else None
    saver, faults, exported = Saver(source, origin), list[Exception](), False

    with stop_requests(source.close) as stop:

        def create_export(path: Path | None, format_name: str) -> Export:
            def show_progress(frames: Iterable[object], frame_count: int) -> Iterable[object]:
                return progress(frames, frame_count, "Writing")

            return Export(project, source, path, format_name, outputs.selection, show_progress, stop.is_set)

        export = create_export(outputs.out, outputs.format)
        if any(tuple(row)[5:] not in ((), (None,)) for rows in (detections or {}).values() for row in rows):
            export.text_columns = list(dict.fromkeys([*export.text_columns, "label"]))
        line_format = create_line_format(export)
        writer = RowWriter(outputs.out, line_format) if line_format and at_once else None
        step_count = 0
        with _noting(faults), closing(steps(project, source, detections)) as pending:
            if detections:
                total = len(project.frames[: source.count_hint or 0]) or None
            else:
                total = expected_steps(project, source)
            for step in progress(pending, total, "Tracking"):
                step_count += 1
                if writer:
                    writer.write(project.tracks.at(step.picture.number))
                if rendering:
                    rendering.add(step.picture)
                if outputs.save:
                    saver.checkpoint(project, outputs.save)
                if stop.is_set():
                    break
        if not (project.tracks or faults or stop.is_set()):
            size = "x".join(map(str, source.size))
            cause = f": no detection in the tracked frames started a track in the {size} image" * bool(detections)
            faults.append(InputError(f"nothing was tracked in {source.name}{cause}"))
        if faults and not (step_count and project.tracks):
            _report_unwritten(outputs)
            raise faults[0]
        if writer and line_format:
            writer.close()
            with _noting(faults):
                line_format.write_sidecar()
        if rendering:
            with _noting(faults):
                rendering.close()
        if project.tracks:
            if outputs.save:
                with _noting(faults):
                    saver.save(project, outputs.save)
            if not writer:
                with _noting(faults):
                    exported = (summary := export.write()) is not None
                    if summary:
                        say(summary)
            if outputs.plot:
                with _noting(faults):
                    create_export(outputs.plot, "plot").write()
            if outputs.render and not is_rendered_at_once and not stop.is_set():
                with _noting(faults):
                    create_export(outputs.render, "video").write()
    if faults or stop.is_set():
        _report(project, writer, saver, faults, exported)
    if source.live and project.frames.stop == ENDLESS:
        say(f"{source.name} ended after frame {project.tracks.stop - 1}.")


def _report_unwritten(outputs: Outputs) -> None:
    paths = [path for path in (outputs.out, outputs.render, outputs.plot, outputs.save) if path]
    if old_files := [str(path) for path in paths if path.is_file()]:
        say(f"Nothing was written. Unchanged, and not from this run: {', '.join(old_files)}.")
    elif paths:
        say("Nothing was written.")


@contextmanager
def _noting(faults: list[Exception]) -> Iterator[None]:
    """One output's failure must not cost the others."""
    try:
        yield
    except Exception as error:
        traceback.clear_frames(error.__traceback__)  # if memory ran out, the trackers' is needed now
        faults.append(error)


def _report(project: Project, writer: RowWriter | None, saver: Saver, faults: list[Exception], exported: bool) -> None:
    unwritten = [fault for fault in faults if isinstance(fault, OSError)]
    if unwritten and unwritten[0].errno == errno.EPIPE:
        raise unwritten[0]
    if project.tracks:
        backward = ", without finishing the backward passes" if needs_backward_sweep(project) else ""
        say(f"Tracked up to frame {project.tracks.stop - 1}{backward}.")
        if writer and writer.last_frame is not None:
            say(f"The rows up to frame {writer.last_frame} are written.")
        elif not writer and exported:
            say("The rows so far are written.")
        if (unwritten or not (writer or exported)) and (path := saver.rescue(project)):
            say(f"The work so far is kept: go on with --resume {path}")
    if faults:
        raise (unwritten or faults)[0]
    say("Interrupted.")
    raise click.exceptions.Exit(INTERRUPTED)
