"""HDMan's commands, each of which edits many words' pronunciations at once."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, compress, count
from pathlib import Path
from typing import NamedTuple

from ...base.errors import AvfuseError
from ...hmm.model.triphones import in_context
from .name_edits import MANY, Command, ContextSets, context_ends, read_commands, runs_of

SIZES = {
    **{"AS": (1, MANY), "CR": (4, 4), "DC": (2, MANY), "DD": (1, MANY), "DP": (1, MANY), "DS": (1, 1)},
    **{
        "DW": (1, MANY),
        "FW": (1, MANY),
        "IR": (0, 0),
        "LC": (0, 1),
        "LP": (0, 0),
        "LW": (0, 0),
        "MP": (2, MANY),
    },
    **{"RC": (0, 1), "RP": (2, MANY), "RS": (1, 1), "RW": (2, MANY), "SP": (2, MANY), "TC": (0, 2)},
    **{"UP": (0, 0), "UW": (0, 0)},
}
_STRESS = re.compile(r"(?<=\S)[0-9](?= |$)")
# A pronunciation is one string, with this between its phones, which may hold spaces.
BETWEEN = "\0"
_GAP = "\1"
# So many pronunciations are split into phones together, which spares most of the time for each.
AT_ONCE = 2000

Phones = list[str]


class Entries(NamedTuple):
    """Many pronunciations, as parallel lists that the commands edit at once.

    keys: the names that their words are filed under. sources: their dictionaries' numbers.
    """

    keys: list[str]
    words: list[str]
    outputs: list[str]
    probabilities: list[float]
    sources: list[int]
    phones: list[str]

    def at(self, places: Iterable[int]) -> "Entries":
        """Pick the pronunciations at these places, in that order."""
        places = list(places)
        return Entries._make([column[at] for at in places] for column in self)

    def where(self, kept: Sequence[object]) -> "Entries":
        """Keep the pronunciations whose place in `kept` is true."""
        return self if all(kept) else self.at(compress(count(), kept))

    def with_first_heads(self) -> "Entries":
        """Give each pronunciation the word and the output of the first one that has its key."""
        if self.keys == self.words == self.outputs:
            return self
        first = dict(zip(reversed(self.keys), reversed(range(len(self.keys))), strict=True))
        words, outputs = ([column[first[key]] for key in self.keys] for column in (self.words, self.outputs))
        return self._replace(words=words, outputs=outputs)


def phones_in(pronunciation: str) -> Phones:
    """Split a pronunciation into its phones."""
    return pronunciation.split(BETWEEN) if pronunciation else []


def all_phones(pronunciations: list[str]) -> Iterator[str]:
    """Give the phones of all the pronunciations, one after the other."""
    return chain.from_iterable(
        phones_in(BETWEEN.join(filter(None, some))) for some in _batches(pronunciations)
    )


def _batches(pronunciations: list[str]) -> Iterator[list[str]]:
    return (pronunciations[at : at + AT_ONCE] for at in range(0, len(pronunciations), AT_ONCE))


def _rows(pronunciations: list[str]) -> Iterator[Phones]:
    """Yield the phones of many pronunciations in one row, with a gap before and after each pronunciation."""
    for some in _batches(pronunciations):
        row = f"{BETWEEN}{_GAP}{BETWEEN}".join(["", *some, ""])[1:-1].split(BETWEEN)
        yield row if all(some) else list(filter(None, row))


def _from_rows(rows: Iterable[str]) -> list[str]:
    """Cut rows of text, in which each phone follows a BETWEEN, at the gaps into their pronunciations."""
    return [own[1:] for row in rows for own in row.split(_GAP)[1:-1]]


class DictionaryEditor:
    """An HDMan script, which does nothing if its file is missing. raw: quotes are plain text to it."""

    def __init__(self, script: str, boundary: str, sources: list[str]) -> None:
        self.script, self.exists = script, Path(script).is_file()
        self._commands = read_commands(Path(script), SIZES, {}) if self.exists else []
        self._sets, self._boundary, self._sources = ContextSets(self._commands), boundary, sources
        self.raw = any(command.name == "IR" for command in self._commands)
        self.renames = [command for command in self._commands if command.name in ("LW", "UW", "RW")]
        for name, arguments, place in self._commands:
            if name == "RS" and arguments != ["cmu"]:
                raise AvfuseError(
                    f"{place}: the stress marks of {arguments[0]} are not supported.\nWrite RS cmu."
                )

    def renamed(self, word: str) -> str:
        """Give the spelling that a word has after the script's commands."""
        for command in self.renames:
            word = _rename(word, command)
        return word

    def edited(self, entries: Entries) -> Entries:
        """Apply the script's commands in order."""
        for command in self._commands:
            name, arguments, _ = command
            if name in ("LW", "UW", "RW"):
                entries = _with_new_words(entries, command)
            elif name in ("DW", "DD", "DS"):
                entries = entries.where(self._survivors(entries, command))
            elif name == "AS":
                phones = [
                    f"{own}{BETWEEN}{end}" if own else end for own in entries.phones for end in arguments
                ]
                if len(arguments) > 1:
                    entries = entries.at(at for at in range(len(entries.keys)) for _ in arguments)
                entries = entries._replace(phones=phones)
            elif name not in ("DC", "IR"):
                entries = entries._replace(phones=self._respelled(entries, command))
        return entries

    def _survivors(self, entries: Entries, command: Command) -> list[bool]:
        first, *rest = command.arguments
        if command.name == "DS":
            others = [self._sources[source] != first for source in entries.sources]
            has_others = set(compress(entries.keys, others))
            return [other or key not in has_others for key, other in zip(entries.keys, others, strict=True)]
        if command.name == "DW":
            return [word not in command.arguments for word in entries.words]
        pairs = zip(entries.words, entries.phones, strict=True)
        return [word != first or phones_in(own)[: len(rest)] != rest for word, own in pairs]

    def _respelled(self, entries: Entries, command: Command) -> list[str]:
        phones, (name, arguments, _) = entries.phones, command
        if name == "FW":
            return [
                BETWEEN.join(f"{word}.{phone}" for phone in phones_in(own)) if word in arguments else own
                for word, own in zip(entries.words, phones, strict=True)
            ]
        if name in ("CR", "MP"):
            edit, needed = (
                (self._change, arguments[2]) if name == "CR" else (_merge, BETWEEN.join(arguments[1:]))
            )
            return [BETWEEN.join(edit(phones_in(own), arguments)) if needed in own else own for own in phones]
        if name in ("LC", "RC", "TC"):
            step = cache(partial(self._step, command))
            return _from_rows("".join([_GAP, *map(step, row, row[1:])]) for row in _rows(phones))
        becomes = cache(partial(_replaced, command))
        return _from_rows("".join(map(becomes, row)) for row in _rows(phones))

    def _change(self, phones: Phones, arguments: list[str]) -> Phones:
        places = set(self._sets.places(phones, arguments[1:]))
        return [arguments[0] if at in places else phone for at, phone in enumerate(phones)]

    def _step(self, command: Command, phone: str, following: str) -> str:
        """Spell what LC, RC or TC makes of two neighbours: the first's right context, and then the second
        with its left context.
        """
        first, last = context_ends(command)
        left = {_GAP: first, self._boundary: ""}.get(phone, phone)
        right = {_GAP: last, self._boundary: ""}.get(following, following)
        takes_right = command.name != "LC" and phone not in (_GAP, self._boundary)
        takes_left = command.name != "RC" and following != self._boundary
        second = _GAP if following == _GAP else BETWEEN + in_context(left * takes_left, following, "")
        return in_context("", "", right * takes_right) + second


def _with_new_words(entries: Entries, command: Command) -> Entries:
    """An output that was the word itself follows it only under RW."""
    words = [_rename(word, command) for word in entries.words]
    if command.name != "RW":
        return entries._replace(words=words)
    heads = zip(words, entries.words, entries.outputs, strict=True)
    return entries._replace(
        words=words, outputs=[new if output == old else output for new, old, output in heads]
    )


def _rename(word: str, command: Command) -> str:
    """As in HTK, only the letters of ASCII change their case."""
    if command.name == "RW":
        return command.arguments[0] if word in command.arguments[1:] else word
    spelled = word.encode(errors="surrogateescape")
    return (spelled.lower() if command.name == "LW" else spelled.upper()).decode(errors="surrogateescape")


def _merge(phones: Phones, arguments: list[str]) -> Phones:
    merged = list(phones)
    for run in runs_of(arguments[1:], phones):
        merged[run] = arguments[:1]
    return merged


def _replaced(command: Command, phone: str) -> str:
    """Spell what a phone becomes in a row."""
    return phone if phone == _GAP else "".join(BETWEEN + new for new in _replacement(phone, command))


def _replacement(phone: str, command: Command) -> Phones:
    """Under one of the commands that look at no neighbours."""
    name, arguments, _ = command
    if name == "RS":
        return _STRESS.sub("", phone).split()
    if name in ("LP", "UP"):
        return [phone.lower() if name == "LP" else phone.upper()]
    if name == "DP":
        return [] if phone in arguments else [phone]
    if name == "RP":
        return arguments[:1] if phone in arguments[1:] else [phone]
    return arguments[1:] if phone == arguments[0] else [phone]
