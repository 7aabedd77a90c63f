"""Parameter files: a 12-byte header, then frames, perhaps compressed and checksummed.

HTK's own are big-endian. The header tells a little-endian one, as only one reading fits the file's size.
"""

import math
import os
import struct
from functools import cache, lru_cache
from io import FileIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...base.files import write_whole

BASES = (
    *("WAVEFORM", "LPC", "LPREFC", "LPCEPSTRA", "LPDELCEP", "IREFC"),
    *("MFCC", "FBANK", "MELSPEC", "USER", "DISCRETE", "PLP"),
)
# In the order in which HTK spells them.
QUALIFIER_BITS = {
    **{"E": 0x40, "D": 0x100, "N": 0x80, "A": 0x200, "T": 0x8000},
    **{"C": 0x400, "K": 0x1000, "Z": 0x800, "0": 0x2000, "V": 0x4000},
}
BASE_BITS = 0x3F
HEADER = struct.Struct(">iihH")
LARGEST_SHORT = 32767
CHECKSUM_MODULUS = 36897
CHECKSUM_STRIDE = (1 << 14) - 1
# Of a larger file, the header is checked first.
MOST_READ_UNSEEN = 1 << 22
# A compressed file's two float32 vectors take the room of four int16 frames, and count as such.
SCALE_ROWS = 4


class Kind(NamedTuple):
    """A parameter kind such as MFCC_E_D: a base, and qualifiers of one character each."""

    base: str
    qualifiers: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, text: str) -> "Kind":
        """Read a kind from its name, or raise an error."""
        base, *qualifiers = text.upper().split("_")
        if base not in BASES or not QUALIFIER_BITS.keys() >= set(qualifiers):
            raise AvfuseError(f'"{text}" is not a parameter kind.\nWrite one such as MFCC_E_D_A or USER.')
        return cls(base, frozenset(qualifiers))

    @property
    def code(self) -> int:
        """The number that stands for the kind in a file's header."""
        return BASES.index(self.base) + sum(QUALIFIER_BITS[letter] for letter in self.qualifiers)

    def has(self, qualifier: str) -> bool:
        """Tell whether the kind has a qualifier, such as "E"."""
        return qualifier in self.qualifiers

    def plus(self, qualifiers: str) -> "Kind":
        """Add the qualifiers that these characters name."""
        return Kind(self.base, self.qualifiers.union(qualifiers))

    def minus(self, qualifiers: str) -> "Kind":
        """Remove the qualifiers that these characters name."""
        return Kind(self.base, self.qualifiers.difference(qualifiers))

    def __str__(self) -> str:
        return "_".join([self.base, *(letter for letter in QUALIFIER_BITS if self.has(letter))])


class Parameters(NamedTuple):
    """The contents of a parameter file.

    frames: (frames, width) float32. period: in 100 ns. The kind's _C and _K say how it is stored.
    """

    frames: Array
    period: float
    kind: Kind


class Header(NamedTuple):
    """What a parameter file's header says, and what follows from it.

    order: of bytes, > or <. cell: the type of a stored value. scale_bytes: the size of the scales that come
    before a compressed file's frames.
    """

    frames: int
    period: int
    row_bytes: int
    kind: Kind
    order: str
    cell: np.dtype
    scale_bytes: int
    file_bytes: int


def read_parameters(path: Path | str, segment: tuple[int, int] | None = None) -> Parameters:
    """Read a parameter file, or only a segment of it: its first and last frame, counted from 0."""
    with FileIO(path) as file:
        size = (status := os.fstat(file.fileno())).st_size
        data = _read(file, HEADER.size if segment or size > MOST_READ_UNSEEN else size)
        count, period, row_bytes, kind, order, cell, scale_bytes, _ = _checked_header(data, size, path)
        first, count = segment_range(segment, count, path)
        if segment:
            data += _read(file, scale_bytes)
            file.seek(first * row_bytes, os.SEEK_CUR)
            data += _read(file, count * row_bytes)
        elif len(data) < size:
            data += _read(file, size - len(data))
    if kind.has("K") and segment:
        _verify_file(Path(path).absolute(), size, status.st_ctime_ns, order)
    elif kind.has("K"):
        _verify(data, order, path)

    width = row_bytes // cell.itemsize
    frames = np.ndarray((count, width), cell, data, HEADER.size + scale_bytes).astype(np.float32)
    if scale_bytes:
        scale, offset = np.ndarray((2, width), order + "f4", data, HEADER.size).astype(np.float32)
        with np.errstate(all="ignore"):
            frames += offset
            frames /= scale
    elif kind.base == "IREFC":
        frames /= LARGEST_SHORT
    # The sum of squares is the quickest look at every value, though it may also overflow.
    if not math.isfinite(np.vdot(frames, frames)) and not np.isfinite(frames).all():
        frame = first + np.flatnonzero(~np.isfinite(frames).all(axis=1))[0]
        raise AvfuseError(f"{path}: frame {frame} holds a value that is not a number.\nMake the file again.")
    return Parameters(frames, period, kind)


def _read(file: FileIO, size: int) -> bytes:
    """A usual file takes one system call, but one call may give less than was asked."""
    data = file.read(size)
    while len(data) < size and (more := file.read(size - len(data))):
        data += more
    return data


def segment_range(segment: tuple[int, int] | None, frames: int, path: Path | str) -> tuple[int, int]:
    """Check a segment against a file's length, and give its first frame and its number of frames."""
    if segment is None:
        return 0, frames
    first, last = segment
    if not 0 <= first <= last < frames:
        raise AvfuseError(
            f"{path}: the segment [{first},{last}] does not lie in its {frames} frames.\n"
            "Frames count from 0, and the last one is included."
        )
    return first, last - first + 1


def write_parameters(path: Path, parameters: Parameters, order: str = ">") -> None:
    """Write a parameter file, compressed and with a checksum if its kind has _C and _K."""
    frames, period, kind = parameters
    if not np.isfinite(frames).all():
        raise AvfuseError(f"{path}: not written, as the frames hold a value that is not a number.")
    cell = stored_as(kind)
    row_bytes = frames.shape[1] * cell.itemsize
    if not 0 < row_bytes <= LARGEST_SHORT or not 1 <= period < 2**31:
        raise AvfuseError(
            f"{path}: an HTK header cannot hold {frames.shape[1]} columns at a period of {period:g}.\n"
            f"It holds up to {LARGEST_SHORT // cell.itemsize} columns, and a period in 100 ns units."
        )
    if kind.has("C"):
        body = _compressed(frames, order)
    elif cell.kind == "i":
        body = _shorts(frames * LARGEST_SHORT if kind.base == "IREFC" else frames, order)
    else:
        body = frames.astype(order + "f4").tobytes()
    header = struct.pack(order + HEADER.format[1:], len(body) // row_bytes, int(period), row_bytes, kind.code)
    write_whole(
        path, header + body + (struct.pack(order + "H", _checksum(body, order)) if kind.has("K") else b"")
    )


@cache
def stored_as(kind: Kind, order: str = ">") -> np.dtype:
    """Give the type in which a file of this kind stores each value: 16-bit integers or float32."""
    return np.dtype(
        order + ("i2" if kind.has("C") or kind.base in ("WAVEFORM", "IREFC", "DISCRETE") else "f4")
    )


def _compressed(frames: Array, order: str) -> bytes:
    values = frames.astype(np.float64)
    spanned = values if len(values) else np.zeros((1, values.shape[1]))
    low, high = spanned.min(axis=0), spanned.max(axis=0)
    varies = high - low > 1e-30
    scale = np.where(varies, 2 * LARGEST_SHORT / np.where(varies, high - low, 1), 1).astype(np.float32)
    offset = (scale * (high + low) / 2).astype(np.float32)
    return np.array([scale, offset], order + "f4").tobytes() + _shorts(values * scale - offset, order)


def _shorts(values: Array, order: str) -> bytes:
    rounded = np.trunc(values + np.copysign(0.5, values))
    return rounded.clip(-LARGEST_SHORT - 1, LARGEST_SHORT).astype(order + "i2").tobytes()


def _checksum(block: bytes | memoryview, order: str) -> int:
    """HTK's running sum: the remainder of the 16-bit words read as the digits of one number."""
    words, so_far = np.frombuffer(block, order + "u2"), 0
    for start in range(0, len(words), CHECKSUM_STRIDE):
        digits = words[start : start + CHECKSUM_STRIDE]
        powers = _powers()[CHECKSUM_STRIDE - len(digits) :]
        so_far = (so_far * int(powers[0]) + int(digits.astype(np.float64).dot(powers[1:]))) % CHECKSUM_MODULUS
    return so_far


@cache
def _powers() -> Array:
    """The remainders of the digits' place values, from the highest down. Their sums are exact in float64."""
    powers = np.ones(1, np.int64)
    while len(powers) <= CHECKSUM_STRIDE:
        powers = np.append(powers * pow(1 << 16, len(powers), CHECKSUM_MODULUS) % CHECKSUM_MODULUS, powers)
    return powers[-CHECKSUM_STRIDE - 1 :].astype(np.float64)


def _verify(data: Any, order: str, path: Path | str) -> None:
    if (_checksum(memoryview(data)[HEADER.size : -2], order),) != struct.unpack(order + "H", data[-2:]):
        raise AvfuseError(f"{path}: the checksum fails, so the file is damaged.\nMake the file again.")


@lru_cache(maxsize=64)
def _verify_file(path: Path, size: int, changed: int, order: str) -> None:
    """Cached by the file's size and time, as a script may take thousands of segments from one file."""
    _verify(np.memmap(path, np.uint8, "r").data, order, path)


@cache
def _kind_of(code: int, order: str) -> tuple[Kind, np.dtype, int, int]:
    """Also the type of its cells, the rows of its scales, and the bytes of its checksum."""
    kind = Kind(BASES[code & BASE_BITS], frozenset(q for q, bit in QUALIFIER_BITS.items() if code & bit))
    return kind, stored_as(kind, order), SCALE_ROWS * kind.has("C"), 2 * kind.has("K")


@lru_cache(maxsize=1 << 12)
def _plausible_header(data: bytes, order: str) -> Header | None:
    rows, period, row_bytes, code = struct.unpack_from(order + HEADER.format[1:], data)
    if code & BASE_BITS >= len(BASES) or period <= 0 or row_bytes <= 0:
        return None
    kind, cell, scale_rows, checksum = _kind_of(code, order)
    if rows < scale_rows or row_bytes % cell.itemsize:
        return None
    file_bytes = HEADER.size + rows * row_bytes + checksum
    return Header(rows - scale_rows, period, row_bytes, kind, order, cell, scale_rows * row_bytes, file_bytes)


def _checked_header(data: bytes, size: int, path: Path | str) -> Header:
    if len(data) < HEADER.size:
        raise AvfuseError(f"{path}: the file is truncated inside its 12-byte header.\nMake the file again.")
    header = _plausible_header(data[: HEADER.size], ">")
    if header and header.file_bytes == size:
        return header
    if (swapped := _plausible_header(data[: HEADER.size], "<")) and swapped.file_bytes == size:
        return swapped
    for claimed in filter(None, (header, swapped)):
        # Some aligners count values in place of frames. HTK reads on until the file ends.
        frames, rest = divmod(claimed.frames, claimed.row_bytes // claimed.cell.itemsize)
        if not rest and claimed.file_bytes - (claimed.frames - frames) * claimed.row_bytes == size:
            return claimed._replace(frames=frames, file_bytes=size)
    if data.startswith((b"RIFF", b"NIST")):
        name = "WAV" if data.startswith(b"RIFF") else "NIST"
        raise AvfuseError(
            f"{path}: this is a {name} sound file, not an HTK file.\n"
            f"Code it with HCopy and SOURCEFORMAT = {name}."
        )
    if header is None:
        raise AvfuseError(f"{path}: the header is not that of an HTK parameter file.\nCheck the file's name.")
    fault = "is truncated" if header.file_bytes > size else "is too long"
    raise AvfuseError(
        f"{path}: the file {fault}: its header claims {header.frames} frames ({header.file_bytes} bytes), "
        f"but it holds {size} bytes.\nMake the file again."
    )
