"""Recognising a test side with every method. No transcript comes near this step."""

from pathlib import Path
from typing import Any

from ...base.files import write_whole
from ...htk.formats.labels import format_mlf
from ..hypotheses import as_labels, pattern
from ..inputs import Bundle
from ..trial import Trial


def decode_methods(into: Path, utterances: Bundle[str], methods: tuple[str, ...], **setting: Any) -> None:
    trial = Trial(**setting)
    entries: dict[str, list[Any]] = {method: [] for method in methods}
    for utterance in utterances:
        evidence = trial.evidence(utterance)
        for method in methods:
            words = trial.recogniser.words(trial.recogniser.fuse(evidence, method))
            entries[method].append((pattern(utterance, "rec"), as_labels(words or [])))
    for method in methods:
        write_whole(into / f"{method}.mlf", format_mlf(entries[method]))
