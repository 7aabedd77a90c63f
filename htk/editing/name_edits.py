"""What the scripts of HLEd and HDMan share: a command on each line, and edits of a row of names."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...base.errors import AvfuseError, place
from ..formats.strings import excerpt, names_in, numbered_lines

ANY = "*"
MANY = 1 << 20


class Command(NamedTuple):
    """One line of a script: its two-letter name, its arguments, and its place for messages."""

    name: str
    arguments: list[str]
    place: str


def read_commands(
    path: Path, sizes: Mapping[str, tuple[int, int]], short: Mapping[str, str]
) -> list[Command]:
    """Read a script's commands, and check their numbers of arguments.

    sizes: each command's fewest and most arguments. short: the names that older scripts have.
    """
    commands = []
    for number, line in numbered_lines(path):
        if line.startswith("#"):
            continue
        name, *arguments = names_in(line)
        name, where = short.get(name, name), place(path, number)
        if name not in sizes:
            raise AvfuseError(
                f"{where}: the command {excerpt(name)} is not supported.\nThese are: {' '.join(sizes)}."
            )
        fewest, most = sizes[name]
        if len(arguments) < fewest:
            raise AvfuseError(
                f"{where}: {name} needs {fewest} arguments, but has {len(arguments)}.\nAdd the rest."
            )
        commands.append(Command(name, arguments[:most], where))
    return commands


class ContextSets:
    """The sets of names that DC defines. Any other name stands for itself."""

    def __init__(self, commands: Sequence[Command]) -> None:
        self._sets = {arguments[0]: set(arguments[1:]) for name, arguments, _ in commands if name == "DC"}

    def places(self, names: Sequence[str], pattern: Sequence[str], outside: str = "") -> Iterator[int]:
        """Yield the positions at which the names fit a pattern (left context, name, right context).

        outside: what counts as standing before the first name and after the last.
        """
        left, wanted, right = pattern
        around = [outside, *names, outside]
        for at, name in enumerate(names):
            if name == wanted and self._fits(around[at], left) and self._fits(around[at + 2], right):
                yield at

    def _fits(self, name: str, context: str) -> bool:
        return context == ANY or name in self._sets.get(context, (context,))


def runs_of(wanted: Sequence[str], names: Sequence[str]) -> list[slice]:
    """Find where the wanted names occur in a row. The last place comes first, so each can be replaced."""
    runs: list[slice] = []
    for at in (at for at, name in enumerate(names) if name == wanted[0]):
        if names[at : at + len(wanted)] == wanted and (not runs or runs[-1].stop <= at):
            runs.append(slice(at, at + len(wanted)))
    return runs[::-1]


def context_ends(command: Command) -> tuple[str, str]:
    """Give the contexts that LC, RC or TC puts before the first name and after the last."""
    return (command.arguments[0], command.arguments[-1]) if command.arguments else ("", "")
