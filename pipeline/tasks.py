"""A task, and the key that its result is stored under.

The key covers the contents of the inputs, the settings and the code; never a path or a time.
"""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from pydantic import BaseModel

from ..base.files import file_digest
from .code_key import Code, code_of_module

STEPS = "avfuse.pipeline.steps"


@runtime_checkable
class Fingerprinted(Protocol):
    @property
    def fingerprint(self) -> str: ...


@dataclass(frozen=True, eq=False)
class Task:
    """step: "module.function" under pipeline/steps. It is called with a folder to fill, and the arguments.

    An argument that is a task, or a list or mapping of tasks, arrives as the path of its result.
    """

    step: str
    stage: str
    label: str
    arguments: dict[str, Any] = field(repr=False)

    @property
    def code(self) -> Code:
        return _step_code(self.step)

    @cached_property
    def parts(self) -> dict[str, str]:
        """A digest of each thing that the result depends on, to say later which of them changed."""
        parts = {"code": code_digest(self.step)}
        for name, value in self.arguments.items():
            parts |= {key: digest(leaf) for key, leaf in _leaves(name, value)}
        return parts

    @cached_property
    def fingerprint(self) -> str:
        return f"{self.step.partition('.')[2]}-{digest(self.parts)}"

    @cached_property
    def needs(self) -> list["Task"]:
        found: list[Task] = []
        replace_tasks(self.arguments, found.append)
        return found

    @cached_property
    def depth(self) -> int:
        return 1 + max((task.depth for task in self.needs), default=0)


def replace_tasks(value: Any, replacement: Any) -> Any:
    if isinstance(value, Task):
        return replacement(value)
    if isinstance(value, dict):
        return {key: replace_tasks(item, replacement) for key, item in value.items()}
    return [replace_tasks(item, replacement) for item in value] if isinstance(value, list) else value


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=_plain).encode()).hexdigest()[:24]


def content_digest(path: Path) -> str:
    status = path.stat()
    return _content_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _content_digest(path: Path, *_: int) -> str:
    """Remembered within one process only, where splits and variants ask for the same files."""
    return file_digest(path)


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return content_digest(value)
    if isinstance(value, BaseModel):
        return dict(value)
    if isinstance(value, Fingerprinted):
        return value.fingerprint
    raise TypeError(f"a task cannot be keyed by {type(value).__name__}")


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, BaseModel):
        for key, item in value:
            yield from _leaves(f"{name}.{key}", item)
    else:
        yield name, value


@cache
def code_digest(step: str) -> str:
    return _step_code(step).digest


def _step_code(step: str) -> Code:
    return code_of_module(f"{STEPS}.{step.partition('.')[0]}")
