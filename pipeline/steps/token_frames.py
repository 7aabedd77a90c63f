"""The Bark spectrogram and half-images around each word of a neural study."""

from dataclasses import dataclass
from pathlib import Path

from ...base.arrays import Array
from ...features.audio.bark import bark_spectrogram
from ...features.audio.mfcc import conditioned
from ...features.transforms.timing import interpolate
from ...frontend.conditions import Condition
from ...frontend.degrading import Degrader
from ...neural.architectures import BANDS
from ...recogniser.training.transcripts import Transcript
from ..data.archives import Archive, write_archive
from ..data.tokens import frame_times
from ..engine.tasks import Bundle, Result, Step


@dataclass(frozen=True)
class TokenFrames(Step):
    """Compute the networks' input frames for the words of a group of recordings, under one condition."""

    media: Result
    transcripts: Bundle[Transcript]
    condition: Condition
    seed: int

    def run(self, into: Path) -> None:
        """Write an archive of each word's sound and lip frames."""
        from ...features.video.half_image import half_images

        recordings, degrade = Archive([self.media]), Degrader(self.condition, self.seed)

        def frames(transcript: Transcript) -> dict[str, Array]:
            recording, arrays = degrade(transcript.id, recordings.recording(transcript.id)), {}
            assert recording.sound and recording.mouths
            (samples, rate), (picture_times, images) = recording.sound, recording.mouths
            sound, lips = conditioned(samples, rate), half_images(images)
            lips -= lips.mean(axis=0)
            for number, word in enumerate(transcript.words):
                times = frame_times(word.start or 0, word.end or 0)
                arrays[f"sound{number}"] = bark_spectrogram(sound, rate, times, BANDS)
                arrays[f"lips{number}"] = interpolate(picture_times, lips, times)
            return arrays

        write_archive(into, ((transcript.id, frames(transcript)) for transcript in self.transcripts))
