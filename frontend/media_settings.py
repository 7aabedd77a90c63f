"""The settings that turn files into recordings."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from ..base.parts import FACE_TRACKERS, Choice, Part
from ..base.settings import AnyCase, PartSection, Section, part_named
from ..features.video.lips import Crop

Place = Literal["detect", "frame"] | tuple[int, int, int, int]


class CropSettings(Section):
    """The recipe's section `video.crop`: the fields of `Crop`, with their limits."""

    below: float = Field(default=Crop().below, ge=-1, le=1)
    width: float = Field(default=Crop().width, gt=0, le=2)
    columns: int = Field(default=Crop().columns, ge=16, le=256)
    rows: int = Field(default=Crop().rows, ge=16, le=256)
    upright: bool = Crop().upright


class TrackerSection(PartSection):
    """The name of a face tracker, with that tracker's settings beside it."""

    name: Annotated[str, AnyCase] = "cascade"

    @classmethod
    def parts_named(cls, given: Mapping[str, Any]) -> list[Part]:
        """Look up the face tracker that the section names."""
        return [part_named(FACE_TRACKERS, "name", given.get("name", cls.model_fields["name"].default))]

    @property
    def choice(self) -> Choice:
        """The tracker with its settings, ready to be run."""
        return self.choice_of(self.named_parts[0])


class MediaSettings(Section):
    """All that decides how files are decoded into a recording: the sound's rate, and the mouth's crop.

    ready: the tracks that are ready features, each with its frame rate if its files lack that.
    """

    rate: int
    mouth: Place
    ready: dict[str, float | None]
    crop: CropSettings = CropSettings()
    tracker: TrackerSection = Field(default_factory=TrackerSection)
    picture_rate: float | None = None
