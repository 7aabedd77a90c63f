"""The files of models/<split>/, and model.json, which says how to use them."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..base.errors import AvfuseError, UsageError
from ..base.files import read_json, write_json
from ..hmm.calibration import Calibration
from .fields import Section
from .front_end_settings import FrontEndSettings
from .schema import StreamName
from .stream_weights import named_weights

FORMAT = 2
MANIFEST_FILE = "model.json"
MODELS_FILE = "hmms.mmf"
LIST_FILE = "hmmlist"
DICTIONARY_FILE = "dict"
NETWORK_FILE = "network.slf"
HYBRID_FILE = "hybrid-{}.npz"


class Decoding(Section):
    """As the recipe's decode section. The penalty is in the network's weights."""

    beam: float | None
    weights: dict[StreamName, float]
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
            content = _from_format_1(content) if version == 1 else content
            manifest = cls.model_validate(content)
            _require_keys(manifest.model_dump(), content)
            if manifest.calibration is not None:
                Calibration.from_plain(manifest.calibration).check(len(manifest.front_end.all_streams()))
            return manifest
        except ValidationError as invalid:
            cause = f"{'.'.join(map(str, invalid.errors()[0]['loc'])) or 'its content'} is damaged"
        except KeyError as missing:
            cause = f"the key {missing} is missing"
        except (TypeError, ValueError):
            cause = "its content is damaged"
        raise AvfuseError(f"{path}: {cause}.\nCopy the model again.")


def _require_keys(whole: dict[str, Any], given: dict[str, Any]) -> None:
    """A default in place of a lost key would be another model."""
    for key, value in whole.items():
        if isinstance(found := given[key], dict):
            _require_keys(value, found)


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """Only the lips had an LDA, and only the first stream a weight."""
    front_end, decoding = content["front_end"], content["decoding"]
    streams = {name: front_end[name] for name in ("audio", "video") if front_end[name]} | front_end["streams"]
    for name in streams.keys() - {"video"}:
        streams[name] |= {"lda": None, "shrinkage": 0.0}
    decoding["weights"] = named_weights(decoding.pop("weight"), list(streams))
    return content | {"format": 2}
