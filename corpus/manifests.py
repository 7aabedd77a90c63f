"""lhotse's manifests of recordings, supervisions and cuts: JSON or JSON lines, perhaps gzipped."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ..base.errors import AvfuseError, place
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
    type: str
    channels: Channels
    source: str
    video: Any = None


class Recording(_Entry):
    id: str
    sources: list[AudioSource] = Field(min_length=1)
    duration: float
    transforms: list[dict[str, Any]] | None = None


class Supervision(_Entry):
    id: str
    recording_id: str
    start: float
    duration: float = Field(gt=0)
    channel: Channels = [0]
    text: str | None = None
    speaker: str | None = None
    alignment: dict[str, list[Aligned]] | None = None


class Cut(_Entry):
    start: float
    recording: Recording
    supervisions: list[Supervision] = []


class Segment(NamedTuple):
    """cut: where the supervision came in one; its times then count from the cut's start."""

    supervision: Supervision
    cut: Cut | None
    origin: str


Entry = TypeVar("Entry", bound=_Entry)


def is_manifest(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def kind_of(path: Path) -> str | None:
    return next((kind for kind in KINDS if kind in path.name.lower()), None)


def manifests_in(path: Path) -> list[Path]:
    """The file itself, or those of a folder that are named for their kind."""
    if not path.is_dir():
        return [path] * is_manifest(path)
    return sorted(file for file in path.glob("[!.]*") if is_manifest(file) and kind_of(file))


def read_recordings(path: Path) -> dict[str, Recording]:
    recordings = (_checked(Recording, entry, origin) for entry, origin in _entries(path))
    return {recording.id: recording for recording in recordings}


def read_segments(path: Path) -> Iterator[Segment]:
    """Of a manifest of supervisions, or of cuts."""
    for entry, origin in _entries(path):
        if not (isinstance(entry, dict) and entry.keys() & {"supervisions", "tracks", "type"}):
            yield Segment(_checked(Supervision, entry, origin), None, origin)
        elif entry.get("type", "MonoCut") not in ("MonoCut", "MultiCut", "Cut"):
            raise AvfuseError(
                f"{origin}: a {entry['type']!s:.40} is made as it is loaded.\n"
                "Give the cuts before they are mixed or padded, or save their sound with lhotse."
            )
        else:
            cut = _checked(Cut, entry, origin)
            yield from (Segment(supervision, cut, origin) for supervision in cut.supervisions)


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
    text = _text(path)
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


def _text(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(LARGEST_TABLE + 1)
        if len(content) > LARGEST_TABLE:
            raise AvfuseError(
                f"{path}: it holds over {LARGEST_TABLE // 10**6} MB.\nGive a part of the corpus."
            )
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise AvfuseError(f"{path}: the file is damaged, or is not gzipped.\nCopy it again.") from None
    except UnicodeDecodeError:
        raise AvfuseError(f"{path}: this is not UTF-8 text.\nSave it as UTF-8.") from None
