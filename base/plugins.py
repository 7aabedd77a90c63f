"""Loading the files that register users' parts, here and in workers. Only the user names such a file."""

import hashlib
import pickle
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from .errors import AvfuseError, UsageError, place
from .parts import REGISTRIES, Part, plug_in_error

_MODULE_PREFIX = "avfuse_plugin_"


def load_plugins(files: Iterable[str | Path]) -> None:
    """Run each plug-in file so that it registers its parts, anew if it ran before.

    A plug-in may import the files beside it.
    """
    for file in dict.fromkeys(Path(file).resolve() for file in files):
        if not file.is_file():
            raise UsageError(f"--plugin {file}: there is no such file.\nName a Python file.")
        module = ModuleType(_MODULE_PREFIX + hashlib.sha256(bytes(file)).hexdigest()[:12])
        _forget(module.__name__)
        module.__file__, sys.modules[module.__name__] = str(file), module
        if str(file.parent) not in sys.path:
            sys.path.append(str(file.parent))
        before = set(sys.modules)
        try:
            exec(compile(file.read_bytes(), file, "exec"), vars(module))
        except AvfuseError as error:
            raise UsageError(f"{file}: {error}") from None
        except SyntaxError as error:
            raise UsageError(f"{place(error.filename, error.lineno)}: {error.msg}.\nCorrect it.") from None
        except Exception as error:
            raise plug_in_error(error, "the plug-in") from error
        beside = [name for name in sys.modules.keys() - before if _folder_of(name) == file.parent]
        vars(module)["__beside__"] = beside


def _folder_of(module: str) -> Path | None:
    file = getattr(sys.modules[module], "__file__", None)
    return Path(file).parent if file else None


def _forget(module: str) -> None:
    """Unload a plug-in, its parts, and the files beside it that it imported, as any may be edited."""
    for name in (module, *getattr(sys.modules.get(module), "__beside__", ())):
        sys.modules.pop(name, None)
        for registry in REGISTRIES.values():
            registry.parts = {key: p for key, p in registry.parts.items() if p.definition.__module__ != name}


def forget_plugins() -> None:
    """Unload all the plug-ins that were loaded from files, and remove their parts from the registries."""
    for module in [name for name in sys.modules if name.startswith(_MODULE_PREFIX)]:
        _forget(module)


def users_parts() -> list[Part]:
    """List the registered parts that are not avfuse's own."""
    return [
        part for registry in REGISTRIES.values() for part in registry.parts.values() if not part.is_built_in
    ]


def file_of(part: Part) -> Path | None:
    """Find the file that workers import a part from, or None if it is in a notebook or a script."""
    module = part.definition.__module__
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file) if file and module != "__main__" else None


def pickled(part: Part) -> bytes:
    """Pickle a part with all that it uses, to send it to workers. This never goes into a stored file."""
    import cloudpickle

    with part.blamed():
        return cloudpickle.dumps((part.registry.kind, part.name, part.definition, part.traits))


class PlugIns(NamedTuple):
    """What another process needs in order to have the same plug-ins: their files, and the others' pickles."""

    files: tuple[Path, ...]
    others: tuple[bytes, ...]

    @classmethod
    def loaded(cls) -> "PlugIns":
        """Gather the plug-ins that this process has now."""
        modules = [module for name, module in list(sys.modules.items()) if name.startswith(_MODULE_PREFIX)]
        from_files = {name for m in modules for name in (m.__name__, *getattr(m, "__beside__", ()))}
        others = (part for part in users_parts() if part.definition.__module__ not in from_files)
        return cls(tuple(Path(module.__file__ or "") for module in modules), tuple(map(pickled, others)))

    def install(self) -> None:
        """Load these plug-ins into this process, in place of those that it had loaded from files."""
        forget_plugins()
        load_plugins(self.files)
        for kind, name, definition, traits in map(pickle.loads, self.others):
            REGISTRIES[kind].register(name, **traits)(definition)
