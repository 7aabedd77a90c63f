"""Cutting long takes that have only text into utterances, with no model to start from.

Rough models are trained from a flat start in three ways: on much of each take at once, on ever more from its
start, and on ever more from its end, where it is clearest which words are being said. Each way fails on some
takes, so the likeliest models are kept. They find the words in the whole take, which is cut in its pauses.
"""

import copy
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array
from ...base.moments import moving_average
from ...base.progress import counting, tell_progress
from ...base.seeds import generator
from ...base.words import Word
from ...frontend.extractor import Extractor, StreamSetup
from ...frontend.learning import above_midpoint, principal_axes
from ...frontend.recording import Recording
from ...frontend.settings import Streams
from ...frontend.windows import Windows
from ...hmm.matching.segments import UTTERANCES, Segment, segments_of
from ...hmm.search.graph import Lexicon
from .rough_models import FRAME_RATE, RoughModels, Stretch, folds_of
from .training_set import Store, in_memory
from .transcripts import Transcript

# In seconds of speech: the first models learn from so much of all takes, but from so much of each at least.
HORIZON, LEAST_HORIZON = 160.0, 20.0
# Each step is a share of that, taken from the takes' ends if it is negative, and a number of passes.
SCHEDULES = (
    ((1, 15),),
    ((1 / 8, 5), (1 / 4, 5), (1 / 2, 5), (1, 4)),
    ((-1 / 8, 5), (-1 / 4, 5), (-1 / 2, 5), (1, 4)),
)
# Then all takes are matched and learned from, so many times and in so many passes.
LATER_ROUNDS, LATER_PASSES = 2, 2
MOST_TAKES_AT_FIRST, MOST_UTTERANCES = 20, 1000
# Three frames of usual features are averaged, and so many columns are kept.
AVERAGED, COLUMNS = 3, 26
# In frames: the loudness and the movement are averaged over so many, and a shorter silence is no pause.
LOUDNESS_FRAMES, MOVEMENT_FRAMES, SHORTEST_PAUSE = 3, 10, 7


class Piece(NamedTuple):
    """An utterance that is cut out of a take: its start and end there, in seconds, and its words."""

    start: float
    end: float
    words: tuple[Word, ...]


def cut_takes(
    takes: Sequence[Transcript],
    short: Sequence[Transcript],
    read: Callable[[str, Collection[str]], Recording],
    streams: Streams,
    lexicon: Lexicon | None,
    store: Store = in_memory,
) -> dict[str, list[Piece]]:
    """Cut each take into utterances, without the speech that its text lacks and the words that are not said.

    short: utterances that help to learn the words. read: gives a recording by its id, with the tracks that
    are named. streams: they say which tracks there are; the sound is used if there is any.
    """
    helpers = [short[at] for at in generator("order").permutation(len(short))[:MOST_UTTERANCES]]
    everyone, features = [*takes, *(each for each in helpers if each.words)], _RoughFeatures(streams, read)
    frames_of = store((each.id, features.of(each.id)) for each in counting(everyone, "recording"))
    models = RoughModels((word for each in everyone for word in each.text), lexicon)

    def whole(number: int) -> Stretch:
        frames, words = frames_of(everyone[number].id), everyone[number].text
        return Stretch(frames, folds_of(len(frames), number), words)

    def segments(take: Stretch) -> Iterator[tuple[Segment, list[str]]]:
        found, others = models.match(take.frames, take.folds, take.words)
        rule = UTTERANCES.in_frames(FRAME_RATE)
        for segment in segments_of([word[1:] for word in found], others, len(take.frames), rule):
            yield segment, [take.words[word.number] for word in found[segment.words]]

    def utterances() -> Iterator[Stretch]:
        for take in map(whole, counting(range(min(len(takes), MOST_UTTERANCES)), "take")):
            found = list(segments(take))
            for (_, start, end), words in found[:: 1 + len(found) * len(takes) // (4 * MOST_UTTERANCES)]:
                own = slice(int(start), int(end))
                yield Stretch(take.frames[own].copy(), take.folds[own].copy(), words)

    given = list(map(whole, range(len(takes), len(everyone))))
    first = np.unique(np.linspace(0, len(takes) - 1, MOST_TAKES_AT_FIRST).astype(int)).tolist()
    models = _first_models(models, [*map(whole, first), *given[:MOST_TAKES_AT_FIRST]], features.is_speech)
    for _ in range(LATER_ROUNDS):
        models.learn([*utterances(), *given], LATER_PASSES)
    return {
        take.id: [
            Piece(
                start / FRAME_RATE, min(end / FRAME_RATE, read(take.id, []).duration), tuple(map(Word, words))
            )
            for (_, start, end), words in segments(whole(number))
        ]
        for number, take in enumerate(takes)
    }


def _first_models(
    flat: RoughModels, takes: Sequence[Stretch], is_speech: Callable[[Array], Array]
) -> RoughModels:
    """Train by each of the `SCHEDULES`, and keep the models under which unseen frames are likeliest."""
    speech = [is_speech(take.frames) for take in takes]
    states = [np.cumsum(flat.states_in(take.words)) for take in takes]
    pace = sum(own[-1] for own in states) / sum(spoken.sum() for spoken in speech)
    pauses = sum(np.sum(spoken[:-1] & ~spoken[1:]) for spoken in speech) / sum(map(len, states))
    starts = [_end_of(*each, HORIZON * FRAME_RATE) for each in zip(takes, speech, states, strict=True)]
    heard = [spoken[: len(start.frames)] for spoken, start in zip(speech, starts, strict=True)]
    flat.start(starts, heard, np.clip(pace, 0.05, 0.8), np.clip(pauses, 0.05, 0.9))
    longest = min(
        max(spoken.sum() for spoken in speech) / FRAME_RATE, max(HORIZON / len(takes), LEAST_HORIZON)
    )

    def trained(schedule: Sequence[tuple[float, int]]) -> RoughModels:
        models = copy.copy(flat)
        for share, passes in schedule:
            tell_progress(f"{abs(share) * longest:.0f} s of each take")
            frames = math.copysign(max(abs(share) * longest, LEAST_HORIZON / 2), share) * FRAME_RATE
            models.learn([_end_of(*each, frames) for each in zip(takes, speech, states, strict=True)], passes)
        return models

    schedules = SCHEDULES if longest > LEAST_HORIZON else SCHEDULES[:1]
    return max(map(trained, schedules), key=lambda models: models.log_likelihood)


def _end_of(take: Stretch, is_speech: Array, states: Array, frames: float) -> Stretch:
    """Cut off a take's first so many frames of speech, or its last if that is negative, with words to spare.

    states: (words,), how many states there are up to the end of each word.
    """
    if (share := abs(frames) / is_speech.sum()) > 0.999:
        return take
    # At the take's mean pace the frames would hold that share of the states. They may hold far fewer or more.
    count = min(int(np.searchsorted(states, 1.5 * share * states[-1])) + 3, len(take.words))
    if frames > 0:
        own = slice(np.searchsorted(is_speech.cumsum(), frames))
        return Stretch(take.frames[own], take.folds[own], take.words[:count], spare_last=2 * count // 3)
    own = slice(np.searchsorted(is_speech.cumsum(), is_speech.sum() + frames), None)
    return Stretch(take.frames[own], take.folds[own], take.words[-count:], spare_first=2 * count // 3)


class _RoughFeatures:
    """Makes the rough models' frames: of plain cepstra, or without sound, of the lips or the first stream."""

    def __init__(self, streams: Streams, read: Callable[[str, Collection[str]], Recording]) -> None:
        self._read, self._is_sound = read, streams.sound is not None
        self._axes: Array | None = None
        name, first = next(iter(streams.all_streams().items()))
        section = {"frame_rate": first.frame_rate, "front_end": "ready"}
        if streams.sound or not first.is_ready:
            name, section = ("audio", {}) if streams.sound else ("video", {"front_end": "motion"})
        plain = Streams.model_validate(
            {name: section} if name in ("audio", "video") else {"streams": {name: section}}
        )
        self._extractor = Extractor(StreamSetup.of(plain, name))

    def of(self, recording: str) -> Array:
        setup, parts = self._extractor.setup, []
        for window, own in Windows(partial(self._read, recording, [setup.track]), setup.clock):
            if setup.track not in window.tracks:
                parts.append(np.zeros((own.stop - own.start, COLUMNS), np.float32))
                continue
            frames = self._extractor.features(window)[own]
            parts.append(self._reduced(frames[:, : frames.shape[1] * 2 // 3]))
        frames = np.concatenate(parts)
        frames = np.pad(frames, ((0, -len(frames) % AVERAGED), (0, 0)), "edge")
        return frames.reshape(-1, AVERAGED, COLUMNS).mean(axis=1)

    def _reduced(self, frames: Array) -> Array:
        """Give half of the columns to the statics, and half to their derivatives."""
        halves = np.hsplit(frames, 2)
        if halves[0].shape[1] > COLUMNS // 2:
            self._axes = principal_axes(halves[0], COLUMNS // 2) if self._axes is None else self._axes
            halves = [half @ self._axes for half in halves]
        return np.hstack([np.pad(half, ((0, 0), (0, COLUMNS // 2 - half.shape[1]))) for half in halves])

    def is_speech(self, frames: Array) -> Array:
        """Guess which frames are speech, as (frames,) bool: the louder ones, or those with more movement."""
        if self._is_sound:
            spoken = above_midpoint(moving_average(frames[:, 0], LOUDNESS_FRAMES))
        else:
            spoken = above_midpoint(
                moving_average(np.linalg.norm(frames[:, COLUMNS // 2 :], axis=1), MOVEMENT_FRAMES)
            )
        for start, end in np.flatnonzero(np.diff(spoken, prepend=True, append=True)).reshape(-1, 2):
            spoken[start:end] = end - start < SHORTEST_PAUSE
        return spoken
