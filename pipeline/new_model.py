"""Writing a model folder where a command's --to asks, whole or not at all."""

from pathlib import Path
from tempfile import TemporaryDirectory

from ..base.errors import AvfuseError, UsageError, system_fault
from ..recogniser.system import System


def check_is_free(to: Path) -> None:
    """Refuse any place but a new or empty folder. Call it before the work, so that none is wasted."""
    if to.exists() and (not to.is_dir() or any(to.iterdir())):
        raise UsageError(f"--to {to}: something is there already.\nName a new or empty folder.")


def save_whole(system: System, to: Path) -> None:
    """Save a system as a model folder, which appears only once all its files are written."""
    to.parent.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(dir=to.parent) as scratch:
            (whole := Path(scratch) / "model").mkdir()
            system.save(whole)
            whole.replace(to)
    except OSError as error:
        # The scratch folder is gone, and the files that were copied are not at fault.
        raise AvfuseError(system_fault(OSError(error.errno, error.strerror), f"--to {to}")) from None
