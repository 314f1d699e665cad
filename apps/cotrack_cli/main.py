"""The `cotrack` command. Each subcommand imports the library when it runs, so that help is instant."""

import errno
import gc
from contextlib import suppress

import click

from cotrack import __version__
from cotrack.errors import InputError, MissingExtra, out_of_memory
from cotrack.passwords import without_secrets
from cotrack_cli.demo import demo
from cotrack_cli.evaluate import evaluate, score, vot
from cotrack_cli.label import adapt, label
from cotrack_cli.measure import measure
from cotrack_cli.render import render
from cotrack_cli.search import search
from cotrack_cli.snapshot import snapshot
from cotrack_cli.track import track
from cotrack_cli.view import has_display, view


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except click.UsageError as error:
            if (message := without_secrets(error.format_message())) == error.format_message():
                raise
            raise click.UsageError(message, error.ctx) from None
        except OSError as error:
            if error.errno == errno.EPIPE:  # click ends quietly when `head` has had enough
                raise
            raise click.ClickException(without_secrets(f"{error.filename or 'output'}: {error.strerror}")) from None
        except Exception as error:
            if out_of_memory(error):
                raise click.ClickException("there is not enough memory for this input") from None
            raise


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="cotrack")
@click.pass_context
def main(context: click.Context) -> None:
    """Draw a box on anything in a video or a camera feed, and follow it.

    Without a command, it opens the viewer where there is a display.
    """
    gc.set_threshold(20_000)  # imports and tables make many lasting objects, and little garbage
    if context.invoked_subcommand is None:
        if has_display():
            with suppress(MissingExtra):
                context.invoke(view)
                return
        raise click.exceptions.NoArgsIsHelpError(context)


for command in (track, view, render, measure, snapshot, demo, evaluate, score, vot, label, adapt, search):
    main.add_command(command)
