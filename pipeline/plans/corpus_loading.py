"""From a recipe's corpus section to the utterance list, with the streams that the recipe uses."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...base.errors import AvfuseError, Hints, UsageError
from ...corpus.reader import read_into
from ...corpus.transcripts import Labeller
from ...corpus.utterances import Corpus, Utterance
from ...frontend.settings import USUAL_RATE, Stream, Streams
from ...recipe.schema import Recipe

LOWEST_RATE = 4000


def read_corpus(recipe: Recipe, paths: Sequence[Path]) -> Corpus:
    """Read the corpus at these paths as the recipe says, with a file for each track that its streams read.

    The utterances are sorted by id. Their faults are gathered in the corpus, and not raised.
    """
    settings = recipe.corpus
    streams = {name: stream for name, stream in recipe.all_streams().items() if recipe.tracks[name] == name}
    corpus = Corpus(frozenset(name.replace("\\", "/") for name in settings.exclude))
    for path in paths:
        reader, elsewhere = settings.choice_of(settings.named_parts[0]), settings.labels is not None
        read_into(
            corpus,
            reader,
            path,
            streams=list(streams),
            transcribed_elsewhere=elsewhere,
            label_rate=settings.label_rate,
        )
    if not corpus.utterances and not corpus.faults:
        raise AvfuseError(
            f"{paths[0]}: no utterances of the format {settings.format} are in it.\n"
            "Check the path and corpus.format; docs/corpora.md describes the layouts."
        )

    listed, corpus.utterances = corpus.utterances, []
    mlf, labeller = settings.labels, Labeller(settings.label_rate)
    if mlf:
        labeller.read_mlf(mlf)
    for utterance in listed:
        with corpus.noting_faults():
            utterance = replace(utterance, sources=_sources(utterance, streams))
            corpus.utterances.extend(labeller.label(utterance, mlf) if mlf else [utterance])
    corpus.unify_speakers()
    _drop_repeated_ids(corpus)
    _require_the_same_tracks(corpus)
    hint = Hints([utterance.id for utterance in corpus.utterances])
    for name in sorted(corpus.exclude - set(corpus.excluded.values())):
        corpus.faults.append(
            f'corpus.exclude: no utterance or file is "{name}".\n{hint(name)}Correct or remove it.'
        )
    return corpus


def _sources(utterance: Utterance, streams: dict[str, Stream]) -> dict[str, Path]:
    sources = {}
    stem = next((path.stem for path in utterance.sources.values()), utterance.id)
    for name, stream in streams.items():
        if stream.files:
            path = stream.files
            for key, value in {"{id}": utterance.id, "{speaker}": utterance.speaker, "{stem}": stem}.items():
                path = path.replace(key, value)
            if not (Path(path).is_file() or (name == "video" and Path(path).is_dir())):
                raise AvfuseError(
                    f"{utterance.origin}: there is no file {path}.\nMake it, or correct {name}.files."
                )
            sources[name] = Path(path)
        elif name in utterance.sources:
            sources[name] = utterance.sources[name]
        elif name not in ("audio", "video"):
            raise AvfuseError(
                f"streams.{name}: no files are given.\n"
                f'Give them as files, or in a column "{name}" of the list.'
            )
    if not sources:
        raise AvfuseError("the corpus has none of the recipe's streams.\nGive it audio or video files.")
    return sources


def _drop_repeated_ids(corpus: Corpus) -> None:
    by_id: dict[str, Utterance] = {}
    for utterance in corpus.utterances:
        if (first := by_id.setdefault(utterance.id, utterance)) is not utterance:
            corpus.faults.append(
                f'{utterance.origin}: the id "{utterance.id}" is a duplicate ({first.origin}).\n'
                "Give each utterance an id of its own."
            )
    corpus.utterances = [by_id[name] for name in sorted(by_id)]


def _require_the_same_tracks(corpus: Corpus) -> None:
    tracks = {name for utterance in corpus.utterances for name in utterance.sources}
    for utterance in corpus.utterances:
        for name in tracks - utterance.sources.keys():
            corpus.faults.append(
                f"{utterance.origin}: it has no {name}, as others do.\nGive it, or exclude it."
            )


def front_end_for(recipe: Recipe, corpus: Corpus) -> Streams:
    """Give the settings of the recipe's streams that the corpus has, with the sampling rate settled."""
    used = {
        name: stream.model_copy(update={"files": None, "scorer": recipe.hybrid.get(name, stream.scorer)})
        for name, stream in recipe.all_streams().items()
        if recipe.tracks[name] in corpus.utterances[0].sources
    }
    if "audio" in used and recipe.audio and not recipe.audio.is_ready and not recipe.audio.rate:
        used["audio"] = used["audio"].model_copy(update={"rate": _lowest_rate(corpus)})
    if "audio" in used and recipe.audio and recipe.audio.compensate:
        if cause := used["audio"].hindrance_to_compensation:
            used["audio"] = used["audio"].model_copy(update={"compensate": False})
            if not recipe.audio.is_ready:
                corpus.notes.append(f"The audio is not compensated for noise, as {cause}.")
    further = {name: used.pop(name) for name in recipe.streams if name in used}
    settings = Streams.model_validate({"frame_rate": recipe.frame_rate, "streams": further} | used)
    if settings.frame_rate * (settings.clock.window or 1) < 0.25:
        raise UsageError(
            "frame_rate: most of the sound would fall between windows.\nRaise it, or audio.window."
        )
    return settings


def _lowest_rate(corpus: Corpus) -> int:
    """Choose the rate for all sound: the lowest among the files, within LOWEST_RATE and USUAL_RATE.

    Sound of a higher rate would have a band that the rest lacks, and so seem another voice.
    """
    from ...features.media.containers import MediaFault
    from ...features.media.sound import sampling_rate

    rates: dict[Path, int] = {}
    for path, highest in sorted(
        {(u.sources["audio"], u.highest_rate or USUAL_RATE) for u in corpus.utterances}
    ):
        # The file's fault is reported when it is decoded.
        with suppress(MediaFault):
            rates.setdefault(path, max(min(sampling_rate(path), highest, USUAL_RATE), LOWEST_RATE))
    if len(set(rates.values())) > 1:
        path = min(rates, key=rates.__getitem__)
        corpus.notes.append(f"All sound is brought to {rates[path]} Hz, the rate of {path}.")
    return min(rates.values(), default=USUAL_RATE)
