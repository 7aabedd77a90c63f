"""Model lists: lines of `logical [physical]`."""

from collections.abc import Mapping
from pathlib import Path

from ...base.errors import AvfuseError, place
from .strings import names_in, numbered_lines, quote


def read_model_list(path: Path) -> dict[str, str]:
    """Read a model list, as the physical name of each logical name."""
    names: dict[str, str] = {}
    for number, line in numbered_lines(path):
        fields = names_in(line)
        if len(fields) > 2:
            raise AvfuseError(
                f"{place(path, number)}: the line holds {len(fields)} names.\n"
                "Give one model a line, or a logical name and then the model that stands for it."
            )
        if names.setdefault(fields[0], fields[-1]) != fields[-1]:
            raise AvfuseError(f'{place(path, number)}: "{fields[0]}" is listed twice.\nKeep one of the two.')
    if not names:
        raise AvfuseError(f"{path}: the list names no model.\nGive one model a line.")
    return names


def format_model_list(names: Mapping[str, str]) -> str:
    """Write a model list from the physical name of each logical name."""
    return "".join(
        quote(logical) + ("" if logical == physical else f" {quote(physical)}") + "\n"
        for logical, physical in names.items()
    )
