"""Choosing the word penalty and language scale, and calibrating fusion methods, on held-out training data."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, product, zip_longest
from pathlib import Path

import numpy as np

from ...base.arrays import Array, write_arrays
from ...base.files import write_json
from ...base.parts import Choice, Instance
from ...fusion.method import Fused, HeldOut
from ...recogniser.folder import FUSION_FILE
from ...recogniser.language import Language, Text, WordWeights
from ...scoring.alignment import count_errors
from ..data.held_out import HeldOutSet, HeldOutSide, ScoredUtterance
from ..engine.tasks import Bundle, Step
from .package import WEIGHTS_FILE

PENALTIES = (0.0, -5.0, -10.0, -20.0, -40.0, -80.0, -160.0)
LATTICE_PENALTIES = (20.0, 10.0, 0.0, -10.0, -20.0, -35.0, -55.0, -90.0, -160.0)
SCALES = (2.0, 4.0, 6.0, 9.0, 12.0, 16.0, 21.0, 28.0)
# In standard deviations of a paired difference.
CLEARLY_BEHIND = 3
# So many words are used, of those that are held out.
CLEAN_WORDS, DEGRADED_WORDS, NOISY_WORDS_FOR_PENALTY = 900, 1700, 400


@dataclass(frozen=True)
class ChooseWordWeights(Step):
    """Choose the language scale and the penalty that make the fewest errors on held-out data.

    Errors are summed over each stream alone and all streams alike.
    choices: the result of `Language.choices` for each part. given: the recipe's values, or where to start.
    """

    held_out: HeldOutSide
    language: Language
    choices: list[Bundle[Text]]
    given: WordWeights
    chooses_scale: bool
    chooses_penalty: bool

    def run(self, into: Path) -> None:
        """Write the chosen penalty and scale."""
        held_out = HeldOutSet(self.held_out)
        is_graph = held_out.parts[0].decoder.system.graph is not None
        write_json(
            into / WEIGHTS_FILE, self._by_searching(held_out) if is_graph else self._by_rescoring(held_out)
        )

    def _trials(self, held_out: HeldOutSet) -> Iterator[tuple[ScoredUtterance, Array]]:
        """Give each utterance with the rows of exponents under which it is tried."""
        in_turn = zip_longest(held_out.clean(CLEAN_WORDS), held_out.degraded(NOISY_WORDS_FOR_PENALTY))
        for scored in filter(None, chain.from_iterable(in_turn)):
            count = len(scored.scores)
            yield scored, np.unique(np.vstack([np.eye(count), np.full(count, 1 / count)]), axis=0)

    def _by_searching(self, held_out: HeldOutSet) -> WordWeights:
        """Search the word graph again under each penalty, until that one is clearly not the best."""
        from ...recogniser.search import GraphSearch  # It loads the kernels.

        left, by_trial = np.arange(len(PENALTIES)), np.zeros((0, len(PENALTIES)))
        searches = {
            data: [
                GraphSearch(
                    self.language.graph(decoder.lexicon, choices, each), decoder.speller, decoder.search.beam
                )
                for each in PENALTIES
            ]
            for data, choices in zip(held_out.parts, self.choices, strict=True)
            for decoder in [data.decoder]
        }
        for scored, exponents in self._trials(held_out):
            own = [sum(scored.errors(exponents, search=searches[scored.data][at])) for at in left]
            may_win = may_be_best(by_trial := np.vstack([by_trial, own]))
            left, by_trial = left[may_win], by_trial[:, may_win]
            if len(left) == 1:
                break
        # Few words leave several tied, and the middle one is the safest.
        tied = left[(errors := by_trial.sum(axis=0)) <= errors.min() + 1]
        return self.given._replace(penalty=PENALTIES[tied[(len(tied) - 1) // 2]])

    def _by_rescoring(self, held_out: HeldOutSet) -> WordWeights:
        """Search once, and find the best words in the lattices under each scale and penalty."""
        from ...recogniser.search import LanguageModelSearch

        given = self.given if self.language.language_model else self.given._replace(scale=1)
        penalties = LATTICE_PENALTIES if self.chooses_penalty else (given.penalty,)
        scales = SCALES if self.chooses_scale else (given.scale,)
        tried = list(product(penalties, scales))
        errors = np.zeros(len(tried))
        for scored, exponents in self._trials(held_out):
            search, count = scored.data.decoder.search, cache(partial(count_errors, scored.transcript.text))
            assert isinstance(search, LanguageModelSearch)
            for row in exponents:
                lattice = search.trace(Fused(scored.scores.weighted(row))).lattice()
                errors += [count(lattice.best_words(scale, penalty)).errors for penalty, scale in tried]
        return middle_of_the_best(errors.reshape(len(penalties), -1), penalties, scales)


def may_be_best(errors: Array) -> Array:
    """Mark the candidates that chance may have put behind the leader. errors: (trials, candidates)."""
    behind = errors - errors[:, [errors.sum(axis=0).argmin()]]
    return behind.sum(axis=0) <= CLEARLY_BEHIND * np.sqrt((behind**2).sum(axis=0))


def middle_of_the_best(errors: Array, penalties: Sequence[float], scales: Sequence[float]) -> WordWeights:
    """Give the middle of the pairs whose errors (penalties, scales) are as few as chance lets us tell.

    The fewest errors lie anywhere on a broad floor, and often at its edge, where other speakers fall off.
    Two neighbouring pairs' counts differ by chance by about half the root of a count.
    """
    shares = np.exp((errors.min() - errors) / (0.5 * math.sqrt(1 + errors.min())))
    places = np.indices(errors.shape).reshape(2, -1) @ shares.ravel() / shares.sum()
    axes = zip(places, (penalties, scales), strict=True)
    return WordWeights(*(round(float(np.interp(at, range(len(values)), values)), 2) for at, values in axes))


@dataclass(frozen=True)
class Calibrate(Step):
    """Let a fusion method learn from held-out utterances, clean and degraded."""

    held_out: HeldOutSide
    method: Choice

    def run(self, into: Path) -> None:
        """Write the arrays that the method has learned."""
        held_out = HeldOutSet(self.held_out)
        clean = _Utterances(partial(held_out.clean, CLEAN_WORDS))
        degraded = _Utterances(partial(held_out.degraded, DEGRADED_WORDS))
        write_arrays(
            into / FUSION_FILE.format(self.method.name), Instance(self.method).learn(clean, degraded=degraded)
        )


@dataclass(frozen=True)
class _Utterances:
    """A method may go through them more than once."""

    scored: Callable[[], Iterator[ScoredUtterance]]

    def __iter__(self) -> Iterator[HeldOut]:
        for each in self.scored():
            text = each.transcript.text
            yield HeldOut(each.scores, len(text), each.errors, text, each.alignment)
