"""Recognised and reference words as the entries of HTK master label files."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ...base.files import file_name
from ...corpus.timed_labels import HTK_UNITS_PER_SECOND
from ...htk.formats.labels import Label, format_mlf
from ...recogniser.training.transcripts import Transcript

if TYPE_CHECKING:
    from ...recogniser.decoder import RecognisedWord


def pattern(utterance: str, extension: str) -> str:
    """Give the file pattern under which an MLF lists an utterance."""
    return f"*/{file_name(utterance)}.{extension}"


def as_labels(words: Iterable["RecognisedWord"]) -> list[Label]:
    """Turn recognised words into HTK labels, with times in HTK's units and rounded scores."""
    return [
        Label(
            word,
            round(start * HTK_UNITS_PER_SECOND),
            round(end * HTK_UNITS_PER_SECOND),
            round(score * 100) / 100,
        )
        for word, start, end, score, _ in words
    ]


def format_references(transcripts: Iterable[Transcript]) -> str:
    """Write the transcripts' words as the text of an MLF."""
    return format_mlf((pattern(t.id, "lab"), [Label(word) for word in t.text]) for t in transcripts)
