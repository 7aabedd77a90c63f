"""A recording, and the settings that turn files into recordings."""

from typing import Literal

from ..base.arrays import Array
from .fields import Section

# "duration" in seconds; each stream's samples, mouth crops or frames under its name; and but for
# sound, their times under "NAME.times".
Recording = dict[str, Array]

# Labels often end a little after the sound does.
END_TOLERANCE = 0.1


class MediaSettings(Section):
    """ready: the streams that are ready features, with their frame rate if their files lack it."""

    rate: int
    mouth: Literal["detect", "frame"] | tuple[int, int, int, int]
    ready: dict[str, float | None]
