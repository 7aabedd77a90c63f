"""HLEd, HDMan, HLStats, HBuild and HSGen. HTK 3.4.1 writes the same texts."""

import math
import subprocess
import sys
from pathlib import Path

import pytest
from htk_compare import bigram_probability, sentences

from avfuse.htk.formats.arpa import read_arpa
from avfuse.htk.formats.labels import read_mlf
from avfuse.htk.formats.slf import read_slf

DICTIONARY = "BIT b ih1 t\nBUT b ah1 t\nBUT b ah0 t\nSIL [] sil\n"
TIMED = (
    "0 10 sil -1.0 SIL\n10 20 b -2.0 BIT\n20 30 ih -3.0\n30 40 t -4.0\n40 50 sp -5.0\n50 60 sil -6.0 SIL\n"
)


def write_mlf(*entries):
    Path("in.mlf").write_text(
        "#!MLF!#\n" + "".join(f'"*/u{at}.lab"\n{text}.\n' for at, text in enumerate(entries))
    )


def edited(run, script, flags=""):
    Path("script").write_text(script + "\n")
    run(f"HLEd {flags} -l * -i out.mlf script in.mlf")
    return read_mlf(Path("out.mlf")).entries[0][1]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("WB sp\nWB sil\nTC", "sil b+ih b-ih+t ih-t sp sil"),
        ("WB sp\nNB sp\nTC", "sil sil-b+ih b-ih+t ih-t+sil sp sil"),
        ("LC", "sil sil-b b-ih ih-t t-sp sil"),
        ("DE sp\nRC #", "sil+b b+ih ih+t t+sil sil+#"),
        ("ME sil sp sil\nRE stop b t", "sil stop ih stop sil"),
        ("DC V ih ah\nCH T V t *\nIS a z", "a sil b ih T sp sil z"),
        ("DL 1", "SIL BIT SIL"),
    ],
)
def test_label_edits(script, expected, run):
    write_mlf(TIMED)
    assert " ".join(label.name for label in edited(run, script)) == expected


def test_words_expand_to_their_first_pronunciation_and_share_its_time(run):
    write_mlf("0 300 BUT\n")
    Path("dict").write_text(DICTIONARY)
    labels = edited(run, "EX", "-d dict -n names")
    assert [label[:3] for label in labels] == [("b", 0, 100), ("ah1", 100, 200), ("t", 200, 300)]
    assert Path("names").read_text() == "b\nah1\nt\n"


def test_a_dictionary_for_the_tutorial(run):
    Path("source").write_text(DICTIONARY)
    Path("wlist").write_text("BUT\nGONE\nSIL\n")
    Path("global.ded").write_text("AS sp\nRS cmu\nMP sil sil sp\n")
    run("HDMan -m -i -w wlist -n phones -l log dict source")
    assert [line.split() for line in Path("dict").read_text().splitlines()] == [
        ["BUT", "[BUT]", "b", "ah", "t", "sp"],
        ["SIL", "[]", "sil"],
    ]
    assert Path("phones").read_text().split() == ["b", "ah", "t", "sp", "sil"]
    assert "Missing Words\n-------------\nGONE\n" in Path("log").read_text()


def test_a_dictionary_of_triphones(run):
    Path("source").write_text("BIT b ih t\nT t\n")
    Path("tri.ded").write_text("AS sp\nTC\n")
    run("HDMan -b sp -n phones -g tri.ded dict source")
    assert Path("dict").read_text().split() == ["BIT", "b+ih", "b-ih+t", "ih-t", "sp", "T", "t", "sp"]
    assert Path("phones").read_text().split() == ["b+ih", "b-ih+t", "ih-t", "sp"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("DS two", "A ah,A ey,AT ae t,BE b iy,IT ih t"),
        ("DW AT BE\nDD A ey", "A ah,A ax,IT ih t,IT ax t"),
        ("SP ih i h\nRP a ah ae ax\nDP iy", "A a,A ey,AT a t,BE b,IT i h t,IT a t"),
        ("DW A\nFW IT\nCR T ae t *", "AT ae T,BE b iy,IT IT.ih IT.t,IT IT.ax IT.t"),
        ("DW A IT\nUP\nLC q", "AT q-AE AE-T,BE q-B B-IY"),
    ],
)
def test_edits_of_merged_dictionaries(script, expected, run, monkeypatch):
    monkeypatch.setattr("avfuse.htk.editing.dictionaries.AT_ONCE", 3)
    Path("one").write_text("A ah\nA ey\nAT ae t\nIT ih t\n")
    Path("two").write_text("A ax\nBE b iy\nIT ih t\nIT ax t\n")
    Path("global.ded").write_text(script + "\n")
    run("HDMan -m dict one two")
    assert ",".join(" ".join(line.split()) for line in Path("dict").read_text().splitlines()) == expected


@pytest.mark.parametrize("line", ["HLStats -o -b bigram -d list in.mlf", "HBuild list net"])
def test_a_call_on_text_does_not_wait_for_numpy(line, folder):
    write_mlf("a\nb\n")
    Path("list").write_text("a\nb\n")
    program = [sys.executable, "-X", "importtime", "-c", "from avfuse.cli.entry import start; start()", "htk"]
    done = subprocess.run([*program, *line.split()], capture_output=True, text=True, check=True)
    assert "avfuse.htk.common.command" in done.stderr and "numpy" not in done.stderr


def test_a_bigram_from_labels_to_a_network(run):
    write_mlf("a\nb\n", "a\nb\n", "a\na\nc\n")
    Path("list").write_text("a\nb\nc\n")
    run("HLStats -o -b bigram list in.mlf")
    bigram = read_arpa(Path("bigram")).bigram()
    assert math.exp(bigram.pairs["a", "b"]) == pytest.approx((2 - 0.5) / 4, abs=1e-3)
    assert sum(bigram_probability(bigram, "b", word) for word in ("a", "b", "c", "!EXIT")) == pytest.approx(
        1, abs=1e-3
    )
    Path("words").write_text("!ENTER\n!EXIT\na\nb\nc\n")
    run("HBuild -n bigram words net")
    assert "l=-0.98" in Path("net").read_text()
    assert ("!ENTER", "c", "b", "!EXIT") in sentences(read_slf(Path("net")), 4)


def test_a_matrix_bigram(run):
    write_mlf("a\nb\n", "a\na\n")
    Path("list").write_text("a\nb\n")
    run("HLStats -b matrix list in.mlf")
    assert Path("matrix").read_text().splitlines()[1].split() == ["a", "0", "3.333333e-01*3"]
    Path("words").write_text("!ENTER\n!EXIT\na\nb\n")
    run("HBuild -m matrix words net")
    assert Path("net").read_text().count("l=-1.10") >= 3


def test_generated_sentences_are_those_of_the_grammar(run):
    Path("dict").write_text(DICTIONARY)
    Path("grammar").write_text("( SIL ( BIT | BUT ) [ BIT ] SIL )\n")
    run("HParse grammar net")
    lines = run("HSGen -n 200 net dict").stdout.splitlines()
    assert len(lines) == 200
    assert {" ".join(line.split()) for line in lines} == {"BIT", "BUT", "BIT BIT", "BUT BIT"}
