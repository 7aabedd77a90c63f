"""The Bark spectrogram and half-images around each word of a neural study."""

from pathlib import Path

from ...base.arrays import Array
from ...features.bark import bark_spectrogram
from ...features.half_image import half_images
from ...features.mfcc import conditioned
from ...features.timing import interpolate
from ...neural.architectures import BANDS
from ..conditions import Condition
from ..degrading import Degrader
from ..inputs import Bundle, Transcript
from ..packs import Packs, write_pack
from ..tokens import frame_times


def token_frames(
    into: Path, media: Path, transcripts: Bundle[Transcript], condition: Condition, seed: int, rate: int
) -> None:
    recordings, degrade = Packs([media]), Degrader(condition, seed, rate)

    def frames(transcript: Transcript) -> dict[str, Array]:
        recording, arrays = degrade(transcript.id, recordings.read(transcript.id)), {}
        sound, lips = conditioned(recording["audio"], rate), half_images(recording["video"])
        lips -= lips.mean(axis=0)
        for number, word in enumerate(transcript.words):
            times = frame_times(word.start or 0, word.end or 0)
            arrays[f"sound{number}"] = bark_spectrogram(sound, rate, times, BANDS)
            arrays[f"lips{number}"] = interpolate(recording["video.times"], lips, times)
        return arrays

    write_pack(into, ((transcript.id, frames(transcript)) for transcript in transcripts))
