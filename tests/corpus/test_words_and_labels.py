"""Spellings, label files and copies, as users have them."""

from pathlib import Path

import numpy as np
import pytest
from media_files import write_media

from avfuse.base.files import file_digest
from avfuse.base.words import normal_word, words_in
from avfuse.corpus.copies import Copies
from avfuse.corpus.readers.listing import read_list
from avfuse.corpus.splits import make_splits
from avfuse.corpus.utterances import Corpus


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_media(tmp_path / "a.wav", sound=np.random.default_rng(0).normal(0, 0.1, 32_000))


def listed(text, **options):
    Path("list.csv").write_text(text)
    read_list(Path("list.csv"), corpus := Corpus(), ["audio"], False, **options)
    return corpus


def labelled(labels, name="a.lab", **options):
    Path(name).write_text(labels)
    return listed(f"id,audio,labels\na,a.wav,{name}\n", **options)


@pytest.mark.parametrize(
    "spellings",
    [
        ("don't", "Don’t", "donʼt", "‘don’t’", "don`t"),
        ("तीन", "तीन।", "तीन॥"),
        ("dos", "dos؟", "¿Dos?", "(dos)", "dos،", "\u200fdos", "ｄｏｓ", "d\u00ados", "「dos」"),
        ("forty-two", "forty‐two", "forty‑two"),
        ("iki", "İki"),
    ],
)
def test_one_word_has_one_spelling(spellings):
    assert {normal_word(spelled) for spelled in spellings} == {spellings[0]}


def test_signs_that_are_spoken_stay():
    text = "C#, 50% - 1,000 -5 3.5... [cough] yes—no,maybe 一，二"
    assert words_in(text) == ["c#", "50%", "1,000", "-5", "3.5", "[cough]", "yes", "no", "maybe", "一", "二"]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("a.lab", "5000000 9000000 lights\n9000000 13000000 on\n"),
        ("a.lab", '5000000 13000000 "lights on"\n'),
        ("a.lab", "0.5 0.9 lights\n0.9 1.3 on\n"),
        ("a.lab", "500 900 lights\n900 1300 on\n1300 2000 sil\n"),
        ("a.wrd", "8000 14400 lights\n14400 20800 on\n"),
        ("a.align", "12500 22500 lights\n22500 32500 on\n"),
        ("a.txt", "0.500000\t0.900000\tLights\n\\\t100.0\t900.0\n0.900000\t1.300000\ton.\n"),
        ("a.txt", "0,500000\t1,300000\tlights on\r\n"),
        ("a.mlf", '#!MLF!#\n"*/a.lab"\n0.5 0.9 lights\n0.9 1.3 on\n.\n'),
    ],
)
def test_label_times_in_any_unit(name, labels):
    (utterance,) = labelled(labels, name).utterances
    assert utterance.text == ("lights", "on")
    np.testing.assert_allclose([word[1:] for word in utterance.words], [(0.5, 0.9), (0.9, 1.3)])


def test_a_unit_that_cannot_be_told_is_asked_for():
    microseconds = "500000 900000 lights\n"
    assert "Set corpus.label_rate" in labelled(microseconds).faults[0]
    assert labelled(microseconds, label_rate=1e6).utterances[0].words == (("lights", 0.5, 0.9),)


def test_words_typed_on_one_line_are_all_read():
    assert labelled("lights on please\n").utterances[0].text == ("lights", "on", "please")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("\n", "a.lab: it has no labels"),
        ('#!MLF!#\n"*/a.lab"\n.\n', "line 2: it has no labels"),
        ('#!MLF!#\n"*/a.lab"\nyes\n.\n"*/a.lab"\nno\n.\n', "line 5: line 2 has the same pattern"),
        ("0 5000000 lights on\n", "either a phrase, or a phone with its word"),
    ],
)
def test_labels_that_say_nothing_or_two_things_are_refused(labels, message):
    assert message in labelled(labels).faults[0]


def test_parts_of_a_recording_cannot_share_labels_without_times():
    Path("a.lab").write_text("yes\nno\n")
    corpus = listed("id,audio,labels,start,end\nx,a.wav,a.lab,0,1\ny,a.wav,a.lab,1,2\n")
    assert "no times to divide them by" in corpus.faults[0]


def test_copies_and_overlaps_of_a_tested_utterance_are_not_trained_on():
    Path("copy.wav").write_bytes(Path("a.wav").read_bytes())
    Path("other.wav").write_text("other")
    rows = [
        "a,a.wav,0,1",
        "b,copy.wav,0,1",
        "c,a.wav,0.5,1.5",
        "d,a.wav,0.95,2",
        "e,other.wav,0,1",
        "f,a.wav,,",
    ]
    corpus = listed("id,audio,start,end,text\n" + "".join(f"{row},yes\n" for row in rows))
    first = make_splits(corpus.utterances, "utterance", 6)[0]
    purged = Copies(corpus.utterances, file_digest).purged(first)
    assert [u.id for u in purged.train] == ["d", "e"] and purged.test == first.test
