"""Giving word times to a training side that lacks them, and cutting its long takes into utterances."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ...base.errors import AvfuseError
from ...base.files import write_json
from ...frontend.blocks import part_of
from ...frontend.extractor import StreamSetup
from ...frontend.settings import Streams
from ...recogniser.training.settings import PassLimits
from ...recogniser.training.transcripts import Transcript
from ..data.archives import Archive, Scratch, write_archive
from ..data.dictionary import Dictionary, lexicon_of
from ..data.training_side import TIMES_FILE, TrainingSide
from ..engine.tasks import Bundle, Result, Step

PIECES_FILE = "pieces.json"


@dataclass(frozen=True)
class FindWordTimes(Step):
    """Run `find_word_times`, and store the timed words of each utterance."""

    side: TrainingSide
    streams: list[StreamSetup]
    train: PassLimits

    def run(self, into: Path) -> None:
        """Write the timed words by the utterances' ids."""
        from ...recogniser.training.word_times import find_word_times

        with TemporaryDirectory(dir=into) as scratch:
            found = find_word_times(self.side.load(), self.streams, self.train, Scratch(Path(scratch)))
        write_json(into / TIMES_FILE, found, None)


@dataclass(frozen=True)
class CutTakes(Step):
    """Run `cut_takes` on a training side, and store the pieces as an archive of recordings.

    beside: the short utterances that share a shard with a take. They are stored too, so that no front end has
    to run on that shard. prefix: tells the pieces' ids from those of other splits.
    """

    takes: Bundle[Transcript]
    short: Bundle[Transcript]
    beside: Bundle[str]
    media: list[Result]
    streams: Streams
    dictionary: Dictionary | None
    prefix: str

    def run(self, into: Path) -> None:
        """Write the archive, and each piece's id, start, end and words by the id of its take."""
        from ...recogniser.training.takes import Piece, cut_takes

        read, lexicon = Archive(self.media).recording, lexicon_of(self.dictionary)
        with TemporaryDirectory(dir=into) as scratch:
            cut = cut_takes(
                self.takes.items, self.short.items, read, self.streams, lexicon, Scratch(Path(scratch))
            )
        tracks = {*self.streams.tracks.values()}
        for name, pieces in cut.items():
            cut[name] = [each for each in pieces if part_of(read(name), *each[:2]).tracks.keys() >= tracks]
        if not (self.short.items or any(cut.values())):
            raise AvfuseError(
                f"{self.takes.items[0].id}: none of its words were found in it.\nCheck its text."
            )
        words = {each.id: each.words for each in self.short}
        cut |= {name: [Piece(0.0, read(name, []).duration, words[name])] for name in self.beside}
        named = {
            name: [
                (f"{name} ({self.prefix}, piece {number:04d})", *each)
                for number, each in enumerate(pieces, 1)
            ]
            for name, pieces in cut.items()
        }
        write_archive(
            into,
            (
                (own, part_of(read(name), start, end).to_arrays())
                for name, pieces in named.items()
                for own, start, end, _ in pieces
            ),
        )
        write_json(into / PIECES_FILE, named, None)
