"""Normalising features by each speaker's stored mean (CMEANMASK) and variance (VARSCALEMASK)."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError, UsageError
from ..formats.cepstral_norms import read_norm
from ..formats.conversion import FrameStructure
from ..formats.labels import speaker_in
from ..formats.parameters import Parameters
from .settings import Settings


class Normaliser:
    """Normalises a file's features by the stored mean and variance of the speaker that its name shows."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._read = settings, lru_cache(64)(read_norm)

    def without_mean(self, parameters: Parameters, name: str) -> Parameters:
        """Subtract the speaker's mean from the static columns, except the energy."""
        frames, _, kind = parameters
        structure = FrameStructure.of(kind, frames.shape[1])
        count = structure.own + (kind.has("0") and not kind.has("N")) if structure else frames.shape[1]
        frames = frames.copy()
        frames[:, :count] -= self._vector(self._file("CMEAN", name), "MEAN", count)
        return Parameters(frames, parameters.period, kind.plus("Z"))

    def scaled(self, parameters: Parameters, name: str) -> Parameters:
        """Scale each column from the speaker's variance to that of VARSCALEFN."""
        width = parameters.frames.shape[1]
        own = self._vector(self._file("VARSCALE", name), "VARIANCE", width)
        wanted = self._vector(Path(self._setting("VARSCALEFN")), "VARSCALE", width)
        return parameters._replace(frames=parameters.frames * np.sqrt(wanted / own).astype(np.float32))

    def _file(self, prefix: str, name: str) -> Path:
        below = speaker_in(name, mask) if (mask := self._settings.get(f"{prefix}PATHMASK")) else ""
        return Path(self._setting(f"{prefix}DIR"), below, speaker_in(name, self._setting(f"{prefix}MASK")))

    def _setting(self, name: str) -> str:
        if not (value := self._settings.get(name)):
            raise UsageError(f"normalising by speaker needs {name}.\nSet it in the configuration.")
        return value

    def _vector(self, path: Path, keyword: str, count: int) -> Array:
        if len(values := self._read(path, keyword)) < count:
            raise AvfuseError(
                f"{path}: it has {len(values)} values, but the features need {count}.\n"
                "Make it with HCompV -c and the same TARGETKIND."
            )
        return values[:count]
