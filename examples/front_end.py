"""A front end that learns: the mouth's principal components, as a stream beside the DCT.

avfuse run demo --plugin examples/front_end.py --set 'streams.eigen={front_end: eigenlips, components: 8}'
"""

from dataclasses import dataclass

import numpy as np

from avfuse.api import front_end


def pixels(mouths):
    return mouths.images[:, ::4, ::4].reshape(len(mouths.images), -1).astype(float)


@front_end("eigenlips", reads="video")
@dataclass
class Eigenlips:
    components: int = 16

    def learn(self, clips):
        scatter = sum(np.cov(pixels(mouths).T) for mouths in clips)
        return {"axes": np.linalg.eigh(scatter)[1][:, -self.components :]}

    def __call__(self, mouths, learned):
        return pixels(mouths) @ learned["axes"]
