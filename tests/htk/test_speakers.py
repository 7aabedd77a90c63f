"""Transforms, MAP and normalisation for a speaker whose frames are a known map of the models' own."""

from pathlib import Path

import numpy as np
import pytest
from htk_toy import chain, state, write_frames

from avfuse.hmm.model.parameters import ModelSet
from avfuse.htk.formats.labels import read_labels
from avfuse.htk.formats.models import read_mmf, write_mmf
from avfuse.htk.formats.parameters import read_parameters
from avfuse.htk.formats.transforms import read_adaptation

MEANS = 30 * np.array([(x, y) for x in (-3, -2, 2, 3) for y in (-1, 1)], float)
MATRIX, BIAS = np.array([[1.05, 0.03], [-0.02, 0.9]]), np.array([2.0, -1.0])
DATA = "-h %%_* -J . -H models.mmf -S all.scp"


@pytest.fixture(autouse=True)
def frames(folder):
    """Each state has 50 frames, which before the map have exactly its mean and variance."""
    states = [state(0, (2,)) for _ in MEANS]
    for own, mean in zip(states, MEANS, strict=True):
        own.mixtures[0].gaussians[0].mean.values = mean
    write_mmf(Path("models.mmf"), ModelSet((2,), {"a": chain("a", states)}))
    noise = np.random.default_rng(0).normal(size=(50, 2))
    noise = 2 * np.sqrt(50) * np.linalg.qr(noise - noise.mean(axis=0))[0]
    frames = (MEANS[:, None] + noise).reshape(-1, 2) @ MATRIX.T + BIAS
    write_frames("me_0.htk", frames)
    texts = {
        "me_0.lab": "a",
        "list": "a",
        "dict": "a a",
        "all.scp": "me_0.htk",
        "stats": '1 "a" 1' + " 50" * 8,
    }
    texts["global"] = (
        '~b "global" <MMFIDMASK> * <PARAMETERS> MIXBASE <NUMCLASSES> 1 <CLASS> 1 {*.state[2-9].mix[1]}'
    )
    for name, text in texts.items():
        Path(name).write_text(text + "\n")
    return frames


def estimate(run, settings, extension="x", flags=""):
    Path("config").write_text("".join(f"HADAPT:{line}\n" for line in ["SPLITTHRESH=100", *settings.split()]))
    run(f"HERest -C config {flags} -K . {extension} -u a {DATA} list")
    return read_adaptation(Path(f"me.{extension}"))["a", f"me.{extension}"]


def score(run, flags=""):
    run(f"HVite -a {flags} {DATA} dict list")
    return read_labels(Path("me_0.rec"))[0].score


def exact_score(variance):
    """Where each state has its frames' own mean and variance."""
    return -400 * (np.log(2 * np.pi * variance) + 1 + np.log(2))


def test_mllr_finds_the_map_and_the_variances_on_top(run):
    variances = estimate(run, "BASECLASS=global MLLRDIAGCOV=T")
    (means,) = variances.parent.maps
    assert means.matrix == pytest.approx(MATRIX, abs=1e-4) and means.bias == pytest.approx(BIAS, abs=1e-3)
    scales = (MATRIX**2).sum(axis=1)
    assert variances.maps[0].matrix.diagonal() == pytest.approx(scales, abs=1e-3)
    assert score(run, "-k -J . x") == pytest.approx(exact_score(4 * np.sqrt(scales.prod())), abs=0.1)


def test_cmllr_undoes_the_map_and_pays_its_jacobian(run):
    (found,) = estimate(run, "BASECLASS=global TRANSKIND=CMLLR").maps
    assert found.matrix @ MATRIX == pytest.approx(np.eye(2), abs=1e-4)
    assert score(run, "-k -J . x") == pytest.approx(exact_score(4 * np.linalg.det(MATRIX)), abs=0.1)

    assert estimate(run, "BASECLASS=global", "y", "-a -J . x -E . x").maps[0].bias == pytest.approx(
        0, abs=1e-2
    )
    run(f"HERest -m 1 -a -J . x -E . x -M out {DATA} list")
    trained = read_mmf(Path("out/models.mmf")).models["a"].states
    assert np.array([s.mixtures[0].gaussians[0].mean.values for s in trained]) == pytest.approx(
        MEANS, abs=1e-2
    )


@pytest.mark.parametrize(("least", "count"), [(100, 2), (300, 1), (500, 0)])
def test_a_tree_has_as_many_transforms_as_the_data_bear(least, count, run):
    Path("script").write_text("LS stats\nRC 2 tree\n")
    run("HHEd -H models.mmf -M . script list")
    assert (
        "{a.state[2].mix[1],a.state[3].mix[1],a.state[4].mix[1],a.state[5].mix[1]}"
        in Path("tree.base").read_text()
    )
    before = score(run)
    assert (
        len(estimate(run, f"ADAPTKIND=TREE REGTREE=tree.tree TRANSKIND=CMLLR SPLITTHRESH={least}").maps)
        == count
    )
    expected = exact_score(4 * np.linalg.det(MATRIX)) if count else before
    assert score(run, "-k -J . x") == pytest.approx(expected, abs=0.1)


def test_hvite_adapts_to_its_own_result(run):
    Path("config").write_text("HADAPT:BASECLASS=global\nHADAPT:SPLITTHRESH=100\n")
    run(f"HVite -a -C config -K . x {DATA} dict list")
    assert read_adaptation(Path("me.x"))["a", "me.x"].maps[0].matrix == pytest.approx(MATRIX, abs=1e-4)


def test_map_moves_a_mean_by_its_share_of_the_frames(run):
    Path("config").write_text("HMAP:MAPTAU=150\n")
    run("HERest -C config -u pm -M out -H models.mmf -S all.scp list")
    moved = [
        s.mixtures[0].gaussians[0].mean.values for s in read_mmf(Path("out/models.mmf")).models["a"].states
    ]
    assert np.array(moved) == pytest.approx(0.75 * MEANS + 0.25 * (MEANS @ MATRIX.T + BIAS), abs=1e-3)


def test_normalising_by_the_speaker(frames, run):
    Path("config").write_text("TARGETKIND=USER_Z\nCMEANDIR=out\nCMEANMASK=%%_*\n")
    run("HCompV -c out -k %%_* -q nmv -S all.scp")
    run("HCopy -C config me_1=me_0.htk[0,9] part.htk")
    assert read_parameters(Path("part.htk")).frames == pytest.approx(
        frames[:10] - frames.mean(axis=0), abs=1e-3
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("MLLRMEAN", "HLDA", "me.x, line 5: <XFORMKIND> HLDA is not supported"),
        ('"global"', '"gone"', 'the base classes "gone" is not in'),
        ("<XFORMSET>", '<PARENTXFORM>~a "me.x" <XFORMSET>', "its own parent"),
    ],
)
def test_a_faulty_transform_is_refused(old, new, cause, run):
    estimate(run, "BASECLASS=global")
    Path("me.x").write_text(Path("me.x").read_text().replace(old, new))
    assert cause in run(f"HVite -a -k -J . x {DATA} dict list", status=1).stderr
