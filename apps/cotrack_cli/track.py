"""`cotrack track`: its options."""

from pathlib import Path
from typing import Any

import click

from cotrack.project.exports import EXPORT_FORMATS, infer_format_name
from cotrack_cli.terminal import PATH, PRESET, Numbers, announce_compiling, fps_option, say, size_option

_WHOLE = click.IntRange(0)


@click.command()
@click.argument("source", required=False)
@click.option(
    "--box",
    "boxes",
    type=Numbers("X,Y,W,H", 4, float),
    multiple=True,
    help="A target in the first frame tracked. Repeat for more.",
)
@click.option("--keyframes", type=PATH, help="A CSV of frame,id,x,y,w,h, or tracks in CSV, MOT or CVAT form.")
@click.option("--label", "labels", multiple=True, metavar="CLASS", help="Of the boxes: once for all, or once for each.")
@click.option(
    "--detections",
    type=PATH,
    help="A detector's boxes, which start, correct and end tracks: a CSV, a MOT file or YOLO's labels directory.",
)
@click.option("--preset", type=PRESET, metavar="NAME", help=f"One of {', '.join(PRESET.choices)}.")
@click.option("--seed", type=_WHOLE, metavar="N", help="Of the random features (0).")
@click.option("--start", type=_WHOLE, metavar="FRAME", help="The first frame to track, counted from 0.")
@click.option("--end", type=_WHOLE, metavar="FRAME", help="The last frame to track.")
@click.option("--every", type=click.IntRange(1), metavar="N", help="Track only every Nth frame.")
@size_option
@fps_option
@click.option(
    "--reconnect",
    type=click.FloatRange(0),
    metavar="SECONDS",
    help="How long to retry a live source (30; inf: for ever).",
)
@click.option("--out", type=PATH, help="Where the track goes, in place of standard output.")
@click.option(
    "--format",
    "format_",
    type=click.Choice([name for name, one in EXPORT_FORMATS.items() if not one.is_rendered], case_sensitive=False),
    help="csv, unless --out ends in .xml or .mot. The last three write a data set with its images to the folder --out.",
)
@click.option(
    "--keep-every", type=click.IntRange(1), metavar="N", help="Put only every Nth tracked frame in the data set."
)
@click.option("--skip-doubtful", is_flag=True, default=None, help="Also leave out frames with a doubtful target.")
@click.option(
    "--validation", type=click.FloatRange(0, 1, max_open=True), metavar="SHARE", help="Held out of training (0.2)."
)
@click.option("--render", type=PATH, help="Also write an H.264 video with the boxes drawn.")
@click.option("--plot", type=PATH, help="Also plot position, speed and confidence.")
@click.option("--save", type=PATH, help="Keep the whole work in this file.")
@click.option("--resume", type=PATH, help="Go on from a saved work, redoing only what new keyframes affect.")
def track(
    source: str | None,
    boxes: tuple[tuple[float, ...], ...],
    keyframes: Path | None,
    labels: tuple[str, ...],
    detections: Path | None,
    reconnect: float | None,
    size: tuple[int, int] | None,
    fps: float | None,
    out: Path | None,
    format_: str | None,
    render: Path | None,
    plot: Path | None,
    save: Path | None,
    resume: Path | None,
    **settings: Any,
) -> None:
    """Track boxes through a video, a TIFF stack, a folder of images, a camera (0, /dev/video2) or a stream URL.

    The CSV has the columns frame,time,id,x,y,w,h,confidence. The box is empty while a target is lost.
    """
    if not resume and source is None:
        raise click.UsageError("Give a SOURCE, or --resume.")
    if not (resume or boxes or keyframes or detections):
        raise click.UsageError("Say what to track, with --box X,Y,W,H, --keyframes FILE or --detections FILE.")
    if resume and detections:
        raise click.UsageError("--detections starts a new work, so it cannot go with --resume.")

    from cotrack.formats.detections import read_detections
    from cotrack.project.data_sets import Selection
    from cotrack.project.job import add_boxes, new_project, open_warm
    from cotrack.project.overwriting import check_work_replaceable, compute_origin
    from cotrack.project.reopening import reopen
    from cotrack.project.workfile import load_project
    from cotrack.video.live import RECONNECT
    from cotrack.video.sources import rate_notice
    from cotrack_cli.delivery import Outputs, deliver

    announce_compiling()
    settings = {name: value for name, value in settings.items() if value is not None}
    if resume and (fixed := [name for name in ("start", "end", "every") if name in settings] + ["size"] * bool(size)):
        raise click.UsageError(f"--{fixed[0]} cannot change when resuming: the work file has its own.")
    chosen = {name: settings.pop(name) for name in ("keep_every", "skip_doubtful", "validation") if name in settings}
    format_ = format_ or infer_format_name(out)
    if chosen and not EXPORT_FORMATS[format_].is_data_set:
        raise click.UsageError(f"--{next(iter(chosen)).replace('_', '-')} is for --format yolo, yolo-seg or coco.")
    outputs = Outputs(None if str(out) == "-" else out, format_, render, plot, save, Selection(**chosen))
    project = load_project(resume) if resume else None
    name = project.source if project and source is None else str(source)
    if project:
        project.retrack(settings.get("preset", project.preset), settings.get("seed", project.seed))
        if fps:
            project.retime(fps)
    with (
        outputs.lock_outputs([Path(name), keyframes, detections], resume),
        reopen(project, name)
        if project
        else open_warm(
            name, settings.get("preset", "default"), size, fps, RECONNECT if reconnect is None else reconnect
        ) as opened,
    ):
        project = project or new_project(opened, **settings)
        add_boxes(project, opened, boxes, keyframes or (), labels)
        origin = None if resume else compute_origin(keyframes)
        if save and not (resume and save.exists() and save.samefile(resume)):
            check_work_replaceable(save, project, origin)
        if notice := rate_notice(opened):
            say(f"{notice}; state the real one with --fps.")
        deliver(project, opened, outputs, read_detections(detections, opened) if detections else None, origin)
