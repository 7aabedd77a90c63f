"""Giving word times to a training side that lacks them."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from ...base.files import write_json
from ...frontend.extractor import StreamSetup
from ...recipe.schema import Train
from ..data.archives import Scratch
from ..data.training_set import TIMES_FILE, TrainingSet, TrainingSide, TrainingStream
from ..engine.tasks import Step


@dataclass(frozen=True)
class FindWordTimes(Step):
    """By the first stream that holds speech; or else by the first."""

    side: TrainingSide
    streams: list[StreamSetup]
    train: Train

    def run(self, into: Path) -> None:
        from ..data.word_times import LEAST_INFORMATION, WordTimer

        data = TrainingSet(self.side)

        def timer_of(setup: StreamSetup) -> WordTimer:
            stream = TrainingStream.of(setup, *data.before_lda(setup))
            made = ((t.id, {"frames": data.features(t, stream)}) for t in data)
            features = Scratch(into / "features" / setup.name, made)
            return WordTimer(
                data, lambda transcript: features.read(transcript.id, ["frames"])["frames"], self.train
            )

        timer = first = timer_of(self.streams[0])
        if len(self.streams) > 1 and first.information() < LEAST_INFORMATION:
            others = map(timer_of, self.streams[1:])
            timer = next((other for other in others if other.information() >= LEAST_INFORMATION), first)
        write_json(into / TIMES_FILE, {transcript.id: transcript.words for transcript in timer.timed()}, None)
        shutil.rmtree(into / "features")
