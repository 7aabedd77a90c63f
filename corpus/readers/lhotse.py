"""lhotse's corpora: each supervision is an utterance."""

from collections.abc import Sequence
from pathlib import Path

from ...base.errors import AvfuseError
from ...base.words import Word, words_in
from ...features.media.channels import Channel
from ..commands import Source, source_of_command
from ..manifests import Recording, Segment, kind_of, manifests_in, read_recordings, read_segments
from ..other_toolkits import Gathering, channels_of, highest_rate, located
from ..reader import corpus_reader
from ..timed_labels import check_order, shifted
from ..utterances import ONE_SPEAKER, Corpus, Utterance, spoken

# In seconds: lhotse rounds its times, and alignments may run a little past their supervision.
ROUNDING, OVERRUN = 0.001, 0.1


@corpus_reader("lhotse")
def read_lhotse(path: Path, corpus: Corpus, streams: Sequence[str], transcribed_elsewhere: bool) -> None:
    """Read lhotse's supervisions or cuts as a corpus.

    path: a folder of manifests, or one manifest. The manifests of the recordings lie beside it.
    """
    found = manifests_in(path)
    # Cuts that lie beside supervisions are made of them.
    chosen = [file for file in found if kind_of(file) == "supervisions"]
    if not (chosen := chosen or [file for file in found if kind_of(file) != "recordings"]):
        raise AvfuseError(
            f"{path}: it holds no supervisions or cuts.\nGive the folder of lhotse's manifests."
        )
    gathering, untimed = Gathering(corpus, streams), []
    for manifest in chosen:
        recordings = _recordings_for(manifest) if kind_of(manifest) != "cuts" else {}
        for segment in read_segments(manifest):
            if not corpus.leaves_out(name := segment.id):
                with corpus.noting_faults():
                    utterance = _utterance(segment, recordings, manifest, transcribed_elsewhere)
                    gathering.add(utterance)
                    if _alignment(segment) and any(word.start is None for word in utterance.words):
                        untimed.append(name)
    if untimed:
        corpus.notes.append(
            f"{len(untimed)} word alignments, as of {untimed[0]}, do not fit their text, and are not used."
        )
    gathering.finish([manifest.name for manifest in chosen])


def _recordings_for(supervisions: Path) -> dict[str, Recording]:
    """Read the supervisions' recordings from the manifest of like name, or else from all beside it."""
    beside = [file for file in manifests_in(supervisions.parent) if kind_of(file) == "recordings"]
    twin = supervisions.name.lower().replace("supervisions", "recordings")
    files = [file for file in beside if file.name.lower() == twin] or beside
    return {name: recording for file in files for name, recording in read_recordings(file).items()}


def _utterance(
    segment: Segment, recordings: dict[str, Recording], manifest: Path, transcribed_elsewhere: bool
) -> Utterance:
    _, supervision, cut, origin = segment
    if not (recording := cut.recording if cut else recordings.get(supervision.recording_id)):
        raise AvfuseError(
            f'{origin}: there is no recording "{supervision.recording_id}".\n'
            'Keep its manifest beside this one, with "recordings" in its name.'
        )
    for name in (str(transform.get("name")) for transform in recording.transforms or ()):
        if name not in ("Resample", "Volume"):
            raise AvfuseError(
                f"{origin}: its recording is changed by {name[:40]} on loading.\nGive manifests without it."
            )
    heard = [each for each in recording.sources if {*each.channels} & {*segment.channels}]
    if not heard or any(each.type not in ("file", "command") for each in heard):
        raise AvfuseError(
            f"{origin}: its channels are not in files on this machine.\nSave them, and name those."
        )
    sources = [
        source_of_command(s.source, origin) if s.type == "command" else Source(s.source) for s in heard
    ]
    source, paths = sources[0], [located(each, manifest, origin) for each in sources]
    if any((other.start, other.end) != (source.start, source.end) for other in sources):
        raise AvfuseError(f"{origin}: its channels are cut differently.\nSave them as files, and name those.")
    channels: list[Channel] = []
    for each, made, path in zip(heard, sources, paths, strict=True):
        wanted = tuple(at for at, channel in enumerate(each.channels) if channel in segment.channels)
        file = None if path == paths[0] else path
        channels += channels_of(made, wanted if len(wanted) < len(each.channels) else (), origin, file)
    files = {"audio": paths[0]}
    for film in (each for each in recording.sources if each.video and each.type == "file"):
        files["video"] = located(Source(film.source), manifest, origin)
    if supervision.text is None and not (transcribed_elsewhere or _alignment(segment)):
        raise AvfuseError(f'{origin}: {supervision.id} has no text.\nGive it, as "" where nothing is said.')

    start = round(supervision.start + (cut.start if cut else 0), 6)
    if start < -ROUNDING:
        raise AvfuseError(f"{origin}: {supervision.id} starts before its recording.\nCorrect the times.")
    end = start + supervision.duration
    last = source.end if abs(end - recording.duration) < ROUNDING else round(source.start + end, 6)
    resampled = recording.sampling_rate if recording.transforms else None
    return Utterance(
        segment.id,
        supervision.speaker or ONE_SPEAKER,
        _words(segment, start),
        files,
        origin,
        start=source.start + max(start, 0),
        end=last,
        channels=tuple(channels),
        highest_rate=min(filter(None, (resampled, highest_rate(source, paths[0]))), default=None),
        take=None if segment.id == supervision.id else supervision.id,
    )


def _alignment(segment: Segment) -> list[tuple[str, float, float]]:
    return (segment.supervision.alignment or {}).get("word", [])


def _words(segment: Segment, start: float) -> tuple[Word, ...]:
    """Give a segment's words, with times if its alignment fits. start: the segment's, in the recording."""
    supervision = segment.supervision
    timed = spoken(Word(text, at, at + length) for text, at, length in _alignment(segment) if text.strip())
    text = timed if supervision.text is None else spoken(map(Word, words_in(supervision.text)))
    if timed and [word.text for word in timed] == [word.text for word in text]:
        # lhotse counts these times from the recording's start, in a cut too. Only where they cannot be meant
        # so are they taken from the cut's start, as a script that aligns cuts writes them.
        for zero in (start, supervision.start):
            words = shifted(timed, -zero)
            if (words[0].start or 0) > -ROUNDING and (words[-1].end or 0) < supervision.duration + OVERRUN:
                words = (words[0]._replace(start=max(0.0, words[0].start or 0)), *words[1:])
                check_order(words, segment.origin)
                return words
    return tuple(Word(word.text) for word in text)
