"""All that can be wrong with a corpus, found before any training."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from statistics import fmean

from ...base.errors import AvfuseError, Hints
from ...base.words import SILENCE
from ...corpus.label_times import LONGEST_OVERRUN
from ...corpus.splits import Split
from ...corpus.utterances import Utterance
from ...frontend.recording import END_TOLERANCE
from ...htk.formats.trees import read_questions
from ...recipe.schema import LETTERS
from ...recogniser.training.inventory import Inventory, has_times, make_inventory
from ...recogniser.training.transcripts import Transcript
from ..data.dictionary import lexicon_of
from ..steps.media import Findings
from .experiment import Experiment

SHORTEST_MEAN_WORD = 0.02


def list_faults(experiment: Experiment) -> list[str]:
    """List the faults of the lists, labels, dictionary and recipe, which show without any decoding."""
    faults = [*experiment.corpus.faults, *_hasty_words(experiment.corpus.utterances)]
    if experiment.recipe.neural:
        faults += _against_study(experiment, experiment.recipe.neural.segments)
    elif experiment.trained:
        faults += _against_model(experiment, experiment.trained.words)
    else:
        # Words that were to be rewritten as phones have been checked on the way.
        words = () if experiment.units.are_phones else experiment.corpus.utterances
        about_words = {("", word): fault for word, fault in experiment.units.unknown_words(words).items()}
        no_durations: dict[str, float] = defaultdict(float)
        # A row that could not be read shifts the splits, and may be the one that holds a word.
        for split in () if experiment.corpus.faults else experiment.splits:
            for key, fault in _unseen_words(experiment, split, _inventory(experiment, split, no_durations)):
                about_words.setdefault(key, fault)
        faults += about_words.values()
        try:
            faults += _against_recipe(experiment)
        except AvfuseError as unreadable:
            faults.append(str(unreadable))
    return list(dict.fromkeys(faults))


def recording_faults(
    experiment: Experiment, survey: Mapping[str, Findings], copies: Iterable[tuple[str, str, str]]
) -> list[str]:
    """List the faults that decoding the recordings has shown, after those that the corpus had before.

    survey: what decoding found out about each utterance. copies: a track, and two utterances that share it.
    """
    utterances = experiment.corpus.utterances
    durations = {utterance.id: survey[utterance.id].duration for utterance in utterances}
    faults = [*experiment.corpus.faults, *_media(utterances, survey), *_widths(utterances, survey)]
    faults += [*_without_speech(experiment, survey), *_hidden_copies(experiment, copies)]
    too_short: dict[str, str] = {}
    for split in () if experiment.recipe.neural or experiment.trained else experiment.splits:
        for name, fault in _too_short(experiment, split, _inventory(experiment, split, durations), durations):
            too_short.setdefault(name, fault)
    return list(dict.fromkeys([*faults, *too_short.values()]))


def _inventory(experiment: Experiment, split: Split, durations: Mapping[str, float]) -> Inventory:
    lexicon = lexicon_of(experiment.units.dictionary(split.train))
    return make_inventory(map(Transcript.of, split.train), durations, experiment.recipe.model, lexicon)


def _against_model(experiment: Experiment, known: Collection[str]) -> Iterator[str]:
    hint, refuses = Hints(known), experiment.recipe.splits.unseen_words == "refuse"
    if experiment.units.are_phones and not experiment.recipe.model.dictionary:
        said = {word for utterance in experiment.corpus.utterances for word in utterance.text}
        if 2 * len(said.intersection(known)) < len(said):
            yield (
                "trained: the model recognises phones, and most of the labels are none of them.\n"
                "Give the model.dictionary that it was trained with."
            )
            return
    for word, origin in _first_places(experiment.corpus.utterances if refuses else (), known).items():
        yield (
            f'{origin}: the trained model cannot recognise "{word}".\n{hint(word)}'
            "Correct it, or set splits.unseen_words to score, which counts it as an error."
        )


def _first_places(utterances: Iterable[Utterance], known: Container[str]) -> dict[str, str]:
    """Give each word that is not known, with the place of the first transcript that has it."""
    places: dict[str, str] = {}
    for utterance in utterances:
        for word in (word for word in utterance.text if word not in known):
            places.setdefault(word, utterance.origin)
    return places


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


def _media(utterances: list[Utterance], survey: Mapping[str, Findings]) -> Iterator[str]:
    for utterance in utterances:
        found = survey[utterance.id]
        for stream, cause in found.faults:
            path = utterance.sources[stream]
            row = f"{utterance.origin}: " if ", line " in utterance.origin else ""
            yield f'{row}{path}: {cause} Or list "{path.name}" in corpus.exclude.'
        for text, _, end in () if found.faults else utterance.words[-1:]:
            if end is not None and end > found.duration + END_TOLERANCE + 1e-6:
                yield (
                    f'{utterance.origin}: "{text}" ends at {utterance.start + end:g} s, outside the '
                    f"recording, which ends at {utterance.start + found.duration:.2f} s.\n"
                    "Correct the times."
                )
            elif utterance.labelled_until > found.duration + LONGEST_OVERRUN:
                yield (
                    f"{next(iter(utterance.sources.values()))}: it ends at {found.duration:.2f} s, and "
                    f"its labels go on to {utterance.labelled_until:g} s ({utterance.origin}).\n"
                    "It may be truncated: copy it again, or correct the labels."
                )


def _hasty_words(utterances: list[Utterance]) -> Iterator[str]:
    for utterance in utterances:
        lengths = [end - start for _, start, end in utterance.words if start is not None and end is not None]
        if lengths and fmean(lengths) < SHORTEST_MEAN_WORD:
            yield (
                f"{utterance.origin}: its words last {fmean(lengths):.2g} s on average, too short.\n"
                "Check the unit of the times."
            )


def _without_speech(experiment: Experiment, survey: Mapping[str, Findings]) -> Iterator[str]:
    spoken = [utterance for utterance in experiment.corpus.utterances if utterance.words]
    steady = {utterance.id for utterance in spoken if survey[utterance.id].steady}
    for utterance in spoken:
        blank = survey[utterance.id].blank
        # A further stream, such as a switch, may well rest while the others speak.
        blank = [name for name in blank if name in ("audio", "video") or len(blank) == len(utterance.sources)]
        causes = dict.fromkeys(blank, "never changes")
        # Where most of the sound is steady, that is the corpus's nature.
        if utterance.id in steady and 2 * len(steady) < len(spoken):
            causes.setdefault("audio", "is only steady noise")
        for stream, cause in causes.items():
            yield (
                f'{utterance.sources[stream]}: its {stream} {cause}, but "{" ".join(utterance.text)[:60]}" '
                f"is said in it ({utterance.origin}).\n"
                f"Make it again, or list {utterance.id} in corpus.exclude."
            )


def _hidden_copies(experiment: Experiment, copies: Iterable[tuple[str, str, str]]) -> Iterator[str]:
    """Report the recordings that are on both sides of a split in files of different bytes.

    Copies with the same bytes are kept apart already. These show only when they are decoded.
    """
    by_id = {utterance.id: utterance for utterance in experiment.corpus.utterances}
    sides = [({u.id for u in split.train}, {u.id for u in split.test}) for split in experiment.splits]
    found = {}
    for track, a, b in copies:
        if any({a, b} & train and {a, b} & test for train, test in sides):
            found[a, b] = (
                f"{by_id[b].sources[track]}: it holds the same recording as {by_id[a].sources[track]}, "
                f"and one would be tested with the other in training.\nList {b} in corpus.exclude."
            )
    return iter(found.values())


def _widths(utterances: list[Utterance], survey: Mapping[str, Findings]) -> Iterator[str]:
    seen = Counter(pair for utterance in utterances for pair in survey[utterance.id].widths.items())
    usual = dict(reversed([pair for pair, _ in seen.most_common()]))
    for utterance in utterances:
        for stream, width in survey[utterance.id].widths.items():
            if width != usual[stream]:
                yield (
                    f"{utterance.sources[stream]}: it has {width} columns, where the other files have "
                    f"{usual[stream]}.\nMake it again, with a frame in each row."
                )


def _unseen_words(
    experiment: Experiment, split: Split, inventory: Inventory
) -> Iterator[tuple[tuple[str, str], str]]:
    for side, utterances in (("training", split.train), ("test", split.test)):
        if utterances and not any(utterance.words for utterance in utterances):
            yield (split.name, side), f"split {split.name}: its {side} side has no words.\nUse fewer splits."
    language = experiment.language
    choices = set(language.choices(utterance.text for utterance in split.train))
    offered = {word for text in choices for word in text} if choices else {*inventory.lexicon}
    if language.language_model:
        offered = {*(experiment.arpa.words() if experiment.arpa else inventory.lexicon)}
    otherwise = "or set splits.unseen_words to score, which counts it as an error."
    tested = split.test if experiment.recipe.splits.unseen_words == "refuse" else ()
    known, units = offered & inventory.lexicon.keys(), experiment.units
    hint, listed = Hints(known), lexicon_of(units.dictionary(split.train)) or {}
    is_spelled = experiment.recipe.model.dictionary == LETTERS and not units.are_phones
    for word, origin in _first_places(tested, known).items():
        if word in listed and word not in inventory.lexicon:
            phone = next(name for name in listed[word][0].models if name not in inventory.states)
            cause = f'has the phone "{phone}", which no training word of split {split.name} has'
            way_out = "Record more words with that phone, spell it with another, "
        elif experiment.arpa and (word in inventory.lexicon or (is_spelled and word not in units.given)):
            if units.are_phones:
                continue  # All such phones make one fault of the recipe.
            cause, way_out = "is not in the language model", "Add it there, "
        else:
            cause = f"is tested in split {split.name}, but never seen in its training"
            can_be_listed = is_spelled or word in listed
            way_out = "List all words in vocabulary, " if can_be_listed else f"{hint(word)}Correct it, "
            way_out += "record it more often, "
        yield ("", word), f'{origin}: the {units.name} "{word}" {cause}.\n{way_out}{otherwise}'
    for utterance in tested if language.is_isolated else ():
        if utterance.words and known.issuperset(utterance.text) and utterance.text not in choices:
            yield (
                (utterance.id, ""),
                f'{utterance.origin}: "{" ".join(utterance.text)}" is tested in split {split.name}, but '
                f"is not among the phrases of its training, which `isolated` chooses from.\n"
                f"Record it more often, give decode.grammar, {otherwise}",
            )


def _too_short(
    experiment: Experiment, split: Split, inventory: Inventory, durations: Mapping[str, float]
) -> Iterator[tuple[str, str]]:
    for utterance in split.train:
        if durations[utterance.id] and inventory.lexicon.keys() >= set(utterance.text):
            frames = experiment.front_end.clock.frame_count(durations[utterance.id])
            if frames < (needed := inventory.fewest_frames(utterance.text)):
                yield (
                    utterance.id,
                    f"{utterance.origin}: {utterance.id} is shorter than its models: it has {frames} "
                    f"frames, and they have {needed} states.\n"
                    "Lower model.states, or list it in corpus.exclude.",
                )


def _against_recipe(experiment: Experiment) -> Iterator[str]:
    recipe, utterances = experiment.recipe, experiment.corpus.utterances
    said = {word for utterance in utterances for word in utterance.text}
    listed = lexicon_of(experiment.units.dictionary(utterances)) or {}
    known = {SILENCE, *said, *(recipe.vocabulary or ()), *listed, *experiment.units.listed}
    if experiment.units.are_phones and experiment.arpa:
        if lacking := sorted(said.difference(experiment.units.given)):
            yield (
                f"{experiment.language.language_model}: it lacks {len(lacking)} of the {len(said)} phones, "
                f'such as "{lacking[0]}".\n'
                f"Give a language model of phones, or set decode.language_model to bigram."
            )
    if recipe.model.triphones:
        phones = {phone for ways in listed.values() for way in ways for phone in way.models}
        for phone in sorted(phone for phone in phones if {"-", "+"} & {*phone})[:1]:
            yield f'model.triphones: the phone "{phone}" has a - or +, which mark contexts.\nRename it.'
        if recipe.model.triphones.questions:
            read_questions(recipe.model.triphones.questions)
    graph, hint = experiment.language.given_graph(), Hints(said)
    for key, words in (
        ("model.word_states", recipe.model.word_states),
        ("decode", graph.words() if graph else ()),
    ):
        for word in () if experiment.corpus.faults else (word for word in words if word not in known):
            yield f'{key}: the word "{word}" is not in the corpus.\n{hint(word)}Correct or remove it.'
    if recipe.train.start == "times":
        for utterance in utterances:
            if not has_times([Transcript.of(utterance)]):
                yield f"{utterance.origin}: it has no word times to start from.\nSet train.start to flat."
                break
