"""Lines beyond the reference set, run by HTK itself and by us. OUT stands for each side's own folder."""

import wave
from pathlib import Path

import numpy as np
import pytest
from htk_compare import assert_same_features, assert_same_labels, assert_same_models, undated

from avfuse.htk.formats.labels import Label, format_mlf

TIED = "-H expected/pass1/tied.mmf -S test.scp -i OUT/rec.mlf"
CODING = "SOURCEKIND=WAVEFORM TARGETRATE=100000 WINDOWSIZE=250000 "


@pytest.fixture
def both(run, real_htk):
    """Returns what each side prints."""

    def both(line, config=None):
        if config is not None:
            Path("config").write_text(config.replace(" ", "\n") + "\n")
            line = line.replace(" ", " -C config ", 1)
        theirs = real_htk(line.replace("OUT", "htk"))
        return run(line.replace("OUT", "out")).stdout, theirs

    return both


def assert_same_model_folders(first=()):
    names = sorted(path.name for path in Path("htk").iterdir())
    assert names == sorted(path.name for path in Path("out").iterdir() if path.is_file())
    names.sort(key=lambda name: name not in first)
    assert_same_models(*([f"{side}/{name}" for name in names] for side in ("out", "htk")))


def split_off_macros(path):
    macros, marker, models = Path(path).read_text().partition("~h")
    Path("macros").write_text(macros)
    Path("hmmdefs").write_text(marker + models)


@pytest.mark.parametrize(
    ("operands", "config"),
    [
        ("7_jackson_0.wav", CODING + "SOURCEFORMAT=WAV TARGETKIND=MFCC_E_D_A_T"),
        ("7_jackson_0.wav", CODING + "SOURCEFORMAT=WAV TARGETKIND=MFCC_E_0_Z SILFLOOR=10 ESCALE=1"),
        (
            "7_jackson_0_16k.wav",
            "SOURCEFORMAT=WAV TARGETRATE=80000 TARGETKIND=FBANK_E_D_Z USEHAMMING=F PREEMCOEF=0",
        ),
        ("-F WAV -s 500000 -e 2250000 7_jackson_0.wav", CODING + "TARGETKIND=MFCC_0_D CEPLIFTER=0"),
        ("-F WAV a=7_jackson_0.wav[400,2000]", CODING + "TARGETKIND=MFCC"),
        ("-F WAV 7_jackson_0_44k.wav", ""),
        ("-F WAV -s 550000 -e -1000000 7_jackson_0.wav + 7_jackson_0.wav", ""),
        ("-F WAV stereo.wav", ""),
        ("-F WAV stereo.wav", "STEREOMODE=RIGHT"),
        ("-F WAV bytes.wav", ""),
        ("-F NIST sound.sph", CODING + "TARGETKIND=MFCC_0"),
        ("-F NOHEAD sound.raw", "SOURCERATE=625"),
        ("-F NOHEAD sound.raw", "SOURCERATE=625 BYTEORDER=VAX"),
        ("-F NOHEAD sound.raw", "SOURCERATE=625 BYTEORDER=NONVAX"),
        ("expected/crc.htk", "TARGETKIND=MFCC_0_D_A_Z DELTAWINDOW=3"),
        ("a=expected/mfcc_0.htk[5,20]", "TARGETKIND=MFCC_D_Z SAVECOMPRESSED=T"),
        ("expected/options.htk", "TARGETKIND=MFCC_D_A_T"),
        ("expected/options.htk", "TARGETKIND=MFCC_E_D_Z"),
        ("expected/fbank.htk", "TARGETKIND=MFCC_D NUMCEPS=8"),
        ("expected/melspec.htk", "TARGETKIND=FBANK"),
        ("-s 550000 -e -1050000 expected/crc.htk + expected/crc.htk", ""),
        ("-I timed.mlf -i OUT/labels.mlf -x b 2 expected/crc.htk", ""),
        ("-I timed.mlf -i OUT/labels.mlf -n 2 3 -m 200000 expected/crc.htk", ""),
        ("-I timed.mlf -i OUT/labels.mlf expected/crc.htk + expected/crc.htk", ""),
    ],
)
def test_hcopy(operands, config, reference, both):
    reference("features")
    with wave.open("7_jackson_0.wav") as sound:
        samples = np.frombuffer(sound.readframes(3456), "<i2")
    for name, channels, data in [("stereo", 2, samples), ("bytes", 1, (samples // 256 + 128).astype("u1"))]:
        with wave.open(f"{name}.wav", "w") as sound:
            sound.setparams((channels, data.itemsize, 8000, 0, "NONE", ""))
            sound.writeframes(data.tobytes())
    header = (
        "NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i 3456\nsample_rate -i 16000\n"
        "sample_n_bytes -i 2\nsample_byte_format -s2 10\nend_head\n"
    )
    Path("sound.sph").write_bytes(header.encode().ljust(1024) + samples.astype(">i2").tobytes())
    Path("sound.raw").write_bytes(samples.tobytes())
    labels = [Label(name, at * 1000000, (at + 1) * 1000000) for at, name in enumerate("abcb")]
    Path("timed.mlf").write_text(format_mlf([("*/crc.lab", labels)]))

    both(f"HCopy {operands} OUT/copy.htk", config)
    assert_same_features("out/copy.htk", "htk/copy.htk")
    if "-i" in operands:
        assert (
            Path("out/labels.mlf").read_text().replace("out/", "htk/") == Path("htk/labels.mlf").read_text()
        )


@pytest.mark.parametrize(
    ("arguments", "config"),
    [
        ("-s 39 -i 5 -o expected/crc.htk", ""),
        ("-h -t -z expected/options.htk expected/fbank.htk", ""),
        ("-o -e 1 expected/melspec.htk", ""),
        ("-n 2 -o -e 1 expected/mfcc_0_d_a.htk", ""),
        ("-n 3 -o -e 1 expected/mfcc_0_d_a.htk", ""),
        ("-n 4 -o -t -e 1 expected/mfcc_e_d_a_z.htk", "TARGETKIND=MFCC_E_D_A_N_Z"),
        ("-n 3 -o -t -e 1 expected/mfcc_e_d_a_z.htk", "TARGETKIND=MFCC_E_D_A_N_Z"),
        ("-n 3 -o -t -e 1 expected/mfcc_e_d_a_z.htk", "TARGETKIND=MFCC_E_D_N_Z"),
        ("-n 2 -o -t -e 1 expected/mfcc_e_d_a_z.htk", "TARGETKIND=MFCC_D_Z"),
        ("-F WAV -h 7_jackson_0.wav", ""),
        ("-F WAV -r -s 5 -e 7 7_jackson_0.wav", ""),
    ],
)
def test_hlist(arguments, config, reference, both):
    reference("features")
    ours, theirs = both(f"HList {arguments}", config)
    assert ours == theirs


def write_prototype(widths, kind, *, components=1, weights=""):
    def mixture(width):
        gaussian = f"<Mean> {width} {'0 ' * width} <Variance> {width} {'1 ' * width}\n"
        return "".join(f"<Mixture> {at + 1} {1 / components} {gaussian}" for at in range(components))

    streams = "".join(f"<Stream> {at} {mixture(width)}" for at, width in enumerate(widths, start=1))
    state = f"<NumMixes> {f'{components} ' * len(widths)} {weights} {streams}"
    Path("proto").write_text(
        f"~o <StreamInfo> {len(widths)} {' '.join(map(str, widths))} <VecSize> {sum(widths)} <{kind}>\n"
        f"<BeginHMM> <NumStates> 5 <State> 2 {state} <State> 3 {state} <State> 4 {state}\n"
        "<TransP> 5  0 1 0 0 0  0 .6 .3 .1 0  0 0 .6 .4 0  0 0 0 .7 .3  0 0 0 0 0 <EndHMM>\n"
    )


@pytest.mark.parametrize(
    ("kind", "widths"),
    [
        ("MFCC_0_D_A", (36, 3)),
        ("MFCC_0_D_A", (26, 13)),
        ("MFCC_0_D_A", (13, 13, 13)),
        ("MFCC_0_D_A", (12, 12, 12, 3)),
        ("MFCC_0_D_A_N", (12, 12, 12, 2)),
        ("MFCC_0_D_A_N", (36, 2)),
        ("MFCC_0_D_Z", (12, 12, 2)),
        ("MFCC_0_D", (13, 13)),
    ],
)
def test_streams_take_the_same_columns(kind, widths, reference, both):
    reference("tied")
    write_prototype(widths, kind)
    both("HCompV -m -v 0.5 -S train.scp -M OUT -o flat proto", f"TARGETKIND={kind}")
    assert_same_model_folders()


@pytest.mark.parametrize(
    "line",
    [
        "HCompV -m -I timed.mlf -l nine",
        "HInit -i 1",
        "HInit -i 4 -o first",
        "HInit -I timed.mlf -l nine -v 5",
        "HRest -i 3",
        "HRest -i 2 -B",
        "HRest -e 0.5 -I timed.mlf -l nine -v 5",
    ],
)
@pytest.mark.parametrize("weights", ["", "<SWeights> 2 1.6 0.4"])
def test_training_one_model(line, weights, reference, both, real_htk):
    reference("tied")
    real_htk("HVite -w loop.slf -H expected/tied.mmf -S train.scp -i timed.mlf -y lab -o S dict hmmlist")
    Path("timed.mlf").write_text(Path("timed.mlf").read_text().replace(" 2\n", " two\n"))
    write_prototype((7, 6), "MFCC_0", weights=weights)
    if line.startswith("HRest"):
        real_htk("HInit -i 1 -S train.scp proto")
    both(f"{line} -S train.scp -M OUT proto")
    assert_same_model_folders()


@pytest.mark.parametrize("line", ["HInit -n -i 2", "HRest -i 3", "HRest -i 1 -w 10000"])
def test_training_one_model_with_mixtures(line, reference, both, real_htk):
    reference("tied")
    write_prototype((13,), "MFCC_0", components=3)
    real_htk("HInit -i 1 -S train.scp proto")
    both(f"{line} -S train.scp -M OUT proto")
    assert_same_model_folders()


@pytest.mark.parametrize("flags", ["-u mw", "-u tv", "-m 15", "-w 10000", "-t 250 150 1000 -B", "-v 10"])
def test_herest(flags, reference, both):
    reference("tied")
    split_off_macros("expected/tied.mmf")
    Path("macros").write_text(
        Path("macros").read_text().replace("varFloor1", "unused" if "-v" in flags else "varFloor1")
    )
    ours, theirs = both(f"HERest {flags} -I phones.mlf -S train.scp -H macros -H hmmdefs -M OUT hmmlist")
    assert_same_model_folders(first=["macros"])
    assert ours.splitlines()[0] == theirs.splitlines()[0]


@pytest.mark.parametrize(
    ("flags", "config"),
    [("", ""), ("-H macros", ""), ("-o new", "KEEPDISTINCT=T"), ("-H macros", "KEEPDISTINCT=T")],
)
def test_models_in_files_of_their_own(flags, config, reference, both):
    reference("twostream")
    split_off_macros("flat/models.mmf")
    Path("own").mkdir()
    for name in Path("hmmlist").read_text().split():
        Path(f"own/{name}.def").write_text(Path("expected/compv/proto").read_text().replace("proto", name))
    both(f"HERest {flags} -d own -x def -I words.mlf -S train.scp -M OUT hmmlist", config)
    assert_same_model_folders(first=["macros"])


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("tied", "AT 2 3 0.2 {ah.transP} AT 3 2 0.5 {ah.transP} RT 4 4 {(ah,ay).transP}"),
        ("tied", "MU 3 {*.state[2-4].mix} MU +2 {(ah,n).state[2,4].mix}"),
        ("tied", "UT {ih.transP} UT {*.state[4]} UT {z.state[2].mix[1].cov}"),
        ("tied", "TI x {n.transP,r.transP} TI y {(r,n).state[2-3].mix[2]} TI z {(t,w,ax).state[2-3]}"),
        ("tied", "CL triphones TI T_n {(*-n+*,n+*,*-n).transP}"),
        ("twostream", "MU 3 {(one,two).state[2].mix} MU 4 {two.state[3].stream[2].mix}"),
        ("twostream", "TI x {(one,two).state[2-5]} TI y {s*.state[2].stream[2].mix[1].mean}"),
    ],
)
def test_hhed(name, script, reference, both):
    reference(name)
    split_off_macros("expected/pass1/tied.mmf" if name == "tied" else "expected/pass3/models.mmf")
    Path("triphones").write_text("sil\nsp\nw+ah\nw-ah+n\nah-n\nn+ay\nn-ay+n\nay-n ah-n\nth+r\n")
    Path("script").write_text(script + "\n")
    both("HHEd -H macros -H hmmdefs -M OUT script hmmlist")
    assert_same_model_folders(first=["macros"])


@pytest.mark.parametrize(
    "flags",
    [
        "-w loop.slf -p -10 -m -l somewhere -y lab",
        "-w loop.slf -p -10 -f",
        "-w loop.slf -r 2 -f -m -o N",
        "-w loop.slf -r 2 -t 200 -o NC",
        "-w loop.slf -p 5 -f -m -o MC",
        "-w weighted.slf -s 3 -p -2",
        "-w weighted.slf -s 3 -m",
        "-a -b sil -I words.mlf -m -o SWT -t 250",
        "-a -I words.mlf -o ST -t 1 100 1000",
    ],
)
def test_hvite(flags, reference, both):
    reference("tied")
    dictionary = Path("dict").read_text().replace("zero z iy", "zero [ZERO] 0.5 z iy")
    Path("dict").write_text(dictionary + ("mark [!] sil\n" if "-m" in flags else "mark [!]\n"))
    Path("weighted.slf").write_text(
        "base=10\nN=8 L=10\nI=0\nI=1\nI=2\nI=3\nI=4\nI=5\nI=6\nI=7\nJ=0 S=0 E=1 W=sil\nJ=1 S=1 E=2 W=!NULL\n"
        "J=2 S=2 E=3 W=zero l=-1\nJ=3 S=2 E=4 W=nine l=0\nJ=4 S=3 E=2 W=!NULL l=-0.5\nJ=5 S=4 E=2 W=!NULL\n"
        "J=6 S=3 E=5 W=mark l=-0.25\nJ=7 S=4 E=5 W=mark\nJ=8 S=5 E=6 W=sil l=-3\nJ=9 S=6 E=7 W=!NULL l=-4\n"
    )
    both(f"HVite {TIED} {flags} dict hmmlist")
    assert_same_labels("out/rec.mlf", "htk/rec.mlf")


@pytest.mark.parametrize(
    ("monophones", "config", "flags"),
    [(False, "", ""), (True, "", ""), (True, "FORCECXTEXP=T ALLOWXWRDEXP=F", ""), (False, "", "-o X")],
)
def test_word_internal_triphones(monophones, config, flags, reference, both, real_htk):
    reference("tied")
    names = ["sil", "sp", *(Path("hmmlist").read_text().split() if monophones else [])]
    for line in Path("dict").read_text().splitlines():
        phones = [name for name in line.split()[1:] if name[0] != "[" and name not in ("sil", "sp")]
        for left, phone, right in zip(["", *phones], phones, [*phones[1:], ""], strict=False):
            names.append(f"{left}-{phone}+{right}".strip("-+"))
    Path("triphones").write_text("".join(f"{name}\n" for name in sorted(set(names))))
    Path("script").write_text("CL triphones\n")
    real_htk("HHEd -H expected/pass1/tied.mmf -w triphones.mmf script hmmlist")
    both(f"HVite {flags} -m -w loop.slf -H triphones.mmf -S test.scp -i OUT/rec.mlf dict triphones", config)
    assert_same_labels("out/rec.mlf", "htk/rec.mlf")


@pytest.mark.parametrize(
    "flags",
    [
        "-h",
        "-h -f -t -m 5",
        "-h -f -p -k %%%_*",
        "-f -p -k *%%_*",
        "-k ?%%*",
        "-a Phrases -b Phones -m 3",
        "-t -e b c -e c d -e a b -z sil",
        "-t -c -s -e x a",
        "-p -n -e ??? b",
    ],
)
def test_hresults(flags, reference, both):
    reference("scoring")
    ours, theirs = both(f"HResults {flags} -I ref.mlf labels hyp.mlf")
    assert undated(ours) == undated(theirs)


@pytest.mark.parametrize("flags", ["-f", "-f -h"])
def test_percentages_are_rounded_alike(flags, folder, both):
    cases = [(hits, words) for words in (32, 160) for hits in range(1, words, 2)]
    Path("ref.mlf").write_text(format_mlf((f"*/{h}_{n}.lab", [Label("a")] * n) for h, n in cases))
    Path("hyp.mlf").write_text(format_mlf((f"*/{h}_{n}.rec", [Label("a")] * h) for h, n in cases))
    Path("labels").write_text("a\n")
    ours, theirs = both(f"HResults {flags} -I ref.mlf labels hyp.mlf")
    assert undated(ours) == undated(theirs)
