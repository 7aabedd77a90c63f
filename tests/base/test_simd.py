"""The vector operations against numpy, at lengths around a whole vector."""

import numpy as np
import pytest

from avfuse.base.compiler.compiling import kernel
from avfuse.base.compiler.simd import LANES, exp, largest, load, log, store, total


@kernel
def apply(values, count):
    powers, logarithms = np.zeros_like(values), np.zeros_like(values)
    for at in range(0, count, LANES):
        store(powers, at, count, exp(load(values, at, count, 0)))
        store(logarithms, at, count, log(load(powers, at, count, 1)))
    return powers, logarithms, total(load(values, 0, count, 0)), largest(load(values, 0, count, -np.inf))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 5e-7), (np.float64, 1e-13)])
@pytest.mark.parametrize("count", [1, LANES - 1, LANES, LANES + 1, 5000])
def test_vectors_compute_what_numpy_does_and_stop_at_the_end(dtype, tolerance, count):
    values = np.random.default_rng(count).uniform(-80, 80, count + LANES).astype(dtype)
    powers, logarithms, first_sum, first_max = apply(values, count)
    inside = values[:count].astype(float)
    np.testing.assert_allclose(powers[:count], np.exp(inside), rtol=tolerance)
    np.testing.assert_allclose(logarithms[:count], inside, rtol=tolerance, atol=tolerance)
    assert not powers[count:].any()
    assert first_sum == pytest.approx(inside[:LANES].sum(), abs=1e3 * tolerance)
    assert first_max == inside[:LANES].max()
