"""From a dictionary's phones to the listed models, with word-internal contexts where they are needed."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from ...base.errors import AvfuseError, did_you_mean
from ...hmm.model.triphones import split_contexts
from ...hmm.search.graph import Lexicon, Pronunciation
from ..formats.strings import place_of
from .settings import Settings


class Speller:
    """Phones get contexts if the dictionary has one that is no model, or if FORCECXTEXP is set."""

    def __init__(self, lexicon: Lexicon, path: Path, models: Collection[str], settings: Settings) -> None:
        self._lexicon, self._path, self._models = lexicon, path, models
        phones = {phone for forms in lexicon.values() for form in forms for phone in form.models}
        needed = settings.get("FORCECXTEXP", False) or not phones <= set(models)
        self._expands = needed and settings.get("ALLOWCXTEXP", True)
        parts = [split_contexts(name) for name in models]
        self._left = {left for left, _, _ in parts if left}
        self._right = {right for _, _, right in parts if right}
        self._dependent = {centre for left, centre, right in parts if left or right}

    def lexicon(self, words: Iterable[str]) -> dict[str, list[Pronunciation]]:
        return {
            word: [form._replace(models=self._spell(word, form.models)) for form in self._lexicon[word]]
            for word in words
        }

    def _spell(self, word: str, phones: Sequence[str]) -> tuple[str, ...]:
        names = list(phones)
        for at, phone in enumerate(phones):
            if self._expands and phone in self._dependent:
                # A phone that is no model's context, such as a short pause, ends the word for its neighbours.
                left = phones[at - 1] if at and self._is_context(phones[at - 1]) and self._left else ""
                right = (
                    phones[at + 1]
                    if phones[at + 1 :] and self._is_context(phones[at + 1]) and self._right
                    else ""
                )
                names[at] = (f"{left}-" if left else "") + phone + (f"+{right}" if right else "")
            if names[at] not in self._models:
                raise AvfuseError(
                    f'{place_of(word, self._path)}: "{word}" needs the unlisted model "{names[at]}".\n'
                    f"{did_you_mean(names[at], self._models)}Correct the dictionary, or the model list."
                )
        return tuple(names)

    def _is_context(self, phone: str) -> bool:
        return phone in self._left or phone in self._right
