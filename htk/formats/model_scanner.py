"""The keywords, names and numbers of model files. In a binary file, a keyword is a colon and a code."""

import math
import re
import struct
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NoReturn

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError, place
from .strings import STRING, excerpt, unquote

CODES = {
    **{"BEGINHMM": 0, "USE": 1, "ENDHMM": 2, "NUMMIXES": 3, "NUMSTATES": 4, "STREAMINFO": 5, "VECSIZE": 6},
    **{"NULLD": 7, "POISSOND": 8, "GAMMAD": 9, "RELD": 10, "GEND": 11, "DIAGC": 12, "FULLC": 13},
    **{"XFORMC": 14, "STATE": 15, "TMIX": 16, "MIXTURE": 17, "STREAM": 18, "SWEIGHTS": 19, "MEAN": 20},
    **{"VARIANCE": 21, "INVCOVAR": 22, "XFORM": 23, "GCONST": 24, "DURATION": 25, "INVDIAGC": 26},
    **{"TRANSP": 27, "DPROB": 28, "LLTC": 29, "LLTCOVAR": 30, "PARENTXFORM": 91, "LINXFORM": 94},
    **{"LOGDET": 97, "BLOCKINFO": 98, "BLOCK": 99, "MMFIDMASK": 104, "INPUTXFORM": 109},
}
END = "the end of the file"
LEAST_VARIANCE = 1e-30
LARGEST_VALUE = float(np.finfo(np.float32).max)

_BY_CODE = {code: keyword for keyword, code in CODES.items()}
_SYMBOL = re.compile(rb"\s*(<\w{1,40}>|~[A-Za-z]|:.|\Z)?", re.DOTALL)
_NAME = re.compile(rb"\s*(" + STRING.encode() + rb")")
_WORD = re.compile(rb"\s*([^\s<]+)")
_BRACED = re.compile(rb"\s*(\{[^}]*\})")
_INTEGER = re.compile(rb"\s*(\d{1,9})(?![\d.])")
_GAUSSIAN = re.compile(
    rb"\s*<MEAN> (\d{1,4})\n([^<]*)<VARIANCE> \1\n([^<]*)<GCONST> -?\d\.\d+e[-+]\d\d(?=\s)"
)
_COMPONENT = re.compile(rb"\s*<MIXTURE> (\d{1,4}) (\d\.\d+e[-+]0\d)(?=\n[<~])")
_UP_TO_SYMBOL = re.compile(rb"[^<~:]*")


def holds_transforms(path: Path) -> bool:
    """Tell whether a file of macros holds those of adaptation, and not models."""
    with path.open("rb") as file:
        return bool(re.match(rb"(\xef\xbb\xbf)?\s*~[abr]", file.read(256)))


@lru_cache(maxsize=256)
def _symbol(spelled: bytes | None) -> tuple[str, bool]:
    """As `Scanner.peek` gives it, and whether it is binary."""
    if not spelled:
        return "" if spelled is None else END, False
    if spelled.startswith(b":"):
        return _BY_CODE.get(spelled[1], ""), True
    return (spelled.lower() if spelled.startswith(b"~") else spelled[1:-1].upper()).decode(), False


class Scanner:
    """Reads a text or binary model file symbol by symbol, and says where a fault is."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        self._position = self._last = 0
        self._binary = self._any_binary = False
        self._order = ""
        self._peeked = (-1, 0, ("", False))

    def peek(self) -> str:
        """Look at the next symbol: a keyword in capitals, a macro type such as ~h, END, or else ""."""
        if self._peeked[0] != self._position:
            match = _SYMBOL.match(self._data, self._position)
            assert match
            self._peeked = self._position, match.end(), _symbol(match[1])
        return self._peeked[2][0]

    def take(self) -> str:
        """Read the next symbol, spelled as `peek` gives it."""
        self.peek()
        _, self._position, (symbol, self._binary) = self._peeked
        self._last = self._position
        self._any_binary |= self._binary
        return symbol

    def take_if(self, symbol: str) -> bool:
        """Read the next symbol if it is this one, and tell whether it was."""
        return self.peek() == symbol and bool(self.take())

    def expect(self, symbol: str) -> None:
        """Read this symbol, or raise an error."""
        if not self.take_if(symbol):
            self.unexpected(symbol if symbol[0] == "~" else f"<{symbol}>")

    def word(self) -> str:
        """Read an unquoted word, which ends at a space or at the next keyword."""
        return self._text(_WORD, "a word")

    def name(self) -> str:
        """Read a name, which may be in quotes."""
        return unquote(self._text(_NAME, "a name"))

    def braced(self) -> str:
        """Read an item list with its braces."""
        return self._text(_BRACED, "an item list in { }")

    def _text(self, pattern: re.Pattern[bytes], what: str) -> str:
        if not (match := pattern.match(self._data, self._position)):
            self.unexpected(what)
        self._position = match.end()
        return match[1].decode(errors="surrogateescape")

    @property
    def line(self) -> int:
        """The number of the line that holds the last symbol read."""
        return self._data.count(b"\n", 0, self._last) + 1

    def integer(self, what: str, least: int, most: int, *, wide: bool = False) -> int:
        """Read a whole number from `least` to `most`. what: its meaning. wide: of four bytes in binary."""
        if self._binary and wide:
            (value,) = struct.unpack(f"{self._order or '>'}i", self._bytes(4))
        elif self._binary:
            stored = self._bytes(2)
            # A file's first number is a small count, which tells its byte order.
            self._order = self._order or ("<" if stored[1] == 0 else ">")
            (value,) = struct.unpack(self._order + "h", stored)
        elif match := _INTEGER.match(self._data, self._position):
            value, self._position = int(match[1]), match.end()
        else:
            self.unexpected(what)
        if not least <= value <= most:
            self.fail(f"{what} is {value}", f"Here it must be from {least} to {most}.")
        return value

    def reals(self, count: int) -> Array:
        """Read so many finite numbers."""
        if self._binary:
            values = struct.unpack(f"{self._order or '>'}{count}f", self._bytes(4 * count))
        else:
            match = _UP_TO_SYMBOL.match(self._data, self._position)
            assert match
            try:
                values = tuple(map(float, match[0].split()))
            except ValueError:
                self.fail("among the values here is text that is not a number", "Correct it.")
            if len(values) != count:
                self.fail(
                    f"{count} values should follow, but {len(values)} do", "Correct the values or the size."
                )
            self._position = match.end()
        if not math.hypot(*values) <= LARGEST_VALUE:
            self.fail("a value is infinite or not a number", "Train the model again, with a variance floor.")
        return np.fromiter(values, np.float64, count)

    def plain_component(self, most: int) -> tuple[int, float] | None:
        """Read a component's number, from 1 to `most`, and its weight if they come next as valid text."""
        if (match := _COMPONENT.match(self._data, self._position)) and 1 <= int(match[1]) <= most:
            self._position = self._last = match.end()
            return int(match[1]), float(match[2])
        return None

    def plain_gaussian(self) -> tuple[Array, Array] | None:
        """Read a mean and variance in one go if they come next as valid text, or else return None.

        Most of a file is such Gaussians, so this is the fast path.
        """
        if match := _GAUSSIAN.match(self._data, self._position):
            size, means, variances = int(match[1]), match[2].split(), match[3].split()
            with suppress(ValueError):
                values = [*map(float, means), *map(float, variances)]
                sound = math.hypot(*values) <= LARGEST_VALUE and min(values[size:]) >= LEAST_VARIANCE
                if sound and len(means) == len(variances) == size:
                    self._position = match.end()
                    both = np.fromiter(values, np.float64, 2 * size)
                    return both[:size], both[size:]
        return None

    def _bytes(self, count: int) -> bytes:
        if self._position + count > len(self._data):
            self.fail("the file is truncated", "Make the file again.")
        self._position += count
        return self._data[self._position - count : self._position]

    def unexpected(self, wanted: str) -> NoReturn:
        """Raise an error that says what was wanted and what comes next."""
        symbol, rest = self.peek(), self._data[self._position :].lstrip()
        self._last = len(self._data) - len(rest)
        found = f"<{symbol}>" if symbol.isupper() else symbol
        found = found or excerpt(rest[:50].split()[0].decode(errors="replace"))
        self.fail(f"expected {wanted}, but found {found}", "Correct the model file, or make it again.")

    def fail(self, cause: str, way_out: str) -> NoReturn:
        """Raise an error at the line or byte of the last symbol."""
        where = f"{self.path}, byte {self._last}" if self._any_binary else place(self.path, self.line)
        raise AvfuseError(f"{where}: {cause}.\n{way_out}")
