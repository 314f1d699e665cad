"""`cotrack demo`."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from cotrack.errors import InputError
from cotrack_cli.terminal import PATH, PRESET, announce_compiling, say
from cotrack_cli.view import has_display, load_windows
lazy from cotrack.utils.generated_files import check_replaceable, record_generated


@click.command()
@click.argument("sample", type=click.Choice(["beetle", "throw"], case_sensitive=False), default="beetle")
@click.option("--out", type=PATH, default="cotrack-demo", show_default=True, help="The folder to write to.")
@click.option("--preset", type=PRESET, metavar="NAME", default="default", help="The tracker to show.")
@click.option("--window/--no-window", default=True, help="Whether to open the viewer, where there is a display.")
def demo(sample: str, out: Path, preset: str, window: bool) -> None:
    """Track a generated beetle and print the score, or write a thrown ball to measure."""
    announce_compiling()
    shown = _beetle(out, preset) if sample == "beetle" else _throw(out)
    if window and has_display():
        try:
            load_windows("the viewer").show_viewer(str(shown), preset)
        except InputError as error:
            say(f"No window: {error}")


@contextmanager
def _generate_files(directory: Path, paths: list[Path]) -> Iterator[None]:
    check_replaceable(directory, paths)
    directory.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        for path in filter(Path.is_file, paths):
            record_generated(directory, path)


def _throw(out: Path) -> Path:
    from cotrack.samples.ball import GRAVITY, STICK, Shot

    with _generate_files(out, [video := out / "throw.mp4"]):
        Shot().write(video)
    box, stick = (",".join(f"{value:g}" for value in values) for values in (Shot().box, STICK))
    click.echo(f"Wrote {video}: a ball that falls at {GRAVITY} m/s², above a metre stick. To measure that:")
    click.echo(f"  cotrack track {shlex.quote(str(video))} --box {box} --save throw.cotrack --out throw.csv")
    click.echo(f"  cotrack measure throw.cotrack --scale {stick},1 --fit y:parabola --out motion.csv --plot motion.png")
    return video


def _beetle(out: Path, preset: str) -> Path:
    from cotrack.evaluation.boxfiles import BoxFile
    from cotrack.evaluation.metrics import compare, scores
    from cotrack.evaluation.truth_files import read_labels
    from cotrack.project.job import add_boxes, new_project
    from cotrack.samples.beetle import write_sample
    from cotrack.video.sources import open_source
    from cotrack_cli.delivery import Outputs, deliver

    track_path, overlay_path, sample_directory = out / "track.csv", out / "overlay.mp4", out / "sample"
    outputs = Outputs(track_path, "csv", overlay_path)
    with _generate_files(
        out, [sample_directory / "video.mp4", sample_directory / "truth.csv", track_path, overlay_path]
    ):
        video, truth_file = write_sample(sample_directory)
        truth = read_labels(BoxFile(truth_file))[1].truth
        with outputs.lock_outputs([video]), open_source(video) as source:
            project = new_project(source, preset)
            add_boxes(project, source, truth.boxes[0].tolist())
            deliver(project, source, outputs)
    comparison = compare(truth, *project.tracks.of(1)[:2])
    score, hidden = scores(comparison), ~truth.visible
    click.echo(f"Precision at 20 px  {score['precision']:.3f}")
    click.echo(f"Success AUC         {score['auc']:.3f}")
    click.echo(f"Mean centre error   {score['error']:.1f} px")
    click.echo(
        f"Reported as lost    {(hidden & ~comparison.claimed).sum()} of the {hidden.sum()} frames that hide the target"
    )
    click.echo(f"Wrote {outputs.out} and {outputs.render}")
    return video.parent
