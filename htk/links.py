"""Commands with HTK's names, so that a script runs as it is."""

import shlex
import sys
from pathlib import Path

from ..base.errors import AvfuseError
from ..base.files import replacing
from .names import TOOLS

MARK = "# Made by avfuse htk --link."


def link_tools(folder: Path) -> None:
    """Write a small program with each tool's name into a folder. No file of another's making is replaced."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in (folder / tool for tool in TOOLS):
        if path.exists() and (path.is_dir() or MARK.encode() not in path.read_bytes()):
            raise AvfuseError(f"{path}: this exists, and avfuse did not make it.\nChoose another folder.")
    for tool in TOOLS:
        with replacing(folder / tool) as scratch:
            scratch.write_bytes(_program(tool).encode(errors="surrogateescape"))
            scratch.chmod(0o755)


def _program(tool: str) -> str:
    """The shell reads the second line as a command, and Python as a string. #! cannot name every path."""
    return (
        f"#!/bin/sh\n'''exec' {shlex.quote(sys.executable)} \"$0\" \"$@\"\n' '''\n{MARK}\n"
        f'import sys\n\nfrom avfuse.cli.entry import start_tool\n\nstart_tool("{tool}", sys.argv[1:])\n'
    )
