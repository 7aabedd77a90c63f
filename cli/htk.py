"""`avfuse htk TOOL ARGS...`. The tools read their own arguments, as HTK's flags do not fit Click."""

import importlib

import click

TOOLS = ("HCopy", "HList", "HCompV", "HInit", "HRest", "HERest", "HHEd", "HParse", "HVite", "HResults")


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("tool", type=click.Choice(TOOLS), metavar="TOOL")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def htk(tool: str, args: tuple[str, ...]) -> None:
    """Run a line of an HTK script, without HTK.

    TOOL is HCopy, HList, HCompV, HInit, HRest, HERest, HHEd, HParse, HVite or HResults, and takes
    HTK's flags. With no arguments, it lists them.
    """
    importlib.import_module(f"..htk.tools.{tool.lower()}", __package__).TOOL.main(args)
