"""The code behind a module: the sources that it reaches, and its libraries' versions.

All of it is found by reading. Nothing is imported, and no key holds a path.
"""

import ast
import hashlib
import json
import pkgutil
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import all_suffixes
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ...base.errors import AvfuseError, place
from ...base.files import file_digest
from .libraries import libraries_providing

OWN_PACKAGE = "avfuse"
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_DEFINITION = re.compile(rb"^(?:@|def |class )", re.MULTILINE)
_IMPORTERS = ("import_module", "__import__")
# The report's templates, styles and scripts count as the code of the package that holds them.
_OWN_DATA = ("*.css", "*.jinja", "*.js")


class Code(NamedTuple):
    """All the code that a module depends on.

    sources: the digest of each module with its data, by name. libraries: their versions, by name.
    """

    sources: dict[str, str]
    libraries: dict[str, str]

    @property
    def digest(self) -> str:
        """One hash of all the sources and the libraries' versions."""
        listed = json.dumps([self.sources, self.libraries], sort_keys=True)
        return hashlib.sha256(listed.encode()).hexdigest()[:24]


class _Module(NamedTuple):
    """Where a module lies. file: None for a namespace package. folders: those of a package's modules."""

    name: str
    file: Path | None
    folders: tuple[Path, ...]


@cache
def code_of_module(name: str) -> Code:
    """Find the code that a module depends on. name: in full, as `import` takes it."""
    if _find(name, None) is None:
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
    return _reached([name], None)


def code_of_file(path: Path) -> Code:
    """Find the code that a source file depends on. It may import the files beside it, or its own package."""
    path = path.resolve()
    parts, root = [] if path.stem == "__init__" else [path.stem], path.parent
    while (root / "__init__.py").is_file():
        parts, root = [root.name, *parts], root.parent
    return code_of_modules([".".join(parts)], root)


def code_of_modules(names: Iterable[str], root: Path | None = None) -> Code:
    """Give the code behind modules of the user's. root: a folder that is searched before Python's path."""
    # Users edit such files while a notebook stays open, so nothing about them is remembered.
    _find.cache_clear()
    return _reached(names, root)


@cache
def libraries_of_package(name: str) -> dict[str, str]:
    """List the libraries that any module of a package depends on, with their versions."""
    package = _find(name, None)
    modules = pkgutil.iter_modules(map(str, package.folders if package else ()), f"{name}.")
    libraries = _reached((module.name for module in modules), None).libraries
    return {library: libraries[library] for library in sorted(libraries, key=str.casefold)}


def _reached(names: Iterable[str], root: Path | None) -> Code:
    code, pending, seen = Code({}, {}), list(names), {""}
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        top = name.partition(".")[0]
        if top != OWN_PACKAGE and not (root and _is_source(_in_folders(top, [root]))):
            if top in sys.stdlib_module_names:
                continue
            if libraries := libraries_providing(top):
                code.libraries.update(libraries)
                continue
        # Importing a module runs the __init__ of each package above it.
        pending.append(name.rpartition(".")[0])
        if (module := _find(name, root)) and module.file:
            code.sources[name], imports = _read(module) if top == OWN_PACKAGE else _read.__wrapped__(module)
            pending += imports
    return code


def _is_source(module: _Module | None) -> bool:
    return bool(module and module.file)


@cache
def _find(name: str, root: Path | None) -> _Module | None:
    """Locate a module without importing it. A name that is no module, such as a function's, gives None."""
    above = name.rpartition(".")[0]
    package = _find(above, root) if above else None
    if above and not (package and package.folders):
        return None
    near = _in_folders(name, package.folders if package else [root] if root else [])
    # Python's own search would import the package above.
    if _is_source(near) or (above and above not in sys.modules):
        return near
    if (spec := find_spec(name)) is None:
        return near
    file = Path(spec.origin) if spec.origin and spec.has_location else None
    return _Module(name, file, tuple(map(Path, spec.submodule_search_locations or ())))


def _in_folders(name: str, folders: Iterable[Path]) -> _Module | None:
    stems = [folder / name.rpartition(".")[2] for folder in folders]
    for stem in stems:
        if (stem / "__init__.py").is_file():
            return _Module(name, stem / "__init__.py", (stem,))
        for suffix in all_suffixes():
            if (file := Path(f"{stem}{suffix}")).is_file():
                return _Module(name, file, ())
    portions = tuple(stem for stem in stems if stem.is_dir())
    return _Module(name, None, portions) if portions else None


@cache
def _read(module: _Module) -> tuple[str, list[str]]:
    """Give the digest of a module's source and data, and the names of what it imports."""
    assert module.file
    source = module.file.read_bytes()
    digest = hashlib.sha256(source)
    if module.file.suffix != ".py":
        return digest.hexdigest(), []
    for folder in module.folders if module.name.startswith(f"{OWN_PACKAGE}.") else ():
        for path in sorted(path for pattern in _OWN_DATA for path in folder.glob(pattern)):
            digest.update(file_digest(path).encode())
    package = module.name if module.folders else module.name.rpartition(".")[0]
    try:
        tree = _as_far_as_imports(source)
        imports = list(_imports(tree, package))
        # Few modules do either, and a walk through every expression is slow.
        if any(word.encode() in source for word in _IMPORTERS):
            imports += _imports_by_call(tree, package)
    except SyntaxError as error:
        raise AvfuseError(f"{place(module.file, error.lineno)}: {error.msg}.\nCorrect it.") from None
    return digest.hexdigest(), imports


def _as_far_as_imports(source: bytes) -> ast.AST:
    """Parse a source only as far as its last import.

    Every command plans first, and parsing whole files would add a fifth to a run that is up to date.
    """
    if after := _DEFINITION.search(source, max(source.rfind(b"import"), 0)):
        with suppress(SyntaxError):  # The cut fell inside a string.
            return ast.parse(source[: after.start()])
    return ast.parse(source)


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    """Give the full names in import statements at any depth: in functions, classes and branches too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = _absolute(node.module or "", node.level, package)
        yield origin
        yield from (f"{origin}.{alias.name}".lstrip(".") for alias in node.names if alias.name != "*")
    else:
        for block in _BLOCKS:
            for statement in getattr(node, block, ()):
                yield from _imports(statement, package)


def _imports_by_call(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name(called) | ast.Attribute(attr=called), [ast.Constant(str(name)), *_]):
                if called in _IMPORTERS:
                    yield _absolute(name.lstrip("."), len(name) - len(name.lstrip(".")), package)


def _absolute(name: str, dots: int, package: str) -> str:
    parts = package.split(".")
    return ".".join(filter(None, [*(parts[: len(parts) + 1 - dots] if dots else ()), name]))
