"""All that can be wrong with a corpus, found before any training."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping
from typing import Any

from ..base.errors import did_you_mean, nearest
from ..corpus.splits import Split
from ..corpus.utterances import SILENCE, Utterance
from .design import Design, has_times, make_design, pronunciations
from .experiment import Experiment
from .inputs import Transcript
from .signals import END_TOLERANCE


def corpus_faults(experiment: Experiment, survey: Mapping[str, Any]) -> list[str]:
    """survey: what decoding found out about each utterance."""
    utterances = experiment.corpus.utterances
    durations = {utterance.id: survey[utterance.id]["duration"] for utterance in utterances}
    faults = [*experiment.corpus.faults, *_media(utterances, survey), *_widths(utterances, survey)]
    if experiment.recipe.neural:
        return list(dict.fromkeys([*faults, *_against_study(experiment, experiment.recipe.neural.segments)]))
    about_words = dict(_unknown_words(experiment))
    for split in experiment.splits:
        design = make_design(map(Transcript.of, split.train), durations, experiment.recipe.model)
        # A row that could not be read shifts the splits, and may be the one that holds a word.
        for key, fault in () if experiment.corpus.faults else _unseen_words(experiment, split, design):
            about_words.setdefault(key, fault)
        for key, fault in _too_short(experiment, split, design, durations):
            about_words.setdefault(key, fault)
    faults += [*about_words.values(), *_against_recipe(experiment)]
    return list(dict.fromkeys(faults))


def _against_study(experiment: Experiment, segments: Container[str]) -> Iterator[str]:
    for utterance in experiment.corpus.utterances:
        if any(word.start is None and word.text in segments for word in utterance.words):
            yield f"{utterance.origin}: it has no word times, which the study needs.\nGive labels with times."
    for split in experiment.splits:
        for side, utterances in (("training", split.train), ("test", split.test)):
            if utterances and not any(word in segments for u in utterances for word in u.text):
                yield (
                    f"split {split.name}: its {side} side has no word of neural.segments.\n"
                    "List the corpus's words there, or use fewer splits."
                )


def _media(utterances: list[Utterance], survey: Mapping[str, Any]) -> Iterator[str]:
    for utterance in utterances:
        found = survey[utterance.id]
        for stream, cause in found["faults"]:
            path = utterance.sources[stream]
            row = f"{utterance.origin}: " if ", line " in utterance.origin else ""
            yield f'{row}{path}: {cause} Or list "{path.name}" in corpus.exclude.'
        for text, _, end in () if found["faults"] else utterance.words[-1:]:
            if end is not None and end > found["duration"] + END_TOLERANCE + 1e-6:
                yield (
                    f'{utterance.origin}: "{text}" ends at {utterance.start + end:g} s, outside the '
                    f"recording, which ends at {utterance.start + found['duration']:.2f} s.\n"
                    "Correct the times."
                )


def _widths(utterances: list[Utterance], survey: Mapping[str, Any]) -> Iterator[str]:
    seen = Counter(pair for utterance in utterances for pair in survey[utterance.id]["widths"].items())
    usual = dict(reversed([pair for pair, _ in seen.most_common()]))
    for utterance in utterances:
        for stream, width in survey[utterance.id]["widths"].items():
            if width != usual[stream]:
                yield (
                    f"{utterance.sources[stream]}: it has {width} columns, where the other files have "
                    f"{usual[stream]}.\nMake it again, with a frame in each row."
                )


def _unknown_words(experiment: Experiment) -> Iterator[tuple[tuple[str, str], str]]:
    recipe = experiment.recipe
    lists = {
        "vocabulary": recipe.vocabulary,
        "dictionary": recipe.model.dictionary and pronunciations(recipe.model.dictionary),
    }
    for kind, listed in lists.items():
        known = set(listed or ())
        for utterance in experiment.corpus.utterances if listed is not None else ():
            for word in (word for word in utterance.text if word not in known):
                near = f'The {kind} has "{match}". ' if (match := nearest(word, known)) else ""
                yield (
                    (utterance.id, word),
                    f'{utterance.origin}: the word "{word}" has no model.\n'
                    f"{near}Correct the label, or add the word to the {kind}.",
                )


def _unseen_words(
    experiment: Experiment, split: Split, design: Design
) -> Iterator[tuple[tuple[str, str], str]]:
    for side, utterances in (("training", split.train), ("test", split.test)):
        if utterances and not any(utterance.words for utterance in utterances):
            yield (split.name, side), f"split {split.name}: its {side} side has no words.\nUse fewer splits."
    for utterance in split.test if experiment.recipe.splits.unseen_words == "refuse" else ():
        for word in (word for word in utterance.text if word not in design.lexicon):
            yield (
                (utterance.id, word),
                f'{utterance.origin}: the word "{word}" is tested in split {split.name}, but never seen '
                f"in its training.\n{did_you_mean(word, design.lexicon)}Correct it, record it more often, "
                "or set splits.unseen_words to score, which counts it as an error.",
            )


def _too_short(
    experiment: Experiment, split: Split, design: Design, durations: Mapping[str, float]
) -> Iterator[tuple[tuple[str, str], str]]:
    for utterance in split.train:
        if durations[utterance.id] and design.lexicon.keys() >= set(utterance.text):
            frames = experiment.front_end.frame_count(durations[utterance.id])
            if frames < (needed := design.fewest_frames(utterance.text)):
                yield (
                    (utterance.id, ""),
                    f"{utterance.origin}: {utterance.id} is shorter than its models: it has {frames} "
                    f"frames, and they have {needed} states.\n"
                    "Lower model.states, or list it in corpus.exclude.",
                )


def _against_recipe(experiment: Experiment) -> Iterator[str]:
    recipe, utterances = experiment.recipe, experiment.corpus.utterances
    said = {word for utterance in utterances for word in utterance.text}
    known = {
        SILENCE,
        *said,
        *(recipe.vocabulary or ()),
        *(pronunciations(recipe.model.dictionary) if recipe.model.dictionary else ()),
    }
    graph = experiment.language.given_graph()
    for key, words in (
        ("model.word_states", recipe.model.word_states),
        ("decode", graph.words() if graph else ()),
    ):
        for word in () if experiment.corpus.faults else (word for word in words if word not in known):
            way_out = f"{did_you_mean(word, said)}Correct or remove it."
            yield f'{key}: the word "{word}" is not in the corpus.\n{way_out}'
    if recipe.train.start == "times":
        for utterance in utterances:
            if not has_times([Transcript.of(utterance)]):
                yield f"{utterance.origin}: it has no word times to start from.\nSet train.start to flat."
                break
