"""A pretrained network's hidden states as features, for sound or for pictures."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Interval
from pydantic import PlainValidator

from ...base.arrays import Array
from ...base.errors import UsageError
from ...base.settings import located
from ...features.video.lips import Mouths
from ..front_end import front_end
from ..recording import Frames, Sound

# A sound's states have heard their neighbours, and their mean over a short clip says what the word is.
_STEPS = {"audio": {"remove_mean": False, "deltas": False, "mllt": True}, "video": {"deltas": False}}
_HUB_NAME = re.compile(r"[\w][\w.-]*(/[\w][\w.-]*)?")


def _folder_or_name(given: Any) -> Path | str:
    """Check a network's folder or hub name. A folder becomes a path, so that its contents key the results."""
    if isinstance(given, str | Path) and (folder := Path(located(given))).is_dir():
        return folder
    if not isinstance(given, str) or not _HUB_NAME.fullmatch(given):
        raise ValueError(f'there is no folder "{given}".\nGive one, or a name such as openai/whisper-tiny.')
    return str(given)


@front_end("pretrained", reads=("audio", "video"), steps=_STEPS)
@dataclass(frozen=True)
class Pretrained:
    """Gives the hidden states of a network from the Hugging Face hub, or from a folder.

    layer: from 0, the input to the first, or from -1, the output. size: of the pictures that it is shown.
    as_listed: see `Layer`. Only models of format 3 and older have it.
    """

    model: Annotated[Any, PlainValidator(_folder_or_name)]
    layer: int = -1
    revision: str | None = None
    size: Annotated[int, Interval(ge=16, le=1024)] | None = None
    as_listed: bool = False

    def __call__(self, track: Sound | Mouths) -> Frames:
        try:
            from ...features.transforms import pretrained
        except ImportError as error:
            raise UsageError(
                f"the front end pretrained needs {error.name}.\n"
                "In avfuse's folder, run: pip install '.[pretrained]'"
            ) from None

        layer = pretrained.Layer(str(self.model), self.revision, self.layer, self.as_listed)
        if isinstance(track, Sound):
            return Frames(*pretrained.of_sound(layer, *track))
        values: Array = pretrained.of_pictures(layer, track.images, self.size)
        return Frames(track.times, values)
