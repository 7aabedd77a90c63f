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
FRAMES_AT_ONCE = 1000


def sampling_rate(path: Path) -> int:
    """Read the sampling rate of a file's default sound track, in Hz."""
    with opened(path) as container:
        return _track(container).codec_context.sample_rate


def read_sound(source: Source, rate: int, channels: Sequence[Channel] = ()) -> Array:
    """Decode a file's sound at this rate, as (samples,) float32. It mixes all the channels, or those
    given.

    A track that starts late, or has gaps, gets zeros there, to stay in step with the picture.
    """
    parts = [_mixed(channel.file or source, rate, channel) for channel in channels or [Channel()]]
    if len(parts) == 1:
        return parts[0]
    rows = np.array([np.pad(part, (0, max(map(len, parts)) - len(part))) for part in parts])
    mono = (mixer := Mixer([""] * len(rows)))(rows)
    return mixer(rows) if mixer.revise() else mono


def _mixed(source: Source, rate: int, channel: Channel) -> Array:
    path = source.path if isinstance(source, SmallFile) else source
    samples, heard = _read(source if channel == Channel() else path, rate, channel, None)
    # Decoding the odd file twice spares holding every file's channels.
    return _read(path, rate, channel, heard.mixers)[0] if heard.revise() else samples


class Heard:
    """Mixes a track's frames to mono, for files and live sources alike.

    number: of the one channel to take. mixers: one for each layout of channels, added as they are met.
    """

    def __init__(
        self, track: av.AudioStream, number: int | None = None, mixers: dict[str, Mixer] | None = None
    ) -> None:
        self.mixers, self._number, self._names = mixers or {}, number, _take_custom_layout(track)

    def __call__(self, frame: av.AudioFrame) -> Array:
        """Give a frame's samples (samples,), as float32 at its own rate."""
        if (layout := frame.layout.name) not in self.mixers:
            self.mixers[layout] = Mixer(self._names.get(layout) or _names(av.AudioLayout(layout)))
        return self.mixers[layout](_chosen(_channels(frame), self._number))

    def revise(self) -> bool:
        """Choose the channels' weights by what was heard so far, and tell whether the plain mean is wrong."""
        return sum(mixer.revise() for mixer in self.mixers.values()) > 0


class Resampler:
    """Brings a sound to one rate, piece by piece."""

    def __init__(self, rate: int) -> None:
        self._rate, self._from = rate, rate

    def __call__(self, samples: Array, rate: int, is_last: bool = False) -> Array:
        """Give what is ready after these samples (samples,) of that rate. is_last: give all that is left."""
        if rate == self._rate or not len(samples):
            return samples
        if rate != self._from:
            self._resampler, self._from = av.AudioResampler("flt", "mono", self._rate), rate
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate = rate
        frames = [*self._resampler.resample(frame), *(self._resampler.resample(None) if is_last else ())]
        return np.concatenate([samples[:0], *(piece.to_ndarray()[0] for piece in frames)])


def resample(samples: Array, rate: int, new_rate: int) -> Array:
    """Bring a whole sound (samples,) to another rate."""
    return Resampler(new_rate)(samples, rate, is_last=True)


def _read(
    source: Source, rate: int, channel: Channel, mixers: dict[str, Mixer] | None
) -> tuple[Array, Heard]:
    with opened(source) as container, np.errstate(invalid="ignore"):
        track = _track(container, channel.track)
        has_pictures = default_track(container.streams.video) is not None
        # One buffer grows in place, so that a long sound is never held twice, or at the file's own rate.
        whole, heard, clock = bytearray(), Heard(track, channel.number, mixers), 0.0
        for frame_rate, run in groupby(decoded(container, track), lambda item: item[1].sample_rate):
            parts, resampler = list[Array](), Resampler(rate)
            for time, frame in run:
                if len(parts) >= FRAMES_AT_ONCE:
                    whole += resampler(np.concatenate(parts, dtype=np.float32), frame_rate).data
                    parts.clear()
                mono = heard(frame)
                if time is not None and time - clock > SHORTEST_GAP:
                    parts.append(np.zeros(round((time - clock) * frame_rate), np.float32))
                    clock = time
                elif time is not None and has_pictures and clock - time > SHORTEST_OVERLAP:
                    mono = mono[round((clock - time) * frame_rate) :]
                parts.append(mono)
                clock += len(mono) / frame_rate
            whole += resampler(np.concatenate(parts, dtype=np.float32), frame_rate, is_last=True).data
    if clock == 0:
        raise TrackMissing("its sound track is empty.\nCopy or convert it again.")
    samples = np.frombuffer(whole, np.float32)
    if not np.isfinite([samples.min(initial=0), samples.max(initial=0)]).all():
        raise MediaFault("the sound holds NaN or infinite samples.\nExport it again.")
    return samples, heard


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
    """Have a track whose channels are in an order of their own decoded unnamed, since PyAV 17 crashes on
    it.

    Returns the channels' names, by the name of the layout that stands in.
    """
    layout = track.codec_context.layout
    if "+" not in layout.name:
        return {}
    track.codec_context.layout = unnamed = av.AudioLayout(f"{layout.nb_channels} channels")
    return {unnamed.name: _names(layout)}


def _names(layout: av.AudioLayout) -> list[str]:
    return [channel.name for channel in layout.channels]


def _chosen(channels: Array, channel: int | None) -> Array:
    if channel is not None and channel >= len(channels):
        raise MediaFault(
            f"its channel {channel + 1} is named, but it has only {len(channels)}.\nName one that it has."
        )
    return channels if channel is None else channels[channel : channel + 1]


def _channels(frame: av.AudioFrame) -> Array:
    """Give a frame's samples as (channels, samples) float32, full scale being 1."""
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
