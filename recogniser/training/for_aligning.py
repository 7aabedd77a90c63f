"""Training models on the very corpus that they are to align.

They are small monophones, since larger models and triphones let the boundaries drift from their places.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...base.parts import FUSION_METHODS, Learned
from ...base.words import SILENCE, Word
from ...frontend.extractor import TRANSFORM, FrontEnd, StreamSetup
from ...frontend.recording import Frames, Recording
from ...frontend.settings import Streams
from ...hmm.search.graph import Lexicon, Pronunciation, word_loop
from ...hmm.training.baum_welch import Schedule
from ..aligning.alignment import SPOKEN_NOISE
from ..folder import Manifest, stream_file
from ..system import System
from .settings import Reestimation, Refinement, StateCount, Topology
from .streams import learn_stream
from .trainer import Trainer
from .training_set import DataSettings, Store, TrainingSet, in_memory
from .transcripts import Transcript
from .word_times import find_word_times

# Without a dictionary, a word's states follow its length.
TOPOLOGY = Topology(states=StateCount(count=16, every=0.035))
REESTIMATION = Reestimation(passes=3, passes_per_split=2, smoothing=3.0, beam=100)
MOST_GAUSSIANS = 4
# The densities' exponent in training, which keeps the boundaries free to move.
EXPONENT = 0.3
# In seconds, as in `SpeakerAdaptation`.
SPEAKER_PRIOR = 3.0


class Aligning(NamedTuple):
    """A system to align with, and for each speaker and stream the arrays that adapt it."""

    system: System
    speakers: Mapping[str, Mapping[str, Learned]]


class _SoftTrainer(Trainer):
    def _exponents(self) -> Array:
        return EXPONENT * super()._exponents()

    @property
    def schedule(self) -> Schedule:
        """The usual schedule, with few Gaussians."""
        return replace(super().schedule, components=MOST_GAUSSIANS)


def train_for_aligning(
    transcripts: Sequence[Transcript],
    read: Callable[[str, Collection[str]], Recording],
    streams: Streams,
    lexicon: Lexicon | None,
    store: Store = in_memory,
) -> Aligning:
    """Train speaker-adaptive models on short utterances that have only text.

    read: gives an utterance's recording by its id. lexicon: without it, each word is one model. Words that
    it lacks share one model in training, and are unknown to the system.
    """
    words = {word for transcript in transcripts for word in transcript.text}
    unknown = set() if lexicon is None else words - lexicon.keys()
    lexicon = lexicon and {**lexicon, **{word: [Pronunciation((SPOKEN_NOISE,), word)] for word in unknown}}
    transcripts = [each for each in transcripts if _fits(each, read(each.id, []).duration, streams, lexicon)]
    if not transcripts:
        raise AvfuseError(
            "the corpus has nothing to train on: no recording was found to say its text.\n"
            "Check that the texts belong to the recordings, or give --model."
        )
    sections = streams.all_streams()
    setups = [StreamSetup.of(streams, name) for name in sections]
    made = {
        setup.name: _extracted(setup, transcripts, read, store)
        for setup in setups
        if not setup.choice.part.learns
    }

    def training_set(prior: float | None, times: Mapping[str, tuple[Word, ...]] | None) -> TrainingSet:
        settings = DataSettings(streams.clock, TOPOLOGY, speaker_prior=prior)
        return TrainingSet(
            transcripts,
            read,
            settings,
            lexicon,
            times,
            lambda stream, id, _: made[stream](id) if stream in made else None,
        )

    data = training_set(SPEAKER_PRIOR, find_word_times(training_set(None, None), setups, REESTIMATION, store))
    learned = [learn_stream(data, each, sections[each.name].projection)[0] for each in setups]
    trainer = _SoftTrainer(data, learned, REESTIMATION, Refinement(mixtures="auto"), store)
    models, exponents, _ = trainer.train(sat_rounds=1)

    speakers = {
        speaker: {each.setup.name: {**each.speakers[speaker]} for each in learned}
        for speaker in learned[0].speakers
    }
    for (speaker, stream), transform in trainer._transforms.items():
        speakers[speaker][stream][TRANSFORM] = transform
    weight = dict(zip(sections, (exponents / exponents.sum()).tolist(), strict=True))
    fusion = {"fixed": dict(FUSION_METHODS["fixed"].choose({"weight": weight}).settings)}
    manifest = Manifest(synthetic=False, front_end=streams, beam=None, fusion=fusion)
    arrays = {stream_file(each.setup.name): each.learned for each in learned}
    known = {word: ways for word, ways in trainer.transcripts.lexicon.items() if word not in unknown}
    return Aligning(System(manifest, models, known, word_loop([SILENCE]), arrays), speakers)


def _fits(transcript: Transcript, duration: float, streams: Streams, lexicon: Lexicon | None) -> bool:
    """Tell whether an utterance has a frame for each state of its words."""
    if lexicon is None:
        states = len(transcript.words) * TOPOLOGY.states.count
    else:
        states = sum(len(lexicon[word][0].models) for word in transcript.text) * TOPOLOGY.phone_states
    return states <= streams.clock.frame_count(duration)


def _extracted(
    setup: StreamSetup,
    transcripts: Sequence[Transcript],
    read: Callable[[str, Collection[str]], Recording],
    store: Store,
) -> Callable[[str], Frames]:
    """Run a stream's front end once on each utterance, and give a way to read what it has made."""
    front_end, beside = FrontEnd(setup), {}

    def values(id: str) -> Array:
        frames = front_end.frames(read(id, [setup.track]))
        beside[id] = frames.times, None if frames.loudness is None else frames.loudness.copy()
        return frames.values

    stored = store((each.id, values(each.id)) for each in transcripts)
    return lambda id: Frames(beside[id][0], stored(id), beside[id][1])
