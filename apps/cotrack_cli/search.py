"""`cotrack search`."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cotrack.errors import InputError
from cotrack_cli.terminal import PATH, announce_compiling, progress, say
from cotrack_cli.view import load_windows

if TYPE_CHECKING:
    from cotrack.motion import MotionLibrary


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("query")
@click.option("--relevant", metavar="FILE", multiple=True, help="A motion of the kind you want. Repeat for more.")
@click.option("--irrelevant", metavar="FILE", multiple=True, help="One that is not. Repeat for more.")
@click.option("--top", type=click.IntRange(1), default=20, show_default=True, metavar="N", help="How many to show.")
@click.option(
    "--method",
    type=click.Choice(["default", "rankboost"]),
    default="default",
    help="rankboost is the paper's method alone.",
)
@click.option("--joints", type=PATH, help="A CSV of joint,name for a skeleton whose shape misleads.")
@click.option(
    "--fps",
    "rates",
    metavar="[PATTERN=]RATE",
    multiple=True,
    help="The capture rate of the files that fit, as in '79_*=60'; without a pattern, of AMC files (120).",
)
@click.option("--window", is_flag=True, help="Browse and mark the results in a window.")
def search(
    folder: Path,
    query: str,
    relevant: tuple[str, ...],
    irrelevant: tuple[str, ...],
    top: int,
    method: Any,
    joints: Path | None,
    rates: tuple[str, ...],
    window: bool,
) -> None:
    """List the motions in FOLDER that are most like QUERY: BVH, AMC, or CSV paths and tracks.

    Files are named from here or from FOLDER. In a file of several tracks, FILE#ID names one.
    """
    windows = load_windows("--window") if window else None

    from cotrack.motion import MotionLibrary
    from cotrack.motion.readers import SUFFIXES, USUAL_RATE, kind_of
    from cotrack.motion.rigs import read_joint_map
    from cotrack.utils.ordering import names_in

    announce_compiling()
    named = {name: _file(name, folder) for name in (query, *relevant, *irrelevant)}
    kind = kind_of(named[query][0])
    inside = [folder / name for name in names_in(folder, SUFFIXES, nested=True) if kind_of(Path(name)) == kind]
    if not inside:
        raise InputError(f"{folder} holds no {kind} files to compare {query} with")
    files = {file.resolve(): file for file in inside}
    if joints:
        files.pop(joints.resolve(), None)
    files |= {file.resolve(): file for file, _ in named.values() if file.resolve() not in files}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        library = MotionLibrary.from_files(
            files.values(),
            read_joint_map(joints) if joints else None,
            lambda items, count: progress(items, count, "Reading", "file"),
            dict(map(_rate, rates)),
        )
    index = {name: _index(library, files[file.resolve()], target) for name, (file, target) in named.items()}
    marks = [index[name] for name in relevant], [index[name] for name in irrelevant]
    ranking = library.search(index[query], *marks, method=method)
    for item in library.items:
        if item.fault:
            say(f"Left out: {item.fault}")
    if assumed := sum(item.rate_assumed for item in library.items):
        say(f"{assumed} of the files state no rate, and are read at {USUAL_RATE:g} frames a second; see --fps.")
    if windows:
        windows.show_search(library, index[query], *marks, method, top)
        return
    for rank, found in enumerate(ranking[1 : top + 1], 1):
        click.echo(f"{rank:>3}  {library.items[found]}")


def _rate(text: str) -> tuple[str, float]:
    pattern, _, rate = text.rpartition("=")
    try:
        return pattern or "*.[aA][mM][cC]", float(rate)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not RATE or PATTERN=RATE", param_hint="--fps") from None


def _file(name: str, folder: Path) -> tuple[Path, int | None]:
    stem, _, target = name.rpartition("#")
    for text, which in ((name, None), *([(stem, int(target))] if stem and target.isdecimal() else [])):
        for file in (Path(text), folder / text):
            if file.is_file():
                return file, which
    raise InputError(f"{name} does not exist, here or in {folder}")


def _index(library: MotionLibrary, file: Path, target: int | None) -> int:
    held = {item.id: index for index, item in enumerate(library.items) if item.file == file}
    if None in held:
        return held[None]
    if target not in held:
        raise InputError(f"{file} holds the tracks {', '.join(map(str, held))}; name one as {file}#{next(iter(held))}")
    return held[target]
