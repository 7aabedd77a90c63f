"""HDecode and HLRescore, on triphones across words whose right answer is plain, and beside HTK's."""

import math
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from htk_compare import assert_same_labels, sentences
from htk_toy import chain, state, write_frames

from avfuse.hmm.model.parameters import ModelSet
from avfuse.htk.formats.labels import read_mlf
from avfuse.htk.formats.lattices import read_lattice
from avfuse.htk.formats.models import write_mmf
from avfuse.htk.formats.parameters import read_parameters
from avfuse.htk.formats.slf import read_slf

LEVELS = {"a": -6, "b": 0, "c": 6, "sil": 14}
DICTIONARY = "</s> [END] sil\n<s> [] sil\nAB 0.8 a b\nAB 0.2 a c\nBC [bee] b c\nC c\nCA c a\n"
UNIGRAMS = "-0.7 </s>\n-99 <s> -0.2\n-0.6 AB -0.1\n-0.8 BC -0.3\n-0.9 C -0.1\n-0.5 CA\n"
BIGRAMS, TRIGRAMS = "-0.2 <s> AB -0.1\n-0.3 AB C\n-0.4 BC AB\n", "-0.1 <s> AB C\n"
WEIGHTS = "-s 5.0 -p -2.0 -r 2.0"
DECODING = f"HDecode -C config -H models.mmf -t 150.0 150.0 {WEIGHTS} -w trigram"


def write_arpa(name, *orders):
    counts = "".join(f"ngram {n}={grams.count(chr(10))}\n" for n, grams in enumerate(orders, 1))
    sections = "".join(f"\n\\{n}-grams:\n{grams}" for n, grams in enumerate(orders, 1))
    Path(name).write_text(f"\\data\\\n{counts}{sections}\n\\end\\\n")


@pytest.fixture(autouse=True)
def task(folder):
    """u.htk says "AB C", and after a pause "BC AB" with its second pronunciation."""
    levels = {
        f"{left}-{phone}+{right}": [LEVELS[phone] + shift / 8 for shift in (LEVELS[left], 0, LEVELS[right])]
        for left, phone, right in product(LEVELS, "abc", LEVELS)
    } | {"sil": [14] * 3, "sp": [99]}
    models = {name: chain(name, [state(level, (3,)) for level in own]) for name, own in levels.items()}
    # HTK's HDecode needs named states and a short pause, which is here always skipped at no cost.
    for at, own in enumerate(own for hmm in models.values() for own in hmm.states):
        own.name = f"s{at}"
    models["sp"].transitions.values[0, 1:] = 1e-6, 1 - 1e-6
    write_mmf(Path("models.mmf"), ModelSet((3,), models))
    frames = np.repeat([LEVELS[phone] for phone in ["sil", *"abc", "sil", *"bcac", "sil"]], 5)[:, None]
    write_frames("u.htk", frames + np.random.default_rng(0).normal(size=(len(frames), 3)))
    Path("list").write_text("".join(f"{name}\n" for name in models))
    Path("dict").write_text(DICTIONARY)
    Path("config").write_text("STARTWORD = <s>\nENDWORD = </s>\n")
    write_arpa("trigram", UNIGRAMS, BIGRAMS, TRIGRAMS)
    write_arpa("unigram", "".join(f"-1 {word}\n" for word in ("</s>", "<s>", "AB", "BC", "C", "CA")))


def labels(name="rec.mlf"):
    return read_mlf(Path(name)).entries[0][1]


@pytest.fixture
def lattice(run):
    run(f"{DECODING} -z lat -i rec.mlf dict list u.htk")
    return read_lattice(Path("u.lat"))[0]


def test_words_include_their_pauses_and_score_as_hvite_aligns_them(run):
    run(f"{DECODING} -i rec.mlf dict list u.htk")
    assert [(label.name, label.start // 500_000, label.end // 500_000) for label in labels()] == [
        *[("AB", 1, 3), ("C", 3, 5), ("bee", 5, 7), ("AB", 7, 9), ("END", 9, 10)]
    ]
    Path("spelled").write_text("S [] sil\nAB a b\nC c sil\nBC b c\nAC a c\nE sil\n")
    Path("u.lab").write_text("S\nAB\nC\nBC\nAC\nE\n")
    Path("across").write_text("FORCECXTEXP = T\nALLOWXWRDEXP = T\n")
    run("HVite -C across -a -H models.mmf -i aligned.mlf spelled list u.htk")
    language, variants = np.log(10) * np.array([-0.2, -0.1, -0.9, -0.4, -0.8]), np.log([0.8, 1, 1, 0.2, 1])
    acoustic = np.array([label.score for label in labels("aligned.mlf")])
    assert [label.score for label in labels()] == pytest.approx(
        acoustic + 5 * language + 2 * variants - 2, abs=0.01
    )


def test_an_acoustic_scale_is_the_inverse_of_all_others(run):
    run(f"{DECODING} -i rec.mlf dict list u.htk")
    run(f"{DECODING} -a 0.5 -s 2.5 -p -1 -r 1 -i half.mlf dict list u.htk")
    assert [2 * label.score for label in labels("half.mlf")] == pytest.approx([x.score for x in labels()])


def test_monophones_serve_and_a_file_without_a_path_is_left_out(run):
    Path("mono").write_text("a a-a+a\nb b-b+b\nc c-c+c\nsil\n")
    write_frames("short.htk", np.zeros((1, 3)))
    write_frames("empty.htk", np.zeros((0, 3)))
    done = run(f"{DECODING} -i rec.mlf dict mono short.htk empty.htk u.htk")
    assert [label.name for label in labels()] == ["AB", "C", "bee", "AB", "END"]
    assert "short.htk: left out" in done.stderr


def test_hdecode_applies_a_speaker_s_transform(run):
    run(f"{DECODING} -i rec.mlf dict list u.htk")
    Path("all").write_text(
        '~b "all" <MMFIDMASK> * <PARAMETERS> MIXBASE <NUMCLASSES> 1 <CLASS> 1 {*.state[2-4].mix[1]}'
    )
    Path("u.x").write_text(
        '~a "u.x" <ADAPTKIND> BASE <BASECLASS> ~b "all" <XFORMSET> <XFORMKIND> CMLLR <NUMXFORMS> 1 '
        "<LINXFORM> 1 <VECSIZE> 3 <BLOCKINFO> 1 3 <BLOCK> 1 <XFORM> 3 3 -1 0 0 0 -1 0 0 0 -1 "
        "<XFORMWGTSET> <CLASSXFORM> 1 1"
    )
    write_frames("u.htk", -read_parameters(Path("u.htk")).frames)
    run(f"{DECODING} -m -J . x -i adapted.mlf dict list u.htk")
    assert_same_labels("adapted.mlf", "rec.mlf")


@pytest.mark.parametrize("letters", ["tvalr", "Atvalr"])
def test_rescoring_a_lattice_is_decoding_again(letters, lattice, run):
    run(f"{DECODING.replace('trigram', 'unigram')} -s 1 -z lat -q {letters} dict list u.htk")
    run(f"HLRescore -f -n trigram {WEIGHTS} -i rescored.mlf dict u.lat")
    assert_same_labels("rescored.mlf", "rec.mlf")


def test_pruning_keeps_the_paths_near_the_best(lattice, run):
    sizes = []
    for limits in ("0", "30", "1000 60", "1000"):
        run(f"HLRescore -t {limits} {WEIGHTS} -w -l out dict u.lat")
        run(f"HLRescore -f {WEIGHTS} -L out -i pruned.mlf dict u.lat")
        assert_same_labels("pruned.mlf", "rec.mlf")
        sizes.append(len(read_lattice(Path("out/u.lat"))[0].arcs))
    assert sizes[0] == 6 < sizes[1] < sizes[3] == len(lattice.arcs) and 30 <= sizes[2] < 40


def test_merging_leaves_one_path_for_each_sentence(lattice, run):
    run(f"HLRescore -t 50 {WEIGHTS} -w -l htk dict u.lat")
    printed = run("HLRescore -m f -c -L htk -w -l out dict u.lat").stdout
    before, after = (sentences(read_slf(Path(f"{side}/u.lat")), 20) for side in ("htk", "out"))
    assert after == pytest.approx(before) and float(printed.split()[-1][:-2]) == len(before) > 3


def test_a_transcription_becomes_a_lattice(run):
    Path("words.mlf").write_text('#!MLF!#\n"*/u.lab"\nAB\nC\n.\n')
    run("HLRescore -n trigram -I words.mlf -w -l out dict */u.lab")
    expected = {("<s>", "AB", "C", "</s>"): -1.1 * math.log(10)}
    assert sentences(read_slf(Path("out/u.lat")), 9) == pytest.approx(expected, abs=0.01)


@pytest.mark.skipif(not shutil.which("HDecode"), reason="needs HTK's HDecode on PATH")
def test_hdecode_beside_htk(run, real_htk):
    line = DECODING.replace(" -r 2.0", "") + " -z lat -i {} dict list u.htk"
    run(line.format("rec.mlf -r 0"))
    real_htk(line.format("theirs.mlf"))
    assert [label[:3] for label in labels()] == [label[:3] for label in labels("theirs.mlf")]
    assert [x.score for x in labels()[:-1]] == pytest.approx(
        [x.score for x in labels("theirs.mlf")[:-1]], abs=0.05
    )


@pytest.mark.skipif(not shutil.which("HLRescore"), reason="needs HTK's HLRescore on PATH")
@pytest.mark.parametrize("flags", ["-t 40.0", "-n unigram -a 0.5 -u 20.0", "-d -t 60.0 -n trigram -s 30.0"])
def test_hlrescore_beside_htk(flags, lattice, run, real_htk):
    line = f"HLRescore -C config {WEIGHTS} {flags} -f -w -l {{0}} -i {{0}}.mlf dict u.lat"
    run(line.format("out"))
    real_htk(line.format("htk"))
    Path("htk.mlf").write_text(Path("htk.mlf").read_text().replace("htk/", "out/"))
    assert_same_labels("out.mlf", "htk.mlf")
    ours, theirs = (sentences(read_slf(Path(f"{side}/u.lat")), 20) for side in ("out", "htk"))
    assert ours == pytest.approx(theirs, abs=0.01)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("dict", "C c\n", "C c sp\n", 'dict, line 6: "C" has the pause sp'),
        ("dict", "C c\n", "C\n", '"C" has no phones'),
        ("dict", "<s> [] sil\n", "", '"<s>" and "</s>" must both be one listed model'),
        ("list", "b-c+a\n", "", 'needs the unlisted model "b-c+a"'),
        ("config", "<s>", "!ENTER", '"!ENTER" and "</s>" must both'),
    ],
)
def test_hdecode_names_a_fault(name, old, new, cause, run):
    Path(name).write_text(
        Path(name).read_text().replace(f"\n{old}", f"\n{new}").replace(f" {old}\n", f" {new}\n")
    )
    assert cause in run(f"{DECODING} dict list u.htk", status=1).stderr


def test_what_cannot_be_done_with_lattices_is_refused(lattice, run):
    write_arpa("few", "-1 <s>\n-1 </s>\n-1 AB\n")
    Path("one").write_text(DICTIONARY.replace("AB 0.2 a c\n", ""))
    Path("loop.lat").write_text("N=3 L=3\nI=0\nI=1 W=C\nI=2\nJ=0 S=0 E=1\nJ=1 S=1 E=1\nJ=2 S=1 E=2\n")
    for line, cause in {
        "HDecode -w -L . dict list u.htk": "rescoring lattices is not supported",
        "HLRescore dict u.lat": "nothing is asked for",
        "HLRescore -w dict u.lat": "-w would replace u.lat",
        "HLRescore -f -n few dict u.lat": "is missing from the language model few",
        "HLRescore -f one u.lat": '"AB", variant 2, is missing from the dictionary',
        "HLRescore -f dict loop.lat": "loop.lat: the links make a loop",
    }.items():
        refusal = run(line, status=None)
        assert refusal.exit_code and cause in refusal.stderr
