"""The clips that the stored models' expected.json is about."""

import numpy as np
from media_files import write_media
from toy_corpus import utter

SAID = ("two", "one", "three", "one")


def write_clips(folder):
    """Without loss, so that they are the same with any FFmpeg. One is noisy, and one freezes."""
    sound, pictures = utter(SAID, 7)
    noise = np.random.default_rng(0).normal(0, 0.15, len(sound))
    forms = {
        "clean": (sound, pictures),
        "noisy": (0.5 * (sound + noise), pictures),
        "frozen": (sound, pictures[:15] + [pictures[15]] * 20 + pictures[35:]),
    }
    for name, (samples, images) in forms.items():
        write_media(folder / f"{name}.mkv", sound=samples, pictures=images, video_codec="ffv1", pixels="gray")
        np.save(folder / f"{name}.npy", np.array(pictures)[:, 20:28, 32] / 9)
    return list(forms)


def summary(recognised):
    """Of `recognize --json`: the words; their starts, the streams' mean weights, and confidences."""
    words = recognised["words"]
    weights = [round(float(np.mean(values)), 3) for values in recognised["weights"].values()]
    return [
        recognised["text"],
        [word["start"] for word in words] + weights + [word["confidence"] for word in words],
    ]
