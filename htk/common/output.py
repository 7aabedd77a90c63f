"""What the tools print and write."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from ...base.errors import AvfuseError
from ...base.files import replacing
from ..formats.strings import as_bytes

MOST_NAMES_SHOWN = 20
_HIGH_OCTAL = re.compile(rb"\\\\|\\([23][0-7]{2})")


# What a worker has printed, for its parent to pass on: whether each is a warning, and its text.
Printed = list[tuple[bool, str]]
_held: ContextVar[Printed | None] = ContextVar("held", default=None)


def show(text: str) -> None:
    """Print text to standard output."""
    release([(False, text)])


def warn(message: str) -> None:
    """Print a warning to standard error."""
    release([(True, f"warning: {message}\n")])


@contextmanager
def held_back() -> Iterator[Printed]:
    """Collect what is printed within the block, so that a worker's parent can print it in order."""
    printed: Printed = []
    before = _held.set(printed)
    try:
        yield printed
    finally:
        _held.reset(before)


def release(printed: Printed) -> None:
    """Print collected text and warnings, or collect them again if output is being held back."""
    if (held := _held.get()) is not None:
        held += printed
        return
    for is_warning, text in printed:
        if is_warning:
            sys.stdout.flush()
            sys.stderr.write(text)
        else:
            # As bytes, so that names come out as they went in, in any locale.
            sys.stdout.buffer.write(as_bytes(text))


def listed(names: Iterable[str]) -> str:
    """Join names for a message, cut short if there are many."""
    names = list(names)
    more = len(names) - MOST_NAMES_SHOWN
    return ", ".join(names[:MOST_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def check_folder(folder: Path) -> None:
    """Raise an error unless a folder exists. Call it before the work, so that none is wasted."""
    if not folder.is_dir():
        raise AvfuseError(f"{folder}: there is no such folder to write into.\nCreate it first.")


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write several files. None takes its place until all are written, as they may replace the inputs."""
    for path in contents:
        if path.is_dir():
            raise AvfuseError(f"{path}: this is a folder.\nGive the name of a file to write.")
    with ExitStack() as written:
        for path, content in contents.items():
            # Scripts write to /dev/null and /dev/stdout, which must not be replaced.
            is_device = path.exists() and not path.is_file()
            (path if is_device else written.enter_context(replacing(path.resolve()))).write_bytes(content)


def write_texts(texts: Mapping[Any, str], raw_bytes: bool) -> None:
    """Write texts by their files' names. raw_bytes: bytes beyond ASCII are not in octal (NONUMESCAPES)."""

    def unescaped(content: bytes) -> bytes:
        return _HIGH_OCTAL.sub(lambda m: bytes([int(m[1], 8)]) if m[1] else m[0], content)

    contents = {Path(name): as_bytes(text) for name, text in texts.items()}
    write_files({path: unescaped(content) if raw_bytes else content for path, content in contents.items()})
