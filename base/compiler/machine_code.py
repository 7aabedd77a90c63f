"""A compiled kernel on disk, and linked again without importing numba, which takes most of a short command.

The code calls numba's run-time library, which is three extension modules that load on their own.
"""

import builtins
import ctypes
import os
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ..files import write_whole
from . import simd
from .image import Image


class MachineCode(NamedTuple):
    """entry: the symbol that Python calls. constants: the objects that it finds under `environment`."""

    code: bytes
    entry: str
    environment: str
    constants: list[Any]
    needs: list[str]
    image: Image | None

    @classmethod
    def of(cls, result: Any) -> "MachineCode":
        """From what numba has compiled."""
        library, names = result.library, result.fndesc
        module = library._final_module
        outside = [
            value.name for value in (*module.functions, *module.global_variables) if value.is_declaration
        ]
        return cls(
            code := library._get_compiled_object(),
            names.llvm_cpython_wrapper_name,
            names.env_name,
            list(result.environment.consts),
            [name for name in outside if not name.startswith("llvm.")],
            Image.of(code),
        )

    def link(self) -> Callable[..., Any] | None:
        """None if it needs more than the run-time library."""
        functions, symbols = _run_time()
        if not (loaded := (self.image and self.image.load(symbols)) or self._linked_by_llvm(symbols)):
            return None
        owner, addresses = loaded
        environment = functions.Environment({})
        environment.consts.extend(self.constants)
        ctypes.c_void_p.from_address(addresses[self.environment]).value = id(environment)
        return functions.make_function(
            sys.modules[__name__], "kernel", "", addresses[self.entry], environment, (owner,)
        )

    def _linked_by_llvm(self, symbols: dict[str, int]) -> tuple[Any, dict[str, int]] | None:
        from llvmlite import binding

        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_default_triple().create_target_machine()
        engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
        for name in symbols.keys() & self.needs:
            binding.add_symbol(name, symbols[name])
        if not all(map(binding.address_of_symbol, self.needs)):
            return None
        engine.add_object_file(binding.ObjectFileRef.from_data(self.code))
        engine.finalize_object()
        return engine, {
            name: engine.get_global_value_address(name) for name in (self.entry, self.environment)
        }


class Shelf:
    """Where one kernel's code for one set of types is kept.

    That is NUMBA_CACHE_DIR; or beside the source, or the user's cache where the installation is read-only.
    """

    def __init__(self, function: Callable[..., Any], types: str) -> None:
        source = Path(function.__code__.co_filename)
        variant = zlib.crc32(f"{source} {types} {_machine()}".encode())
        name = f"{source.stem}.{function.__name__.strip('<>')}-{variant:08x}.kernel"
        if chosen := os.environ.get("NUMBA_CACHE_DIR"):
            folders = [Path(chosen)]
        else:
            users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (It never fails.)
            folders = [source.parent / "__pycache__", Path(users, "avfuse")]
        self._paths = [folder / name for folder in folders] if source.is_file() else []
        self._stamp = f"{types} {_machine()} {_compiler()} {self._paths and _sources(source.parent)}".encode()

    def take(self) -> MachineCode | None:
        for path in self._paths:
            with suppress(OSError):
                content = path.read_bytes()
                if content[:4] == self._checksum(content[4:]):
                    return MachineCode(*pickle.loads(content[4:]))
        return None

    def put(self, code: MachineCode) -> None:
        """The kernel is compiled, so a full disk or quota costs only the next command's time."""
        content = pickle.dumps(tuple(code))
        for path in self._paths:
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, self._checksum(content) + content)
                return

    def _checksum(self, content: bytes) -> bytes:
        """It fails for a damaged file, and for one made from other sources or by another compiler."""
        return zlib.crc32(content, zlib.crc32(self._stamp)).to_bytes(4, "big")


@cache
def _machine() -> str:
    settings = [item for item in sorted(os.environ.items()) if item[0].startswith("NUMBA_")]
    settings = [item for item in settings if item[0] not in ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS")]
    return f"{sys.version} {simd.PROCESSOR} {simd.LANES} {settings}"


@cache
def _compiler() -> str:
    versions = [_digest(_folder_of(package) / "_version.py") for package in ("numba", "llvmlite")]
    return f"{_sources(Path(__file__).parent)} {versions} {np.__version__}"


@cache
def _sources(folder: Path) -> list[int]:
    """A kernel may take parts and constants from the files beside it, so all of those count."""
    return [_digest(path) for path in sorted(folder.glob("*.py"))]


def _digest(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


def _folder_of(package: str) -> Path:
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent


def _extension(name: str) -> ModuleType:
    if name in sys.modules:
        return sys.modules[name]
    spec = PathFinder.find_spec(name, [str(_folder_of("numba").joinpath(*name.split(".")[1:-1]))])
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@cache
def _object_at(address: int, size: int) -> Any:
    return pickle.loads(ctypes.string_at(address, size))


# The code holds the classes of its results as pickles. Numba's own reader would import the rest of numba.
_UNPICKLE = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_int)(_object_at)


@cache
def _run_time() -> tuple[Any, dict[str, Any]]:
    """The module that makes Python functions, and the addresses of the library's symbols."""
    helpers, functions, memory = map(
        _extension, ("numba._helperlib", "numba._dynfunc", "numba.core.runtime._nrt_python")
    )
    memory.memsys_use_cpython_allocator()
    symbols = {
        **{f"numba_{name}": address for name, address in (helpers.c_helpers | functions.c_helpers).items()},
        **{name if name[0] == "_" else f"NRT_{name}": address for name, address in memory.c_helpers.items()},
        **{
            f"PyExc_{name}": id(value)
            for name, value in vars(builtins).items()
            if isinstance(value, type) and issubclass(value, BaseException)
        },
        "_Py_NoneStruct": id(None),
        "numba_unpickle": ctypes.cast(_UNPICKLE, ctypes.c_void_p).value,
    }
    return functions, symbols
