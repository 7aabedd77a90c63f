"""Decoding each file once, for all splits and conditions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...base.arrays import Array
from ...base.files import read_json, write_json
from ...features.audio.activity import is_steady
from ...features.media.signatures import alike, frames_signature, picture_signature, sound_signature
from ...frontend.media_settings import MediaSettings
from ...frontend.recording import Clip, Frames, Recording, Sound, Track, content_of
from ..data.archives import Archive, write_archive
from ..engine.tasks import Bundle, Result, Step

SURVEY_FILE, SIGNATURES_FOLDER, COPIES_FILE = "survey.json", "signatures", "copies.json"
# Ready features may be smooth and alike by design, so only those that are the same count as copies.
SAME_FEATURES = 0.999


class Findings(NamedTuple):
    """What decoding found out about one utterance, by track.

    widths: of ready features. blank: the tracks that never change. steady: the sound is only noise.
    """

    duration: float
    faults: list[tuple[str, str]]
    widths: dict[str, int]
    blank: list[str]
    steady: bool


def read_survey(folders: Iterable[Path]) -> dict[str, Findings]:
    """Read the findings about each utterance from the results of `DecodeMedia`."""
    return {
        name: Findings(*found)
        for folder in folders
        for name, found in read_json(folder / SURVEY_FILE).items()
    }


@dataclass(frozen=True)
class DecodeMedia(Step):
    """Decodes one shard of the corpus into an archive of recordings, with findings and signatures.

    Faults are results too, so that `prepare` can list those of all shards.
    """

    clips: Bundle[Clip]
    settings: MediaSettings

    def run(self, into: Path) -> None:
        """Write the archive of recordings, the findings in survey.json, and the archive of signatures."""
        from ...frontend.reading import read_recordings
        from ...recogniser.feature_files import read_htk_features

        survey: dict[str, Findings] = {}
        signatures: dict[str, dict[str, Array]] = {}

        def recordings() -> Iterator[tuple[str, dict[str, Array]]]:
            read = read_recordings(self.clips, self.settings, read_htk_features)
            for clip, (recording, faults) in zip(self.clips, read, strict=True):
                survey[clip.id] = _findings(recording, [(fault.track, fault.cause) for fault in faults])
                signatures[clip.id] = {
                    name: _signature(track)
                    for name, track in recording.tracks.items()
                    if name not in survey[clip.id].blank
                }
                yield clip.id, recording.to_arrays()

        write_archive(into, recordings())
        write_json(into / SURVEY_FILE, survey, indent=None)
        (into / SIGNATURES_FOLDER).mkdir()
        write_archive(into / SIGNATURES_FOLDER, signatures.items())


@dataclass(frozen=True)
class FindCopies(Step):
    """Lists the pairs of utterances that hold one recording in different files, with the track's name."""

    media: list[Result]

    def run(self, into: Path) -> None:
        """Compare the signatures of each track across all shards, and write the pairs to copies.json."""
        archive = Archive(each.folder / SIGNATURES_FOLDER for each in self.media)
        ready = {
            name for found in read_survey(m.folder for m in self.media).values() for name in found.widths
        }
        comparable: dict[tuple[str, tuple[int, ...]], dict[str, Array]] = defaultdict(dict)
        for utterance in archive:
            for track, signature in archive.read(utterance).items():
                comparable[track, signature.shape][utterance] = signature
        copies = [
            (track, *pair)
            for (track, _), signatures in comparable.items()
            for pair in alike(signatures, SAME_FEATURES if track in ready else 0.0)
        ]
        write_json(into / COPIES_FILE, copies)


def _signature(track: Track) -> Array:
    if isinstance(track, Sound):
        return sound_signature(*track)
    return (frames_signature if isinstance(track, Frames) else picture_signature)(track.times, track[1])


def _findings(recording: Recording, faults: list[tuple[str, str]]) -> Findings:
    tracks = recording.tracks
    blank = [
        name
        for name, track in tracks.items()
        if (content_of(track).min(axis=0) == content_of(track).max(axis=0)).all()
    ]
    return Findings(
        duration=recording.duration,
        faults=faults,
        widths={name: track.values.shape[1] for name, track in tracks.items() if isinstance(track, Frames)},
        blank=blank,
        steady=is_steady(*recording.sound) if recording.sound else False,
    )
