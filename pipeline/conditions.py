"""Test conditions: what is done to the sound and the picture, and how results name it."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ..base.files import file_name
from ..scoring.results import CLEAN, Label
from .fields import Choice, ExistingFile, Section, Share

MOST_CONDITIONS = 1000
_LISTABLE = ("noise", "snr", "video", "source")


class Condition(Section):
    noise: Annotated[Literal["clean", "white", "babble", "burst"], Choice] = "clean"
    snr: float | None = Field(default=None, ge=-100, le=200)
    source: ExistingFile | None = None
    video: Annotated[Literal["clean", "occlude", "freeze", "noise", "jitter"], Choice] = "clean"
    part: tuple[Share, Share] | None = None
    name: str | None = Field(default=None, min_length=1, max_length=60)

    @model_validator(mode="after")
    def _complete(self) -> "Condition":
        if (self.noise == CLEAN) != (self.snr is None):
            raise ValueError("noise and snr go together.\nWrite it as {noise: white, snr: 10}.")
        if self.source and self.noise != "babble":
            raise ValueError("only babble takes a source.\nSet noise to babble.")
        if self.part and (self.video == CLEAN or self.part[0] >= self.part[1]):
            raise ValueError(
                "part is the stretch of each utterance that a video fault covers.\n"
                "Write it as {video: freeze, part: [0.33, 0.67]}."
            )
        return self

    @property
    def label(self) -> Label:
        part = f"@{self.part[0]:g}-{self.part[1]:g}" if self.part else ""
        return Label(
            self.name or self.noise, "" if self.snr is None else f"{self.snr + 0:g}", self.video + part
        )

    @property
    def folder(self) -> str:
        noise, snr, video = self.label
        return file_name("_".join([noise, *([snr] if snr else []), *([video] if video != CLEAN else [])]))


def _one_per_item(given: Any) -> Any:
    conditions = []
    for item in given if isinstance(given, list | tuple) else [given]:
        if isinstance(item, str):
            item = {"noise": item}
        if not isinstance(item, dict):
            conditions.append(item)
            continue
        lists = {key: value for key, value in item.items() if key in _LISTABLE and isinstance(value, list)}
        if not all(lists.values()):
            raise ValueError("a list in a condition is empty.\nFill it in, or remove the condition.")
        for values in product(*lists.values()):
            chosen = dict(zip(lists, values, strict=True))
            conditions.append(item | chosen | _own_name(item, lists, chosen))
            if len(conditions) > MOST_CONDITIONS:
                raise ValueError(f"there are over {MOST_CONDITIONS} conditions.\nList fewer.")
    return conditions


def _own_name(item: dict[str, Any], lists: dict[str, list[Any]], chosen: dict[str, Any]) -> dict[str, str]:
    """Results do not show a source, nor a noise that has a name, so those of a list go into the name."""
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


Conditions = Annotated[
    tuple[Condition, ...], Field(min_length=1), BeforeValidator(_one_per_item), AfterValidator(_distinct)
]
