"""Mouth crops of pictures in memory."""

from avfuse.frontend.media_settings import MediaSettings
from avfuse.frontend.reading import film_of


def cut_mouths(pictures, mouth, **settings):
    (mouths,) = film_of(pictures, MediaSettings(rate=16_000, mouth=mouth, ready={}, **settings)).people
    return mouths
