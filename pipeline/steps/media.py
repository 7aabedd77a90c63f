"""Decoding each file once, for all splits and conditions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...base.arrays import Array
from ...base.files import write_json
from ...features.activity import is_steady
from ...features.signatures import exact_signature, sound_signature
from ..inputs import Bundle, Clip
from ..packs import write_pack
from ..recordings import read_recordings
from ..signals import MediaSettings, Recording


def decode_media(into: Path, clips: Bundle[Clip], settings: MediaSettings) -> None:
    """Faults are results too, in survey.json, so that `prepare` can list those of all shards."""
    survey: dict[str, Any] = {}

    def recordings() -> Iterator[tuple[str, Recording]]:
        for clip, (recording, faults) in zip(clips, read_recordings(clips, settings), strict=True):
            survey[clip.id] = {
                "duration": float(recording.get("duration", 0)),
                "widths": {name: recording[name].shape[1] for name in settings.ready if name in recording},
                "blank": [name for name in clip.sources if name in recording and _is_blank(recording[name])],
                "steady": _is_sound(recording, settings) and is_steady(recording["audio"], settings.rate),
                "signatures": {
                    name: sound_signature(values, settings.rate)
                    if values.ndim == 1
                    else exact_signature(values)
                    for name in clip.sources
                    if (values := recording.get(name)) is not None and not _is_blank(values)
                },
                "faults": [[fault.stream, fault.cause] for fault in faults],
            }
            yield clip.id, recording

    write_pack(into, recordings())
    write_json(into / "survey.json", survey, indent=None)


def _is_sound(recording: Recording, settings: MediaSettings) -> bool:
    return "audio" in recording and "audio" not in settings.ready


def _is_blank(values: Array) -> bool:
    return bool((values == values[0]).all())
