"""What the readers of Kaldi's and lhotse's corpora share: finding files, and making the utterance list."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..base.errors import AvfuseError
from ..features.media.channels import Channel
from ..features.media.suffixes import VIDEO_SUFFIXES
from .commands import Mix, Source
from .label_times import header_of
from .utterances import ONE_SPEAKER, Corpus, Utterance

FOLDERS_ABOVE = 4


def located(source: Source, listing: Path, origin: str) -> Path:
    """Find the file that a source names, looking from the listing's folder upwards, then in the working
    one.

    Kaldi's and lhotse's paths start where their scripts run, which is mostly a little above the listing.
    """
    name = Path(source.file.replace("\\", "/"))
    bases = [*list(listing.absolute().parents)[:FOLDERS_ABOVE], Path.cwd()]
    for path in (base / name for base in bases):
        if path.exists():
            return path
    way_out = (
        "Correct the path." if name.is_absolute() else "Give its path from this folder, or from one above."
    )
    raise AvfuseError(f"{origin}: there is no file {name}.\n{way_out}")


def channels_of(source: Source, wanted: Mix, origin: str, file: Path | None = None) -> tuple[Channel, ...]:
    """Give the file's channels behind the wanted ones of a command. file: if not the utterance's own."""
    try:
        return tuple(Channel(number, file, source.track) for number in source.mix_of(wanted) or [None])
    except ValueError as error:
        raise AvfuseError(f"{origin}: {error}.\nName a channel that the command makes.") from None


def highest_rate(source: Source, file: Path) -> int | None:
    """Give the lowest sampling rate that a command takes the sound through, if it converts it."""
    lowered = header_of(file).sampling_rate // source.downsampling if source.downsampling > 1 else None
    return min(filter(None, (source.rate, lowered)), default=None)


class Gathering:
    """The utterances of one or more sets, such as train and test, on their way into a corpus."""

    def __init__(self, corpus: Corpus, streams: Sequence[str]) -> None:
        self.corpus, self.streams = corpus, streams
        self._utterances: dict[str, Utterance] = {}

    def add(self, utterance: Utterance) -> None:
        """Keep an utterance, unless it is excluded. Two different utterances with one id are an error."""
        if self.corpus.leaves_out(utterance.id, *utterance.sources.values()):
            return
        # One set may be a part of another.
        first = self._utterances.setdefault(utterance.id, utterance)
        if replace(first, origin="") != replace(utterance, origin=""):
            raise AvfuseError(
                f'{utterance.origin}: the id "{utterance.id}" is another utterance in {first.origin}.\n'
                "Give each an id of its own, or give only one set as --corpus."
            )

    def finish(self, sets: Sequence[str]) -> None:
        """Put the utterances of the sets of these names into the corpus, with the wanted streams."""
        utterances, notes = list(self._utterances.values()), self.corpus.notes
        if len(sets) > 1:
            notes.append(f"These are read as one corpus, which `splits` divides: {', '.join(sets)}.")
        if len(utterances) > 1 and all(u.speaker == u.id for u in utterances):
            notes.append("Each utterance is given as its own speaker, so the speakers are taken as unknown.")
            utterances = [replace(u, speaker=ONE_SPEAKER) for u in utterances]
        # Where all the sound comes from videos, so do the pictures.
        if all(u.sources["audio"].suffix.lower() in VIDEO_SUFFIXES for u in utterances):
            utterances = [replace(u, sources={"video": u.sources["audio"]} | u.sources) for u in utterances]
        for u in utterances:
            sources = {name: u.sources[name] for name in self.streams if name in u.sources}
            self.corpus.utterances.append(replace(u, sources=sources))
