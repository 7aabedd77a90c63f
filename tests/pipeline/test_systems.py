"""Whole runs with compensation, the baselines of fusion, triphones and language models."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from media_files import write_media
from toy_corpus import RATE, means, read_rows, utter, write_clip

from avfuse.api import Recogniser
from avfuse.base.arrays import read_arrays
from avfuse.features.transforms.delays import find_delay
from avfuse.htk.formats.slf import read_slf

QUICK = "--split 1 --out out/new"
ARPA = """\\data\\
ngram 1=6
ngram 2=1

\\1-grams:
-99 <s> 0
-0.6 </s>
-0.6 ONE -0.1
-0.6 TWO 0
-0.6 THREE 0
-3 <unk>

\\2-grams:
-0.25 ONE TWO

\\end\\
"""


def accuracies(out="out/new"):
    return {
        (r["noise"], r["method"]): float(r["accuracy"])
        for r in read_rows(f"{out}/results.csv")
        if r["split"] == "1"
    }


def test_compensation_hears_through_a_noise_that_training_never_had(toy, scored):
    options = (
        f"{QUICK} --set methods=audio --set video=null --set 'conditions=[clean, {{noise: white, snr: -5}}]'"
    )
    scored(options)
    plain = accuracies()
    scored(f"{options} --set audio.compensate=true")
    assert (
        plain["white", "audio"] < 70
        and accuracies()["white", "audio"] > 90
        and accuracies()["clean", "audio"] == 100
    )


def test_the_baselines_run_in_the_conditions_that_people_test(toy, scored, avfuse):
    Path("noises").mkdir()
    write_media(Path("noises/hum.wav"), sound=np.sin(np.arange(RATE) / 20) / 3)
    ways = "clean, {reverb: 0.2}, {offset: 0.08}, {channel: telephone}"
    conditions = f"[{ways}, {{noise: talker, snr: 20}}, {{noise: recorded, source: noises, snr: 30}}]"
    scored(
        f"{QUICK} --set 'methods=[fixed, concatenated, coupled]' --set 'conditions={conditions}' "
        "--set fusion.coupled.asynchrony=0"
    )
    found = accuracies()
    noises = {noise for noise, _ in found}
    assert noises == {"clean", "reverb@0.2", "offset@0.08", "telephone", "talker", "recorded"}
    assert found["clean", "concatenated"] == 100 and all(
        found[each, "coupled"] == found[each, "fixed"] for each in noises
    )
    write_clip(Path("new.mkv"), ["one", "two"])
    assert avfuse("recognize out/new/models/1 new.mkv --method concatenated").stdout == "new.mkv\tone two\n"
    assert (
        "Train again" in avfuse("recognize out/toy/models/1 new.mkv --method concatenated", status=1).stderr
    )


@pytest.mark.parametrize("late", [-20, 0, 5, 30])
def test_a_delay_is_found_only_where_it_is_large(late):
    random = np.random.default_rng(0)
    centres, labels = (
        random.normal(0, 2, (10, 6)),
        [random.integers(10, size=30).repeat(random.integers(4, 12, 30)) for _ in range(20)],
    )
    utterances = [
        (np.roll(centres[own], late, axis=0) + random.normal(size=(len(own), 6)), own) for own in labels
    ]
    assert find_delay(utterances, 10, 100) == (late / 100 if abs(late) >= 10 else 0)
    assert find_delay([(random.normal(size=frames.shape), own) for frames, own in utterances], 10, 100) == 0


def test_a_corpus_whose_pictures_are_all_late_is_put_in_step(toy, scored):
    for seed, row in enumerate(read_rows("list.csv")):
        sound, pictures = utter(row["text"].split(), seed)
        write_media(Path(row["video"]), sound=sound, pictures=pictures[-3:] + pictures[:-3])
    scored("--set 'methods=[video, fixed]'")
    assert read_arrays(Path("out/toy/models/1/lips.npz"))["timing.delay"] == pytest.approx(0.12, abs=0.021)
    assert not Path("out/toy/models/1/stream-audio.npz").exists() and means()["fixed"] == 100


def test_tied_triphones_say_unseen_words_and_align_with_a_phone_tier(toy, scored, avfuse):
    Path("dict").write_text("one a x b\ntwo c x d\nthree e x f\nother a x d\n")
    model = (
        "--set 'model={dictionary: dict, phone_states: 1, mixtures: 2, triphones: {gain: 100, frames: 10}}'"
    )
    scored(f"{QUICK} {model} --set 'methods=[fixed, coupled, concatenated]'")
    assert set(accuracies().values()) == {100}
    tying = Recogniser.load("out/new/models/1").system.tying
    assert len({tying.name(*phones) for phones in ("axb", "cxd", "exf")}) == 3
    write_clip(Path("new.mkv"), ["one", "two"])
    heard = json.loads(
        avfuse("recognize out/new/models/1 new.mkv --align 'other two' --json --textgrid t").stdout
    )
    assert [each["phone"] for each in heard["phones"]] == list("axdcxd")
    assert [heard["phones"][at]["start"] for at in (0, 3)] == [word["start"] for word in heard["words"]]
    assert 'name = "phones"' in Path("t/new.TextGrid").read_text()
    page = Path(avfuse("inspect out/new anna0").stdout.strip()).read_text()
    assert re.search(r'class="box right"[^>]*title="x: ', page)


def test_a_language_model_comes_from_a_file_or_from_the_training_side(toy, scored, avfuse):
    Path("lm.arpa").write_text(ARPA)
    scored(
        f"{QUICK} --set methods=fixed "
        "--set 'decode={language_model: lm.arpa, language_scale: 2, penalty: 0}'"
    )
    avfuse("export out/new --split 1 --to htk")
    weights = [link.weight for link in read_slf(Path("htk/network.slf")).links]
    assert (
        accuracies()["clean", "fixed"] == 100 and pytest.approx(2 * -0.25 * np.log(10), abs=1e-4) in weights
    )
    scored(f"{QUICK} --set methods=fixed --set decode.language_model=trigram")
    assert accuracies()["clean", "fixed"] == 100
    Path("lm.arpa").write_text(ARPA.replace("THREE", "FOUR"))
    assert (
        '"three" is not in the language model'
        in avfuse("train toy.yaml --set decode.language_model=lm.arpa", status=1).stderr
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("model.triphones=true", "Give model.dictionary"),
        ("decode={language_model: bigram, network: isolated}", "takes the place of"),
        ("decode.language_model=gone.arpa", 'there is no file "gone.arpa"'),
    ],
)
def test_settings_that_do_not_fit_are_named(toy, avfuse, setting, message):
    assert message in avfuse(f"train toy.yaml --set '{setting}'", status=2).stderr
