"""Triphones across words under a trigram, through every door."""

import json
from pathlib import Path

import numpy as np
import pytest
from media_files import write_media
from toy_corpus import RATE, means, utter, write_clip

from avfuse.api import Recogniser

RECIPE = """
include: toy.yaml
model: {dictionary: dict, phone_states: 2, triphones: {gain: 100, frames: 10, pauses: true}}
decode: {language_model: trigram, confidence: true}
methods: [audio, video, fixed, agreement, coupled, oracle]
"""
DICTIONARY = "one a b\none c b\ntwo c d\nthree e f\nunheard a d f\n"
SAID = ["two", "one", "three"]


@pytest.fixture(scope="module")
def out(toy_source, tmp_path_factory, avfuse):
    folder = tmp_path_factory.mktemp("continuous")
    (folder / "dict").write_text(DICTIONARY)
    (folder / "lm.yaml").write_text(RECIPE.replace("toy.yaml", str(toy_source / "toy.yaml")))
    avfuse(f"run {folder}/lm.yaml --out {folder}/out")
    return folder / "out"


def test_every_method_recognises_and_pronunciations_and_pauses_are_learned(out):
    assert min(means(out).values()) > 90
    model = Recogniser.load(out / "models/1")
    assert [way.weight < -2 for way in model.lexicon["one"]] == [False, True]
    assert model.learned["pauses.npz"]["probabilities"].min() > 0.9


def test_recognize_gives_confidences_and_alternatives(out, avfuse, tmp_path):
    clip = write_clip(tmp_path / "a.mkv", SAID)
    heard = json.loads(avfuse(f"recognize {out}/models/1 {clip} --nbest 3 --json").stdout)
    texts = [each["text"] for each in heard["nbest"]]
    assert texts[0] == heard["text"] == " ".join(SAID) and len(set(texts)) == len(texts)
    assert min(word["confidence"] for word in heard["words"]) > 0.5


def test_long_and_live_recordings_keep_their_words_and_times(out, avfuse, tmp_path):
    (sound, _), (hush, _) = utter(SAID, 1), utter([], 2)
    once = np.concatenate([sound, sound, np.tile(hush, 14)])
    clip = write_media(tmp_path / "a.wav", sound=np.tile(once, 3))
    live = list(map(json.loads, avfuse(f"recognize {out}/models/1 --live {clip} --json").stdout.splitlines()))
    whole = json.loads(avfuse(f"recognize {out}/models/1 {clip} --json").stdout)["words"]
    for words in (live, whole):
        assert [word["word"] for word in words] == 6 * SAID
        assert words[12]["start"] == pytest.approx(2 * len(once) / RATE + 0.16, abs=0.07)


def test_it_adapts_and_is_tested_elsewhere(out, toy, avfuse, scored):
    Path("anna.csv").write_text("audio,video\nanna0.mkv,anna0.mkv\nanna1.mkv,anna1.mkv")
    avfuse(f"adapt {out}/models/1 anna.csv --to mine")
    scored("--set trained=mine")
    assert means()["fixed"] > 90


def test_export_gives_htk_triphones_within_words_and_refuses_others(out, toy, avfuse, scored):
    assert "across_words: false" in avfuse(f"export {out} --split 1 --to htk", status=2).stderr
    Path("dict").write_text(DICTIONARY)
    scored("--set 'model={dictionary: dict, triphones: {across_words: false, gain: 100, frames: 10}}'")
    avfuse("export out/toy --split 1 --to htk")
    files = "-H htk/hmms.mmf -w htk/network.slf -i heard.mlf htk/dict htk/hmmlist htk/features/anna0.htk"
    avfuse(f"htk HVite {files}")
    ours = Path("out/toy/hypotheses/1/clean/fixed.mlf").read_text().split("\n.\n")[0].splitlines()[2:]
    theirs = Path("heard.mlf").read_text().splitlines()[2:-1]
    # HTK counts frames from 0, and so is early by half a window less half a step.
    shifted = [[str(int(a) + 75000), str(int(b) + 75000), word] for a, b, word, _ in map(str.split, theirs)]
    assert shifted == [line.split()[:3] for line in ours] != []
