"""The settings that turn files into recordings."""

from typing import Literal

from pydantic import Field

from ..base.settings import Section
from ..features.video.lips import Crop

Place = Literal["detect", "frame"] | tuple[int, int, int, int]


class CropSettings(Section):
    """The fields of `Crop`."""

    below: float = Field(default=Crop().below, ge=-1, le=1)
    width: float = Field(default=Crop().width, gt=0, le=2)
    columns: int = Field(default=Crop().columns, ge=16, le=256)
    rows: int = Field(default=Crop().rows, ge=16, le=256)
    upright: bool = Crop().upright


class MediaSettings(Section):
    """ready: the tracks that are ready features, with their frame rate if their files lack it."""

    rate: int
    mouth: Place
    ready: dict[str, float | None]
    crop: CropSettings = CropSettings()
