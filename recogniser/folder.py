"""The files of models/<split>/, and model.json, which says how to use them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from ..base.arrays import Array, read_arrays
from ..base.errors import AvfuseError, UsageError
from ..base.files import read_json, write_json, write_whole
from ..base.settings import Section
from ..frontend.settings import HYBRID, Streams
from ..hmm.compensation.settings import Compensation
from ..htk.formats.strings import quote
from .format_1 import from_format_1
from .format_2 import from_format_2
from .format_3 import from_format_3

FORMAT = 4
MANIFEST_FILE = "model.json"
MODELS_FILE = "hmms.mmf"
LIST_FILE = "hmmlist"
DICTIONARY_FILE = "dict"
NETWORK_FILE = "network.slf"
FUSION_FILE = "fusion-{}.npz"
LANGUAGE_FILE = "language-model.npz"
TYING_FILE = "triphones.npz"
PAUSES_FILE = "pauses.npz"
CONFIDENCE_FILE = "confidence.npz"
JOINT_FILE = "joint-network.npz"
# For the reader alone: what each `auto` of the recipe became.
AUTO_FILE = "auto.json"


def stream_file(stream: str) -> str:
    """Name the file of the arrays that a stream's features need, such as its LDA."""
    return "lips.npz" if stream == "video" else f"stream-{stream}.npz"


def scorer_file(scorer: str, stream: str) -> str:
    """Name the file of the arrays that a stream's scorer has learned."""
    return f"hybrid-{stream}.npz" if scorer == HYBRID else f"scorer-{stream}.npz"


def write_model_list(folder: Path, names: Iterable[str]) -> None:
    """Write the list of the HMMs, which HTK's tools need."""
    write_whole(folder / LIST_FILE, "".join(f"{quote(name)}\n" for name in sorted(names)))


class Manifest(Section):
    """The content of model.json. It has every setting, so that a new default does not change a model.

    compensation: the constants for the streams that are compensated. fusion: each method's settings.
    learned: the names of the files of arrays. The word penalty is not here, but in the network's weights.
    unit: what the model recognises.
    """

    format: int = FORMAT
    synthetic: bool
    front_end: Streams
    beam: float | None
    compensation: Compensation | None = None
    fusion: dict[str, dict[str, Any]]
    learned: tuple[str, ...] = ()
    unit: Literal["word", "phone"] = "word"

    def save(self, folder: Path) -> None:
        """Write model.json into a folder."""
        write_json(folder / MANIFEST_FILE, self.model_dump(mode="json"))


def load_folder(folder: Path) -> tuple[Manifest, Mapping[str, Mapping[str, Array]]]:
    """Read a model folder's manifest, and its arrays by their files' names. Older formats are migrated."""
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
        if version == 1:
            content, arrays = from_format_1(content, folder)
        else:
            arrays = {name: read_arrays(folder / Path(name).name) for name in content["learned"]}
        if content["format"] == 2:
            content, arrays = from_format_2(content, arrays)
        if content["format"] == 3:
            content, arrays = from_format_3(content, arrays)
        manifest = Manifest.model_validate(content)
        _require_keys(manifest.model_dump(), content)
        return manifest, arrays
    except ValidationError as invalid:
        error = invalid.errors()[0]
        key = ".".join(map(str, error["loc"]))
        if error["type"] == "value_error":
            raise UsageError(f"{path}: {key}: {error['ctx']['error']}") from None
        cause = f"{key or 'its content'} is {'missing' if error['type'] == 'missing' else 'damaged'}"
    except KeyError as missing:
        cause = f"the key {missing} is missing"
    except (AttributeError, TypeError, ValueError):
        cause = "its content is damaged"
    raise AvfuseError(f"{path}: {cause}.\nCopy the model again.")


def _require_keys(whole: dict[str, Any], given: dict[str, Any]) -> None:
    """A default in place of a lost key would be another model."""
    for key, value in whole.items():
        if isinstance(found := given[key], dict):
            _require_keys(value, found)
