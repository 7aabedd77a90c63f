"""`avfuse export`."""

import shlex
from pathlib import Path

import click

from .batches import plugin_option
from .messages import Terminal


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--split", metavar="N", required=True, help="The split to export.")
@click.option(
    "--to", type=click.Path(path_type=Path), metavar="DIR", required=True, help="A new or empty folder."
)
@click.option("--variant", metavar="NAME", help="As in results.csv, where OUT holds several.")
@click.option(
    "--condition", metavar="NAME", help="As its folder of hypotheses, such as white_10.  [default: clean]"
)
@plugin_option
def export(
    out: Path, split: str, to: Path, variant: str | None, condition: str | None, plugins: tuple[Path, ...]
) -> None:
    """Write all that HTK needs to decode a split's test set.

    OUT is the folder of a run. Prints the HVite and HResults lines, which are also in DIR/decode.sh.
    """
    from ..base.plugins import load_plugins
    from ..pipeline.engine.backends import Local
    from ..pipeline.engine.runner import Runner
    from ..pipeline.engine.store import Store
    from ..pipeline.export import COMMANDS, export_split
    from ..pipeline.steps.kernels import compile_kernels

    load_plugins(plugins)
    export_split(Runner(Store(out), Local(), Terminal(), compile_kernels), split, to, variant, condition)
    click.echo("\n".join([f"cd {shlex.quote(str(to.absolute()))}", *COMMANDS]))
