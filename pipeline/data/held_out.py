"""Training utterances, each scored by models that were trained without it: clean, and degraded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ...base.arrays import Array
from ...base.progress import tell_progress
from ...base.seeds import generator
from ...frontend.conditions import Condition
from ...fusion.method import by_exponents
from ...hmm.model.scores import StreamScores
from ...recogniser.training.transcripts import Transcript
from ...scoring.alignment import count_errors
from ..engine.tasks import Bundle
from .evaluation_set import EvaluationSet, EvaluationSide, scores_of

if TYPE_CHECKING:
    from ...recogniser.search import Search

EXTRACTED_AT_ONCE = 16
# An utterance errs alike under many conditions, so more forms of it would teach little.
MOST_FORMS = 4


@dataclass(frozen=True)
class HeldOutPart:
    """A model, and the utterances that it was trained without."""

    side: EvaluationSide
    references: Bundle[Transcript]


@dataclass(frozen=True)
class HeldOutSide:
    """All that a step may know of the held-out parts. conditions, seed: these degrade their utterances."""

    parts: list[HeldOutPart]
    conditions: tuple[Condition, ...]
    seed: int


class ScoredUtterance(NamedTuple):
    """A held-out utterance with its scores. data: the clean set of its part, which has the model."""

    data: EvaluationSet
    transcript: Transcript
    scores: StreamScores

    def errors(
        self, exponents: Array, scores: StreamScores | None = None, search: "Search | None" = None
    ) -> list[int]:
        """Count the word errors under each row of static exponents, perhaps with other scores or search."""
        heard = (search or self.data.decoder.search).words_under(scores or self.scores, exponents)
        errors = {words: count_errors(self.transcript.text, words).errors for words in set(heard)}
        return [errors[words] for words in heard]

    def alignment(self) -> Array | None:
        """Align the clean utterance with its transcript, under the exponents that training used."""
        decoder, text = self.data.decoder, self.transcript.text
        if not all(word in decoder.lexicon for word in text):
            return None
        fused = by_exponents(self.data.scores(self.transcript.id), decoder.table.stored_exponents()[:, 0])
        path = decoder.search.for_words(text).best_path(fused)
        return path.states() if path else None


class HeldOutSet:
    """Scores held-out utterances anew each time that they are asked for, so that memory stays flat."""

    def __init__(self, side: HeldOutSide) -> None:
        self.conditions, self.seed = side.conditions, side.seed
        self.parts = [EvaluationSet(part.side) for part in side.parts]
        pairs = [
            (data, each)
            for data, part in zip(self.parts, side.parts, strict=True)
            for each in part.references
        ]
        self._shuffled = [pairs[index] for index in generator("held out").permutation(len(pairs))]

    def sample(self, words: float) -> list[tuple[EvaluationSet, Transcript]]:
        """Give a fair sample of the utterances, with so many words if there are that many."""
        count = 0
        for taken, (_, transcript) in enumerate(self._shuffled):
            if count >= words:
                return self._shuffled[:taken]
            count += len(transcript.text) or 1
        return self._shuffled

    def clean(self, words: float) -> Iterator[ScoredUtterance]:
        """Score a sample of so many words, as they were recorded."""
        return _scored((data, data, transcript) for data, transcript in self.sample(words))

    def degraded(
        self, words: float, conditions: Sequence[Condition] | None = None
    ) -> Iterator[ScoredUtterance]:
        """Score so many words under the conditions in turn. If words are few, each comes in several."""
        conditions, sample = self.conditions if conditions is None else conditions, self.sample(words)
        wanted = max(1, words / sum(len(each.text) or 1 for _, each in sample))
        forms = min(len(conditions), wanted, max(MOST_FORMS, len(conditions) / len(sample)))
        degraded = {data: [data.under(each, self.seed) for each in conditions] for data in self.parts}
        return _scored(
            (data, degraded[data][turn % len(conditions)], transcript)
            for number, (data, transcript) in enumerate(sample)
            for turn in range(round(number * forms), round((number + 1) * forms))
        )


def _scored(wanted: Iterator[tuple[EvaluationSet, EvaluationSet, Transcript]]) -> Iterator[ScoredUtterance]:
    """wanted: each utterance's part, that part in its condition, and its transcript."""
    done = 0
    while some := list(islice(wanted, EXTRACTED_AT_ONCE)):
        features = [heard.features(transcript.id) for _, heard, transcript in some]
        for data, _, transcript in some:
            done += 1
            tell_progress(f"held-out utterance {done}")
            yield ScoredUtterance(data, transcript, scores_of(features.pop(0)))
