"""`cotrack render`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from cotrack.project.effects import DEFAULT_ASPECT, DEFAULT_CRF, DEFAULT_MARGIN, EFFECT_OPTION_NAMES, EffectOptions
from cotrack_cli.terminal import INTERRUPTED, PATH, progress, say, stop_requests
lazy from cotrack.project.render_job import open_work, write_effect

_MAX_PRINTED_RANGES = 20


@click.command()
@click.argument("work", type=PATH)
@click.option("--effect", type=click.Choice(list(EFFECT_OPTION_NAMES), case_sensitive=False), required=True)
@click.option("--out", type=PATH, required=True, help="The H.264 video to write.")
@click.option("--target", "targets", multiple=True, metavar="ID|NAME", help="Repeat for more (all).")
@click.option("--class", "classes", multiple=True, metavar="CLASS", help="Every target of this class. Repeat for more.")
@click.option(
    "--margin", type=float, metavar="FRACTION", help=f"Blur, pixelate: padding, in target sizes ({DEFAULT_MARGIN})."
)
@click.option(
    "--hold", type=float, metavar="SECONDS", help="Blur, pixelate: stop hiding a target this long from a box (never)."
)
@click.option("--aspect", metavar="W:H", help=f"Follow: the shape of the output ({DEFAULT_ASPECT}).")
@click.option("--zoom", type=float, metavar="FACTOR", help="Follow: crop this many times tighter (1).")
@click.option("--start", type=int, default=0, metavar="FRAME", help="The first frame to write, counted from 0.")
@click.option("--end", type=int, metavar="FRAME", help="The last frame to write.")
@click.option(
    "--crf", type=int, default=DEFAULT_CRF, metavar="N", help=f"Quality, from 1 (best) to 51 ({DEFAULT_CRF})."
)
@click.option("--video", type=PATH, help="The source, if WORK is a track CSV or the video has moved.")
@click.option("--review", type=PATH, help="Also write the frame ranges to review as CSV.")
def render(work: Path, out: Path, video: Path | None, review: Path | None, **option_values: Any) -> None:
    """Blur, pixelate, follow or label the targets of a saved work or a track CSV.

    Blur and pixelate hide a wider area, up to the whole frame, where a target is doubtful, lost or not tracked.
    Those frames are listed for review.
    """

    def show_progress(frames: Iterable[object], frame_count: int) -> Iterable[object]:
        return progress(frames, frame_count, "Rendering")

    options = EffectOptions(**option_values)
    project, source, input_paths = open_work(work, video)
    with source, stop_requests() as stop:
        review_ranges = write_effect(project, source, options, out, review, input_paths, show_progress, stop.is_set)
    if review_ranges is None:
        say("Interrupted. Nothing was written.")
        raise click.exceptions.Exit(INTERRUPTED)
    say(f"Wrote {out}." + " Review these frames:" * bool(review_ranges))
    for review_range in review_ranges[:_MAX_PRINTED_RANGES]:
        minutes, seconds = divmod(round((review_range.first - options.start) * source.slowed / source.rate, 1), 60)
        cause = review_range.describe_cause(project.tracks)
        say(f"  {minutes:.0f}:{seconds:04.1f}  {review_range.describe_frames()}, {cause}")
    if (omitted_count := len(review_ranges) - _MAX_PRINTED_RANGES) > 0:
        say(f"  and {omitted_count} more; {review or '--review FILE.csv'} lists them all.")
