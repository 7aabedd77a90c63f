"""The data files that a module may read, found by the strings in its source."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from importlib.machinery import all_suffixes
from pathlib import Path

LONGEST_NAME = 200


def data_files(tree: ast.AST, module: Path, folders_of: Callable[[str], Iterable[Path]]) -> list[Path]:
    """Those that it names, by name, pattern or suffix: beside it, or in a folder or package that it names."""
    texts = {
        re.sub(r"\*+", "*", text.strip("/"))
        for text in _strings(tree)
        if any(map(str.isalnum, text)) and text.isprintable() and len(text.encode()) < LONGEST_NAME
    }
    folders = {module.parent, *(folder for text in texts for folder in folders_of(text))}
    if any(map(_goes_up, ast.walk(tree))):
        folders.add(module.parent.parent)
    found: set[Path] = set()
    unsearched = set(folders)
    while unsearched:
        folder = unsearched.pop()
        for text in texts:
            for path in folder.glob(text) if "*" in text else [folder / text, folder / (module.stem + text)]:
                if path.is_file() and path.suffix not in all_suffixes():
                    found.add(path)
                elif path.is_dir() and "*" not in text and path.resolve() not in folders:
                    folders.add(path.resolve())
                    unsearched.add(path.resolve())
    # Compiled kernels appear there during a run, and must not change its keys.
    data = (path for path in found if "__pycache__" not in path.parts)
    return sorted(data, key=lambda path: (path.name, path))


def _goes_up(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(attr="parents") | ast.Attribute(ast.Attribute(attr="parent"), "parent"):
            return True
    return False


def _strings(tree: ast.AST) -> Iterator[str]:
    """An f-string comes as a pattern, with a star for each field."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.JoinedStr):
            yield "".join(str(part.value) if isinstance(part, ast.Constant) else "*" for part in node.values)
