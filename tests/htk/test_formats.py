"""What is written is read back, and each format's own rules hold."""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from htk_compare import definitions, sentences
from htk_toy import toy_models, write_task
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from avfuse.hmm.model.parameters import Parameter
from avfuse.hmm.search.graph import Link, Pronunciation, WordGraph, word_loop
from avfuse.htk.formats.conversion import stream_columns
from avfuse.htk.formats.dictionary import LazyDictionary, format_dictionary, read_dictionary
from avfuse.htk.formats.grammar import parse_grammar
from avfuse.htk.formats.labels import Label, format_mlf, read_labels, read_mlf
from avfuse.htk.formats.models import read_mmf, write_mmf
from avfuse.htk.formats.parameters import BASES, Kind, Parameters, read_parameters, write_parameters
from avfuse.htk.formats.reals import spelled
from avfuse.htk.formats.scripts import Source, read_script
from avfuse.htk.formats.slf import format_slf, read_slf

AWKWARD = [
    "1",
    "-2.5",
    "1e3",
    ".",
    "///",
    "'em",
    '"',
    "it's",
    "two words",
    "a\\b",
    "café",
    "日本",
    "[x]",
    "#",
]
names = st.sampled_from(AWKWARD) | st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=6)
scores = st.none() | st.integers(-(10**6), 10**6).map(lambda count: count / 64)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("formats") / "file"


def holding(file, text):
    file.write_text(text, encoding="utf-8")
    return file


@given(
    arrays(
        np.float32, st.tuples(st.integers(0, 6), st.integers(1, 5)), elements=st.floats(-1e4, 1e4, width=32)
    ),
    st.sampled_from(sorted(set(BASES) - {"WAVEFORM", "IREFC", "DISCRETE"})),
    st.frozensets(st.sampled_from("EDNATCKZ0V")),
)
def test_parameters_round_trip(file, frames, base, qualifiers):
    kind = Kind(base, qualifiers)
    write_parameters(file, Parameters(frames, 12_345, kind))
    read = read_parameters(file)
    assert (read.kind, read.period, Kind.parse(str(kind))) == (kind, 12_345, kind)
    step = np.abs(frames).max(initial=1e-25) / 32767 if kind.has("C") else 0
    np.testing.assert_allclose(read.frames, frames, rtol=0, atol=step)
    if len(frames) > 2:
        np.testing.assert_array_equal(read_parameters(file, (1, 2)).frames, read.frames[1:3])


def test_a_header_that_counts_values_in_place_of_frames(file):
    frames = np.arange(12, dtype=np.float32).reshape(4, 3)
    write_parameters(file, Parameters(frames, 100_000, Kind("USER")))
    file.write_bytes((12).to_bytes(4, "big") + file.read_bytes()[4:])
    np.testing.assert_array_equal(read_parameters(file).frames, frames)


@pytest.mark.parametrize(("base", "scale"), [("WAVEFORM", 1), ("DISCRETE", 1), ("IREFC", 1 / 32767)])
def test_kinds_stored_as_shorts(file, base, scale):
    frames = np.array([[-32767], [5]], np.float32) * scale
    write_parameters(file, Parameters(frames, 625, Kind(base)))
    assert file.read_bytes()[12:] == b"\x80\x01\x00\x05"
    np.testing.assert_allclose(read_parameters(file).frames, frames, rtol=1e-6)


@given(
    st.lists(
        st.builds(
            lambda name, times, score, more: Label(name, *times, score, tuple(more)),
            names,
            st.sampled_from([(None, None), (5, None), (0, 36_000_000_000)]),
            scores,
            st.lists(st.tuples(names, scores), max_size=2),
        ),
        max_size=4,
    ),
    names,
)
def test_mlfs_round_trip(file, labels, pattern):
    entries = [(pattern, labels), ("*/other.lab", [])]
    assert read_mlf(holding(file, format_mlf(entries))).entries == entries


def test_escapes_are_bytes_and_need_not_be_utf8(file):
    labels = read_labels(holding(file, "caf\\303\\251\n\\141\n'two words'\n\\'em\ncaf\\351\n"))
    assert [label.name for label in labels[:4]] == ["café", "a", "two words", "'em"]
    assert "\ncaf\\351\n" in format_mlf([("x", labels)])


def test_the_first_pattern_that_matches_wins(file):
    patterns = ["*/s1/a.lab", "*/b?.lab", "*/a.lab", "*/b1.lab", "exact[1].lab", "*"]
    mlf = read_mlf(holding(file, format_mlf((pattern, [Label(pattern)]) for pattern in patterns)))
    asked = ["d/s1/a.lab", "d/b1.lab", "a.lab", "b1.lab", "exact[1].lab", "d/exact[1].lab"]
    assert [mlf.find(name)[0].name for name in asked] == patterns


def test_an_mlf_can_send_patterns_to_folders(folder):
    Path("out/s1").mkdir()
    Path("out/s1/a.lab").write_text("deep\n")
    Path("htk/b.lab").write_text("flat\n")
    mlf = read_mlf(holding(Path("m"), '#!MLF!#\n"*" -> htk\n"*" => out\n'))
    assert [mlf.find(name) for name in ("x/s1/a.lab", "x/b.lab", "a.lab")] == [
        [Label("deep")],
        [Label("flat")],
        None,
    ]


@given(
    st.dictionaries(
        names,
        st.lists(
            st.builds(
                Pronunciation,
                st.lists(names, max_size=3).map(tuple),
                names.filter(lambda name: "\n" not in name) | st.just(""),
                st.sampled_from([0.0, math.log(0.25)]),
            ),
            min_size=1,
            max_size=2,
        ),
        max_size=3,
    )
)
def test_dictionaries_round_trip(file, lexicon):
    assert read_dictionary(holding(file, format_dictionary(lexicon))) == lexicon


def test_scripts_hold_segments_and_quoted_names(file):
    words = read_script(holding(file, 'a.htk=data/all.htk[5,9]  "two words.htk"\nc:\\data.htk\n'))
    assert [Source.parse(word) for word in words] == [
        Source("a.htk", "data/all.htk", (5, 9)),
        Source("two words.htk", "two words.htk"),
        Source("c:\\data.htk", "c:\\data.htk"),
    ]


junctions = st.integers(0, 3)
links = st.builds(
    Link, junctions, junctions, st.sampled_from(["a", "two words"]), st.sampled_from([0.0, -1.5])
)


@given(
    st.lists(links | st.builds(Link, junctions, junctions, st.none(), st.just(0.0)), max_size=7),
    junctions,
    junctions,
)
def test_any_graph_keeps_its_sentences_and_weights_as_slf(file, links, start, end):
    graph = WordGraph((*links, Link(start, end, "é", -0.25)), start, end)
    assert sentences(read_slf(holding(file, format_slf(graph))), 3) == sentences(graph, 3)


def test_htk_recognises_the_same_words_with_our_files(run, real_htk):
    write_task()
    Path("net").write_text(format_slf(word_loop("ab").weighted(penalty=-2)))
    Path("dict").write_text(
        format_dictionary({w: [Pronunciation((w,), f"{w}é", math.log(0.5))] for w in "ab"})
    )
    run("HVite -w net -H models.mmf -S all.scp -o S -i out/rec.mlf dict list")
    real_htk("HVite -w net -H models.mmf -S all.scp -o S -i htk/rec.mlf dict list")
    assert read_mlf(Path("htk/rec.mlf")).entries == read_mlf(Path("out/rec.mlf")).entries


def test_htk_reads_our_awkward_labels(real_htk):
    for extension in ("lab", "rec"):
        Path(extension).write_text(
            format_mlf([(f"*/u.{extension}", [Label(name, 0, 1) for name in AWKWARD])])
        )
    assert f"[H={len(AWKWARD)}, D=0, S=0, I=0" in real_htk("HResults -I lab /dev/null rec")


@pytest.mark.parametrize(
    ("grammar", "expected"),
    [
        ("( a [ b ] )", "a ab"),
        ("$x = a | b c; /* or */ ( $x d )", "ad bcd"),
        ("( < a > b )", "ab aab"),
        ("( b { a } )", "b ba baa"),
        ("( b { [ a ] } )", "b ba baa"),
        ("( b < { a } | [ c ] > )", "b ba bc baa bac bca bcc"),
        ("( ( < a > | b ) c )", "ac aac bc"),
        ("( \\$ \\141 )", "$a"),
    ],
)
def test_grammars_allow_these_sentences(grammar, expected):
    graph = parse_grammar(grammar, "grammar")
    assert {"".join(words) for words in sentences(graph, 3)} == set(expected.split())
    wordless = np.zeros((len(graph.links) + 1,) * 2)
    for link in graph.links:
        wordless[link.source, link.target] += link.word is None
    assert not np.linalg.matrix_power(wordless, len(wordless)).any(), "a cycle without a word"


def test_models_round_trip_with_their_ties(file):
    models = toy_models()
    a, b = models.hmms()
    b.states[0], b.transitions = a.states[1], a.transitions
    b.states[1].mixtures[0].gaussians[0].variance = a.states[0].mixtures[0].gaussians[0].variance
    a.states[0].exponents = Parameter(np.array([0.75, 0.25]), "weights é")
    a.states[0].mixtures[1].gaussians[0].mean.values = np.array([1 / 3])
    models.floors[1], models.models["alias"] = np.array([0.5]), b
    write_mmf(file, models)
    first = file.read_bytes()

    read = read_mmf(file)
    a, b, alias = read.hmms()
    assert b.states[0] is a.states[1] and b.transitions is a.transitions and alias.states == b.states
    assert b.states[1].mixtures[0].gaussians[0].variance is a.states[0].mixtures[0].gaussians[0].variance
    assert np.float32(a.states[0].mixtures[1].gaussians[0].mean.values[0]) == np.float32(1 / 3)
    assert (a.states[0].exponents.name, list(read.floors)) == ("weights é", [1])
    write_mmf(file, read)
    assert file.read_bytes() == first


def test_binary_models_hold_the_same_as_text(run):
    write_task()
    Path("script").write_text("MU 3 {a.state[2].stream[1-2].mix} TI shared {*.state[3]} SW 1 0.5")
    run("HHEd -H models.mmf -w text.mmf script list")
    Path("script").write_text("")
    run("HHEd -B -H text.mmf -w binary.mmf script list")
    run("HHEd -H binary.mmf -w again.mmf script list")
    assert b"<MEAN>" not in Path("binary.mmf").read_bytes()
    assert Path("again.mmf").read_text() == Path("text.mmf").read_text()


def test_options_may_stand_in_the_model_and_components_may_be_missing(file):
    text = """<beginhmm><NumStates> 3 <VecSize> 1<nullD><MFCC_D_0><diagC> <State> 2 <NumMixes> 3
    <Mixture> 3 1.0 <Mean> 1 7 <Variance> 1 2 <TransP> 3 0 1 0 0 .5 .5 0 0 0 <EndHMM>"""
    loaded = definitions(holding(file, text))
    (mixture,) = loaded.of_type("h")["file"].states[0].mixtures
    assert (loaded.kind, mixture.weights.tolist()) == (Kind.parse("MFCC_0_D"), [0, 0, 1])
    assert mixture.gaussians[2].mean.values == [7]


@pytest.mark.parametrize(
    ("kind", "widths", "expected"),
    [
        ("MFCC_E_D", (4, 2), [[0, 1, 3, 4], [2, 5]]),
        ("MFCC_E_D", (3, 3), [[0, 1, 2], [3, 4, 5]]),
        ("MFCC_E_D_N", (2, 2, 1), [[0, 1], [2, 3], [4]]),
        ("MFCC_0_D_A", (1, 1, 1, 3), [[0], [2], [4], [1, 3, 5]]),
        ("USER", (4, 2), [[0, 1, 2, 3], [4, 5]]),
    ],
)
def test_energies_are_gathered_only_at_the_standard_widths(kind, widths, expected):
    assert [
        np.arange(sum(widths))[some].tolist() for some in stream_columns(Kind.parse(kind), widths)
    ] == expected


def test_formats_and_light_tools_load_no_kernels():
    modules = (
        "formats.models formats.slf formats.conversion tools.hcopy tools.hhed tools.hcompv tools.hresults"
    )
    imports = ", ".join(f"avfuse.htk.{name}" for name in modules.split())
    code = f"import sys, {imports}; print(sorted({{'numba', 'av'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@given(arrays(np.float32, 30, elements=st.floats(allow_nan=False, allow_infinity=False, width=32)))
@example(np.float32([0, -0.0, 1e-45, 1e-3, 0.99999994, 9.9999995e6, 10_000_005, 2**-11, 3 * 2**-10]))
def test_many_numbers_are_spelled_as_each_alone(values):
    for decimals in (6, 8):
        text, ends = spelled(values, decimals)
        each = [b" %.*e" % (decimals, value) for value in values.tolist()]
        assert (text, ends.tolist()) == (b"".join(each), np.cumsum([*map(len, each)]).tolist())


@pytest.mark.parametrize("seed", range(5))
def test_a_dictionary_that_is_read_by_word_equals_the_whole(tmp_path, seed):
    words = ["a", "A", "ab", "a'", "'em", '"a b"', "a\\ c", "\\141", "é", "\\303\\251", "!x", " b", "\tb", ""]
    rests = ["", " p", "\tq r ", " [] p", " [o] 0.5 q"]
    choose = np.random.default_rng(seed).choice
    (path := tmp_path / "d").write_text(
        "\n".join(choose(words) + choose(rests[:3]) * 2 for _ in range(20)), "utf-8"
    )
    with path.open("a", encoding="utf-8") as file:
        file.writelines(f"\n{word}{choose(rests)}" for word in words if word)
    whole, lazy = read_dictionary(path), LazyDictionary(path)
    assert list(lazy.items()) == list(whole.items()) and len(lazy) == len(whole)
    assert "a b c" not in lazy and "" not in lazy and "aa" not in lazy
