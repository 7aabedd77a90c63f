"""Layouts and lists, as users have them. The readers do not open media, so empty files serve."""

from pathlib import Path

import pytest

from avfuse.base.errors import AvfuseError
from avfuse.corpus.readers.cuave import read_cuave
from avfuse.corpus.readers.grid import read_grid
from avfuse.corpus.readers.listing import read_list
from avfuse.corpus.splits import held_out, make_splits
from avfuse.corpus.utterances import Corpus, Utterance

CLEAN = "id,speaker,audio,text,start,end\n007,Zoë,sub/é a.wav,seven 七,0.5,1.25\n08,Zoë,sub/é a.wav,,2,3\n"
ALIGN = "0 10000 sil\r\n10000 20000 bin\r\n20000 21000 sp\r\n21000 30000 blue\r\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write({"sub/é a.wav": ""})


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def listed(text):
    write({"list.csv": text})
    read_list(Path("list.csv"), corpus := Corpus(), ["audio", "video"], False)
    corpus.unify_speakers()
    return corpus


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("0.5", "0,5").replace("1.25", "1,25"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,,,,\n"),
        "My recordings, 2024\n\n" + CLEAN,
        CLEAN.replace("id,speaker,audio", "ID,Speaker,AUDIO").replace("seven", "Seven"),
        CLEAN.replace(",", " , ").replace("/", "\\"),
        CLEAN.replace("é", "e\u0301").replace("ë", "e\u0308").rstrip(),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(text):
    corpus = listed(text)
    assert not corpus.faults
    assert [(u.id, u.speaker, u.text, u.sources, u.start, u.end) for u in corpus.utterances] == [
        ("007", "Zoë", ("seven", "七"), {"audio": Path("sub/é a.wav")}, 0.5, 1.25),
        ("08", "Zoë", (), {"audio": Path("sub/é a.wav")}, 2, 3),
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.5", "soon", 'line 2: the start "soon" is not a time'),
        ("1.25", "0.25", "line 2: the end, 0.25 s, is not after the start"),
        ("1.25", "1,25", "line 2: the row has more cells"),
        (
            "sub/é a.wav,,",
            "https://example.invalid/a.wav,,",
            "line 3: https://example.invalid/a.wav is a URL",
        ),
        ("é a.wav,,", "é b.wav,,", 'Did you mean "é a.wav"?'),
        ("08,Zoë", "08,", 'line 3: the cell "speaker" is empty'),
    ],
)
def test_a_bad_row_is_named(old, new, message):
    (fault,) = listed(CLEAN.replace(old, new)).faults
    assert message in fault


def test_a_mistyped_column_is_not_ignored():
    with pytest.raises(AvfuseError, match='Did you mean "speaker"'):
        listed(CLEAN.replace("speaker", "speakr"))


def test_cuave_is_cut_in_its_pauses_and_stops_before_the_moving_part():
    lines = [f"{second}0000000 {second}6000000 w{second}" for second in range(1, 25)]
    write(
        {"v/S01M.MPG": "", "l/s01m.LAB": "\r\n".join(["#Normal in 100ns", *lines[:-1], "#Moving", lines[-1]])}
    )
    read_cuave(Path(), corpus := Corpus())
    words = [(w.text, round(u.start + w.start, 6)) for u in corpus.utterances for w in u.words]
    assert words == [(f"w{second}", second) for second in range(1, 24)]
    assert all(5 <= len(u.words) <= 10 and u.words[0].start > 0.19 for u in corpus.utterances)
    assert corpus.utterances[-1].end < 24


@pytest.mark.parametrize("place", ["alignments/{}/bb.align", "{}/align/bb.align", "{}/bb.align"])
def test_grid_in_each_layout(place):
    for speaker in ("s1", "s2"):
        write({f"{speaker}/bb.mpg": "", place.format(speaker): ALIGN})
    read_grid(Path(), corpus := Corpus())
    assert [u.id for u in corpus.utterances] == ["s1_bb", "s2_bb"]
    assert corpus.utterances[0].words == (("bin", 0.4, 0.8), ("blue", 0.84, 1.2))


def test_grid_says_when_alignments_are_under_the_wrong_speaker():
    write(
        {"s1/aa.mpg": "", "s2/bb.mpg": "", "alignments/s2/aa.align": ALIGN, "alignments/s1/bb.align": ALIGN}
    )
    read_grid(Path(), corpus := Corpus())
    assert "filed under s2, but their names are those of s1's videos" in corpus.faults[0]


def test_each_of_36_speakers_is_tested_once_and_never_heard_in_that_training():
    utterances = [Utterance(f"{n}-{k}", f"s{n}", (), {}, "") for n in range(36) for k in range(2)]
    speakers = sorted({u.speaker for u in utterances})
    for index, split in enumerate(make_splits(utterances, "speaker", 6)):
        train, test = ({u.speaker for u in side} for side in (split.train, split.test))
        assert test == set(speakers[index::6]) and train == set(speakers) - test
        for part in held_out(split.train, 5):
            assert {u.speaker for u in part.test} == train - {u.speaker for u in part.train}
    with pytest.raises(AvfuseError, match="2 speakers, fewer than the 6 splits"):
        make_splits(utterances[:4], "speaker", 6)
