"""Configuration files: lines of `[MODULE:] NAME = value`, comments after #, and `#include "file"`."""

import re
from pathlib import Path
from typing import NamedTuple

from ...base.errors import AvfuseError, place
from .strings import excerpt, numbered_lines

MOST_INCLUDES = 100

_SETTING = re.compile(r"""(?:(\w+)\s*:\s*)?(\w+)\s*=\s*("[^"]*"|'[^']*'|[^\s#"']+|$)\s*""")
_INCLUDE = re.compile(r"""#include\s+["']([^"'\0]+)["']""")


class Setting(NamedTuple):
    """One NAME = value, with its place for messages. Module and name are in capitals; the module may be
    empty.
    """

    module: str
    name: str
    value: str
    place: str


def read_configuration(path: Path, included: list[Path] | None = None) -> list[Setting]:
    """Read a file's settings in order, with those that it includes. included: the files so far."""
    included = [] if included is None else included
    settings = []
    for number, line in numbered_lines(path):
        if match := _INCLUDE.match(line):
            included.append(path.parent / match[1])
            if len(included) > MOST_INCLUDES:
                raise AvfuseError(
                    f"{place(path, number)}: more than {MOST_INCLUDES} files are included.\n"
                    "See that no file includes itself."
                )
            settings += read_configuration(included[-1], included)
            continue
        rest = line
        while match := _SETTING.match(rest):
            module, name, value = match.groups("")
            if value:
                settings.append(
                    Setting(module.upper(), name.upper(), value.strip("\"'"), place(path, number))
                )
            rest = rest[match.end() :]
        if rest and not rest.startswith("#"):
            raise AvfuseError(
                f"{place(path, number)}: {excerpt(line)} is not a setting.\nWrite one NAME = value a line."
            )
    return settings
