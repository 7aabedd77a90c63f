"""Whole runs on the toy corpus."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from media_files import write_media
from toy_corpus import WORDS, means, published, read_rows, utter, word_times, write_clip, write_rows

from avfuse.htk.formats.labels import read_mlf
from avfuse.htk.formats.models import read_mmf
from avfuse.pipeline.export import write_streams


def test_results_hold_every_split_and_their_mean(toy, scored):
    conditions = "[clean, {noise: white, snr: -15, name: hiss}, {video: freeze, part: [0.33, 0.67]}]"
    scored(f"--set 'conditions={conditions}' --set 'methods=[audio,video,fixed,oracle]'")
    rows = read_rows("out/toy/results.csv")
    assert ",".join(rows[0]) == "variant,method,noise,snr,video,split,N,H,S,D,I,accuracy,test_set,marks"
    by_key = {tuple(row.values())[:6]: row for row in rows}
    assert len(by_key) == len(rows) == 4 * 3 * 4
    for key, row in by_key.items():
        n, h, s, d, i = (int(row[column]) for column in "NHSDI")
        assert n == h + s + d == (60 if key[5] == "mean" else 20)
        assert float(row["accuracy"]) == pytest.approx(100 * (h - i) / n, abs=0.006)
    for condition, degraded in (
        (("hiss", "-15", "clean"), "audio"),
        (("clean", "", "freeze@0.33-0.67"), "video"),
    ):
        found = {
            key[1]: float(row["accuracy"]) for key, row in by_key.items() if key[2:] == (*condition, "mean")
        }
        assert found[degraded] < 90 and found["oracle"] == max(found.values()) == 100


def test_one_worker_and_two_give_the_same_bytes(toy, avfuse):
    avfuse("run toy.yaml")
    avfuse("run toy.yaml --out two -j 2")
    assert published(toy / "two") == published(toy / "out/toy")


def test_nothing_is_learned_from_the_test_side(toy, avfuse):
    options = "--set video.realign=1 --set 'hybrid.video={epochs: 2, hidden: 8}'"
    avfuse(f"train toy.yaml {options}")
    rows = read_rows("list.csv")
    for row in rows[:8]:
        write_clip(toy / row["audio"], ["three"] * 4, 7)
        row |= {"text": "three two", "labels": ""}
    write_rows("list.csv", rows)
    avfuse(f"train toy.yaml {options} --out changed")
    assert published(toy / "changed/models/1") == published(toy / "out/toy/models/1")
    assert published(toy / "changed/models/2") != published(toy / "out/toy/models/2")


@pytest.mark.parametrize(
    "options",
    [
        "--set train.streams=separate",
        "--set train.start=flat --set train.passes=8",
        "--set model.mixtures=3 --set video.realign=1 --set video.splice=3",
        "--set include=htk-mfcc",
        "--set 'hybrid.video={epochs: 60, hidden: 32, splice: 3, scale: 3}'",
        "--set 'decode.grammar=( one two | < one | two | three > )'",
        "--set 'train.conditions=[clean, {noise: white, snr: 20}]'",
    ],
)
def test_other_settings_recognise_the_words_too(toy, scored, options):
    before = published(toy / "out/toy/models")
    scored(options)
    assert min(means().values()) > 90 and published(toy / "out/toy/models") != before


def test_the_training_weight_is_applied(toy, avfuse):
    def first_likelihood(weight):
        avfuse(f"train toy.yaml --split 1 --out w{weight} --set train.weight={weight}")
        curves = (json.loads(path.read_text()) for path in Path(f"w{weight}").rglob("training.json"))
        return min(curve["audio + video"][0][1] for curve in curves)

    audio, video, both = map(first_likelihood, (1, 0, 0.5))
    assert both == pytest.approx((audio + video) / 2, abs=1) and abs(audio - video) > 10


@pytest.mark.parametrize(("kept", "dropped"), [("audio", "video"), ("video", "audio")])
def test_one_stream_with_text_only_and_no_speakers(toy, avfuse, kept, dropped):
    write_rows("list.csv", read_rows("list.csv"), without=[dropped, "speaker", "labels"])
    printed = avfuse("run toy.yaml --set splits.by=auto --set train.passes=8").stderr
    assert "splits are by utterance" in printed and f"drop out: {dropped}, fixed, agreement" in printed
    assert means().keys() == {kept} and means()[kept] > 90


def test_words_in_a_silent_recording_are_insertions(toy, scored):
    rows = read_rows("list.csv")
    write_clip(toy / "quiet.mkv", [])
    said_nothing = [
        rows[0] | {"id": name, "audio": file, "video": file, "text": "", "labels": ""}
        for name, file in (("q", "quiet.mkv"), ("r", "anna1.mkv"))
    ]
    write_rows("list.csv", rows + said_nothing)
    scored("--split 1 --set methods=fixed")
    (row,) = read_rows("out/toy/results.csv")
    assert (row["N"], row["H"]) == ("20", "20") and int(row["I"]) >= 3


@pytest.mark.parametrize("by_times", [True, False])
def test_long_recordings_in_two_files_at_mixed_rates(toy, scored, by_times):
    rows, words = [], np.random.default_rng(0).choice(list(WORDS), 30).tolist()
    for seed, (speaker, rate) in enumerate({"a": 16_000, "b": 22_050, "c": 48_000}.items()):
        sound, pictures = utter(words, seed)
        write_media(toy / f"{speaker}.flac", sound=sound / 10**seed, new_rate=rate, audio_codec="flac")
        write_media(toy / f"{speaker}.avi", pictures=pictures)
        row, timed = (
            {"speaker": speaker, "audio": f"{speaker}.flac", "video": f"{speaker}.avi"},
            word_times(words),
        )
        if by_times:
            for at in range(0, 30, 3):
                start, end = timed[at][1] - 0.1, timed[at + 2][2] + 0.1 + 0.12 * (at == 27)
                rows.append(
                    row
                    | {
                        "id": f"{speaker}{at}",
                        "text": " ".join(words[at : at + 3]),
                        "start": start,
                        "end": end,
                    }
                )
        else:
            Path("long.lab").write_text("".join(f"{s * 1e7:.0f} {e * 1e7:.0f} {w}\n" for w, s, e in timed))
            rows.append(row | {"id": speaker, "labels": "long.lab"})
    write_rows("list.csv", rows)
    scored("--set train.passes=8")
    assert means(column="N")["fixed"] == 90 and means()["fixed"] > 95


def write_sensor(rows):
    """A third stream at 50 frames a second, as .npy and as HTK files."""
    for row in rows:
        sound, _ = utter(row["text"].split(), 5)
        spectra = np.abs(np.fft.rfft(sound[: len(sound) // 320 * 320].reshape(-1, 320)))[:, :64]
        frames = np.log(spectra.reshape(-1, 8, 8).sum(axis=2)).astype(np.float32)
        np.save(f"{row['id']}.npy", frames)
        write_streams(Path(f"{row['id']}.htk"), [frames], 50)


def test_every_method_fuses_three_streams_and_survives_losing_one(toy, scored, avfuse):
    write_sensor(read_rows("list.csv"))
    methods = "audio,video,fixed,negative,inverse,plane,msp,mwsp,agreement,agreement-sum,oracle"
    scored(f"""--set 'streams.probe={{files: "{{id}}.npy", frame_rate: 50}}' --set 'methods=[{methods}]'""")
    assert means().keys() == {"probe", *methods.split(",")} and min(means().values()) > 90
    text = read_rows("list.csv")[1]["text"]
    whole = json.loads(
        avfuse("recognize out/toy/models/1 anna1.mkv --json --stream 'probe={stem}.npy'").stdout
    )
    assert (whole["text"], list(whole["weights"])) == (text, ["audio", "video", "probe"])
    partial = avfuse("recognize out/toy/models/1 anna1.mkv")
    assert partial.stdout == f"anna1.mkv\t{text}\n" and "from the audio and video alone" in partial.stderr


@pytest.mark.parametrize("network", ["decode.grammar=gram", "decode.network=net"])
def test_htk_features_labels_grammars_and_phone_models(toy, scored, avfuse, network):
    rows = read_rows("list.csv")
    write_sensor(rows)
    write_rows("list.csv", [row | {"audio": f"{row['id']}.htk"} for row in rows], ["video", "text", "labels"])
    entries = "".join("\n".join([f'"*/{r["id"]}.lab"', *r["text"].upper().split(), ".\n"]) for r in rows)
    Path("words.mlf").write_text(f"#!MLF!#\n{entries}")
    Path("dict").write_text("ONE w n sp\nTWO t u sp\nTHREE th i sp\nSENT-START [] sil\nSENT-END [] sil\n")
    Path("gram").write_text("$w = ONE | TWO | THREE;\n( SENT-START $w $w SENT-END )\n")
    avfuse("htk HParse gram net")
    options = "--set corpus.labels=words.mlf --set audio.front_end=ready --set model.dictionary=dict"
    scored(f"{options} --set frame_rate=50 --set train.passes=8 --set {network}")
    assert read_mmf(Path("out/toy/models/1/hmms.mmf")).models.keys() == {"w", "n", "t", "u", "th", "i", "sil"}
    assert (means(column="H")["audio"], means(column="D")["audio"]) == (48, 12)


@pytest.mark.parametrize("program", ["avfuse", "htk"])
def test_an_export_decodes_to_the_words_of_the_method_fixed(toy, avfuse, scored, monkeypatch, program):
    if program == "htk" and not shutil.which("HVite"):
        pytest.skip("needs HTK on PATH")
    scored("--set decode.weight=0.9 --set 'conditions={noise: white, snr: 0}'")
    _, *lines = avfuse("export out/toy --split 2 --to there --condition white_0").stdout.splitlines()
    monkeypatch.chdir("there")
    if program == "htk":
        printed = subprocess.check_output(["sh", "decode.sh"], text=True)
    else:
        printed = [avfuse(f"htk {line}").stdout for line in lines][-1]
    ours, theirs = (
        [[label.name for label in labels] for _, labels in read_mlf(path).entries]
        for path in (toy / "out/toy/hypotheses/2/white_0/fixed.mlf", Path("recognised.mlf"))
    )
    assert ours == theirs and "WORD: %Corr" in printed


def test_prepare_lists_all_faults_of_the_list_and_then_all_of_the_recordings(toy, avfuse):
    rows = read_rows("list.csv")
    Path("anna0.mkv").write_bytes(b"")
    Path("anna1.mkv").write_bytes(Path("anna1.mkv").read_bytes()[:9000])
    Path("anna2.lab").unlink()
    rows[3]["id"] = "anna4"
    for at, row in enumerate(rows):
        row |= {"end": "", "probe": f"{at}.npy" if row["id"] != "ben2" else "bad.npy"}
        np.save(f"{at}.npy", np.random.default_rng(at).normal(size=(130, 2)))
    rows[8] |= {"end": 9, "labels": ""}
    rows[9] |= {"text": "one for", "labels": ""}
    rows[11] |= {"text": "one " * 60, "labels": ""}
    np.save("bad.npy", np.full((130, 2), np.nan))
    write_rows("list.csv", rows)
    options = "--set streams.probe.frame_rate=100 --set 'vocabulary=[one, two, three, four]'"
    printed = avfuse(f"prepare toy.yaml {options}", status=1).stderr
    for message in (
        "line 4: there is no file",
        'the id "anna4" is a duplicate',
        'line 11: the word "for" has no model.\nThe vocabulary has "four"',
    ):
        assert message in printed
    assert "prepare:" not in printed

    write_rows("list.csv", [row for at, row in enumerate(rows) if at not in (2, 3, 9)])
    printed = avfuse(f"prepare toy.yaml {options}", status=1).stderr
    for message in (
        "anna0.mkv: the file is empty",
        "anna1.mkv: the file is truncated",
        "the time 9 s is outside",
        "bad.npy: frame 0 holds NaN",
        "ben3 is shorter than its models",
    ):
        assert message in printed


def test_a_word_that_is_only_tested_is_refused_or_counted(toy, avfuse, scored):
    rows = read_rows("list.csv")
    write_rows("list.csv", [rows[0] | {"text": "eleven", "labels": ""}, *rows[1:]])
    assert 'line 2: the word "eleven" is tested in split 1' in avfuse("prepare toy.yaml", status=1).stderr
    scored("--set splits.unseen_words=score")
    assert means(column="N")["audio"] == 59 > means(column="H")["audio"]


def test_an_excluded_file_is_counted_in_the_report(toy, avfuse):
    Path("ben0.mkv").write_text("not a video")
    assert "corpus.exclude" in avfuse("run toy.yaml", status=1).stderr
    avfuse("run toy.yaml --set corpus.exclude=ben0.mkv")
    assert "excludes 1 of the corpus" in Path("out/toy/report.html").read_text()
    assert means(column="N")["audio"] == 58


def test_the_neural_study(toy, avfuse):
    Path("study.yaml").write_text(
        "include: toy.yaml\nconditions: [clean, {noise: white, snr: [0, -30]}]\n"
        "neural: {epochs: 30, noise_epochs: 20, repeats: 2,\n"
        "  segments: {one: [w, n], two: [t, u], three: [t, i]}}"
    )
    assert "AV-confusion" in avfuse("run study.yaml").stdout
    rows = {(row["network"], row["snr"]): row for row in read_rows("out/study/networks.csv")}
    assert (
        ",".join(rows["A", ""])
        == "variant,network,noise,snr,weights,train,train_sd,test,test_sd,class_rate,word,test_set"
    )
    assert len(rows) == 13 + 2 * 6 and rows["A", ""]["weights"] == str(160 * 40 + 40 * 5)
    assert float(rows["A", ""]["test"]) > 95 and float(rows["A", ""]["word"]) > 95
    assert float(rows["AV-O-motion", "-30"]["test"]) > float(rows["A-frame", "-30"]["test"]) + 20
    assert (
        means("out/study", "N")["A"] == 60 and "from other data" in Path("out/study/report.html").read_text()
    )

    page = Path(avfuse("inspect out/study anna0 --condition white_0 --to look").stdout.strip()).read_text()
    assert 'id="mouth"' in page and "keeps no recogniser" in page and Path("look/anna0-white_0.mp4").exists()

    shutil.copy("out/study/results.csv", "results.csv")
    write_rows("networks.csv", [rows["V", ""] | {"test": "101"}])
    assert "study, V, clean, test" in avfuse("check out/study --against results.csv", status=1).stdout


def test_real_recordings(shared, avfuse, scored, tmp_path):
    """.ci/accuracy gates the whole recipe."""
    scored(
        f"--corpus {shared}/data/avletters --out {tmp_path} --set video=null --set methods=audio", "avletters"
    )
    assert means(tmp_path)["audio"] >= 83
    assert means(tmp_path, "N")["audio"] == 6 * 26 * 3
