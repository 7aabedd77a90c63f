"""Stored machine code spares importing numba, never stops a run, and is never used for something else."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from avfuse.base.compiler.compiling import _traits, _types, kernel
from avfuse.base.compiler.machine_code import Shelf

SCRIPT = """
import sys
from typing import NamedTuple
import numpy as np
from avfuse.base.compiler import simd
simd.LANES = int(sys.argv[1])
from avfuse.base.compiler.compiling import kernel
from avfuse.hmm.kernels.reach import Topology
@kernel
def width(values, step=1):
    if step < 0:
        raise ValueError("backwards")
    return Topology(np.zeros(simd.LANES), values, 0, 0, 0, step, 0)
made = width(np.ones(2))
try:
    width(np.ones(2), -1)
except ValueError as error:
    print(len(made.first_arc), made.arc_source.sum(), error, "numba" in sys.modules)
"""


def test_code_is_compiled_again_only_for_another_width_source_or_a_damaged_file(tmp_path):
    def run(lanes):
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, script, lanes], env=settings, text=True).split()

    (script := tmp_path / "width.py").write_text(SCRIPT)
    assert run("8") == ["8", "2.0", "backwards", "True"]
    assert run("8") == ["8", "2.0", "backwards", "False"]
    (stored,) = (tmp_path / "cache").iterdir()
    stored.write_bytes(stored.read_bytes()[:-9])
    assert run("8") == ["8", "2.0", "backwards", "True"]
    assert run("16") == ["16", "2.0", "backwards", "True"]
    script.write_text(SCRIPT.replace("backwards", "negative"))
    assert run("16") == ["16", "2.0", "negative", "True"]


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file" / "cache"))
    assert kernel(lambda x: x + 1)(1) == 2


def test_each_type_and_layout_gets_code_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    second, values = kernel(lambda x: x[1]), np.arange(6.0)
    assert [second(x) for x in (values, values[::2], values.astype(np.int8), (7, 8))] == [1, 2, 1, 8]
    with pytest.raises(TypeError, match="no list"):
        second([1, 2])


def test_both_linkers_give_working_code(tmp_path, monkeypatch):
    def grown(values):
        return np.log1p(values[0]) + np.ones(3)

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    values = np.array([2.0])
    kernel(grown)(values)
    stored = Shelf(grown, repr(_types(_traits((values,), [])))).take()
    assert stored.image or (sys.platform, platform.machine()) != ("linux", "x86_64")
    for code in (stored, stored._replace(image=None)):
        assert code.link()(values) == pytest.approx([np.log(3) + 1] * 3)
