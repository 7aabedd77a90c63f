"""Dictionaries and language models, as other toolkits write them."""

import gzip
import math
from pathlib import Path

import pytest
from toy_corpus import means

from avfuse.base import errors
from avfuse.base.errors import AvfuseError
from avfuse.corpus.dictionaries import read_pronunciations
from avfuse.htk.formats.arpa import read_arpa


def entries(tmp_path, text):
    (tmp_path / "d").write_bytes(text if isinstance(text, bytes) else text.encode())
    return [(word, " ".join(phones), p) for word, phones, p in read_pronunciations(tmp_path / "d").entries]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bin\t0.99\t0.22\t1.4\t1.01\tb ih n", [("bin", "b ih n", 0.99)]),
        ("bin 1 0.0 1 1 b ih n", [("bin", "b ih n", 1)]),
        ("bin 1.0 b ih n\nbin 5e-01 b ah n", [("bin", "b ih n", 1), ("bin", "b ah n", 0.5)]),
        ("bin 1 b ih n\nat 1 ae t", [("bin", "b ih n", 1), ("at", "ae t", 1)]),
        ('red r\\ "E d\nöl 9 l\nöde 2 d @', [("red", 'r\\ "E d', 1), ("öl", "9 l", 1), ("öde", "2 d @", 1)]),
        ("bin [BIN] 0.5 b ih n\nsil [] sil", [("bin", "b ih n", 0.5), ("sil", "sil", 1)]),
        ("'em ah m\n\"quote k w ow t", [("'em", "ah m", 1), ('"quote', "k w ow t", 1)]),
        (b";;; a remark\nD\xc9J\xc0  D EY2\nA(1)  EY1 # a letter", [("A", "EY1", 1)]),
    ],
)
def test_probabilities_are_told_from_phones_and_phones_stay_as_they_are(tmp_path, text, expected):
    assert entries(tmp_path, text) == expected


@pytest.mark.parametrize("text", ["a ah\nbin -0.5 b ih n", "a ah\nbin 1 b ih n\nb b iy", "a ah\nbin b 0.5 n"])
def test_a_doubtful_number_is_refused_with_its_line(tmp_path, text):
    with pytest.raises(AvfuseError, match="line 2"):
        entries(tmp_path, text)


ARPA = """\\data\\
ngram 1=7
ngram 2=2

\\1-grams:
-inf\t<s>\t-9
-0.7\t</s>
-0.7\tone
-3\tOne
-0.7\ttwo
-0.7\tthree
-3\t10\u00a0000

\\2-grams:
-0.3\t<s> One
-0.3\t<s> two

\\end\\
"""


def test_a_gzipped_model_with_minus_infinity_and_a_no_break_space(tmp_path):
    (tmp_path / "lm.arpa.gz").write_bytes(gzip.compress(ARPA.encode()))
    model = read_arpa(tmp_path / "lm.arpa.gz")
    bigram = model.bigram()
    assert bigram.unigrams["<s>"] == -math.inf and "10\u00a0000" in bigram.unigrams
    folded = model.respelled(str.lower).restricted({"one"})
    assert folded.words() == ["one", "one"] and folded.orders[1].words.tolist() == [[0, 3]]


def test_the_aligners_form_gives_the_results_of_the_plain_one(toy, scored):
    spelled, results = {"one": "w V n", "two": "t u:", "three": "T r\\ i:"}, []
    for numbers in ("", "1.0\t0.22\t1.4\t1.01\t"):
        Path("dict").write_text("".join(f"{word}\t{numbers}{phones}\n" for word, phones in spelled.items()))
        scored("--set model.dictionary=dict --set model.states=2 --set methods=audio")
        results.append((means(), Path("out/toy/models/1/hmms.mmf").read_bytes()))
    assert results[0] == results[1] and results[0][0]["audio"] > 80


def test_a_word_with_an_untrained_phone_is_told_so(toy, avfuse):
    Path("dict").write_text("one w ah n\ntwo t uw\nthree th r iy\ntree t r zh\n")
    rows = Path("list.csv").read_text().splitlines()
    Path("list.csv").write_text("\n".join([*rows, "x,anna,anna0.mkv,anna0.mkv,tree,"]))
    printed = avfuse("prepare toy.yaml --set model.dictionary=dict", status=1).stderr
    assert 'the word "tree" has the phone "zh"' in printed and "Did you mean" not in printed


def test_hints_are_sought_only_for_the_faults_that_are_shown(toy, avfuse, monkeypatch):
    sought = []
    monkeypatch.setattr(errors, "nearest", lambda name, known: sought.append(name))
    words = " ".join(f"word{number}" for number in range(567))
    Path("list.csv").write_text(Path("list.csv").read_text() + f"x,anna,anna0.mkv,anna0.mkv,{words},")
    printed = avfuse("prepare toy.yaml --set 'vocabulary=[one, two, three]'", status=1).stderr
    assert "... and 5" in printed and 0 < len(sought) < 100
