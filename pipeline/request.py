"""What a command line asks for: which variants, and into which folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..base.errors import UsageError
from ..base.files import file_name
from .provenance import earlier_recipes
from .recipe import Variant, load_variants


@dataclass(frozen=True)
class Request:
    variants: list[Variant]
    out: Path
    notes: list[str]


def read_request(
    recipes: Sequence[str], settings: Sequence[str], corpus: Path | None, out: Path | None
) -> Request:
    variants = [variant for name in recipes for variant in load_variants(name, settings, corpus)]
    names = [variant.name for variant in variants]
    for name in names:
        if names.count(name) > 1:
            raise UsageError(f'two recipes are named "{name}".\nGive one of them another name.')
    out = out or Path("out") / "+".join(dict.fromkeys(file_name(variant.recipe.name) for variant in variants))
    if out.exists() and not out.is_dir():
        raise UsageError(f"--out {out}: this is a file.\nName a folder.")
    notes: list[str] = []
    return Request(
        [_with_corpus(variant, out, notes) for variant in variants], out, list(dict.fromkeys(notes))
    )


def _with_corpus(variant: Variant, out: Path, notes: list[str]) -> Variant:
    """Stage after stage in a shell, the corpus need be named only once."""
    corpus = variant.recipe.corpus
    if corpus.format == "demo" and corpus.path:
        raise UsageError(
            f"{variant.name}: it makes its own corpus.\nFor recordings in that layout, run cuave."
        )
    if corpus.format == "demo" or corpus.path:
        return variant
    for earlier in earlier_recipes(out):
        path = earlier.get("corpus", {}).get("path")
        if path and str(earlier["name"]).partition(";")[0] == variant.recipe.name and Path(path).exists():
            notes.append(f"The corpus is {path}, as in the last run into {out}.")
            recipe = variant.recipe.model_copy(
                update={"corpus": corpus.model_copy(update={"path": Path(path)})}
            )
            return replace(variant, recipe=recipe)
    raise UsageError(f"{variant.recipe.name}: corpus.path is not given.\nGive it with --corpus PATH.")
