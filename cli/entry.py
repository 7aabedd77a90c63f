"""Where the program starts. A script calls HTK's tools hundreds of times, so they go round Click."""

import os
import sys
from collections.abc import Sequence

from ..htk.names import TOOLS, run_tool
from .process import faults_told, set_up


def start() -> None:
    if sys.argv[1:2] == ["htk"] and sys.argv[2:] and sys.argv[2] in TOOLS:
        start_tool(sys.argv[2], sys.argv[3:])
    from .main import main

    main(prog_name="avfuse")


def start_tool(name: str, arguments: Sequence[str]) -> None:
    set_up()
    try:
        with faults_told():
            run_tool(name, arguments)
            sys.stdout.flush()
    except BrokenPipeError:
        os._exit(1)
    # Its files are closed, and taking the interpreter apart is a tenth of a short command.
    os._exit(0)
