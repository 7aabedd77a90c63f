"""Sound and pictures as they arrive, from a pipe, a device or a file."""

import os
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer

from ...base.arrays import Array
from .containers import MediaFault, default_track, open_local
from .joins import jumps
from .pictures import Shown
from .sound import Heard, Resampler

DEVICES = ("alsa", "pulse", "oss", "v4l2", "avfoundation", "dshow")
# FFmpeg's own default for avfoundation is 29.97 pictures a second, which Apple's cameras refuse.
DEVICE_OPTIONS = {"avfoundation": {"framerate": "30"}}
SECONDS_BEFORE_RETRY = 0.005
# FFmpeg would listen for seconds before it says what a stream holds.
_AT_ONCE = {"analyzeduration": "200000", "max_probe_packets": "1"}
# The ALSA in PyAV's wheels looks for its configuration and plug-ins where it was built.
_ALSA_FOLDERS = {
    "ALSA_CONFIG_DIR": ["usr/share/alsa"],
    "ALSA_PLUGIN_DIR": ["usr/lib/*-linux-gnu*/alsa-lib", "usr/lib64/alsa-lib", "usr/lib/alsa-lib"],
}


class Arrival(NamedTuple):
    """A piece of a track, with the seconds from its source's start at which it begins and ends.

    content: samples (samples,), or a grey picture. None announces the track.
    """

    track: str
    time: float
    end: float
    content: Array | None


def arrivals(source: str, tracks: Collection[str], rate: int) -> Iterator[Arrival]:
    """Decode a live source: first announce which of the wanted tracks it has, then give their pieces.

    rate: the sampling rate to which the sound is brought.
    """
    try:
        with _opened(source) as container:
            found = {
                "audio": default_track(container.streams.audio),
                "video": default_track(container.streams.video),
            }
            wanted: dict[str, Any] = {
                name: track for name, track in found.items() if track and name in tracks
            }
            if not wanted:
                raise MediaFault(f"it has no {' or '.join(tracks)}.\nName a source that has.")
            yield from (Arrival(name, 0.0, 0.0, None) for name in wanted)
            yield from _decoded(container, wanted, rate)
    except av.FFmpegError as error:
        raise MediaFault(
            f"it cannot be read as sound or video ({error.strerror}).\n"
            "Send a stream with a header, such as WAV, Matroska or NUT; or check the device's name."
        ) from None


def _opened(source: str) -> InputContainer:
    kind, _, device = source.partition(":")
    if source.startswith("/dev/video"):
        kind, device = "v4l2", source
    if kind in DEVICES and device:
        if not any(kind in names.split(",") for names in av.formats_available):
            raise MediaFault(
                f"this build of FFmpeg has no {kind}.\nPipe in another program's output, with --live -."
            )
        for variable, patterns in _ALSA_FOLDERS.items() if kind == "alsa" else ():
            for folder in (folder for pattern in patterns for folder in Path("/").glob(pattern)):
                os.environ.setdefault(variable, str(folder))
        return av.open(device, "r", kind, container_options=DEVICE_OPTIONS.get(kind, {}))
    if source == "-" and sys.stdin.isatty():
        raise MediaFault(
            "nothing is piped in.\nSend sound or video, as in `arecord -r 16000 -f S16_LE | avfuse ...`."
        )
    if source != "-" and not Path(source).exists():
        raise MediaFault(
            "there is no such file or device.\nGive -, /dev/video0, or a name such as alsa:default."
        )
    return open_local(None if source == "-" else Path(source), _AT_ONCE)


def _decoded(container: InputContainer, tracks: dict[str, Any], rate: int) -> Iterator[Arrival]:
    heard, resample = Heard(tracks["audio"]) if "audio" in tracks else None, Resampler(rate)
    shown = Shown(tracks["video"]) if "video" in tracks else None
    origins: dict[str, float] = {}
    ends = dict.fromkeys(tracks, 0.0)
    for name, frame in _frames(container, list(tracks.values())):
        if not origins and frame.time is not None:
            origins = dict.fromkeys(tracks, frame.time)
        now = ends[name] if frame.time is None else frame.time - origins[name]
        if ends[name] and jumps(ends[name], now, may_leap=True):
            origins[name], now = origins[name] + now - ends[name], ends[name]
        if shown and name == "video":
            ends[name] = now + shown.step
            yield from (Arrival(name, at, at + shown.step, picture) for at, picture in shown(now, frame))
        elif heard:
            ends[name] = now + frame.samples / frame.sample_rate
            # A file is decoded again if its plain mix was wrong. Here the mix follows what has come so far.
            heard.revise()
            samples = np.nan_to_num(heard(frame), posinf=0, neginf=0)
            yield Arrival(name, now, ends[name], resample(samples, frame.sample_rate))


def _frames(container: InputContainer, tracks: list[Any]) -> Iterator[tuple[str, Any]]:
    """Give each frame with its track's kind. Some devices do not wait for one, but ask to be tried again."""
    while True:
        try:
            for packet in container.demux(tracks):
                with suppress(av.InvalidDataError):
                    yield from ((packet.stream.type, frame) for frame in packet.decode())  # type: ignore[union-attr]
            return
        except BlockingIOError:
            time.sleep(SECONDS_BEFORE_RETRY)
