"""A whole model set as one master macro file (MMF)."""

import itertools
from pathlib import Path

from ...base.errors import AvfuseError
from ...base.files import write_whole
from ...hmm.model.parameters import Hmm, ModelSet, Parameter
from .macros import Definitions, Macro, uses_within
from .model_reader import read_definitions
from .model_writer import format_macros

FLOAT32_DECIMALS = 8


def read_mmf(path: Path) -> ModelSet:
    """Read the model set of one master macro file."""
    definitions = Definitions()
    if not read_definitions(path, definitions):
        raise AvfuseError(f"{path}: the file defines no model.\nGive the file that holds the ~h macros.")
    if definitions.parent or definitions.input_transform:
        raise AvfuseError(f"{path}: the models have a transform.\nUse them with avfuse htk HVite or HDecode.")
    return ModelSet(definitions.widths, definitions.of_type("h"), definitions.floors())


def write_mmf(path: Path, models: ModelSet) -> None:
    """Write a model set as one text file of kind USER.

    Each name of a shared model becomes a model, tied to the others in all parts.
    """
    hmms = [Hmm(name, hmm.states, hmm.transitions) for name, hmm in models.models.items()]
    macros = {
        ("v", name): Macro("v", name, Parameter(floor))
        for name, floor in (
            (f"varFloor{stream + 1}", models.floors[stream]) for stream in sorted(models.floors)
        )
    }
    serials = itertools.count(1)
    for part, (letter, uses) in uses_within(hmms).items():
        if part.name is not None or uses > 1:
            name = part.name
            while name is None or (letter, name) in macros:
                name = f"tied{next(serials)}"
            macros[letter, name] = Macro(letter, name, part)
    names = {macro.part: macro.name for macro in macros.values()}
    everything = [*macros.values(), *(Macro("h", hmm.name, hmm) for hmm in hmms)]
    write_whole(path, format_macros(Definitions(models.widths), everything, names, decimals=FLOAT32_DECIMALS))
