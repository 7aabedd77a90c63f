"""Recognising a test side with every method. No transcript comes near this step."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...base.files import write_json, write_whole
from ...base.parts import Choice
from ...htk.formats.labels import Label, format_mlf
from ..data.evaluation_set import EvaluationSet, EvaluationSide
from ..data.hypotheses import as_labels, pattern
from ..engine.tasks import Bundle, Step

Exponents = tuple[tuple[float, ...], ...]
# For each utterance: its distinct texts, and the number of the one that each row of exponents gave.
STATIC_FILE = "static.json"


@dataclass(frozen=True)
class DecodeMethods(Step):
    """methods: a stream's name, to hear it alone, or a fusion method. static: exponents to try too."""

    side: EvaluationSide
    utterances: Bundle[str]
    methods: tuple[str | Choice, ...]
    static: Exponents

    def run(self, into: Path) -> None:
        data = EvaluationSet(self.side)
        entries: dict[str, list[tuple[str, list[Label]]]] = {name: [] for name in method_names(self.methods)}
        exponents, by_utterance = np.array(self.static), []
        for utterance in self.utterances:
            scores = data.scores(utterance)
            if self.static:
                heard = data.decoder.search.words_under(scores, exponents)
                texts = {words: number for number, words in enumerate(dict.fromkeys(heard))}
                by_utterance.append(([*texts], [texts[words] for words in heard]))
            for method, found in entries.items():
                words = data.decoder.words(data.decoder.fuse(scores, method))
                found.append((pattern(utterance, "rec"), as_labels(words or [])))
        for method, found in entries.items():
            write_whole(into / f"{method}.mlf", format_mlf(found))
        write_json(into / STATIC_FILE, by_utterance, indent=None)


def method_names(methods: Iterable[str | Choice]) -> list[str]:
    return [method if isinstance(method, str) else method.name for method in methods]
