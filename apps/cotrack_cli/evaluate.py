"""`cotrack evaluate`, `cotrack score` and `cotrack vot`."""

import json
from pathlib import Path
from typing import Any

import click

from cotrack_cli.terminal import PATH, PRESET, announce_compiling, jobs_option, progress, say, scheduler_option

_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the tables.")


@click.command()
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@click.option(
    "--tracker",
    "trackers",
    metavar="NAME",
    multiple=True,
    help="A preset; mil, csrt, kcf or boosting; or module:Class, perhaps with (name=value, …). Repeat for more.",
)
@click.option(
    "--results", type=PATH, metavar="FOLDER", multiple=True, help="A tracker's result files. Repeat for more."
)
@click.option("--protocol", metavar="BENCHMARK", help="Follow this one's, where the layout does not tell.")
@click.option(
    "--paper", is_flag=True, help="Redo the Co-SemiBoost paper's experiment: its five presets and MIL, five seeds."
)
@click.option("--seeds", type=click.IntRange(1), metavar="N", help="Runs of each tracker on each sequence (1).")
@jobs_option
@scheduler_option
@click.option(
    "--timeout",
    type=click.FloatRange(0.5),
    default=60,
    metavar="SECONDS",
    show_default=True,
    help="For one frame, before a tracker counts as hung.",
)
@click.option(
    "--out",
    type=PATH,
    default="cotrack-results",
    show_default=True,
    help="The folder for tracks, scores, plots and the report.",
)
@click.option("--pictures/--no-pictures", default=True, help="Whether the report shows the worst moments.")
@_json_option
def evaluate(
    paths: tuple[Path, ...],
    trackers: tuple[str, ...],
    paper: bool,
    seeds: int | None,
    out: Path,
    pictures: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Score trackers on every benchmark sequence under each PATH.

    Running it again goes on from the trials that are finished. The exit code is 1 if a sequence is
    broken or a tracker failed on one.
    """
    from cotrack.evaluation import runner
    from cotrack.evaluation.mot import MotEvaluation
    from cotrack_reports.evaluation import check_report_replaceable, write_mot_report, write_report
    from cotrack_reports.tables import headline_tables, mot_tables, problems, remarks

    check_report_replaceable(out)
    evaluation = runner.evaluate(
        paths,
        [*(runner.PAPER_TRACKERS if paper else ()), *trackers],
        seeds=seeds or (runner.PAPER_SEEDS if paper else 1),
        out=out,
        progress=lambda trials, count: progress(trials, count, "Tracking", "trial"),
        **options,
    )
    tables = mot_tables(evaluation) if isinstance(evaluation, MotEvaluation) else headline_tables(evaluation)
    click.echo(json.dumps(evaluation.to_dict(), indent=1) if as_json else "\n\n".join(map(str, tables)))
    for line in remarks(evaluation):
        say(line)
    if evaluation.unscored:
        say(f"The tracks are in {out / 'tracks'}.")
    if isinstance(evaluation, MotEvaluation):
        if tables:
            say(f"\nReport: {write_mot_report(evaluation, out)}")
    else:
        if tables:
            say(f"\nReport: {write_report(evaluation, out, pictures)}")
        for name, standing in evaluation.trackers.items():
            if standing.traceback:
                say(f"\n{name} crashed:\n{standing.traceback}")
    if lines := problems(evaluation):
        raise click.ClickException("not everything could be scored:\n  " + "\n  ".join(lines))


@click.command()
@click.argument("truth", type=PATH)
@click.argument("results", metavar="RESULT...", type=PATH, nargs=-1, required=True)
@_json_option
def score(truth: Path, results: tuple[Path, ...], as_json: bool) -> None:
    """Score result files against a TRUTH file.

    A result is cotrack's CSV, MOTChallenge's rows, or four numbers a row (x, y, w, h) with the pixel
    origin of its truth.
    """
    from cotrack.evaluation import scoring
    from cotrack_reports.tables import score_table

    scores = scoring.score(truth, results)
    click.echo(json.dumps(scores, indent=1) if as_json else score_table(scores))


@click.command()
@click.option("--preset", type=PRESET, metavar="NAME", default="default", help="The tracker to run.")
@click.option("--register", is_flag=True, help="Compile now, and print the entry for the toolkit's trackers.ini.")
def vot(preset: str, register: bool) -> None:
    """Serve the VOT toolkit, which starts this command itself and speaks TraX to it."""
    from cotrack.evaluation.trax_server import registry_entry, serve

    if register:
        announce_compiling()
        click.echo(registry_entry(preset))
    else:
        serve(preset)
