"""The cache key covers all the code behind a step, however it is imported."""

import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest

from avfuse.base.errors import AvfuseError
from avfuse.pipeline.engine.code_key import code_of_file, code_of_module, libraries_of_package

STEPS = "avfuse.pipeline.steps"

FILES = ("kit/__init__.py", "kit/inner/__init__.py", "kit/inner/near.py", "kit/far.py", "beside.py")
DATA = ("kit/inner/table.txt",)


def changed_by(folder, source, name):
    """Whether a change to one file changes the key of kit/inner/step.py, in a copy elsewhere."""
    for file in (*FILES, *DATA):
        (folder / "one" / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / "one" / file).write_text("raise SystemExit\n")
    (folder / "one/kit/inner/step.py").write_text(source)
    (shutil.copytree(folder / "one", folder / "two") / name).write_text("changed = True\n")
    one, two = (code_of_file(folder / copy / "kit/inner/step.py").digest for copy in ("one", "two"))
    return one != two


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("", "kit/__init__.py"),
        ("", "kit/inner/__init__.py"),
        ("from . import near", "kit/inner/near.py"),
        ("from .near import *", "kit/inner/near.py"),
        ("from .. import (\n    other,\n    far as f,\n)", "kit/far.py"),
        ("import os, kit.far", "kit/far.py"),
        ("from kit.inner import near", "kit/inner/near.py"),
        ("x = 1; import beside", "beside.py"),
        (
            "def a(): pass\nclass B:\n def c():\n  try: pass\n  except E: import beside\ndef d(): pass",
            "beside.py",
        ),
        ('import beside\n"""import\ndef a():"""', "beside.py"),
        ("def a():\n importlib.import_module('.near', __package__)", "kit/inner/near.py"),
    ],
)
def test_what_a_module_reaches_is_in_its_key(tmp_path, source, name):
    assert changed_by(tmp_path, source, name)


@pytest.mark.parametrize("name", ["kit/far.py", "beside.py", "kit/inner/table.txt"])
def test_nothing_else_is_nor_its_folder(tmp_path, name):
    assert not changed_by(tmp_path, '"""\nimport beside\n"""\n# from .. import far\nprint(__file__)', name)


def test_every_library_is_in_the_key_and_none_is_imported(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(
        "import json, absent, yaml\nfrom sklearn.svm import SVC\nfrom avfuse.base.compiler import simd"
    )
    code = code_of_file(path)
    names = ("PyYAML", "scikit-learn", "llvmlite")
    assert code.libraries == {name: version(name) for name in names}
    assert code.sources.keys() == {
        "mine",
        "avfuse.base",
        "avfuse.base.compiler",
        "avfuse.base.compiler.simd",
    }
    script = (
        "import pathlib, sys; from avfuse.pipeline.engine.code_key import code_of_file as key;"
        "print(key(pathlib.Path(sys.argv[1])).digest, *{'yaml', 'sklearn', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).split() == [code.digest]


def test_the_steps_reach_no_module_that_their_key_lacks():
    script = "import importlib, sys; importlib.import_module(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, f"{STEPS}.examples"], text=True).split()
    own = {name for name in loaded if name.startswith("avfuse.")}
    assert len(own) > 30 and own <= code_of_module(f"{STEPS}.examples").sources.keys()
    assert {"pydantic", "llvmlite", "av"} <= libraries_of_package(STEPS).keys()


def test_a_file_that_is_not_python_is_named(tmp_path):
    (tmp_path / "mine.py").write_text("import a\nimport (")
    with pytest.raises(AvfuseError, match=r"mine\.py, line 2"):
        code_of_file(tmp_path / "mine.py")
