import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from corpus_files import heard, read, recordings, write
from scipy.io import wavfile
from toy_corpus import means, read_rows, word_times, write_rows

from avfuse.base.words import Word
from avfuse.report.textgrid import format_textgrid


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.wav", "b c.wav", "a.mp4"):
        Path(name).touch()


def summary(corpus):
    assert corpus.faults == []
    return [(u.id, u.speaker, u.text, u.sources["audio"].name, u.start, u.end) for u in corpus.utterances]


KALDI = {
    "data/train/wav.scp": "\ufeffr1 sox a.wav -t wav - trim 10 |\r\n\r\nr2\tb c.wav \r\n",
    "data/train/segments": "u1 r1 0.5 2\nu2 r2 1 -1\n",
    "data/train/text": "u1 ONE two\nu2\n",
    "data/train/utt2spk": "u1 anna\nu2 ben\n",
}


def test_a_kaldi_folder_with_segments():
    write(**KALDI)
    expected = [("u1", "anna", ("one", "two"), "a.wav", 10.5, 12), ("u2", "ben", (), "b c.wav", 1, None)]
    assert summary(read("data/train")) == summary(read("data")) == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("text", "u1 one", 'text has nothing for "u2"'),
        ("text", "u1 one\nu2\nu3 two", '"u3" is not in segments'),
        ("text", "u1 one\nu1 two", "twice"),
        ("utt2spk", "u1 anna\nu2", 'utt2spk has nothing for "u2"'),
        ("segments", "u1 r1 2 1\nu2 r2 0 1", "runs from 2 s to 1 s"),
        ("segments", "u1 r9 0 1\nu2 r2 0 1", 'wav.scp has nothing for "r9"'),
        ("segments", "u1 r1 0 1 A\nu2 r2 0 1", "is not a recording, a start and an end"),
    ],
)
def test_no_utterance_of_a_kaldi_folder_is_dropped_in_silence(name, text, message):
    write(**KALDI | {f"data/train/{name}": text})
    (fault,) = read("data/train").faults
    assert message in fault


RECORDING = {"id": "r", "duration": 9.0, "sources": [{"type": "file", "channels": [0], "source": "a.wav"}]}
SUPERVISION = {
    "id": "u",
    "recording_id": "r",
    "start": 2.0,
    "duration": 1.0,
    "text": "One two",
    "speaker": "anna",
}


def aligned(zero):
    return {
        "alignment": {"word": [["", zero, 0.25], ["one", zero + 0.25, 0.25, None], ["two", zero + 0.5, 0.5]]}
    }


@pytest.mark.parametrize(
    "files",
    [
        {"m/x_recordings.jsonl.gz": RECORDING, "m/x_supervisions.jsonl.gz": SUPERVISION | aligned(2)},
        {"m/recordings.json": [RECORDING], "m/supervisions.json": [SUPERVISION | aligned(2)]},
        *(
            {
                "m/cuts.jsonl": {
                    "start": 1.5,
                    "recording": RECORDING,
                    "supervisions": [each],
                    "type": "MonoCut",
                }
            }
            for each in (SUPERVISION | {"start": 0.5} | aligned(zero) for zero in (0.5, 2))
        ),
    ],
)
def test_lhotse_manifests_give_parts_of_recordings_with_word_times(files):
    for name, content in files.items():
        text = json.dumps(content).encode()
        write(**{name: gzip.compress(text) if name.endswith(".gz") else text})
    assert summary(corpus := read("m")) == [("u", "anna", ("one", "two"), "a.wav", 2, 3)]
    assert corpus.utterances[0].words == (Word("one", 0.25, 0.5), Word("two", 0.5, 1))


@pytest.mark.parametrize(
    ("recording", "supervision", "message"),
    [
        (RECORDING | {"transforms": [{"name": "Speed"}]}, SUPERVISION, "changed by Speed"),
        (RECORDING | {"id": "other"}, SUPERVISION, 'no recording "r"'),
        (RECORDING, SUPERVISION | {"text": None}, "has no text"),
        (RECORDING, SUPERVISION | {"duration": "long"}, "line 1: this is no supervision of lhotse: duration"),
        (RECORDING, {"type": "MixedCut", "tracks": []}, "MixedCut"),
    ],
)
def test_what_lhotse_would_load_otherwise_is_refused(recording, supervision, message):
    write(**{"m/recordings.jsonl": json.dumps(recording), "m/supervisions.jsonl": json.dumps(supervision)})
    (fault,) = read("m").faults
    assert message in fault


@pytest.mark.parametrize("toolkit", ["kaldi", "lhotse"])
def test_each_side_of_a_telephone_call_is_heard_alone(toolkit):
    sides = np.random.default_rng(0).integers(-9000, 9000, (8000, 2), np.int16)
    wavfile.write("a.wav", 8000, sides)
    write(
        **{"kaldi/wav.scp": "A sph2pipe -c 1 a.wav |\nB sph2pipe -c 2 a.wav |", "kaldi/text": "A one\nB two"}
    )
    call = {"id": "r", "duration": 1, "sources": [{"type": "file", "channels": [0, 1], "source": "a.wav"}]}
    turns = [SUPERVISION | {"id": side, "start": 0, "channel": at} for at, side in enumerate("AB")]
    write(**{"lhotse/recordings.json": json.dumps([call]), "lhotse/supervisions.json": json.dumps(turns)})
    assert np.array_equal(heard(read(toolkit)), sides.T)


def stereo(seconds=9):
    sides = np.random.default_rng(0).integers(-9000, 9000, (8000 * seconds, 2), np.int16)
    for name, samples in {"a.wav": sides, "left.wav": sides[:, 0], "right.wav": sides[:, 1]}.items():
        wavfile.write(name, 8000, samples)
    return sides.T


def test_kaldi_takes_the_first_channel_or_the_named_one_and_cuts_an_overshoot():
    left, right = stereo(2)
    segments = "u1 r 0 1\nu2 r 0.5 1 1\nu3 r 1 2.45\n"
    write(**{"data/wav.scp": "r a.wav", "data/segments": segments, "data/text": "u1 a\nu2 b\nu3 c"})
    for ours, kaldis in zip(heard(read("data")), (left[:8000], right[4000:8000], left[8000:]), strict=True):
        assert np.array_equal(ours, kaldis)
    write(**{"data/segments": "u1 r 0 1 2\nu2 r 1 2.6\nu3 r 0 1"})
    (channel,), (end,), none = (faults for _, faults in recordings(read("data")))
    assert "channel 3" in channel.cause and "2.6" in end.cause and not none


def test_a_speaker_is_one_in_any_letter_case(toy, avfuse):
    rows = read_rows("list.csv")
    for table, form in {"wav.scp": "{audio}", "text": "{text}", "utt2spk": "{speaker}"}.items():
        lines = (f"{row['id']} {form.format(**row)}\n" for row in rows)
        write(**{f"data/{table}": "".join(lines).replace("anna3 anna\n", "anna3 Anna\n")})
    printed = avfuse("prepare toy.yaml --corpus data")
    assert "3 speakers" in printed.stdout and '"Anna" is taken to be "anna"' in printed.stderr


@pytest.mark.parametrize("files", [{"a.wav": [0, 1]}, {"left.wav": [0], "right.wav": [1]}])
def test_a_supervision_in_the_cuts_of_two_channels_is_heard_in_each(files):
    sides = stereo()
    sources = [{"type": "file", "channels": channels, "source": name} for name, channels in files.items()]
    # As lhotse's `truncate` and `to_mono` write them, with times from the recording's start.
    supervision = SUPERVISION | {"start": 1.875, "channel": [0, 1]} | aligned(2)
    cut = {"start": 0.125, "recording": RECORDING | {"sources": sources}, "supervisions": [supervision]}
    write(**{"m/cuts.jsonl": "\n".join(json.dumps(cut | {"channel": channel}) for channel in (0, 1))})
    corpus = read("m")
    assert np.array_equal(heard(corpus), sides[:, 16_000:24_000])
    assert {u.words for u in corpus.utterances} == {(Word("one", 0.25, 0.5), Word("two", 0.5, 1))}
    assert [(u.id, u.take) for u in corpus.utterances] == [("u-0", "u"), ("u-1", "u")]
    write(**{"m/cuts.jsonl": json.dumps(cut | {"channel": [0, 1]})})
    np.testing.assert_allclose(heard(read("m"))[0], sides[:, 16_000:24_000].mean(axis=0), atol=1)


def short_textgrid(*tiers):
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, 2, "<exists>", len(tiers)]
    for name, word in tiers:
        lines += ['"IntervalTier"', f'"{name}"', 0, 2, 3, 0, 0.5, '""', 0.5, 1, f'"{word}"', 1, 2, '"<eps>"']
    return "\r\n".join(map(str, lines))


LONG_TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = -0.5 ! 3 "remarks"
xmax = 2
tiers? <exists>
size = 2
item []:
    item [1]:
        class = "TextTier"
        name = "bell"
        xmin = -0.5
        xmax = 2
        points: size = 1
        points [1]:
            number = 1
            mark = "say ""x"" ! 3"
    item [2]:
        class = "IntervalTier"
        name = "said"
        xmin = -0.5
        xmax = 2
        intervals: size = 4
""" + "".join(
    f'intervals [{at}]:\n xmin = {start}\n xmax = {end}\n text = "{text}"\n'
    for at, (start, end, text) in enumerate(
        [(-0.5, 5e-5, ""), (5e-5, 0.5, ""), (0.5, 1, "zwölf"), (1, 2, "")]
    )
)


@pytest.mark.parametrize(
    ("content", "tier"),
    [
        (LONG_TEXTGRID, None),
        (format_textgrid({"words": [("Zwölf", 0.5, 1)]}, 2).encode("utf-16"), None),
        (short_textgrid(("phones", "ts"), ("anna - words", "zwölf")).encode("utf-8-sig"), None),
        (short_textgrid(("John", "elf"), ("Mary", "zwölf")), "mary"),
    ],
)
def test_textgrids_as_praat_and_aligners_save_them(content, tier):
    stereo(2)
    write(**{"list.csv": "audio,labels\na.wav,a.TextGrid", "a.TextGrid": content})
    assert [u.words for u in read("list.csv", tier=tier).utterances] == [(Word("zwölf", 0.5, 1),)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (short_textgrid(("John", "elf"), ("Mary", "zwölf")), "Set corpus.tier to one of: John, Mary"),
        (format_textgrid({"words": [("one", 0.5, 1)]}, 2).partition("        intervals [3]")[0], "cut short"),
        ("ooBinaryFile\x08TextGrid", "cannot be read as a TextGrid"),
    ],
)
def test_a_doubtful_textgrid_is_refused(content, message):
    write(**{"list.csv": "audio,labels\na.wav,a.TextGrid", "a.TextGrid": content})
    (fault,) = read("list.csv").faults
    assert message in fault


def test_textgrids_give_the_results_of_label_files(toy, scored):
    before, rows = means(), read_rows("list.csv")
    for row in rows:
        row["labels"], timed = f"{row['id']}.TextGrid", word_times(row["text"].split())
        write(**{row["labels"]: format_textgrid({"words": timed}, timed[-1][2] + 0.1)})
    write_rows("list.csv", rows, without=["text"])
    scored()
    assert means() == before


def test_kaldi_sets_are_run_as_they_are_divided_with_the_pictures_of_their_videos(toy, scored):
    for name, speakers in {"train": ("anna", "ben"), "test": ("cleo",)}.items():
        rows = [row for row in read_rows("list.csv") if row["speaker"] in speakers]
        for table, form in {
            "wav.scp": "ffmpeg -i {audio} -f wav - |",
            "text": "{text}",
            "utt2spk": "{speaker}",
        }.items():
            write(**{f"data/{name}/{table}": "".join(f"{row['id']} {form.format(**row)}\n" for row in rows)})
    scored(
        "--corpus data --set 'splits={train: data/train/text, test: data/test/utt2spk}' --set methods=video"
    )
    assert means(column="N") == {"video": 20} and means()["video"] > 80
