"""The kinds of value that settings share."""

import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
    model_validator,
)

from .errors import did_you_mean
from .parts import Choice, Part, Registry

# At the start of a recipe's path, this stands for the corpus's folder.
CORPUS_FOLDER = "{corpus}"


class Written(str):
    """A setting's text that remembers where the user wrote it.

    origin: a file and line, or a --set option. folder: what a path in the text is relative to.
    """

    origin: str
    folder: Path

    @classmethod
    def at(cls, value: str, origin: str, folder: Path) -> "Written":
        """Attach to a text its origin, and the folder that its paths are relative to."""
        text = cls(value)
        text.origin, text.folder = origin, folder
        return text


class Section(BaseModel):
    """A group of checked settings. It cannot be changed, and refuses unknown keys, NaN and infinity."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Narrow = TypeVar("Narrow", bound=Section)


def narrowed(section: Section, kind: type[Narrow]) -> Narrow:
    """Give the part of a section that `kind`, one of its base classes, declares."""
    return kind.model_construct(**{key: getattr(section, key) for key in kind.model_fields})


def located(value: Any) -> Any:
    """Make a `Written` path absolute, counting from the file that names it. Other values pass unchanged."""
    if not isinstance(value, Written) or awaits_corpus(Path(value)):
        return value
    return os.path.abspath(value.folder / os.path.expanduser(value))  # noqa: PTH100, PTH111


def awaits_corpus(path: Path) -> bool:
    """Tell whether a path is in the folder of a corpus that is not named yet, and cannot be checked."""
    return path.parts[:1] == (CORPUS_FOLDER,)


def shorthand(key: str) -> BeforeValidator:
    """Make a validator by which a single value, in place of a whole section, sets this key of the section."""
    return BeforeValidator(lambda given: {key: given} if isinstance(given, str | int) else given)


def described(way_out: str) -> WrapValidator:
    """Make a validator that gives a value of several possible forms one error, not one for each form."""

    def validate(given: Any, handler: Callable[[Any], Any]) -> Any:
        try:
            return handler(given)
        except ValidationError:
            raise ValueError(f'"{str(given)[:80]}" is not valid.\n{way_out}') from None

    return WrapValidator(validate)


def _exists(path: Path) -> Path:
    if not (path.exists() or awaits_corpus(path)):
        siblings = [sibling.name for sibling in path.parent.iterdir()] if path.parent.is_dir() else []
        raise ValueError(
            f"{path} does not exist.\n{did_you_mean(path.name, siblings)}"
            "A path is relative to its recipe, or on the command line to the working folder."
        )
    return path


def _is_file(path: Path) -> Path:
    if not (path.is_file() or awaits_corpus(path)):
        raise ValueError(f"{path} is not a file.\nName one.")
    return path


AnyCase = BeforeValidator(lambda given: given.lower() if isinstance(given, str) else given)
Listed = BeforeValidator(lambda given: [given] if isinstance(given, str | dict) else given)
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
ExistingPath = Annotated[Path, BeforeValidator(located), AfterValidator(_exists)]
ExistingFile = Annotated[ExistingPath, AfterValidator(_is_file)]


def checked_type(hint: Any, default: Any) -> Any:
    """Choose the type by which a part's setting is checked, from its annotation and its default.

    A setting without an annotation takes its default's type, and a path must exist.
    """
    if hint is None:
        return type(default) if isinstance(default, bool | int | float | str) else Any
    return {Path: ExistingPath, Path | None: ExistingPath | None}.get(hint, hint)


class PartSection(Section):
    """A section that names parts. Its further keys are their settings, written out in full once checked."""

    model_config = ConfigDict(extra="allow")

    @classmethod
    def parts_named(cls, given: Mapping[str, Any]) -> list[Part]:
        """Look up the parts that a section's keys and values name. Each subclass says how."""
        raise NotImplementedError

    @classmethod
    def is_ignored(cls, key: str, given: Mapping[str, Any]) -> bool:
        """Tell whether a key that neither the section nor its parts know may be dropped without an error."""
        return False

    @model_validator(mode="before")
    @classmethod
    def _with_the_parts_settings(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        parts = cls.parts_named(given)
        known = [*cls.model_fields, *(key for part in parts for key in part.settings.model_fields)]
        for key, value in given.items():
            if key not in known and value is not None and not cls.is_ignored(key, given):
                raise fault_at(key, unknown_key(key, known))
        checked = {key: value for key, value in given.items() if key in cls.model_fields}
        for part in parts:
            own = part.settings.model_fields.keys()
            for key in own & cls.model_fields.keys():
                raise ValueError(f'{part} has a setting "{key}", as this section does.\nRename it there.')
            checked |= part.choose({key: given[key] for key in own if key in given}).settings
        return checked

    @property
    def named_parts(self) -> list[Part]:
        """The parts that this section names."""
        return self.parts_named(vars(self))

    def choice_of(self, part: Part) -> Choice:
        """Give one of the section's parts, with the values that its settings have here."""
        return Choice(
            part.registry.kind, part.name, {k: getattr(self, k) for k in part.settings.model_fields}
        )


def part_named(registry: Registry, key: str, name: Any) -> Part:
    """Look up a part in a section's validator, so that a wrong name is reported at its own key."""
    if part := registry.get(str(name).lower()):
        return part
    raise fault_at(key, registry.missing(str(name)))


def unknown_key(key: str, known: Collection[str]) -> str:
    """Word the error for a key that is not known, with the nearest known key and a list of them all."""
    return f"this key is not known.\n{did_you_mean(key, known)}The keys are {', '.join(known) or 'none'}."


def fault_at(key: str, message: str) -> ValidationError:
    """Make a validation error that pydantic reports at one key of a section, and not at the whole section."""
    fault: Any = {"type": "value_error", "loc": (key,), "input": key, "ctx": {"error": ValueError(message)}}
    return ValidationError.from_exception_data("settings", [fault])
