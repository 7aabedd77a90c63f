"""The steps that write the report's sections from counts. Each imports Matplotlib late, as that is slow."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...base.arrays import read_arrays
from ...base.files import read_json
from ...base.words import Word
from ...fusion.methods.entropy import MAPPINGS
from ...recogniser.folder import AUTO_FILE, FUSION_FILE, MODELS_FILE
from ...recogniser.training.transcripts import Transcript
from ...report.auto_settings import auto_table
from ...report.vocabulary import Vocabulary
from ...scoring.classes import folded
from ..data.training_side import TIMES_FILE
from ..engine.tasks import Bundle, Result, Step
from .results import Counted, StudyFiles

if TYPE_CHECKING:
    from ...report.section import ReportSection

MAPPING_POINTS = 101


@dataclass(frozen=True)
class VocabularyFiles:
    """What a step needs to load a `Vocabulary`. found: word times from training, where labels give none."""

    examples: dict[str, int]
    transcripts: Bundle[Transcript]
    found: Result | None
    has_phones: bool
    classes: Bundle[tuple[str, str]]

    def load(self) -> Vocabulary:
        """Read the word times, and make the vocabulary."""
        timed = {transcript.id: transcript.words for transcript in self.transcripts}
        if self.found:
            listed = read_json(self.found.folder / TIMES_FILE)
            timed = {name: tuple(Word(*word) for word in words) for name, words in listed.items()}
        if classes := dict(self.classes):
            timed = {
                name: tuple(
                    word._replace(text=text) for word in words for text in folded([word.text], classes)
                )
                for name, words in timed.items()
            }
        return Vocabulary(self.examples, timed, self.found is not None, self.has_phones)


def _section(into: Path, outcome: Counted) -> "ReportSection":
    from ...report.section import ReportSection

    return ReportSection(into, outcome.marks, outcome.variant)


@dataclass(frozen=True)
class ReportDiagnosis(Step):
    """Writes the section on what looks wrong with an experiment."""

    outcome: Counted
    words: VocabularyFiles

    def run(self, into: Path) -> None:
        """Load the counts and the vocabulary, and write the findings about them."""
        from ...report.diagnosis import add_diagnosis

        with _section(into, self.outcome) as section:
            add_diagnosis(section, self.outcome.load(), self.words.load())


@dataclass(frozen=True)
class ReportAccuracies(Step):
    """Writes the sections on accuracy. While splits are missing, there is only that by split and speaker."""

    outcome: Counted

    def run(self, into: Path) -> None:
        """Write the accuracies, the differences between methods, and the results by split and speaker."""
        from ...report.accuracy import add_accuracies, add_splits_and_speakers, bootstrap_of
        from ...report.differences import add_differences

        counted = self.outcome.load()
        with _section(into, self.outcome) as section:
            if not counted.missing:
                bootstrap = bootstrap_of(counted)
                add_accuracies(section, counted, bootstrap)
                if len(counted.methods) > 1:
                    add_differences(section, counted, bootstrap)
            add_splits_and_speakers(section, counted)


@dataclass(frozen=True)
class ReportErrors(Step):
    """Writes the sections on errors and confusions.

    options: for each condition, the options that `avfuse inspect` needs to show it.
    """

    outcome: Counted
    words: VocabularyFiles
    options: list[list[str]]

    def run(self, into: Path) -> None:
        """Load the counts and the vocabulary, and write the errors and the confusions."""
        from ...report.confusions import add_confusions
        from ...report.errors import add_errors

        counted = self.outcome.load()
        with _section(into, self.outcome) as section:
            add_errors(section, counted, self.words.load(), self.options)
            add_confusions(section, counted)


@dataclass(frozen=True)
class ReportWeights(Step):
    """Writes the section on stream weights, which is empty where no method that ran has any to show."""

    outcome: Counted
    models: list[Result]

    def run(self, into: Path) -> None:
        """Write the calibrated weights, the maps from entropy to weight, and static weights' results."""
        from ...htk.formats.models import read_mmf
        from ...report.tables import PARTIAL_MARK
        from ...report.weights import add_mappings, add_static_weights

        counted = self.outcome.load()
        files = (model.folder / FUSION_FILE.format("agreement") for model in self.models)
        listed = ", ".join(f"{read_arrays(file)['weights'][0]:.2f}" for file in files if file.is_file())
        mappings = [name for name in MAPPINGS if name in counted.decoded and len(counted.streams) == 2]
        has_surface = len(counted.surface) > 0
        with _section(into, self.outcome) as section:
            if listed or mappings or has_surface:
                section.heading("Stream weights")
            if listed:
                section.text(
                    f"On speech held out of each split's training side, the best weight of an undamaged "
                    f"{counted.streams[0]} stream is {listed}. The agreement method starts from it."
                )
            if mappings:
                largest = np.log2(len(read_mmf(self.models[0].folder / MODELS_FILE).states()))
                entropies = np.linspace(0, largest, MAPPING_POINTS)
                pairs = np.stack(np.meshgrid(entropies, entropies), axis=-1).reshape(-1, 2)
                mapped = {n: MAPPINGS[n](pairs, largest)[:, 0].reshape(MAPPING_POINTS, -1) for n in mappings}
                add_mappings(section, counted.streams, entropies, mapped)
            if has_surface:
                section.marks = [*section.marks, *[PARTIAL_MARK] * bool(counted.missing)]
                add_static_weights(section, counted)


@dataclass(frozen=True)
class ReportTraining(Step):
    """Writes the sections on the course of training, and on what each `auto` became.

    trained, models: by split, the results of training, and the whole models.
    """

    trained: dict[str, Result]
    models: dict[str, Result]
    marks: tuple[str, ...]

    def run(self, into: Path) -> None:
        """Draw each split's training curves, and list the automatic settings if there are any."""
        from ...report.section import ReportSection
        from ...report.training_curves import add_training_curves

        curves = {split: read_json(each.folder / "training.json") for split, each in self.trained.items()}
        with ReportSection(into, self.marks) as section:
            add_training_curves(section, curves)
            became = {split: read_json(each.folder / AUTO_FILE) for split, each in self.models.items()}
            if any(became.values()):
                section.heading("Automatic settings")
                section.table(auto_table(became), "auto-settings")


@dataclass(frozen=True)
class ReportStudy(Step):
    """Writes the section on a neural study's networks."""

    study: StudyFiles
    marks: tuple[str, ...]

    def run(self, into: Path) -> None:
        """Load the networks' recognition rates, and write their section."""
        from ...report.networks import add_networks
        from ...report.section import ReportSection

        with ReportSection(into, self.marks, self.study.variant) as section:
            add_networks(section, self.study.load())


@dataclass(frozen=True)
class ReportNoises(Step):
    """Writes the sections on the competing talker's words, and on the noises that `joint` never met.

    talkers: a condition's number, an utterance, and what its competing talker says.
    unseen: for each condition, as `add_unseen_conditions` takes it; empty where that section is not wanted.
    """

    outcome: Counted
    talkers: Bundle[tuple[int, str, tuple[str, ...]]]
    unseen: list[bool | None]

    def run(self, into: Path) -> None:
        """Load the counts, and write the tables."""
        from ...report.noises import add_intrusions, add_unseen_conditions
        from ...report.tables import PARTIAL_MARK

        counted, talkers = self.outcome.load(), dict[int, dict[str, tuple[str, ...]]]()
        for condition, utterance, text in self.talkers:
            talkers.setdefault(condition, {})[utterance] = text
        with _section(into, self.outcome) as section:
            section.marks = [*section.marks, *[PARTIAL_MARK] * bool(counted.missing)]
            if talkers:
                add_intrusions(section, counted, talkers)
            if self.unseen:
                add_unseen_conditions(section, counted, self.unseen)
