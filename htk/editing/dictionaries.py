"""HDMan's commands, each of which edits many words' pronunciations at once."""

import re
from collections.abc import Sequence
from itertools import accumulate, chain, compress, pairwise, repeat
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
_GAP = "\0"

Phones = list[str]
# One pronunciation: the name that its word is filed under, its probability, and its dictionary's number.
Form = tuple[str, float, int]


class Entries(NamedTuple):
    """The pronunciations of many words, as parallel lists that the commands edit at once.

    heads: by the name that it is filed under, each word and its output. phones: of each of the forms.
    """

    heads: dict[str, tuple[str, str]]
    forms: list[Form]
    phones: list[Phones]

    def where(self, kept: Sequence[object]) -> "Entries":
        """Keep the pronunciations whose place in `kept` is true."""
        return Entries(self.heads, list(compress(self.forms, kept)), list(compress(self.phones, kept)))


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
            heads, forms, phones = entries
            name, arguments, _ = command
            if name in ("LW", "UW", "RW"):
                entries = entries._replace(
                    heads={key: _renamed_head(*head, command) for key, head in heads.items()}
                )
            elif name in ("DW", "DD", "DS"):
                entries = entries.where(self._survivors(entries, command))
            elif name == "AS":
                forms = [form for form in forms for _ in arguments]
                entries = Entries(heads, forms, [[*own, pause] for own in phones for pause in arguments])
            elif name not in ("DC", "IR"):
                entries = Entries(heads, forms, self._respelled(entries, command))
        return entries

    def _survivors(self, entries: Entries, command: Command) -> list[bool]:
        (heads, forms, phones), (first, *rest) = entries, command.arguments
        if command.name == "DS":
            others = [self._sources[source] != first for _, _, source in forms]
            has_others = {key for key, _, _ in compress(forms, others)}
            return [other or key not in has_others for (key, _, _), other in zip(forms, others, strict=True)]
        words = (heads[key][0] for key, _, _ in forms)
        if command.name == "DW":
            return [word not in command.arguments for word in words]
        return [word != first or own[: len(rest)] != rest for word, own in zip(words, phones, strict=True)]

    def _respelled(self, entries: Entries, command: Command) -> list[Phones]:
        (heads, forms, phones), (name, arguments, _) = entries, command
        if name == "FW":
            words = (heads[key][0] for key, _, _ in forms)
            pairs = zip(words, phones, strict=True)
            return [[f"{word}.{phone}" for phone in own] if word in arguments else own for word, own in pairs]
        if name == "CR":
            return [self._change(own, arguments) if arguments[2] in own else own for own in phones]
        if name == "MP":
            return [_merge(own, arguments) if arguments[1] in own else own for own in phones]
        if name in ("LC", "RC", "TC"):
            return self._with_contexts(phones, command)
        becomes = {phone: _replacement(phone, command) for phone in set(chain.from_iterable(phones))}
        changed = {phone for phone, new in becomes.items() if new != [phone]}
        return [
            own if changed.isdisjoint(own) else [new for old in own for new in becomes[old]] for own in phones
        ]

    def _change(self, phones: Phones, arguments: list[str]) -> Phones:
        places = set(self._sets.places(phones, arguments[1:]))
        return [arguments[0] if at in places else phone for at, phone in enumerate(phones)]

    def _with_contexts(self, phones: list[Phones], command: Command) -> list[Phones]:
        boundary, (first, last) = self._boundary, context_ends(command)
        # All stand in one row, with a gap between words. A context that is empty is left out of a name.
        row = [phone for own in phones for phone in (*own, _GAP)]
        gives = {phone: phone for phone in set(row)} | {boundary: ""}
        lefts = {phone: in_context(left, "", "") for phone, left in (gives | {_GAP: first}).items()}
        rights = {phone: in_context("", "", right) for phone, right in (gives | {_GAP: last}).items()}
        before = repeat("") if command.name == "RC" else map(lefts.__getitem__, [_GAP, *row])
        after = repeat("") if command.name == "LC" else map(rights.__getitem__, [*row[1:], _GAP])
        names = [
            phone if phone == boundary else f"{left}{phone}{right}"
            for left, phone, right in zip(before, row, after, strict=False)
        ]
        starts = accumulate((len(own) + 1 for own in phones), initial=0)
        return [names[start : end - 1] for start, end in pairwise(starts)]


def _renamed_head(word: str, output: str, command: Command) -> tuple[str, str]:
    """An output that was the word itself follows it only under RW."""
    new = _rename(word, command)
    return new, new if command.name == "RW" and output == word else output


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
