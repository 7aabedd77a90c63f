"""Numba's cache never stops a run, and never gives code that was made for something else."""

import errno
import os
import subprocess
import sys

from numba.core.caching import IndexDataCacheFile

from avfuse.hmm.kernels.compiling import kernel

WIDTH = """
import sys
from avfuse.hmm.kernels import simd
simd.LANES = int(sys.argv[1])
from avfuse.hmm.kernels.compiling import kernel
@kernel
def width():
    return simd.LANES
print(width(), len(width.stats.cache_hits))
"""


def test_the_vector_width_is_in_the_key(tmp_path):
    (tmp_path / "width.py").write_text(WIDTH)
    command, settings = [sys.executable, tmp_path / "width.py"], {"NUMBA_CACHE_DIR": str(tmp_path)}
    printed = [subprocess.check_output([*command, n], env=os.environ | settings) for n in ("8", "16", "8")]
    assert printed == [b"8 0\n", b"16 0\n", b"8 1\n"]


def test_a_full_quota_costs_only_the_cache(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(IndexDataCacheFile, "_save_data", full)
    assert kernel(lambda x: x + 1)(1) == 2
    assert list(tmp_path.iterdir()) and not list(tmp_path.rglob("*.nbi"))
