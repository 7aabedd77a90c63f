"""Reading text, and writing files whole or not at all.

Every HTK tool loads this, so what they do not need is imported where it is used.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import AvfuseError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise AvfuseError(f"{path}: this is not UTF-8 text.\nSave it as UTF-8.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path beside `path`, which takes its place only if the block ends well."""
    scratch = path.with_name(f".{os.urandom(16).hex()}.part")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def file_digest(path: Path) -> str:
    import hashlib

    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def read_json(path: Path) -> Any:
    import json

    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise AvfuseError(
            f"{path}, line {error.lineno}: the file is damaged.\nCopy or make it again."
        ) from None


def write_json(path: Path, content: object, indent: int | None = 1) -> None:
    import json

    write_whole(path, json.dumps(content, indent=indent, ensure_ascii=False) + "\n")


def file_name(text: str) -> str:
    """A user's text as one file name that is safe in HTK's lists. Different texts stay different."""
    return re.sub(r"^\.|[^A-Za-z0-9_.@,+-]", lambda m: "".join(f"={b:02X}" for b in m[0].encode()), text)
