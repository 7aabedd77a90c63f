"""Writing into a folder that the user names, where avfuse knows no file as its own."""

from collections.abc import Mapping
from pathlib import Path

from ...base.errors import UsageError
from ...base.files import write_whole


def write_new(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write files, given by name, into a folder. If one that is there would change, nothing is written."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"--to {folder}: this is a file.\nName a folder.")
    for name, content in files.items():
        path = folder / name
        if path.exists() and not (path.is_file() and path.read_bytes() == content):
            raise UsageError(
                f"{path}: something else is there already.\nMove it away, or choose another --to."
            )
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_whole(folder / name, content)
