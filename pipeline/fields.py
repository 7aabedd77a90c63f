"""The kinds of value that the recipe's sections share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
)

from ..base.errors import did_you_mean
from .recipe_text import Text


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def located(value: Any) -> Any:
    """A path is relative to the file that names it."""
    if not isinstance(value, Text):
        return value
    return os.path.abspath(value.folder / os.path.expanduser(value))  # noqa: PTH100, PTH111


def shorthand(key: str) -> BeforeValidator:
    """A single value in place of a section stands for this key of it."""
    return BeforeValidator(lambda given: {key: given} if isinstance(given, str | int) else given)


def described(way_out: str) -> WrapValidator:
    """One message for a value that may take several forms, in place of one for each."""

    def validate(given: Any, handler: Callable[[Any], Any]) -> Any:
        try:
            return handler(given)
        except ValidationError:
            raise ValueError(f'"{str(given)[:80]}" is not valid.\n{way_out}') from None

    return WrapValidator(validate)


def _exists(path: Path) -> Path:
    if not path.exists():
        siblings = [sibling.name for sibling in path.parent.iterdir()] if path.parent.is_dir() else []
        raise ValueError(
            f"{path} does not exist.\n{did_you_mean(path.name, siblings[:1000])}"
            "A path is relative to its recipe, or on the command line to the working folder."
        )
    return path


def _is_file(path: Path) -> Path:
    if not path.is_file():
        raise ValueError(f"{path} is not a file.\nName one.")
    return path


Choice = BeforeValidator(lambda given: given.lower() if isinstance(given, str) else given)
Listed = BeforeValidator(lambda given: [given] if isinstance(given, str | dict) else given)
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
ExistingPath = Annotated[Path, BeforeValidator(located), AfterValidator(_exists)]
ExistingFile = Annotated[ExistingPath, AfterValidator(_is_file)]
