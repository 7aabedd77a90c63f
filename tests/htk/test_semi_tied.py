"""Semi-tied transforms, on frames whose columns are mixed by a known matrix, and beside HTK's."""

import re
from pathlib import Path

import numpy as np
import pytest
from htk_compare import assert_same_labels, definitions, model_differences
from htk_toy import LEVELS, SENTENCES, chain, state, write_frames, write_task

from avfuse.hmm.model.parameters import ModelSet
from avfuse.htk.formats.labels import read_mlf
from avfuse.htk.formats.transforms import read_adaptation

MIXING = np.array([[1, 0.8, 0], [0, 0.6, 0.7], [0, 0, 0.5]])
DATA = "-I words.mlf -S all.scp"
FORMS = ["BASECLASS=one", "BASECLASS=two", "SEMITIED2INPUTXFORM=T", 'BLOCKSIZE="IntVec 2 2 1"']


@pytest.fixture(autouse=True)
def task(folder):
    models = ModelSet(
        (3,), {name: chain(name, [state(at, (3,)) for at in own]) for name, own in LEVELS.items()}
    )
    models.floors[0] = np.full(3, 0.01)
    sentences, random = SENTENCES * 6, np.random.default_rng(0)
    write_task(models, sentences)
    for at, words in enumerate(sentences):
        levels = np.repeat([level for word in words for level in LEVELS[word]], 10)[:, None]
        # The states differ in their variances, which alone decides the matrix.
        spreads = 0.3 * (1 + (levels * [1, 2, 3] + 18) % [3, 5, 7] / 2)
        write_frames(f"u{at}.htk", levels + (spreads * random.normal(size=spreads.shape)) @ MIXING)
    for name, members in {"one": "*", "two": "ab"}.items():
        classes = "".join(f"<CLASS> {at} {{{m}.state[2-3].mix[1-2]}}\n" for at, m in enumerate(members, 1))
        heading = f'~b "{name}" <MMFIDMASK> * <PARAMETERS> MIXBASE <NUMCLASSES> {len(members)}\n'
        Path(name).write_text(heading + classes)


def configure(*settings):
    usual = ["TRANSKIND=SEMIT", "USEBIAS=F", "BASECLASS=one", "SPLITTHRESH=0.0", "MAXXFORMITER=30"]
    by_name = dict(line.split("=") for line in (*usual, *settings))
    Path("semi").write_text("".join(f"HADAPT:{name}={value}\n" for name, value in by_name.items()))


def estimating(into, flags=""):
    return f"HERest -C semi -H models.mmf -J . -K {into} -u stw -M {into} {flags} {DATA} list"


def likelihood(printed):
    return float(re.search(r"average log prob per frame = (\S+)", printed)[1])


def assert_close_models():
    """HTK sums the covariances in float32, which the matrix magnifies in the means."""
    ours, theirs = definitions("out/models.mmf"), definitions("htk/models.mmf")
    worst = model_differences(ours, theirs)
    assert ours.parent == theirs.parent and worst.pop("mean") < 0.1 and max(worst.values()) < 5e-3


def test_the_matrix_unmixes_the_columns(run):
    configure()
    run(estimating("out"))
    (found,) = read_adaptation(Path("out/SEMITIED"))["a", "SEMITIED"].maps
    sizes = np.sort(abs(found.matrix @ MIXING.T))
    assert (sizes[:, 1] < 0.2 * sizes[:, 2]).all()


@pytest.mark.parametrize("form", FORMS)
def test_later_calls_use_it_and_find_the_frames_likelier(form, run):
    run(f"HERest -H models.mmf -M . {DATA} list")
    plain = likelihood(run(f"HERest -T 1 -H models.mmf -M htk {DATA} list").stdout)
    configure(form)
    run(estimating("out", "-B"))
    assert likelihood(run(f"HERest -T 1 -H out/models.mmf -J out -M out {DATA} list").stdout) > plain + 0.05
    Path("script").write_text("MU 2 {*.state[2-3].mix}\n")
    run("HHEd -H out/models.mmf -M out script list")
    run("HParse loop.gram net")
    run("HVite -H out/models.mmf -J out -w net -i rec.mlf -S all.scp dict list")
    assert [
        "".join(label.name for label in own) for _, own in read_mlf(Path("rec.mlf")).entries
    ] == SENTENCES * 6


def test_parallel_jobs_give_the_same_transform(run):
    configure()
    run(estimating("out"))
    run(estimating("htk", "-p 1"))
    run("HERest -C semi -H models.mmf -K htk -u stw -M htk -p 0 list htk/HER1.acc")
    assert Path("out/SEMITIED").read_text() == Path("htk/SEMITIED").read_text()
    assert "differ in -u s" in run("HERest -H models.mmf -M htk -p 0 list htk/HER1.acc", status=1).stderr


@pytest.mark.parametrize("form", FORMS)
def test_beside_htk(form, run, real_htk):
    configure(form)
    run(estimating("out", "-B"))
    real_htk(estimating("htk", "-B"))
    assert_close_models()
    ours, theirs = (
        re.split(r"\s(-?\d\.\d+e\S+)", Path(f"{side}/SEMITIED").read_text()) for side in ("out", "htk")
    )
    assert ours[::2] == theirs[::2]
    assert list(map(float, ours[1::2])) == pytest.approx(list(map(float, theirs[1::2])), abs=0.03)

    # Each now takes the other's files.
    again = "HERest -T 1 -H {0}/models.mmf -J {0} -J . -M {0} " + DATA + " list"
    assert likelihood(run(again.format("htk")).stdout) == pytest.approx(
        likelihood(real_htk(again.format("out"))), abs=1e-3
    )
    assert_close_models()
    configure("TRANSKIND=CMLLR", "USEBIAS=T", "SPLITTHRESH=100.0")
    run(f"HERest -C semi -H htk/models.mmf -J htk -K htk x -h *.%%% -u a {DATA} list")
    aligning = "HVite -a -H htk/models.mmf -J htk x -J . -h *.%%% {} -i {} " + DATA + " dict list"
    for flag in ("", "-k"):
        run(aligning.format(flag, "ours.mlf"))
        real_htk(aligning.format(flag, "theirs.mlf"))
        assert_same_labels("ours.mlf", "theirs.mlf")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("TRANSKIND=CMLLR", "TRANSKIND = SEMIT and HERest -u s go together"),
        ("NUMNUISANCEDIM=1", "NUMNUISANCEDIM = 1 is not supported"),
        ("SEMITIED2INPUTXFORM=T BASECLASS=two", "an input transform needs one class"),
        ("SEMITIED2INPUTXFORM=T SPLITTHRESH=1e6", "must serve every Gaussian"),
    ],
)
def test_what_cannot_be_estimated_is_refused(setting, cause, run):
    configure(*setting.split())
    refusal = run(estimating("out"), status=None)
    assert refusal.exit_code and cause in refusal.stderr and not list(Path("out").iterdir())


def test_the_models_are_never_used_without_their_transform(run):
    configure("TRANSKIND=CMLLR")
    run(f"HERest -C semi -H models.mmf -K . x -h *.%%% -u a {DATA} list")
    configure()
    run(estimating("out"))
    for line, cause in {
        f"HVite -a {DATA} dict list": 'the transform "SEMITIED" is not in',
        f"HVite -a -J out -J . x -k -h *.%%% {DATA} dict list": '"htk.x" is not for models with',
        f"HERest -C semi -J out -u stw {DATA} list": "already have the transform",
        f"HRest -l a {DATA} a": "Train them with HERest",
    }.items():
        refusal = run(line.replace(" ", " -H out/models.mmf ", 1), status=None)
        assert refusal.exit_code and cause in refusal.stderr
    Path("one").write_text(Path("one").read_text().replace("[2-3]", "[2]"))
    assert "leave out 2 Gaussians" in run(f"HERest -H out/models.mmf -J out {DATA} list", status=1).stderr
