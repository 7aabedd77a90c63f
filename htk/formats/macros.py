"""What model files define: global options, and named objects that the models share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...hmm.model.parameters import Gaussian, Hmm, Parameter, State
from .parameters import Kind

if TYPE_CHECKING:
    from ...hmm.adaptation.transforms import Affine

Part = Hmm | State | Gaussian | Parameter
# Each type of macro may use those before it.
MACRO_TYPES = "uvwtmsh"


class Macro(NamedTuple):
    """A named part of a model set.

    letter: the type, as the h of ~h. file: where it was defined; None for a new one.
    """

    letter: str
    name: str
    part: Any
    file: Path | None = None


@dataclass
class Definitions:
    """All that model files have defined so far: the global options, and the macros by type and name.

    The widths and the kind are unknown until a file has given them. A prototype's variances may be 0.
    parent: the name of the models' semi-tied transform. input_transform: maps the frames as they are loaded.
    """

    widths: tuple[int, ...] = ()
    kind: Kind | None = None
    identifier: str | None = None
    macros: dict[tuple[str, str], Macro] = field(default_factory=dict)
    is_prototype: bool = False
    parent: str | None = None
    input_transform: "Affine | None" = None

    def add(self, macro: Macro) -> None:
        """Add a macro, or replace that of the same type and name, and give its part the name."""
        macro.part.name = macro.name
        self.macros[macro.letter, macro.name] = macro

    def of_type(self, letter: str) -> dict[str, Any]:
        """Give the parts of one type of macro, such as "h" for models, by name."""
        return {macro.name: macro.part for macro in self.macros.values() if macro.letter == letter}

    def floors(self) -> dict[int, Array]:
        """Collect each stream's variance floor (width,) from the varFloor macros."""
        floors = {}
        for stream, width in enumerate(self.widths):
            if macro := self.macros.get(("v", f"varFloor{stream + 1}")):
                if len(macro.part.values) != width:
                    raise AvfuseError(
                        f"{macro.file}: {macro.name} has {len(macro.part.values)} values, but the stream "
                        f"has {width} columns.\nMake the floors with HCompV -f and the same prototype."
                    )
                floors[stream] = macro.part.values
        return floors


def parts_of(part: Part) -> Iterator[tuple[str, Part]]:
    """Yield the parts that a model, state or Gaussian refers to directly, each with its type of macro."""
    if isinstance(part, Hmm):
        yield from (("s", state) for state in part.states)
        yield "t", part.transitions
    elif isinstance(part, State):
        if part.exponents:
            yield "w", part.exponents
        yield from (("m", gaussian) for mixture in part.mixtures for gaussian in mixture.gaussians)
    elif isinstance(part, Gaussian):
        yield from (("u", part.mean), ("v", part.variance))


def uses_within(roots: Iterable[Part]) -> dict[Part, tuple[str, int]]:
    """Find every part below the roots, with its type of macro and the number of references to it."""
    uses: dict[Part, tuple[str, int]] = {}
    waiting = list(roots)
    for whole in waiting:
        for letter, part in parts_of(whole):
            if part not in uses:
                waiting.append(part)
            uses[part] = (letter, uses.get(part, ("", 0))[1] + 1)
    return uses
