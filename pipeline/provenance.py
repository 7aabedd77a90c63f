"""What a run was made with: the resolved recipe, the packages' versions and the seeds."""

import json
import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from ..base.files import read_text
from ..base.tables import format_table
from .experiment import Experiment
from .outputs import Outputs
from .plan import Plan
from .tasks import LIBRARIES, library_version

RECIPE_FILE = "resolved-recipe.yaml"


def versions() -> dict[str, str]:
    packages = {name: library_version(name) for name in ("avfuse", *LIBRARIES.values())}
    return {"python": platform.python_version(), **packages}


def resolved(experiment: Experiment) -> dict[str, Any]:
    """Every key spelled out, as a recipe that gives the same results."""
    recipe = experiment.recipe.model_dump(mode="json")
    if experiment.front_end.sound:
        recipe["audio"]["rate"] = experiment.front_end.sound.rate
    first = {key: recipe[key] for key in ("name", "description", "seed", "corpus")}
    return first | recipe


def write_provenance(outputs: Outputs, plans: Sequence[Plan]) -> None:
    experiments = [plan.experiment for plan in plans]
    recipes = [resolved(experiment) | {"name": experiment.name} for experiment in experiments]
    seeds = {experiment.name: experiment.recipe.seed for experiment in experiments}
    rows: list[Sequence[str]] = [("variant", "id", "speaker", "tested_in", "text")]
    for experiment in experiments:
        tested = {utterance.id: split.name for split in experiment.splits for utterance in split.test}
        rows += [
            (experiment.name, u.id, u.speaker, tested.get(u.id, ""), " ".join(u.text))
            for u in experiment.corpus.utterances
        ]
    outputs.publish_texts(
        {
            RECIPE_FILE: yaml.safe_dump_all(recipes, sort_keys=False, allow_unicode=True),
            "versions.json": json.dumps(
                {"packages": versions(), "seeds": seeds}, indent=1, ensure_ascii=False
            )
            + "\n",
            "utterances.csv": format_table(rows),
        }
    )


def earlier_recipes(out: Path) -> list[dict[str, Any]]:
    """The resolved recipes of the last run into OUT, one for each variant."""
    try:
        recipes = list(yaml.safe_load_all(read_text(out / RECIPE_FILE)))
    except (OSError, yaml.YAMLError):
        return []
    return [recipe for recipe in recipes if isinstance(recipe, dict) and "name" in recipe]
