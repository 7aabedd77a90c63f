"""The words of a neural study as windows of sound and lips, and their classes."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from ...base.arrays import Array
from ...neural.architectures import FRAMES, MOTION_FRAMES
from ...recogniser.training.transcripts import Transcript
from ..engine.tasks import Result
from .archives import Archive

FRAME_SECONDS = 0.01
# The first window starts this long before the word, and the last ends this long after it.
MARGIN = 0.02

Segments = Mapping[str, tuple[str, str]]


def frame_times(start: float, end: float) -> Array:
    """Give the times of a word's frames, which are at least enough for one window."""
    count = max(FRAMES, round((end - start + 2 * MARGIN) / FRAME_SECONDS))
    return (start + end) / 2 + (np.arange(count) - (count - 1) / 2) * FRAME_SECONDS


def class_numbers(segments: Segments) -> dict[tuple[int, str], int]:
    """Number the networks' classes. Each is a pair of 0 for initial or 1 for final, and a segment."""
    classes = sorted({pair for both in segments.values() for pair in enumerate(both)})
    return {pair: number for number, pair in enumerate(classes)}


class WordWindows:
    """The spoken words (tokens) of a study, as windows of frames for the networks.

    transcripts: these hold only the study's words. A token gives two samples: its first and last window.
    """

    def __init__(
        self, transcripts: Iterable[Transcript], frames: Sequence[Result], segments: Segments
    ) -> None:
        archive, numbers = Archive(frames), class_numbers(segments)
        self.classes, self.vocabulary = len(numbers), sorted(segments)
        self.spoken = [(t.id, word) for t in transcripts for word in t.words]
        self._frames = []
        for transcript in transcripts:
            arrays = archive.read(transcript.id)
            self._frames += [(arrays[f"sound{n}"], arrays[f"lips{n}"]) for n in range(len(transcript.words))]
        self.words = np.searchsorted(self.vocabulary, [word.text for _, word in self.spoken])
        self.labels = np.array(
            [numbers[pair] for _, word in self.spoken for pair in enumerate(segments[word.text])]
        )

    @cached_property
    def ends(self) -> Array:
        """For each token, the row of `windows` after its last window."""
        return np.cumsum([len(sound) - FRAMES + 1 for sound, _ in self._frames])

    @property
    def sample_rows(self) -> Array:
        """The rows of `windows` that `labels` describes."""
        return np.column_stack([np.append(0, self.ends[:-1]), self.ends - 1]).ravel()

    def windows(self, inputs: Sequence[str], only_samples: bool = False) -> Array:
        """Give the window at every position in every token, as (windows, width), with these inputs joined."""
        rows = []
        for sound, lips in self._frames:
            last = len(sound) - FRAMES
            first = np.array([0, last] if only_samples else range(last + 1))[:, None]
            parts = {
                "sound": (sound, np.arange(FRAMES)),
                "lips": (lips, [0]),
                "motion": (lips, MOTION_FRAMES),
            }
            rows.append(
                np.hstack([parts[name][0][first + parts[name][1]].reshape(len(first), -1) for name in inputs])
            )
        return np.vstack(rows)
