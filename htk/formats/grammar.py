"""HParse grammars: `$name = expression;` definitions, then one expression in round brackets."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from ...base.errors import AvfuseError, did_you_mean, place
from ...hmm.search.graph import Link, WordGraph
from .slf import NULL_WORD
from .strings import excerpt, unescape
from .tidy import tidied

DEEPEST_NESTING = 100
MOST_PARTS = 500_000

_LETTER = r"(?:[^\s{}\[\]<>|=$();\\/%]|\\.)"
# As in HTK, the external name of word%name has no effect.
_TOKEN = re.compile(
    rf"\s+|/\*.*?\*/|(?P<name>(?:\$|/(?!\*))?{_LETTER}+)(?:%+{_LETTER}*)?|(?P<sign><<|/\*|.)",
    re.ASCII | re.DOTALL,
)
_CLOSING = {"(": ")", "[": "]", "{": "}", "<": ">"}
_UNSUPPORTED = {
    "<<": "context-dependent loops (<< >>) are not supported.\nWrite out the contexts; nest loops as < <.",
    "/*": "this comment has no end.\nClose it with */.",
}


class _Token(NamedTuple):
    text: str
    is_name: bool
    line: int


class _Part(NamedTuple):
    """form: "word", "sequence", "|", or an opening bracket. size and depth count through variables."""

    form: str
    word: str = ""
    parts: tuple["_Part", ...] = ()
    size: int = 1
    depth: int = 0


def parse_grammar(text: str, origin: object) -> WordGraph:
    """Turn the text of an HParse grammar into a word graph. origin: the file's name, for messages."""
    links: list[Link] = []
    _connect(_Parser(text, origin).network(), 0, 1, links, itertools.count(2))
    return tidied(WordGraph(tuple(links), 0, 1), origin)


def _tokens(text: str, origin: object) -> Iterator[_Token]:
    line = last_line = 1
    for match in _TOKEN.finditer(text):
        if match["sign"] in _UNSUPPORTED:
            raise AvfuseError(f"{place(origin, line)}: {_UNSUPPORTED[match['sign']]}")
        if match.lastgroup:
            last_line = line
            yield _Token(match[match.lastgroup], match.lastgroup == "name", line)
        line += match[0].count("\n")
    yield from itertools.repeat(_Token("", False, last_line))


class _Parser:
    def __init__(self, text: str, origin: object) -> None:
        self.origin = origin
        self.tokens = _tokens(text, origin)
        self.next = next(self.tokens)
        self.variables: dict[str, _Part] = {}

    def network(self) -> _Part:
        while self.next.is_name and self.next.text.startswith("$"):
            name = self._take()
            self._expect("=")
            self.variables[name] = self._expression(0)
            self._expect(";")
        self._expect("(")
        whole = self._expression(0)
        self._expect(")")
        self._expect("")
        return whole

    def _expression(self, nesting: int) -> _Part:
        choices = [self._sequence(nesting)]
        while self.next.text == "|":
            self._take()
            choices.append(self._sequence(nesting))
        return self._joined("|", choices)

    def _sequence(self, nesting: int) -> _Part:
        factors = [self._factor(nesting)]
        while self.next.is_name or self.next.text in _CLOSING:
            factors.append(self._factor(nesting))
        return self._joined("sequence", factors)

    def _factor(self, nesting: int) -> _Part:
        text = self.next.text
        if text in _CLOSING:
            self._check_depth(nesting + 1)
            self._take()
            inside = self._expression(nesting + 1)
            self._expect(_CLOSING[text])
            return self._joined(text, [inside])
        if not self.next.is_name:
            self._unexpected("a word")
        if text.startswith("$") and text not in self.variables:
            self._fail(
                f"the variable {text} is not defined",
                f"{did_you_mean(text, self.variables)}Define it before its first use.",
            )
        self._take()
        return self.variables[text] if text.startswith("$") else _Part("word", unescape(text))

    def _joined(self, form: str, parts: list[_Part]) -> _Part:
        if len(parts) == 1 and form in ("|", "sequence", "("):
            return parts[0]
        size, depth = 1 + sum(part.size for part in parts), 1 + max(part.depth for part in parts)
        self._check_depth(depth)
        if size > MOST_PARTS:
            self._fail(f"the grammar expands to more than {MOST_PARTS:,} parts", "Use loops for repetition.")
        return _Part(form, "", tuple(parts), size, depth)

    def _check_depth(self, depth: int) -> None:
        if depth > DEEPEST_NESTING:
            self._fail(f"the grammar is nested more than {DEEPEST_NESTING} deep", "Flatten it.")

    def _take(self) -> str:
        taken, self.next = self.next, next(self.tokens)
        return taken.text

    def _expect(self, sign: str) -> None:
        if self.next.text != sign:
            self._unexpected(f'"{sign}"' if sign else "the end of the grammar")
        self._take()

    def _unexpected(self, wanted: str) -> NoReturn:
        found = excerpt(self.next.text) if self.next.text else "the end of the file"
        self._fail(
            f"expected {wanted}, but found {found}",
            "A grammar is definitions such as $digit = one | two; and then one expression in ( ).",
        )

    def _fail(self, cause: str, way_out: str) -> NoReturn:
        raise AvfuseError(f"{place(self.origin, self.next.line)}: {cause}.\n{way_out}")


def _connect(part: _Part, source: int, target: int, links: list[Link], junctions: Iterator[int]) -> None:
    """No link enters `source` or leaves `target`, so alternatives can share them."""
    if part.form == "word":
        links.append(Link(source, target, None if part.word == NULL_WORD else part.word))
    elif part.form == "sequence":
        stops = [source, *itertools.islice(junctions, len(part.parts) - 1), target]
        for inner, (here, there) in zip(part.parts, itertools.pairwise(stops), strict=True):
            _connect(inner, here, there, links, junctions)
    elif part.form in ("|", "["):
        for inner in part.parts:
            _connect(inner, source, target, links, junctions)
    else:
        first, last = next(junctions), next(junctions)
        _connect(part.parts[0], first, last, links, junctions)
        links += [Link(source, first), Link(last, first), Link(last, target)]
    if part.form in ("[", "{"):
        links.append(Link(source, target))
