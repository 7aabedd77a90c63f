"""`avfuse adapt`: a copy of a model for the one speaker of a list."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..base.errors import AvfuseError, Hints, UsageError, raise_faults
from ..corpus.readers.listing import read_list
from ..corpus.utterances import Corpus, Utterance
from ..frontend.extractor import TRANSFORM
from ..frontend.media_settings import MediaSettings
from ..frontend.reading import read_recordings
from ..recogniser.adaptation_settings import SpeakerAdaptation
from ..recogniser.decoder import Decoder
from ..recogniser.feature_files import read_htk_features
from ..recogniser.speakers import Sample, adapt, for_speaker
from .data.clips import clip_of
from .new_model import check_is_free, save_whole


def adapt_model(model: Path, listed: Path, to: Path, picture_rate: float | None = None) -> str:
    """Adapt a copy of a model to the speaker of a list, and save it in the new or empty folder `to`.

    Rows without text adapt unsupervised. Returns a message that says what was done.
    """
    check_is_free(to)
    decoder = Decoder(model)
    if any(TRANSFORM in each.learned for each in decoder.extractors.values()):
        raise UsageError(f"{model}: it is adapted already.\nAdapt the model that it was made from.")
    corpus = _read(listed, decoder)
    media = decoder.manifest.front_end.media.model_copy(update={"picture_rate": picture_rate})
    samples = list(_samples(corpus.utterances, decoder, media))
    adapted = for_speaker(decoder, adapt(decoder, samples, SpeakerAdaptation()))
    save_whole(adapted.system, to)
    known = sum(sample.words is not None for sample in samples)
    done = f"{to}: adapted from {known} recordings with text, and {len(samples) - known} without."
    return "\n".join([*corpus.notes, done])


def _read(listed: Path, decoder: Decoder) -> Corpus:
    tracks = list(dict.fromkeys(decoder.manifest.front_end.tracks.values()))
    read_list(listed, corpus := Corpus(text_is_optional=True), tracks, transcribed_elsewhere=False)
    corpus.unify_speakers()
    faults, utterances, hint = corpus.faults, corpus.utterances, Hints(decoder.lexicon)
    if not utterances and not faults:
        faults.append(f"{listed}: it has no rows.\nList the speaker's recordings.")
    if len(speakers := sorted({utterance.speaker for utterance in utterances})) > 1:
        faults.append(f"{listed}: it has several speakers: {', '.join(speakers[:5])}.\nList one speaker's.")
    for track in (track for track in tracks if utterances and track not in utterances[0].sources):
        faults.append(f'{listed}: it has no column "{track}", and the model has that stream.\nAdd it.')
    if any(u.words for u in utterances) and decoder.manifest.unit == "phone":
        # A list's text is read as words, which would merge such phones as S and s.
        raise AvfuseError(f"{listed}: it has text, and the model recognises phones.\nRemove that column.")
    faults += [
        f'{utterance.origin}: the word "{word}" has no model.\n{hint(word)}Correct it.'
        for utterance in utterances
        for word in utterance.text
        if word not in decoder.lexicon
    ]
    raise_faults(faults)
    return corpus


def _samples(utterances: Sequence[Utterance], decoder: Decoder, media: MediaSettings) -> Iterator[Sample]:
    faults = []
    read = read_recordings(map(clip_of, utterances), media, read_htk_features)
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
