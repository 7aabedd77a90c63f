"""`avfuse adapt`: a copy of a model for the one speaker of a list."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ..base.errors import UsageError, did_you_mean, raise_faults
from ..corpus.readers.listing import read_list
from ..corpus.utterances import Corpus, Utterance
from ..frontend.extractor import TRANSFORM
from ..frontend.reading import read_recordings
from ..recogniser.adaptation_settings import Adaptation
from ..recogniser.decoder import Decoder
from ..recogniser.feature_files import read_htk_features
from ..recogniser.saving import save_model
from ..recogniser.speakers import Sample, adapt, for_speaker
from .data.transcripts import clip_of


def adapt_model(model: Path, listed: Path, to: Path) -> str:
    """Into a new or empty folder. Rows without text adapt unsupervised. Returns what was done."""
    if to.exists() and (not to.is_dir() or any(to.iterdir())):
        raise UsageError(f"--to {to}: something is there already.\nName a new or empty folder.")
    decoder = Decoder(model)
    if any(TRANSFORM in each.learned for each in decoder.extractors.values()):
        raise UsageError(f"{model}: it is adapted already.\nAdapt the model that it was made from.")
    utterances = _read(listed, decoder)
    samples = list(_samples(utterances, decoder))
    adapted = for_speaker(decoder, adapt(decoder, samples, Adaptation()))

    to.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=to.parent) as scratch:
        (whole := Path(scratch) / "model").mkdir()
        save_model(adapted, whole)
        whole.replace(to)
    known = sum(sample.words is not None for sample in samples)
    return f"{to}: adapted from {known} recordings with text, and {len(samples) - known} without."


def _read(listed: Path, decoder: Decoder) -> list[Utterance]:
    tracks = list(dict.fromkeys(decoder.manifest.front_end.tracks.values()))
    read_list(listed, corpus := Corpus(), tracks, transcribed_elsewhere=True)
    faults, utterances = corpus.faults, corpus.utterances
    if not utterances and not faults:
        faults.append(f"{listed}: it has no rows.\nList the speaker's recordings.")
    if len(speakers := sorted({utterance.speaker for utterance in utterances})) > 1:
        faults.append(f"{listed}: it has several speakers: {', '.join(speakers[:5])}.\nList one speaker's.")
    for track in (track for track in tracks if utterances and track not in utterances[0].sources):
        faults.append(f'{listed}: it has no column "{track}", and the model has that stream.\nAdd it.')
    faults += [
        f'{utterance.origin}: the word "{word}" has no model.\n'
        f"{did_you_mean(word, decoder.lexicon)}Correct it."
        for utterance in utterances
        for word in utterance.text
        if word not in decoder.lexicon
    ]
    raise_faults(faults)
    return utterances


def _samples(utterances: Sequence[Utterance], decoder: Decoder) -> Iterator[Sample]:
    faults = []
    read = read_recordings(map(clip_of, utterances), decoder.manifest.front_end.media, read_htk_features)
    for utterance, (recording, found) in zip(utterances, read, strict=True):
        faults += [f"{utterance.origin}: {utterance.sources[fault.track]}: {fault.cause}" for fault in found]
        if not found:
            features = {
                name: each.unreduced(each.frames(recording), recording.duration)
                for name, each in decoder.extractors.items()
            }
            if utterance.words and decoder.network_of(utterance.text).fewest_frames > len(
                features[decoder.streams[0]]
            ):
                faults.append(f"{utterance.origin}: the recording is too short for its text.\nCheck the row.")
            yield Sample(features.copy, utterance.text or None)
    raise_faults(faults)
