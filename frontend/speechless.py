"""Telling a sound that holds no speech. Scaled to the usual level, silence or hiss would pass for words."""

from ..features.audio.activity import has_a_syllable, is_steady
from .recording import Sound
from .settings import Audio


def why_speechless(sound: Sound, settings: Audio, may_be_steady: bool = True) -> str | None:
    """Say why a sound can hold no speech, or give None if it may hold some.

    may_be_steady: also test whether the sound is only steady noise, and not just whether it is silent.
    """
    if sound.samples.min() == sound.samples.max():
        return "its sound track is silent"
    # With its mean removed, nothing is left of a steady sound.
    if may_be_steady and settings.remove_mean and is_steady(*sound):
        return "its sound is only steady noise"
    return None


def holds_a_syllable(sound: Sound | None, start: float, end: float) -> bool:
    """Tell whether there is a sound, with a syllable between these times in seconds."""
    return sound is not None and has_a_syllable(*sound, start, end)
