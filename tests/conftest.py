import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings
from toy_corpus import write_toy

from avfuse.base.plugins import forget_plugins
from avfuse.cli.main import main
from avfuse.pipeline.plans.plan import STAGES

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings and HTK's reference outputs, which are not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the real recordings and HTK's reference outputs in ../shared")
    return folder


@pytest.fixture(autouse=True)
def without_plugins():
    """Commands run in this process, where a plug-in would stay."""
    yield
    forget_plugins()


def _avfuse(line, *, status=0):
    """Runs a command in this process, with one worker unless the line says otherwise."""
    arguments = shlex.split(line)
    if arguments[0] in ("run", *STAGES) and not {"-j", "--cluster"} & set(arguments):
        arguments += ["-j", "1"]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    assert "Traceback" not in result.stderr and "Please report" not in result.stderr, result.stderr
    return result


@pytest.fixture(scope="session")
def avfuse():
    return _avfuse


@pytest.fixture(scope="session")
def toy_source(tmp_path_factory):
    """The toy corpus, run into out/toy."""
    folder = tmp_path_factory.mktemp("toy")
    write_toy(folder)
    _avfuse(f"run {folder}/toy.yaml --out {folder}/out/toy")
    return folder


@pytest.fixture
def toy(toy_source, tmp_path, monkeypatch):
    """A copy of it, as the working folder."""
    folder = shutil.copytree(toy_source, tmp_path / "a copy")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def scored(avfuse):
    """Takes a recipe as far as results.csv, which spares drawing a report. Returns the messages."""

    def scored(options="", recipe="toy.yaml"):
        return avfuse(f"decode {recipe} {options}").stderr + avfuse(f"score {recipe} {options}").stderr

    return scored
