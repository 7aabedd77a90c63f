"""Reading the recipe and the utterance list that a run has left in OUT, and choosing among their names."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..base.conditions import CLEAN, Label
from ..base.errors import AvfuseError, UsageError, did_you_mean
from ..base.files import file_name
from ..base.tables import read_table
from ..recipe.schema import Recipe
from ..recipe.variants import Variant
from ..scoring.results import as_typed
from .out.names import RECIPE_FILE, UTTERANCES_FILE
from .out.provenance import earlier_recipes

MOST_NAMES_LISTED = 40


def chosen(option: str, name: str | None, known: list[str]) -> str:
    """Check the name that an option gives against the known ones. Where only one is known, it may be left
    out.
    """
    if name is None and len(known) == 1:
        return known[0]
    if name not in known:
        cause = f"{option} is missing" if name is None else f'{option}: there is no "{name}"'
        listed = ", ".join(known[:MOST_NAMES_LISTED]) + " and more" * (len(known) > MOST_NAMES_LISTED)
        raise UsageError(f"{cause}.\n{did_you_mean(name or '', known)}Name one of: {listed}.")
    return name


def folder_of(condition: Label) -> str:
    """Name the folder of a condition's hypotheses, where only its label in a table is known."""
    noise, snr, video = condition
    return file_name("_".join([noise, *([snr] if snr else []), *([video] if video != CLEAN else [])]))


def chosen_condition(name: str, labels: Sequence[Label], folders: Sequence[str]) -> int:
    """Find the position of a condition that is named as tables show it, or as its folder of hypotheses."""
    for at, (label, folder) in enumerate(zip(labels, folders, strict=True)):
        if name.replace("−", "-").strip().casefold() in (str(label).casefold(), folder.casefold()):
            return at
    return folders.index(chosen("--condition", name, list(folders)))


def stored_recipe(out: Path, name: str | None, option: str = "--variant") -> dict[str, Any]:
    """Read one variant's resolved recipe from OUT. option: the one that gave its name, for messages."""
    recipes = {str(recipe["name"]): recipe for recipe in earlier_recipes(out)}
    if not recipes:
        raise UsageError(f"{out}: it holds no readable {RECIPE_FILE}.\nGive the --out folder of a run.")
    fitting = variants_named(name, list(recipes))
    if len(fitting) == 1:
        return recipes[fitting[0]]
    cause = (
        f'{option} "{name}" fits {len(fitting) or "none"} of the variants' if name else f"{option} is missing"
    )
    listed = "".join(f"\n  {shlex.quote(each)}" for each in (fitting or list(recipes))[:MOST_NAMES_LISTED])
    raise UsageError(f"{cause}.\nName one of these, or enough of its parts, as KEY=VALUE,KEY=VALUE:{listed}")


def variants_named(name: str | None, known: list[str]) -> list[str]:
    """List the variants that a name fits: the one of that name, or else all that have its KEY=VALUE parts."""
    if name in known:
        return [name]
    parts = {part.strip() for part in re.split("[;,]", name)} if name else set()
    return [each for each in known if parts <= {*each.split(";")}]


def stored_variant(out: Path, name: str | None, corpus: Path | None = None) -> Variant:
    """Read one variant from OUT, checked and ready to plan. corpus: where that is now, if it has moved."""
    recipe = stored_recipe(out, name)
    if corpus:
        recipe["corpus"] = recipe.get("corpus", {}) | {"path": str(corpus.absolute())}
    try:
        return Variant(str(recipe["name"]), Recipe.model_validate(recipe))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        key = ".".join(map(str, error["loc"]))
        cause = error["msg"].removeprefix("Value error, ").partition("\n")[0].rstrip(".")
        way_out = "Put back what has moved, give a missing --plugin, or run the recipe again."
        if key == "corpus.path":
            way_out = "Put it back, or give its new place to `avfuse inspect` or `avfuse run` as --corpus."
        raise AvfuseError(f"{out / RECIPE_FILE}: {key}: {cause}.\n{way_out}") from None


def stored_utterances(out: Path, variant: str) -> dict[str, dict[str, str]]:
    """Read one variant's rows of utterances.csv: the cells speaker, tested_in and text, by id."""
    if not (out / UTTERANCES_FILE).is_file():
        raise AvfuseError(f"{out}: it holds no {UTTERANCES_FILE}.\nRun its recipe again with `avfuse run`.")
    columns = ("variant", "id", "speaker", "tested_in", "text")
    _, rows = read_table(out / UTTERANCES_FILE, set(columns).issubset, ", ".join(columns))
    cells = ({name: as_typed(row.cells.get(name, "")) for name in columns} for row in rows)
    return {row["id"]: row for row in cells if row["variant"] == variant}
