"""Recognising a test side with every method. No transcript comes near this step."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...base.files import write_whole
from ...base.parts import Choice
from ...base.progress import counting
from ...hmm.model.scores import OneStream, StreamScores
from ...htk.formats.labels import MLF_HEADER, format_entry
from ..data.evaluation_set import CleanStreams, EvaluationSet, EvaluationSide, scores_of
from ..data.hypotheses import as_labels, pattern
from ..engine.tasks import Bundle, JointStep

Exponents = tuple[tuple[float, ...], ...]
Text = tuple[str, ...]
# For each utterance: its distinct texts, and the number of the one that each row of exponents gave.
STATIC_FILE = "static.json"


@dataclass(frozen=True)
class DecodeMethods(JointStep):
    """Recognise a test side under one condition, with each method.

    methods: fusion methods, or streams to decode alone. static: rows of exponents to try too.
    Conditions that are run together share the scores of the streams that they leave alone.
    """

    side: EvaluationSide
    utterances: Bundle[str]
    methods: tuple[str | Choice, ...]
    static: Exponents

    @property
    def shared(self) -> Any:
        """What steps must have in common to run together: the model, the speakers and the utterances."""
        return self.side.model, self.side.adapted, self.utterances

    @classmethod
    def run_together(cls, steps: Mapping[Path, "DecodeMethods"]) -> None:
        """Write into each step's folder an MLF for each method, and the words under the static exponents."""
        decodings: list[_Decoding] = []
        for step in steps.values():
            decodings.append(
                _Decoding(step, EvaluationSet(step.side, decodings[0].data if decodings else None))
            )
        for utterance in counting(step.utterances.items, "utterance"):
            clean: CleanStreams = {}
            features = [decoding.data.features(utterance, clean) for decoding in decodings]
            for decoding in decodings:
                decoding.add(utterance, scores_of(features.pop(0)))
        for into, decoding in zip(steps, decodings, strict=True):
            decoding.write(into)


class _Decoding:
    """What one step has heard so far, as the text of its files, which takes the least memory."""

    def __init__(self, step: DecodeMethods, data: EvaluationSet) -> None:
        self.data, self._exponents, self._rows = data, np.array(step.static), step.static
        # By stream, the rows that hear no other.
        self._alone = [
            [at for at, row in enumerate(step.static) if row[stream] == sum(row)]
            for stream in range(len(data.decoder.streams))
        ]
        self._entries = {name: [f"{MLF_HEADER}\n"] for name in method_names(step.methods)}
        self._static: list[str] = []

    def add(self, utterance: str, scores: StreamScores) -> None:
        decoder, name = self.data.decoder, pattern(utterance, "rec")
        if self._exponents.size:
            heard = self._under_static(scores)
            texts = {words: number for number, words in enumerate(dict.fromkeys(heard))}
            self._static.append(json.dumps([[*texts], [texts[words] for words in heard]]))
        found = decoder.search.spans_of([decoder.fuse(scores, method) for method in self._entries])
        for entries, spans in zip(self._entries.values(), found, strict=True):
            entries.append(format_entry(name, as_labels(decoder.timed(spans or ()))))

    def _under_static(self, scores: StreamScores) -> list[Text]:
        """What one stream alone gives is the same in all the conditions that share it."""
        known = [stream.derived(_heard_alone) for stream in scores.streams]
        heard = {
            at: own[self._rows[at]]
            for own, rows in zip(known, self._alone, strict=True)
            for at in rows
            if self._rows[at] in own
        }
        if rest := [at for at in range(len(self._rows)) if at not in heard]:
            heard.update(
                zip(rest, self.data.decoder.search.words_under(scores, self._exponents[rest]), strict=True)
            )
        for own, rows in zip(known, self._alone, strict=True):
            own.update((self._rows[at], heard[at]) for at in rows)
        return [heard[at] for at in range(len(heard))]

    def write(self, into: Path) -> None:
        for method, entries in self._entries.items():
            write_whole(into / f"{method}.mlf", "".join(entries))
        write_whole(into / STATIC_FILE, f"[{', '.join(self._static)}]\n")


def _heard_alone(_: OneStream) -> dict[tuple[float, ...], Text]:
    """By exponents; empty at first."""
    return {}


def method_names(methods: Iterable[str | Choice]) -> list[str]:
    """Give the name of each fusion method or stream."""
    return [method if isinstance(method, str) else method.name for method in methods]
