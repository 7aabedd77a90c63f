"""HTK's model files and list as one model set, whose pause is the model `sil`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, get_args

from ...base.errors import AvfuseError, UsageError, did_you_mean
from ...base.words import SILENCE
from ...features.audio.htk_mfcc import Base
from ...hmm.model.parameters import Hmm, ModelSet, Parameter
from ..formats.macros import Definitions
from ..formats.model_lists import read_model_list
from ..formats.model_reader import read_definitions
from ..formats.parameters import Kind
from ..formats.strings import place_of

_USE_THE_TOOLS = "Use them with avfuse htk HVite."


class Listed(NamedTuple):
    """A model set by the logical names of its list, and the kind of its features.

    silence: what the files call the model of silence, which the set has as SILENCE.
    has_list: a list was among the files.
    """

    models: ModelSet
    kind: Kind
    silence: str
    has_list: bool


def read_models(paths: Sequence[Path], silence: str | None) -> Listed:
    """Read the files that define models, and any list among them. Without a list, all models count."""
    definitions, lists = Definitions(), [path for path in paths if not _holds_macros(path)]
    for path in (path for path in dict.fromkeys(paths) if path not in lists):
        read_definitions(path, definitions)
    origin = ", ".join(map(str, paths))
    if not (defined := definitions.of_type("h")):
        raise AvfuseError(f"{origin}: no model is defined.\nGive the file with the ~h macros too: hmmdefs.")
    kind = definitions.kind
    if definitions.parent or definitions.input_transform:
        raise AvfuseError(
            f"{origin}: the models have a transform, which cannot be imported.\n{_USE_THE_TOOLS}"
        )
    if len(definitions.widths) > 1:
        raise AvfuseError(
            f"{origin}: the models have {len(definitions.widths)} streams, and only one can be imported.\n"
            + _USE_THE_TOOLS
        )
    if kind is None or kind.base not in get_args(Base):
        raise AvfuseError(
            f"{origin}: the models' features are {kind or 'of no stated kind'}, which HCopy does not make "
            f"of sound.\n{_USE_THE_TOOLS}"
        )

    models = dict(defined)
    for path in lists:
        for logical, physical in read_model_list(path).items():
            if physical not in defined:
                raise AvfuseError(
                    f'{place_of(physical, path)}: the model "{physical}" is listed, but no file defines it.\n'
                    "Give only the models' definitions, and the list that was made with them."
                )
            models[logical] = defined[physical]
    silence = silence or next((name for name in (SILENCE, "SIL") if name in models), SILENCE)
    if silence not in models:
        raise UsageError(
            f'{origin}: there is no model "{silence}" for the pauses.\n'
            f"{did_you_mean(silence, models)}Name the model of silence with --silence."
        )
    pause = _without_skip(models.pop(silence))
    return Listed(
        ModelSet(definitions.widths, models | {SILENCE: pause}, definitions.floors()),
        kind,
        silence,
        bool(lists),
    )


def _holds_macros(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.match(rb"(\xef\xbb\xbf)?\s*(~[a-z]\s*[\"<:\s]|<BEGINHMM>)", file.read(256), re.I))


def _without_skip(silence: Hmm) -> Hmm:
    """Make the pause take a frame at least. It may come any number of times, none included."""
    transitions = silence.transitions.values.copy()
    if 0 < (skip := transitions[0, -1]) < 1:
        transitions[0] /= 1 - skip
        transitions[0, -1] = 0
    return replace(silence, name=SILENCE, transitions=Parameter(transitions))
