"""A compiled kernel on disk, and linked again without importing numba, which takes most of a short command.

The code calls numba's run-time library, which is three extension modules that load on their own.
"""

import builtins
import ctypes
import os
import pickle
import re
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

# The releases of numba whose private parts were tried. Another's could crash the process, and not just raise.
KNOWN_RELEASES = {f"0.{minor}" for minor in range(61, 69)}


@cache
def can_link() -> bool:
    """Tell whether stored code may be used. It raises where numba's run-time library is not as expected."""
    release = re.search(r'"version": "(\d+\.\d+)', (_folder_of("numba") / "_version.py").read_text())
    is_known = release is not None and release[1] in KNOWN_RELEASES
    return is_known and not os.environ.get("AVFUSE_PLAIN_NUMBA") and bool(_run_time())


class MachineCode(NamedTuple):
    """A kernel compiled for one set of argument types, as an object file.

    entry: the symbol that Python calls. constants: the Python objects that the code finds under the symbol
    `environment`. needs: the symbols that it takes from outside.
    """

    code: bytes
    entry: str
    environment: str
    constants: list[Any]
    needs: list[str]

    @classmethod
    def compile(cls, dispatcher: Any, arguments: tuple[Any, ...]) -> "MachineCode":
        """Compile a function that `njit` has decorated, for the types of these arguments."""
        from numba import typeof

        dispatcher.compile(signature := tuple(map(typeof, arguments)))
        result = dispatcher.overloads[signature]
        library, names = result.library, result.fndesc
        if library.has_dynamic_globals:
            raise ValueError("the code holds addresses that are valid only in this process")
        module = library._final_module
        outside = [
            value.name for value in (*module.functions, *module.global_variables) if value.is_declaration
        ]
        return cls(
            library._get_compiled_object(),
            names.llvm_cpython_wrapper_name,
            names.env_name,
            list(result.environment.consts),
            [name for name in outside if not name.startswith("llvm.")],
        )

    def link(self) -> Callable[..., Any] | None:
        """Load the code as a Python function. Returns None if it needs more than the run-time library."""
        from llvmlite import binding

        functions, symbols = _run_time()
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_default_triple().create_target_machine()
        engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
        for name in symbols.keys() & self.needs:
            if not binding.address_of_symbol(name):
                binding.add_symbol(name, symbols[name])
        if not all(map(binding.address_of_symbol, self.needs)):
            return None
        engine.add_object_file(binding.ObjectFileRef.from_data(self.code))
        engine.finalize_object()
        environment = functions.Environment({})
        environment.consts.extend(self.constants)
        entry, place = map(engine.get_global_value_address, (self.entry, self.environment))
        ctypes.c_void_p.from_address(place).value = id(environment)
        return functions.make_function(sys.modules[__name__], "kernel", "", entry, environment, (engine,))


class CodeCache:
    """The file that holds one kernel's machine code for one set of argument types.

    It is in NUMBA_CACHE_DIR; or else beside the source, or in the user's cache if that is read-only.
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
        self._stamp = f"{types} {_machine()} {_compiler()} {sources_digest(function)}".encode()

    def load(self) -> MachineCode | None:
        """Read the code. Returns None if it is missing, damaged or out of date."""
        for path in self._paths:
            with suppress(OSError):
                content = path.read_bytes()
                if content[:4] == self._checksum(content[4:]):
                    return MachineCode(*pickle.loads(content[4:]))
        return None

    def save(self, code: MachineCode) -> None:
        """Write the code if that is possible. A full disk or quota costs only the next command's time."""
        content = pickle.dumps(tuple(code))
        for path in self._paths:
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, self._checksum(content) + content)
                return

    def _checksum(self, content: bytes) -> bytes:
        return zlib.crc32(content, zlib.crc32(self._stamp)).to_bytes(4, "big")


def sources_digest(function: Callable[..., Any]) -> int:
    """Compute a checksum of all that a kernel may use: the files in its folder, and those in this one."""
    source = Path(function.__code__.co_filename)
    own = _sources(source.parent) if source.is_file() else []
    return zlib.crc32(f"{own} {_sources(Path(__file__).parent)} {simd.LANES}".encode())


@cache
def _machine() -> str:
    settings = [item for item in sorted(os.environ.items()) if item[0].startswith("NUMBA_")]
    settings = [item for item in settings if item[0] not in ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS")]
    return f"{sys.version} {simd.PROCESSOR} {simd.LANES} {settings}"


@cache
def _compiler() -> str:
    versions = [_digest(_folder_of(package) / "_version.py") for package in ("numba", "llvmlite")]
    return f"{versions} {np.__version__}"


@cache
def _sources(folder: Path) -> list[int]:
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
