"""An inspected utterance's sound, crops and arrays, as the bytes of files."""

import io
import wave
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from ..base.arrays import Array
from .illustration import Illustration

USUAL_PICTURE_RATE = 25


def wav_bytes(samples: Array, rate: int) -> bytes:
    """Encode a sound as a 16-bit WAV file. Noise that passes full scale turns it down, and is not clipped."""
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, rate, len(samples), "NONE", ""))
        sound.writeframes((32767 * samples / max(1, np.abs(samples).max())).round().astype("<i2").tobytes())
    return file.getvalue()


def video_bytes(times: Array, images: Array, duration: float) -> bytes:
    """Encode mouth crops (pictures, rows, columns) as H.264 in MP4, at their usual rate.

    The video starts with the sound, and holds the last crop over a gap in `times`.
    """
    import av  # Slow to import.

    step = float(np.median(np.diff(times))) if len(times) > 1 else 1 / USUAL_PICTURE_RATE
    rate = Fraction(1 / step).limit_denominator(1001)
    wanted = np.arange(max(1, round(duration * rate))) / float(rate)
    shown = (np.searchsorted(times, wanted + step / 2) - 1).clip(min=0)
    # Players need even sides.
    even = np.pad(images, [(0, 0), *((0, side % 2) for side in images.shape[1:])], "edge")
    file = io.BytesIO()
    with av.open(file, "w", "mp4") as container:
        track: Any = container.add_stream("libx264", rate, {"crf": "10", "threads": "1"})
        codec = track.codec_context
        codec.height, codec.width, codec.pix_fmt = *even.shape[1:], "yuv420p"
        for at in shown:
            colours = np.repeat(even[at, ..., None], 3, axis=2)
            container.mux(track.encode(av.VideoFrame.from_ndarray(colours, "rgb24")))
        container.mux(track.encode())
    return file.getvalue()


def files_of(shown: Illustration, marks: Iterable[str]) -> dict[str, bytes]:
    """Give the files that `avfuse inspect --to` writes beside the page, by their suffixes.

    There is always "npz"; "wav" needs a sound, and "mp4" mouth crops.
    """
    evidence, files = shown.evidence, {}
    arrays = {"times": shown.times, "marks": np.array(list(marks), str)}
    arrays["states"] = np.array([f"{model}[{number}]" for model, number in evidence.state_names])
    if shown.sound:
        files["wav"] = wav_bytes(*shown.sound)
        arrays |= {"sound": shown.sound[0], "sound_rate": np.array(shown.sound[1])}
    if shown.mouths:
        files["mp4"] = video_bytes(*shown.mouths, shown.duration)
        arrays |= {"mouths": shown.mouths[1], "mouth_times": shown.mouths[0]}
    by_name = {"scores": evidence.scores, "entropy": shown.entropy, "best_states": evidence.best_states}
    for kind, values in (by_name | {"weights": shown.weights}).items():
        arrays |= {f"{kind}.{name}": each for name, each in values.items()}
    for name, words in shown.rows.items():
        arrays[f"words.{name}"] = np.array([word for word, *_ in words], str)
        arrays[f"word_times.{name}"] = np.reshape([times for _, *times in words], (-1, 2))
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return files | {"npz": file.getvalue()}
