"""GRID: a folder of sentences for each speaker, and a word alignment for each sentence."""

import re
from collections import defaultdict
from pathlib import Path

from ...base.errors import AvfuseError
from ...base.files import read_text
from ..reader import corpus_reader
from ..timed_labels import GRID_UNITS_PER_SECOND, parse_timed
from ..utterances import Corpus, Utterance, files_under, spoken
from .cuave import VIDEO_SUFFIXES

_SPEAKER = re.compile(r"s\d+(?![a-z0-9])")

# By speaker, then by sentence name.
Files = dict[str, dict[str, Path]]


@corpus_reader("grid")
def read_grid(folder: Path, corpus: Corpus) -> None:
    """Read each GRID video as one utterance, with the words and times of its .align file."""
    videos = _by_speaker(files_under(folder, VIDEO_SUFFIXES), folder, corpus)
    alignments = _by_speaker(files_under(folder, [".align"]), folder, corpus)
    for speaker, clips in sorted(videos.items()):
        if not _mostly_match(clips, alignments[speaker]):
            if owner := next((o for o, files in alignments.items() if _mostly_match(clips, files)), None):
                corpus.faults.append(
                    f"{next(iter(alignments[owner].values())).parent}: these alignments are filed under "
                    f"{owner}, but their names are those of {speaker}'s videos.\nMove them to {speaker}."
                )
                continue
        for name, video in sorted(clips.items()):
            with corpus.noting_faults():
                corpus.utterances.append(_sentence(speaker, name, video, alignments[speaker].get(name)))
    unused = sum(len(files.keys() - videos.get(speaker, {}).keys()) for speaker, files in alignments.items())
    if unused and videos:
        corpus.notes.append(f"{unused} alignments have no video, and are not used.")


def _by_speaker(paths: list[Path], folder: Path, corpus: Corpus) -> Files:
    files: Files = defaultdict(dict)
    for path in paths:
        parents = [folder.resolve().name, *path.relative_to(folder).parts[:-1]]
        named = (_SPEAKER.match(parent.lower()) for parent in reversed(parents))
        speaker, name = next((match[0] for match in named if match), "s1"), path.stem.lower()
        if corpus.leaves_out(f"{speaker}_{name}", path):
            continue
        if name in files[speaker]:
            corpus.faults.append(f"{path}: {files[speaker][name]} is the same sentence.\nKeep one of them.")
        files[speaker][name] = path
    return files


def _mostly_match(videos: dict[str, Path], alignments: dict[str, Path]) -> bool:
    return 2 * len(videos.keys() & alignments.keys()) > len(videos)


def _sentence(speaker: str, name: str, video: Path, alignment: Path | None) -> Utterance:
    if alignment is None:
        raise AvfuseError(
            f"{video}: its label file {name}.align is missing.\n"
            f"Put it in alignments/{speaker}/, or list {speaker}_{name} in corpus.exclude."
        )
    labels = parse_timed(enumerate(read_text(alignment).splitlines(), 1), alignment, GRID_UNITS_PER_SECOND)
    if not (words := spoken(labels)):
        raise AvfuseError(f"{alignment}: it has no words.\nCopy it again.")
    sources, until = {"audio": video, "video": video}, labels[-1].end or 0.0
    return Utterance(f"{speaker}_{name}", speaker, words, sources, str(alignment), labelled_until=until)
