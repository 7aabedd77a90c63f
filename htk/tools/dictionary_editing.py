"""HDMan's commands, each of which maps one word's entries to new ones."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...base.errors import AvfuseError
from ...hmm.model.triphones import in_context, neighbours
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
_in_context = cache(in_context)
_STRESS = re.compile(r"(?<=\S)[0-9](?= |$)")


class Form(NamedTuple):
    """One pronunciation. source: the number of its dictionary."""

    phones: list[str]
    probability: float
    source: int


class Entry(NamedTuple):
    word: str
    output: str
    forms: list[Form]


class DictionaryEditor:
    """A script that does not exist does nothing. raw: whether quotes and escapes are plain text to it."""

    def __init__(self, script: str, boundary: str, sources: list[str]) -> None:
        self.script, self.exists = script, Path(script).is_file()
        self._commands = read_commands(Path(script), SIZES, {}) if self.exists else []
        self._sets, self._boundary, self._sources = ContextSets(self._commands), boundary, sources
        self.raw = any(command.name == "IR" for command in self._commands)
        self._renames = [command for command in self._commands if command.name in ("LW", "UW", "RW")]
        self._of_phones: dict[str, Callable[[list[str], Command], list[str]]] = {
            "DP": lambda phones, command: [phone for phone in phones if phone not in command.arguments],
            "LP": lambda phones, _: [phone.lower() for phone in phones],
            "UP": lambda phones, _: [phone.upper() for phone in phones],
            "RS": lambda phones, _: _STRESS.sub("", " ".join(phones)).split(),
            **{"CR": self._change, "MP": _merge, "RP": _replace, "SP": _split},
            **dict.fromkeys(("LC", "RC", "TC"), self._add_contexts),
        }
        for name, arguments, place in self._commands:
            if name == "RS" and arguments != ["cmu"]:
                raise AvfuseError(
                    f"{place}: the stress marks of {arguments[0]} are not supported.\nWrite RS cmu."
                )

    def renamed(self, word: str) -> str:
        for command in self._renames:
            word = _rename(word, command)
        return word

    def edited(self, entry: Entry) -> Entry:
        if not self._commands:
            return entry
        word, output, forms = entry
        for command in self._commands:
            name, arguments, _ = command
            if edit := self._of_phones.get(name):
                forms = [
                    Form(edit(phones, command), probability, source) for phones, probability, source in forms
                ]
            elif name == "AS":
                forms = [Form([*form.phones, pause], *form[1:]) for form in forms for pause in arguments]
            elif name in ("LW", "UW", "RW"):
                output = arguments[0] if name == "RW" and word in arguments[1:] and output == word else output
                word = _rename(word, command)
            elif name == "DW" and word in arguments:
                forms = []
            elif name == "DD" and word == arguments[0]:
                forms = [form for form in forms if form.phones[: len(arguments) - 1] != arguments[1:]]
            elif name == "DS":
                forms = [form for form in forms if self._sources[form.source] != arguments[0]] or forms
            elif name == "FW" and word in arguments:
                forms = [form._replace(phones=[f"{word}.{phone}" for phone in form.phones]) for form in forms]
        return Entry(word, output, forms)

    def _change(self, phones: list[str], command: Command) -> list[str]:
        places = set(self._sets.places(phones, command.arguments[1:]))
        return [command.arguments[0] if at in places else phone for at, phone in enumerate(phones)]

    def _add_contexts(self, phones: list[str], command: Command) -> list[str]:
        lefts, rights = neighbours(phones, (self._boundary,), (), context_ends(command))
        absent = [""] * len(phones)
        names = map(
            _in_context,
            absent if command.name == "RC" else lefts,
            phones,
            absent if command.name == "LC" else rights,
        )
        return [phone if phone == self._boundary else name for phone, name in zip(phones, names, strict=True)]


def _rename(word: str, command: Command) -> str:
    """As in HTK, only the letters of ASCII change their case."""
    if command.name == "RW":
        return command.arguments[0] if word in command.arguments[1:] else word
    spelled = word.encode(errors="surrogateescape")
    return (spelled.lower() if command.name == "LW" else spelled.upper()).decode(errors="surrogateescape")


def _merge(phones: list[str], command: Command) -> list[str]:
    if command.arguments[1] not in phones:
        return phones
    merged = list(phones)
    for run in runs_of(command.arguments[1:], phones):
        merged[run] = command.arguments[:1]
    return merged


def _replace(phones: list[str], command: Command) -> list[str]:
    new, *old = command.arguments
    return [new if phone in old else phone for phone in phones]


def _split(phones: list[str], command: Command) -> list[str]:
    old, *new = command.arguments
    return [part for phone in phones for part in (new if phone == old else [phone])]
