"""The models that align a corpus: those of a model folder, or new ones that are trained on the corpus."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from ...base.errors import AvfuseError, UsageError
from ...base.words import Word
from ...corpus.timed_labels import LONGEST_UNCUT
from ...corpus.utterances import Utterance
from ...frontend.blocks import part_of
from ...frontend.recording import Recording
from ...frontend.settings import Streams, TrainingSize
from ...hmm.search.graph import Pronunciation
from ...recipe.schema import LETTERS
from ...recogniser.recogniser import Recogniser
from ...recogniser.system import System
from ...recogniser.training.for_aligning import train_for_aligning
from ...recogniser.training.takes import Piece, cut_takes
from ...recogniser.training.training_set import Store
from ...recogniser.training.transcripts import Transcript
from ..data.dictionary import pronunciations
from ..data.letters import letters_of
from .recordings import Recordings

Lexicon = dict[str, list[Pronunciation]]
# From a speaker's name to the recogniser that aligns them.
BySpeaker = Callable[[str], Recogniser]


def lexicon_for(dictionary: str | Path, utterances: Iterable[Utterance]) -> Lexicon:
    """Give the pronunciations of those of the corpus's words that a dictionary has, or spell them."""
    words = sorted({word for utterance in utterances for word in utterance.text})
    if dictionary == LETTERS:
        # A number is not said as it is written.
        return {w: [Pronunciation(letters_of(w), w)] for w in words if any(sign.isalpha() for sign in w)}
    if not Path(dictionary).is_file():
        raise UsageError(f'--dictionary: there is no file "{dictionary}".\nGive its path, or letters.')
    listed = pronunciations(Path(dictionary))
    if words and not listed.keys() & words:
        raise AvfuseError(
            f'{dictionary}: it has none of the corpus\'s words, such as "{words[0]}".\n'
            "Give a dictionary of that language, with a word and its phones on each line."
        )
    return {word: listed[word] for word in words if word in listed}


def with_words(system: System, lexicon: Lexicon) -> System:
    """Give a system the pronunciations of a dictionary, where it has models of all their phones."""
    known = {*(tying.phones if (tying := system.tying) else system.models.models)}
    sayable = {word: [way for way in ways if known.issuperset(way.models)] for word, ways in lexicon.items()}
    if lexicon and not any(sayable.values()):
        lacking = min(phone for ways in lexicon.values() for phone in ways[0].models if phone not in known)
        raise AvfuseError(
            f'--dictionary: the model can say none of its words, as it lacks such phones as "{lacking}".\n'
            "Give a dictionary with the model's phones, or none."
        )
    return system._replace(
        lexicon={**system.lexicon, **{word: ways for word, ways in sayable.items() if ways}}
    )


def shared_streams(streams: Streams, utterances: Sequence[Utterance]) -> Streams:
    """Keep the streams whose tracks most of the recordings have."""
    counts = Counter(track for utterance in utterances for track in utterance.sources)
    kept = {
        name: stream
        for name, stream in streams.all_streams().items()
        if 2 * counts[streams.tracks[name]] > max(counts.values())
    }
    built_in = {name: kept.pop(name, None) for name in ("audio", "video")}
    return streams.model_copy(update=built_in | {"streams": kept})


class SelfTraining:
    """Trains models on the corpus itself. pieces: by utterance, the stretches of it that are trained on."""

    def __init__(
        self, recordings: Recordings, streams: Streams, lexicon: Lexicon | None, store: Store
    ) -> None:
        self._recordings, self._lexicon, self._store = recordings, lexicon, store
        streams = shared_streams(streams, recordings.utterances)
        self._usable = [
            Transcript(each.id, each.speaker, tuple(map(Word, each.text)))
            for each in recordings.utterances
            if each.words and each.sources.keys() >= {*streams.tracks.values()}
        ]
        self._streams = streams.settled(
            TrainingSize(sum(len(each.words) for each in self._usable), len(self._usable))
        )
        takes = [each for each in self._usable if recordings.durations[each.id] > LONGEST_UNCUT]
        short = [each for each in self._usable if recordings.durations[each.id] <= LONGEST_UNCUT]
        self.pieces = {each.id: [Piece(0.0, recordings.durations[each.id], each.words)] for each in short}
        if takes:
            self.pieces |= cut_takes(takes, short, recordings.archive.recording, streams, lexicon, store)

    def train(self, pieces: Mapping[str, Sequence[Piece]]) -> BySpeaker:
        """Train on these stretches of the utterances."""
        places = {
            f"{each.id} {number}": (each, piece)
            for each in self._usable
            for number, piece in enumerate(pieces.get(each.id, ()))
        }

        def read(name: str, tracks: Collection[str]) -> Recording:
            whole, (start, end, _) = places[name]
            return part_of(self._recordings.archive.recording(whole.id, tracks), start, end)

        transcripts = [
            Transcript(name, whole.speaker, piece.words) for name, (whole, piece) in places.items()
        ]
        system, speakers = train_for_aligning(transcripts, read, self._streams, self._lexicon, self._store)
        usual = Recogniser(system)
        return lru_cache(1)(lambda name: usual.adapted(speakers[name], None) if name in speakers else usual)
