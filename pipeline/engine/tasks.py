"""A task, and the key that its result is stored under.

The key covers the contents of the inputs, the settings and the code; never a path or a time.
"""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from ...base.files import file_digest
from ...base.plugins import file_of
from .code_key import Code, code_of_module
from .part_code import part_digest

Item = TypeVar("Item")
Value = TypeVar("Value")


class Step(ABC):
    """A piece of work that fills a folder. It is a frozen dataclass, whose fields are all that it may
    depend on.

    Its module is imported to plan a run, so what is slow to import is imported in `run`.
    """

    @abstractmethod
    def run(self, into: Path) -> None:
        """Do the work, and write its result into this empty folder."""


class JointStep(Step):
    """A step that can share work with others of its kind, though each keeps its own result and key."""

    @property
    @abstractmethod
    def shared(self) -> Any:
        """The settings and inputs in which steps must be alike to be run together."""

    @classmethod
    @abstractmethod
    def run_together(cls, steps: Mapping[Path, Any]) -> None:
        """Run several steps at once, and fill each one's folder with the same bytes as it would get alone."""

    def run(self, into: Path) -> None:
        """Run this step alone."""
        self.run_together({into: self})


class Result(Protocol):
    """What an earlier step made. A plan passes that step's `Task`, and `run` finds it `Finished`."""

    @property
    def folder(self) -> Path:
        """The folder that holds the earlier step's files."""


@dataclass(frozen=True)
class Finished:
    """The result of a task that has run, as a later step sees it."""

    folder: Path


class Bundle(Generic[Item]):
    """A list that is hashed once, however many steps take it."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.items = tuple(items)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def fingerprint(self) -> str:
        """The hash of the items, which stands for them in a task's key."""
        return digest(self.items)


class Task:
    """A step in a plan, with its result's key. label: names it to users, and from run to run."""

    def __init__(self, step: Step, stage: str, label: str) -> None:
        self.step, self.stage, self.label = step, stage, label

    @property
    def folder(self) -> Path:
        """Always an error. A task passes for a `Result` in a plan, but only `Finished` has a folder."""
        raise AssertionError("only the store knows where a result lies")

    @property
    def code(self) -> Code:
        """The sources and libraries that the step's module depends on."""
        return code_of_module(type(self.step).__module__)

    @cached_property
    def inputs(self) -> dict[str, str]:
        """A digest of each thing that the result depends on, to say later which of them changed."""
        return {"code": step_code(self.step)} | {key: digest(leaf) for key, leaf in _leaves("", self.step)}

    @cached_property
    def fingerprint(self) -> str:
        """The key that the result is stored under: the step's name, and a hash of all its inputs."""
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", type(self.step).__name__).lower()
        return f"{name}-{digest(self.inputs)}"

    @cached_property
    def needs(self) -> list["Task"]:
        """The tasks whose results the step takes directly."""
        return [value for value in _walk(self.step) if isinstance(value, Task)]

    @cached_property
    def depth(self) -> int:
        """The length of the longest chain of tasks that ends with this one."""
        return 1 + max((task.depth for task in self.needs), default=0)


def finished(value: Value, folder_of: Callable[[Task], Path]) -> Value:
    """Copy a step, or a value within one, with each task in it replaced by its `Finished` result."""
    changed: Any = value
    if isinstance(value, Task):
        changed = Finished(folder_of(value))
    elif isinstance(value, list):
        changed = [finished(item, folder_of) for item in value]
    elif isinstance(value, dict):
        changed = {key: finished(item, folder_of) for key, item in value.items()}
    elif is_dataclass(value) and not isinstance(value, type):
        changed = replace(
            value, **{f.name: finished(getattr(value, f.name), folder_of) for f in fields(value)}
        )
    return changed


def _fields(value: Any) -> dict[str, Any] | None:
    if isinstance(value, BaseModel):
        return dict(value)
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return None


def _walk(value: Any) -> Iterator[Any]:
    """Give a value and all that is nested in it, without looking into other tasks or bundles."""
    yield value
    inner = value if isinstance(value, dict | list | tuple) else _fields(value) or ()
    for item in inner.values() if isinstance(inner, dict) else inner:
        if not isinstance(item, str | float | int | None):
            yield from _walk(item)


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if (named := _fields(value)) is None:
        yield name, value
    for key, item in (named or {}).items():
        yield from _leaves(f"{name}.{key}" if name else key, item)


def step_code(step: Step, of_files_only: bool = False) -> str:
    """Hash a step's own code and that of the parts it names, so that editing a part reruns just what it
    feeds.

    of_files_only: leave out the parts that are sent to workers whole, and so cannot differ there.
    """
    named = (part for value in _walk(step) if _names_parts(value) for part in value.named_parts)
    parts = {str(part): part for part in named if not of_files_only or file_of(part)}
    return digest(
        [_module_digest(type(step).__module__), [part_digest(parts[name]) for name in sorted(parts)]]
    )


def _names_parts(value: Any) -> bool:
    return isinstance(getattr(type(value), "named_parts", None), property)


@cache
def _module_digest(module: str) -> str:
    return code_of_module(module).digest


def digest(value: Any) -> str:
    """Hash settings or other plain values. A path counts by its contents, and a task by its key."""
    return hashlib.sha256(json.dumps(value, default=_plain).encode()).hexdigest()[:24]


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return content_digest(value)
    if isinstance(value, Task | Bundle):
        return value.fingerprint
    named = _fields(value)
    return to_jsonable_python(value) if named is None else named


def content_digest(path: Path) -> str:
    """Hash the contents of a file, or the names and contents of all files in a folder."""
    if path.is_dir():
        return digest(
            {str(file.relative_to(path)): file for file in sorted(path.rglob("*")) if file.is_file()}
        )
    status = path.stat()
    return _content_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _content_digest(path: Path, *_: int) -> str:
    """Hash a file once in a process for each size and time, as splits and variants ask for the same files."""
    return file_digest(path)
