"""The one utterance list that every corpus becomes."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..base.errors import AvfuseError
from ..base.words import SILENCE_LABELS, Word, normal_word, words_in
from ..features.media.channels import Channel

ONE_SPEAKER = "speaker"


@dataclass(frozen=True)
class Utterance:
    """One entry of a corpus: who says what, in which files.

    words: without silence. sources: a file for each stream. origin: the transcript's place, for messages.
    start, end: its part of a longer recording, in seconds. overshoot: by how much the end may lie beyond the
    recording's. labelled_until: where its labels end, the closing silence included.
    channels: those that are mixed into its sound, if not all of the file's. highest_rate: the sampling rate
    that its corpus converts it to. take: a name that it shares with other microphones' versions of it.
    """

    id: str
    speaker: str
    words: tuple[Word, ...]
    sources: dict[str, Path]
    origin: str
    repetition: str | None = None
    start: float = 0.0
    end: float | None = None
    overshoot: float = 0.0
    labelled_until: float = 0.0
    channels: tuple[Channel, ...] = ()
    highest_rate: int | None = None
    take: str | None = None

    @classmethod
    def of(
        cls,
        id: str,
        text: str,
        speaker: str = ONE_SPEAKER,
        start: float = 0.0,
        end: float | None = None,
        **files: str | Path,
    ) -> "Utterance":
        """Make an utterance from running text and a file for each stream, as in `audio=path`."""
        sources = {stream: Path(file) for stream, file in files.items()}
        origin = str(next(iter(sources.values()), id))
        return cls(id, speaker, spoken(map(Word, words_in(text))), sources, origin, None, start, end)

    @property
    def text(self) -> tuple[str, ...]:
        """The words that are said, without their times."""
        return tuple(word.text for word in self.words)


@dataclass
class Corpus:
    """A corpus as it is read: its utterances, and the faults and notes that the user will see all at once.

    exclude: ids or file names to leave out. excluded: the ids that were left out, each with its entry in
    `exclude`. text_is_optional: a list may lack transcripts, as one to adapt from may.
    """

    exclude: frozenset[str] = frozenset()
    utterances: list[Utterance] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    excluded: dict[str, str] = field(default_factory=dict)
    text_is_optional: bool = False

    def leaves_out(self, id: str, *files: Path) -> bool:
        """Tell whether an utterance is excluded, by its id or the end of a path, and note it if so."""
        tails = ("/".join(path.parts[-depth:]) for path in files for depth in range(1, len(path.parts) + 1))
        for name in (id, *tails) if self.exclude else ():
            if name in self.exclude:
                self.excluded[id] = name
                return True
        return False

    def unify_speakers(self) -> None:
        """Give each speaker one spelling. "Anna" and "anna" would be one person on both sides of a split."""
        spellings: dict[str, str] = {}
        for at, utterance in enumerate(self.utterances):
            typed = unicodedata.normalize("NFC", utterance.speaker)
            if (name := spellings.setdefault(" ".join(typed.casefold().split()), typed)) != utterance.speaker:
                self.utterances[at] = replace(utterance, speaker=name)
            if (
                name != typed
                and (note := f'The speaker "{typed}" is taken to be "{name}".') not in self.notes
            ):
                self.notes.append(note)

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        """Add an `AvfuseError` from within the block to the corpus's faults, so that reading can go on."""
        try:
            yield
        except AvfuseError as fault:
            self.faults.append(str(fault))


def spoken(words: Iterable[Word]) -> tuple[Word, ...]:
    """Give the words in their normal spelling, without the labels of silence."""
    normal = (word._replace(text=normal_word(word.text)) for word in words)
    return tuple(word for word in normal if word.text not in SILENCE_LABELS)


def files_under(folder: Path, suffixes: Iterable[str]) -> list[Path]:
    """List the files with these suffixes, at any depth and in any letter case. Hidden files are left out."""
    if not folder.is_dir():
        raise AvfuseError(f"{folder}: this is not a folder.\nGive the corpus's folder as --corpus.")
    endings = tuple(suffixes)
    found: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(os.path.realpath(parent))
        here = Path(parent)
        folders[:] = sorted(f for f in folders if f[0] != "." and os.path.realpath(here / f) not in visited)
        found.extend(here / name for name in names if name[0] != "." and name.lower().endswith(endings))
    return sorted(found)
