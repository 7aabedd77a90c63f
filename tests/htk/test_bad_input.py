"""Each fault is refused with its place and cause, nothing is lost, and white space changes nothing."""

import struct
import wave
from pathlib import Path

import numpy as np
import pytest
from htk_compare import undated
from htk_toy import write_frames, write_task
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

HEREST = "HERest -C config -I words.mlf -S all.scp -H models.mmf -M out list"
HVITE = "HVite -w net -S all.scp -H models.mmf -i out/rec.mlf dict list"
ALIGN = "HVite -a -m -I words.mlf -S all.scp -H models.mmf -i out/rec.mlf dict list"
HHED = "HHEd -H models.mmf -M out script list"
# Each kind of input, with a command that reads it.
READERS = {
    "models.mmf": HEREST,
    "binary.mmf": HVITE.replace("models", "binary"),
    "list": HEREST,
    "words.mlf": ALIGN,
    "all.scp": HEREST,
    "config": HEREST,
    "dict": HVITE,
    "net": HVITE,
    "loop.gram": "HParse loop.gram out/net",
    "script": HHED,
    "u0.rec": "HResults -t -I words.mlf list u0.rec",
    "u0.htk": HVITE,
    "packed.htk": "HList -h -o packed.htk",
    "sound.wav": "HCopy -C coding sound.wav out/sound.htk",
    "coding": "HCopy -C coding sound.wav out/sound.htk",
    "sound.sph": "HCopy -F NIST sound.sph out/sound.htk",
    "HER1.acc": "HERest -p 0 -H models.mmf -M out list HER1.acc",
}
TEXT_FILES = [
    "models.mmf",
    "list",
    "words.mlf",
    "all.scp",
    "config",
    "dict",
    "net",
    "loop.gram",
    "script",
    "u0.rec",
]


@pytest.fixture(autouse=True)
def task(run):
    write_task()
    Path("config").write_text("# The data is ready.\nHPARM: TARGETKIND = USER\n")
    Path("coding").write_text(
        "SOURCEFORMAT = WAV\nTARGETKIND = MFCC_E_D\nTARGETRATE = 100000\nNUMCHANS = 14\n"
    )
    Path("script").write_text(
        'MU 2 {*.state[2-3].mix}\nTI "t" {(a,b).transP}\nAT 2 4 0.1 {a.transP}\nSW 2 0.5\n'
    )
    Path("u0.rec").write_text('0 600000 a -1.5\n600000 900000 "a" -2.5\n')
    write_frames("packed.htk", np.arange(12).reshape(3, 4), "MFCC_E_D_C")
    with wave.open("sound.wav", "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(np.arange(300, dtype="<i2").tobytes())
    header = b"NIST_1A\n 96\nsample_count -i 4\nsample_rate -i 8000\nsample_byte_format -s2 01\nend_head\n"
    Path("sound.sph").write_bytes(header.ljust(96) + bytes(8))
    run("HParse loop.gram net")
    run("HHEd -B -H models.mmf -w binary.mmf script list")
    run("HERest -p 1 -I words.mlf -S all.scp -H models.mmf list")


def outputs():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def swap(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))
    return text[: text.index(old)].count("\n") + 1


def little_endian(data):
    header = struct.pack("<iihH", *struct.unpack(">iihH", data[:12]))
    return header + np.frombuffer(data[12:], ">f4").astype("<f4").tobytes()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-5], "the file is truncated"),
        (lambda data: data[:7], "the file is truncated"),
        (lambda data: data + bytes(4), "the file is too long"),
        (lambda data: b"\x7f\xff\xff\xff" + data[4:], "the file is truncated: its header claims 2147483647"),
        (lambda data: data[:-4] + b"\x7f\xc0\0\0", "frame 17 holds a value that is not a number"),
        (lambda data: Path("sound.wav").read_bytes(), "this is a WAV sound file"),
    ],
)
@pytest.mark.parametrize("line", [HEREST, HVITE])
def test_damaged_features(damage, cause, line, run):
    Path("u2.htk").write_bytes(damage(Path("u2.htk").read_bytes()))
    assert run(line, status=1).stderr.startswith(f"error: u2.htk: {cause}")
    assert not outputs()


def test_a_failed_checksum_is_found_also_through_a_segment(run):
    run("HCopy u0.htk checked.htk")
    run("HList a=checked.htk[0,1]")
    Path("damaged.htk").write_bytes(
        bytes(b ^ (at == 99) for at, b in enumerate(Path("checked.htk").read_bytes()))
    )
    assert "damaged.htk: the checksum fails" in run("HList a=damaged.htk[0,1]", status=1).stderr


@pytest.mark.parametrize(
    ("width", "kind", "cause"),
    [
        (4, "USER", "the vector size is 4 (USER), but the models' is 3"),
        (3, "MFCC", "the parameter kind is MFCC"),
    ],
)
def test_data_that_disagrees_with_the_models(width, kind, cause, run):
    write_frames("u1.htk", np.ones((9, width)), kind)
    assert f"u1.htk: {cause}" in run(HVITE, status=1).stderr


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("models.mmf", "<STATE> 3", '<STATE> 3 ~s "gone"', 'the macro ~s "gone" is undefined'),
        ("models.mmf", "<DIAGC>", "<FULLC>", "full covariances (<FULLC>) are not supported"),
        ("models.mmf", "<VARIANCE> 1", "<InvCovar> 1", "full covariances (<INVCOVAR>) are not supported"),
        ("models.mmf", '~h "b"', '~j "lda"', "transforms within models (~j) are not supported"),
        ("models.mmf", "<MEAN> 2", "<MEAN> 8000", "8000 values should follow, but 2 do"),
        ("models.mmf", "<NUMSTATES> 4", "<NUMSTATES> 999999", "the number of states is 999999"),
        ("list", "b", "c", 'the model "c" is undefined'),
        ("words.mlf", '"*/u1.lab"', "u1 lab", "stands where a file's pattern should"),
        ("dict", "b b", "b c", '"b" needs the unlisted model "c"'),
        ("net", "W=b", "W=c", '"c" is missing from the dictionary dict'),
        ("net", " L=", " L=99999999", "the header claims"),
        ("net", "VERSION=1.0", "SUBLAT=digits", "sub-lattices (SUBLAT) are not supported"),
        ("loop.gram", "< $word", "< $wrod", 'the variable $wrod is not defined.\nDid you mean "$word"?'),
        ("loop.gram", "< $word >", "<< $word >>", "context-dependent loops (<< >>) are not supported"),
        ("loop.gram", "a | b", "[" * 5000 + "a" + "]" * 5000, "nested more than 100 deep"),
        ("loop.gram", "a | b;", "a;" + "$word = $word $word;" * 60, "expands to more than 500,000 parts"),
        ("script", "SW 2 0.5", "XF lda", 'the command "XF" is not supported'),
        ("script", "SW 2 0.5", "SW 2 12", "in HTK this sets the stream's width to 12"),
        ("script", "AT 2 4", "AT 2 9", "a model with 4 states has no transition from 2 to 9"),
        ("config", "HPARM: TARGETKIND = USER", '#include "config"', "more than 100 files are included"),
        ("u0.rec", ' "a" -2.5', "", "two times have no label"),
    ],
    ids=lambda value: value[:24],
)
def test_a_fault_in_a_text_file_is_named_with_its_line(name, old, new, cause, run):
    line = swap(name, old, new)
    message = run(READERS[name], status=1).stderr
    assert message.startswith(f"error: {name}, line {line}: ")
    assert cause in message
    assert not outputs()


def test_a_word_missing_from_the_dictionary(run):
    swap("words.mlf", '"*/u2.lab"\na\na', '"*/u2.lab"\na\naa')
    assert run(ALIGN, status=1).stderr.startswith(
        'error: words.mlf, line 12: "aa" is missing from the dictionary dict.\nDid you mean "a"?'
    )


def test_an_entry_without_its_full_stop_does_not_swallow_the_next(run):
    swap("words.mlf", ".\n", "")
    assert "words.mlf, line 2: the entry that begins here has no end" in run(ALIGN, status=1).stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (HEREST.replace("-I", "-u tmvwa -I"), "-u a estimates only transforms"),
        (HEREST.replace("-I", "-u x -I"), "-u x is not supported"),
        (HVITE.replace("-w", "-j 1 -w"), "the flag -j (incremental adaptation) is not supported"),
        (HEREST.replace("-I", "-t wide -I"), '-t takes F [F F], but is given "wide"'),
        (HEREST + " -T 1", "-T stands among the operands"),
        (HVITE.replace("-w net", ""), "Give -w NETWORK to recognise, or -a"),
        ("HCopy -F ESPS a b", "SOURCEFORMAT = ESPS is not supported"),
        ("HCopy u0.htk out/a u1.htk", "u1.htk has no target"),
        ("HParse loop.gram", "the operands are grammar network, but the line has 1"),
    ],
)
def test_wrong_command_lines(line, cause, run):
    assert cause in run(line, status=2).stderr
    assert not outputs()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ('HPARMFILTER = "gunzip -c $"', "HPARMFILTER = gunzip -c $ is not supported"),
        ("NUMCHANS = many", "NUMCHANS = many is not supported.\nGive a whole number"),
        ("TARGETKIND = MFCC_X", '"MFCC_X" is not a parameter kind'),
    ],
)
def test_unsupported_settings(setting, cause, run):
    Path("config").write_text(f"\n{setting}\n")
    assert f"config, line 2: {cause}" in run(HEREST, status=2).stderr


def test_a_misspelled_setting_gets_a_warning_and_no_more(run):
    Path("config").write_text("TARGETKIDN = USER\nSAVEGLOBOPTS = T\nBINARYACCFORMAT = T\n")
    assert run(HEREST).stderr == (
        "warning: config, line 1: the setting TARGETKIDN is unknown, and has no effect. "
        'Did you mean "TARGETKIND"?\n'
    )


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("u2.htk", little_endian),
        ("words.mlf", lambda data: data.removesuffix(b".\n")),
        ("words.mlf", lambda data: data.replace(b".\n", b".\n.\n")),
        ("dict", lambda data: data + b"'em a\ncaf\xe9 b\n"),
        ("models.mmf", lambda data: data + data[data.index(b'~h "b"') :]),
    ],
)
def test_what_htk_tolerates_changes_nothing(name, change, run):
    run(ALIGN)
    before = outputs()
    Path(name).write_bytes(change(Path(name).read_bytes()))
    run(ALIGN)
    assert outputs() == before


def test_models_are_replaced_together_or_not_at_all(run):
    Path("macros").write_text('~o <VECSIZE> 3 <STREAMINFO> 2 2 1 <USER> ~v "varFloor2" <VARIANCE> 1 0.5')
    line = "HERest -I words.mlf -S all.scp -s out -H macros -H models.mmf -M . list"
    before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
    assert "out: this is a folder" in run(line, status=1).stderr
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before
    run(line.replace("-s out", ""))
    assert Path("models.mmf").read_bytes() != before[Path("models.mmf")]


@pytest.mark.parametrize("name", TEXT_FILES)
@pytest.mark.parametrize(
    "respell",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", "\n \n"),
        lambda text: text.replace(" ", "\t").replace("\n", "\t\n\t"),
        lambda text: text.rstrip("\n"),
    ],
    ids=["bom", "crlf", "blank lines", "tabs", "no last newline"],
)
def test_spelling_of_white_space_changes_nothing(name, respell, run):
    before = undated(run(READERS[name]).stdout), outputs()
    Path(name).write_bytes(respell(Path(name).read_text()).encode())
    assert (undated(run(READERS[name]).stdout), outputs()) == before


PIECES = [
    b"",
    b"\0",
    b"\xff\xff",
    b"\x7f",
    b"0",
    b"-",
    b"9" * 12,
    b"e99",
    b"nan",
    b'"',
    b"\\",
    b"\n",
    b" ",
    b"~",
    b"{",
    b".",
]
edits = st.tuples(
    st.integers(0, 1000),
    st.sampled_from([0, 1, 2, 9, 10**6]),
    st.sampled_from(PIECES) | st.binary(max_size=2),
)


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_refused(name, run):
    whole = Path(name).read_bytes()

    @settings(max_examples=40, suppress_health_check=[HealthCheck.too_slow])
    @given(st.lists(edits, min_size=1, max_size=3))
    def check(changes):
        data = whole
        for position, cut, piece in changes:
            # Squared, as headers deserve more damage than bodies.
            at = int((position / 1000) ** 2 * len(data))
            data = data[:at] + piece + data[at + (len(piece) if cut == 2 else cut) :]
        Path(name).write_bytes(data)
        result = run(READERS[name], status=None)
        assert result.exit_code == 0 or result.stderr.count("error: ") == 1

    check()
