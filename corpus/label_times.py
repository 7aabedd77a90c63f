"""The unit of a label file's times, which such files do not state."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from ..base.errors import AvfuseError
from ..base.words import SILENCE_LABELS, Word, normal_word
from .timed_labels import GRID_UNITS_PER_SECOND, HTK_UNITS_PER_SECOND

# In seconds. No speech has words that are shorter on average.
SHORTEST_MEAN_WORD = 0.06
# Labels that close with silence reach about to the recording's end.
LEAST_SHARE_LABELLED = 0.9
LONGEST_OVERRUN = 0.25


class Header(NamedTuple):
    """A recording's seconds and sampling rate. Either is 0 where the file does not state it."""

    duration: float = 0.0
    sampling_rate: int = 0


def units_per_second(labels: Sequence[Word], path: Path, files: Sequence[Path], origin: str) -> float:
    """Work out how many units of a label file's times make a second.

    The unit is HTK's 100 ns, or else whichever of seconds, milliseconds and samples fits the recording.
    labels: with their times as written. path: the label file. files: the recording's files.
    """
    if path.suffix.lower() == ".align":
        return GRID_UNITS_PER_SECOND
    lengths = [(w.end or 0) - (w.start or 0) for w in labels if normal_word(w.text) not in SILENCE_LABELS]
    mean, last = fmean(lengths or [HTK_UNITS_PER_SECOND]), labels[-1].end or 0
    if mean / HTK_UNITS_PER_SECOND >= SHORTEST_MEAN_WORD:
        return HTK_UNITS_PER_SECOND

    duration, sampling_rate = header_of(files[0]) if files else Header()
    closes = normal_word(labels[-1].text) in SILENCE_LABELS
    earliest_end = LEAST_SHARE_LABELLED * duration if closes else 0
    fitting = [
        rate
        for rate in filter(None, (1, 1000, sampling_rate))
        if mean / rate >= SHORTEST_MEAN_WORD and earliest_end <= last / rate <= duration + LONGEST_OVERRUN
    ]
    # Only seconds are written with fractions and so few digits.
    if mean < 10 and last % 1:
        return 1
    if len(fitting) == 1:
        return fitting[0]
    recorded = f", and the recording lasts {duration:.2f} s" if duration else ""
    raise AvfuseError(
        f"{origin}: the unit of its times is not clear: they end at {last:g}{recorded}.\n"
        "Set corpus.label_rate to the units in a second: 1, 1000, the sampling rate, or 1e7 for HTK's."
    )


def header_of(recording: Path) -> Header:
    """Read what a recording's header states. A fault in the file is left for its decoding to report."""
    from ..features.media.containers import MediaFault, opened  # PyAV is slow to import.

    try:
        with opened(recording) as container:
            rates = [
                track.codec_context.sample_rate for track in container.streams.audio if track.codec_context
            ]
            return Header((container.duration or 0) / 1e6, rates[0] if rates else 0)
    except (MediaFault, OSError):
        return Header()
