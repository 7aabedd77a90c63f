"""The adaptation formulas, against known maps and a general optimiser."""

import numpy as np
import pytest
from scipy.optimize import minimize

from avfuse.base.linear import transformed
from avfuse.features.transforms.mllt import fit_mllt
from avfuse.hmm.adaptation.fmllr import FmllrStatistics
from avfuse.hmm.adaptation.gaussians import Gaussians
from avfuse.hmm.adaptation.mllr import MeanStatistics, map_means
from avfuse.hmm.adaptation.transforms import Form

RANDOM = np.random.default_rng(0)
COUNT, WIDTH = 12, 3
GAUSSIANS = Gaussians(
    RANDOM.normal(0, 3, (COUNT, WIDTH)),
    RANDOM.uniform(0.3, 2, (COUNT, WIDTH)),
    np.ones(COUNT),
    np.arange(COUNT + 1),
)
MAP = np.column_stack([np.eye(WIDTH) + RANDOM.normal(0, 0.3, (WIDTH, WIDTH)), RANDOM.normal(size=WIDTH)])


def drawn(frames, means=GAUSSIANS.means):
    owners = RANDOM.integers(COUNT, size=frames)
    return RANDOM.normal(means[owners], np.sqrt(GAUSSIANS.variances[owners])), owners


def test_fmllr_is_the_map_that_an_optimiser_finds():
    frames, owners = drawn(200)
    frames = transformed(frames, MAP).astype(float)

    def cost(flat):
        rows = flat.reshape(WIDTH, WIDTH + 1)
        errors = (frames @ rows[:, :-1].T + rows[:, -1] - GAUSSIANS.means[owners]) ** 2 / GAUSSIANS.variances[
            owners
        ]
        return 0.5 * errors.sum() / len(frames) - np.linalg.slogdet(rows[:, :-1])[1]

    statistics = FmllrStatistics(GAUSSIANS, 1e-9)
    statistics.add(frames, owners)
    best = minimize(cost, np.eye(WIDTH, WIDTH + 1).ravel())
    np.testing.assert_allclose(statistics.transform().ravel(), best.x, atol=0.002)


def test_without_frames_nothing_changes():
    np.testing.assert_allclose(
        FmllrStatistics(GAUSSIANS, 50).transform(), np.eye(WIDTH, WIDTH + 1), atol=1e-9
    )
    np.testing.assert_allclose(MeanStatistics(GAUSSIANS).mllr_means(50), GAUSSIANS.means, atol=1e-9)


def test_mllr_moves_gaussians_that_have_no_frames_too():
    moved = transformed(GAUSSIANS.means, MAP)
    frames, owners = drawn(40_000, moved)
    statistics = MeanStatistics(GAUSSIANS)
    statistics.add(frames[owners > 1], owners[owners > 1])
    np.testing.assert_allclose(statistics.mllr_means(1), moved, atol=0.08)


@pytest.mark.parametrize("accumulator", [MeanStatistics, FmllrStatistics])
def test_a_class_learns_from_its_own_frames_and_keeps_the_form(accumulator):
    frames, owners = drawn(500)
    by_class, alone = accumulator(GAUSSIANS, class_of=np.arange(COUNT) % 2), accumulator(GAUSSIANS)
    by_class.add(frames, owners)
    alone.add(frames[owners % 2 == 1], owners[owners % 2 == 1])
    # Class 7 is another stream's.
    found = by_class.transform([1, 7], form := Form(has_bias=False, blocks=(2, 1)))
    np.testing.assert_allclose(found, alone.transform(form=form))
    assert (found != 0).tolist() == [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0]]
    assert by_class.occupancy([1, 7]) == (owners % 2).sum()


def test_map_is_the_posterior_mean():
    statistics = MeanStatistics(GAUSSIANS)
    statistics.add(np.full((30, WIDTH), 8.0), np.zeros(30, int))
    found = map_means(statistics.moments, GAUSSIANS.means, 10)
    np.testing.assert_allclose(found, np.vstack([0.25 * GAUSSIANS.means[0] + 6, GAUSSIANS.means[1:]]))


def test_a_frame_goes_to_the_likeliest_gaussian_of_its_state():
    mixed = GAUSSIANS._replace(variances=np.ones((COUNT, WIDTH)), first=np.array([0, 1, 5, COUNT]))
    assert mixed.likeliest(mixed.means[[7, 3, 9]], np.array([0, 1, 2])).tolist() == [0, 3, 9]


def test_mllt_undoes_a_mixing_of_independent_columns():
    frames, owners = drawn(30_000)
    order = np.argsort(owners)
    undone = MAP[:, :-1] @ fit_mllt([(frames[order] @ MAP[:, :-1], owners[order])], COUNT, WIDTH, 1)
    assert (np.abs(undone).max(axis=0) / np.linalg.norm(undone, axis=0)).min() == pytest.approx(1, abs=0.01)
