"""Time each feature beside its floor or peer, on generated inputs, and print a Markdown table."""

import os
import tempfile
from importlib import import_module
from pathlib import Path

import click

# PyTorch goes last: with its objects about, collecting garbage would pause the window.
GROUPS = (
    "tracker",
    "several",
    "command",
    "files",
    "effects",
    "measuring",
    "viewer",
    "evaluator",
    "labeller",
    "search",
    "precise",
)


@click.command(help=__doc__)
@click.argument("groups", type=click.Choice(GROUPS), nargs=-1)
def main(groups: tuple[str, ...]) -> None:
    click.echo("| What | Measured | Floor or peer |\n|---|---|---|")
    for group in groups or GROUPS:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["COTRACK_CACHE"] = os.environ["XDG_STATE_HOME"] = f"{folder}/cache"
            for row in import_module(f"benchmarks.{group}").measure(Path(folder)):
                click.echo(f"| {' | '.join(row)} |")


main()
