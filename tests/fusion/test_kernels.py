"""The kernels of `agreement`, against NumPy."""

import numpy as np
import pytest

from avfuse.fusion.methods.agreement import kernels

SHAPES = [(2, 1, 5), (3, 23, 16), (2, 50, 37)]


@pytest.fixture(params=SHAPES)
def values(request):
    return np.random.default_rng(0).random(request.param, np.float32)


def test_the_same_state(values):
    np.testing.assert_allclose(
        kernels.same_state(values[0], values[1]), np.vecdot(values[0], values[1]), 1e-5
    )


@pytest.mark.parametrize(("stride", "reach"), [(1, 0), (2, 4), (2, 20)])
def test_the_same_state_by_offset(values, stride, reach):
    first, other = values[0, ::stride], values[1, ::stride]
    partners = (np.arange(len(first))[:, None] - np.arange(-reach, reach + 1)).clip(0, len(first) - 1)
    expected = np.take_along_axis(first @ other.T, partners, axis=1)
    np.testing.assert_allclose(
        kernels.same_state_shifted(values[0], values[1], stride, reach), expected, 1e-5
    )


def test_the_change_to_the_next_frame(values):
    best = values[0].max(axis=1)
    watched = values[0, :, ::3] - best[:, None]
    expected = np.abs(np.diff(watched, axis=0, append=watched[-2:][:1])).mean(axis=1)
    np.testing.assert_allclose(kernels.change(values[0], best, 3), expected, 1e-5)


def test_cells_are_summed_and_subtracted(values):
    sums, frames = np.array([kernels.cell_sums(each, 7) for each in values]), values.shape[1]
    np.testing.assert_allclose(sums, np.add.reduceat(values, range(0, frames, 7), 1), 1e-5)
    expected = values - sums.repeat(7, axis=1)[:, :frames]
    np.testing.assert_array_equal(kernels.less_by_cell(values, sums, 7), expected)
