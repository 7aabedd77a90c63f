"""Where the program starts. A script calls HTK's tools hundreds of times, so they go round Click."""

import os
import sys
from collections.abc import Sequence

from ..htk.names import TOOLS, run_tool
from .process import errors_reported, set_up


def start() -> None:
    """Run the command line: an HTK tool directly, and any other command through Click."""
    if sys.argv[1:2] == ["htk"] and sys.argv[2:] and sys.argv[2] in TOOLS:
        start_tool(sys.argv[2], sys.argv[3:])
    from .main import main

    main(prog_name="avfuse")


def start_tool(name: str, arguments: Sequence[str]) -> None:
    """Run one HTK tool, and end the process with its status."""
    set_up()
    try:
        with errors_reported():
            run_tool(name, arguments)
            sys.stdout.flush()
    except BrokenPipeError:
        os._exit(1)
    # Its files are closed, and taking the interpreter apart is a tenth of a short command.
    os._exit(0)
