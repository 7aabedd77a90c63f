"""The options that all recipe commands share, and the batch that they describe."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .messages import Terminal

if TYPE_CHECKING:
    from ..pipeline.batch import Batch


picture_rate_option = click.option(
    "--picture-rate",
    type=click.FloatRange(1, 1000),
    metavar="N",
    help="The pictures in a second, where a video is a folder of them.",
)
plugin_option = click.option(
    "--plugin",
    "plugins",
    type=click.Path(path_type=Path),
    multiple=True,
    metavar="FILE.py",
    help="A file with parts of your own. May be repeated.",
)


def recipe_options(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate a command with the argument RECIPE and the options that all recipe commands take."""
    path, count = click.Path(path_type=Path), click.IntRange(1, 4096)
    for option in reversed(
        [
            click.argument("recipes", metavar="RECIPE...", nargs=-1, required=True),
            click.option("--corpus", type=path, help="The corpus's folder, or its CSV list."),
            click.option("--out", type=path, metavar="DIR", help="Where results go.  [default: out/RECIPE]"),
            click.option(
                "--set", "settings", multiple=True, metavar="KEY=YAML", help="Change a key of the recipe."
            ),
            click.option("--split", metavar="N", help="Work on this split only."),
            click.option("-j", "--jobs", type=count, metavar="N", help="Workers.  [default: usable cores]"),
            click.option(
                "--cluster", metavar="PROFILE", help="Run on a cluster: a file, or a built-in name."
            ),
            plugin_option,
        ]
    ):
        command = option(command)
    return command


def readable_options(command: click.Command, args: list[str]) -> dict[str, Any]:
    """Read as many options as possible from a wrong command line. Unknown options count as arguments."""
    return command.make_context(None, args, resilient_parsing=True, ignore_unknown_options=True).params


def batch_of(**options: Any) -> AbstractContextManager["Batch"]:
    """Start the batch that a command's options describe, with its messages on the terminal."""
    from ..pipeline.starting import start_batch

    return start_batch(Terminal(), **options)
