"""Finding the word times of a training side that has only text.

In a plain flat start the first word takes over the silence before it, and rare words take parts of
their neighbours. So the speech is found first, and models grow inside it from vague to sharp.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.moments import mean_and_variance
from ...base.words import SILENCE, Word
from ...frontend.extractor import StreamSetup
from ...frontend.learning import WIDTHS, CrossValidation, Labelled, SpeechFinder
from ...hmm.model.state_table import StateTable
from ...hmm.model.topology import flat_models
from ...hmm.search.viterbi import best_path
from ...hmm.training.baum_welch import Schedule, TrainingUtterance, Transcripts, baum_welch, start_from_labels
from ...hmm.training.smoothing import Smoothing
from .inventory import Inventory, has_times, make_inventory
from .settings import PassLimits, Topology
from .streams import before_lda
from .training_set import Store, TrainingSet, TrainingStream, in_memory
from .transcripts import Transcript

# Speech starts and ends quietly, so this many seconds beyond it are aligned too. A lone word takes half.
MARGIN = 0.25
# In seconds, as in `Smoothing`. Variances that are much alike keep any word from taking over the silence.
VARIANCE_PRIOR = 1.0
# Until their lengths are known, words have at most this many states.
FIRST_STATES = 5
# Features that are wider than any LDA's are reduced so, in each round.
LDA_WIDTH, LDA_SHRINKAGE = 12, 0.3
# In nats. A stream that knows less about the first guess's states may have no speech in it.
LEAST_INFORMATION = 0.1


class Round(NamedTuple):
    """One round of training and realigning.

    mean_prior: in seconds, as in `Smoothing`. exponents: the power of the densities in each pass.
    """

    mean_prior: float
    exponents: tuple[float, ...]


# Small exponents keep the alignment soft (deterministic annealing), and the prior keeps rare words vague.
ROUNDS = (
    Round(0.3, (0.02, 0.035, 0.06, 0.1, 0.18, 0.3)),
    Round(0.1, (0.06, 0.1, 0.18, 0.3)),
    Round(0.0, (0.1, 0.18, 0.3)),
)


def find_word_times(
    data: TrainingSet, streams: Sequence[StreamSetup], limits: PassLimits, store: Store = in_memory
) -> dict[str, tuple[Word, ...]]:
    """Give each utterance's words with times, by the first stream that holds speech, or else the first."""

    def first_guess(transcript: Transcript) -> Array:
        """For a front end that learns from states: the words share the whole utterance evenly."""
        edges = np.linspace(0, data.duration(transcript), len(transcript.words) + 1).tolist()
        timed = transcript._replace(words=tuple(map(Word, transcript.text, edges, edges[1:])))
        return data.even_states(transcript if has_times([transcript]) else timed)

    def timer_of(setup: StreamSetup) -> WordTimer:
        learned = before_lda(data, setup, has_lda=True, finds_delay=False, states_of=first_guess)
        stream = TrainingStream(setup, *learned)
        features = store((t.id, data.features(t, stream)) for t in data)
        return WordTimer(data, lambda transcript: features(transcript.id), limits)

    first = timer_of(streams[0])
    is_doubtful, timed = len(streams) > 1 and first.information() < LEAST_INFORMATION, first.timed()
    for other in map(timer_of, streams[1:] if is_doubtful else ()):
        if (own := other.information()) >= LEAST_INFORMATION:
            # Even faint sound times words better than lips do. Only another stream can tell it from noise,
            # and that one's own guess flatters it.
            timed = timed if other.information(timed) > own / 2 else other.timed()
            break
    return {transcript.id: transcript.words for transcript in timed}


class WordTimer:
    """Finds word times by one stream. frames_of: gives an utterance's features (frames, columns) in it."""

    def __init__(
        self, data: TrainingSet, frames_of: Callable[[Transcript], Array], train: PassLimits
    ) -> None:
        self.data, self.frames_of, self.train = data, frames_of, train
        self.transcripts = [transcript for transcript in data if transcript.words]
        finder = SpeechFinder(lambda: map(frames_of, self.transcripts[:: data.parts]), data.frame_rate)
        self.transcripts = [
            transcript if has_times([transcript]) else self._guess(transcript, finder)
            for transcript in self.transcripts
        ]
        self._spans = {t.id: (t.words[0].start or 0, t.words[-1].end or 0) for t in self.transcripts}
        states = data.settings.topology.states
        fewer = states.model_copy(update={"count": min(states.count, FIRST_STATES), "every": None})
        self.inventory = self._inventory(data.settings.topology.model_copy(update={"states": fewer}))

    def information(self, timed: Sequence[Transcript] = ()) -> float:
        """Measure in nats what the stream tells of held-out words' states, by these times or by its own."""
        words = sum(self.inventory.states.values()) - self.inventory.states[SILENCE]
        spoken = (
            Labelled(fold, frames[states < words], states[states < words])
            for fold, frames, states in self._labelled(timed)
            if (states < words).any()
        )
        return CrossValidation(spoken, words).information()

    def timed(self) -> list[Transcript]:
        """Give the transcripts with word times. Given times stay, and a lone word fills the speech."""
        given = {transcript.id for transcript in self.data if has_times([transcript])}
        given |= {transcript.id for transcript in self.transcripts if len(transcript.words) == 1}
        # Phones are shared among the words, so none is rare enough to need the later rounds.
        rounds = ROUNDS[:1] if self.data.lexicon else ROUNDS
        for mean_prior, exponents in rounds if any(t.id not in given for t in self.transcripts) else ():
            self.transcripts = [
                old if old.id in given else new
                for old, new in zip(self.transcripts, self._realigned(mean_prior, exponents), strict=True)
            ]
            self.inventory = self._inventory(self.data.settings.topology)
        return self.transcripts

    def _guess(self, transcript: Transcript, finder: SpeechFinder) -> Transcript:
        """The words share the frames of speech evenly."""
        all_times = self.data.times(transcript)
        times = all_times[finder.is_speech(self.frames_of(transcript))]
        edges = np.linspace(0, len(times), len(transcript.words) + 1).astype(int)
        half = 0.5 / self.data.frame_rate
        starts, ends = times[edges[:-1]] - half, times[np.maximum(edges[1:] - 1, edges[:-1])] + half
        if len(transcript.words) == 1:
            starts, ends = (
                np.maximum(starts - MARGIN / 2, 0),
                np.minimum(ends + MARGIN / 2, all_times[-1] + half),
            )
        return transcript._replace(words=tuple(map(Word, transcript.text, starts.tolist(), ends.tolist())))

    def _inventory(self, topology: Topology) -> Inventory:
        inventory = make_inventory(self.transcripts, {}, topology, self.data.lexicon)
        fits = all(inventory.fewest_frames(t.text) <= len(self.data.times(t)) for t in self.transcripts)
        return inventory if fits else self.data.inventory

    def _speech(self, transcript: Transcript) -> tuple[Array, Array]:
        """The frames round the speech and their times; all frames, if those are too few for the models."""
        times, (start, end) = self.data.times(transcript), self._spans[transcript.id]
        first, after = np.searchsorted(times, [start - MARGIN, end + MARGIN])
        fits = after - first >= self.inventory.fewest_frames(transcript.text)
        kept = slice(first, after) if fits else slice(None)
        return self.frames_of(transcript)[kept], times[kept]

    def _labelled(self, timed: Sequence[Transcript] = ()) -> Iterator[Labelled]:
        for transcript in timed or self.transcripts:
            frames, times = self._speech(transcript)
            yield Labelled(
                self.data.folds[transcript.id], frames, self.inventory.even_states(transcript, times)
            )

    def _realigned(self, mean_prior: float, exponents: Sequence[float]) -> Iterator[Transcript]:
        inventory, rate, projection = self.inventory, self.data.frame_rate, None
        if self.frames_of(self.transcripts[0]).shape[1] > WIDTHS[-1]:
            classes = sum(inventory.states.values())
            projection, _ = CrossValidation(self._labelled(), classes).lda(LDA_WIDTH, LDA_SHRINKAGE)

        def reduced(frames: Array) -> list[Array]:
            return [frames if projection is None else frames @ projection]

        def examples(turn: int = 0) -> Iterator[TrainingUtterance]:
            part = self.transcripts[turn % self.data.parts :: self.data.parts] or self.transcripts
            return (TrainingUtterance(t.id, t.text, reduced(self._speech(t)[0])) for t in part)

        moments = mean_and_variance(example.streams[0] for example in examples())
        models = flat_models(inventory.states, [moments], self.train.variance_floor)
        smoothing = Smoothing(VARIANCE_PRIOR * rate, mean_prior * rate)
        start_from_labels(models, ((reduced(f), states) for _, f, states in self._labelled()), smoothing)
        networks = Transcripts(inventory.lexicon, SILENCE)
        for turn, exponent in enumerate(exponents):
            baum_welch(
                models, partial(examples, turn), networks, [exponent], Schedule(1), self.train.beam, smoothing
            )

        table = StateTable(models)
        for transcript in self.transcripts:
            (frames, times), network = self._speech(transcript), networks.network(transcript.text, table)
            scores = table.fused(table.expand(reduced(frames)), exponents[-1:], network.states)
            path = best_path(network, table, scores, self.train.beam)
            assert path, "the passes have shown that a path fits"
            origin = times[0] - 0.5 / rate
            spans = (span for span in path.words() if span.output)
            words = (Word(span.word, origin + span.start / rate, origin + span.end / rate) for span in spans)
            yield transcript._replace(words=tuple(words))
