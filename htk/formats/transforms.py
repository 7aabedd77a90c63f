"""The macros of adaptation, as text: base classes (~b), regression trees (~r) and transforms (~a)."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...base.arrays import Array
from ...hmm.adaptation.class_tree import ClassTree
from ...hmm.adaptation.transforms import KINDS, Affine
from .macros import Definitions
from .model_reader import MOST_COLUMNS, MOST_STREAMS
from .model_scanner import END, Scanner
from .strings import quoted

MOST_CLASSES = 100_000
MOST_PARENTS = 20


class BaseClasses(NamedTuple):
    """A ~b macro. item_lists: each class's Gaussians as HHEd names them, with their line in the file."""

    item_lists: list[tuple[str, int]]
    path: Path


class StoredTree(NamedTuple):
    """A ~r macro: a regression class tree, and the name of its base classes' macro."""

    classes: str
    tree: ClassTree


class StoredTransform(NamedTuple):
    """A ~a macro: one speaker's transform.

    classes: the name of the base classes' macro. parent: the transform that is applied first, or its name.
    numbers: each class's map, counted from 1; or 0 for none. floors: SEMIT's least variances, for each map.
    """

    by_tree: bool
    classes: str
    parent: "StoredTransform | str | None"
    kind: str
    maps: list[Affine]
    numbers: list[int]
    floors: Sequence[Array] = ()


def read_adaptation(path: Path) -> dict[tuple[str, str], Any]:
    """Read a file's ~a, ~b and ~r macros, by their type and name."""
    scanner, macros = Scanner(path), {}
    readers: dict[str, Callable[[Scanner], Any]] = {"~a": _transform, "~b": _classes, "~r": _tree}
    while (symbol := scanner.peek()) != END:
        if symbol not in readers:
            scanner.unexpected("~a, ~b or ~r, as text")
        scanner.take()
        name = scanner.name()
        macros[symbol[1], name] = readers[symbol](scanner)
    return macros


def _choice(scanner: Scanner, keyword: str, choices: Sequence[str]) -> str:
    scanner.expect(keyword)
    if (word := scanner.word().upper()) not in choices:
        scanner.fail(f"<{keyword}> {word} is not supported", f"These are: {' '.join(choices)}.")
    return word


def _numbered(scanner: Scanner, keyword: str, number: int) -> None:
    scanner.expect(keyword)
    scanner.integer(f"the number after <{keyword}>", number, number, wide=True)


def _count(scanner: Scanner, keyword: str, least: int, most: int) -> int:
    scanner.expect(keyword)
    return scanner.integer(f"<{keyword}>", least, most, wide=True)


def _classes(scanner: Scanner) -> BaseClasses:
    scanner.expect("MMFIDMASK")
    scanner.word()
    _choice(scanner, "PARAMETERS", ["MIXBASE"])
    if scanner.take_if("STREAMINFO"):
        for _ in range(scanner.integer("the number of streams", 1, MOST_STREAMS)):
            scanner.integer("a stream's width", 1, MOST_COLUMNS)
    item_lists = []
    for number in range(1, _count(scanner, "NUMCLASSES", 1, MOST_CLASSES) + 1):
        _numbered(scanner, "CLASS", number)
        item_lists.append((scanner.braced(), scanner.line))
    return BaseClasses(item_lists, scanner.path)


def _classes_named(scanner: Scanner) -> str:
    if not scanner.take_if("BASECLASSES"):
        scanner.expect("BASECLASS")
    scanner.expect("~b")
    return scanner.name()


def _tree(scanner: Scanner) -> StoredTree:
    classes, tree, waiting = _classes_named(scanner), ClassTree(), {1}
    while waiting:
        if not (is_leaf := scanner.take_if("TNODE")):
            scanner.expect("NODE")
        node, count = (scanner.integer(what, 1, MOST_CLASSES) for what in ("the node's number", "its size"))
        below = [scanner.integer("a node or class", 1, MOST_CLASSES) for _ in range(count)]
        known = {*waiting, *tree.children, *tree.classes}
        if node not in waiting or (not is_leaf and len({*below} - known) < count):
            scanner.fail(f"node {node} does not fit into a tree", "Define each node once, after its parent.")
        waiting.remove(node)
        if is_leaf:
            tree.classes[node] = [number - 1 for number in below]
        else:
            tree.children[node] = below
            waiting.update(below)
    return StoredTree(classes, tree)


def _transform(scanner: Scanner, depth: int = 0) -> StoredTransform:
    by_tree, classes = _choice(scanner, "ADAPTKIND", ["BASE", "TREE"]) == "TREE", _classes_named(scanner)
    parent: StoredTransform | str | None = None
    if depth < MOST_PARENTS and scanner.take_if("PARENTXFORM"):
        parent = scanner.name() if scanner.take_if("~a") else _transform(scanner, depth + 1)
    scanner.expect("XFORMSET")
    kind, maps = _choice(scanner, "XFORMKIND", KINDS), []
    floors = []
    for number in range(1, _count(scanner, "NUMXFORMS", 0, MOST_CLASSES) + 1):
        _numbered(scanner, "LINXFORM", number)
        maps.append(read_affine(scanner))
        if scanner.peek() == "VARIANCE":
            width = len(maps[-1].matrix)
            floors.append(scanner.reals(_count(scanner, "VARIANCE", width, width)))
        if kind != "MLLRMEAN" and not np.isfinite(maps[-1].log_determinant):
            scanner.fail("the matrix is singular", "Estimate the transform again, from more data.")
        if kind == "MLLRVAR" and maps[-1].matrix.diagonal().min() <= 0:
            scanner.fail("a scale of the variances is not above zero", "Estimate the transform again.")
    scanner.expect("XFORMWGTSET")
    numbers: list[int] = []
    while scanner.peek() == "CLASSXFORM":
        _numbered(scanner, "CLASSXFORM", len(numbers) + 1)
        numbers.append(scanner.integer("the transform's number", 0, len(maps)))
    return StoredTransform(
        by_tree, classes, parent, kind, maps, numbers, floors if len(floors) == len(maps) else ()
    )


def read_affine(scanner: Scanner) -> Affine:
    """Read one map, from its <VECSIZE> to its last block."""
    width, bias = _count(scanner, "VECSIZE", 1, MOST_COLUMNS), None
    if scanner.take_if("OFFSET"):
        bias = scanner.reals(_count(scanner, "BIAS", width, width))
    if scanner.take_if("LOGDET"):
        scanner.reals(1)
    blocks = tuple(
        scanner.integer("a block's size", 1, width, wide=True)
        for _ in range(_count(scanner, "BLOCKINFO", 1, width))
    )
    if sum(blocks) != width:
        scanner.fail(
            f"the blocks have {sum(blocks)} columns, but the vector size is {width}", "Make them agree."
        )
    matrix = np.zeros((width, width))
    for number, span in enumerate(_spans(blocks), start=1):
        size = span.stop - span.start
        _numbered(scanner, "BLOCK", number)
        scanner.expect("XFORM")
        if {scanner.integer("the block's size", 1, MOST_COLUMNS) for _ in range(2)} != {size}:
            scanner.fail(
                f"the block is not {size} by {size}", "Correct it. HLDA's projections are not supported."
            )
        matrix[span, span] = scanner.reals(size * size).reshape(size, size)
    return Affine(matrix, bias, blocks)


def _spans(blocks: Sequence[int]) -> list[slice]:
    return [slice(end - size, end) for size, end in zip(blocks, np.cumsum(blocks).tolist(), strict=True)]


def _lines(lines: Iterable[str]) -> str:
    return "".join(line + "\n" for line in lines)


def format_classes(name: str, mask: str, item_lists: Sequence[str]) -> str:
    """Write a ~b macro, from each class's item list and the mask of the model sets that it serves."""
    heading = [
        f"~b {quoted(name)}",
        f"<MMFIDMASK> {mask}",
        "<PARAMETERS> MIXBASE",
        f"<NUMCLASSES> {len(item_lists)}",
    ]
    return _lines(
        [*heading, *(f"<CLASS> {number} {items}" for number, items in enumerate(item_lists, start=1))]
    )


def format_tree(name: str, stored: StoredTree) -> str:
    """Write a regression class tree as a ~r macro."""
    lines = [f"~r {quoted(name)}", f"<BASECLASS>~b {quoted(stored.classes)}"]
    for node in sorted([*stored.tree.children, *stored.tree.classes]):
        if children := stored.tree.children.get(node):
            lines.append(f"<NODE> {node} {len(children)} {_spaced(children)} ")
        else:
            classes = [number + 1 for number in stored.tree.classes[node]]
            lines.append(f"<TNODE> {node} {len(classes)} {_spaced(classes)}")
    return _lines(lines)


def format_transform(name: str, stored: StoredTransform) -> str:
    """Write a transform as a ~a macro."""
    return f"~a {quoted(name)}\n{_body(stored)}"


def _body(stored: StoredTransform) -> str:
    by_tree, classes, parent, kind, maps, numbers, floors = stored
    lines = [f"<ADAPTKIND>{'TREE' if by_tree else 'BASE'}", f"<BASECLASS>~b {quoted(classes)}"]
    if parent:
        lines.append(
            "<PARENTXFORM>" + (f"~a {quoted(parent)}" if isinstance(parent, str) else _body(parent)[:-1])
        )
    lines += ["<XFORMSET>", f"<XFORMKIND>{kind}", f"<NUMXFORMS> {len(maps)}"]
    for number, affine in enumerate(maps, start=1):
        lines += [f"<LINXFORM> {number}", *_affine_lines(affine, kind)]
        if floors:
            lines += [f"<VARIANCE> {len(affine.matrix)}", _reals(floors[number - 1])]
    lines += ["<XFORMWGTSET>", *(f"<CLASSXFORM> {at} {number}" for at, number in enumerate(numbers, start=1))]
    return _lines(lines)


def format_input_transform(models: Definitions) -> str:
    """Write a model set's input transform, as it follows <INPUTXFORM> or the name of a ~j macro."""
    assert models.input_transform
    lines = _affine_lines(models.input_transform, "SEMIT")
    return f"<MMFIDMASK> * <{models.kind}>\n<LINXFORM>{_lines(lines)}"


def _affine_lines(affine: Affine, kind: str) -> list[str]:
    lines = [f"<VECSIZE> {len(affine.matrix)}"]
    if affine.bias is not None:
        lines += ["<OFFSET>", f"<BIAS> {len(affine.bias)}", _reals(affine.bias)]
    if kind != "MLLRMEAN":
        # It is what the transform adds to, or takes from, a Gaussian's GCONST.
        lines.append(f"<LOGDET> {affine.log_determinant * (1 if kind == 'MLLRVAR' else 2):e}")
    lines.append(f"<BLOCKINFO> {len(affine.blocks)} {_spaced(affine.blocks)}")
    for block, span in enumerate(_spans(affine.blocks), start=1):
        rows = affine.matrix[span, span]
        lines += [f"<BLOCK> {block}", f"<XFORM> {len(rows)} {len(rows)}", *map(_reals, rows)]
    return lines


def _spaced(numbers: Iterable[int]) -> str:
    return " ".join(map(str, numbers))


def _reals(values: Array) -> str:
    return " %e" * len(values) % tuple(values.tolist())
