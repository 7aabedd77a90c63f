"""The commonest errors of a method, with where they happen and what the single streams made of them."""

from collections import Counter
from typing import NamedTuple

from .alignment import Pair, align
from .outcome import Outcome, Trial


class Error(NamedTuple):
    """One kind of mistake that a method makes, such as "two" heard as "three", and where it happens.

    said: None for an insertion. heard: None for a deletion. of: how often the word was said in all.
    utterances: the ids of those with the mistake. alone: for each stream, how often it is right there.
    places: how often the mistake comes after and before each word, and at the start and end.
    """

    said: str | None
    heard: str | None
    times: int
    of: int
    utterances: list[str]
    alone: dict[str, int]
    places: Counter[str]


def ranked_errors(pairs: Counter[Pair]) -> list[Pair]:
    """List the pairs of aligned words that are errors, the most frequent first."""
    wrong = (pair for pair in pairs if pair[0] != pair[1])
    return sorted(wrong, key=lambda pair: (-pairs[pair], pair[0] or "", pair[1] or ""))


def times_said(pairs: Counter[Pair]) -> Counter[str]:
    """Count how often each reference word occurs in the pairs of aligned words."""
    said: Counter[str] = Counter()
    for (word, _), count in pairs.items():
        if word:
            said[word] += count
    return said


def commonest_errors(outcome: Outcome, c: int, m: int, most: int) -> list[Error]:
    """Describe the `most` commonest mistakes of method number m in condition number c."""
    pairs = outcome.pairs(c, m)
    said = times_said(pairs)
    streams = {outcome.decoded[s]: outcome.trials(c, s) for s in outcome.analysed if s != m}
    errors = {
        pair: Error(*pair, pairs[pair], said[pair[0] or ""], [], dict.fromkeys(streams, 0), Counter())
        for pair in ranked_errors(pairs)[:most]
    }
    # Those with the fewest other errors show it best.
    for u, trial in sorted(enumerate(outcome.trials(c, m)), key=lambda item: item[1].errors):
        for position, pair in _mistakes(trial):
            if error := errors.get(pair):
                error.utterances.append(trial.id)
                before, after = trial.said[:position], trial.said[position + (pair[0] is not None) :]
                if len(trial.said) > 1:
                    error.places[f"after {before[-1]}" if before else "at the start"] += 1
                    error.places[f"before {after[0]}" if after else "at the end"] += 1
                for stream, trials in streams.items():
                    theirs = {(at, word) for at, (word, _) in _mistakes(trials[u])}
                    error.alone[stream] += (position, pair[0]) not in theirs
    return list(errors.values())


def _mistakes(trial: Trial) -> list[tuple[int, Pair]]:
    """List a trial's errors, each with the number of words that were said before it."""
    found, position = [], 0
    for said, heard in align(trial.said, trial.heard) if trial.errors else ():
        if said != heard:
            found.append((position, (said, heard)))
        position += said is not None
    return found
