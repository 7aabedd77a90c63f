"""What the tools print and write."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from ...base.errors import AvfuseError
from ...base.files import replacing
from ..formats.strings import as_bytes

MOST_NAMES_SHOWN = 20


def show(text: str) -> None:
    """As bytes, so that names come out as they went in, in any locale."""
    sys.stdout.buffer.write(as_bytes(text))


def warn(message: str) -> None:
    sys.stdout.flush()
    print(f"warning: {message}", file=sys.stderr)


def listed(names: Iterable[str]) -> str:
    names = list(names)
    more = len(names) - MOST_NAMES_SHOWN
    return ", ".join(names[:MOST_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def check_folder(folder: Path) -> None:
    """Called before the work, so that none is wasted."""
    if not folder.is_dir():
        raise AvfuseError(f"{folder}: there is no such folder to write into.\nCreate it first.")


def write_files(contents: Mapping[Path, bytes]) -> None:
    """No file takes its place until all are written, as a command's outputs may replace its inputs."""
    for path in contents:
        if path.is_dir():
            raise AvfuseError(f"{path}: this is a folder.\nGive the name of a file to write.")
    with ExitStack() as written:
        for path, content in contents.items():
            # Scripts write to /dev/null and /dev/stdout, which must not be replaced.
            is_device = path.exists() and not path.is_file()
            (path if is_device else written.enter_context(replacing(path.resolve()))).write_bytes(content)
