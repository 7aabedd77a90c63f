"""HTK's command lines: flags first, then operands, to which a script file (-S) adds more."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ...base.errors import UsageError
from ..formats.configuration import read_configuration
from ..formats.scripts import Source, read_script
from ..formats.strings import ANY_ENCODING, number_in
from .output import show, warn
from .settings import Settings


class Flag(NamedTuple):
    """A flag that a tool takes, with its line of help.

    values: N is a whole number, F any number, and other words are text; those in [ ] may be left out.
    """

    name: str
    values: str
    help: str


STANDARD_FLAGS = (
    Flag("-A", "", "print the command line"),
    Flag("-C", "FILE", "read a configuration file"),
    Flag("-D", "", "print the configuration"),
    Flag("-F", "FORMAT", "format of the data files: HTK, WAV, NIST, TIMIT, NOHEAD or ALIEN"),
    Flag("-G", "FORMAT", "format of the label files: HTK or TIMIT"),
    Flag("-H", "MMF", "load a model file"),
    Flag("-I", "MLF", "load a master label file"),
    Flag("-L", "FOLDER", "look for label files here"),
    Flag("-M", "FOLDER", "write model files here"),
    Flag("-S", "SCRIPT", "take more operands from this file"),
    Flag("-T", "N", "report progress, if not 0"),
    Flag("-V", "", "print the version"),
    Flag("-X", "EXTENSION", "extension of the label files (lab)"),
)
TEXT_FLAG = Flag("-b", "", "has no effect: networks are written as text")


class Call:
    """A parsed command line, with its configuration. given: each flag's values, for each use of it."""

    def __init__(
        self, tool: str, given: dict[str, list[list[str]]], operands: list[str], settings: Settings
    ) -> None:
        self.tool, self.given, self.operands, self.settings = tool, given, operands, settings

    def has(self, flag: str) -> bool:
        """Tell whether a flag was given."""
        return flag in self.given

    def text(self, flag: str) -> str | None:
        """Give the first value of a flag's last use, or None."""
        values = self.given.get(flag, [[]])[-1]
        return values[0] if values else None

    def number(self, flag: str, default: float, *, least: float = -math.inf) -> float:
        """Give a flag's value as a number, or the default. A value below `least` is an error."""
        value = float(self.text(flag) or default)
        if value < least:
            raise self.misuse(f"{flag} is {value:g}", f"Give {least:g} or more.")
        return value

    def paths(self, flag: str) -> list[Path]:
        """List the first value of each use of a flag, as paths."""
        return [Path(values[0]) for values in self.given.get(flag, [])]

    def letters(self, flag: str, default: str, allowed: str) -> str:
        """Give a flag's string of letters, or the default. A letter that is not allowed is an error."""
        letters = self.text(flag) or default
        if wrong := sorted(set(letters) - set(allowed)):
            raise self.misuse(f"{flag} {wrong[0]} is not supported", f"Choose among the letters {allowed}.")
        return letters

    def sources(self, first: int) -> list[Source]:
        """Parse the operands from number `first` on as data files."""
        return [Source.parse(operand) for operand in self.operands[first:]]

    @cached_property
    def traces(self) -> bool:
        """Whether -T asks for reports of progress."""
        return bool(self.number("-T", 0))

    def trace(self, line: str) -> None:
        """Print a line of progress, if -T asks for that."""
        if self.traces:
            show(line + "\n")

    def misuse(self, cause: str, way_out: str) -> UsageError:
        """Make the error for a wrong command line, with the tool's name."""
        return UsageError(f"{self.tool}: {cause}.\n{way_out}")


class Tool(NamedTuple):
    """One HTK command: its name, its flags, and the function that runs it.

    operands: as the usage line spells them. refused: HTK's other flags, by the feature that they ask for.
    """

    name: str
    operands: str
    flags: tuple[Flag, ...]
    run: Callable[[Call], None]
    refused: Mapping[str, str] = {}

    def main(self, arguments: Sequence[str]) -> None:
        """Parse the arguments and run the tool. With no arguments, print its usage."""
        before = ANY_ENCODING.set(True)
        try:
            self._main(arguments)
        finally:
            ANY_ENCODING.reset(before)

    def _main(self, arguments: Sequence[str]) -> None:
        if not arguments or arguments[0] == "--help":
            show(self.usage())
            return
        given, operands = self._parse(list(arguments))
        if "-A" in given:
            show(" ".join([self.name, *arguments, "\n"]))
        if "-V" in given:
            from importlib.metadata import version  # Slow to import, and seldom needed.

            show(f"{self.name} of avfuse {version('avfuse')}, after HTK 3.4.1\n")
        call = self._call(given, operands)
        if "-D" in given:
            show(call.settings.table())
        if not call.operands and given.keys() & {"-A", "-D", "-V"} and "-S" not in given:
            return
        wanted = self.operands.split()
        if "..." not in wanted[-1] and len(call.operands) > len(wanted):
            warn(f"{self.name} takes {len(wanted)} operands, and as in HTK the others have no effect.")
            del call.operands[len(wanted) :]
        if len(call.operands) < sum(not name.startswith("[") for name in wanted):
            raise call.misuse(
                f"the operands are {self.operands}, but the line has {len(call.operands)}",
                "Put every flag before them, and see that the script file (-S) is not empty.",
            )
        self.run(call)

    def usage(self) -> str:
        """Give the usage line and the list of flags."""
        lines = [f"  {f'{name} {values}':<22}{text}\n" for name, values, text in self.flags + STANDARD_FLAGS]
        return f"Usage: avfuse htk {self.name} [flags] {self.operands}\n\n" + "".join(lines)

    def _call(self, given: dict[str, list[list[str]]], operands: list[str]) -> Call:
        files = [os.environ.get("HCONFIG"), *(values[0] for values in given.get("-C", []))]
        lines = [setting for file in files if file for setting in read_configuration(Path(file))]
        settings = Settings(self.name, lines)
        for flag, name in (
            ("-F", "SOURCEFORMAT"),
            ("-O", "TARGETFORMAT"),
            ("-G", "SOURCELABEL"),
            ("-P", "TARGETLABEL"),
        ):
            for (value,) in given.get(flag, []):
                settings.put(name, value, f"{self.name} {flag}")
        for (script,) in given.get("-S", []):
            operands += read_script(Path(script))
        return Call(self.name, given, operands, settings)

    def _parse(self, rest: list[str]) -> tuple[dict[str, list[list[str]]], list[str]]:
        flags = {flag.name: flag for flag in self.flags + STANDARD_FLAGS}
        given: dict[str, list[list[str]]] = {}
        while rest and rest[0].startswith("-"):
            name = rest.pop(0)
            if name not in flags:
                feature = next(
                    (f" ({what})" for what, names in self.refused.items() if name in names.split()), ""
                )
                raise UsageError(
                    f"{self.name}: the flag {name}{feature} is not supported.\n"
                    f"`avfuse htk {self.name}` lists those that are."
                )
            required, _, optional = (part.split() for part in flags[name].values.rstrip("]").partition("["))
            for wanted, following in zip(optional, rest[len(required) :], strict=False):
                if not _fits(following, wanted) or following.startswith("-"):
                    break
                required.append(wanted)
            values, rest = rest[: len(required)], rest[len(required) :]
            if len(values) < len(required) or not all(map(_fits, values, required)):
                raise UsageError(
                    f'{self.name}: {name} takes {flags[name].values}, but is given "{" ".join(values)}".\n'
                    "N is a whole number, and F any number."
                )
            given.setdefault(name, []).append(values)
        if late := [operand for operand in rest if operand in flags]:
            raise UsageError(
                f"{self.name}: {late[0]} stands among the operands.\nPut every flag before them."
            )
        return given, rest


def _fits(value: str, wanted: str) -> bool:
    if wanted not in ("N", "F"):
        return True
    number = number_in(value)
    return number is not None and (wanted == "F" or number.is_integer())
