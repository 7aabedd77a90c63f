"""One side's training utterances, as the steps that learn from them read them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.files import read_json
from ...base.moments import Moments
from ...base.parts import Learned
from ...base.seeds import generator
from ...base.words import Word
from ...features.transforms.cross_validation import FOLDS
from ...features.transforms.delays import find_delay
from ...features.transforms.lda import principal_axes
from ...frontend.conditions import Condition
from ...frontend.degrading import numbered_copies, training_degrader
from ...frontend.extractor import (
    CHANNEL,
    DELAY,
    DEVIATION,
    MEAN,
    PROJECTION,
    Extractor,
    StreamSetup,
    speaker_normalisation,
)
from ...frontend.recording import Frames, Recording
from ...frontend.settings import Clock
from ...recipe.schema import Model
from ..engine.tasks import Bundle, Result
from .archives import Archive
from .inventory import Inventory, make_inventory
from .transcripts import Transcript

TIMES_FILE = "times.json"
# With up to so many examples of a word, the prior on the variances weighs a whole second.
FEW_EXAMPLES = 6
# `mixtures: auto` gives a state one Gaussian for so many seconds of its frames, up to the most.
SECONDS_FOR_A_GAUSSIAN, MOST_GAUSSIANS = 0.7, 32
# In seconds: how far a word may reach beyond the times that were found for it.
TIMES_MARGIN = 0.1
# An LDA's memory grows with the square of its columns, so more are first cut to their principal axes.
MOST_COLUMNS, PRINCIPAL_AXES, FRAMES_FOR_AXES = 1200, 500, 2000
SECONDS_FOR_DELAY = 240


@dataclass(frozen=True)
class TrainingSide:
    """copies: each adds a degraded copy of every utterance. times: the word times that were found.

    extracted: by stream, what its front end has made of the utterances, and then of each copy.
    by_speaker: the test side has other speakers, so what is held out of this side should have too.
    speaker_prior: in seconds, where features are normalised by speaker.
    """

    transcripts: Bundle[Transcript]
    media: list[Result]
    extracted: dict[str, list[list[Result]]]
    times: Result | None
    clock: Clock
    model: Model
    conditions: tuple[Condition, ...]
    copies: tuple[Condition, ...]
    seed: int
    by_speaker: bool
    speaker_prior: float | None


class TrainingStream(NamedTuple):
    """usual: for any speaker. by_speaker: with each training speaker's own normalisation, if there is any."""

    usual: Extractor
    by_speaker: Mapping[str, Extractor]

    @classmethod
    def of(cls, setup: StreamSetup, learned: Learned, speakers: Mapping[str, Learned]) -> "TrainingStream":
        own = {name: Extractor(setup, {**learned, **arrays}) for name, arrays in speakers.items()}
        return cls(Extractor(setup, learned), own)


class TrainingSet:
    """The utterances, and then their copies. folds: the one in which cross-validation holds each out."""

    def __init__(self, side: TrainingSide) -> None:
        found = read_json(side.times.folder / TIMES_FILE) if side.times else {}
        self.originals = [
            t._replace(words=tuple(Word(*word) for word in found[t.id])) if t.id in found else t
            for t in side.transcripts
        ]
        self.versions = 1 + len(side.copies)
        self._origin = {
            _copy_id(t.id, copy): (t, copy) for copy in range(self.versions) for t in self.originals
        }
        self.transcripts = [original._replace(id=name) for name, (original, _) in self._origin.items()]
        self.model, self.clock, self.frame_rate = side.model, side.clock, side.clock.frame_rate
        self._side, self._media = side, Archive(side.media)
        self._extracted = {stream: list(map(Archive, results)) for stream, results in side.extracted.items()}
        self._degraders = [
            training_degrader(side.conditions, copy, side.seed) for copy in numbered_copies(side.copies)
        ]
        self._durations = {t.id: self._media.recording(t.id, []).duration for t in self.originals}
        units = {t.id: t.speaker if side.by_speaker else t.id for t in self.originals}
        # By text, so that a word's few examples fall into different folds.
        order = dict.fromkeys(units[t.id] for t in sorted(self.originals, key=lambda t: t.text))
        fold_of = {unit: index % FOLDS for index, unit in enumerate(order)}
        self.folds = {name: fold_of[units[original.id]] for name, (original, _) in self._origin.items()}

    def __iter__(self) -> Iterator[Transcript]:
        return iter(self.transcripts)

    def in_turn(self, turn: int, versions: int) -> list[Transcript]:
        """Give so many versions of each utterance, itself or its copies. Each turn takes the next ones."""
        count = len(self.originals)
        return [
            self.transcripts[(number + turn * versions + step) % self.versions * count + number]
            for number in range(count)
            for step in range(versions)
        ]

    def shuffled(self) -> list[Transcript]:
        """In an order in which the first few are a fair sample."""
        return [self.transcripts[index] for index in generator("order").permutation(len(self.transcripts))]

    @cached_property
    def inventory(self) -> Inventory:
        inventory = make_inventory(self.originals, self._durations, self.model)
        if all(inventory.fewest_frames(t.text) <= len(self.times(t)) for t in self.originals):
            return inventory
        # This is the one that `prepare` has checked.
        return make_inventory(self._side.transcripts, self._durations, self.model)

    @cached_property
    def _examples(self) -> list[int]:
        """Of each word."""
        return list(Counter(word for transcript in self.originals for word in transcript.text).values()) or [
            1
        ]

    @property
    def mixtures(self) -> tuple[int, float | None]:
        """Give the most Gaussians that a state may have and, with `auto`, the frames that each needs.

        Copies vary an utterance, but are no new evidence, so their frames count as the root of their number.
        """
        if isinstance(self.model.mixtures, str):
            return MOST_GAUSSIANS, SECONDS_FOR_A_GAUSSIAN * self.frame_rate * math.sqrt(self.versions)
        return self.model.mixtures, None

    def variance_prior(self, seconds: float | str) -> float:
        """In frames. Words that are seldom said also have uncertain means, and need more of it."""
        if isinstance(seconds, str):
            seconds = min(1.0, FEW_EXAMPLES / median(self._examples))
        return seconds * self.frame_rate * self.versions

    def times(self, transcript: Transcript) -> Array:
        return self.clock.times(self._durations[self._origin[transcript.id][0].id])

    def speech(self, transcript: Transcript) -> slice:
        """Give the frames of an utterance that its words may take. Those before and after are silence.

        Where all sentences start alike, Baum-Welch would let the first word learn the breath before it.
        So the times that were found for a text keep it within the speech.
        """
        times, words, inventory = self.times(transcript), transcript.words, self.inventory
        whole = slice(0, len(times))
        if not (self._side.times and words):
            return whole
        edges = (words[0].start or 0) - TIMES_MARGIN, (words[-1].end or 0) + TIMES_MARGIN
        (first, after), shortest_pause = np.searchsorted(times, edges).tolist(), inventory.fewest_frames(())
        first = first if first >= shortest_pause else 0
        after = after if len(times) - after >= shortest_pause else len(times)
        return slice(first, after) if after - first >= inventory.fewest_frames(transcript.text) else whole

    def even_states(self, transcript: Transcript) -> Array:
        return self.inventory.even_states(transcript, self.times(transcript))

    def features(self, transcript: Transcript, stream: TrainingStream) -> Array:
        extractor = stream.by_speaker.get(transcript.speaker, stream.usual)
        return extractor.reduced(self._unreduced(transcript, extractor))

    def before_lda(
        self, setup: StreamSetup, finds_delay: bool = False
    ) -> tuple[dict[str, Array], dict[str, Learned]]:
        """What the stream learns from this side before its LDA: of everyone, and of each speaker."""
        learned = Extractor(setup).learn_front_end(self._recording(t, setup) for t in self.originals)
        if (extractor := Extractor(setup, learned)).is_compensated:
            removed = [extractor.removed_mean(self._frames(t, extractor)) for t in self.originals]
            learned[CHANNEL] = np.mean(removed, axis=0)
        if finds_delay and (delay := self._delay(extractor)):
            learned[DELAY] = np.array(delay)
        speakers = self._normalise_speakers(Extractor(setup, learned), learned)
        stream = TrainingStream.of(setup, learned, speakers)
        columns = self.features(self.transcripts[0], stream).shape[1]
        if columns > MOST_COLUMNS and setup.settings.wants_lda(columns):
            chosen = self.shuffled()[:FRAMES_FOR_AXES]
            stride = 1 + sum(len(self.times(transcript)) for transcript in chosen) // FRAMES_FOR_AXES
            sample = np.vstack([self.features(transcript, stream)[::stride].copy() for transcript in chosen])
            learned[PROJECTION] = principal_axes(sample, PRINCIPAL_AXES)
        return learned, speakers

    def _delay(self, extractor: Extractor) -> float:
        sample, seconds = [], 0.0
        for transcript in (self.originals[at] for at in generator("order").permutation(len(self.originals))):
            if seconds < SECONDS_FOR_DELAY:
                seconds += (duration := self._durations[transcript.id])
                statics = extractor.statics(self._frames(transcript, extractor), duration)
                sample.append((statics, self.even_states(transcript)))
        return find_delay(sample, sum(self.inventory.states.values()), self.frame_rate)

    def _normalise_speakers(self, extractor: Extractor, learned: dict[str, Array]) -> dict[str, Learned]:
        """Adds the usual speaker's moments to what is learned: they stand in for one who is not known."""
        if self._side.speaker_prior is None:
            return {}
        moments: dict[str, Moments] = defaultdict(Moments)
        for transcript in self.originals:
            moments[transcript.speaker].add(self._unreduced(transcript, extractor))
        variance = np.mean([each.variance for each in moments.values()], axis=0)
        learned[MEAN] = np.mean([each.mean for each in moments.values()], axis=0).astype(np.float32)
        learned[DEVIATION] = np.sqrt(np.where(variance > 0, variance, 1)).astype(np.float32)
        prior = self._side.speaker_prior * self.frame_rate
        return {name: speaker_normalisation(each, learned, prior) for name, each in moments.items()}

    def _unreduced(self, transcript: Transcript, extractor: Extractor) -> Array:
        duration = self._durations[self._origin[transcript.id][0].id]
        return extractor.unreduced(self._frames(transcript, extractor), duration)

    def _frames(self, transcript: Transcript, extractor: Extractor) -> Frames:
        (original, copy), name = self._origin[transcript.id], extractor.setup.name
        if name in self._extracted:
            return Frames(**self._extracted[name][copy].read(original.id))
        return extractor.frames(self._recording(transcript, extractor.setup))

    def _recording(self, transcript: Transcript, setup: StreamSetup) -> Recording:
        original, copy = self._origin[transcript.id]
        return self._degraders[copy](original.id, self._media.recording(original.id, [setup.track]))


def _copy_id(utterance: str, copy: int) -> str:
    return f"{utterance} (copy {copy})" if copy else utterance
