import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile
from toy_corpus import means, read_rows, word_times, write_rows

from avfuse.base.errors import AvfuseError
from avfuse.base.words import Word
from avfuse.corpus.commands import Source, source_of
from avfuse.corpus.readers.listing import read_list
from avfuse.corpus.utterances import Corpus
from avfuse.frontend.media_settings import MediaSettings
from avfuse.frontend.reading import read_recordings
from avfuse.pipeline.data.clips import clip_of
from avfuse.report.textgrid import format_textgrid


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.wav", "b c.wav", "a.mp4"):
        Path(name).touch()


def write(**files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def read(path, **settings):
    corpus = Corpus()
    try:
        read_list(Path(path), corpus, ["audio", "video"], False, **settings)
    except AvfuseError as error:
        corpus.faults.append(str(error))
    return corpus


def summary(corpus):
    assert corpus.faults == []
    return [(u.id, u.speaker, u.text, u.sources["audio"].name, u.start, u.end) for u in corpus.utterances]


@pytest.mark.parametrize(
    ("line", "source"),
    [
        ("/data/b c.wav", ("/data/b c.wav",)),
        ("sox a.flac -r 16000 -b 16 -c 1 -t wav - |", ("a.flac",)),
        ("/usr/bin/sox -t wav 'b c.wav' -t wav - rate -v 8k remix 2 trim 1.5 2|", ("b c.wav", 1.5, 3.5, 1)),
        ("sox a.wav -b16 --rate=8k --norm=-1 -twav - | sox --vol 0.7 -t wav - -t wav - |", ("a.wav",)),
        ("sph2pipe -fwav -c2 a.sph |", ("a.sph", 0, None, 1)),
        ("sox a.wav -t wav - trim 0:01 =4 |", ("a.wav", 1, 4)),
        ("$KALDI_ROOT/tools/sph2pipe -f wav -p -c 1 a.sph |", ("a.sph", 0, None, 0)),
        ("sph2pipe -f wav -t 2:9 a.sph | sox -t wav - -t wav - trim 1 |", ("a.sph", 3, 9)),
        ("ffmpeg -v 8 -i a.mp4 -ar 16000 -ac 1 -f wav -acodec pcm_s16le - 2>/dev/null |", ("a.mp4",)),
        ("ffmpeg -ss 2 -i a.mp4 -t 3 -f wav pipe:1 |", ("a.mp4", 2, 5)),
        ("ffmpeg -ss 2 -i a.mp4 -to 3 -f wav - |", ("a.mp4", 2, 5)),
        ("ffmpeg -i a.mp4 -ss 2 -to 3 -f wav - |", ("a.mp4", 2, 3)),
        ("ffmpeg -i a.wav -map_channel 0.0.1 -f wav pipe:1 |", ("a.wav", 0, None, 1)),
        ("flac -c -d -s a.flac |", ("a.flac",)),
    ],
)
def test_the_file_is_taken_from_the_usual_commands(line, source):
    assert source_of(line, "here") == Source(*source)


@pytest.mark.parametrize(
    "line",
    [
        "touch ran |",
        "sox a.wav -t wav - ; touch ran |",
        "cat $(touch ran) |",
        "sox a.wav -t wav - speed 0.9 |",
        "sox -m a.wav a.wav -t wav - |",
        "sox a.wav a.wav -t wav - |",
        "ffmpeg -i a.mp4 -af atempo=2 -f wav - |",
        "sox 'a.wav -t wav - |",
        "wavs.ark:17",
    ],
)
def test_a_command_that_makes_other_sound_is_refused_and_none_is_run(line):
    write(**{"data/wav.scp": f"u1 {line}", "data/text": "u1 one"})
    (fault,) = read("data").faults
    assert "wav.scp, line 1" in fault and not Path("ran").exists()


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
        ("wav.scp", "r1 sox a.wav -t wav - remix 1,3 |\nr2 a.wav", '"1,3" is not one channel'),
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
    utterances = read(toolkit).utterances
    clips = [*map(clip_of, utterances), clip_of(utterances[0])._replace(channel=2)]
    *heard, (_, (fault,)) = read_recordings(clips, MediaSettings(rate=8000, mouth="frame", ready={}), None)
    assert np.array_equal([recording.sound.samples * 2**15 for recording, _ in heard], sides.T)
    assert "channel 3" in fault.cause


def short_textgrid(*tiers):
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, 2, "<exists>", len(tiers)]
    for name, word in tiers:
        lines += ['"IntervalTier"', f'"{name}"', 0, 2, 3, 0, 0.5, '""', 0.5, 1, f'"{word}"', 1, 2, '"<eps>"']
    return "\r\n".join(map(str, lines))


@pytest.mark.parametrize(
    ("content", "tier"),
    [
        (format_textgrid({"words": [("Zwölf", 0.5, 1)]}, 2).encode("utf-16"), None),
        (short_textgrid(("phones", "ts"), ("anna - words", "zwölf")).encode("utf-8-sig"), None),
        (short_textgrid(("John", "elf"), ("Mary", "zwölf")), "mary"),
    ],
)
def test_textgrids_as_praat_and_aligners_save_them(content, tier):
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
