"""Opening a media file and decoding one of its tracks, with faults put in users' words."""

import struct
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer

LONGEST_RECORDING = 3 * 3600.0
# Old corpora hold a damaged packet here and there, which players pass over too.
DAMAGED_SHARE_TOLERATED = 0.02
PLAYLISTS = {"hls", "applehttp", "concat", "dash", "imf", "sdp"}
_MATROSKA, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"


class MediaFault(Exception):
    """The cause, then the way out on a new line. The caller knows the place."""


class TrackMissing(MediaFault):
    """The file is sound, but holds no sound, no picture or no face."""


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    size = path.stat().st_size
    if size == 0:
        raise MediaFault("the file is empty.\nCopy it again.")
    with path.open("rb") as file:
        if _declared_size(file, size) > size + 8:
            raise cut_short()
    try:
        options = {"protocol_whitelist": "file"}
        with av.open(str(path.absolute()), options=options, metadata_errors="ignore") as container:
            if PLAYLISTS & set(container.format.name.split(",")):
                raise MediaFault("this is a playlist.\nName the recording itself.")
            yield container
    except av.FFmpegError as error:
        raise MediaFault(
            f"it cannot be decoded as sound or video ({error.strerror}).\nCopy or convert it again."
        ) from None


def cut_short() -> MediaFault:
    return MediaFault("the file is truncated: it ends before its header says.\nCopy it again.")


def decoded(container: InputContainer, track: Any) -> Iterator[tuple[float | None, Any]]:
    """The track's frames, each with its time in seconds since the file's first track began."""
    origin = (container.start_time or 0) / av.time_base
    packets, damaged, tick = 0, 0, float(track.time_base)
    # AVI stores only the packets' times, in order. FFmpeg's guess at the pictures' own is late or shuffled.
    by_order, stamps = container.format.name == "avi" and track.type == "video", deque[int | None]()
    for packet in container.demux(track):
        packets += 1
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            damaged += 1
            continue
        if by_order and packet.size:
            stamps.append(packet.dts)
        for frame in frames:
            stamp = stamps.popleft() if stamps else frame.pts
            time = None if stamp is None else round(stamp * tick - origin, 9)
            if time is not None and time > LONGEST_RECORDING:
                raise MediaFault(
                    f"the recording is longer than {LONGEST_RECORDING / 3600:g} hours.\nCut it into parts."
                )
            yield time, frame
    if damaged > max(1, DAMAGED_SHARE_TOLERATED * packets):
        raise MediaFault(f"{damaged} of its {packets} packets are damaged.\nCopy or convert it again.")


def _declared_size(file: BinaryIO, size: int) -> int:
    """The bytes that a WAV, AVI, MP4 or Matroska file says it has, or 0.

    FFmpeg reads a truncated file as a shorter one, and frame counts are too often wrong to tell.
    """
    head = file.read(96).ljust(96, b"\0")
    if head[:4] == b"RIFF":
        (declared,) = struct.unpack_from("<I", head, 4)
        # A program that writes to a pipe leaves a huge placeholder.
        return declared + 8 if declared < 0x7FFF0000 else 0
    if head[:4] == _MATROSKA and (at := head.find(_SEGMENT, 0, 80) + 4) > 4 and head[at] == 1:
        declared = int.from_bytes(head[at + 1 : at + 8], "big")
        return at + 8 + declared if declared < (1 << 56) - 1 else 0
    end = 0
    while head[4:8] == b"ftyp" and end + 16 <= size:
        file.seek(end)
        length, name, long_length = struct.unpack(">I4sQ", file.read(16))
        length = long_length if length == 1 else length
        if length < 8 or not name.isalpha():
            break
        end += length
    return end
