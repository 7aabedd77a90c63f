"""One side's training utterances, as the steps that learn from them read them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...base.arrays import Array
from ...base.files import read_json
from ...base.seeds import generator
from ...base.words import Word
from ...features.cross_validation import FOLDS
from ...features.lda import principal_axes
from ...frontend.conditions import Condition
from ...frontend.degrading import one_for_each
from ...frontend.extractor import PROJECTION, Extractor, StreamSetup
from ...frontend.recording import Recording
from ...frontend.settings import Clock
from ...recipe.schema import Model
from ..engine.tasks import Bundle, Result
from .archives import Archive
from .inventory import Inventory, make_inventory
from .transcripts import Transcript

TIMES_FILE = "times.json"
# An LDA's memory grows with the square of its columns, so more are first cut to their principal axes.
MOST_COLUMNS, PRINCIPAL_AXES, FRAMES_FOR_AXES = 1200, 500, 2000


@dataclass(frozen=True)
class TrainingSide:
    """extracted: by stream, the features that all sides share. times: the word times that were found.

    by_speaker: the test side has other speakers, so what is held out of this side should have too.
    """

    transcripts: Bundle[Transcript]
    media: list[Result]
    extracted: dict[str, list[Result]]
    times: Result | None
    clock: Clock
    model: Model
    conditions: tuple[Condition, ...]
    seed: int
    by_speaker: bool


class TrainingSet:
    """folds: for each utterance, the fold in which cross-validation holds it out."""

    def __init__(self, side: TrainingSide) -> None:
        found = read_json(side.times.folder / TIMES_FILE) if side.times else {}
        self.transcripts = [
            t._replace(words=tuple(Word(*word) for word in found[t.id])) if t.id in found else t
            for t in side.transcripts
        ]
        self.model, self.clock, self.frame_rate = side.model, side.clock, side.clock.frame_rate
        self._given, self._media, by_speaker = side.transcripts, Archive(side.media), side.by_speaker
        self._extracted = {stream: Archive(results) for stream, results in side.extracted.items()}
        self._degrade = one_for_each(side.conditions, side.seed)
        self._durations = {t.id: self._media.recording(t.id, []).duration for t in self}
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
    def inventory(self) -> Inventory:
        inventory = make_inventory(self, self._durations, self.model)
        if all(
            inventory.fewest_frames(transcript.text) <= len(self.times(transcript)) for transcript in self
        ):
            return inventory
        # This is the one that `prepare` has checked.
        return make_inventory(self._given, self._durations, self.model)

    def times(self, transcript: Transcript) -> Array:
        return self.clock.times(self._durations[transcript.id])

    def even_states(self, transcript: Transcript) -> Array:
        return self.inventory.even_states(transcript, self.times(transcript))

    def features(self, transcript: Transcript, extractor: Extractor) -> Array:
        name = extractor.setup.name
        if name in self._extracted:
            return extractor.reduced(self._extracted[name].read(transcript.id)[name])
        return extractor.features(self._recording(transcript, extractor.setup))

    def before_lda(self, setup: StreamSetup) -> Extractor:
        """With what the stream's front end learns from this side, and with no LDA yet."""
        learned = Extractor(setup).learn_front_end(self._recording(transcript, setup) for transcript in self)
        extractor = Extractor(setup, learned)
        columns = self.features(self.transcripts[0], extractor).shape[1]
        if columns <= MOST_COLUMNS or not setup.settings.wants_lda(columns):
            return extractor
        chosen = self.shuffled()[:FRAMES_FOR_AXES]
        stride = 1 + sum(len(self.times(transcript)) for transcript in chosen) // FRAMES_FOR_AXES
        sample = np.vstack([self.features(transcript, extractor)[::stride].copy() for transcript in chosen])
        return Extractor(setup, learned | {PROJECTION: principal_axes(sample, PRINCIPAL_AXES)})

    def _recording(self, transcript: Transcript, setup: StreamSetup) -> Recording:
        return self._degrade(transcript.id, self._media.recording(transcript.id, [setup.track]))
