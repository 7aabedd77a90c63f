"""Training one side's models."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from ...base.arrays import read_arrays, write_arrays
from ...base.files import write_json, write_whole
from ...base.parts import Choice
from ...base.words import SILENCE
from ...frontend.extractor import StreamSetup
from ...fusion.methods.concatenated import CONCATENATED
from ...hmm.model.parameters import ModelSet
from ...hmm.model.tying import Tying
from ...htk.formats.dictionary import format_dictionary, read_dictionary
from ...recogniser.folder import (
    AUTO_FILE,
    DICTIONARY_FILE,
    FUSION_FILE,
    MODELS_FILE,
    PAUSES_FILE,
    TYING_FILE,
    scorer_file,
    write_model_list,
)
from ...recogniser.training.settings import Reestimation, Refinement
from ..data.archives import Scratch, write_archive
from ..data.training_side import TrainingSide
from ..engine.tasks import Result, Step
from .streams import load_stream

if TYPE_CHECKING:
    from ...recogniser.training.trainer import Trainer


@dataclass(frozen=True)
class Training(Step):
    """A step that runs Baum-Welch. learned: the result of `LearnStream`, for each stream that has one."""

    side: TrainingSide
    streams: list[StreamSetup]
    learned: dict[str, Result]
    train: Reestimation
    model: Refinement

    @contextmanager
    def trainer(self, into: Path) -> Iterator["Trainer"]:
        """Give a trainer that keeps within the step's folder the features that memory does not hold."""
        from ...recogniser.training.trainer import Trainer

        streams = [load_stream(setup, self.learned.get(setup.name)) for setup in self.streams]
        with TemporaryDirectory(dir=into) as scratch:
            yield Trainer(self.side.load(), streams, self.train, self.model, Scratch(Path(scratch)))


@dataclass(frozen=True)
class AlignStates(Training):
    """Train models, and store only the state that they give each training frame."""

    def run(self, into: Path) -> None:
        """Write an archive of each utterance's states."""
        with self.trainer(into) as trainer:
            trained = trainer.train()
            aligned = trainer.align(trained.models, list(trainer.streams), trained.exponents)
            write_archive(into, ((utterance, {"states": states}) for utterance, states in aligned))


@dataclass(frozen=True)
class TrainModels(Training):
    """Train the HMMs, and then the scorers that learn. scorers: by stream. seed: for their random numbers.

    start: models of the same features and of more utterances, which then need only be retrained.
    """

    sat_rounds: int
    scorers: dict[str, Choice]
    seed: int
    start: Result | None

    def run(self, into: Path) -> None:
        """Write the HMMs, their dictionary, the record of the passes, and the scorers' arrays."""
        from ...htk.formats.models import write_mmf

        with self.trainer(into) as trainer:
            if self.start:
                trained = trainer.retrain(trained_models(trainer, self.start), self.sat_rounds > 0)
            else:
                trained = trainer.train(self.sat_rounds)
            write_mmf(into / MODELS_FILE, trained.models)
            write_whole(into / DICTIONARY_FILE, format_dictionary(trainer.transcripts.lexicon))
            write_model_list(into, trained.models.models)
            for name, arrays in trainer.learned.items():
                write_arrays(into / name, arrays)
            write_json(into / "training.json", trained.passes)
            write_json(into / AUTO_FILE, trainer.chosen_values(trained))
            for stream, arrays in trainer.learn_scorers(trained, self.scorers, self.seed):
                write_arrays(into / scorer_file(self.scorers[stream].name, stream), arrays)


@dataclass(frozen=True)
class TrainConcatenated(Training):
    """Train the Gaussians of feature fusion for the models in `trained`. width: of their LDA, at most."""

    trained: Result
    width: int

    def run(self, into: Path) -> None:
        """Write the method's LDA and Gaussians."""
        from ...recogniser.training.concatenated import train_concatenated

        with self.trainer(into) as trainer:
            arrays = train_concatenated(trainer, trained_models(trainer, self.trained), self.width)
        write_arrays(into / FUSION_FILE.format(CONCATENATED), arrays)


def trained_models(trainer: "Trainer", trained: Result) -> ModelSet:
    """Read the HMMs that `TrainModels` has written, and give a trainer their lexicon and their tying."""
    from ...hmm.training.baum_welch import Transcripts
    from ...htk.formats.models import read_mmf

    files = (trained.folder / name for name in (TYING_FILE, PAUSES_FILE))
    trainer.learned = {file.name: read_arrays(file) for file in files if file.is_file()}
    tying = Tying.from_arrays(trainer.learned[TYING_FILE]) if TYING_FILE in trainer.learned else None
    trainer.transcripts = Transcripts(read_dictionary(trained.folder / DICTIONARY_FILE), SILENCE, tying)
    return read_mmf(trained.folder / MODELS_FILE)
