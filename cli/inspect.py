"""`avfuse inspect`."""

from pathlib import Path

import click

from .batches import plugin_option
from .messages import Terminal

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("out", type=_PATH)
@click.argument("utterance", metavar="ID")
@click.option("--condition", metavar="NAME", help="As white_10, or 'white 10 dB'.  [default: the first]")
@click.option("--variant", metavar="NAME", help="As in results.csv, where OUT holds several.")
@click.option("--to", type=_PATH, metavar="DIR", help="Write it there, with the sound, crops and arrays.")
@click.option("--corpus", type=_PATH, help="Where the corpus is now, if it has moved.")
@plugin_option
def inspect(
    out: Path,
    utterance: str,
    condition: str | None,
    variant: str | None,
    to: Path | None,
    corpus: Path | None,
    plugins: tuple[Path, ...],
) -> None:
    """Write a page that plays one utterance, with all that was recognised.

    OUT is the folder of a run, and ID is from its report or utterances.csv. Prints the page's path.
    """
    from ..pipeline.inspecting import inspect_utterance

    click.echo(inspect_utterance(Terminal(), out, utterance, condition, variant, to, corpus, plugins))
