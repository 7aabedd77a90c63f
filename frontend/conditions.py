"""Conditions: what is done to the sound and the picture, and how results name it."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ..base.conditions import CLEAN, Label
from ..base.files import file_name
from ..base.parts import DEGRADATIONS, Part
from ..base.settings import AnyCase, PartSection, Share, fault_at, part_named

MOST_CONDITIONS = 1000
_KEY_FOR_TRACK = {"audio": "noise", "video": "video"}


class Condition(PartSection):
    """What is done to a recording's sound and picture, for a test or for training. The default is clean.

    noise, video: the name of a degradation each, whose settings are further keys. snr: in dB.
    part: the stretch that the video's degradation covers, in shares of the utterance.
    reverb: the seconds that echoes take to fall by 60 dB. offset: the seconds by which the sound is late.
    voice: the most by which the logarithm of the vocal tract's length changes; each utterance draws its own.
    """

    noise: Annotated[str, AnyCase] = CLEAN
    snr: float | None = Field(default=None, ge=-100, le=200)
    video: Annotated[str, AnyCase] = CLEAN
    part: tuple[Share, Share] | None = None
    reverb: float | None = Field(default=None, ge=0, le=20)
    offset: float | None = Field(default=None, ge=-10, le=10)
    voice: float | None = Field(default=None, ge=0, le=0.5)
    channel: Annotated[Literal["telephone"] | None, AnyCase] = None
    name: str | None = Field(default=None, min_length=1, max_length=60)

    @classmethod
    def parts_named(cls, given: Mapping[str, Any]) -> list[Part]:
        """Look up the degradations that a condition names, and check that each is given for its own track."""
        parts = []
        for track, key in _KEY_FOR_TRACK.items():
            if str(given.get(key, CLEAN)).lower() != CLEAN:
                parts.append(part := part_named(DEGRADATIONS, key, given[key]))
                if (strikes := part.traits["strikes"]) != track:
                    way_out = f"Write it as {{{_KEY_FOR_TRACK[strikes]}: {part.name}}}."
                    raise fault_at(key, f'"{part.name}" strikes the {strikes}.\n{way_out}')
        return parts

    @model_validator(mode="after")
    def _complete(self) -> "Condition":
        if self._asks_for("snr") != (self.snr is not None):
            raise ValueError("noise and snr go together.\nWrite it as {noise: white, snr: 10}.")
        if self.part and (self.video == CLEAN or self.part[0] >= self.part[1]):
            raise ValueError(
                "part is the stretch of each utterance that a video fault covers.\n"
                "Write it as {video: freeze, part: [0.33, 0.67]}."
            )
        return self

    def _asks_for(self, offered: str) -> bool:
        return any(offered in part.inputs for part in self.named_parts)

    @property
    def unnamed(self) -> "Condition":
        """The condition without the name that users gave it, which no result depends on."""
        return self.model_copy(update={"name": None})

    @property
    def degraded_tracks(self) -> set[str]:
        """The tracks that this condition changes: "audio", "video", both, or none where it is clean."""
        on_its_way = {"audio"} if self.voice or self.reverb or self.offset or self.channel else set()
        return {part.traits["strikes"] for part in self.named_parts} | on_its_way

    @property
    def needs_talkers(self) -> bool:
        """True where the condition's noise is made of training utterances."""
        return self._asks_for("talkers") and not getattr(self, "source", None)

    @property
    def label(self) -> Label:
        """The condition's name in the results: its noise, its SNR and its video fault.

        Settings that differ from their defaults show in it. Files do not, as their paths differ between
        machines.
        """
        shown = dict.fromkeys(_KEY_FOR_TRACK, "")
        for part in self.named_parts:
            for key, value in self.choice_of(part).settings.items():
                if value != part.settings.model_fields[key].default and not isinstance(value, Path):
                    shown[part.traits["strikes"]] += (
                        f"@{key}={f'{value:g}' if isinstance(value, float) else value}"
                    )
        stretch = f"@{self.part[0]:g}-{self.part[1]:g}" if self.part else ""
        snr = "" if self.snr is None else f"{self.snr + 0:g}"
        sound = [(self.name or self.noise) + shown["audio"]] * (bool(self.name) or self.noise != CLEAN)
        sound += [
            f"{key}@{value:g}" for key in ("voice", "reverb", "offset") if (value := getattr(self, key))
        ]
        sound += [self.channel] if self.channel else []
        return Label("+".join(sound) or CLEAN, snr, self.video + shown["video"] + stretch)

    @property
    def folder(self) -> str:
        """The name of the folder that holds this condition's hypotheses."""
        noise, snr, video = self.label
        return file_name("_".join([noise, *([snr] if snr else []), *([video] if video != CLEAN else [])]))


def _one_per_item(given: Any) -> Any:
    """Expand the conditions as written: one that has lists gives a condition for each combination."""
    conditions = []
    for item in given if isinstance(given, list | tuple) else [given]:
        if isinstance(item, str):
            item = {"noise": item}
        if not isinstance(item, dict):
            conditions.append(item)
            continue
        lists = {key: value for key, value in item.items() if key != "part" and isinstance(value, list)}
        if not all(lists.values()):
            raise ValueError("a list in a condition is empty.\nFill it in, or remove the condition.")
        for values in product(*lists.values()):
            chosen = dict(zip(lists, values, strict=True))
            conditions.append(item | chosen | _own_name(item, lists, chosen))
            if len(conditions) > MOST_CONDITIONS:
                raise ValueError(f"there are over {MOST_CONDITIONS} conditions.\nList fewer.")
    return conditions


def _own_name(item: dict[str, Any], lists: dict[str, list[Any]], chosen: dict[str, Any]) -> dict[str, str]:
    """Give a name to one condition of a list, where the results would not tell it from the others.

    Results do not show a source, nor a noise that has a name, so those go into the name.
    """
    parts = [item["name"]] if item.get("name") else []
    if parts and len(lists.get("noise", ())) > 1:
        parts.append(chosen["noise"])
    if len(sources := lists.get("source", [])) > 1:
        stems = [Path(str(source)).stem for source in sources]
        at = sources.index(chosen["source"])
        parts.append(stems[at][:40] + (f"-{at + 1}" if stems.count(stems[at]) > 1 else ""))
    return {"name": "-".join(map(str, parts))} if parts and parts != [item.get("name")] else {}


def _distinct(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    labels = [condition.label for condition in conditions]
    for label in labels:
        if labels.count(label) > 1:
            raise ValueError(f'two conditions are both "{label}".\nRemove one, or give one a name.')
    return conditions


RepeatableConditions = Annotated[tuple[Condition, ...], BeforeValidator(_one_per_item)]
Conditions = Annotated[
    tuple[Condition, ...], Field(min_length=1), BeforeValidator(_one_per_item), AfterValidator(_distinct)
]
