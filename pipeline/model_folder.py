"""The files of models/<split>/, and model.json, which says how to use them."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..base.errors import AvfuseError, UsageError
from ..base.files import read_json, write_json
from .fields import Section
from .front_end_settings import FrontEndSettings
from .schema import StreamName

FORMAT = 1
MANIFEST_FILE = "model.json"
MODELS_FILE = "hmms.mmf"
LIST_FILE = "hmmlist"
DICTIONARY_FILE = "dict"
NETWORK_FILE = "network.slf"
HYBRID_FILE = "hybrid-{}.npz"


class Decoding(Section):
    """As the recipe's decode section. The penalty is in the network's weights."""

    beam: float | None
    weight: float | None
    window: float


class Manifest(Section):
    """Every setting is written out, so that a later change of a default does not change a model.

    hybrid: the streams that a network scores, each with the scale of its scores.
    """

    format: int = FORMAT
    synthetic: bool
    front_end: FrontEndSettings
    decoding: Decoding
    hybrid: dict[StreamName, float] = {}
    calibration: dict[str, Any] | None = None

    def save(self, folder: Path) -> None:
        write_json(folder / MANIFEST_FILE, self.model_dump(mode="json"))

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST_FILE
        if not path.is_file():
            raise UsageError(f"{folder}: this is not a model folder.\nGive one such as out/grid/models/1.")
        content = read_json(path)
        version = content.get("format") if isinstance(content, dict) else None
        if isinstance(version, int) and version > FORMAT:
            raise AvfuseError(
                f"{path}: its format is {version}, and this avfuse reads {FORMAT}.\nUpgrade avfuse."
            )
        try:
            return cls.model_validate(content)
        except ValidationError as invalid:
            key = ".".join(map(str, invalid.errors()[0]["loc"]))
            raise AvfuseError(f"{path}: {key or 'its content'} is damaged.\nCopy the model again.") from None
