"""Checking YAML against a schema, with each fault put in users' words at its file and line."""

import re
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from ..base.errors import UsageError, did_you_mean, raise_faults
from ..base.settings import Written, unknown_key
from .schema import Recipe

Checked = TypeVar("Checked", bound=BaseModel)
MOST_FAULTS_EXPLAINED = 1000


def validated(schema: type[Checked], raw: dict[str, Any], path: Path) -> Checked:
    """Check what a file says against a schema, and give the checked settings.

    All faults are raised together as a UsageError, each with its file, line and key.
    """
    try:
        return schema.model_validate(raw)
    except ValidationError as invalid:
        errors = invalid.errors()[:MOST_FAULTS_EXPLAINED]
        # A list whose only item is wrong is also reported as too short.
        errors = [error for error in errors if error["type"] != "too_short"] or errors
        raise_faults(
            list(dict.fromkeys(_explained(error, schema, raw, path) for error in errors)), UsageError
        )
        raise


def written(value: Any) -> str:
    """Show a YAML value on one line and without commas, for messages and for the names of variants."""
    if isinstance(value, dict):
        return "{" + " ".join(f"{key}:{written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + " ".join(map(written, value)) + "]"
    return "null" if value is None else str(value)


def _explained(error: Any, schema: type[BaseModel], raw: dict[str, Any], path: Path) -> str:
    location, given = error["loc"], error["input"]
    keys = [step for step in location if isinstance(step, str) and step != "[key]"]
    origin, value = str(path), raw
    for step in keys:
        if isinstance(value, dict) and step in value:
            origin, value = origin_of(next(key for key in value if key == step), origin), value[step]
    if isinstance(given, Written) or "conditions" in keys:
        origin = origin_of(given, origin)
    where = f"{origin}: {'.'.join(keys)}" if keys else origin
    if error["type"] == "extra_forbidden":
        return f"{where}: {unknown_key(keys[-1], _keys_of(schema, keys[:-1]))}"
    if error["type"] == "value_error":
        return f"{where}: {error['ctx']['error']}"
    if error["type"] == "missing":
        return f"{where}: a value is missing.\nAdd it."
    if error["type"] == "literal_error":
        known = re.findall(r"'(.*?)'", error["ctx"]["expected"])
        way_out = f"{did_you_mean(str(given), known)}The choices are {', '.join(known)}."
    elif error["type"] == "string_pattern_mismatch":
        way_out = f"It should match {error['ctx']['pattern']}."
    elif error["type"] in ("model_type", "dict_type"):
        way_out = "It should be a section of `key: value` lines."
    else:
        way_out = error["msg"].replace("Input", "It").replace("tuple", "list").partition(", ")[0] + "."
    return f'{where}: "{written(given)[:80]}" is not valid.\n{way_out}'


def _keys_of(annotation: Any, keys: list[str]) -> list[str]:
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        if keys:
            return (
                _keys_of(fields[keys[0]].annotation, keys[1:])
                if keys[0] in fields
                else _keys_of(annotation, keys[1:])
            )
        return [*fields, *(["include", "sweep"] if annotation is Recipe else [])]
    return [key for part in get_args(annotation) for key in _keys_of(part, keys)]


def origin_of(value: Any, otherwise: object) -> str:
    """Tell the file and line, or the option, where the first piece of text in a value was written."""
    if isinstance(value, Written):
        return value.origin
    parts = [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else []
    return next(filter(None, (origin_of(part, "") for part in parts)), str(otherwise))
