"""The registries of parts: front ends, face trackers, scorers, fusion methods, degradations, corpus readers.

A part is a function, or a class whose instances can be called. Its first argument is what it works on. It
may name further inputs that its kind offers. All other arguments, or a class's own, are its settings.
"""

import importlib
import inspect
import re
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, is_dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints

import numpy as np

from .arrays import Array
from .errors import AvfuseError, UsageError, did_you_mean, place

if TYPE_CHECKING:
    from pydantic import BaseModel

Definition = TypeVar("Definition", bound=Callable[..., Any])
Learned = Mapping[str, Array]
ENTRY_POINTS = "avfuse.plugins"
# A user's file that is newer than this may have been edited since it was imported.
IMPORTED_AT = time.time()
_NAME = re.compile(r"[a-z][a-z0-9_-]*")


@dataclass(frozen=True, eq=False)
class Part:
    """A registered function or class, such as a front end, under the name that recipes use for it.

    traits: what its decorator was told, such as the track that a front end reads.
    """

    registry: "Registry"
    name: str
    definition: Callable[..., Any]
    traits: Mapping[str, Any]

    def __str__(self) -> str:
        return f'the {self.registry.kind} "{self.name}"'

    @property
    def is_built_in(self) -> bool:
        """True for avfuse's own parts, and False for plug-ins."""
        return self.definition.__module__.startswith(self.registry.built_in)

    @property
    def learns(self) -> bool:
        """True where the part has a method `learn`, to be called on the training data."""
        return hasattr(self.definition, "learn")

    @property
    def data_files(self) -> tuple[Path, ...]:
        """The files and folders that the part declares with `data_files`."""
        return getattr(self.definition, "__data_files__", ())

    @property
    def inputs(self) -> set[str]:
        """The names of the further inputs that the part asks for, among those that its kind offers."""
        call = self.definition.__call__ if inspect.isclass(self.definition) else self.definition
        return inspect.signature(call).parameters.keys() & self.registry.inputs

    @cached_property
    def settings(self) -> "type[BaseModel]":
        """The pydantic model that checks the part's settings, made from its signature."""
        from pydantic import create_model  # Slow to import, and the HTK tools check no settings.

        from .settings import Section, checked_type

        definition, parameters = self.definition, list(inspect.signature(self.definition).parameters.values())
        if inspect.isclass(definition):
            annotated = definition if is_dataclass(definition) else definition.__init__
        else:
            annotated, parameters = definition, [p for p in parameters[1:] if p.name not in self.inputs]
        hints = get_type_hints(annotated, include_extras=True)
        settings: dict[str, Any] = {}
        for parameter in (p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)):
            default = ... if parameter.default is parameter.empty else parameter.default
            settings[parameter.name] = checked_type(hints.get(parameter.name), default), default
        return create_model(self.name, __base__=Section, **settings)

    def choose(self, settings: Mapping[str, Any] | None = None) -> "Choice":
        """Check these settings of the part, and fill in the defaults. Raises pydantic's ValidationError."""
        return Choice(self.registry.kind, self.name, dict(self.settings.model_validate(settings or {})))

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn a plug-in's exception within the block into an error that names the plug-in and its line."""
        try:
            yield
        except (AvfuseError, MemoryError):
            raise
        except Exception as error:
            if self.is_built_in:
                raise
            raise plug_in_error(error, str(self)) from error


def data_files(*paths: str | Path) -> Callable[[Definition], Definition]:
    """Declare the files or folders that a part reads by itself, so that a change to them runs it again.

    A path counts from the part's own file, or in a notebook from the working folder.
    """

    def declare(definition: Definition) -> Definition:
        folder = Path(getattr(inspect.getmodule(definition), "__file__", None) or "").resolve()
        folder = folder.parent if folder.is_file() else folder
        definition.__data_files__ = tuple(folder / path for path in paths)  # type: ignore[attr-defined]
        return definition

    return declare


def plug_in_error(error: BaseException, what: str) -> AvfuseError:
    """Word an exception from a user's code as an error that points to their line. what: names the code."""
    own = (f for f in traceback.extract_tb(error.__traceback__) if not _is_ours_or_a_library(f.filename))
    where = [f"{place(frame.filename, frame.lineno)}: " for frame in own][-1:]
    return AvfuseError(f"{''.join(where)}{what} raised {type(error).__name__}: {error}\nCorrect the plug-in.")


def _is_ours_or_a_library(file: str) -> bool:
    return Path(file).parent == Path(__file__).parent or "-packages" in file or file.endswith("contextlib.py")


class Registry:
    """All the parts of one kind, by name.

    built_in: the package that registers avfuse's own parts. inputs: what a part may ask for by name.
    reserved: names that no part may take.
    """

    def __init__(self, kind: str, built_in: str, inputs: set[str], reserved: tuple[str, ...] = ()) -> None:
        self.kind, self.built_in, self.inputs, self.reserved = kind, built_in, inputs, reserved
        self.parts: dict[str, Part] = {}

    def register(self, name: str, **traits: Any) -> Callable[[Definition], Definition]:
        """Make a decorator that registers a function or class as the part of this name."""
        if not isinstance(name, str) or not _NAME.fullmatch(name) or name in self.reserved:
            raise UsageError(
                f"{name!r} cannot name a {self.kind}.\n"
                'Give its decorator a name of your own, in lower case, as ("mine").'
            )

        def add(definition: Definition) -> Definition:
            part = Part(self, name, definition, traits)
            if not part.is_built_in:
                importlib.import_module(self.built_in)
            # A notebook's cell may run again.
            if name in self.parts and self.parts[name].definition.__module__ != definition.__module__:
                raise UsageError(f"{part} exists already.\nChoose another name.")
            self.parts[name] = part
            return definition

        return add

    def names(self) -> list[str]:
        """List the names of the built-in parts, and of the plug-ins that are loaded."""
        importlib.import_module(self.built_in)
        return list(self.parts)

    def get(self, name: str) -> Part | None:
        """Look up a part, or give None. Installed plug-ins are loaded only for an unknown name."""
        if name not in self.names():
            _load_installed()
        return self.parts.get(name)

    def __getitem__(self, name: str) -> Part:
        if part := self.get(name):
            return part
        raise UsageError(self.missing(name))

    def missing(self, name: str, *others: str) -> str:
        """Word the error for a name that no part has. others: further names that the user may have meant."""
        known = [*others, *self.names()]
        return (
            f'"{name}" is not a {self.kind}.\n{did_you_mean(name, known)}There are {", ".join(known)}. '
            "If a plug-in has it, install that or give it with --plugin."
        )


def _load_installed() -> None:
    from importlib.metadata import entry_points  # Slow, and built-in parts do without it.

    for entry in entry_points(group=ENTRY_POINTS):
        try:
            entry.load()
        except AvfuseError:
            raise
        except Exception as error:
            raise plug_in_error(error, f"the installed plug-in {entry.value}") from error


FRONT_ENDS = Registry(
    "front end", "avfuse.frontend.front_ends", {"learned", "frame_rate", "first_time", "remove_mean", "c0"}
)
FACE_TRACKERS = Registry("face tracker", "avfuse.frontend.face_trackers", {"times", "live"})
STREAM_SCORERS = Registry(
    "stream scorer", "avfuse.recogniser.scorers", {"learned", "states", "model", "removed_mean"}
)
FUSION_METHODS = Registry("fusion method", "avfuse.fusion.methods", {"learned"}, ("audio", "video", "oracle"))
DEGRADATIONS = Registry(
    "degradation", "avfuse.frontend.degradations", {"random", "snr", "talkers"}, ("clean",)
)
CORPUS_READERS = Registry(
    "corpus reader", "avfuse.corpus.readers", {"corpus", "streams", "transcribed_elsewhere", "label_rate"}
)
REGISTRIES = {
    each.kind: each
    for each in (FRONT_ENDS, FACE_TRACKERS, STREAM_SCORERS, FUSION_METHODS, DEGRADATIONS, CORPUS_READERS)
}


@dataclass(frozen=True)
class Choice:
    """A part by name, with its settings. Recipes, tasks and models hold this, and never code."""

    kind: str
    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def part(self) -> Part:
        """The registered part that this choice names."""
        return REGISTRIES[self.kind][self.name]

    @property
    def named_parts(self) -> list[Part]:
        """The chosen part, as a list. A task's cache key covers the code of all parts that are listed so."""
        return [self.part]


class Instance:
    """A part with its settings bound, ready to be called. It gets only the offered inputs that it names."""

    def __init__(self, choice: Choice, learned: Learned | None = None) -> None:
        self.part, self._learned = choice.part, learned or {}
        self._inputs, definition = self.part.inputs, self.part.definition
        with self.part.blamed():
            is_class = inspect.isclass(definition)
            self._call = definition(**choice.settings) if is_class else partial(definition, **choice.settings)

    def __call__(self, first: Any, **offered: Any) -> Any:
        offered["learned"] = self._learned
        with self.part.blamed():
            return self._call(first, **{name: offered[name] for name in self._inputs})

    def learn(self, first: Any, **offered: Any) -> dict[str, Array]:
        """Let the part learn from training data, and check that it returns arrays by name.

        The arrays are stored with the model, and come back to the part as the input `learned`.
        """
        learn = self._call.learn  # type: ignore[union-attr]
        asked = inspect.signature(learn).parameters.keys() & offered.keys()
        with self.part.blamed():
            found = learn(first, **{name: offered[name] for name in asked})
        arrays = {str(k): np.asarray(v) for k, v in found.items()} if isinstance(found, Mapping) else None
        if arrays is None or any(values.dtype == object for values in arrays.values()):
            raise AvfuseError(
                f"{self.part} learned what cannot be stored.\nReturn a dict of arrays or numbers."
            )
        return arrays
