"""Decoding each file once, for all splits and conditions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...base.files import write_json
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
                "faults": [[fault.stream, fault.cause] for fault in faults],
            }
            yield clip.id, recording

    write_pack(into, recordings())
    write_json(into / "survey.json", survey, indent=None)
