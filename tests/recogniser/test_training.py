"""Training a system from utterances in memory, with no recipe, task or file."""

import subprocess
import sys

import numpy as np
import pytest
from toy_corpus import RATE, WORDS, utter, word_times

from avfuse.base.words import Word
from avfuse.frontend.from_arrays import recording_of
from avfuse.frontend.settings import Streams
from avfuse.recogniser.recogniser import Recogniser
from avfuse.recogniser.training.settings import Topology
from avfuse.recogniser.training.system import train_system
from avfuse.recogniser.training.transcripts import Transcript

VIDEO = {"mouth": "frame", "coefficients": 12, "lda": 6}


def recorded(words, seed, streams, noise=0.0):
    sound, pictures = utter(words, seed)
    sound = sound + np.random.default_rng(seed).normal(0, noise, len(sound))
    return recording_of(streams.media, (sound, RATE), (np.array(pictures), 25), {})


def trained(timed=True, **sections):
    streams, random = (
        Streams.model_validate({"audio": {}, "video": VIDEO} | sections),
        np.random.default_rng(0),
    )
    texts = {str(at): random.permutation(list(WORDS))[: 2 + at % 2].tolist() for at in range(16)}
    transcripts = [
        Transcript(name, "anna", tuple(Word(*each[: 3 if timed else 1]) for each in word_times(words)))
        for name, words in texts.items()
    ]
    recordings = {name: recorded(words, int(name), streams) for name, words in texts.items()}
    return train_system(transcripts, recordings, streams, Topology.model_validate({"states": 3}))


@pytest.mark.parametrize("timed", [True, False])
def test_a_system_that_is_trained_in_memory_recognises_and_can_be_stored(timed, tmp_path):
    system = trained(
        timed, video=VIDEO | {"scorer": {"name": "hybrid", "splice": 1, "epochs": 60, "scale": 3}}
    )
    recording = recorded(["two", "one", "three"], 99, system.manifest.front_end)
    system.save(tmp_path)
    fresh, stored = Recogniser(system), Recogniser.load(tmp_path)
    for method in ("audio", "video", "fixed"):
        assert fresh.recognize(recording, method).text == "two one three"
        assert stored.recognize(recording, method).text == "two one three"
    np.testing.assert_allclose(
        stored.scores(recording).stacked, fresh.scores(recording).stacked, rtol=1e-3, atol=0.01
    )


def test_training_imports_nothing_of_recipes_or_tasks():
    code = "import sys, avfuse.recogniser.training.system; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "avfuse.recogniser.training.trainer" in loaded
    assert "avfuse.pipeline" not in loaded and "avfuse.recipe" not in loaded and "joblib" not in loaded


def test_any_stream_of_cepstra_can_be_compensated():
    further = {"other": {"front_end": "mfcc", "scorer": "compensated"}}
    first, last = (
        Recogniser(trained(audio={"compensate": True, "coefficients": 13}, streams=further)),
        Recogniser(trained()),
    )
    noisy = recorded(["two", "one"], 99, first.manifest.front_end, noise=0.2)
    compensated, plain = first.scores(noisy), last.scores(noisy)
    best = {name: compensated[name].max(axis=1).mean() for name in compensated}
    assert best["other"] == pytest.approx(best["audio"], abs=3)
    assert best["other"] > plain["audio"].max(axis=1).mean() + 10
    assert compensated.of_sound == [True, False, True]
