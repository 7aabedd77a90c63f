"""Adapting to each speaker of a test side, from their recordings. No transcript comes near this step."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...base.arrays import Array
from ...recogniser.adaptation_settings import SpeakerAdaptation
from ..data.archives import write_archive
from ..data.evaluation_set import EvaluationSet, EvaluationSide
from ..engine.tasks import Step


@dataclass(frozen=True)
class AdaptSpeakers(Step):
    """Adapt the model to each speaker of a test side."""

    side: EvaluationSide
    settings: SpeakerAdaptation

    def run(self, into: Path) -> None:
        """Write an archive of each speaker's transforms and means."""
        from ...recogniser.speakers import Sample, adapt

        data, spoken = EvaluationSet(self.side), defaultdict(list)
        for utterance, speaker in self.side.speakers:
            spoken[speaker].append(utterance)

        def arrays_of(utterances: list[str]) -> dict[str, Array]:
            # The front ends are the slow part, and are needed twice.
            samples = [Sample(partial(data.unreduced, *data.frames(each)), None) for each in utterances]
            found = adapt(data.decoder, samples, self.settings)
            return {f"{stream}/{name}": values for stream in found for name, values in found[stream].items()}

        write_archive(into, ((speaker, arrays_of(utterances)) for speaker, utterances in spoken.items()))
