"""Running the tools in this process, and real HTK where it is installed."""

import shlex
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from avfuse.cli.main import main


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder with out/ and htk/ in it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HCONFIG", raising=False)
    (tmp_path / "out").mkdir()
    (tmp_path / "htk").mkdir()
    return tmp_path


@pytest.fixture
def run(folder):
    """Runs a line as `avfuse htk` would, and checks its exit status unless that is None."""

    def run(line, *, status=0):
        result = CliRunner().invoke(main, ["htk", *shlex.split(line)], catch_exceptions=False)
        assert status in (result.exit_code, None), result.stderr
        return result

    return run


@pytest.fixture
def real_htk(folder):
    """Runs a line with HTK itself, and returns what it prints."""
    if not shutil.which("HVite"):
        pytest.skip("needs HTK on PATH")

    def run(line):
        result = subprocess.run(shlex.split(line), capture_output=True, encoding="utf-8", errors="replace")
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


@pytest.fixture
def reference(shared, folder):
    """Copies one folder of HTK's reference files into the working folder."""

    def copy(name):
        source = shared / "htk-reference" / name
        for path in source.rglob("*"):
            target = folder / path.relative_to(source)
            target.parent.mkdir(parents=True, exist_ok=True)
            if path.is_file():
                shutil.copyfile(path, target)
        for path in (source / "expected").iterdir():
            if path.is_dir():
                (folder / "out" / path.name).mkdir()

    return copy
