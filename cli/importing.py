"""`avfuse import`."""

from pathlib import Path

import click

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("import", short_help="Make a model folder of HTK's models.")
@click.argument("files", metavar="HMMDEFS...", nargs=-1, required=True, type=_FILE)
@click.option(
    "--config", "configs", type=_FILE, multiple=True, required=True, help="HCopy's settings for the models."
)
@click.option("--dictionary", type=_FILE, required=True, help="The words, spelled in the models' phones.")
@click.option(
    "--to", type=click.Path(path_type=Path), metavar="MODEL", required=True, help="A new or empty folder."
)
@click.option(
    "--rate", type=int, metavar="HZ", help="Of the training sound.  [default: SOURCERATE's, or 16000]"
)
@click.option("--silence", metavar="NAME", help="The model of silence.  [default: sil]")
@click.option("--grammar", type=_FILE, help="Recognise the sentences of this HParse grammar.")
@click.option("--network", type=_FILE, help="Or those of this SLF network.")
@click.option("--language-model", type=_FILE, help="Or any, under this ARPA n-gram model.")
@click.option("--scale", type=float, help="Of the words' log probabilities, as HVite's -s.  [default: 10]")
@click.option("--penalty", type=float, help="Added for each word, as HVite's -p.  [default: -10]")
def import_(
    files: tuple[Path, ...],
    configs: tuple[Path, ...],
    dictionary: Path,
    to: Path,
    rate: int | None,
    silence: str | None,
    grammar: Path | None,
    network: Path | None,
    language_model: Path | None,
    scale: float | None,
    penalty: float | None,
) -> None:
    """Make a model folder of models that were trained with HTK, to align or recognise with.

    HMMDEFS are their files, such as macros and hmmdefs, and the tiedlist of tied triphones. Without a
    grammar, network or language model, any word of the dictionary may follow any other.
    """
    from ..pipeline.importing import Sentences, import_model

    sentences = Sentences(grammar, network, language_model, scale, penalty)
    done, notes = import_model(files, configs, dictionary, to, sentences, rate, silence)
    for note in notes:
        click.echo(note, err=True)
    click.echo(done)
