"""`cotrack measure`."""

import re
import sys
from pathlib import Path
from typing import Any

import click

from cotrack_cli.terminal import PATH, Numbers, progress, say


def _fits(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[tuple[str, str, float, float]]:
    fits = []
    for text in texts:
        if not (found := re.fullmatch(r"(\w+)[:,](\w+)(?:[:,](\d*\.?\d+)?[:,](\d*\.?\d+)?)?", "".join(text.split()))):
            raise click.BadParameter(f"{text!r} is not in the form y:parabola or y:parabola:0.2:0.9")
        fits.append((found[1].lower(), found[2].lower(), float(found[3] or "-inf"), float(found[4] or "inf")))
    return fits


def _zones(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, tuple[float, ...]]:
    zones = {}
    for number, text in enumerate(texts, 1):
        name, _, shape = text.replace("=", ":").rpartition(":")
        if (name := name.strip() or str(number)) in zones:
            raise click.BadParameter(f"two zones are named {name!r}")
        zones[name] = Numbers("NAME:X,Y,W,H or NAME:X1,Y1,X2,Y2,X3,Y3,…", None, float).convert(shape, option, context)
    return zones


@click.command()
@click.argument("track", type=PATH)
@click.option("--scale", type=Numbers("X1,Y1,X2,Y2,LENGTH", 5, float), help="Two points, and how far apart they are.")
@click.option(
    "--plane",
    type=Numbers("X1,Y1,…,X4,Y4,WIDTH,HEIGHT", 10, float),
    help="For a floor seen at a slant: a rectangle's corners in order, and the lengths of its first two sides.",
)
@click.option("--unit", metavar="NAME", help="Of those lengths (m).")
@click.option("--origin", type=Numbers("X,Y", 2, float), help="In the picture.")
@click.option("--x-axis", type=float, metavar="DEGREES", help="Its direction, anticlockwise (0).")
@click.option("--y-down/--y-up", default=None, help="The direction of y (up).")
@click.option("--fps", type=float, metavar="RATE", help="At which the video was really filmed.")
@click.option(
    "--reference", metavar="ID", multiple=True, help="A target that stands still (repeat for more), or 'background'."
)
@click.option("--at", type=click.IntRange(0), metavar="FRAME", help="In which the points were read off (the first).")
@click.option("--angle", "angles", type=Numbers("A,B,C", 3, int), multiple=True, help="At target B, between A and C.")
@click.option("--between", type=Numbers("A,B", 2, int), multiple=True, help="The distance between two targets.")
@click.option(
    "--zone", "zones", metavar="NAME:X,Y,W,H", multiple=True, callback=_zones, help="A box, or three or more corners."
)
@click.option(
    "--fit",
    "fits",
    metavar="COLUMN:MODEL[:FROM:TO]",
    multiple=True,
    callback=_fits,
    help="A constant, line, parabola or (damped) sine, between two times in seconds.",
)
@click.option("--video", type=PATH, help="That was tracked, if TRACK is a CSV or the video has moved.")
@click.option("--rotation/--no-rotation", default=None, help="Read the video for it (if at hand, up to 2,000 frames).")
@click.option("--out", type=PATH, help="Where the table goes, in place of standard output.")
@click.option("--plot", type=PATH, help="Also plot the path, each quantity and the fits.")
@click.option("--still", type=PATH, help="Also draw the whole path on the first frame.")
@click.option("--strobe", type=click.IntRange(1), metavar="N", help="In the still, show the target every N frames.")
def measure(
    track: Path,
    fits: list[tuple[str, str, float, float]],
    video: Path | None,
    rotation: bool | None,
    out: Path | None,
    plot: Path | None,
    still: Path | None,
    strobe: int | None,
    **options: Any,
) -> None:
    """Position, velocity and acceleration in real units, from a track CSV or a saved work.

    The columns start frame,time,id,x,y,vx,vy,ax,ay,speed,distance,rotation, and y points up. Without a scale or a
    plane, lengths are in pixels. A saved work brings the calibration that was drawn in the viewer.
    """
    if strobe and not still:
        raise click.UsageError("--strobe is for --still.")

    from cotrack.measuring.job import Job
    from cotrack.measuring.kinematics import Read
    from cotrack.measuring.still import write_still
    from cotrack.utils.outputs import PICTURE_SUFFIXES, check_name, check_suffix, lock_outputs
    from cotrack.utils.paths import PLOT_SUFFIXES

    def watched(read: Read) -> Read:
        return lambda frames, purpose: progress(read(frames, purpose), len(frames), purpose)

    out = None if str(out) == "-" else out
    check_name(out, "CSV", ".csv")
    check_suffix(plot, PLOT_SUFFIXES)
    check_suffix(still, PICTURE_SUFFIXES)
    options["reference"] = [name for names in options["reference"] for name in names.split(",")]
    job = Job(track, video, {name: value for name, value in options.items() if value not in ((), [], {})}, watched)
    with lock_outputs([out, plot, still], job.input_paths):
        read, turns = job.read("the still") if still else None, job.turns(rotation)
        survey = job.survey()
        motion = survey.motion(rotation=turns)
        fitted = [
            motion.fit(*fit, id=id_)
            for fit in fits
            for id_ in [one for one in motion.ids if fit[0] in motion.of(one)] or motion.ids
        ]
        if out:
            motion.save(out)
        else:
            sys.stdout.writelines(motion.text())
        for note in (*fitted, *motion.stays):
            (click.echo if out else say)(str(note))
        if plot:
            motion.plot(plot, *fitted)
        if still and read:
            write_still(still, job.tracks, survey.ids, survey.camera, read, job.calibration.pixel_aspect, strobe)
