"""The sound's features for training. Nothing in them is learned, so all splits share them."""

from pathlib import Path

from ...base.arrays import Array
from ..conditions import Condition
from ..degrading import one_for_each
from ..front_end import FrontEnd
from ..front_end_settings import FrontEndSettings
from ..packs import Packs, write_pack


def audio_features(
    into: Path, media: Path, front_end: FrontEndSettings, conditions: tuple[Condition, ...], seed: int
) -> None:
    recordings = Packs([media])
    degrade = one_for_each(conditions, seed, front_end.media.rate)

    def features(utterance: str) -> dict[str, Array]:
        recording = degrade(utterance, recordings.read(utterance, ["duration", "audio"]))
        return {"audio": FrontEnd(front_end).features(recording, ["audio"])[0]}

    write_pack(into, ((utterance, features(utterance)) for utterance in recordings))
