"""Choosing the word penalty and language scale, and calibrating fusion methods, on held-out training data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from ...base.arrays import write_arrays
from ...base.files import write_json
from ...base.parts import Choice, Instance
from ...fusion.method import HeldOut
from ...recogniser.folder import FUSION_FILE
from ...recogniser.language import Language, Text, WordWeights
from ..data.held_out import HeldOutSet, HeldOutSide, ScoredUtterance
from ..engine.tasks import Bundle, Step
from .package import WEIGHTS_FILE

PENALTIES = (0.0, -5.0, -10.0, -20.0, -40.0, -80.0, -160.0)
SCALES = (2.0, 5.0, 10.0, 20.0, 40.0)
# So many words are used, of those that are held out.
CLEAN_WORDS, DEGRADED_WORDS, NOISY_WORDS_FOR_PENALTY = 900, 1700, 400


@dataclass(frozen=True)
class ChooseWordWeights(Step):
    """Choose the language scale, and then the penalty, that make the fewest errors on held-out data.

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
        held_out, weights = HeldOutSet(self.held_out), self.given
        if self.chooses_scale:
            weights = self._best(held_out, [weights._replace(scale=scale) for scale in SCALES])
        if self.chooses_penalty:
            weights = self._best(held_out, [weights._replace(penalty=penalty) for penalty in PENALTIES])
        write_json(into / WEIGHTS_FILE, weights)

    def _best(self, held_out: HeldOutSet, tried: list[WordWeights]) -> WordWeights:
        errors = np.zeros(len(tried))
        searches = {
            data: [
                data.decoder.search.through(self.language.graph(data.decoder.lexicon, choices, each))
                for each in tried
            ]
            for data, choices in zip(held_out.parts, self.choices, strict=True)
        }
        for scored in chain(held_out.clean(CLEAN_WORDS), held_out.degraded(NOISY_WORDS_FOR_PENALTY)):
            count = len(scored.scores)
            exponents = np.unique(np.vstack([np.eye(count), np.full(count, 1 / count)]), axis=0)
            errors += [sum(scored.errors(exponents, search=search)) for search in searches[scored.data]]
        # Few words leave several tied, and the middle one is the safest.
        tied = np.flatnonzero(errors <= errors.min() + 1)
        return tried[tied[(len(tied) - 1) // 2]]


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
