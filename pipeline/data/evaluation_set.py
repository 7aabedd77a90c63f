"""One split's model, meeting its test recordings under one condition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...base.arrays import Array
from ...frontend.conditions import Condition
from ...frontend.degrading import Degrader
from ...frontend.recording import Recording, content_of
from ...hmm.model.scores import StreamScores
from ..engine.tasks import Bundle, Result
from .archives import Archive


@dataclass(frozen=True)
class EvaluationSide:
    """talkers: the training utterances that a noise is mixed from, where the condition needs them."""

    model: Result
    media: list[Result]
    condition: Condition
    seed: int
    talkers: Bundle[str]


class EvaluationSet:
    def __init__(self, side: EvaluationSide) -> None:
        from ...recogniser.decoder import Decoder  # It loads the kernels.

        self.decoder = Decoder(side.model.folder)
        self._media = Archive(side.media)
        self._degrade = Degrader(side.condition, side.seed, _Talkers(self._media, side.talkers.items))

    def recording(self, utterance: str) -> Recording:
        return self._degrade(utterance, self._media.recording(utterance))

    def scores(self, utterance: str) -> StreamScores:
        return self.decoder.stream_scores(self.recording(utterance))


class _Talkers(Sequence[Array]):
    """Each is read only when it is asked for."""

    def __init__(self, media: Archive, utterances: Sequence[str]) -> None:
        self._media, self._utterances = media, utterances

    def __len__(self) -> int:
        return len(self._utterances)

    def __getitem__(self, index: Any) -> Any:
        return content_of(self._media.recording(self._utterances[index], ["audio"]).tracks["audio"])
