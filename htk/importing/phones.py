"""A dictionary's phones matched with HTK's models: one for each phone, or one for each of its contexts."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...base.errors import AvfuseError
from ...base.words import SILENCE, SILENCE_LABELS
from ...hmm.model.parameters import Hmm, ModelSet, numbered
from ...hmm.model.triphones import in_context, split_contexts
from ...hmm.model.tying import Tying
from ...hmm.search.graph import Lexicon, Pronunciation
from ..common.output import listed as shown
from ..common.output import warn
from .models import Listed

# A tying grows with the cube of this.
MOST_PHONES_IN_CONTEXT = 250
_PAUSE = Pronunciation((SILENCE,), "")


class Spelling(NamedTuple):
    """Words in phones, and the phones' models. tying: where those depend on the neighbouring phones.

    description: what kind of models they are, for the user.
    """

    lexicon: dict[str, list[Pronunciation]]
    models: ModelSet
    tying: Tying | None
    description: str


def spelling_of(words: Lexicon, dictionary: Path, listed: Listed, across_words: bool) -> Spelling:
    """Spell a dictionary's words in the listed models. Words with a phone that has no model are left out.

    across_words: the configuration asks for contexts across words. Otherwise the list's names decide.
    """
    # A short pause has no use, as silence may stand between any two words.
    models = {name: hmm for name, hmm in listed.models.models.items() if name.lower() not in SILENCE_LABELS}
    # The odd monophone has a sign in its name, such as TIMIT's ax-h.
    has_contexts = 2 * sum(split_contexts(name)[1] != name for name in models) > len(models)
    phones = sorted({split_contexts(name)[1] for name in models} if has_contexts else models)
    lexicon = _in_phones(words, dictionary, phones, listed.silence)
    models[SILENCE] = listed.models.models[SILENCE]
    tying, description = None, "models without contexts"
    if has_contexts:
        if len(phones) > MOST_PHONES_IN_CONTEXT:
            raise AvfuseError(
                f"the models have contexts and {len(phones)} phones, and {MOST_PHONES_IN_CONTEXT} is the "
                "most.\nUse them with avfuse htk HVite."
            )
        across_words = across_words or _crosses_words(models, listed.silence)
        tying = _tying(models, [phone for phone in phones if phone != SILENCE], listed.silence, across_words)
        _tell_of_stand_ins(lexicon, models, dictionary, listed.has_list)
        physical = {hmm.name: hmm for hmm in models.values()}
        models = {name: physical[name] for name in tying.names}
        description = f"models with contexts {'across' if across_words else 'within'} words"
    kept = ModelSet(listed.models.widths, models, listed.models.floors)
    return Spelling(lexicon, kept, tying, f"{len(models):,} {description}")


def _in_phones(
    words: Lexicon, dictionary: Path, phones: Collection[str], silence: str
) -> dict[str, list[Pronunciation]]:
    """Respell the words in the models' phones, which may lack the dictionary's capitals and stress digits."""
    known = {name.lower(): name for name in phones} | {name: name for name in (*phones, silence, SILENCE)}
    used = Counter(name for ways in words.values() for way in ways for name in way.models)
    own = {}
    for name in used:
        centre = split_contexts(name)[1]
        guesses = name, centre, centre.lower(), centre.rstrip("012"), centre.rstrip("012").lower()
        if found := next((known[guess] for guess in guesses if guess in known), None):
            own[name] = found
    lexicon = {}
    for word, ways in words.items():
        sayable: dict[tuple[str, ...], Pronunciation] = {}
        for way in (way for way in ways if all(name in own for name in way.models)):
            said = tuple(own[name] for name in way.models if own[name] not in (silence, SILENCE))
            sayable.setdefault(said, way._replace(models=said) if said else _PAUSE)
        if sayable:
            lexicon[word] = [way for way in sayable.values() if way.output] or [_PAUSE]

    if all(map(str.isdecimal, words)) and not all(ways[0].output for ways in words.values()):
        raise AvfuseError(
            f"{dictionary}: its lines begin with the numbers of Julius's categories, and not with words.\n"
            "Give the dictionary that HTK used, with a word and its phones on each line."
        )
    lacking = shown(name for name, _ in used.most_common() if name not in own)
    if not any(ways[0].output for ways in words.values()):
        raise AvfuseError(f"{dictionary}: it spells no word.\nGive a word and its phones on each line.")
    if 2 * len(lexicon) <= len(words):
        raise AvfuseError(
            f"{dictionary}: most of its words have a phone that the models lack: {lacking}.\n"
            f"Give a dictionary in the models' phones: {shown(phones)}."
        )
    if left_out := [word for word in words if word not in lexicon]:
        warn(
            f'{dictionary}: {len(left_out):,} of its words, such as "{left_out[0]}", are left out, as there '
            f"is no model of {lacking}."
        )
    if respelled := [
        f"{name} as {own[name]}" for name in own if split_contexts(name)[1] != own[name] != name
    ]:
        warn(f"{dictionary}: its phones are read as the models spell them, such as {respelled[0]}.")
    return lexicon | {SILENCE: [_PAUSE]}


def _crosses_words(names: Collection[str], silence: str) -> bool:
    """Tell contexts across words, which include silence, from those within, which stop at a word's edge."""
    contexts = [split_contexts(name)[::2] for name in names]
    has_triphones = any(map(all, contexts))
    at_edges = sum(any(pair) and not all(pair) for pair in contexts) if has_triphones else 0
    return sum(silence in pair for pair in contexts) > at_edges


def _tying(models: Mapping[str, Hmm], phones: list[str], silence: str, across_words: bool) -> Tying:
    """Give every triphone a model: its own, or else a biphone's, the phone's, or any other of that phone."""
    number = numbered(hmm.name for hmm in models.values())
    found = {split_contexts(name): number[hmm.name] for name, hmm in models.items()}
    of_phone = {centre: model for (_, centre, _), model in reversed(found.items())}
    contexts = [silence if across_words else "", *phones]
    table = np.full((len(contexts),) * 3, number[SILENCE], np.int32)
    for at, phone in enumerate(phones, 1):
        alone = found.get(("", phone, ""), of_phone[phone])
        for row, left in enumerate(contexts):
            after = found.get((left, phone, ""), alone)
            table[row, at] = [
                found.get((left, phone, right), found.get(("", phone, right), after) if right else after)
                for right in contexts
            ]
    within = np.arange(len(contexts))
    both = np.append(within, within * across_words)
    return Tying([SILENCE, *phones], list(number), table[np.ix_(both, within, both)])


def _tell_of_stand_ins(lexicon: Lexicon, models: Collection[str], dictionary: Path, has_list: bool) -> None:
    if not any(all(split_contexts(name)) for name in models):
        return
    ways = (way.models for ways in lexicon.values() for way in ways)
    needed = {in_context(*three) for way in ways for three in zip(way, way[1:], way[2:], strict=False)}
    if not (unlisted := needed.difference(models)):
        return
    cause = (
        f"{dictionary}: {len(unlisted):,} of the {len(needed):,} triphones within its words, such as "
        f"{min(unlisted)}, have no model"
    )
    if not has_list and 2 * len(unlisted) > len(needed):
        raise AvfuseError(f"{cause}.\nGive the models' list, such as tiedlist, after their definitions.")
    warn(f"{cause}, and another of the same phone stands in.")
