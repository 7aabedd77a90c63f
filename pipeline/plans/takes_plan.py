"""Long takes with only text on a training side: the task that cuts them, and the utterances that it gives.

How many those are is known only afterwards, so a split is planned anew once its takes are cut.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ...base.files import read_json
from ...base.words import Word
from ...corpus.splits import Split
from ...corpus.timed_labels import LONGEST_UNCUT
from ...corpus.utterances import Utterance
from ...recogniser.training.transcripts import Transcript
from ..engine.tasks import Bundle, Task
from ..steps.word_times import PIECES_FILE, CutTakes
from .plan import Plan

# A take of which less than this share of the words is found is named to the user.
SHARE_FOUND = 0.9


def cutting_task(plan: Plan, split: Split, durations: Mapping[str, float]) -> Task | None:
    """Plan the task that cuts the takes of a split's training side, if it has any."""
    takes = [
        each
        for each in split.train
        if durations[each.id] > LONGEST_UNCUT and len(each.words) > 1 and each.words[0].start is None
    ]
    if not takes:
        return None
    ids, shards = {each.id for each in takes}, plan.shards(plan.media, takes)
    short = [each for each in split.train if each.id not in ids and durations[each.id] <= LONGEST_UNCUT]
    step = CutTakes(
        takes=Bundle(map(Transcript.of, takes)),
        short=Bundle(map(Transcript.of, short)),
        beside=Bundle(each.id for each in short if plan.shards(plan.media, [each])[0] in shards),
        media=plan.shards(plan.media, split.train),
        streams=plan.experiment.front_end,
        dictionary=plan.experiment.units.dictionary(split.train),
        prefix=f"split {split.name}",
    )
    return plan.task(step, "prepare", f"takes, split {split.name}")


def pieces_in(split: Split, folder: Path) -> dict[str, list[Utterance]]:
    """Read the result of `CutTakes`: by the id of a training utterance, those that take its place."""
    by_id = {each.id: each for each in split.train}
    return {
        name: [
            replace(
                by_id[name],
                id=own,
                words=tuple(Word(*word) for word in words),
                start=by_id[name].start + start,
                end=by_id[name].start + end,
            )
            for own, start, end, words in pieces
        ]
        for name, pieces in read_json(folder / PIECES_FILE).items()
    }


def doubts_about(split: Split, pieces: Mapping[str, list[Utterance]]) -> list[str]:
    """Name the takes of which much of the text was not found."""
    found = {name: sum(len(each.words) for each in own) for name, own in pieces.items()}
    return [
        f"{each.origin}: only {found[each.id]} of its {len(each.words)} words were found in the recording, "
        "and are trained on. `avfuse align` shows where the two differ."
        for each in split.train
        if found.get(each.id, len(each.words)) < SHARE_FOUND * len(each.words)
    ]
