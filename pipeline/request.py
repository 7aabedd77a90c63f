"""What a command line asks for: which variants, and into which folder."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import UsageError
from ..base.files import file_name
from ..recipe.text import LARGEST_RECIPE, name_in
from ..recipe.variants import Variant, load_variants
from .out.provenance import earlier_recipes


@dataclass(frozen=True)
class Request:
    """The variants that a command is to run, their OUT, and notes for the user on what was assumed."""

    variants: list[Variant]
    out: Path
    notes: list[str]


def read_request(
    recipes: Sequence[str], settings: Sequence[str], corpus: Path | None, out: Path | None
) -> Request:
    """Load the recipes with the settings of --set, and choose OUT and the corpus where they are not given."""
    loaded = [(source, load_variants(source, settings, corpus)) for source in recipes]
    variants = [variant for _, own in loaded for variant in own]
    names = [variant.name for variant in variants]
    for name in names:
        if names.count(name) > 1:
            raise UsageError(f'two recipes are named "{name}".\nGive one of them another name.')
    out = out or _usual_out(variant.recipe.name for variant in variants)
    if out.exists() and not out.is_dir():
        raise UsageError(f"--out {out}: this is a file.\nName a folder.")
    notes: list[str] = []
    variants = [
        variant for source, own in loaded for variant in _with_corpus(source, own, settings, out, notes)
    ]
    return Request(variants, out, list(dict.fromkeys(notes)))


def intended_out(recipes: Sequence[str], settings: Sequence[str]) -> Path:
    """Work out the default OUT of some recipes, even if they cannot be read."""
    renamed = [setting.replace("=", ": ", 1) for setting in settings]
    return _usual_out(_name_in(renamed) or _name_in(_lines(Path(r))) or Path(r).stem for r in recipes)


def _usual_out(names: Iterable[str]) -> Path:
    return Path("out") / "+".join(dict.fromkeys(map(file_name, names)))


def _lines(recipe: Path) -> list[str]:
    """The whole text, and its lines one by one in case the whole is not YAML."""
    if not recipe.is_file() or recipe.stat().st_size > LARGEST_RECIPE:
        return []
    text = recipe.read_text(encoding="utf-8-sig", errors="replace")
    return [*(line for line in text.splitlines() if line.startswith("name")), text]


def _name_in(texts: Sequence[str]) -> str | None:
    return next(filter(None, (name_in(text) for text in reversed(texts) if "name" in text)), None)


def _with_corpus(
    source: str, variants: list[Variant], settings: Sequence[str], out: Path, notes: list[str]
) -> list[Variant]:
    """Give a recipe's variants the corpus of the last run, so that in a shell it need be named only once."""
    for variant in variants:
        if variant.recipe.corpus.format == "demo" and variant.recipe.corpus.path:
            raise UsageError(
                f"{variant.name}: it makes its own corpus.\nFor recordings in that layout, run cuave."
            )
    lacking = [
        v.recipe.name for v in variants if v.recipe.corpus.format != "demo" and not v.recipe.corpus.path
    ]
    if not lacking:
        return variants
    for earlier in earlier_recipes(out) if len(lacking) == len(variants) else ():
        path = earlier.get("corpus", {}).get("path")
        if path and str(earlier["name"]).partition(";")[0] == lacking[0] and Path(path).exists():
            notes.append(f"The corpus is {path}, as in the last run into {out}.")
            return load_variants(source, settings, Path(path))
    raise UsageError(f"{lacking[0]}: corpus.path is not given.\nGive it with --corpus PATH.")
