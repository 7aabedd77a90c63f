"""What must be said wherever an experiment's figures show."""

from collections.abc import Mapping
from pathlib import Path

from ...base.words import SILENCE
from ...frontend.settings import Streams
from ...fusion.methods.joint import JOINT
from ...recipe.schema import Recipe
from ...scoring.results import PHONES_MARK
from .trained_model import TrainedModel

SYNTHETIC_MARK = "Synthetic demo corpus"


def caveats(
    recipe: Recipe, front_end: Streams, synthetic: bool, trained: TrainedModel | None
) -> dict[str, str]:
    """List what an experiment's figures rest on: a short mark for tables and plots, with a whole sentence.

    synthetic: the corpus is the demo's. trained: the model that the recipe tests, if it trains none.
    """
    found = {}
    if synthetic:
        found[SYNTHETIC_MARK] = "The demo corpus is synthetic: these figures say nothing about real speech."
    elif trained and trained.manifest.synthetic:
        found[SYNTHETIC_MARK] = "The model was trained on the synthetic demo corpus, not on real speech."
    if trained and trained.is_adapted:
        found["Adapted to one speaker beforehand"] = (
            "The model is adapted to one speaker by `avfuse adapt`. If that had any of the tested "
            "recordings, these figures are too high."
        )
    if recipe.adapt.by == "speaker":
        found["Adapted to each test speaker, without labels"] = (
            "The models are adapted to each speaker, from all their test utterances, without labels."
        )
        if recipe.adapt.teacher == "all" and len(front_end.all_streams()) > 1:
            found["Each stream taught by all"] = (
                "A single stream's figure has the others' help: it adapts to the words that all found."
            )
    if JOINT in recipe.methods:
        changes = ["with competing talkers, in babble and in coloured noise"] * bool(front_end.sound)
        changes += ["on changed and damaged pictures"] * bool(front_end.lips)
        found[f"The method {JOINT} is trained in noise"] = (
            f"The network of {JOINT} was trained {', and '.join(changes) or 'on features with added noise'}. "
            "The Gaussians had only the recipe's training conditions and copies."
        )
    for name, stream in front_end.all_streams().items():
        if stream.front_end == "pretrained":
            model = stream.choice.settings["model"]
            found[f"Pretrained {name}"] = (
                f"The {name} goes through {model.name if isinstance(model, Path) else model}, so its "
                "figures rest on outside training data."
            )
    return found


def scoring_caveats(recipe: Recipe, counts_phones: bool, classes: Mapping[str, str]) -> dict[str, str]:
    """Say, as `caveats` does, where the figures do not count plain words. classes: by word or phone."""
    found = {PHONES_MARK: "These figures count phones, not words."} if counts_phones else {}
    if recipe.scoring.map:
        count = len({*classes.values()} - {SILENCE})
        size = f"{count} class{'es' * (count != 1)}"
        found[
            f"Folded into {size}" if recipe.scoring.others == "refuse" else "Partly folded into classes"
        ] = (
            f"Before they are scored, {len(classes)} {'phone' if counts_phones else 'word'}s are folded "
            f"into {size} by {recipe.scoring.map.name}."
        )
    return found
