"""`avfuse htk TOOL ARGS...`. The tools read their own arguments, as HTK's flags do not fit Click."""

from pathlib import Path

import click

from ..htk.names import TOOLS, run_tool


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--link",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Make a command for each tool in this folder, to put on the PATH.",
)
@click.argument("tool", type=click.Choice(TOOLS), metavar="TOOL", required=False)
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def htk(link: Path | None, tool: str | None, args: tuple[str, ...]) -> None:
    """Run a line of an HTK script, without HTK.

    TOOL is HCopy, HList, HLEd, HDMan, HLStats, HParse, HBuild, HSGen, HCompV, HInit, HRest, HERest, HHEd,
    HVite, HDecode, HLRescore or HResults, and takes HTK's flags. With no arguments, it lists them.
    """
    if link and not tool:
        from ..htk.links import link_tools

        link_tools(link)
        click.echo(f"{len(TOOLS)} commands are in {link}. To use them, put that folder first on the PATH.")
    elif tool and not link:
        run_tool(tool, args)
    else:
        raise click.UsageError("Give a TOOL, or --link DIR.")
