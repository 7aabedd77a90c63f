"""Opening a media file and decoding one of its tracks, with faults put in users' words."""

import mmap
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from .joins import decoded_at, jumps, shifts, shown_at
from .lengths import ends_early, has_end_code, is_part_of_a_frame, is_unsized_rf64, states_duration

LONGEST_RECORDING = 3 * 3600.0
# In bytes.
SMALL_FILE = 20_000_000
# Old corpora hold a damaged packet here and there, which players pass over too.
DAMAGED_SHARE_TOLERATED = 0.02
SHORTFALL_TOLERATED = {"audio": 0.15, "video": 0.5}
PLAYLISTS = {"hls", "applehttp", "concat", "dash", "imf", "sdp"}
# These state no length, but their sound comes in frames that do.
_BARE_STREAMS = {"mpeg", "mpegts", "mp3", "aac", "ac3", "eac3"}
# In these, a time stamp far ahead means a new clock, not a long gap.
_MAY_LEAP = {"mpeg", "mpegts", "ogg"}
# Before version 19, PyAV fails on tags that are not UTF-8 unless it is told otherwise.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}

Kind = TypeVar("Kind", bound=Stream)


class MediaFault(Exception):
    """A fault in a media file: its cause, then the way out on a new line. The caller adds the place."""


class TrackMissing(MediaFault):
    """The file is undamaged, but holds no sound, no picture or no face."""


class SmallFile:
    """A file whose packets are held in memory, so that it is read once for both its sound and its picture.

    It stands in for its container. Each track can be decoded once.
    """

    def __init__(self, container: InputContainer) -> None:
        self._container, self.path = container, Path(container.name)
        tracks = default_track(container.streams.video), default_track(container.streams.audio)
        self._packets: dict[int, list[av.Packet]] = {track.index: [] for track in tracks if track}
        for packet in container.demux([track for track in tracks if track]):
            self._packets[packet.stream.index].append(packet)  # type: ignore[union-attr]

    def demux(self, track: Stream) -> list[av.Packet]:
        """Give the packets of one track, as a container's `demux` would."""
        return self._packets[track.index]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._container, name)


Source = Path | SmallFile


@contextmanager
def opened_once(path: Path) -> Iterator[Source]:
    """Open a file whose sound and picture are both wanted, as a `SmallFile`.

    Gives just the path if the file is large, or has a fault, which each track then reports for itself.
    """
    with ExitStack() as stack:
        source: Source = path
        with suppress(MediaFault, av.FFmpegError):
            if path.stat().st_size <= SMALL_FILE:
                source = SmallFile(stack.enter_context(opened(path)))
        yield source


@contextmanager
def opened(source: Source) -> Iterator[InputContainer]:
    """Open a media file for decoding. FFmpeg's errors within the block become a `MediaFault`."""
    try:
        with nullcontext(source) if isinstance(source, SmallFile) else _open(source) as container:
            yield cast(InputContainer, container)
    except av.FFmpegError as error:
        raise MediaFault(
            f"it cannot be decoded as sound or video ({error.strerror}).\nCopy or convert it again."
        ) from None


def _open(path: Path) -> InputContainer:
    if path.stat().st_size == 0:
        raise MediaFault("the file is empty.\nCopy it again.")
    with _bytes(path) as data:
        if ends_early(data):
            raise MediaFault("the file is truncated: it ends before its header says.\nCopy it again.")
        options = {"ignore_length": "1"} if is_unsized_rf64(data) else {}
        if data[8:12] == b"WAVE":
            # FFmpeg would search much of the sound for a hidden DTS stream, which is slower than decoding it.
            options["max_probe_packets"] = "1"
    return open_local(path, options)


def open_local(path: Path | None, options: dict[str, str]) -> InputContainer:
    """Open a file, or without one standard input. FFmpeg may open nothing else that it names."""
    name, protocol = (str(path.absolute()), "file") if path else ("pipe:0", "pipe")
    container = av.open(name, "r", container_options={"protocol_whitelist": protocol, **options}, **_ANY_TAGS)
    if PLAYLISTS & set(container.format.name.split(",")):
        container.close()
        raise MediaFault("this is a playlist.\nName the recording itself.")
    return container


def default_track(tracks: Sequence[Kind]) -> Kind | None:
    """Choose the track that a player would take, or None if none can be decoded. Cover art does not count."""
    # Phones add tracks, such as spatial sound, that FFmpeg has no decoder for.
    usable = [t for t in tracks if t.codec_context and not t.disposition & Disposition.attached_pic]
    return max(usable, key=lambda track: bool(track.disposition & Disposition.default), default=None)


def still_picture() -> MediaFault:
    """Make the error for a file that holds one picture where a recording is expected."""
    return MediaFault("it is a still picture, not a recording.\nName a video or a sound file.")


def decoded(container: InputContainer, track: Any) -> Iterator[tuple[float | None, Any]]:
    """Decode a track's frames, each with its time in seconds since the file's first track began.

    A frame without a time stamp has None. A truncated or badly damaged file is refused at its end.
    """
    origin = (container.start_time or 0) / av.time_base
    packets, damaged, tick = 0, 0, float(track.time_base)
    # AVI stores only the packets' times, in order. FFmpeg's guess at the pictures' own is late or shuffled.
    by_order, stamps = container.format.name == "avi" and track.type == "video", deque[int | None]()
    bare = container.format.name in _BARE_STREAMS and track.type == "audio"
    sizes: dict[bytes, int] = {}
    last_start, longest, broken_off = 0, 0, False
    for packet in _on_one_clock(container, track):
        packets += 1
        try:
            frames = packet.decode()
        except (av.InvalidDataError, av.error.UndefinedError):
            damaged, frames = damaged + 1, None
        if bare and packet.size:
            broken_off = is_part_of_a_frame(bytes(packet), track.codec_context.name, sizes)
        if by_order and packet.size and frames is not None:
            stamps.append(packet.dts)
        longest = max(longest, packet.duration or 0)
        for frame in frames or ():
            stamp = stamps.popleft() if stamps else frame.pts
            time = None if stamp is None else round((stamp * tick - origin) * 1e9) / 1e9
            if time is not None and time > LONGEST_RECORDING:
                raise MediaFault(
                    f"the recording is longer than {LONGEST_RECORDING / 3600:g} hours.\nCut it into parts."
                )
            last_start = last_start + longest if stamp is None else stamp
            yield time, frame
    _check_end(container, track, (last_start + longest) * tick, broken_off)
    if damaged > max(1, DAMAGED_SHARE_TOLERATED * packets):
        raise MediaFault(f"{damaged} of its {packets} packets are damaged.\nCopy or convert it again.")


@contextmanager
def _bytes(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


def _on_one_clock(container: InputContainer, track: Any) -> Iterator[av.Packet]:
    """Give a track's packets with time stamps that run on across the joins of recordings.

    The file is searched for all its joins when the times first jump.
    """
    may_leap = container.format.name in _MAY_LEAP
    tick, before, shift = float(track.time_base), None, 0
    joins: dict[int, float] | None = None
    for number, packet in enumerate(container.demux(track), 1):
        if (now := decoded_at(packet, tick)) is not None:
            if joins is None and before is not None and jumps(before, now, may_leap):
                joins = _joins(Path(container.name), track.index, may_leap)
            before, packet.pts = now, shown_at(packet, tick, may_leap)
        if joins:
            shift = round(joins[number] / tick) if number in joins else shift
            packet.pts, packet.dts = (None if t is None else t + shift for t in (packet.pts, packet.dts))
        yield packet


def _joins(path: Path, track: int, may_leap: bool) -> dict[int, float]:
    with opened(path) as container:
        tracks = [default_track(container.streams.video), default_track(container.streams.audio)]
        found = shifts(container.demux([each for each in tracks if each]), track, may_leap)
    if found is None:
        raise MediaFault(
            "the time stamps jump in one track only, so sound and picture cannot be kept in step.\n"
            "Convert it again, from the original."
        )
    return found


def _check_end(container: InputContainer, track: Any, end: float, broken_off: bool) -> None:
    what = "sound" if track.type == "audio" else "picture"
    stated = _duration(container, track)
    is_short = end < stated - SHORTFALL_TOLERATED[track.type]
    if not (broken_off or is_short):
        return
    with _bytes(Path(container.name)) as data:
        if broken_off and not has_end_code(data):
            raise MediaFault("the file is truncated: its sound breaks off within a frame.\nCopy it again.")
        if is_short and states_duration(data, container.format.name.split(",")[0]):
            raise MediaFault(
                f"the file is truncated or damaged: its {what} stops at {end:.2f} s, "
                f"but its header says {stated:.2f} s.\nCopy it again."
            )


def _duration(container: InputContainer, track: Any) -> float:
    if not container.format.name.startswith("matroska"):
        return float((track.duration or 0) * track.time_base)
    tag = re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", track.metadata.get("DURATION", ""))
    seconds = 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3]) if tag else 0.0
    # A tag that outlasts the file is left over from the one that it was cut from.
    return seconds if seconds <= (container.duration or 0) / av.time_base + 0.1 else 0.0
