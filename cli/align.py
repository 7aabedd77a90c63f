"""`avfuse align`."""

from pathlib import Path

import click

from ..base.errors import raise_faults
from .batches import plugin_option


@click.command(short_help="Find the times of a corpus's words and phones.")
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--to", type=click.Path(path_type=Path), metavar="DIR", required=True, help="Where to write.")
@click.option(
    "--dictionary", metavar="FILE", help="The words' phones, or letters. Without it, each word is one model."
)
@click.option("--model", type=click.Path(path_type=Path), help="A model folder to use, in place of training.")
@click.option(
    "--segments",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="LIST.csv",
    help="Also write a list that cuts the recordings into utterances.",
)
@click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="A recipe's key, as video.mouth=frame."
)
@click.option("--overwrite", is_flag=True, help="Replace files that are there already.")
@click.option("-j", "--jobs", type=click.IntRange(1), default=1, metavar="N", help="Decode in N processes.")
@plugin_option
def align(
    corpus: Path,
    to: Path,
    dictionary: str | None,
    model: Path | None,
    segments: Path | None,
    settings: tuple[str, ...],
    overwrite: bool,
    jobs: int,
    plugins: tuple[Path, ...],
) -> None:
    """Align each recording of CORPUS with its text, and write TextGrids, CTM and MLF.

    CORPUS is a folder of recordings with a .lab or .txt beside each, or anything else that `custom` reads.
    """
    from ..base.plugins import load_plugins
    from ..pipeline.aligning.command import align_corpus
    from .messages import Terminal

    load_plugins(plugins)
    with (terminal := Terminal()).working("align"):
        done = align_corpus(
            corpus,
            to,
            dictionary,
            model,
            segments,
            settings,
            overwrite,
            1 if plugins else jobs,
            terminal.note,
        )
    click.echo(done.summary)
    raise_faults(done.faults)
