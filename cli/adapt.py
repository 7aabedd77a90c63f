"""`avfuse adapt`."""

from pathlib import Path

import click

from .batches import picture_rate_option, plugin_option


@click.command(short_help="Make a copy of a model for one speaker.")
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("listed", metavar="LIST.csv", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--to", type=click.Path(path_type=Path), metavar="DIR", required=True, help="A new or empty folder."
)
@picture_rate_option
@plugin_option
def adapt(model: Path, listed: Path, to: Path, picture_rate: float | None, plugins: tuple[Path, ...]) -> None:
    """Make a copy of MODEL for the speaker whose recordings LIST.csv names.

    The list is as for the recipe `custom`. Rows without text adapt from the model's own guesses.
    """
    from ..base.plugins import load_plugins
    from ..pipeline.adapting import adapt_model

    load_plugins(plugins)
    click.echo(adapt_model(model, listed, to, picture_rate))
