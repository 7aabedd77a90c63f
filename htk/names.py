"""Which tools there are. Each is the TOOL of the module in `tools` with its name in small letters."""

import importlib
from collections.abc import Sequence

TOOLS = (
    *("HCopy", "HList", "HLEd", "HDMan", "HLStats", "HParse", "HBuild", "HSGen"),
    *("HCompV", "HInit", "HRest", "HERest", "HHEd", "HVite", "HDecode", "HLRescore", "HResults"),
)


def run_tool(name: str, arguments: Sequence[str]) -> None:
    """Import one tool by its HTK name, and run it with these arguments."""
    importlib.import_module(f".tools.{name.lower()}", __package__).TOOL.main(arguments)
