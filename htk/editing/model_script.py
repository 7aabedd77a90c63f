"""The text of an HHEd script, and its item lists, such as {(a,b*).state[2-4].mix}."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from ...base.errors import AvfuseError, place
from ...hmm.model.parameters import Gaussian, Hmm, ModelSet, State, distinct
from ..formats.labels import matching as matching_names
from ..formats.strings import excerpt, number_in, text_of, unquote

# The type of a whole mixture, beside those of macros.
MIXTURE = "p"

_SPACE = re.compile(r"(?:\s+|/\*.*?\*/)*", re.DOTALL)
_WORD = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(?:[^\s"'\\{]|\\.)(?:[^\s\\{]|\\.)*""")
_PATTERN = re.compile(
    r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(?:[^\s"'\\.,(){}]|\\.)(?:[^\s\\.,(){}]|\\.)*"""
)
_KEYWORD = re.compile(r"[A-Za-z]+")
_RANGE = re.compile(r"(\d{1,9})(?:\s*-\s*(\d{1,9}))?")


class Item(NamedTuple):
    """A place that holds an object: an element of a list or dict, or an attribute of another holder.

    owner: the name of the model by which it was reached.
    """

    letter: str
    holder: Any
    key: Any
    owner: str = ""

    def get(self) -> Any:
        """Give the part that is in this place."""
        return (
            self.holder[self.key] if isinstance(self.holder, list | dict) else getattr(self.holder, self.key)
        )

    def put(self, part: Any) -> None:
        """Put another part in this place."""
        if isinstance(self.holder, list | dict):
            self.holder[self.key] = part
        else:
            setattr(self.holder, self.key, part)


class _Path(NamedTuple):
    """What follows the models' names. Indices are ranges, counted as HTK counts them."""

    letter: str
    states: tuple[range, ...] = ()
    streams: tuple[range, ...] = (range(1, 2),)
    components: tuple[range, ...] = ()


class EditScript:
    """Reads an HHEd script word by word. A method's `what` says in a message what was expected."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path, self._text = path, text_of(path) if text is None else text
        self._position = self._last = 0

    def at_end(self) -> bool:
        """Tell whether only spaces and comments are left."""
        return self._skip() == len(self._text)

    def at_line_end(self) -> bool:
        """Tell whether the rest of the line is blank."""
        return not self._text[self._position :].partition("\n")[0].strip()

    def next_is(self, sign: str) -> bool:
        """Tell whether this sign comes next, without reading it."""
        return self._text.startswith(sign, self._skip())

    def word(self, what: str) -> str:
        """Read a word, without its quotes."""
        return unquote(self._match(_WORD, what)[0])

    def number(self, what: str, least: float, most: float) -> float:
        """Read a number from `least` to `most`."""
        return self.checked(self.word(what), what, least, most)

    def integer(self, what: str, least: int, most: int) -> int:
        """Read a whole number from `least` to `most`."""
        if not (value := self.number(what, least, most)).is_integer():
            self.fail(f"{what} is {value:g}", "Give a whole number.")
        return int(value)

    def checked(self, word: str, what: str, least: float, most: float) -> float:
        """Convert a word that has been read into a number from `least` to `most`."""
        value = number_in(word)
        if value is None or not least <= value <= most:
            self.fail(f"{what} is {excerpt(word)}", f"Give a number from {least:g} to {most:g}.")
        return value

    def items(self, models: ModelSet, letters: str) -> list[Item]:
        """Read an item list, and find each of its places in the models once. letters: the types allowed.

        They come in HTK's order, since a tie keeps the first.
        """
        self._expect("{")
        groups: list[tuple[list[str], _Path]] = []
        while not groups or self._take(","):
            groups.append((self._patterns(), self._path()))
        self._expect("}")
        found = {path.letter for _, path in groups}
        if len(found) > 1 or not found <= set(letters):
            self.fail("the command cannot take this type of item, or several types", "Correct the item list.")
        places = {}
        for patterns, path in reversed(groups):
            for pattern in patterns:
                for name in matching(pattern, models):
                    for item in _items_in(name, models, path):
                        places[id(item.holder), item.key] = item._replace(owner=name)
        return list(places.values())

    def gaussians(self, models: ModelSet) -> list[Gaussian]:
        """Read an item list of states, mixtures or components, and find their Gaussians."""
        found = []
        for item in self.items(models, "sm" + MIXTURE):
            part = item.get()
            mixtures = part.mixtures if item.letter == "s" else [part]
            found += [part] if item.letter == "m" else [g for mixture in mixtures for g in mixture.gaussians]
        return distinct(found)

    def patterns(self) -> list[str]:
        """Read a list of patterns of names, as a question has."""
        self._expect("{")
        patterns = self._patterns()
        while self._take(","):
            patterns += self._patterns()
        self._expect("}")
        return patterns

    def _patterns(self) -> list[str]:
        several = self._take("(")
        patterns: list[str] = []
        while not patterns or (several and self._take(",")):
            patterns.append(unquote(self._match(_PATTERN, "a model's name")[0]))
        if several:
            self._expect(")")
        return patterns

    def _path(self) -> _Path:
        if not self._take("."):
            return _Path("h")
        if self._keyword("transP", "state") == "transP":
            return _Path("t")
        path = _Path("s", self._index())
        if not self._take("."):
            return path
        keyword = self._keyword("weights", "stream", "mix")
        if keyword == "weights":
            return path._replace(letter="w")
        if keyword == "stream":
            path = path._replace(streams=self._index())
            if self._take("."):
                self._keyword("mix")
        if not self.next_is("["):
            return path._replace(letter=MIXTURE)
        path = path._replace(letter="m", components=self._index())
        if self._take("."):
            return path._replace(letter="u" if self._keyword("mean", "cov") == "mean" else "v")
        return path

    def _index(self) -> tuple[range, ...]:
        self._expect("[")
        ranges: list[range] = []
        while not ranges or self._take(","):
            first, last = self._match(_RANGE, "a number").groups()
            ranges.append(range(int(first), int(last or first) + 1))
        self._expect("]")
        return tuple(ranges)

    def _keyword(self, *choices: str) -> str:
        word = self._match(_KEYWORD, " or ".join(choices))[0]
        for choice in choices:
            if choice.lower() == word.lower():
                return choice
        self.fail(f"the item {excerpt(word)} is not supported here", f"Write {' or '.join(choices)}.")

    def _skip(self) -> int:
        space = _SPACE.match(self._text, self._position)
        assert space
        self._position = space.end()
        return self._position

    def _take(self, sign: str) -> bool:
        found = self.next_is(sign)
        self._position += found
        return found

    def _expect(self, sign: str) -> None:
        self._match(re.compile(re.escape(sign)), f'"{sign}"')

    def _match(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        match = pattern.match(self._text, self._skip())
        if self.at_end():
            self.fail(f"expected {what}, but found the end of the file", "Complete the command.")
        self._last = self._position
        if not match:
            self.fail(
                f"expected {what}, but found {excerpt(self._text[self._last :][:20])}", "Correct the command."
            )
        self._position = match.end()
        return match

    def place(self) -> str:
        """Give the file and line of the last word read."""
        return place(self.path, self._text.count("\n", 0, self._last) + 1)

    def fail(self, cause: str, way_out: str) -> NoReturn:
        """Raise an error at the last word read."""
        raise AvfuseError(f"{self.place()}: {cause}.\n{way_out}")


def matching(pattern: str, models: ModelSet) -> list[str]:
    """List the names of the models that match a pattern."""
    if not re.search(r"[*?%]", pattern):
        return [pattern] if pattern in models.models else []
    return matching_names(pattern, models.models)


def _chosen(ranges: tuple[range, ...], count: int, first_number: int) -> list[int]:
    return [at for at in reversed(range(count)) if any(at + first_number in some for some in ranges)]


def _items_in(name: str, models: ModelSet, path: _Path) -> Iterator[Item]:
    hmm: Hmm = models.models[name]
    if path.letter in "ht":
        yield Item("h", models.models, name) if path.letter == "h" else Item("t", hmm, "transitions")
    for at in _chosen(path.states, len(hmm.states), 2):
        if path.letter in "sw":
            yield Item("s", hmm.states, at) if path.letter == "s" else Item("w", hmm.states[at], "exponents")
        else:
            yield from _items_in_state(hmm.states[at], path)


def _items_in_state(state: State, path: _Path) -> Iterator[Item]:
    for stream in _chosen(path.streams, len(state.mixtures), 1):
        mixture = state.mixtures[stream]
        if path.letter == MIXTURE:
            yield Item(MIXTURE, state.mixtures, stream)
        for at in _chosen(path.components, len(mixture.gaussians), 1):
            if path.letter == "m":
                yield Item("m", mixture.gaussians, at)
            else:
                yield Item(path.letter, mixture.gaussians[at], "mean" if path.letter == "u" else "variance")
