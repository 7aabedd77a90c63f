"""Reading text, and writing files whole or not at all.

Every HTK tool loads this, so what they do not need is imported where it is used.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import AvfuseError, place

# In bytes, once unpacked.
LARGEST_TEXT = 1_000_000_000
_UNDECODED = re.compile("[\udc80-\udcff]")


def read_text(path: Path, wanted: str = "a text file", strict: bool = True, most: int = LARGEST_TEXT) -> str:
    """Read a UTF-8 file, which is gzipped if its name says so. All its lines end in a line feed.

    wanted: what to ask for where it is not text at all. strict: if False, other bytes become surrogates.
    most: the bytes that it may have.
    """
    if path.stat().st_size > most:
        raise _too_large(path, most)
    content = _gunzipped(path, most) if path.suffix.lower() == ".gz" else path.read_bytes()
    if b"\0" in content:
        if content.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise AvfuseError(f"{path}: this is not UTF-8 text.\nSave it as UTF-8.")
        raise AvfuseError(f"{path}: this is a binary file, and not UTF-8 text.\nGive {wanted}.")
    text = content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\r", "\n")
    if strict and not text.isascii() and (found := _UNDECODED.search(text)):
        line = text.count("\n", 0, found.start()) + 1
        raise AvfuseError(f"{place(path, line)}: this is not UTF-8 text.\nSave it as UTF-8.")
    return text


def is_undecoded(text: str) -> bool:
    """Tell whether text that was not read strictly holds bytes that are not UTF-8."""
    return not text.isascii() and bool(_UNDECODED.search(text))


def _gunzipped(path: Path, most: int) -> bytes:
    """Unpack a gzipped file, and refuse it if it then has more than `most` bytes."""
    import gzip
    import zlib

    try:
        with gzip.open(path) as file:
            content = file.read(most + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise AvfuseError(f"{path}: the file is damaged, or is not gzipped.\nCopy it again.") from None
    if len(content) > most:
        raise _too_large(path, most)
    return content


def _too_large(path: Path, most: int) -> AvfuseError:
    return AvfuseError(f"{path}: it holds over {most // 10**6:,} MB.\nGive a smaller file, or a part of it.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path to write to, which replaces `path` only if the block ends without an error."""
    scratch = path.with_name(f".{os.urandom(16).hex()}.part")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.filename is None or str(scratch) in map(str, (error.filename, error.filename2)):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    """Write text as UTF-8, or bytes, so that the file appears whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def file_digest(path: Path) -> str:
    """Compute the SHA-256 of a file's bytes, in hexadecimal."""
    import hashlib

    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def read_json(path: Path) -> Any:
    """Read a JSON file. If it is damaged, the error names the line."""
    import json

    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise AvfuseError(
            f"{path}, line {error.lineno}: the file is damaged.\nCopy or make it again."
        ) from None


def write_json(path: Path, content: object, indent: int | None = 1) -> None:
    """Write a JSON file, whole or not at all."""
    import json

    write_whole(path, json.dumps(content, indent=indent, ensure_ascii=False) + "\n")


def file_name(text: str) -> str:
    """Escape a user's text as one file name that is safe in HTK's lists. Different texts stay different."""
    return re.sub(r"^\.|[^A-Za-z0-9_.@,+-]", lambda m: "".join(f"={b:02X}" for b in m[0].encode()), text)
