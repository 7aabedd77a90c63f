"""Decoding each file once, for all splits and conditions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...base.arrays import Array
from ...base.files import read_json, write_json
from ...features.audio.activity import is_steady
from ...features.media.signatures import exact_signature, sound_signature
from ...frontend.media_settings import MediaSettings
from ...frontend.recording import Clip, Frames, Recording, Sound, content_of
from ..data.archives import write_archive
from ..engine.tasks import Bundle, Step

SURVEY_FILE = "survey.json"


class Findings(NamedTuple):
    """What decoding found out about one utterance, by track.

    widths: of ready features. blank: the tracks that never change. steady: the sound is only noise.
    """

    duration: float
    faults: list[tuple[str, str]]
    widths: dict[str, int]
    blank: list[str]
    steady: bool
    signatures: dict[str, int]


def read_survey(folders: Iterable[Path]) -> dict[str, Findings]:
    return {
        name: Findings(*found)
        for folder in folders
        for name, found in read_json(folder / SURVEY_FILE).items()
    }


@dataclass(frozen=True)
class DecodeMedia(Step):
    """Faults are results too, so that `prepare` can list those of all shards."""

    clips: Bundle[Clip]
    settings: MediaSettings

    def run(self, into: Path) -> None:
        from ...frontend.reading import read_recordings
        from ...recogniser.feature_files import read_htk_features

        survey: dict[str, Findings] = {}

        def recordings() -> Iterator[tuple[str, dict[str, Array]]]:
            read = read_recordings(self.clips, self.settings, read_htk_features)
            for clip, (recording, faults) in zip(self.clips, read, strict=True):
                survey[clip.id] = _findings(recording, [(fault.track, fault.cause) for fault in faults])
                yield clip.id, recording.to_arrays()

        write_archive(into, recordings())
        write_json(into / SURVEY_FILE, survey, indent=None)


def _findings(recording: Recording, faults: list[tuple[str, str]]) -> Findings:
    tracks = recording.tracks
    blank = [name for name, track in tracks.items() if (content_of(track) == content_of(track)[0]).all()]
    return Findings(
        duration=recording.duration,
        faults=faults,
        widths={name: track.values.shape[1] for name, track in tracks.items() if isinstance(track, Frames)},
        blank=blank,
        steady=is_steady(*recording.sound) if recording.sound else False,
        signatures={
            name: sound_signature(*track) if isinstance(track, Sound) else exact_signature(content_of(track))
            for name, track in tracks.items()
            if name not in blank
        },
    )
