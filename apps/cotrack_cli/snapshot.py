"""`cotrack snapshot`."""

from pathlib import Path

import click

from cotrack.errors import InputError
from cotrack_cli.terminal import PATH, say, size_option


@click.command()
@click.argument("source")
@click.argument("image", type=PATH)
@click.option("--start", type=click.IntRange(0), default=0, metavar="FRAME", help="The frame to save, counted from 0.")
@size_option
def snapshot(source: str, image: Path, start: int, size: tuple[int, int] | None) -> None:
    """Save the first frame of any source as `cotrack track` sees it, to choose a box without a window."""
    from cotrack.exposure import displayable
    from cotrack.utils.outputs import PICTURE_SUFFIXES, check_suffix, lock_outputs, write_image
    from cotrack.video.frames import ENDLESS
    from cotrack.video.sources import open_source

    check_suffix(image, PICTURE_SUFFIXES)
    with lock_outputs([image], [Path(source)]), open_source(source, size) as opened:
        if (picture := next(opened.read(range(start, ENDLESS)), None)) is None:
            raise InputError(f"{opened.name} ends before frame {start}")
        write_image(image, displayable(picture.image))
    say("Wrote frame {} to {}, {}x{}.".format(picture.number, image, *opened.size))
