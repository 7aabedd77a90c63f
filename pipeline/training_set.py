"""One side's training utterances, as the steps that learn from them read them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from ..base.arrays import Array
from .conditions import Condition
from .degrading import one_for_each
from .design import Design, make_design
from .front_end import FrontEnd
from .front_end_settings import FrontEndSettings
from .inputs import Bundle, Transcript
from .packs import Packs
from .schema import Model
from .signals import Recording


class TrainingSet:
    def __init__(
        self,
        transcripts: Bundle[Transcript],
        media: Sequence[Path],
        front_end: FrontEndSettings,
        model: Model,
        conditions: Sequence[Condition],
        seed: int,
    ) -> None:
        self.transcripts, self.model = transcripts, model
        self._media = Packs(media)
        self._clock = FrontEnd(front_end)
        self._degrade = one_for_each(conditions, seed, front_end.media.rate)

    def __iter__(self) -> Iterator[Transcript]:
        return iter(self.transcripts)

    @cached_property
    def design(self) -> Design:
        durations = {t.id: float(self.recording(t, [])["duration"]) for t in self}
        return make_design(self, durations, self.model)

    def recording(self, transcript: Transcript, streams: Sequence[str]) -> Recording:
        """streams: any but the sound, whose features are made once for all sides."""
        names = ["duration", *streams, *(f"{stream}.times" for stream in streams)]
        return self._degrade(transcript.id, self._media.read(transcript.id, names))

    def even_states(self, transcript: Transcript) -> Array:
        return self.design.even_states(transcript, self._clock.times(self.recording(transcript, [])))
