"""Confidences, alternatives, rejection, and recordings that are live or long."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from media_files import write_channels, write_media
from sklearn.linear_model import LogisticRegression
from toy_corpus import RATE, WORDS, utter, word_times, write_clip

from avfuse.api import Recogniser
from avfuse.base.arrays import read_arrays, write_arrays
from avfuse.features.audio import noise
from avfuse.recogniser.confidence import fit_logistic

SAID = ["two", "one", "three"]


@pytest.fixture(scope="module")
def calibrated(toy_source, tmp_path_factory, avfuse):
    """The toy's model as users' defaults would calibrate it."""
    out = tmp_path_factory.mktemp("listening")
    recipe = (toy_source / "toy.yaml").read_text().replace("list.csv", str(toy_source / "list.csv"))
    (out / "toy.yaml").write_text(re.sub("decode: .*", "", recipe))
    avfuse(f"train {out}/toy.yaml --split 1 --out {out}/out")
    return out / "out/models/1"


@pytest.fixture
def model(calibrated, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return calibrated


def test_the_logistic_fit_is_scikit_learns():
    random = np.random.default_rng(0)
    cues = random.normal(2, 1, (3000, 3))
    labels = cues @ [1.5, -1, 0] + random.logistic(size=3000) > 0
    peer = LogisticRegression(tol=1e-9).fit(cues, labels)
    found = fit_logistic(np.column_stack([np.ones(3000), cues]), labels, np.zeros(4))
    np.testing.assert_allclose(found, [*peer.intercept_, *peer.coef_[0]], atol=0.002)


def test_alternatives_begin_with_the_text_and_differ(avfuse, model):
    write_clip(Path("a.mkv"), SAID)
    rows = [line.split("\t") for line in avfuse(f"recognize {model} a.mkv --nbest 4").stdout.splitlines()]
    scores = [float(score) for *_, score in rows]
    assert rows[0][1] == "two one three" and len({text for _, text, _ in rows}) == 4
    assert scores == sorted(scores, reverse=True)
    heard = json.loads(avfuse(f"recognize {model} a.mkv --nbest 4 --json --method coupled").stdout)
    assert heard["nbest"][0]["text"] == heard["text"] == "two one three"


def test_few_digits_are_accepted_in_real_sentences(shared, avfuse, tmp_path):
    few = f"--corpus {shared}/data/fsdd --split 1 --set model.mixtures=2 --set decode.network=loop"
    avfuse(f"train fsdd {few} --out {tmp_path}")
    digits = Recogniser.load(tmp_path / "models/1")

    def accepted(pattern):
        words = (word for path in shared.glob(pattern) for word in digits.recognize(path).words)
        return np.mean([word.confidence >= 0.5 for word in words])

    assert accepted("data/timit/*/si*.flac") < 0.15 and accepted("data/fsdd/*/*_george_?.wav") > 0.8


def test_a_word_that_the_model_lacks_has_little_confidence(avfuse, model, monkeypatch):
    monkeypatch.setitem(WORDS, "four", ((5000, 300), (4, 4), (22, 2)))
    write_clip(Path("a.mkv"), ["two", "four", "three"])
    # Its sound is nearest to a pause, so the fusion may also leave it out. The lips take it for a word.
    assert avfuse(f"recognize {model} a.mkv --reject 0.8").stdout.replace("<unk>", "").split()[1:] == [
        "two",
        "three",
    ]
    first, *unknown, last = json.loads(avfuse(f"recognize {model} a.mkv --json --method video").stdout)[
        "words"
    ]
    assert min(first["confidence"], last["confidence"]) > 0.8 > max(word["confidence"] for word in unknown)
    words = avfuse(f"recognize {model} a.mkv --reject 0.8 --method video").stdout.split()[1:]
    assert words == ["two", *["<unk>"] * len(unknown), "three"]


def test_taps_and_babble_give_no_words(avfuse, model):
    voices = [utter(SAID, seed)[0] for seed in range(32)]
    for seed in range(6):
        random = np.random.default_rng(seed)
        sound = noise.babble(2 * RATE, voices, random) if seed % 2 else noise.taps(2 * RATE, RATE, random)
        write_media(Path(f"{seed}.wav"), sound=0.05 * sound)
    files = " ".join(f"{seed}.wav" for seed in range(6))
    assert avfuse(f"recognize {model} {files}").stdout.split() == files.split()


def test_a_phrase_that_fails_a_test_of_speech_is_left_out_unless_it_is_asked_for(avfuse, model):
    learned = read_arrays(shutil.copytree(model, Path("strict")) / "confidence.npz")
    write_arrays(
        Path("strict/confidence.npz"), learned | {"all streams.speech": np.diag([-1.0, *[0] * 6])[:2]}
    )
    sound, pictures = utter(SAID, 99)
    write_media(
        Path("a.mkv"),
        sound=0.4 * sound + 0.4 * np.random.default_rng(0).normal(0, 0.4, len(sound)),
        pictures=pictures,
    )
    result = avfuse("recognize strict a.mkv")
    assert result.stdout == "a.mkv\t\n" and "more like noise than speech" in result.stderr
    result = avfuse("recognize strict --live a.mkv")
    assert not result.stdout and "more like noise than speech" in result.stderr
    assert avfuse("recognize strict a.mkv --keep-noise").stdout == "a.mkv\ttwo one three\n"

    # A voice that stands clear of its background is kept, however strange it is to the model.
    write_clip(Path("clear.mkv"), SAID)
    assert avfuse("recognize strict clear.mkv").stdout == "clear.mkv\ttwo one three\n"
    assert len(avfuse("recognize strict --live clear.mkv").stdout.splitlines()) == 3


def long_recording(sentences):
    random = np.random.default_rng(0)
    texts = [random.permutation(list(WORDS)).tolist() for _ in range(sentences)]
    clips = [utter(text, seed) for seed, text in enumerate(texts)]
    sound = np.concatenate([np.resize(sound, 38 * RATE // 25) for sound, _ in clips])
    starts = [38 / 25 * at + start for at, text in enumerate(texts) for _, start, _ in word_times(text)]
    return sound, [picture for _, pictures in clips for picture in pictures[:38]], sum(texts, []), starts  # noqa: RUF017


def test_a_long_recording_is_taken_in_blocks_with_its_words_times_and_weights(model):
    sound, pictures, said, starts = long_recording(22)
    recogniser = Recogniser.load(model)
    heard = recogniser.recognize(recogniser.recording(sound=(sound, RATE), pictures=(np.array(pictures), 25)))
    assert heard.duration > 30 and heard.text.split() == said
    np.testing.assert_allclose([word.start for word in heard.words], starts, atol=0.07)
    np.testing.assert_allclose(sum(heard.weights.values()), 1, atol=1e-6)


def test_live_words_come_while_the_pipe_is_still_open(model):
    sound, _, said, _ = long_recording(4)
    data = write_media(Path("a.wav"), sound=sound).read_bytes()
    command = [sys.executable, "-m", "avfuse.cli", "recognize", model, "--live", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        # The sixth word ends at 2.9 s, and must come with a second more.
        sent = len(data) - 2 * (len(sound) - round(3.9 * RATE))
        process.stdin.write(data[:sent])
        process.stdin.flush()
        early = [process.stdout.readline() for _ in range(6)]
        late = process.communicate(data[sent:])[0].splitlines()
    assert [line.decode().split("\t")[2] for line in early + late] == said and not process.returncode


def test_live_takes_sound_and_pictures_and_long_pauses(avfuse, model):
    sound, pictures, said, starts = long_recording(2)
    hush, still = utter([], 5)
    write_media(
        Path("a.mkv"),
        sound=np.concatenate([sound, np.tile(hush, 15), sound]),
        pictures=pictures + still * 15 + pictures,
    )
    words = list(map(json.loads, avfuse(f"recognize {model} --live a.mkv --json").stdout.splitlines()))
    assert [word["word"] for word in words] == 2 * said
    assert words[6]["start"] == pytest.approx(starts[0] + (len(sound) + 15 * len(hush)) / RATE, abs=0.07)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("", 2, "either files or --live"),
        ("--live - --nbest 2", 2, "--live takes no"),
        ("--live gone", 1, "no such file or device"),
        ("--live text.txt", 1, "cannot be read as sound or video"),
    ],
)
def test_what_cannot_be_listened_to_is_named(avfuse, model, options, status, message):
    Path("text.txt").write_text("one")
    assert message in avfuse(f"recognize {model} {options}", status=status).stderr


def test_a_file_whose_sound_is_late_is_put_in_step(avfuse, model):
    sound, pictures, said, _ = long_recording(3)
    write_media(Path("a.mkv"), sound=np.roll(sound, round(0.14 * RATE)), pictures=pictures)
    result = avfuse(f"recognize {model} a.mkv")
    assert (
        result.stdout.split()[1:] == said and "audio came 0.1" in result.stderr and "after" in result.stderr
    )


def test_a_clip_in_place_of_the_model_is_told_so(avfuse, model):
    write_clip(Path("clip.mp4"), SAID, audio_codec="aac")
    assert "the model folder is missing" in avfuse("recognize clip.mp4", status=2).stderr


def test_live_keeps_stereo_in_opposite_phase(avfuse, model):
    sound, _, said, _ = long_recording(2)
    write_channels(Path("a.wav"), [sound, -sound], "stereo")
    printed = avfuse(f"recognize {model} --live a.wav").stdout
    assert [line.split("\t")[2] for line in printed.splitlines()] == said
