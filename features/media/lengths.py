"""How long a file's own bytes say that it is.

FFmpeg reads a truncated file as a shorter one, and frame counts are too often wrong to tell.
"""

import re
import struct
from collections.abc import Callable
from mmap import mmap
from typing import Literal

Order = Literal["big", "little"]

_BOXES = set(b"ftyp styp moov moof mdat mfra sidx meta uuid free skip wide".split())
_SEGMENT, _CLUSTER = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_PACK, _PROGRAM_END = b"\0\0\1\xba", b"\0\0\1\xb9"
# Enough to hold a header, or the last page or pack.
_NEAR = 1 << 17
# Some writers count the size's own field, or a padding byte that they leave out.
_MISCOUNT = 8


def ends_early(data: mmap) -> bool:
    """Tell whether a file is shorter than its own headers say.

    This is False too where the format cannot tell, or the writer could not go back to put the size in.
    """
    for signature, declared_size in _FORMATS:
        if re.match(signature, data[:400], re.DOTALL):
            return declared_size(data) > len(data)
    return False


def states_duration(data: mmap, container: str) -> bool:
    """Tell whether a file's durations were counted by its writer, and not guessed or copied from a source."""
    if container == "mp3":
        start = _after_tags(data)
        count = re.search(rb"(?:(?:Xing|Info)\0\0\0.|VBRI.{10})(.{4})", data[start : start + 4096], re.DOTALL)
        return bool(count and any(count[1]))
    if container == "matroska":
        return _element(data, max(data.find(_SEGMENT, 0, _NEAR), 0))[1] is not None
    return container in {"mov", "flac", "wv", "tta", "ape"}


def is_unsized_rf64(data: mmap) -> bool:
    """Tell whether this is an RF64 file of stated size 0, as written to a pipe. FFmpeg would believe that."""
    return data[12:16] == b"ds64" and not _number(data, 28, 8)


def has_end_code(data: mmap) -> bool:
    """Tell whether an MPEG program stream was closed by its writer."""
    return data[-4096:].rstrip(b"\0\xff").endswith(_PROGRAM_END)


def is_part_of_a_frame(packet: bytes, codec: str, sizes: dict[bytes, int]) -> bool:
    """Tell whether a packet of compressed sound is shorter than the frame that its header announces.

    sizes: those of the earlier packets, by their headers. In MPEG and AC-3, the header fixes the size.
    """
    if codec == "aac":
        return packet[:2] in (b"\xff\xf1", b"\xff\xf9") and len(packet) < _number(packet, 3, 3) >> 5 & 0x1FFF
    if codec == "eac3":
        return packet[:2] == b"\x0b\x77" and len(packet) < 2 * (_number(packet, 2, 2) & 0x7FF) + 2
    header = packet[:2] + packet[4:5] if codec == "ac3" else packet[:3]
    return codec.startswith(("mp", "ac3")) and len(packet) < sizes.setdefault(header, len(packet))


def _number(data: mmap | bytes, at: int, width: int, order: Order = "big") -> int:
    return int.from_bytes(data[at : at + width], order)


def _size(data: mmap, at: int, width: int, order: Order = "big") -> int:
    """Read a size field, or give 0 for the huge number that a program writing to a pipe puts there."""
    size = _number(data, at, width, order)
    return 0 if 0x7F000000 <= size <= 0x80001000 or 0xFFFF0000 <= size < 1 << 32 or size >> 48 else size


def _after_tags(data: mmap) -> int:
    at = 0
    while data[at : at + 3] == b"ID3":
        at += 10 + sum(byte << 7 * place for place, byte in enumerate(data[at + 6 : at + 10][::-1]))
    return at


def _riff(data: mmap) -> int:
    """Give the stated bytes of a WAV, AVI or AIFF file. A long AVI file goes on in further chunks."""
    end = 8 + _size(data, 4, 4, "little" if data[:4] == b"RIFF" else "big")
    while data[end : end + 4] == b"RIFF" and data[end + 8 : end + 12] == b"AVIX":
        end += 8 + _size(data, end + 4, 4, "little")
    return end - _MISCOUNT


def _au(data: mmap) -> int:
    order: Order = "big" if data[:4] == b".snd" else "little"
    return _number(data, 4, 4, order) + _size(data, 8, 4, order)


def _caf(data: mmap) -> int:
    at = 8
    while at + 12 <= len(data) and data[at : at + 4] != b"data":
        at += 12 + _size(data, at + 4, 8)
    return at + 12 + _size(data, at + 4, 8)


def _sphere(data: mmap) -> int:
    header = data[:4096].partition(b"end_head")[0]
    fields = {name: int(value) for name, value in re.findall(rb"(\w+) -(?:i|s1) (\d+)", header)}
    if b"embedded" in header:
        return 0
    frame = fields.get(b"channel_count", 1) * fields.get(b"sample_n_bytes", 1)
    return int(header.split()[1]) + frame * fields.get(b"sample_count", 0)


def _voc(data: mmap) -> int:
    at = _number(data, 20, 2, "little")
    while at + 4 <= len(data) and 1 <= data[at] <= 9:
        at += 4 + _number(data, at + 1, 3, "little")
    return at


def _asf(data: mmap) -> int:
    at = data.find(_ASF_FILE_PROPERTIES, 0, _number(data, 16, 6, "little"))
    if at < 0:
        return 0
    if not _number(data, at + 88, 4, "little") & 1:
        return _size(data, at + 40, 8, "little")
    # A broadcast has no size, but its packets are all of one length.
    first, packet = _number(data, 16, 8, "little") + 50, _number(data, at + 92, 4, "little")
    rest = (len(data) - first) % packet if packet else 0
    return len(data) + 1 if rest and data[len(data) - rest] == 0x82 else 0


def _flv(data: mmap) -> int:
    at = _number(data, 5, 4) + 4
    while at + 4 <= len(data) and data[at] in (8, 9, 18):
        at += 15 + _number(data, at + 1, 3)
    stated = re.search(rb"\0\x08filesize\0(.{8})", data[:4096], re.DOTALL)
    return max(at - 4, struct.unpack(">d", stated[1])[0] if stated else 0)


def _ogg(data: mmap) -> int:
    page = data.rfind(b"OggS\0", max(0, len(data) - _NEAR))
    if page < 0:
        return 0
    table = page + 27 + _number(data, page + 26, 1)
    # Some recorders never mark the last page. These writers always do.
    unfinished = not _number(data, page + 5, 1) & 4 and re.search(rb"Lavf|Xiph\.Org|opusenc", data[:4096])
    return len(data) + 1 if unfinished else table + sum(data[page + 27 : table])


def _element(data: mmap, at: int) -> tuple[int, int | None]:
    """Find where the content of a Matroska element with a four-byte name starts, and its size if known."""
    width = 9 - _number(data, at + 4, 1).bit_length()
    unknown = (1 << 7 * width) - 1
    size = _number(data, at + 4, width) & unknown
    return at + 4 + width, None if size == unknown else size


def _matroska(data: mmap) -> int:
    if (at := data.find(_SEGMENT, 0, _NEAR)) < 0:
        return 0
    start, size = _element(data, at)
    if size is not None:
        return start + size
    at = data.find(_CLUSTER, start)
    while data[at : at + 4] == _CLUSTER:
        start, size = _element(data, at)
        if size is None:
            return 0
        at = start + size
    return at


def _mp4(data: mmap) -> int:
    at = 0
    while data[at + 4 : at + 8] in _BOXES:
        length = _number(data, at, 4)
        length = _number(data, at + 8, 8) if length == 1 else length
        if length < 8:
            break
        at += length
    return at


def _program_stream(data: mmap) -> int:
    at = data.rfind(_PACK, max(0, len(data) - _NEAR))
    if at < 0 or has_end_code(data):
        return 0
    at += 14 + (_number(data, at + 13, 1) & 7) if _number(data, at + 4, 1) >> 6 == 1 else 12
    while data[at : at + 3] == b"\0\0\1" and _number(data, at + 3, 1) > 0xBA:
        at += 6 + _number(data, at + 4, 2)
    return at


def _transport_stream(data: mmap, packet: int) -> int:
    rest = len(data) % packet
    begun = rest and _number(data, len(data) - rest + packet - 188, 1) == 0x47
    return len(data) + 1 if begun else 0


_FORMATS: list[tuple[bytes, Callable[[mmap], int]]] = [
    (rb"RIF[FX]|FORM", _riff),
    (rb"[RB][FW]64.{8}ds64", lambda data: _size(data, 20, 8, "little")),
    (rb"riff\x2e\x91", lambda data: _size(data, 16, 8, "little") - _MISCOUNT),
    (rb"\.snd|dns\.", _au),
    (rb"caff", _caf),
    (rb"ID3", _after_tags),
    (rb"NIST_1A\n *\d+\n", _sphere),
    (rb"Creative Voice File", _voc),
    (rb"\x30\x26\xb2\x75", _asf),
    (rb"FLV\x01", _flv),
    (rb"OggS", _ogg),
    (rb"\x1a\x45\xdf\xa3", _matroska),
    (rb".{4}(?:ftyp|moov|mdat|wide|free)", _mp4),
    (_PACK, _program_stream),
    (rb"(?:G.{187}){2}G", lambda data: _transport_stream(data, 188)),
    (rb"(?:.{4}G.{187}){2}.{4}G", lambda data: _transport_stream(data, 192)),
]
