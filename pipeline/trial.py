"""One split's model, meeting its test recordings under one condition."""

from pathlib import Path

from ..hmm.evidence import Evidence
from .conditions import Condition
from .degrading import Degrader
from .inputs import Bundle
from .packs import Packs
from .recogniser import Recogniser
from .signals import Recording


class Trial:
    """talkers: the training utterances that babble is mixed from, where the condition needs them."""

    def __init__(self, model: Path, media: list[Path], condition: Condition, seed: int, talkers: Bundle[str]):
        self.recogniser = Recogniser(model)
        self._media = Packs(media)
        rate = self.recogniser.manifest.front_end.media.rate
        self._degrade = Degrader(
            condition, seed, rate, talkers.items, lambda talker: self._media.read(talker, ["audio"])["audio"]
        )

    def recording(self, utterance: str) -> Recording:
        return self._degrade(utterance, self._media.read(utterance))

    def evidence(self, utterance: str) -> Evidence:
        return self.recogniser.evidence(self.recording(utterance))
