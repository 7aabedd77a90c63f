"""lhotse's manifests of recordings, supervisions and cuts: JSON or JSON lines, perhaps gzipped."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ..base.errors import AvfuseError, place
from ..base.files import read_text
from ..base.tables import LARGEST_TABLE

SUFFIXES = (".jsonl.gz", ".jsonl", ".json.gz", ".json")
KINDS = ("recordings", "supervisions", "cuts")

Channels = Annotated[list[int], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]
# A symbol, its start and its duration. Early versions of lhotse wrote them as a mapping.
Aligned = Annotated[
    tuple[str, float, float],
    BeforeValidator(lambda item: list(item.values())[:3] if isinstance(item, dict) else item),
    BeforeValidator(lambda item: item[:3] if isinstance(item, list) else item),
]


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


class AudioSource(_Entry):
    """The file or command that gives some channels of a lhotse recording."""

    type: str
    channels: Channels
    source: str
    video: Any = None


class Recording(_Entry):
    """A recording as lhotse lists it: its sources, its seconds, and how it is changed on loading."""

    id: str
    sources: list[AudioSource] = Field(min_length=1)
    duration: float
    sampling_rate: int | None = None
    transforms: list[dict[str, Any]] | None = None


class Supervision(_Entry):
    """A stretch of a recording as lhotse lists it, with its text, speaker and word times where known."""

    id: str
    recording_id: str
    start: float
    duration: float = Field(gt=0)
    channel: Channels = [0]
    text: str | None = None
    speaker: str | None = None
    alignment: dict[str, list[Aligned]] | None = None


class Cut(_Entry):
    """A piece that lhotse has cut from a recording, with the supervisions in it. start: in the recording."""

    start: float
    channel: Channels | None = None
    recording: Recording
    supervisions: list[Supervision] = []


class Segment(NamedTuple):
    """A supervision as an utterance. If it came in a cut, its start counts from the cut's."""

    id: str
    supervision: Supervision
    cut: Cut | None
    origin: str

    @property
    def channels(self) -> list[int]:
        """Give the recording's channels that are heard: the supervision's, as far as its cut has them."""
        own, cut = self.supervision.channel, self.cut and self.cut.channel
        return ([channel for channel in own if channel in cut] or cut) if cut else own


Entry = TypeVar("Entry", bound=_Entry)


def is_manifest(path: Path) -> bool:
    """Tell whether a file has the suffix of a lhotse manifest."""
    return path.name.lower().endswith(SUFFIXES)


def kind_of(path: Path) -> str | None:
    """Tell from a manifest's name whether it holds "recordings", "supervisions" or "cuts", or give None."""
    return next((kind for kind in KINDS if kind in path.name.lower()), None)


def manifests_in(path: Path) -> list[Path]:
    """List the manifests at a path: the file itself, or a folder's files that are named for their kind."""
    if not path.is_dir():
        return [path] * is_manifest(path)
    return sorted(file for file in path.glob("[!.]*") if is_manifest(file) and kind_of(file))


def read_recordings(path: Path) -> dict[str, Recording]:
    """Read a manifest of recordings, and give them by their ids."""
    recordings = (_checked(Recording, entry, origin) for entry, origin in _entries(path))
    return {recording.id: recording for recording in recordings}


def read_segments(path: Path) -> list[Segment]:
    """Read supervisions or cuts. A supervision in several channels' cuts gets an id for each."""
    segments, versions = list(_segments(path)), defaultdict(set)
    for segment in segments:
        versions[segment.id].add(tuple(segment.channels))
    return [
        each._replace(id="-".join([each.id, *map(str, each.channels)]))
        if len(versions[each.id]) > 1
        else each
        for each in segments
    ]


def _segments(path: Path) -> Iterator[Segment]:
    for entry, origin in _entries(path):
        if not (isinstance(entry, dict) and entry.keys() & {"supervisions", "tracks", "type"}):
            supervision = _checked(Supervision, entry, origin)
            yield Segment(supervision.id, supervision, None, origin)
        elif entry.get("type", "MonoCut") not in ("MonoCut", "MultiCut", "Cut"):
            raise AvfuseError(
                f"{origin}: a {entry['type']!s:.40} is made as it is loaded.\n"
                "Give the cuts before they are mixed or padded, or save their sound with lhotse."
            )
        else:
            cut = _checked(Cut, entry, origin)
            yield from (Segment(each.id, each, cut, origin) for each in cut.supervisions)


def _checked(kind: type[Entry], entry: Any, origin: str) -> Entry:
    try:
        return kind.model_validate(entry)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        key = ".".join(map(str, error["loc"])) or "the entry"
        raise AvfuseError(
            f"{origin}: this is no {kind.__name__.lower()} of lhotse: {key}: {error['msg'].lower()}.\n"
            "Correct it, or write the manifest again."
        ) from None


def _entries(path: Path) -> Iterator[tuple[Any, str]]:
    text = read_text(path, "a manifest in JSON", most=LARGEST_TABLE)
    if not text.strip():
        raise AvfuseError(f"{path}: it is empty.\nWrite it again, or remove it.")
    is_one_list = text.lstrip().startswith("[")
    for number, piece in enumerate([text] if is_one_list else text.split("\n"), 1):
        try:
            content = json.loads(piece) if piece.strip() else []
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", None) if is_one_list else number
            raise AvfuseError(
                f"{place(path, line)}: this is not JSON, or is nested too deep.\n"
                "Give one list, or one entry on each line, as lhotse writes them."
            ) from None
        if is_one_list:
            yield from ((entry, f"{path}, entry {at}") for at, entry in enumerate(content, 1))
        elif piece.strip():
            yield content, place(path, number)
