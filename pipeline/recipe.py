"""From a recipe's name or file, with its includes, overrides and sweep, to checked variants."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from ..base.errors import UsageError, did_you_mean, raise_faults
from ..base.files import file_name
from ..hmm.fusion import METHODS
from ..scoring.results import ORACLE
from .recipe_text import Text, load_file, load_setting, merged, nested
from .schema import Recipe
from .tasks import digest

MOST_VARIANTS = 1000
MOST_INCLUDES = 100
_SHORTHANDS = {"corpus": "path", "splits": "by"}


@dataclass(frozen=True)
class Variant:
    """name: the recipe's, plus ;key=value for each swept key."""

    name: str
    recipe: Recipe


def variant_folder(name: str) -> str:
    readable = ",".join("=".join(map(file_name, part.split("="))) for part in name.split(";"))
    # Names that differ only beyond what a file system takes must not share a folder.
    return readable if len(readable) <= 200 else f"{readable[:200]}-{digest(name)}"


def built_in(package: str) -> dict[str, Path]:
    """The YAML files of `recipes` or `configs`, by name."""
    folder = Path(str(files(f"avfuse.{package}")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load_variants(name: str, settings: Sequence[str] = (), corpus: Path | None = None) -> list[Variant]:
    path = Path(name) if Path(name).is_file() else built_in("recipes").get(name)
    if path is None:
        raise UsageError(
            f'"{name}" is neither a recipe file nor a built-in recipe.\n'
            f"{did_you_mean(name, built_in('recipes'))}`avfuse init` lists the built-in ones."
        )
    loaded: list[Path] = []
    own = _file(path, loaded)
    own.setdefault("name", Text.at(path.stem, str(path), path.parent))
    raw = _with_includes(own, loaded)
    overrides = [load_setting(setting) for setting in settings]
    if corpus:
        overrides.append({"corpus": {"path": Text.at(str(corpus), "--corpus", Path())}})
    for override in overrides:
        raw = merged(raw, _with_includes(override, loaded))

    variants = []
    for choice in _sweep(raw.pop("sweep", None), overrides):
        swept = raw
        for key, value in choice.items():
            swept = merged(swept, _with_includes(nested(key, value), []))
        recipe = _checked(swept, path)
        suffix = "".join(f";{key}={_written(value)}" for key, value in choice.items())
        variants.append(Variant(recipe.name + suffix, recipe))
    return variants


def _file(path: Path, loaded: list[Path]) -> dict[str, Any]:
    loaded.append(path)
    if len(loaded) > MOST_INCLUDES:
        raise UsageError(f"{path}: over {MOST_INCLUDES} files are included.\nSee if they include each other.")
    return load_file(path)


def _with_includes(own: dict[str, Any], loaded: list[Path]) -> dict[str, Any]:
    own = dict(own)
    for section, key in _SHORTHANDS.items():
        if isinstance(own.get(section), Text):
            own[section] = {key: own[section]}
    includes = own.pop("include", None) or []
    below: dict[str, Any] = {}
    for name in includes if isinstance(includes, list) else [includes]:
        if not isinstance(name, Text):
            raise UsageError(f"{_origin(name, 'include')}: include takes names or paths.\nList them.")
        known = built_in("configs") | built_in("recipes")
        path = name.folder / name if (name.folder / name).is_file() else known.get(name)
        if path is None:
            raise UsageError(
                f'{name.origin}: include: "{name}" is neither a file nor a built-in piece.\n'
                f"{did_you_mean(name, known)}The built-in ones are {', '.join(known)}."
            )
        below = merged(below, _with_includes(_file(path, loaded), loaded))
    return merged(below, own)


def _sweep(sweep: Any, overrides: list[dict[str, Any]]) -> Iterator[dict[Text, Any]]:
    if sweep is not None and not isinstance(sweep, dict):
        raise UsageError(f"{_origin(sweep, 'sweep')}: sweep takes keys.\nWrite it as model.mixtures: [1, 4].")
    lists = dict(_leaves(sweep or {}))
    for key, values in lists.items():
        if not isinstance(values, list) or not values or len(set(map(_written, values))) < len(values):
            raise UsageError(f"{key.origin}: sweep.{key} needs a list of different values.\nGive one.")
    # What the command line sets is not swept.
    fixed = {key for override in overrides for key, _ in _leaves(override)}
    lists = {key: values for key, values in lists.items() if key not in fixed}
    if prod(map(len, lists.values())) > MOST_VARIANTS:
        raise UsageError(f"{next(iter(lists)).origin}: the sweep has over {MOST_VARIANTS} variants.\nCut it.")
    for values in product(*lists.values()):
        yield {key: None if value == "null" else value for key, value in zip(lists, values, strict=True)}


def _leaves(mapping: dict[Any, Any], prefix: str = "") -> Iterator[tuple[Text, Any]]:
    for key, value in mapping.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield Text.at(prefix + key, _origin(key, ""), Path()), value


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + " ".join(f"{key}:{_written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + " ".join(map(_written, value)) + "]"
    return "null" if value is None else str(value)


def _checked(raw: dict[str, Any], path: Path) -> Recipe:
    try:
        recipe = Recipe.model_validate(raw)
    except ValidationError as invalid:
        errors = invalid.errors()
        # A list whose only item is wrong is also reported as too short.
        errors = [error for error in errors if error["type"] != "too_short"] or errors
        raise_faults(list(dict.fromkeys(_explained(error, raw, path) for error in errors)), UsageError)
        raise
    faults = []
    known = ["audio", "video", *recipe.streams, *METHODS, ORACLE]
    for name in recipe.streams:
        if known.count(name) > 1:
            faults.append(
                f'{_origin(raw["streams"], path)}: streams: "{name}" is taken.\nChoose another name.'
            )
    for method in recipe.methods:
        if method not in known:
            faults.append(
                f'{_origin(raw["methods"], path)}: methods: "{method}" is not a method.\n'
                f"{did_you_mean(method, known)}The methods are {', '.join(known)}."
            )
    raise_faults(faults, UsageError)
    return recipe


def _explained(error: Any, raw: dict[str, Any], path: Path) -> str:
    location, given = error["loc"], error["input"]
    keys = [step for step in location if isinstance(step, str) and step != "[key]"]
    origin, value = str(path), raw
    for step in keys:
        if isinstance(value, dict) and step in value:
            origin, value = _origin(next(key for key in value if key == step), origin), value[step]
    if isinstance(given, Text) or "conditions" in keys:
        origin = _origin(given, origin)
    where = f"{origin}: {'.'.join(keys)}"
    if error["type"] == "extra_forbidden":
        known = _keys_of(Recipe, keys[:-1])
        way_out = f"{did_you_mean(keys[-1], known)}The keys are {', '.join(known)}."
        return f"{where}: this key is not known.\n{way_out}"
    if error["type"] == "value_error":
        return f"{where}: {error['ctx']['error']}"
    if error["type"] == "missing":
        return f"{where}: a value is missing.\nAdd it."
    if error["type"] == "literal_error":
        known = re.findall(r"'(.*?)'", error["ctx"]["expected"])
        way_out = f"{did_you_mean(str(given), known)}The choices are {', '.join(known)}."
    elif error["type"] in ("model_type", "dict_type"):
        way_out = "It should be a section of `key: value` lines."
    else:
        way_out = error["msg"].replace("Input", "It").replace("tuple", "list").partition(", ")[0] + "."
    return f'{where}: "{_written(given)[:80]}" is not valid.\n{way_out}'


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


def _origin(value: Any, otherwise: object) -> str:
    """Where the first piece of text in a value was written."""
    if isinstance(value, Text):
        return value.origin
    parts = [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else []
    return next(filter(None, (_origin(part, "") for part in parts)), str(otherwise))
