"""From arrays in memory to a recording, as if they had been read from files."""

from collections.abc import Mapping

import cv2
import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError, raise_faults
from ..features.media.containers import MediaFault
from ..features.media.sound import resample
from .cutting import FileTrack, Film, cut_out
from .media_settings import MediaSettings
from .reading import film_of, ready_track
from .recording import Clip, Recording, Sound


def recording_of(
    settings: MediaSettings,
    sound: tuple[Array, int] | None,
    pictures: tuple[Array, float] | None,
    ready: Mapping[str, tuple[Array, float | None]],
) -> Recording:
    """Make a recording of arrays in memory, each of which comes with its rate."""
    files: dict[str, FileTrack | Film] = {}
    try:
        if sound:
            samples = resample(_mono(sound[0]), sound[1], settings.rate)
            files["audio"] = FileTrack(Sound(samples, settings.rate), len(samples) / settings.rate)
        if pictures:
            images, rate = pictures
            files["video"] = film_of(((at / rate, _grey(image)) for at, image in enumerate(images)), settings)
        for name, (values, frame_rate) in ready.items():
            files[name] = ready_track(np.asarray(values), frame_rate, name)
    except MediaFault as fault:
        raise AvfuseError(f"the arrays: {fault}") from None
    if not files:
        raise AvfuseError("there are no arrays.\nGive sound, pictures or features.")
    recording, faults = cut_out(Clip("", {}), files, settings)
    raise_faults([f"the {fault.track}: {fault.cause}" for fault in faults])
    return recording


def _mono(sound: Array) -> Array:
    samples = np.ascontiguousarray(sound, np.float32)
    if samples.ndim != 1 or not len(samples) or not np.isfinite(samples).all():
        raise MediaFault(
            f"the sound has the shape {samples.shape}, or NaN.\nGive one channel, as (samples,)."
        )
    return samples


def _grey(image: Array) -> Array:
    image = np.ascontiguousarray(image)
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
        raise MediaFault(
            f"a picture is {image.dtype} of the shape {image.shape}.\n"
            "Give uint8, as (pictures, rows, columns), or with a last axis for red, green and blue."
        )
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
