"""`avfuse import`, on models of tones that are made from HCopy's features."""

import json
import shlex
import wave
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from avfuse.api import AvfuseError, Recogniser, import_htk
from avfuse.cli.main import main
from avfuse.hmm.model.tying import ACROSS
from avfuse.htk.formats.parameters import read_parameters

HERTZ = {"sil": 0, "a": 400, "b": 1100, "c": 2500}
SAID = ["sil", "a", "b", "sil", "c", "a", "sil"]
SECONDS = 0.3
CODING = "TARGETRATE = 100000\nWINDOWSIZE = 250000\nUSEPOWER = T\nSOURCEFORMAT = WAV\n"
LINE = "import hmmdefs --config config --dictionary dict --to model"


def avfuse(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def write_models(frames, kind, names):
    """Each name gets one state, of the frames of its centre's tone."""
    parts = dict(zip(SAID, (part[4:-4] for part in np.array_split(frames, len(SAID))), strict=True))
    width, text = frames.shape[1], f"~o <VECSIZE> {frames.shape[1]} <{kind}>\n"
    for name in names:
        own = parts.get(name.split("-")[-1].split("+")[0], parts["sil"])
        mean, variance = (" ".join(map(str, row)) for row in (own.mean(axis=0), frames.var(axis=0) / 2))
        first = "0 0.5 0.5" if name == "sp" else "0 1 0"
        text += f'~h "{name}" <BEGINHMM> <NUMSTATES> 3 <STATE> 2 <MEAN> {width} {mean} <VARIANCE> {width} '
        text += f"{variance} <TRANSP> 3 {first} 0 0.9 0.1 0 0 0 <ENDHMM>\n"
    Path("hmmdefs").write_text(text)


@pytest.fixture
def system(run):
    def make(kind="PLP_0_D_A_Z", rate=8000, names=("a", "b", "c", "sil", "sp")):
        times = np.arange(round(SECONDS * rate)) / rate
        sound = np.concatenate([8000 * np.sin(2 * np.pi * HERTZ[name] * times) for name in SAID])
        with wave.open("x.wav", "wb") as file:
            file.setparams((1, 2, rate, 0, "NONE", ""))
            file.writeframes(np.random.default_rng(0).normal(sound, 50).astype("<i2").tobytes())
        Path("config").write_text(f"{CODING}SOURCERATE = {1e7 / rate}\nTARGETKIND = {kind}\n")
        run("HCopy -C config x.wav x.fea")
        frames = read_parameters("x.fea", None).frames
        write_models(frames, kind, names)
        Path("dict").write_text("AB a b sp\nCA [CA] c a sp\nBC b c sp\nSENT-END [] sil\n")
        return frames

    return make


@pytest.mark.parametrize("kind, rate", [("PLP_0_D_A_Z", 11025), ("MFCC_E_D_A", 16000), ("FBANK", 8000)])
def test_an_imported_model_has_hcopys_features_and_finds_the_words(system, kind, rate):
    frames = system(kind, rate)
    assert f"at {rate} Hz, and 3 words" in avfuse(LINE).stdout
    assert np.allclose(Recogniser.load("model").features("x.wav")["audio"][: len(frames)], frames, atol=1e-4)
    assert avfuse("recognize model x.wav").stdout == "x.wav\tab ca\n"
    phones = json.loads(avfuse("recognize model x.wav --align 'AB, ca.' --json").stdout)["phones"]
    assert [each["phone"] for each in phones] == ["a", "b", "c", "a"]
    assert [each["start"] for each in phones] == pytest.approx([0.3, 0.6, 1.2, 1.5], abs=0.04)


def test_the_kind_is_the_models_own_and_not_what_hcopy_stored(system):
    frames = np.delete(system("MFCC_0_D_Z"), 12, axis=1)
    write_models(frames, "MFCC_0_D_N_Z", HERTZ)
    Path("config").write_text(f"{CODING}TARGETKIND = MFCC_0\n")
    model = Recogniser.load(import_htk("hmmdefs", config="config", dictionary="dict", to="model", rate=8000))
    assert np.allclose(model.features("x.wav")["audio"][: len(frames)], frames, atol=1e-4)


def test_triphones_within_words_follow_their_list(system):
    system(names=("a+b", "a-b", "c+a", "c-a", "a-b+c", "b", "sil", "sp"))
    Path("tiedlist").write_text("a+b\na-b\nb+c a-b+c\nsil\nsp\n")
    Path("dict").write_text("AB A1 B\nCA C A0\nCAB C A1 B\nDAB D A1 B\n")
    assert "such as tiedlist" in avfuse(LINE, status=1).stderr
    result = avfuse(f"{LINE} tiedlist config")
    assert "within words" in result.stdout and "no model of D" in result.stderr and "c-a+b" in result.stderr
    name = Recogniser.load("model").system.tying.name
    assert name(ACROSS + "a", "b", "c") == "a-b+c" and name("a", "b", ACROSS + "c") == "a-b"
    assert name("c", "a", "b") == "a+b" and name("c", "b", "a") == "b"
    assert avfuse("recognize model x.wav").stdout == "x.wav\tab ca\n"


def test_triphones_across_words_have_silence_as_a_context(system):
    system(names=("pau-a+b", "a-b+pau", "a-b+c", "pau-c+a", "b-c+a", "c-a+pau", "pau"))
    assert "across words" in avfuse(f"{LINE} --silence pau").stdout
    name = Recogniser.load("model").system.tying.name
    assert [name("a", "b", ACROSS + right) for right in ("c", "sil")] == ["a-b+c", "a-b+pau"]
    assert avfuse("recognize model x.wav").stdout == "x.wav\tab ca\n"


@pytest.mark.parametrize(
    "option, text",
    [
        ("--grammar", "( SENT-END BC CA SENT-END )"),
        (
            "--network",
            "N=4 L=3\nI=0 W=!NULL\nI=1 W=BC\nI=2 W=CA\nI=3 W=!NULL\nJ=0 S=0 E=1\nJ=1 S=1 E=2\nJ=2 S=2 E=3\n",
        ),
        ("--language-model", "\\data\\\nngram 1=4\n\\1-grams:\n-99 <s>\n-1 </s>\n-1 BC\n-1 CA\n\\end\\\n"),
    ],
)
def test_the_sentences_can_be_given(system, option, text):
    system()
    Path("given").write_text(text)
    avfuse(f"{LINE} {option} given")
    said = avfuse("recognize model x.wav").stdout.split()[1:]
    assert "ab" not in said and said[-2:] == ["bc", "ca"]


def test_the_prosodylab_aligners_settings_are_read(system):
    system()
    Path("c.yaml").write_text(
        "HCopy: {TARGETRATE: 100000.0, WINDOWSIZE: 250000.0, USEPOWER: T}\nsamplerate: 8000"
    )
    avfuse(LINE)
    avfuse("import hmmdefs --config c.yaml --dictionary dict --to other")
    assert Path("other/model.json").read_text() == Path("model/model.json").read_text()


@pytest.mark.parametrize(
    "file, old, new, more, cause",
    [
        ("config", "TARGETRATE", "#", "", "TARGETRATE is not set"),
        ("config", "PLP", "MFCC", "", "but the models are of PLP"),
        ("config", "USEPOWER = T", "NUMCEPS = 8", "", "makes 27 columns"),
        ("config", "USEPOWER = T", "VARSCALEMASK = %%", "", "a file for each speaker"),
        ("config", "", "", "--rate 16", "the sampling rate is 16 Hz"),
        ("config", "", "", "--scale nan", "--scale is nan"),
        ("hmmdefs", "PLP_0_D_A_Z", "USER", "", "HCopy does not make"),
        ("hmmdefs", '"sil"', '"pau"', "", "--silence"),
        ("dict", " a ", " x ", "", "models lack: x"),
        ("dict", "AB a b sp\nCA [CA] c a sp\nBC b c sp\nSENT-END", "1 [AB] a b\n0", "", "Julius"),
        ("list", "", "a\nd e\n", "list", 'list, line 2: the model "e" is listed'),
        ("gram", "", "( AB ZZ )", "--grammar gram", '"zz" cannot be spelled'),
    ],
)
def test_what_cannot_be_imported_is_refused_and_leaves_nothing(system, file, old, new, more, cause):
    system()
    Path(file).write_text(Path(file).read_text().replace(old, new) if Path(file).exists() else new)
    result = CliRunner().invoke(main, shlex.split(f"{LINE} {more}"), catch_exceptions=False)
    assert result.exit_code and cause in result.stderr and not Path("model").exists()


def test_several_streams_are_refused(system):
    system()
    state = "".join(f"<STREAM> {n} <MEAN> 1 0 <VARIANCE> 1 1 " for n in (1, 2))
    Path("hmmdefs").write_text(
        f'~o <STREAMINFO> 2 1 1 <MFCC> ~h "sil" <BEGINHMM> <NUMSTATES> 3 <STATE> 2 {state}'
        "<TRANSP> 3 0 1 0 0 0.5 0.5 0 0 0 <ENDHMM>"
    )
    assert "2 streams" in avfuse(LINE, status=1).stderr


def test_digital_silence_does_not_drown_the_words(system):
    system("MFCC_E")
    Path("config").write_text(Path("config").read_text() + "ENORMALISE = F\n")
    model = Recogniser.load(import_htk("hmmdefs", config="config", dictionary="dict", to="model"))
    assert np.abs(model.features(model.recording(sound=(np.zeros(800), 8000)))["audio"]).max() < 100


def test_a_folder_in_use_is_kept(system):
    system()
    with pytest.raises(AvfuseError, match="something is there already"):
        import_htk(["hmmdefs"], config=["config"], dictionary="dict", to=".")
