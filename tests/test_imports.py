"""Each folder imports only what docs/architecture.md allows it."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BELOW_THE_PIPELINE = "features hmm neural scoring fusion frontend htk corpus recogniser report recipe"
MAY_IMPORT = {
    "base": "",
    "features": "",
    "hmm": "",
    "hmm.kernels": "hmm.kernels",
    "neural": "",
    "scoring": "",
    "fusion": "hmm",
    "frontend": "features",
    "htk": "hmm fusion features scoring",
    "corpus": "features htk.formats",
    "recogniser": "frontend hmm fusion neural htk.formats",
    "report": "scoring",
    "recipe": "frontend.settings frontend.conditions fusion neural.architectures scoring.results"
    " recogniser.adaptation_settings recogniser.training.settings hmm.compensation.settings",
    "pipeline": BELOW_THE_PIPELINE,
    "pipeline.engine": "",
    "api": f"{BELOW_THE_PIPELINE} pipeline",
    "cli": f"{BELOW_THE_PIPELINE} pipeline",
}


def imports_of(path):
    package = ".".join(["avfuse", *path.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_what_it_may(folder):
    allowed = tuple(f"avfuse.{name}." for name in ("base", folder, *MAY_IMPORT[folder].split()))
    files = list(ROOT.joinpath(*folder.split(".")).rglob("*.py"))
    own = [(path, name) for path in files for name in imports_of(path) if name.startswith("avfuse.")]
    assert files and [(path, name) for path, name in own if not name.startswith(allowed)] == []


def test_every_package_has_rules_and_is_installed():
    packages = {path.parent.relative_to(ROOT).parts for path in ROOT.glob("[a-z]*/**/__init__.py")}
    packages = {parts for parts in packages if parts[0] not in ("build", "out")}
    assert {parts[0] for parts in packages} == {name for name in MAY_IMPORT if "." not in name} | {
        "configs",
        "recipes",
    }
    listed = (ROOT / "setup.cfg").read_text().split()
    assert [parts for parts in packages if ".".join(["avfuse", *parts]) not in listed] == []
