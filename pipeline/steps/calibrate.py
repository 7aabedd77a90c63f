"""Choosing the word penalty and calibrating fusion methods, on clean training utterances.

Each is scored by models that were trained without it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...base.arrays import Array, write_arrays
from ...base.files import write_json
from ...base.parts import Choice, Instance
from ...fusion.method import HeldOut
from ...hmm.model.scores import StreamScores
from ...recogniser.folder import FUSION_FILE
from ...scoring.alignment import count_errors
from ..data.evaluation_set import EvaluationSet, EvaluationSide
from ..data.language import Language, Text
from ..data.transcripts import Transcript
from ..engine.tasks import Bundle, Step
from .package import PENALTY_FILE

if TYPE_CHECKING:
    from ...hmm.search.network import Network
    from ...recogniser.decoder import Decoder

PENALTIES = (0.0, -5.0, -10.0, -20.0, -40.0, -80.0, -160.0)


@dataclass(frozen=True)
class HeldOutPart:
    """A model, and the utterances that it was trained without."""

    side: EvaluationSide
    references: Bundle[Transcript]

    def scored(self) -> tuple["Decoder", Iterator[tuple[Text, StreamScores]]]:
        data = EvaluationSet(self.side)
        return data.decoder, ((each.text, data.scores(each.id)) for each in self.references)


def _errors(
    decoder: "Decoder", said: Text, scores: StreamScores, exponents: Array, network: "Network | None" = None
) -> list[int]:
    return [count_errors(said, words).errors for words in decoder.words_under(scores, exponents, network)]


@dataclass(frozen=True)
class ChoosePenalty(Step):
    """The one with the fewest errors, summed over each stream alone and all alike."""

    held_out: list[HeldOutPart]
    language: Language
    choices: Bundle[Text]

    def run(self, into: Path) -> None:
        from ...hmm.search.network import compile_network

        errors = np.zeros(len(PENALTIES))
        for part in self.held_out:
            decoder, scored = part.scored()
            graphs = (self.language.graph(decoder.lexicon, self.choices, penalty) for penalty in PENALTIES)
            networks = [compile_network(graph, decoder.lexicon, decoder.table) for graph in graphs]
            count = len(decoder.streams)
            exponents = np.unique(np.vstack([np.eye(count), np.full(count, 1 / count)]), axis=0)
            for said, scores in scored:
                errors += [sum(_errors(decoder, said, scores, exponents, network)) for network in networks]
        # Few words leave several tied, and the middle one is the safest.
        tied = np.flatnonzero(errors <= errors.min() + 1)
        write_json(into / PENALTY_FILE, PENALTIES[tied[(len(tied) - 1) // 2]])


@dataclass(frozen=True)
class Calibrate(Step):
    held_out: list[HeldOutPart]
    method: Choice

    def run(self, into: Path) -> None:
        def utterances() -> Iterator[HeldOut]:
            for part in self.held_out:
                decoder, scored = part.scored()
                for said, scores in scored:
                    yield HeldOut(scores, len(said), partial(_errors, decoder, said, scores))

        write_arrays(into / FUSION_FILE.format(self.method.name), Instance(self.method).learn(utterances()))
