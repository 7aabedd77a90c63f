"""What a run was made with: the resolved recipe, the packages' versions and the seeds."""

import json
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from ...base.files import read_text
from ...base.parts import FRONT_ENDS
from ...base.tables import format_table
from ..engine.code_key import libraries_of_package
from ..engine.tasks import digest
from ..plans.experiment import Experiment
from ..plans.plan import Plan
from .names import RECIPE_FILE, UTTERANCES_FILE


def versions() -> dict[str, str]:
    """Give the versions of Python, of avfuse, and of the libraries that results depend on."""
    libraries = libraries_of_package("avfuse.pipeline.steps") | libraries_of_package(FRONT_ENDS.built_in)
    return {
        "python": platform.python_version(),
        "avfuse": version("avfuse"),
        **dict(sorted(libraries.items())),
    }


def resolved(experiment: Experiment) -> dict[str, Any]:
    """Give an experiment's recipe with every key spelled out, so that it gives the same results again."""
    recipe = experiment.recipe.model_dump(mode="json")
    if experiment.front_end.sound:
        recipe["audio"]["rate"] = experiment.front_end.sound.rate
    first = {key: recipe[key] for key in ("name", "description", "seed", "corpus")}
    return first | recipe


def portable(experiment: Experiment) -> dict[str, Any]:
    """Give the resolved recipe without any folder's name, so that it is the same wherever its files are."""
    recipe = resolved(experiment)
    del recipe["corpus"]["path"]
    return _without_folders(recipe)


def _without_folders(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_folders, value))
    return Path(value).name if _is_path(value) else value


def _is_path(value: Any) -> bool:
    """A recipe's paths are made absolute when it is read."""
    return isinstance(value, str) and Path(value).is_absolute() and "\0" not in value


def paths_in(value: Any) -> set[Path]:
    """Collect the files and folders that a recipe names, with links resolved. value: the recipe as JSON."""
    if isinstance(value, dict | list):
        return set().union(*map(paths_in, value.values() if isinstance(value, dict) else value))
    return {Path(value).resolve()} if _is_path(value) else set()


def plan_key(plan: Plan) -> str:
    """Compute a digest of all that a variant's results depend on. It is the same for every stage and
    --split.
    """
    goals = [task for split in plan.uncut_splits for task in split.goals("score")]
    return digest([portable(plan.experiment), utterance_rows(plan.experiment), plan.media, goals])


def utterance_rows(experiment: Experiment) -> list[tuple[str, ...]]:
    """Give an experiment's rows of utterances.csv: variant, id, speaker, testing split and text."""
    tested = {utterance.id: split.name for split in experiment.splits for utterance in split.test}
    return [
        (experiment.name, u.id, u.speaker, tested.get(u.id, ""), " ".join(u.text))
        for u in experiment.corpus.utterances
    ]


def provenance(experiments: Sequence[Experiment]) -> dict[str, str]:
    """Give the texts of resolved-recipe.yaml, versions.json and utterances.csv, by those names."""
    recipes = [resolved(experiment) | {"name": experiment.name} for experiment in experiments]
    seeds = {experiment.name: experiment.recipe.seed for experiment in experiments}
    rows = [row for experiment in experiments for row in utterance_rows(experiment)]
    made_with = json.dumps({"packages": versions(), "seeds": seeds}, indent=1, ensure_ascii=False)
    return {
        RECIPE_FILE: yaml.safe_dump_all(recipes, sort_keys=False, allow_unicode=True),
        "versions.json": made_with + "\n",
        UTTERANCES_FILE: format_table([("variant", "id", "speaker", "tested_in", "text"), *rows]),
    }


def earlier_recipes(out: Path) -> list[dict[str, Any]]:
    """Read the resolved recipes of the last run into OUT, one for each variant. Without a run there are
    none.
    """
    try:
        recipes = list(yaml.safe_load_all(read_text(out / RECIPE_FILE)))
    except (OSError, yaml.YAMLError):
        return []
    return [recipe for recipe in recipes if isinstance(recipe, dict) and "name" in recipe]
