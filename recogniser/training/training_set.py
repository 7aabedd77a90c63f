"""The training utterances and their degraded copies, as the steps that learn from them read them."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np

from ...base.arrays import Array
from ...base.parts import Learned
from ...base.seeds import generator
from ...base.words import Word
from ...frontend.conditions import Condition
from ...frontend.degrading import numbered_copies, training_degrader
from ...frontend.extractor import Extractor, StreamSetup
from ...frontend.learning import FOLDS
from ...frontend.recording import Frames, Recording
from ...frontend.settings import Clock
from ...hmm.search.graph import Lexicon
from .inventory import Inventory, make_inventory
from .settings import Topology
from .transcripts import Transcript

# With up to so many examples of a word, the prior on the variances weighs a whole second.
FEW_EXAMPLES = 6
# `mixtures: auto` gives a state one Gaussian for so many seconds of its frames, up to the most.
SECONDS_FOR_A_GAUSSIAN, MOST_GAUSSIANS = 0.7, 32
# In seconds: how far a word may reach beyond the times that were found for it.
TIMES_MARGIN = 0.1
# So much speech has plenty of every phone.
SECONDS_IN_A_PART = 750

# Takes each utterance's id and features, which are then read many times, and gives a way to read them.
Store = Callable[[Iterable[tuple[str, Array]]], Callable[[str], Array]]


def in_memory(features: Iterable[tuple[str, Array]]) -> Callable[[str], Array]:
    """Keep all features in memory: the simplest `Store`."""
    return dict(features).__getitem__


@dataclass(frozen=True)
class DataSettings:
    """How utterances become training data: their frames and states, degradations, folds and normalisation.

    conditions: each utterance is degraded by one of them. copies: each adds a degraded copy of all.
    by_speaker: the test side has other speakers, so cross-validation holds out whole speakers too.
    speaker_prior: in seconds, where features are normalised by speaker.
    """

    clock: Clock
    topology: Topology
    conditions: tuple[Condition, ...] = (Condition(),)
    copies: tuple[Condition, ...] = ()
    seed: int = 0
    by_speaker: bool = False
    speaker_prior: float | None = None


class TrainingStream:
    """A stream with the arrays that it has learned, for everyone and for each training speaker."""

    def __init__(self, setup: StreamSetup, learned: Learned, speakers: Mapping[str, Learned]) -> None:
        self.setup, self.learned, self.speakers = setup, learned, speakers
        self.usual = Extractor(setup, learned)
        self.by_speaker = {name: Extractor(setup, {**learned, **own}) for name, own in speakers.items()}


class TrainingSet:
    """The training utterances, and then their copies. Iterating gives the transcripts of all.

    read: gives an utterance's recording by its id, with at least the tracks that are named.
    lexicon: for phone models. word_times: by id, the timed words that `find_word_times` gave.
    extracted: gives a front end's output for a stream, an id and a copy's number, where it is made already.
    folds: by id, the fold in which cross-validation holds an utterance out.
    """

    def __init__(
        self,
        transcripts: Sequence[Transcript],
        read: Callable[[str, Collection[str]], Recording],
        settings: DataSettings,
        lexicon: Lexicon | None = None,
        word_times: Mapping[str, tuple[Word, ...]] | None = None,
        extracted: Callable[[str, str, int], Frames | None] = lambda *_: None,
    ) -> None:
        self.settings, self.lexicon, self.frame_rate = settings, lexicon, settings.clock.frame_rate
        self._given, self._read, self._found, self._extracted = transcripts, read, word_times or {}, extracted
        self.originals = [t._replace(words=self._found.get(t.id, t.words)) for t in transcripts]
        self.versions = 1 + len(settings.copies)
        self._origin = {
            _copy_id(t.id, copy): (t, copy) for copy in range(self.versions) for t in self.originals
        }
        self.transcripts = [original._replace(id=name) for name, (original, _) in self._origin.items()]
        self._degraders = [
            training_degrader(settings.conditions, copy, settings.seed)
            for copy in numbered_copies(settings.copies)
        ]
        self._durations = {t.id: read(t.id, []).duration for t in self.originals}
        units = {t.id: t.speaker if settings.by_speaker else t.id for t in self.originals}
        # By text, so that a word's few examples fall into different folds.
        order = dict.fromkeys(units[t.id] for t in sorted(self.originals, key=lambda t: t.text))
        fold_of = {unit: index % FOLDS for index, unit in enumerate(order)}
        self.folds = {name: fold_of[units[original.id]] for name, (original, _) in self._origin.items()}

    def __iter__(self) -> Iterator[Transcript]:
        return iter(self.transcripts)

    def in_turn(self, turn: int, versions: int, parts: int = 1) -> list[Transcript]:
        """Give so many versions, the original or its copies, of one in so many utterances.

        Each turn takes the next ones.
        """
        count = len(self.originals)
        return [
            self.transcripts[(number + turn * versions + step) % self.versions * count + number]
            for number in range(turn % parts, count, parts)
            for step in range(versions)
        ]

    @cached_property
    def parts(self) -> int:
        """Into how many parts the utterances can be dealt, so that each still has plenty of every phone.

        A word may be rare in any amount of speech, so word models have one part.
        """
        return max(1, int(sum(map(self.duration, self.originals)) / SECONDS_IN_A_PART)) if self.lexicon else 1

    def shuffled(self) -> list[Transcript]:
        """Give all transcripts in a fixed random order, so that the first few are a fair sample."""
        return [self.transcripts[index] for index in generator("order").permutation(len(self.transcripts))]

    @cached_property
    def inventory(self) -> Inventory:
        """The models and their numbers of states, such that every utterance is long enough for its words."""
        inventory = make_inventory(self.originals, self._durations, self.settings.topology, self.lexicon)
        if all(inventory.fewest_frames(t.text) <= len(self.times(t)) for t in self.originals):
            return inventory
        # This is the one that `prepare` has checked.
        return make_inventory(self._given, self._durations, self.settings.topology, self.lexicon)

    def mixtures(self, asked: int | str) -> tuple[int, float | None]:
        """Give the most Gaussians that a state may have and, with `auto`, the frames that each needs.

        Copies vary an utterance, but are no new evidence, so their frames count as the root of their number.
        """
        if isinstance(asked, str):
            return MOST_GAUSSIANS, SECONDS_FOR_A_GAUSSIAN * self.frame_rate * math.sqrt(self.versions)
        return asked, None

    def variance_prior(self, seconds: float | str) -> float:
        """Give the weight, in frames, of the prior on the variances, from its seconds or from `auto`.

        Words that are seldom said also have uncertain means, so `auto` gives them more.
        """
        if isinstance(seconds, str):
            examples = Counter(word for transcript in self.originals for word in transcript.text)
            seconds = min(1.0, FEW_EXAMPLES / median(examples.values() or [1]))
        return seconds * self.frame_rate * self.versions

    def duration(self, transcript: Transcript) -> float:
        """Give an utterance's length in seconds."""
        return self._durations[self._origin[transcript.id][0].id]

    def times(self, transcript: Transcript) -> Array:
        """Give the times (frames,) of an utterance's frames, in seconds."""
        return self.settings.clock.times(self.duration(transcript))

    def speech(self, transcript: Transcript) -> slice:
        """Give the frames of an utterance that its words may take. Those before and after are silence.

        Where all sentences start alike, Baum-Welch would let the first word learn the breath before it.
        So the times that were found for a text keep it within the speech.
        """
        times, words, inventory = self.times(transcript), transcript.words, self.inventory
        whole = slice(0, len(times))
        if not (self._found and words):
            return whole
        edges = (words[0].start or 0) - TIMES_MARGIN, (words[-1].end or 0) + TIMES_MARGIN
        (first, after), shortest_pause = np.searchsorted(times, edges).tolist(), inventory.fewest_frames(())
        first = first if first >= shortest_pause else 0
        after = after if len(times) - after >= shortest_pause else len(times)
        return slice(first, after) if after - first >= inventory.fewest_frames(transcript.text) else whole

    def even_states(self, transcript: Transcript) -> Array:
        """Label an utterance's frames (frames,) by sharing each word's time evenly among its states."""
        return self.inventory.even_states(transcript, self.times(transcript))

    def features(self, transcript: Transcript, stream: TrainingStream) -> Array:
        """Give an utterance's features (frames, width) in a stream, normalised for its speaker."""
        extractor = stream.by_speaker.get(transcript.speaker, stream.usual)
        return extractor.reduced(self.unreduced(transcript, extractor))

    def unreduced(self, transcript: Transcript, extractor: Extractor) -> Array:
        """Give an utterance's features (frames, columns) before the speaker's normalisation and the LDA."""
        return extractor.unreduced(self.frames(transcript, extractor), self.duration(transcript))

    def frames(self, transcript: Transcript, extractor: Extractor) -> Frames:
        """Give what a stream's front end makes of an utterance or a copy."""
        (original, copy), setup = self._origin[transcript.id], extractor.setup
        made = self._extracted(setup.name, original.id, copy)
        return made or extractor.frames(self.recording(transcript, setup.track))

    def recording(self, transcript: Transcript, track: str) -> Recording:
        """Give the recording of an utterance or a copy, degraded as it is trained on, with that track."""
        original, copy = self._origin[transcript.id]
        return self._degraders[copy](original.id, self._read(original.id, [track]))


def _copy_id(utterance: str, copy: int) -> str:
    return f"{utterance} (copy {copy})" if copy else utterance
