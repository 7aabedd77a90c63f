"""Folders of recordings with texts beside them, folders of pictures, and copies among recordings."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from corpus_files import read, recordings, write
from media_files import write_media
from toy_corpus import means, read_rows, utter, write_rows

from avfuse.features.media.sound import read_sound


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_sub_folders_are_speakers_and_any_transcript_is_read():
    for name in ("anna/a", "anna/b", "ben/a", "ben/day 2/a"):
        Path(f"c/{name}").parent.mkdir(parents=True, exist_ok=True)
        write_media(f"c/{name}.wav", sound=np.ones(16_000))
    texts = {
        "anna/a.lab": "One, two!\r\n",
        "anna/b.TXT": "\ufeff1 2 3",
        "ben/a.lab": "0 5000000 one\n5000000 9000000 two",
        "ben/day 2/a.txt": "0 16000 She had it.",
    }
    write(**{f"c/{name}": text for name, text in texts.items()})
    assert [(u.id, u.speaker, " ".join(u.text)) for u in read("c").utterances] == [
        ("anna_a", "anna", "one two"),
        ("anna_b", "anna", "1 2 3"),
        ("ben_a", "ben", "one two"),
        ("ben_day 2_a", "ben", "she had it"),
    ]
    Path("c/ben/a.lab").unlink()
    (fault,) = read("c").faults
    assert "ben/a.wav: it has no .lab or .txt" in fault


def test_pictures_come_in_natural_order_at_one_size():
    Path("a").mkdir()
    for number in range(1, 13):
        cv2.imwrite(f"a/frame{number}.png", np.tri(40 + number, 60 - number, dtype=np.uint8) * 20 * number)
    write(**{"list.csv": "video,text\na,one", "a/Thumbs.db": "x", "a/._frame1.png": "x"})
    ((recording, faults),) = recordings(read("list.csv"), picture_rate=10)
    assert not faults and recording.duration == pytest.approx(1.2)
    assert (np.diff(recording.mouths.images.mean(axis=(1, 2))) > 0).all()
    ((_, (fault,)),) = recordings(read("list.csv"))
    assert "corpus.picture_rate" in fault.cause
    write(**{"a/frame5.png": "x"})
    ((_, (fault,)),) = recordings(read("list.csv"), picture_rate=10)
    assert "frame5.png is damaged" in fault.cause


def test_folders_of_pictures_are_read_as_well_as_videos(toy, scored, avfuse):
    before, rows = means(), read_rows("list.csv")
    for seed, row in enumerate(rows):
        Path(row["id"]).mkdir()
        for number, picture in enumerate(utter(row["text"].split(), seed)[1]):
            cv2.imwrite(f"{row['id']}/{number}.jpg", cv2.resize(picture, (64 + number % 3, 48)))
    write_rows("list.csv", [row | {"video": row["id"]} for row in rows])
    scored("--set 'corpus={path: list.csv, picture_rate: 25}'")
    assert means()["video"] >= before["video"] - 4
    printed = avfuse("recognize out/toy/models/1 anna0 --picture-rate 25").stdout
    assert printed == f"anna0\t{rows[0]['text']}\n"


@pytest.mark.parametrize(("name", "cut"), [("copy.mp3", 0), ("copy.wav", 160)])
def test_a_compressed_or_trimmed_copy_does_not_cross_a_split(toy, avfuse, name, cut):
    rows = read_rows("list.csv")
    codec = "libmp3lame" if name.endswith("mp3") else "pcm_s16le"
    write_media(name, sound=read_sound(Path("anna0.mkv"), 16_000)[cut:], audio_codec=codec)
    write_rows(
        "list.csv", [*rows, rows[0] | {"id": "copy", "speaker": "ben", "audio": name}], ["video", "labels"]
    )
    printed = avfuse("prepare toy.yaml --set methods=audio", status=1).stderr
    assert printed.count("holds the same recording") == 1 and name in printed and "anna0.mkv" in printed


def test_a_video_is_no_list(toy, avfuse):
    printed = avfuse("run toy.yaml --corpus anna0.mkv", status=1).stderr
    assert "this is a recording, and not a list" in printed and "UTF-8" not in printed
