# %% An experiment from Python, cell by cell. The demo corpus is synthetic, and says nothing of real speech.
import numpy as np

from avfuse.api import Recogniser, fusion_method, run


@fusion_method("surest")
def surest(scores):
    """In each frame, the stream of least entropy."""
    return scores.weighted(np.eye(len(scores))[scores.entropy.argmin(axis=1)])


# %% Run it beside the known methods.
settings = {
    "corpus.demo.speakers": 6,
    "splits.count": 2,
    "conditions": ["clean", {"noise": "white", "snr": 0}],
    "methods": ["audio", "video", "plane", "surest"],
    "static_weights": None,
}
results = run("demo", out="out/notebook", settings=settings, jobs=2, report=False)
for row in results.rows:
    if row.split == "mean":
        print(f"synthetic: {row.method:8} {row.noise:6} {row.accuracy:6.1f}")

# %% Look inside a model: features, scores and weights are arrays.
model = Recogniser.load(results.out / "models/1")
time = np.arange(8000) / 8000
hoot = np.sin(2 * np.pi * 320 * time) * (np.abs(time - 0.5) < 0.2) + 0.01 * np.sin(time * 9000)
recording = model.recording(sound=(hoot, 8000))
print(model.features(recording)["audio"].shape, model.scores(recording)["audio"].shape)
print(repr(model.recognize(recording).text))
