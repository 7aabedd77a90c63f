"""Script files, which hold further arguments, and extended file names: `logical=physical[first,last]`."""

import re
from pathlib import Path
from typing import NamedTuple

from ...base.errors import AvfuseError, place
from .strings import excerpt, numbered_lines

# As in HTK, a backslash in a script is part of the name.
_WORD = re.compile(r""""([^"]*)"|'([^']*)'|([^\s"']\S*)|\S""", re.ASCII)
_EXTENDED = re.compile(r"(?:([^=]+)=)?(.+?)(?:\[(\d{1,12}),(\d{1,12})\])?", re.DOTALL)


class Source(NamedTuple):
    """A data file, or a segment of one, as a command line names it.

    name: the logical name, which selects the labels and names the output. segment: the first and last frame.
    """

    name: str
    path: str
    segment: tuple[int, int] | None = None

    @classmethod
    def parse(cls, text: str) -> "Source":
        """Read a plain or an extended file name."""
        if text and "=" not in text and text[-1] != "]":
            return cls(text, text)
        match = _EXTENDED.fullmatch(text)
        if not match or match[2].endswith("]"):
            raise AvfuseError(
                f"{excerpt(text)} is not a file's name.\nWrite a segment as logical=physical[first,last]."
            )
        logical, physical, first, last = match.groups()
        return cls(logical or physical, physical, (int(first), int(last)) if first else None)


def read_script(path: Path) -> list[str]:
    """Read the arguments in a script file."""
    words = []
    for number, line in numbered_lines(path):
        for parts in _WORD.findall(line):
            if not any(parts) or "\0" in line:
                raise AvfuseError(
                    f"{place(path, number)}: {excerpt(line)} is not a list of file names.\n"
                    "Close each quote, and save the script as plain text."
                )
            words.append("".join(parts))
    return words


def renamed(name: str, folder: str | None = None, extension: str | None = None) -> str:
    """Give a file's name another folder or extension. It stays text, since patterns match it as typed."""
    old_folder, slash, file = name.rpartition("/")
    if extension is not None:
        file = file.rsplit(".", 1)[0] + (f".{extension}" if extension else "")
    if folder is None:
        return old_folder + slash + file
    return f"{folder.removesuffix('/')}/{file}" if folder else file
