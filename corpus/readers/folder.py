"""A folder of recordings with a transcript beside each, as aligners take it. Its sub-folders are speakers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ...base.errors import AvfuseError
from ...base.files import read_text
from ...base.words import Word, words_in
from ...features.media.suffixes import PICTURE_SUFFIXES, SOUND_SUFFIXES, VIDEO_SUFFIXES
from ..label_times import header_of
from ..reader import corpus_reader
from ..transcripts import Labeller
from ..utterances import ONE_SPEAKER, Corpus, Utterance, files_under, spoken

# The first of these that a recording has is its transcript.
TRANSCRIPT_SUFFIXES = (".lab", ".txt", ".textgrid")
# The end has a fraction or four digits, so that a string of spoken digits is not taken for times.
_TIMED_LINE = re.compile(r"\d[\d.,]*\s+(\d+[.,]\d+|\d{4,})\s+\S.*")
# LRS2 and LRS3 put further lines under the text, and TIMIT puts the samples before it.
_TEXT_AMONG_MORE = re.compile(r"Text:([^\n]*)\nConf:.*|0 \d{4,} (\S+ [^\n]+)", re.DOTALL)


@corpus_reader("folder")
def read_folder(
    path: Path,
    corpus: Corpus,
    streams: Sequence[str],
    transcribed_elsewhere: bool,
    label_rate: float | None = None,
    tier: str | None = None,
) -> None:
    """Read the files of one stem as an utterance: its sound, its video or pictures, and its transcript."""
    by_stem = _by_stem(path)
    recordings = {
        stem: files for stem, files in by_stem.items() if any(not _is_transcript(file) for file in files)
    }
    if not (recordings and (transcribed_elsewhere or any(map(_transcript_among, recordings.values())))):
        raise AvfuseError(
            f"{path}: this folder has no recordings with a .lab or .txt beside them, no wav.scp of Kaldi and "
            "no manifests of lhotse.\nAdd the transcripts, or give a CSV list of the recordings as --corpus."
        )
    reader = _Recordings(streams, Labeller(label_rate, tier))
    for stem, files in recordings.items():
        parts = stem.relative_to(path).parts
        if not corpus.leaves_out(name := "_".join(parts), *files):
            with corpus.noting_faults():
                sources, speaker = reader.sources(files), parts[0] if len(parts) > 1 else ONE_SPEAKER
                whole = Utterance(name, speaker, (), sources, str(files[0]))
                pieces = [whole] if transcribed_elsewhere else reader.transcribed(whole, files)
                corpus.utterances += [piece for piece in pieces if not corpus.leaves_out(piece.id)]
    folders = {stem.parent for stem in recordings}
    if lone := [f[0] for stem, f in by_stem.items() if stem not in recordings and stem.parent in folders]:
        corpus.notes.append(f"{len(lone)} texts have no recording, and are not used, such as {lone[0]}.")
    if deep := [stem for stem in recordings if len(stem.relative_to(path).parts) > 2]:
        speaker = deep[0].relative_to(path).parts[0]
        corpus.notes.append(f"Each folder of {path}, such as {speaker}, is one speaker, with all under it.")


def _by_stem(path: Path) -> dict[Path, list[Path]]:
    """Group the files by their path without its suffix. Pictures count where their folder has other files."""
    by_stem, picture_folders = defaultdict(list), set()
    for file in files_under(path, SOUND_SUFFIXES + VIDEO_SUFFIXES + PICTURE_SUFFIXES + TRANSCRIPT_SUFFIXES):
        if file.suffix.lower() in PICTURE_SUFFIXES:
            picture_folders.add(file.parent)
        else:
            by_stem[file.with_suffix("")].append(file)
    for folder in picture_folders & by_stem.keys():
        by_stem[folder].append(folder)
    return by_stem


def _is_transcript(file: Path) -> bool:
    return file.suffix.lower() in TRANSCRIPT_SUFFIXES


def _transcript_among(files: Sequence[Path]) -> Path | None:
    return next((f for suffix in TRANSCRIPT_SUFFIXES for f in files if f.suffix.lower() == suffix), None)


class _Recordings:
    """Makes utterances of the files of each stem."""

    def __init__(self, streams: Sequence[str], labeller: Labeller) -> None:
        self.streams, self.labeller = streams, labeller
        self._header = cache(header_of)
        self._first_video: Path | None = None

    def sources(self, files: Sequence[Path]) -> dict[str, Path]:
        """Give a file for each stream. Videos give the sound too, if the corpus's first one has any."""
        sources: dict[str, Path] = {}
        for stream, fitting in {
            "audio": [file for file in files if file.suffix.lower() in SOUND_SUFFIXES],
            "video": [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES or file.is_dir()],
        }.items():
            if len(fitting) > 1 and stream in self.streams:
                raise AvfuseError(f"{fitting[0]}: {fitting[1].name} has the same stem.\nKeep one of them.")
            sources |= {stream: fitting[0]} if fitting else {}
        if "audio" not in sources:
            self._first_video = self._first_video or sources["video"]
            if self._header(self._first_video).sampling_rate:
                sources = {"audio": sources["video"]} | sources
        return {stream: file for stream, file in sources.items() if stream in self.streams}

    def transcribed(self, whole: Utterance, files: Sequence[Path]) -> list[Utterance]:
        """Give the utterance with its words, from running text or from labels with times."""
        if (path := _transcript_among(files)) is None:
            raise AvfuseError(
                f"{files[0]}: it has no .lab or .txt beside it.\n"
                f"Add one, or list {whole.id} in corpus.exclude."
            )
        whole = replace(whole, origin=str(path))
        if path.suffix.lower() == ".textgrid":
            return self.labeller.label(whole, path)
        text = read_text(path).strip()
        lines = [line.strip() for line in text.split("\n")]
        if found := _TEXT_AMONG_MORE.fullmatch(text):
            text = found[1] or found[2] or ""
        elif lines[0] == "#!MLF!#" or any(map(_TIMED_LINE.fullmatch, lines)):
            return self.labeller.label(whole, path)
        if not (words := words_in(text)):
            raise AvfuseError(f"{path}: it has no words.\nAdd them, or sil where nothing is said.")
        return [replace(whole, words=spoken(map(Word, words)))]
