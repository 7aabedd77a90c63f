"""The parts of the report that are made from counts."""

from pathlib import Path
from typing import Any

import numpy as np

from ...base.files import read_json
from ...hmm.entropy_weights import MAPPINGS
from ...htk.formats.models import read_mmf
from ...report.accuracy import add_accuracies, add_by_speaker, add_by_split, add_comparisons, bootstrap_of
from ...report.confusions import add_confusions
from ...report.networks import add_networks
from ...report.noise_curves import add_noise_curves
from ...report.part import Part
from ...report.training_curves import add_training_curves
from ...report.variants import add_variants
from ...report.weights import add_mappings, add_static_weights
from ..model_folder import MODELS_FILE, Manifest
from .results import load_outcome, load_study

MAPPING_POINTS = 101


def accuracies(into: Path, outcome: dict[str, Any], synthetic: bool) -> None:
    counted = load_outcome(outcome)
    with Part(into, synthetic) as part:
        if not counted.missing:
            bootstrap = bootstrap_of(counted)
            part.heading("Accuracy")
            add_accuracies(part, counted, bootstrap)
            caption = "Figure 3. Word accuracy against the signal-to-noise ratio."
            add_noise_curves(
                part, "figure3-accuracy", caption, counted.conditions, counted.methods, bootstrap.values
            )
            if len(counted.methods) > 1:
                add_comparisons(part, counted, bootstrap)
        part.heading("Splits and speakers")
        add_by_split(part, counted)
        if not counted.missing:
            add_by_speaker(part, counted)


def weights(into: Path, outcome: dict[str, Any], synthetic: bool, models: list[Path]) -> None:
    counted = load_outcome(outcome)
    largest = np.log2(len(read_mmf(models[0] / MODELS_FILE).states()))
    entropies = np.linspace(0, largest, MAPPING_POINTS)
    pairs = np.stack(np.meshgrid(entropies, entropies), axis=-1).reshape(-1, 2)
    mapped = {
        name: mapping(pairs, largest)[:, 0].reshape(MAPPING_POINTS, -1) for name, mapping in MAPPINGS.items()
    }
    with Part(into, synthetic) as part:
        part.heading("Stream weights")
        if calibrated := [
            found["weights"] for model in models if (found := Manifest.load(model).calibration)
        ]:
            listed = ", ".join(f"{first:.2f}" for first, *_ in calibrated)
            part.text(
                f"On clean speech held out of each split's training side, the best weight of the "
                f"{counted.streams[0]} is {listed}. The agreement method starts from it."
            )
        if len(counted.streams) == 2:
            add_mappings(part, counted.streams, entropies, mapped)
        if len(counted.surface) and not counted.missing:
            add_static_weights(part, counted)


def confusions(into: Path, outcome: dict[str, Any], synthetic: bool) -> None:
    with Part(into, synthetic) as part:
        add_confusions(part, load_outcome(outcome))


def training(into: Path, trained: dict[str, Path], synthetic: bool) -> None:
    curves = {split: read_json(folder / "training.json") for split, folder in trained.items()}
    with Part(into, synthetic) as part:
        add_training_curves(part, curves)


def networks(into: Path, study: dict[str, Any], synthetic: bool) -> None:
    with Part(into, synthetic) as part:
        add_networks(part, load_study(study))


def variants(into: Path, outcomes: list[dict[str, Any]], synthetic: bool) -> None:
    with Part(into, synthetic) as part:
        add_variants(part, list(map(load_outcome, outcomes)))
