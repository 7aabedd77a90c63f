"""Telling a sound that holds no speech. Scaled to the usual level, silence or hiss would pass for words."""

from ..features.activity import is_steady
from .recording import Sound
from .settings import Audio


def why_speechless(sound: Sound, settings: Audio, may_be_steady: bool = True) -> str | None:
    if sound.samples.min() == sound.samples.max():
        return "its sound track is silent"
    # With its mean removed, nothing is left of a steady sound.
    if may_be_steady and settings.remove_mean and is_steady(*sound):
        return "its sound is only steady noise"
    return None
