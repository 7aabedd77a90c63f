"""From a dictionary's phones to the listed models: as they are, by contexts within words, or across words."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from pathlib import Path

from ...base.errors import AvfuseError, did_you_mean
from ...hmm.model.triphones import in_context, neighbours, split_contexts
from ...hmm.search.graph import Pronunciation
from ...hmm.search.spelling import Contexts
from ..common.settings import Settings
from ..formats.dictionary import LazyDictionary
from ..formats.strings import place_of

# A word without phones is said by this model, so that it is still on the path, in no time.
NO_MODEL = ""


class Speller:
    """Finds the listed models for a dictionary's phones, with as little context as finds them all.

    The settings can force more. contexts: set where models depend on the neighbouring words.
    """

    def __init__(
        self, lexicon: LazyDictionary, path: Path, models: Collection[str], settings: Settings
    ) -> None:
        self._lexicon, self._path, self._models, get = lexicon, path, models, settings.get
        forced = get("FORCECXTEXP") or get("FORCELEFTBI") or get("FORCERIGHTBI")
        # Only a list with contexts makes it worth reading the whole dictionary.
        may_expand = get("ALLOWCXTEXP", True) and any("-" in name or "+" in name for name in models)
        phones = (phone for form in lexicon.pronunciations() for phone in form.models)
        self._expands = may_expand and (forced or not all(phone in models for phone in phones))
        parts = [split_contexts(name) for name in models] if self._expands else []
        lefts, rights = ({part[side] for part in parts} - {""} for side in (0, 2))
        self._has_left, self._has_right = (
            bool(lefts) and not get("FORCERIGHTBI"),
            bool(rights) and not get("FORCELEFTBI"),
        )
        self._dependent = {centre for left, centre, right in parts if left or right}
        # Such a phone, as a short pause is, gives no context to its neighbours.
        self._free = {NO_MODEL, *models} - lefts - rights - self._dependent
        self._free_ends_words = get("CFWORDBOUNDARY", True)

        self.contexts: Contexts | None = None
        if self._dependent and get("ALLOWXWRDEXP"):
            spelled = (self._within(form.models) for form in lexicon.pronunciations())
            if forced or not all(name in models for names in spelled for name in names):
                self.contexts = Contexts(cache(self._across), self._free)

    def lexicon(self, words: Iterable[str]) -> dict[str, list[Pronunciation]]:
        """Give these words' pronunciations in models, or still in phones if `contexts` is set."""
        return {
            word: [
                form._replace(models=self._spell(word, form.models) or (NO_MODEL,))
                for form in self._lexicon[word]
            ]
            for word in words
        }

    def _spell(self, word: str, phones: Sequence[str]) -> tuple[str, ...]:
        names = self._within(phones) if self._expands and not self.contexts else phones
        for name in names:
            if name not in self._models and not (self.contexts and name in self._dependent):
                raise AvfuseError(
                    f'{place_of(word, self._path)}: "{word}" needs the unlisted model "{name}".\n'
                    f"{did_you_mean(name, self._models)}Correct the dictionary, or the model list."
                )
        return tuple(names)

    def _within(self, phones: Sequence[str]) -> list[str]:
        lefts, rights = neighbours(phones, *((self._free, ()) if self._free_ends_words else ((), self._free)))
        return list(map(self._name, lefts, phones, rights))

    def _across(self, left: str, phone: str, right: str) -> str:
        if (name := self._name(left, phone, right)) not in self._models:
            raise AvfuseError(
                f'across words, the network needs the unlisted model "{name}".\n'
                "Add every context to the model list, as HHEd's AU can."
            )
        return name

    def _name(self, left: str, phone: str, right: str) -> str:
        """As in HTK, the phone's own model stands in for one that is not listed."""
        if phone not in self._dependent:
            return phone
        name = in_context(left * self._has_left, phone, right * self._has_right)
        return phone if name not in self._models and phone in self._models else name
