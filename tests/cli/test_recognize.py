import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from media_files import write_media
from toy_corpus import utter, word_times, write_clip

from avfuse.htk.formats.labels import read_labels

SAID = ["two", "one", "three"]
TIMES = [span[1:] for span in word_times(SAID)]


@pytest.fixture(autouse=True)
def folder(toy_source, tmp_path, monkeypatch):
    """Only the model has come along."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(toy_source / "out/toy/models/1", "model")
    write_clip(tmp_path / "new é.mkv", SAID)


def test_words_times_and_weights(avfuse):
    assert avfuse("recognize model './new é.mkv'").stdout == "./new é.mkv\ttwo one three\n"
    heard = json.loads(avfuse("recognize model 'new é.mkv' --json").stdout)
    assert heard["method"] == "agreement"
    np.testing.assert_allclose([(word["start"], word["end"]) for word in heard["words"]], TIMES, atol=0.06)
    np.testing.assert_allclose(np.sum(list(heard["weights"].values()), axis=0), 1, atol=0.002)


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ({"sound": None}, "no sound; recognised from the video alone"),
        ({"sound": 0 * utter(SAID, 0)[0]}, "silent; recognised from the video alone"),
        ({"pictures": None}, "no picture; recognised from the audio alone"),
        (
            {"fps": 50, "new_rate": 44_100, "layout": "stereo", "audio_codec": "flac", "video_codec": "h264"},
            "",
        ),
    ],
)
def test_another_form_or_one_stream_gives_the_same_words(avfuse, form, note):
    write_clip(Path("other.mkv"), SAID, **form)
    result = avfuse("recognize model other.mkv")
    assert result.stdout == "other.mkv\ttwo one three\n" and note in result.stderr


def test_without_a_face_it_says_so(avfuse):
    assert (
        "no face was found in it; recognised from the audio"
        in avfuse("recognize model 'new é.mkv' --mouth detect").stderr
    )


def test_aligning_writes_praat_and_htk_files_and_keeps_edited_ones(avfuse):
    line = "recognize model 'new é.mkv' --align 'Two, one, one.' --textgrid t --labels t"
    avfuse(line)
    assert [label.name for label in read_labels(Path("t/new é.lab"))] == ["two", "one", "one"]
    grid = Path("t/new é.TextGrid").read_text()
    spans = re.findall(r'xmin = (\S+)\s+xmax = (\S+)\s+text = "(.*)"', grid)
    assert [text for *_, text in spans if text] == ["two", "one", "one"] and f"size = {len(spans)}" in grid
    assert [span[0] for span in spans[1:]] == [span[1] for span in spans[:-1]]
    Path("t/new é.TextGrid").write_text("corrected")
    assert "--overwrite" in avfuse(line, status=1).stderr
    assert Path("t/new é.TextGrid").read_text() == "corrected"


def test_a_bad_file_is_named_and_the_others_are_recognised(avfuse):
    Path("empty.mp4").touch()
    result = avfuse("recognize model empty.mp4 gone.mp4 'new é.mkv'", status=1)
    assert result.stdout == "new é.mkv\ttwo one three\n"
    assert (
        "empty.mp4: the file is empty" in result.stderr and "gone.mp4: there is no such file" in result.stderr
    )


@pytest.mark.parametrize("name", ["model.json", "lips.npz", "hmms.mmf", "network.slf", "dict"])
def test_a_damaged_model_is_refused(avfuse, name):
    path = Path("model", name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "error: model" in avfuse("recognize model 'new é.mkv'", status=1).stderr


def test_a_model_with_a_pickle_runs_no_code(avfuse):
    class Code:
        def __reduce__(self):
            return Path.touch, (Path("made"),)

    np.savez("model/lips.npz", coefficients=np.array([Code()]))
    avfuse("recognize model 'new é.mkv'", status=1)
    assert not Path("made").exists()


@pytest.mark.parametrize("level", [0, 0.001, 0.2])
def test_silence_and_steady_noise_hold_no_words(avfuse, level):
    write_media(Path("quiet.wav"), sound=np.random.default_rng(0).normal(0, level, 24_000))
    result = avfuse("recognize model quiet.wav")
    assert result.stdout == "quiet.wav\t\n" and "no speech was found" in result.stderr
    assert "no speech to align" in avfuse("recognize model quiet.wav --align one", status=1).stderr
    result = avfuse("recognize model 'new é.mkv' --stream audio=quiet.wav --method fixed")
    assert result.stdout == "new é.mkv\ttwo one three\n" and "from the video alone" in result.stderr


def test_a_still_mouth_holds_no_words_to_align(avfuse):
    write_clip(Path("still.mkv"), [])
    assert "no speech to align" in avfuse("recognize model still.mkv --align one", status=1).stderr


def test_a_folder_is_called_one(avfuse):
    assert "model: this is a folder" in avfuse("recognize model model", status=1).stderr


def test_the_mouth_can_be_a_box(avfuse):
    assert avfuse("recognize model 'new é.mkv' --method video --mouth 0,0,64,48").stdout.endswith(
        "two one three\n"
    )
    assert "x,y,width,height" in avfuse("recognize model 'new é.mkv' --mouth 1,2", status=2).stderr


def test_any_key_that_is_missing_from_the_model_is_named(avfuse):
    whole = json.loads(Path("model/model.json").read_text())

    def without_one(section):
        for key, value in section.items():
            yield key, {other: section[other] for other in section if other != key}
            for inner, rest in without_one(value) if isinstance(value, dict) else ():
                yield inner, section | {key: rest}

    # A method's settings are read when it is used.
    whole["fusion"] = {"agreement": whole["fusion"]["agreement"]}
    for key, damaged in without_one(whole):
        Path("model/model.json").write_text(json.dumps(damaged))
        assert key in avfuse("recognize model 'new é.mkv'", status=1).stderr
