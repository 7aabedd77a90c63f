"""The corpus to align: its utterances, and their recordings decoded into a scratch folder."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ...base.errors import UsageError, raise_faults
from ...base.progress import counting
from ...corpus.utterances import Corpus, Utterance
from ...frontend.media_settings import MediaSettings
from ...frontend.settings import Streams
from ...recipe.schema import Recipe
from ...recipe.variants import load_variants
from ..data.archives import Archive
from ..data.clips import clip_of
from ..engine.tasks import Bundle
from ..plans.corpus_loading import read_corpus
from ..plans.plan import shards_of
from ..steps.media import DecodeMedia, read_survey

# Models that are trained on the corpus have heard its noise. A wide context and many columns would let the
# lips learn the first guess at the boundaries by heart.
PLAIN_STREAMS = ("audio.compensate=false", "video.mllt=false", "video.splice=null", "video.lda=12")
SECTIONS = ("corpus", "audio", "video", "streams", "frame_rate")


def read_to_align(path: Path, settings: Sequence[str], model: Streams | None) -> tuple[Recipe, Corpus]:
    """Read a corpus as the recipe `custom` does with these settings, for the streams of a model if given."""
    for setting in settings:
        if (key := setting.partition("=")[0].strip()).partition(".")[0] not in SECTIONS:
            raise UsageError(
                f"--set {key}: aligning does not use it.\nIt takes keys of {', '.join(SECTIONS)}."
            )
    recipe = load_variants("custom", [*PLAIN_STREAMS, *settings], path)[0].recipe
    if model:
        given = recipe.all_streams()
        kept = {
            name: stream.model_copy(update={"files": given[name].files if name in given else None})
            for name, stream in model.all_streams().items()
            if name in given or name not in ("audio", "video")
        }
        built_in = {name: kept.pop(name, None) for name in ("audio", "video")}
        recipe = recipe.model_copy(update=built_in | {"streams": kept})
    corpus = read_corpus(recipe, [path])
    raise_faults(corpus.faults)
    return recipe, corpus


class Recordings:
    """Decodes a corpus's files once, into an archive. A file with a fault does not stop the others.

    utterances: those that could be read, each with only the sources that could. faults: those of the others.
    """

    def __init__(
        self,
        utterances: Sequence[Utterance],
        media: MediaSettings,
        scratch: Path,
        jobs: int,
        note: Callable[[str], None],
    ) -> None:
        steps = [DecodeMedia(Bundle(map(clip_of, shard)), media) for shard in shards_of(utterances)]
        folders = [scratch / f"media{number}" for number in range(len(steps))]
        for folder in folders:
            folder.mkdir()
        _run(steps, folders, jobs)
        self.archive, survey = Archive(folders), read_survey(folders)
        self.durations = {name: found.duration for name, found in survey.items()}
        self.utterances, self.faults, partial = list[Utterance](), list[str](), []
        for utterance in utterances:
            found = survey[utterance.id]
            causes = dict(found.faults) | {t: f"its {t} never changes.\nCheck the file." for t in found.blank}
            sources = {track: path for track, path in utterance.sources.items() if track not in causes}
            said = [f"{utterance.sources[track]}: {cause}" for track, cause in causes.items()]
            if sources and found.duration:
                self.utterances.append(replace(utterance, sources=sources))
                partial += said
            else:
                self.faults.append(said[0])
        if partial:
            note(f"{len(partial)} of the recordings lack a stream, and are aligned without it. {partial[0]}")


def _run(steps: Sequence[DecodeMedia], folders: Sequence[Path], jobs: int) -> None:
    if jobs == 1 or len(steps) == 1:
        for step, folder in zip(counting(steps, "group of files"), folders, strict=True):
            step.run(folder)
        return
    from joblib import Parallel, delayed  # Slow to import.

    Parallel(jobs)(delayed(step.run)(folder) for step, folder in zip(steps, folders, strict=True))
