"""What a new user's corpus gets under default settings."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from media_files import write_media
from toy_corpus import RATE, means, read_rows, utter, word_times, write_clip, write_rows

from avfuse.frontend.settings import Streams, TrainingSize
from avfuse.htk.formats.labels import read_mlf
from avfuse.htk.formats.models import read_mmf
from avfuse.pipeline.steps.calibrate import may_be_best, middle_of_the_best


def text_only():
    write_rows("list.csv", read_rows("list.csv"), without=["labels"])


@pytest.mark.parametrize("stream", ["audio", "video"])
def test_long_silence_round_the_speech_is_not_learned_as_words(toy, scored, stream):
    rows, starts = read_rows("list.csv"), {}
    for number, row in enumerate(rows):
        (sound, pictures), (hiss, still) = utter(row["text"].split(), number), utter([], 100 + number)
        before, after = 1 + number % 3, 1 + number % 2
        sound = np.concatenate([*[hiss] * before, sound, *[hiss] * after])
        write_media(toy / row["audio"], sound=sound, pictures=still * before + pictures + still * after)
        starts[row["id"]] = [before * len(hiss) / RATE + t[1] for t in word_times(row["text"].split())]
    write_rows("list.csv", rows, without=["labels", *({"audio", "video"} - {stream})])
    scored()
    assert means()[stream] > 95
    for pattern, labels in read_mlf(Path(f"out/toy/hypotheses/1/clean/{stream}.mlf")).entries:
        np.testing.assert_allclose([label.start / 1e7 for label in labels], starts[pattern[2:-4]], atol=0.15)


@pytest.mark.parametrize("columns", [60, 768, 1500])
def test_a_useless_stream_does_not_spoil_the_others(toy, scored, columns):
    random = np.random.default_rng(0)
    for row in read_rows("list.csv"):
        frames = len(utter(row["text"].split(), 0)[1])
        np.save(f"{row['id']}.npy", random.normal(size=(frames, columns)).cumsum(axis=0))
    text_only()
    scored("""--split 1 --set 'streams.probe={files: "{id}.npy", frame_rate: 25}'""")
    models = read_mmf(Path("out/toy/models/1/hmms.mmf"))
    assert models.states()[0].exponents.values[2] < 0.1 and models.widths[2] <= min(columns, 60)
    found = {row["method"]: float(row["accuracy"]) for row in read_rows("out/toy/results.csv")}
    assert found["audio"] == found["video"] == 100


def test_each_stream_can_have_its_weight(toy, scored, avfuse):
    for row in read_rows("list.csv"):
        np.save(f"{row['id']}.npy", np.array(utter(row["text"].split(), len(row["id"]))[1])[:, 20:28, 32] / 9)
    weights = (
        "--set 'train.weight={audio: 2, video: 1, probe: 1}' --set 'decode.weight={audio: 0.8, probe: 0.15}'"
    )
    probe = """--set 'streams.probe={files: "{id}.npy", frame_rate: 25}'"""
    avfuse(f"train toy.yaml --set splits=all {probe} {weights}")
    np.testing.assert_allclose(
        read_mmf(Path("out/toy/models/all/hmms.mmf")).states()[0].exponents.values, [0.5, 0.25, 0.25]
    )
    write_media(toy / "mute.mkv", pictures=utter(read_rows("list.csv")[0]["text"].split(), 0)[1])
    heard = avfuse(
        "recognize out/toy/models/all mute.mkv --method fixed --json --stream probe=anna0.npy"
    ).stdout
    assert {name: found[0] for name, found in json.loads(heard)["weights"].items()} == {
        "video": 0.25,
        "probe": 0.75,
    }
    assert 'no stream "lips"' in avfuse("prepare toy.yaml --set decode.weight.lips=1", status=2).stderr


def test_isolated_chooses_among_the_phrases(toy, scored, avfuse):
    rows = read_rows("list.csv")
    for number, row in enumerate(rows):
        row["text"] = ["one two", "two one", "three", "one two three"][number % 4]
        write_clip(toy / row["audio"], row["text"].split(), number)
    write_rows("list.csv", rows, without=["labels"])
    scored("--set decode.network=isolated")
    assert means()["fixed"] == 100
    write_rows("list.csv", [rows[0] | {"text": "two two"}, *rows[1:]], without=["labels"])
    assert (
        "not among the phrases" in avfuse("prepare toy.yaml --set decode.network=isolated", status=1).stderr
    )


def test_a_dictionary_adds_no_words_to_the_loop(toy, scored, avfuse):
    cmudict = ";;; comment\n'EM  M\n\"QUOTE  T\nONE  W\nONE(1)  W N\nTO  T U\nTWO  T U\nWON  W N\n"
    Path("dict").write_text(cmudict + "THREE  TH I # place, name\n")
    scored("--set model.dictionary=dict")
    assert means()["fixed"] == 100
    assert Path("out/toy/models/1/dict").read_text().count("one ") == 2
    for no_phones in ("THREE\n", "THREE sp\n"):
        Path("dict").write_text(cmudict + no_phones)
        assert "with its phones" in avfuse("prepare toy.yaml --set model.dictionary=dict", status=1).stderr


def test_copies_do_not_leak(toy, scored, avfuse):
    rows = read_rows("list.csv")
    shutil.copy("anna0.mkv", "copy.mkv")
    copy = rows[0] | {"id": "copy", "speaker": "ben", "audio": "copy.mkv", "video": "copy.mkv"}
    write_rows("list.csv", [*rows, copy])
    assert "such as anna0, are left out of a split's training" in scored()
    write_clip(toy / "copy.mkv", rows[0]["text"].split(), 0, audio_codec="flac", new_rate=48_000)
    assert "copy.mkv: it holds the same recording as" in avfuse("prepare toy.yaml", status=1).stderr


@pytest.mark.parametrize(("level", "message"), [(0, "never changes"), (0.1, "is only steady noise")])
def test_a_word_is_not_learned_from_a_recording_without_speech(toy, avfuse, level, message):
    sound, pictures = utter(read_rows("list.csv")[0]["text"].split(), 0)
    write_media(
        toy / "anna0.mkv", sound=np.random.default_rng(0).normal(0, level, len(sound)), pictures=pictures
    )
    assert f"anna0.mkv: its audio {message}" in avfuse("prepare toy.yaml", status=1).stderr


def test_labels_tell_that_a_recording_was_cut_short(toy, avfuse):
    Path("anna0.lab").write_text(Path("anna0.lab").read_text() + "11000000 25000000 sil\n")
    assert "its labels go on to 2.5 s" in avfuse("prepare toy.yaml", status=1).stderr


def test_a_list_of_noise_files_gives_a_condition_for_each(toy, scored):
    for seed, name in enumerate(["street.wav", "cafe.wav"]):
        write_media(toy / name, sound=np.random.default_rng(seed).normal(0, 0.1, RATE))
    scored("--split 1 --set 'conditions={noise: babble, snr: 0, source: [street.wav, cafe.wav]}'")
    assert {row["noise"] for row in read_rows("out/toy/results.csv")} == {"street", "cafe"}


def test_the_beam_holds_for_static_weights_too(toy, scored):
    def errors(beam):
        options = "--set 'methods=[audio, oracle]' --set static_weights.step=1 --set decode.penalty=-60"
        scored(f"{options} --set decode.beam={beam} --set 'decode.grammar=(<one two three | two one>)'")
        return means(column="H")["oracle"]

    assert errors(0.001) < errors("null")


def grid_list(shared, path, count, with_times):
    with path.open("w", newline="") as file:
        rows = [["id", "audio", "text", "labels"]]
        for labels in sorted((shared / "data/grid/alignments/s1").iterdir())[:: 850 // count]:
            words = [line.split()[2] for line in labels.read_text().splitlines()]
            clip = shared / f"data/grid/s1/{labels.stem}.mp4"
            rows.append([labels.stem, clip, " ".join(words), labels if with_times else ""])
        csv.writer(file).writerows(rows)


def test_only_the_first_split_learns_confidences_unless_all_are_asked_to(toy, avfuse):
    for value, splits in ("auto", ["1"]), ("true", ["1", "2", "3"]):
        avfuse(f"train toy.yaml --set decode.confidence={value} --out {value}")
        assert sorted(path.parent.name for path in Path(value).glob("models/*/confidence.npz")) == splits


def test_only_a_penalty_that_is_clearly_behind_is_given_up():
    random = np.random.default_rng(0)
    errors = random.poisson(5, (200, 1)) + random.poisson([1, 1, 1, 2], (200, 4))
    assert may_be_best(errors).tolist() == [True, True, True, False] and may_be_best(errors[:8]).all()


def test_the_word_weights_are_the_middle_of_a_broad_floor_and_not_a_lucky_edge():
    errors = np.full((5, 5), 400.0)
    errors[1:4, 1:4], errors[1, 3] = 100, 99
    found = middle_of_the_best(errors, (0, -10, -20, -30, -40), (4, 8, 12, 16, 20))
    assert found == pytest.approx((-20, 12), abs=0.3)


@pytest.mark.parametrize(
    ("words", "many_voices", "mean"), [(60, True, "speech"), (60, False, True), (10, True, True)]
)
def test_the_mean_of_the_speech_alone_is_taken_from_many_speakers_sentences(words, many_voices, mean):
    streams = Streams.model_validate({"audio": {"compensate": True}})
    assert streams.settled(TrainingSize(words, 10, True, many_voices)).audio.remove_mean == mean


def test_real_sentences_train_as_well_from_text_as_from_word_times(shared, scored, tmp_path):
    accuracies = []
    for with_times in (True, False):
        grid_list(shared, tmp_path / "list.csv", 200, with_times)
        options = "--set splits.count=3 --set splits.unseen_words=score"
        options += " --set methods=audio --set decode.confidence=no"
        scored(f"--corpus {tmp_path}/list.csv --out {tmp_path}/out {options}", "custom")
        accuracies.append(means(tmp_path / "out")["audio"])
    assert accuracies[1] > accuracies[0] - 3 > 82


def test_a_breath_before_every_sentence_is_not_learned_as_its_first_word(toy, avfuse):
    rows = read_rows("list.csv")
    for number, row in enumerate(rows):
        row["text"] = "one " + row["text"]
        (sound, pictures), (hiss, still) = utter(row["text"].split(), number), utter([], 100 + number)
        breath = hiss * np.linspace(1, 4, len(hiss))
        write_media(
            toy / row["audio"],
            sound=np.concatenate([breath, sound, hiss, hiss]),
            pictures=still + pictures + still * 2,
        )
    write_rows("list.csv", rows, without=["labels"])
    avfuse("train toy.yaml --set splits=all --set model.states=8 --set train.passes=8")
    heard = avfuse(f"recognize out/toy/models/all anna0.mkv --json --align '{rows[0]['text']}'").stdout
    assert json.loads(heard)["words"][0]["start"] > len(hiss) / RATE


def test_a_run_says_what_each_auto_became(toy, avfuse):
    options = "--set model.mixtures=auto --set video.splice=auto --set audio.compensate=true"
    (line,) = (
        each for each in avfuse(f"run toy.yaml {options}").stderr.splitlines() if "auto became" in each
    )
    assert "audio.coefficients 13" in line and "video.splice none" in line and "video.lda" not in line
    became = json.loads(Path("out/toy/models/1/auto.json").read_text())
    models = read_mmf(Path("out/toy/models/1/hmms.mmf"))
    assert became["model.mixtures (most)"] == max(len(s.mixtures[0].gaussians) for s in models.states()) > 1
    assert became["train.weight.audio"] == pytest.approx(models.states()[0].exponents.values[0])
    assert f"{became['decode.penalty']:g}" in Path("out/toy/tables/auto-settings.csv").read_text()
    assert "Automatic settings" in Path("out/toy/report.html").read_text()
    known = avfuse(f"train toy.yaml {options} --split 1 --set splits.by=utterance").stderr
    assert "audio.coefficients 20" in known
