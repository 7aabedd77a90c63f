"""HTK's quoting and escapes, which all its text formats share.

Octal escapes are bytes of UTF-8. Bytes that are not UTF-8 are kept as surrogates, so they are written back.
"""

import math
import re
from collections.abc import Iterator
from contextvars import ContextVar
from itertools import repeat
from operator import itemgetter
from pathlib import Path

from ...base.errors import place
from ...base.files import read_text

STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(?:[^\s"'\\]|\\.)(?:[^\s\\]|\\.)*"""
NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)

# HTK reads text as bytes, so its tools take any encoding that extends ASCII. Recipes need UTF-8.
ANY_ENCODING = ContextVar("ANY_ENCODING", default=False)

# A quote that nothing closes belongs to the word, as in 'EM.
FIELD = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')(?!\S)|(?:[^\s\\]|\\.?)+"""

_SPACES = " \t\v\f"
_FIELD = re.compile(FIELD, re.ASCII)
_NEEDS_CARE = re.compile(r"""["'\\]|[^ -~\t]""")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)", re.DOTALL)
_PLAIN = re.compile(r"[!#-&(-\[\]-~]+")
_PLAIN_BYTES = bytes(code for code in range(128) if _PLAIN.fullmatch(chr(code)))


def text_of(path: Path) -> str:
    """Read a text file, which must be UTF-8 unless ANY_ENCODING is set."""
    return read_text(path, strict=not ANY_ENCODING.get())


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Give a file's lines that are not blank, with their numbers and without white space at their ends."""
    return filter(itemgetter(1), enumerate(trimmed_lines(path), start=1))


def trimmed_lines(path: Path) -> list[str]:
    """List all of a file's lines, without white space at their ends."""
    text = text_of(path)
    lines = text.split("\n")
    return list(map(trimmed, lines) if "\\" in text else map(str.strip, lines, repeat(_SPACES)))


def trimmed(line: str) -> str:
    """Remove the white space at a line's ends, except at its end if a backslash escapes it."""
    stripped = line.strip(_SPACES)
    return line.lstrip(_SPACES) if stripped.endswith("\\") else stripped


def split_fields(line: str) -> list[str]:
    """Split a line into fields that keep their quotes, so that the label "1" differs from the number 1."""
    return _FIELD.findall(line) if _NEEDS_CARE.search(line) else line.split()


def names_in(line: str) -> list[str]:
    """Split a line into names, without their quotes and escapes."""
    return [unquote(field) for field in _FIELD.findall(line)] if _NEEDS_CARE.search(line) else line.split()


def first_name(line: str) -> str:
    """Give the first name on a line, without the cost of splitting the rest."""
    first = line.split(None, 1)[0]
    return first if first.isascii() and first.isalnum() else names_in(line)[0]


def is_plain(text: str, between: bytes = b"") -> bool:
    """Tell whether names are spelled as they are, without quotes or escapes. between: what may part them."""
    return text.isascii() and not text.encode().translate(None, _PLAIN_BYTES + between)


def unquote(field: str) -> str:
    """Turn a field into the name that it spells, by removing its quotes and escapes."""
    if field[:1] in "\"'" and field[1:].endswith(field[:1]):
        field = field[1:-1]
    return unescape(field)


def unescape(text: str) -> str:
    """Replace backslash escapes, the octal ones too, with what they stand for."""
    if "\\" not in text:
        return text
    plain = _ESCAPE.sub(lambda m: bytes([int(m[1], 8)]) if len(m[1]) == 3 else m[1], as_bytes(text))
    return plain.decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    """Encode text as UTF-8, giving back unchanged any bytes that were read in another encoding."""
    return text.encode(errors="surrogateescape")


def quoted(name: str) -> str:
    """Spell a name in double quotes, with escapes where it needs them."""
    if _PLAIN.fullmatch(name):
        return f'"{name}"'
    return '"' + "".join(_escaped(byte) for byte in as_bytes(name)) + '"'


def quote(name: str) -> str:
    """Spell a name as one field, in quotes only where it needs them."""
    if _PLAIN.fullmatch(name):
        return name
    spelled = quoted(name)
    return spelled if not name or " " in name or name[0] in "\"'" else spelled[1:-1]


def escape(name: str) -> str:
    """Spell a name as one field without quotes, as dictionaries have it."""
    if _PLAIN.fullmatch(name[:1] + name[1:].replace("'", "")):
        return name
    return "\\" * name.startswith("'") + quoted(name)[1:-1].replace(" ", "\\ ")


def escaped(names: list[str]) -> list[str]:
    """Apply `escape` to each name. As a rule, one look at them all shows that none needs it."""
    if all(names) and is_plain("".join(names)):
        return names
    return [name if name.isalnum() and name.isascii() else escape(name) for name in names]


def _escaped(byte: int) -> str:
    if byte in b'"\\':
        return "\\" + chr(byte)
    return chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}"


def number_in(field: str) -> float | None:
    """Read an unquoted field as a finite number. Returns None if it is not one."""
    if NUMBER.fullmatch(field) and math.isfinite(value := float(field)):
        return value
    return None


def place_of(name: str, path: Path, first_line: int = 1) -> str:
    """Find the line where a name first stands in a file, for a message. Readers so need not keep lines."""
    for number, line in numbered_lines(path):
        fields = _FIELD.findall(re.sub(r"\bW(ORD)?=", " ", line)) if number >= first_line else []
        if name in map(unquote, fields):
            return place(path, number)
    return place(path)


def excerpt(text: str) -> str:
    """Quote enough of some input for a message, so that the user can find it."""
    shown = "".join(character if character.isprintable() else "?" for character in text[:40])
    return f'"{shown}..."' if len(text) > 40 else f'"{shown}"'
