"""The names in OUT, and whether its results are those of the last command."""

import hashlib
import json
import uuid
from pathlib import Path

from ...base.errors import AvfuseError
from ...base.files import file_name
from ..engine import HOME

EARLIER = "earlier"
RECIPE_FILE = "resolved-recipe.yaml"
UTTERANCES_FILE = "utterances.csv"
PROVENANCE_FILES = (RECIPE_FILE, "versions.json", UTTERANCES_FILE)
RESULT_FILES = ("results.csv", "utterance-results.csv", "networks.csv", "sweep.csv")
TOP_FILES = (*RESULT_FILES, "report.html", *PROVENANCE_FILES)
FOLDERS = ("figures", "tables", "hypotheses", "models", "inspect")
_ASKED = "asked"


def mark_pending(out: Path) -> list[Path]:
    """Leave a note in OUT that a command is to put results there. Whatever stops the command, the note
    stays.

    Returns the notes to remove once OUT holds its experiment: this one, and those of earlier commands.
    """
    if not ((out / HOME).is_dir() or (out / RECIPE_FILE).is_file()):
        return []
    (out / HOME / _ASKED).mkdir(parents=True, exist_ok=True)
    (out / HOME / _ASKED / uuid.uuid4().hex).touch()
    return _notes(out)


def _notes(out: Path) -> list[Path]:
    return list((out / HOME / _ASKED).glob("*"))


def require_finished(out: Path) -> None:
    """Raise an error if the last command into OUT has not got as far as its own results."""
    if _notes(out):
        raise AvfuseError(
            f"{out}: the last command into it failed, or has not finished, so its results are an earlier "
            "command's.\nRun the recipe again."
        )


def is_result(path: Path, out: Path) -> bool:
    """Tell whether a path is among those that a run writes, in this OUT or in any other."""
    path = path.resolve()
    return any(
        path.relative_to(folder).parts[0] in (*TOP_FILES, *FOLDERS, EARLIER, HOME)
        for folder in path.parents
        if folder == out.resolve() or (folder / HOME).is_dir()
    )


def variant_folder(name: str) -> str:
    """Turn a variant's name into the name of its folder under models/, hypotheses/ and the like."""
    readable = ",".join("=".join(map(file_name, part.split("="))) for part in name.split(";"))
    # Names that differ only beyond what a file system takes must not share a folder.
    return (
        readable
        if len(readable) <= 200
        else f"{readable[:200]}-{hashlib.sha256(json.dumps(name).encode()).hexdigest()[:24]}"
    )
