"""Aligning a whole corpus: read it, decode it, train on it unless a model is given, align it, and write."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ...base.errors import AvfuseError, UsageError, raise_faults
from ...base.progress import counting, tell_progress
from ...base.words import Word
from ...corpus.utterances import Utterance
from ...frontend.recording import Recording
from ...frontend.settings import Streams
from ...recogniser.aligning.alignment import (
    FOREIGN,
    NOT_SAID,
    OTHER_SPEECH,
    Alignment,
    fit_limits,
    mean_fit,
)
from ...recogniser.recogniser import Recogniser
from ...recogniser.system import System
from ...recogniser.training.takes import Piece
from ..data.archives import Scratch
from ..plans.corpus_loading import front_end_for
from .models import BySpeaker, Lexicon, SelfTraining, lexicon_for, with_words
from .outputs import Outputs, doubtful_first
from .recordings import Recordings, read_to_align

# The models are trained again, on what was found, if this share of the utterances differs from its text.
SHARE_FOR_RETRAINING = 0.03


class AlignedCorpus(NamedTuple):
    """The result of aligning a corpus.

    alignments: by the utterances' ids, the doubtful ones first. summary: what `avfuse align` prints.
    faults: a message for each recording that cannot be read, or whose text does not belong to it.
    """

    alignments: dict[str, Alignment]
    summary: str
    faults: list[str]


def align_corpus(
    path: Path,
    to: Path,
    dictionary: str | Path | None,
    model: Path | None,
    segments: Path | None,
    settings: Sequence[str],
    overwrite: bool,
    jobs: int,
    note: Callable[[str], None],
) -> AlignedCorpus:
    """Align the corpus at a path, and write its TextGrids and tables into the folder `to`.

    settings: the options `--set`. jobs: how many processes decode the files. note: is told of remarks.
    """
    if to.exists() and not to.is_dir():
        raise UsageError(f"--to {to}: this is a file.\nName a folder.")
    system = System.load(model) if model else None
    recipe, corpus = read_to_align(path, settings, system and system.manifest.front_end)
    outputs = Outputs(corpus.utterances, path, to, segments, overwrite)
    lexicon = None if dictionary is None else lexicon_for(dictionary, corpus.utterances)
    given = system and Recogniser(with_words(system, lexicon or {}))
    streams = system.manifest.front_end if system else front_end_for(recipe, corpus)
    for text in corpus.notes:
        note(text)
    media = streams.media.model_copy(update={"picture_rate": recipe.corpus.picture_rate})
    if recipe.lips and any(setting.startswith("video.mouth") for setting in settings):
        media = media.model_copy(update={"mouth": recipe.lips.mouth})

    to.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=to, prefix=".") as scratch:
        recordings = Recordings(corpus.utterances, media, Path(scratch), jobs, note)
        raise_faults([] if recordings.utterances else recordings.faults)
        if given:
            aligned, faults = _aligned(recordings, lambda _: given)
        else:
            aligned, faults = _self_aligned(recordings, streams, lexicon, Scratch(Path(scratch)))
    outputs.write(aligned)
    faults += [
        f"{each.origin}: this text does not belong to {next(iter(each.sources.values()))}.\n"
        "Correct the text, or check the recording."
        for each in corpus.utterances
        if each.id in aligned and aligned[each.id].is_foreign
    ]
    ordered = {name: aligned[name] for name in doubtful_first(aligned)}
    return AlignedCorpus(ordered, outputs.summary(aligned), [*recordings.faults, *faults])


def _aligned(recordings: Recordings, recogniser_of: BySpeaker) -> tuple[dict[str, Alignment], list[str]]:
    """Give the utterances' alignments by their ids, and the faults of those that have none.

    Those that fit far worse than the rest are aligned again, and only words that fit like the rest are kept.
    """

    def alignment(utterance: Utterance, least_fit: float | None = None) -> Alignment:
        read: Callable[[], Recording] = partial(recordings.archive.recording, utterance.id, utterance.sources)
        return recogniser_of(utterance.speaker).align_words(read, utterance.text, least_fit=least_fit)

    aligned, faults, utterances = {}, [], sorted(recordings.utterances, key=lambda each: each.speaker)
    for utterance in counting(utterances, "aligning"):
        try:
            aligned[utterance.id] = alignment(utterance)
        except AvfuseError as error:
            faults.append(f"{utterance.origin}: {error}")
    if limits := fit_limits(aligned.values()):
        suspect, least_fit = limits
        poor = {name for name, each in aligned.items() if (mean_fit(each.words) or 1) < suspect}
        aligned |= {each.id: alignment(each, least_fit) for each in utterances if each.id in poor}
    return dict(sorted(aligned.items())), faults


def _self_aligned(
    recordings: Recordings, streams: Streams, lexicon: Lexicon | None, store: Scratch
) -> tuple[dict[str, Alignment], list[str]]:
    """Train on the corpus, and align it. Models that have learned from wrong text are trained once more."""
    training = SelfTraining(recordings, streams, lexicon, store)
    aligned, faults = _aligned(recordings, training.train(training.pieces))
    differing = {
        name: count
        for name, each in aligned.items()
        if (count := sum(doubt.reason in (FOREIGN, NOT_SAID, OTHER_SPEECH) for doubt in each.doubts))
    }
    if sum(differing.values()) <= SHARE_FOR_RETRAINING * sum(map(len, training.pieces.values())):
        return aligned, faults
    pieces = training.pieces | {name: _pieces(aligned[name]) for name in differing}
    if not any(pieces.values()):
        return aligned, faults
    tell_progress("training again")
    return _aligned(recordings, training.train(pieces))


def _pieces(alignment: Alignment) -> list[Piece]:
    return [
        Piece(start, end, tuple(Word(each.word) for each in alignment.words[words]))
        for words, start, end in alignment.utterances()
    ]
