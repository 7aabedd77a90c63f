"""One side's training utterances, as the steps that learn from them read them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from ..base.arrays import Array
from ..base.files import read_json
from ..base.seeds import generator
from ..corpus.utterances import Word
from ..features.cross_validation import FOLDS
from ..features.lda import principal_axes
from ..features.lips import Mouths, strongest_coefficients
from .conditions import Condition
from .degrading import one_for_each
from .design import Design, make_design
from .front_end import FrontEnd
from .front_end_settings import FrontEndSettings
from .inputs import Bundle, Transcript
from .packs import Packs
from .schema import Model
from .signals import Recording

TIMES_FILE = "times.json"
# An LDA's memory grows with the square of its columns, so more are first cut to their principal axes.
MOST_COLUMNS, PRINCIPAL_AXES, FRAMES_FOR_AXES = 1200, 500, 2000


class TrainingSet:
    """audio: the sound's features. times: the word times that were found, where the corpus has none.

    by_speaker: the test side has other speakers, so what is held out of this side should have too.
    """

    def __init__(
        self,
        transcripts: Bundle[Transcript],
        media: Sequence[Path],
        audio: Sequence[Path],
        times: Path | None,
        front_end: FrontEndSettings,
        model: Model,
        conditions: Sequence[Condition],
        seed: int,
        by_speaker: bool,
    ) -> None:
        found = read_json(times / TIMES_FILE) if times else {}
        self.transcripts = [
            t._replace(words=tuple(Word(*word) for word in found[t.id])) if t.id in found else t
            for t in transcripts
        ]
        self.model, self.settings, self.frame_rate = model, front_end, front_end.frame_rate
        self._given, self._media, self._audio = transcripts, Packs(media), Packs(audio)
        self._degrade = one_for_each(conditions, seed, front_end.media.rate)
        self._durations = {t.id: float(self._media.read(t.id, ["duration"])["duration"]) for t in self}
        units = {t.id: t.speaker if by_speaker else t.id for t in self}
        # By text, so that a word's few examples fall into different folds.
        order = dict.fromkeys(units[t.id] for t in sorted(self, key=lambda t: t.text))
        fold_of = {unit: index % FOLDS for index, unit in enumerate(order)}
        self.folds = {name: fold_of[unit] for name, unit in units.items()}

    def __iter__(self) -> Iterator[Transcript]:
        return iter(self.transcripts)

    def shuffled(self) -> list[Transcript]:
        """In an order in which the first few are a fair sample."""
        return [self.transcripts[index] for index in generator("order").permutation(len(self.transcripts))]

    @cached_property
    def design(self) -> Design:
        design = make_design(self, self._durations, self.model)
        if all(design.fewest_frames(transcript.text) <= len(self.times(transcript)) for transcript in self):
            return design
        # This is the one that `prepare` has checked.
        return make_design(self._given, self._durations, self.model)

    def times(self, transcript: Transcript) -> Array:
        return self.settings.frame_times(self._durations[transcript.id])

    def even_states(self, transcript: Transcript) -> Array:
        return self.design.even_states(transcript, self.times(transcript))

    def features(self, transcript: Transcript, front_end: FrontEnd, stream: str) -> Array:
        if stream == "audio" and self.settings.sound:
            return front_end.projected(stream, self._audio.read(transcript.id)[stream])
        return front_end.features(self._recording(transcript, stream), [stream])[0]

    def unreduced(self, stream: str) -> dict[str, Array]:
        """What a stream learns before its LDA, as `FrontEnd` takes it."""
        learned, settings = {}, self.settings.all_streams()[stream]
        if (video := self.settings.lips) and stream == "video":
            recordings = (self._recording(transcript, stream) for transcript in self)
            clips = (Mouths(recording["video.times"], recording["video"]) for recording in recordings)
            learned["coefficients"] = strongest_coefficients(clips, video.coefficients, video.remove_mean)
        front_end = FrontEnd(self.settings, {stream: learned})
        columns = self.features(self.transcripts[0], front_end, stream).shape[1]
        if columns > MOST_COLUMNS and settings.wants_lda(columns):
            chosen = self.shuffled()[:FRAMES_FOR_AXES]
            stride = 1 + sum(len(self.times(transcript)) for transcript in chosen) // FRAMES_FOR_AXES
            sample = [self.features(t, front_end, stream)[::stride].copy() for t in chosen]
            learned["projection"] = principal_axes(np.vstack(sample), PRINCIPAL_AXES)
        return learned

    def _recording(self, transcript: Transcript, stream: str) -> Recording:
        names = ["duration", stream, f"{stream}.times"]
        return self._degrade(transcript.id, self._media.read(transcript.id, names))
