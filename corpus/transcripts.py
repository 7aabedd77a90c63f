"""Giving an utterance its words from HTK labels."""

from dataclasses import replace

from ..base.errors import AvfuseError, place
from ..htk.formats.labels import Mlf
from .timed_labels import cut_in_pauses, from_htk, shifted
from .utterances import Utterance, Word, spoken

# A labelled recording longer than this, in seconds, is cut in its pauses.
LONGEST_UNCUT = 12.0


def from_mlf(mlf: Mlf, utterance: Utterance) -> list[Word]:
    """The entry named by the utterance's id, or else by one of its files."""
    by_file = (str(path.with_suffix(".lab")) for path in utterance.sources.values())
    for name in (f"./{utterance.id}.lab", f"{utterance.id}.lab", *by_file):
        if found := mlf.locate(name):
            return from_htk(found.labels, place(found.path, found.line))
    raise AvfuseError(
        f'{mlf.path}: it has no entry "*/{utterance.id}.lab".\nAdd it, or list the id in corpus.exclude.'
    )


def labelled(whole: Utterance, labels: list[Word]) -> list[Utterance]:
    """Times count from the start of the recording, unless they only fit the utterance's own part."""
    whole = replace(whole, words=spoken(labels))
    if not whole.words or labels[0].start is None:
        return [whole]
    first, last = labels[0].start, labels[-1].end or 0.0
    if not whole.start and whole.end is None:
        return cut_in_pauses(whole) if last > LONGEST_UNCUT else [whole]
    end = whole.end or last
    if first < whole.start and last <= end - whole.start + 0.1:
        return [whole]
    # The file labels the whole recording, so this row takes the words that lie in its part.
    inside = [word for word in whole.words if whole.start <= ((word.start or 0) + (word.end or 0)) / 2 < end]
    return [replace(whole, words=shifted(inside, -whole.start))]
