"""`cotrack label` and `cotrack adapt`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cotrack_cli.terminal import PATH, announce_compiling, jobs_option, progress, say, scheduler_option

if TYPE_CHECKING:
    from cotrack.labelling import Labelling, Resources

_views_option = click.option("--views", metavar="A,B", help="From hsv, lbp, hog, sift, hog-hof and embedding.")
_image_model_option = click.option(
    "--image-model", metavar="NAME", help="For the embedding: a Hugging Face name or a folder (facebook/dinov2-small)."
)


@click.command()
@click.argument("clips", type=PATH)
@click.option(
    "--labels", type=PATH, help="A CSV of file,label with a few clips of each class. Files are relative to CLIPS."
)
@click.option("--model", type=PATH, help="Apply this saved model, in place of learning from --labels.")
@click.option("--save", type=PATH, help="Keep the model in this file.")
@click.option("--out", type=PATH, help="Where the labels go, in place of standard output.")
@click.option("--sheet", type=PATH, help="Where the HTML contact sheet goes; by default, beside --out.")
@_views_option
@_image_model_option
@jobs_option
@scheduler_option
def label(
    clips: Path,
    labels: Path | None,
    model: Path | None,
    save: Path | None,
    out: Path | None,
    sheet: Path | None,
    jobs: int | None,
    scheduler: str | None,
    **options: str | None,
) -> None:
    """Label every clip under CLIPS, from a few labels or with a saved model."""
    given = {name: value for name, value in options.items() if value is not None}
    if bool(labels) == bool(model):
        raise click.UsageError("Give either --labels or --model.")
    if model and given:
        raise click.UsageError("A saved model has its own views and image model.")

    from cotrack import labelling
    from cotrack.labelling.inputs import clips_in
    from cotrack.utils.outputs import ARCHIVE, check_name, lock_outputs, write_atomically
    from cotrack_reports.labelling import write_contact_sheet, write_labels

    sheet = sheet or (out.with_name(f"{out.stem}-sheet.html") if out and (out.is_file() or not out.exists()) else None)
    inputs = [labels, model, *(clips / name for name in clips_in(clips))]
    click.get_current_context().with_resource(lock_outputs([out, sheet, save], inputs))
    check_name(out, "CSV", ".csv")
    check_name(sheet, "a web page", ".html", ".htm")
    check_name(save, *ARCHIVE)
    if labels:
        result = labelling.label(clips, labels, resources=_resources(jobs, scheduler), **given)
    else:
        result = labelling.apply_model(labelling.load_model(str(model)), clips, _resources(jobs, scheduler))
    if save:
        labelling.save_model(result.model, save)
    if out:
        with write_atomically(out) as partial, partial.open("w", encoding="utf-8", errors="surrogateescape") as file:
            write_labels(result, file)
    else:
        write_labels(result, sys.stdout)
    _summarise(result)
    if result.worth_labelling:
        say("Most worth labelling next:" + "".join(f"\n  {name}" for name in result.worth_labelling))
    if sheet:
        write_contact_sheet(result, clips, sheet)
        say(f"Contact sheet: {sheet}")


@click.command()
@click.argument("model", type=PATH)
@click.option("--examples", type=PATH, required=True, help="Images and labelled clips, in one folder for each class.")
@click.option("--clips", type=PATH, required=True, help="Unlabelled clips like those that the model is for.")
@_views_option
@_image_model_option
@jobs_option
@scheduler_option
def adapt(
    model: Path,
    examples: Path,
    clips: Path,
    views: str | None,
    image_model: str | None,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Create MODEL, or update it, from one batch of examples and clips. Apply it with `cotrack label --model`."""
    from cotrack import labelling
    from cotrack.utils.outputs import ARCHIVE, check_name, lock_outputs

    click.get_current_context().with_resource(lock_outputs([model]))
    check_name(None if model.exists() else model, *ARCHIVE)
    before = labelling.load_model(model) if model.exists() else None
    result = labelling.adapt(before, examples, clips, views, image_model, _resources(jobs, scheduler))
    labelling.save_model(result.model, model)
    _summarise(result)
    say(f"{'Updated' if before else 'Created'} {model}")


def _resources(jobs: int | None, scheduler: str | None) -> Resources:
    from cotrack.labelling import Resources

    announce_compiling()
    return Resources(jobs, scheduler, lambda files, count: progress(files, count, "Describing", "file"))


def _summarise(result: Labelling) -> None:
    for cause in result.unreadable.values():
        say(f"Left out: {cause}")
    labels = result.labels
    names = [*result.model.classes, *([""] if "" in labels else [])]
    say(f"{len(labels)} clips: " + ", ".join(f"{labels.count(name)} {name or 'of no known class'}" for name in names))
