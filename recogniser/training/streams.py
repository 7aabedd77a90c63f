"""Learning a stream's features from a training set: its front end, delay, speakers' moments and LDA."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ...base.arrays import Array
from ...base.lazy import LazyList
from ...base.moments import Moments
from ...base.parts import Learned
from ...base.seeds import generator
from ...frontend.extractor import (
    CHANNEL,
    DELAY,
    DEVIATION,
    MEAN,
    PROJECTION,
    Extractor,
    StreamSetup,
    speaker_normalisation,
)
from ...frontend.learning import Labelled, find_delay, learn_projection, principal_axes
from ...frontend.settings import Projection
from .training_set import TrainingSet, TrainingStream
from .transcripts import Transcript

# An LDA's memory grows with the square of its columns, so more are first cut to their principal axes.
MOST_COLUMNS, PRINCIPAL_AXES, FRAMES_FOR_AXES = 1200, 500, 2000
SECONDS_FOR_DELAY = 240
# Spliced frames overlap, so where they are wider than this, every second one is enough for the LDA.
MOST_COLUMNS_IN_FULL = 500

# Gives the state of each frame (frames,) of an utterance.
Alignment = Callable[[Transcript], Array]


def learn_stream(
    data: TrainingSet,
    setup: StreamSetup,
    projection: Projection,
    finds_delay: bool = False,
    alignment: Alignment | None = None,
) -> tuple[TrainingStream, dict[str, float | str]]:
    """Learn all that turns recordings into a stream's features. Also returns what each `auto` became.

    finds_delay: a stream that is out of step with the words' times is shifted, so that all streams meet.
    alignment: gives the LDA's classes. Without one, they are even shares of each word.
    """
    states_of = alignment or data.even_states
    learned, speakers = before_lda(data, setup, projection.lda is not None, finds_delay, states_of)

    def labelled() -> Iterator[Labelled]:
        stream = TrainingStream(setup, learned, speakers)
        for transcript in data.shuffled():
            frames = data.features(transcript, stream)
            step = 2 if setup.splice and frames.shape[1] > MOST_COLUMNS_IN_FULL else 1
            yield Labelled(data.folds[transcript.id], frames[::step], states_of(transcript)[::step])

    classes = len(data.inventory.state_names)
    became = learn_projection(projection, learned, labelled, classes, data.versions, data.frame_rate)
    return TrainingStream(setup, learned, speakers), became


def before_lda(
    data: TrainingSet, setup: StreamSetup, has_lda: bool, finds_delay: bool, states_of: Alignment
) -> tuple[dict[str, Array], dict[str, Learned]]:
    """Give the arrays that a stream learns before its LDA: those for everyone, and those of each speaker."""
    learned = Extractor(setup).learn_front_end(
        LazyList(partial(data.recording, track=setup.track), data.originals),
        transcripts=data.originals,
        alignments=LazyList(states_of, data.originals),
        states=data.inventory.state_names,
    )
    extractor = Extractor(setup, learned)
    if setup.is_compensated:
        removed = [extractor.removed_mean(data.frames(t, extractor)) for t in data.originals]
        learned[CHANNEL] = np.mean(removed, axis=0)
    if finds_delay and (delay := _delay(data, extractor)):
        learned[DELAY] = np.array(delay)
    speakers = _normalise_speakers(data, Extractor(setup, learned), learned)
    stream = TrainingStream(setup, learned, speakers)
    if data.features(data.transcripts[0], stream).shape[1] > MOST_COLUMNS and has_lda:
        chosen = data.shuffled()[:FRAMES_FOR_AXES]
        stride = 1 + sum(len(data.times(transcript)) for transcript in chosen) // FRAMES_FOR_AXES
        sample = np.vstack([data.features(transcript, stream)[::stride].copy() for transcript in chosen])
        learned[PROJECTION] = principal_axes(sample, PRINCIPAL_AXES)
    return learned, speakers


def _delay(data: TrainingSet, extractor: Extractor) -> float:
    sample, seconds = [], 0.0
    for transcript in (data.originals[at] for at in generator("order").permutation(len(data.originals))):
        if seconds < SECONDS_FOR_DELAY:
            seconds += (duration := data.duration(transcript))
            statics = extractor.statics(data.frames(transcript, extractor), duration)
            sample.append((statics, data.even_states(transcript)))
    return find_delay(sample, len(data.inventory.state_names), data.frame_rate)


def _normalise_speakers(
    data: TrainingSet, extractor: Extractor, learned: dict[str, Array]
) -> dict[str, Learned]:
    """Give each speaker's moments, and add the usual speaker's to `learned`, to stand in for a stranger."""
    if data.settings.speaker_prior is None:
        return {}
    moments: dict[str, Moments] = defaultdict(Moments)
    for transcript in data.originals:
        moments[transcript.speaker].add(data.unreduced(transcript, extractor))
    variance = np.mean([each.variance for each in moments.values()], axis=0)
    learned[MEAN] = np.mean([each.mean for each in moments.values()], axis=0).astype(np.float32)
    learned[DEVIATION] = np.sqrt(np.where(variance > 0, variance, 1)).astype(np.float32)
    prior = data.settings.speaker_prior * data.frame_rate
    return {name: speaker_normalisation(each, learned, prior) for name, each in moments.items()}
