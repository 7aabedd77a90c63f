"""Stored machine code spares importing numba, never stops a run, and is never used for something else."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba import TypingError

from avfuse.base.compiler.compiling import kernel
from avfuse.base.compiler.machine_code import can_link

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


@pytest.mark.skipif(not can_link(), reason="this numba's own cache is used")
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


CHANGES = {
    "a new release": "machine_code.KNOWN_RELEASES.clear()",
    "the user's wish": "os.environ['AVFUSE_PLAIN_NUMBA'] = '1'",
    "a module that is gone": "machine_code._extension = lambda name: __import__(name + '_gone')",
    "a method that has changed": "machine_code.MachineCode.compile = lambda dispatcher, _: dispatcher.gone",
}


@pytest.mark.parametrize("change", CHANGES)
def test_with_another_numba_kernels_use_its_own_cache_and_see_their_neighbours_change(tmp_path, change):
    def run():
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-B", script], env=settings, text=True).strip()

    (script := tmp_path / "scaling.py").write_text(
        "import os\nfrom avfuse.base.compiler import machine_code\n"
        f"from avfuse.base.compiler.compiling import kernel\n{CHANGES[change]}\n"
        "from neighbour import FACTOR\nprint(kernel(lambda x: FACTOR * x)(7))"
    )
    for factor in (2, 3):
        (tmp_path / "neighbour.py").write_text(f"FACTOR = {factor}")
        assert run() == str(7 * factor)
    assert {path.suffix for path in (tmp_path / "cache").rglob("*.nb?")} == {".nbi", ".nbc"}
    assert not list((tmp_path / "cache").glob("*.kernel"))


def test_a_fault_in_a_kernel_is_not_swallowed():
    with pytest.raises(TypingError, match="no_such_attribute"):
        kernel(lambda x: x.no_such_attribute)(1)


def foreign_names(path):
    """The names that a file's kernels use, and whose values depend on a file of another folder."""
    tree, foreign = ast.parse(path.read_text(encoding="utf-8")), set()

    def names_in(*nodes):
        return {each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)}

    for node in tree.body:
        if isinstance(node, ast.ImportFrom):
            module = node.module or ""
            if (node.level > 1 or module.startswith("avfuse")) and "base.compiler" not in module:
                foreign |= {alias.asname or alias.name for alias in node.names}
        elif isinstance(node, ast.Assign) and names_in(node.value) & foreign:
            foreign |= names_in(*node.targets)
    kernels = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef) and names_in(*node.decorator_list) & {"kernel", "inlined"}
    ]
    # An annotation is not compiled.
    used = set().union(*(names_in(*node.body, *node.args.defaults) for node in kernels))
    return used & foreign - {"Array"}


def test_a_kernel_takes_constants_and_kernels_only_from_its_own_folder(tmp_path):
    """Its stored code is renewed only when that folder changes."""
    (bad := tmp_path / "bad.py").write_text(
        "from ..other import A\nfrom .own import B\nC = 2 * A\n@kernel\ndef f(x):\n    return A + B + C"
    )
    assert foreign_names(bad) == {"A", "C"}
    root = Path(__file__).parents[2]
    packages = [path.parent for path in root.glob("[a-z]*/__init__.py")]
    files = [path for package in packages for path in package.rglob("*.py")]
    assert root / "hmm/kernels/tokens.py" in files
    assert {path: names for path in files if (names := foreign_names(path))} == {}
