"""Any sound track as mono samples at one rate, full scale being 1."""

from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.audio.frame import format_dtypes
from av.audio.plane import AudioPlane
from av.container import InputContainer

from ...base.arrays import Array
from .channels import Channel, Mixer
from .containers import (
    MediaFault,
    SmallFile,
    Source,
    TrackMissing,
    decoded,
    default_track,
    opened,
    still_picture,
)

# Time stamps wander by a few milliseconds. A larger jump is a gap in the sound, or an overlap.
SHORTEST_GAP = 0.02
SHORTEST_OVERLAP = 0.05


def sampling_rate(path: Path) -> int:
    with opened(path) as container:
        return _track(container).codec_context.sample_rate


def read_sound(source: Source, rate: int, channels: Sequence[Channel] = ()) -> Array:
    """Give (samples,) float32: a mix of all the file's channels, or of these.

    A track that starts late, or has gaps, gets zeros there, to stay in step.
    """
    parts = [_mixed(channel.file or source, rate, channel) for channel in channels or [Channel()]]
    if len(parts) == 1:
        return parts[0]
    rows = np.array([np.pad(part, (0, max(map(len, parts)) - len(part))) for part in parts])
    mono = (mixer := Mixer([""] * len(rows)))(rows)
    return mixer(rows) if mixer.revise() else mono


def _mixed(source: Source, rate: int, channel: Channel) -> Array:
    mixers: dict[str, Mixer] = {}
    path = source.path if isinstance(source, SmallFile) else source
    samples = _read(source if channel == Channel() else path, rate, channel, mixers)
    # Decoding the odd file twice spares holding every file's channels.
    revised = [mixer.revise() for mixer in mixers.values()]
    return _read(path, rate, channel, mixers) if any(revised) else samples


def resample(samples: Array, rate: int, new_rate: int) -> Array:
    if rate == new_rate or not len(samples):
        return samples
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = rate
    resampler = av.AudioResampler("flt", "mono", new_rate)
    frames = [*resampler.resample(frame), *resampler.resample(None)]
    return np.concatenate([samples[:0], *(piece.to_ndarray()[0] for piece in frames)])


def _read(source: Source, rate: int, channel: Channel, mixers: dict[str, Mixer]) -> Array:
    """mixers: one for each layout of channels, added as they are met."""
    with opened(source) as container, np.errstate(invalid="ignore"):
        track = _track(container, channel.track)
        has_pictures = default_track(container.streams.video) is not None
        pieces, names = [], _take_custom_layout(track)
        clock = 0.0
        for (frame_rate, layout), run in groupby(decoded(container, track), lambda item: _form(item[1])):
            if layout not in mixers:
                mixers[layout] = Mixer(names.get(layout) or _names(av.AudioLayout(layout)))
            parts = []
            for time, frame in run:
                mono = mixers[layout](_chosen(_channels(frame), channel.number))
                if time is not None and time - clock > SHORTEST_GAP:
                    parts.append(np.zeros(round((time - clock) * frame_rate), np.float32))
                    clock = time
                elif time is not None and has_pictures and clock - time > SHORTEST_OVERLAP:
                    mono = mono[round((clock - time) * frame_rate) :]
                parts.append(mono)
                clock += len(mono) / frame_rate
            pieces.append(resample(np.concatenate(parts), frame_rate, rate))
    if clock == 0:
        raise TrackMissing("its sound track is empty.\nCopy or convert it again.")
    samples = np.concatenate(pieces)
    if not np.isfinite(samples).all():
        raise MediaFault("the sound holds NaN or infinite samples.\nExport it again.")
    return samples


def _track(container: InputContainer, number: int | None = None) -> av.AudioStream:
    tracks = container.streams.audio
    if number is not None and number >= len(tracks) > 0:
        raise MediaFault(
            f"its sound track {number + 1} is named, and it has {len(tracks)}.\nName one of them."
        )
    if track := default_track(tracks if number is None else tracks[number : number + 1]):
        return track
    if pictures := default_track(container.streams.video):
        if len(list(islice((packet for packet in container.demux(pictures) if packet.size), 2))) == 1:
            raise still_picture()
    raise TrackMissing("it has no sound.\nName a file that has.")


def _take_custom_layout(track: av.AudioStream) -> dict[str, list[str]]:
    """PyAV 17 crashes on channels in an order of their own, so these are decoded unnamed.

    Returns their names, by the name of the layout that stands in.
    """
    layout = track.codec_context.layout
    if "+" not in layout.name:
        return {}
    track.codec_context.layout = unnamed = av.AudioLayout(f"{layout.nb_channels} channels")
    return {unnamed.name: _names(layout)}


def _names(layout: av.AudioLayout) -> list[str]:
    return [channel.name for channel in layout.channels]


def _form(frame: av.AudioFrame) -> tuple[int, str]:
    return frame.sample_rate, frame.layout.name


def _chosen(channels: Array, channel: int | None) -> Array:
    if channel is not None and channel >= len(channels):
        raise MediaFault(
            f"its channel {channel + 1} is named, but it has only {len(channels)}.\nName one that it has."
        )
    return channels if channel is None else channels[channel : channel + 1]


def _channels(frame: av.AudioFrame) -> Array:
    """(channels, samples) float32."""
    kind, count = np.dtype(format_dtypes[frame.format.name]), frame.layout.nb_channels
    # PyAV 17's own to_ndarray crashes on eight planes or more.
    planes: list[Any] = [AudioPlane(frame, at) for at in range(count if frame.format.is_planar else 1)]
    if count == 1 and kind == np.float32:
        return np.frombuffer(planes[0], kind, frame.samples)[None]
    if frame.format.is_planar:
        values = np.array([np.frombuffer(plane, kind, frame.samples) for plane in planes])
    else:
        values = np.frombuffer(planes[0], kind, frame.samples * count).reshape(-1, count).T
    channels = values.astype(np.float32, order="C")
    if values.dtype.kind == "f":
        return channels
    full_scale = 2.0 ** (8 * values.itemsize - 1)
    return (channels - full_scale if values.dtype.kind == "u" else channels) / full_scale
