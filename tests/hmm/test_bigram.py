"""Bigrams: proper distributions, the same in a graph, and the same after a file."""

import math

import pytest
from htk_compare import bigram_probability, sentences

from avfuse.base.errors import AvfuseError
from avfuse.hmm.search.bigram import END, START, estimate_bigram
from avfuse.htk.formats.arpa import read_arpa
from avfuse.htk.formats.arpa_writer import format_arpa

TEXT = [line.split() for line in ("a b", "a b b", "a c", "b", "a b")]


@pytest.mark.parametrize("cutoff", [0, 1])
def test_what_follows_each_word_sums_to_one(cutoff):
    bigram = estimate_bigram(TEXT, "abcd", cutoff=cutoff)
    assert bigram_probability(bigram, "a", "b") == pytest.approx((3 - 0.5) / 4)
    for before in (START, *"abcd"):
        assert sum(bigram_probability(bigram, before, word) for word in (*"abcd", END)) == pytest.approx(1)


def test_the_graph_gives_a_sentence_its_probability():
    bigram = estimate_bigram(TEXT, "abcd")
    allowed = sentences(bigram.graph(known="abd"), 2)
    assert len(allowed) == 1 + 3 + 9
    steps = [(START, "a"), ("a", "d"), ("d", END)]
    assert math.exp(allowed["a", "d"]) == pytest.approx(
        math.prod(bigram_probability(bigram, *s) for s in steps)
    )


def test_a_file_gives_it_back_and_damage_is_named(tmp_path):
    bigram, path = estimate_bigram(TEXT, "abcd"), tmp_path / "lm.arpa"
    text = format_arpa(bigram)
    path.write_bytes(("\ufeffmade by hand\n" + text).replace("\n", "\r\n").encode())
    read = read_arpa(path).bigram()
    assert read.unigrams == pytest.approx(bigram.unigrams, abs=2e-4)
    assert (read.pairs, read.back_offs) == (
        pytest.approx(bigram.pairs, abs=2e-4),
        pytest.approx(bigram.back_offs, abs=2e-4),
    )
    for wrong, cause in (
        (text.replace("2=7", "2=8"), "claims 8 2-grams"),
        (text.replace("a c", "a x"), 'line 17: "x" has no unigram'),
    ):
        path.write_text(wrong)
        with pytest.raises(AvfuseError, match=cause):
            read_arpa(path)
