"""What looks wrong with an experiment, in plain words. All is judged in its first condition."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np

from ..scoring.chance import against_chance
from ..scoring.errors import times_said
from ..scoring.outcome import Outcome, accuracy
from ..scoring.results import unit_of
from .section import ReportSection
from .tables import counted, number
from .vocabulary import Vocabulary

MOST_NAMED = 8
# Points over chance from which a stream is of use, even if the test is too small to prove it.
CLEAR_LEAD, LEAST_LEAD = 20, 2
FEWEST_EXAMPLES = 5
# In seconds: of any one word, and of a word's median.
SHORTEST_WORD, LONGEST_WORD = 0.025, 2.5
SHORTEST_USUAL, LONGEST_USUAL = 0.05, 1.5
# Points by which a speaker must lie below the others' median, and the same in their deviations.
FAR_BELOW, DEVIATIONS_BELOW = 10, 3
# A word stands out with so many errors, this share of all, and so many times its share of the words.
MANY_ERRORS, SHARE_OF_ERRORS, TIMES_ITS_SHARE = 10, 0.2, 4


def add_diagnosis(section: ReportSection, outcome: Outcome, vocabulary: Vocabulary) -> None:
    """Add the section "What looks wrong", with a warning for each finding."""
    section.heading("What looks wrong")
    found = findings(outcome, vocabulary)
    for text in found:
        section.text(text, "warning")
    if not found:
        section.text(
            "Nothing was found. The checks are for a stream at chance, "
            + "words with too few examples, implausible word durations, " * (section.unit == "word")
            + f"a speaker far below the rest, and a {section.unit} that is in many errors."
        )


def findings(outcome: Outcome, vocabulary: Vocabulary) -> list[str]:
    """Describe each sign of a fault in the data or the recipe, with its likely way out."""
    of_words = [*_rare_words(outcome, vocabulary), *_implausible_durations(vocabulary)]
    return [
        *_at_chance(outcome),
        *(of_words if unit_of(outcome.marks) == "word" else ()),
        *_speakers_far_below(outcome),
        *_troublesome_words(outcome, vocabulary),
    ]


def _listed(items: Sequence[str]) -> str:
    more = f" and {len(items) - MOST_NAMED} more" * (len(items) > MOST_NAMED)
    return ", ".join(items[:MOST_NAMED]) + more


def _at_chance(outcome: Outcome) -> Iterator[str]:
    for m in outcome.analysed:
        method, trials = outcome.decoded[m], outcome.trials(0, m)
        if len({trial.said for trial in trials}) < 2:
            continue
        lead, p = against_chance(trials)
        if lead < LEAST_LEAD or (lead < CLEAR_LEAD and p > 0.05):
            own = float(accuracy(outcome.totals[:, 0, m].sum(axis=0)))
            look_at = "Look at the mouth crops, and check" if method == "video" else "Check"
            yield (
                f"{method} is at chance ({outcome.conditions[0]}): it has {number(own)}% accuracy, and its "
                f"{unit_of(outcome.marks)}s would get about {number(own - lead)}% on other utterances. "
                f"{look_at} that the files belong to their transcripts, "
                "and that there is enough training data."
            )


def _rare_words(outcome: Outcome, vocabulary: Vocabulary) -> Iterator[str]:
    counts = {word: vocabulary.examples.get(word, 0) for word in times_said(outcome.pairs(0, 0))}
    rare = sorted((count, word) for word, count in counts.items() if count < FEWEST_EXAMPLES)
    if rare and vocabulary.examples and not vocabulary.has_phones:
        named = _listed([f'"{word}" ({count})' for count, word in rare])
        yield (
            f"Too few examples: {counted(len(rare), 'word')} with under {FEWEST_EXAMPLES} in the training of "
            f"some split: {named}. Record more of them, or build words from phones with model.dictionary."
        )


def _implausible_durations(vocabulary: Vocabulary) -> Iterator[str]:
    way_out = (
        "Training found these times itself. Check those transcripts, or give label files."
        if vocabulary.were_found
        else "Check their labels, and corpus.label_rate."
    )
    odd = {
        word: usual
        for word, usual in vocabulary.usual.items()
        if not SHORTEST_USUAL <= usual <= LONGEST_USUAL
    }
    if odd:
        named = _listed([f'"{word}" ({usual:.2f} s)' for word, usual in sorted(odd.items())])
        yield f"Implausible durations: these words usually last too short or too long: {named}. {way_out}"
    single = sorted(
        (-seconds, utterance, word)
        for word, lengths in vocabulary.lengths.items()
        for seconds, utterance in lengths
        if word not in odd and not SHORTEST_WORD <= seconds <= LONGEST_WORD
    )
    if single:
        named = _listed(
            [f'"{word}" in {utterance} ({-seconds:.2f} s)' for seconds, utterance, word in single]
        )
        yield (
            f"Implausible durations: {counted(len(single), 'spoken word')} of under {SHORTEST_WORD} s or "
            f"over {LONGEST_WORD} s: {named}. {way_out}"
        )


def _speakers_far_below(outcome: Outcome) -> Iterator[str]:
    names, totals = outcome.by_speaker
    words = totals[:, 0, 0, :3].sum(axis=1)
    speaking = np.flatnonzero(words)
    for s in speaking if len(speaking) > 2 else ():
        shortfalls = []
        for m in outcome.analysed:
            percent = accuracy(totals[:, 0, m])
            others = percent[speaking[speaking != s]]
            usual = np.median(others)
            # The median deviation, scaled to a normal one; but at least what so few words would vary by.
            share = np.clip((usual + percent[s]) / 200, 0.05, 0.95)
            spread = max(
                1.48 * np.median(np.abs(others - usual)), 100 * np.sqrt(share * (1 - share) / words[s])
            )
            if usual - percent[s] > max(FAR_BELOW, DEVIATIONS_BELOW * spread):
                shortfalls.append(f"{outcome.decoded[m]} has {number(percent[s])}% against {number(usual)}%")
        if shortfalls:
            yield (
                f"The speaker {names[s]} is far below the others' median ({outcome.conditions[0]}): "
                f"{'; '.join(shortfalls)}. Inspect some of their utterances, to see whether the fault is "
                "in the recordings, the transcripts or an unusual voice or face."
            )


def _troublesome_words(outcome: Outcome, vocabulary: Vocabulary) -> Iterator[str]:
    pairs = outcome.pairs(0, len(outcome.decoded) - 1)
    said, errors = times_said(pairs), {pair: count for pair, count in pairs.items() if pair[0] != pair[1]}
    involved: Counter[str] = Counter()
    for pair, count in errors.items():
        involved.update(dict.fromkeys(filter(None, pair), count))
    total, usual = sum(errors.values()), vocabulary.usual
    for word, count in sorted(involved.items(), key=lambda item: (-item[1], item[0])):
        least = max(SHARE_OF_ERRORS, TIMES_ITS_SHARE * said[word] / said.total())
        if count >= max(MANY_ERRORS, least * total):
            text = (
                f'"{word}" is in {count} of the {total} errors of {outcome.decoded[-1]} '
                f"({outcome.conditions[0]}): it is deleted {counted(pairs[word, None], 'time')}, and "
                f"inserted {counted(pairs[None, word], 'time')}."
            )
            is_short = word in usual and usual[word] < 0.6 * median(usual.values())
            is_lost = pairs[word, None] + pairs[None, word] > count / 2
            if is_short and is_lost and unit_of(outcome.marks) == "word":
                text += (
                    f" It lasts only {1000 * usual[word]:.0f} ms. So short a word merges with its "
                    "neighbours, and its model fits stray noises. With decode.grammar, its place is known."
                )
            yield text
