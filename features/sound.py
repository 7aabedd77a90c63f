"""Any sound track as mono samples at one rate, full scale being 1."""

from itertools import groupby, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from ..base.arrays import Array
from .channels import Mixer
from .containers import MediaFault, TrackMissing, decoded, default_track, opened, still_picture

# Time stamps wander by a few milliseconds. A larger jump is a gap in the sound, or an overlap.
SHORTEST_GAP = 0.02
SHORTEST_OVERLAP = 0.05
# PyAV 17 crashes on a frame with this many planes.
TOO_MANY_PLANES = 8


def sampling_rate(path: Path) -> int:
    with opened(path) as container:
        return _track(container).rate


def read_sound(path: Path, rate: int) -> Array:
    """(samples,) float32. A track that starts late, or has gaps, gets zeros there, to stay in step."""
    mixers: dict[str, Mixer] = {}
    samples = _read(path, rate, mixers)
    # Decoding the odd file twice spares holding every file's channels.
    revised = [mixer.revise() for mixer in mixers.values()]
    return _read(path, rate, mixers) if any(revised) else samples


def resample(samples: Array, rate: int, new_rate: int) -> Array:
    if rate == new_rate or not len(samples):
        return samples
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = rate
    resampler = av.AudioResampler("flt", "mono", new_rate)
    frames = [*resampler.resample(frame), *resampler.resample(None)]
    return np.concatenate([samples[:0], *(piece.to_ndarray()[0] for piece in frames)])


def _read(path: Path, rate: int, mixers: dict[str, Mixer]) -> Array:
    """mixers: one for each layout of channels, added as they are met."""
    with opened(path) as container, np.errstate(invalid="ignore"):
        track = _track(container)
        has_pictures = default_track(container.streams.video) is not None
        pieces = []
        clock = 0.0
        for (frame_rate, layout, _), run in groupby(decoded(container, track), lambda item: _form(item[1])):
            if layout not in mixers:
                mixers[layout] = Mixer([channel.name for channel in av.AudioLayout(layout).channels])
            parts, packer = [], av.AudioResampler("flt")
            for time, frame in run:
                mono = mixers[layout](_channels(frame, packer))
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


def _track(container: InputContainer) -> av.AudioStream:
    if track := default_track(container.streams.audio):
        return track
    if pictures := default_track(container.streams.video):
        if len(list(islice((packet for packet in container.demux(pictures) if packet.size), 2))) == 1:
            raise still_picture()
    raise TrackMissing("it has no sound.\nName a file that has.")


def _form(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.layout.name, frame.format.name


def _channels(frame: av.AudioFrame, packer: av.AudioResampler) -> Array:
    """(channels, samples) float32."""
    if frame.format.is_planar and frame.layout.nb_channels >= TOO_MANY_PLANES:
        (frame,) = packer.resample(frame)
    values: Array = frame.to_ndarray()
    channels = (values if frame.format.is_planar else values.reshape(frame.samples, -1).T).astype(
        np.float32, order="C", copy=False
    )
    if values.dtype.kind == "f":
        return channels
    full_scale = 2.0 ** (8 * values.itemsize - 1)
    return (channels - full_scale if values.dtype.kind == "u" else channels) / full_scale
