"""The sections of the report that are made from counts. Matplotlib is slow to import."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...base.arrays import read_arrays
from ...base.files import read_json
from ...fusion.methods.entropy import MAPPINGS
from ...recogniser.folder import FUSION_FILE, MODELS_FILE
from ..engine.tasks import Result, Step
from .results import Counted, Studied

MAPPING_POINTS = 101


@dataclass(frozen=True)
class ReportAccuracies(Step):
    outcome: Counted
    marks: tuple[str, ...]

    def run(self, into: Path) -> None:
        from ...report.accuracy import (
            add_accuracies,
            add_by_speaker,
            add_by_split,
            add_comparisons,
            bootstrap_of,
        )
        from ...report.noise_curves import add_noise_curves
        from ...report.section import ReportSection

        counted = self.outcome.load()
        with ReportSection(into, self.marks) as section:
            if not counted.missing:
                bootstrap = bootstrap_of(counted)
                section.heading("Accuracy")
                add_accuracies(section, counted, bootstrap)
                caption = "Figure 3. Word accuracy against the signal-to-noise ratio."
                add_noise_curves(
                    section,
                    "figure3-accuracy",
                    caption,
                    counted.conditions,
                    counted.methods,
                    bootstrap.values,
                )
                if len(counted.methods) > 1:
                    add_comparisons(section, counted, bootstrap)
            section.heading("Splits and speakers")
            add_by_split(section, counted)
            if not counted.missing:
                add_by_speaker(section, counted)


@dataclass(frozen=True)
class ReportWeights(Step):
    outcome: Counted
    models: list[Result]
    marks: tuple[str, ...]

    def run(self, into: Path) -> None:
        from ...htk.formats.models import read_mmf
        from ...report.section import ReportSection
        from ...report.weights import add_mappings, add_static_weights

        counted = self.outcome.load()
        largest = np.log2(len(read_mmf(self.models[0].folder / MODELS_FILE).states()))
        entropies = np.linspace(0, largest, MAPPING_POINTS)
        pairs = np.stack(np.meshgrid(entropies, entropies), axis=-1).reshape(-1, 2)
        mapped = {
            name: mapping(pairs, largest)[:, 0].reshape(MAPPING_POINTS, -1)
            for name, mapping in MAPPINGS.items()
        }
        files = (model.folder / FUSION_FILE.format("agreement") for model in self.models)
        with ReportSection(into, self.marks) as section:
            section.heading("Stream weights")
            if listed := ", ".join(
                f"{read_arrays(file)['weights'][0]:.2f}" for file in files if file.is_file()
            ):
                section.text(
                    f"On clean speech held out of each split's training side, the best weight of the "
                    f"{counted.streams[0]} is {listed}. The agreement method starts from it."
                )
            if len(counted.streams) == 2:
                add_mappings(section, counted.streams, entropies, mapped)
            if len(counted.surface) and not counted.missing:
                add_static_weights(section, counted)


@dataclass(frozen=True)
class ReportConfusions(Step):
    outcome: Counted
    marks: tuple[str, ...]

    def run(self, into: Path) -> None:
        from ...report.confusions import add_confusions
        from ...report.section import ReportSection

        with ReportSection(into, self.marks) as section:
            add_confusions(section, self.outcome.load())


@dataclass(frozen=True)
class ReportTraining(Step):
    trained: dict[str, Result]
    marks: tuple[str, ...]

    def run(self, into: Path) -> None:
        from ...report.section import ReportSection
        from ...report.training_curves import add_training_curves

        curves = {split: read_json(each.folder / "training.json") for split, each in self.trained.items()}
        with ReportSection(into, self.marks) as section:
            add_training_curves(section, curves)


@dataclass(frozen=True)
class ReportStudy(Step):
    study: Studied
    marks: tuple[str, ...]

    def run(self, into: Path) -> None:
        from ...report.networks import add_networks
        from ...report.section import ReportSection

        with ReportSection(into, self.marks) as section:
            add_networks(section, self.study.load())


@dataclass(frozen=True)
class ReportVariants(Step):
    outcomes: list[Counted]
    marks: tuple[str, ...]

    def run(self, into: Path) -> None:
        from ...report.section import ReportSection
        from ...report.variants import add_variants

        with ReportSection(into, self.marks) as section:
            add_variants(section, [outcome.load() for outcome in self.outcomes])
