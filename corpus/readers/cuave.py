"""CUAVE: one long video for each speaker, and a label file of the same stem."""

import math
from collections import defaultdict
from pathlib import Path

from ...base.errors import AvfuseError
from ...base.files import read_text
from ...base.words import Word
from ..reader import corpus_reader
from ..timed_labels import HTK_UNITS_PER_SECOND, cut_in_pauses, parse_timed
from ..utterances import Corpus, Utterance, files_under, spoken

VIDEO_SUFFIXES = (".mpg", ".mpeg", ".mp4", ".m4v", ".avi", ".mov", ".mkv", ".webm", ".vob")


@corpus_reader("demo")
@corpus_reader("cuave")
def read_cuave(folder: Path, corpus: Corpus) -> None:
    """Read the part of each CUAVE video in which the speaker is still, cut in its pauses into utterances."""
    videos, labels = (_by_stem(files_under(folder, suffixes)) for suffixes in (VIDEO_SUFFIXES, [".lab"]))
    for stem in sorted({*videos, *labels}):
        files = [*videos[stem], *labels[stem]]
        if corpus.leaves_out(stem, *files):
            continue
        with corpus.noting_faults():
            video, label = _one(videos[stem], "video", files[0]), _one(labels[stem], "label file", files[0])
            words, latest = _still_part(label)
            whole = Utterance(stem, stem, words, {"audio": video, "video": video}, str(label))
            pieces = cut_in_pauses(whole, latest)
            corpus.utterances.extend(piece for piece in pieces if not corpus.leaves_out(piece.id))


def _by_stem(paths: list[Path]) -> dict[str, list[Path]]:
    by_stem = defaultdict(list)
    for path in paths:
        by_stem[path.stem.lower()].append(path)
    return by_stem


def _one(paths: list[Path], kind: str, partner: Path) -> Path:
    if not paths:
        raise AvfuseError(
            f'{partner}: no {kind} has the stem "{partner.stem}".\n'
            f'Add it to the corpus folder, or list "{partner.stem.lower()}" in corpus.exclude.'
        )
    if len(paths) > 1:
        raise AvfuseError(f"{paths[0]}: {paths[1]} is a second {kind} of this stem.\nKeep one of them.")
    return paths[0]


def _still_part(path: Path) -> tuple[tuple[Word, ...], float]:
    """Read a label file's words before the line #Moving, and the time up to which nothing else is said."""
    still: list[tuple[int, str]] = []
    moving: list[tuple[int, str]] = []
    part = still
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip().startswith("#"):
            part = moving if "moving" in line.lower() else part
        elif line.strip():
            part.append((number, line))
    words = spoken(parse_timed(still, path, HTK_UNITS_PER_SECOND))
    if not words:
        raise AvfuseError(f"{path}: it has no words before #Moving.\nAdd lines of start, end and word.")
    last_end = words[-1].end or 0.0
    next_start = next((word.start for word in parse_timed(moving[:1], path, HTK_UNITS_PER_SECOND)), None)
    return words, (last_end + next_start) / 2 if next_start and next_start >= last_end else math.inf
