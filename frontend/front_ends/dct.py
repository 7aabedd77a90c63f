"""The lips as in Gurban et al.: the even DCT coefficients that have most energy."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval

from ...base.parts import Learned
from ...features.video.lips import Mouths, chosen_coefficients, strongest_coefficients
from ..front_end import front_end
from ..recording import Frames


@front_end("dct", reads="video")
@dataclass(frozen=True)
class Dct:
    """The paper's lip features: so many even-frequency DCT coefficients of each mouth crop."""

    coefficients: Annotated[int, Interval(ge=1, le=256)] = 64

    def learn(self, clips: Iterable[Mouths], remove_mean: bool) -> Learned:
        """Choose the coefficients that have most energy in the training clips."""
        return {"coefficients": strongest_coefficients(clips, self.coefficients, remove_mean)}

    def __call__(self, mouths: Mouths, learned: Learned) -> Frames:
        return Frames(mouths.times, chosen_coefficients(mouths.images, learned["coefficients"]))
