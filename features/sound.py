"""Any sound track as mono samples at one rate, full scale being 1."""

from itertools import groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from ..base.arrays import Array
from .containers import MediaFault, TrackMissing, cut_short, decoded, opened

# Time stamps wander by a few milliseconds. A larger jump is a gap in the sound.
SHORTEST_GAP = 0.02
SHORTFALL_TOLERATED = 0.15


def sampling_rate(path: Path) -> int:
    with opened(path) as container:
        return _track(container).rate


def read_sound(path: Path, rate: int) -> Array:
    """(samples,) float32. A track that starts late, or has gaps, gets zeros there, to stay in step."""
    with opened(path) as container:
        track = _track(container)
        pieces = []
        clock = 0.0
        for (frame_rate, *_), run in groupby(decoded(container, track), lambda item: _form(item[1])):
            parts = []
            for time, frame in run:
                if time is not None and time - clock > SHORTEST_GAP:
                    parts.append(np.zeros(round((time - clock) * frame_rate), np.float32))
                    clock = time
                parts.append(_mono(frame))
                clock += frame.samples / frame_rate
            pieces.append(resample(np.concatenate(parts), frame_rate, rate))
        if clock == 0:
            raise TrackMissing("its sound track is empty.\nCopy or convert it again.")
        if _counts_its_samples(container, path) and track.duration and track.time_base:
            if clock < track.duration * track.time_base - SHORTFALL_TOLERATED:
                raise cut_short()
    samples = np.concatenate(pieces)
    if not np.isfinite(samples).all():
        raise MediaFault("the sound holds NaN or infinite samples.\nExport it again.")
    return samples


def resample(samples: Array, rate: int, new_rate: int) -> Array:
    if rate == new_rate:
        return samples
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = rate
    resampler = av.AudioResampler("flt", "mono", new_rate)
    frames = [*resampler.resample(frame), *resampler.resample(None)]
    return np.concatenate([samples[:0], *(piece.to_ndarray()[0] for piece in frames)])


def _track(container: InputContainer) -> av.AudioStream:
    # Phones add tracks, such as spatial sound, that FFmpeg has no decoder for.
    tracks = [track for track in container.streams.audio if track.codec_context]
    if not tracks:
        raise TrackMissing("it has no sound.\nName a file that has.")
    return tracks[0]


def _form(frame: av.AudioFrame) -> tuple[int, int]:
    return frame.sample_rate, frame.layout.nb_channels


def _mono(frame: av.AudioFrame) -> Array:
    values: Array = frame.to_ndarray()
    channels = values if frame.format.is_planar else values.reshape(frame.samples, -1).T
    mono = channels[0].astype(np.float32) if len(channels) == 1 else channels.mean(axis=0, dtype=np.float32)
    if values.dtype.kind == "f":
        return mono
    full_scale = 2.0 ** (8 * values.itemsize - 1)
    return (mono - full_scale if values.dtype.kind == "u" else mono) / full_scale


def _counts_its_samples(container: InputContainer, path: Path) -> bool:
    """Other formats without a size in their header have their length guessed from the bit rate."""
    if container.format.name != "mp3":
        return container.format.name == "flac"
    with path.open("rb") as file:
        head = file.read(4096)
    return b"Xing" in head or b"Info" in head
