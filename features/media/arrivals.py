"""Sound and pictures as they arrive, from a pipe, a device or a file."""

import os
import sys
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer

from ...base.arrays import Array
from .containers import _ANY_TAGS, PLAYLISTS, MediaFault, default_track
from .joins import jumps
from .pictures import Shown

DEVICES = ("alsa", "pulse", "oss", "v4l2", "avfoundation", "dshow")
# FFmpeg would listen for seconds before it says what a stream holds.
_AT_ONCE = {"analyzeduration": "200000", "max_probe_packets": "1"}


class Arrival(NamedTuple):
    """time: in seconds. content: samples (samples,), or a grey picture; None announces the track."""

    track: str
    time: float
    content: Array | None


def arrivals(source: str, tracks: Collection[str], rate: int, began: float | None) -> Iterator[Arrival]:
    """began: on the monotonic clock, where several sources must be put in step."""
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
            yield from (Arrival(name, 0.0, None) for name in wanted)
            yield from _decoded(container, wanted, rate, began)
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
        # The ALSA in PyAV's wheels would look for its configuration where it was built.
        os.environ.setdefault("ALSA_CONFIG_PATH", "/usr/share/alsa/alsa.conf")
        return av.open(device, "r", kind)
    if source == "-" and sys.stdin.isatty():
        raise MediaFault(
            "nothing is piped in.\nSend sound or video, as in `arecord -r 16000 -f S16_LE | avfuse ...`."
        )
    if source != "-" and not Path(source).exists():
        raise MediaFault(
            "there is no such file or device.\nGive -, /dev/video0, or a name such as alsa:default."
        )
    name, protocol = ("pipe:0", "pipe") if source == "-" else (str(Path(source).absolute()), "file")
    container = av.open(
        name, "r", container_options={"protocol_whitelist": protocol, **_AT_ONCE}, **_ANY_TAGS
    )
    if PLAYLISTS & set(container.format.name.split(",")):
        raise MediaFault("this is a playlist.\nName the recording itself.")
    return container


def _decoded(
    container: InputContainer, tracks: dict[str, Any], rate: int, began: float | None
) -> Iterator[Arrival]:
    resampler, shown = (
        av.AudioResampler("flt", "mono", rate),
        Shown(tracks["video"]) if "video" in tracks else None,
    )
    origins: dict[str, float] = {}
    ends = dict.fromkeys(tracks, 0.0)
    for packet in container.demux(list(tracks.values())):
        name = packet.stream.type
        try:
            frames: list[Any] = packet.decode()
        except av.InvalidDataError:
            continue
        for frame in frames:
            if not origins and frame.time is not None:
                origins = dict.fromkeys(tracks, frame.time - (time.monotonic() - began if began else 0))
            now = ends[name] if frame.time is None else frame.time - origins[name]
            if ends[name] and jumps(ends[name], now, may_leap=True):
                origins[name], now = origins[name] + now - ends[name], ends[name]
            if shown and name == "video":
                ends[name] = now + shown.step
                yield Arrival(name, now, shown(frame))
            else:
                ends[name], frame.pts = now + frame.samples / frame.sample_rate, None
                pieces = (piece.to_ndarray()[0] for piece in resampler.resample(frame))
                yield Arrival(
                    name,
                    now,
                    np.nan_to_num(np.concatenate([np.zeros(0, np.float32), *pieces]), posinf=0, neginf=0),
                )
