"""From a recipe's name or file, with its includes, overrides and sweep, to checked variants."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from ..base.errors import UsageError, did_you_mean
from ..base.settings import CORPUS_FOLDER, Written, awaits_corpus, located
from .schema import Recipe
from .text import load_file, load_setting, merged, nested
from .validation import origin_of, validated, written

MOST_VARIANTS = 1000
MOST_INCLUDES = 100
_SHORTHANDS = {"corpus": "path", "splits": "by", "adapt": "by"}


@dataclass(frozen=True)
class Variant:
    """A checked recipe with one value for each swept key.

    name: the recipe's name, followed by ;key=value for each swept key.
    """

    name: str
    recipe: Recipe


def built_in(package: str) -> dict[str, Path]:
    """List the built-in YAML files of `recipes`, `configs` or `configs.cluster`, by their names."""
    folder = Path(str(files(f"avfuse.{package}")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load_variants(name: str, settings: Sequence[str] = (), corpus: Path | None = None) -> list[Variant]:
    """Load a recipe from its file or built-in name, and give a checked variant for each point of its sweep.

    settings: the options `--set key=value`. corpus: the option `--corpus`. Both win over the recipe's keys.
    """
    path = Path(name) if Path(name).is_file() else built_in("recipes").get(name)
    if path is None:
        raise UsageError(
            f'"{name}" is neither a recipe file nor a built-in recipe.\n'
            f"{did_you_mean(name, built_in('recipes'))}`avfuse init` lists the built-in ones."
        )
    loaded: list[Path] = []
    own = _file(path, loaded)
    own.setdefault("name", Written.at(path.stem, str(path), path.parent))
    raw = _with_includes(own, loaded)
    overrides = [load_setting(setting) for setting in settings]
    if corpus:
        overrides.append({"corpus": {"path": Written.at(str(corpus), "--corpus", Path())}})
    for override in overrides:
        raw = merged(raw, _with_includes(override, loaded))

    variants = []
    for choice in _sweep(raw.pop("sweep", None), overrides):
        swept = raw
        for key, value in choice.items():
            swept = merged(swept, _with_includes(nested(key, value), []))
        recipe = validated(Recipe, _beside_corpus(swept), path)
        suffix = "".join(f";{key}={written(value)}" for key, value in choice.items())
        variants.append(Variant(recipe.name + suffix, recipe))
    return variants


def _beside_corpus(raw: dict[str, Any]) -> dict[str, Any]:
    """Put the corpus's folder in place of {corpus} in a recipe's paths, once the corpus is named."""
    named = raw["corpus"].get("path") if isinstance(raw.get("corpus"), dict) else None
    if not isinstance(named, Written) or not (corpus := Path(located(named))).exists():
        return raw
    folder = corpus if corpus.is_dir() else corpus.parent

    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(filled, value))
        if isinstance(value, Written) and awaits_corpus(Path(value)):
            return Written.at(value.replace(CORPUS_FOLDER, str(folder), 1), value.origin, value.folder)
        return value

    return filled(raw)


def _file(path: Path, loaded: list[Path]) -> dict[str, Any]:
    loaded.append(path)
    if len(loaded) > MOST_INCLUDES:
        raise UsageError(f"{path}: over {MOST_INCLUDES} files are included.\nSee if they include each other.")
    return load_file(path)


def _with_includes(own: dict[str, Any], loaded: list[Path]) -> dict[str, Any]:
    own = dict(own)
    for section, key in _SHORTHANDS.items():
        if isinstance(own.get(section), Written):
            own[section] = {key: own[section]}
    includes = own.pop("include", None) or []
    below: dict[str, Any] = {}
    for name in includes if isinstance(includes, list) else [includes]:
        if not isinstance(name, Written):
            raise UsageError(f"{origin_of(name, 'include')}: include takes names or paths.\nList them.")
        known = built_in("configs") | built_in("recipes")
        path = name.folder / name if (name.folder / name).is_file() else known.get(name)
        if path is None:
            raise UsageError(
                f'{name.origin}: include: "{name}" is neither a file nor a built-in piece.\n'
                f"{did_you_mean(name, known)}The built-in ones are {', '.join(known)}."
            )
        below = merged(below, _with_includes(_file(path, loaded), loaded))
    return merged(below, own)


def _sweep(sweep: Any, overrides: list[dict[str, Any]]) -> Iterator[dict[Written, Any]]:
    if sweep is not None and not isinstance(sweep, dict):
        raise UsageError(
            f"{origin_of(sweep, 'sweep')}: sweep takes keys.\nWrite it as model.mixtures: [1, 4]."
        )
    lists = dict(_leaves(sweep or {}))
    for key, values in lists.items():
        if not isinstance(values, list) or not values or len(set(map(written, values))) < len(values):
            raise UsageError(f"{key.origin}: sweep.{key} needs a list of different values.\nGive one.")
    # What the command line sets is not swept.
    fixed = {key for override in overrides for key, _ in _leaves(override)}
    lists = {key: values for key, values in lists.items() if key not in fixed}
    if prod(map(len, lists.values())) > MOST_VARIANTS:
        raise UsageError(f"{next(iter(lists)).origin}: the sweep has over {MOST_VARIANTS} variants.\nCut it.")
    for values in product(*lists.values()):
        yield {key: None if value == "null" else value for key, value in zip(lists, values, strict=True)}


def _leaves(mapping: dict[Any, Any], prefix: str = "") -> Iterator[tuple[Written, Any]]:
    for key, value in mapping.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield Written.at(prefix + key, origin_of(key, ""), Path()), value
