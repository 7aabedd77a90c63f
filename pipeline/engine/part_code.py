"""The code and data behind a part, for the keys of the results that it feeds.

A key is made from files, while a notebook or a worker runs the modules that it imported earlier. So modules
whose files have been edited since are imported again before a run.
"""

import dis
import hashlib
import importlib
import io
import sys
import time
from collections import defaultdict
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ...base.errors import UsageError
from ...base.files import file_digest
from ...base.parts import IMPORTED_AT, Part, plug_in_error
from ...base.plugins import PlugIns, file_of, pickled, users_parts
from .code_key import OWN_PACKAGE, Code, code_of_file, code_of_module, code_of_modules

# When each of the user's modules was last known to match its file.
_imported_at: dict[str, float] = defaultdict(lambda: IMPORTED_AT)


@cache
def part_digest(part: Part) -> str:
    """Give a digest of a part's code, of all that this imports, and of the data files that it declares."""
    if part.is_built_in:
        return code_of_module(part.definition.__module__).digest
    # A part without a file may use a notebook's variables, whose values are in its pickle.
    own = b"" if file_of(part) else pickled(part)
    data = [file_digest(file) for path in part.data_files for file in _files_at(path, part)]
    return hashlib.sha256(own + "".join([_code_of(part).digest, *data]).encode()).hexdigest()


def renew_parts() -> None:
    """Bring the user's parts up to date with their files, and forget their digests."""
    part_digest.cache_clear()
    reached = {name for part in users_parts() for name in _code_of(part).sources}
    # This is the order in which their imports ended, so each comes after those that it needs.
    files = {
        name: file
        for name, module in list(sys.modules.items())
        if name in reached
        and name.partition(".")[0] != OWN_PACKAGE
        and (file := getattr(module, "__file__", None) or "").endswith(".py")
    }
    if any(Path(file).stat().st_mtime > _imported_at[name] for name, file in files.items()):
        # The pickles only name what they take from a module, so they then find its new functions.
        plug_ins, now = PlugIns.loaded(), time.time()
        for name in files:
            try:
                importlib.reload(sys.modules[name])
            except Exception as error:
                raise plug_in_error(error, f"the module {name}") from error
            _imported_at[name] = now
        plug_ins.install()


def _code_of(part: Part) -> Code:
    return code_of_file(file) if (file := file_of(part)) else code_of_modules(_modules_named_by(part))


def _modules_named_by(part: Part) -> set[str]:
    """Find the modules that a part of a script or notebook uses, by watching what its pickle refers to."""
    import cloudpickle

    names = set()

    class Watcher(cloudpickle.Pickler):
        def persistent_id(self, value: Any) -> None:
            if isinstance(value, ModuleType):
                names.add(value.__name__)
            elif isinstance(value, CodeType):
                names.update(_imported_in(value))
            else:
                names.add((value if isinstance(value, type | FunctionType) else type(value)).__module__)

    with part.blamed():
        Watcher(io.BytesIO()).dump(part.definition)
    return names - {"__main__", None}


def _imported_in(code: CodeType) -> list[str]:
    """List the modules that the import statements within a function may name."""
    names, module = [], ""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            names.append(module := instruction.argval)
        elif instruction.opname == "IMPORT_FROM":
            names.append(f"{module}.{instruction.argval}")
    return names


def _files_at(path: Path, part: Part) -> list[Path]:
    if not path.exists():
        raise UsageError(f"{path}: {part} declares it, and there is no such file.\nCorrect data_files.")
    return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
