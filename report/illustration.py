"""One utterance on its way through the recogniser, as figures and pages get it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..base.arrays import Array
from ..scoring.alignment import Pair, align
from ..scoring.classes import folded
from ..scoring.timed_alignment import Words, align_in_time

DECIBELS_SHOWN = 70
MOST_COLUMNS = 4000


@dataclass(frozen=True)
class Evidence:
    """What each stream, heard alone, makes of an utterance.

    scores: (frames, states) by stream. best_states: (frames,) by stream. state_names: each state's word or
    phone, and its number there. spellings: the models that each word is made of.
    preferences: for each wrong text, by stream, its log likelihood less that of the reference.
    """

    scores: Mapping[str, Array] = field(default_factory=dict)
    state_names: Sequence[tuple[str, int]] = ()
    spellings: Mapping[str, Collection[str]] = field(default_factory=dict)
    best_states: Mapping[str, Array] = field(default_factory=dict)
    preferences: Mapping[tuple[str, ...], Mapping[str, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Illustration:
    """One utterance in one condition: its recording, its reference, and what a recogniser made of it.

    sound: samples and their rate. mouths: times and crops. said: the reference, at its times in that sound.
    timing: where those times are from. is_timed: they can be trusted. delay: the seconds by which the
    condition makes the sound late, and with it the streams `delayed`.
    times: (frames,) in seconds. entropy: (frames,) by stream. weights: (frames, streams), by the methods that
    work through them. heard: the recognised words, by method. unit: "phone" where those are phones.
    """

    title: str
    duration: float
    sound: tuple[Array, int] | None
    mouths: tuple[Array, Array] | None
    said: Words
    timing: str
    is_timed: bool
    delay: float
    delayed: Collection[str] = ()
    times: Array = field(default_factory=lambda: np.zeros(0))
    entropy: Mapping[str, Array] = field(default_factory=dict)
    weights: Mapping[str, Array] = field(default_factory=dict)
    heard: Mapping[str, Words] = field(default_factory=dict)
    evidence: Evidence = Evidence()
    unit: str = "word"

    @property
    def rows(self) -> dict[str, Words]:
        """The rows of words that are shown, by name: the reference, and then each method's."""
        return {"reference": self.said, **self.heard}

    def in_classes(self, classes: Mapping[str, str]) -> "Illustration":
        """Fold the reference and all that was recognised into classes, as the score does."""

        def fold(words: Words) -> Words:
            return [(name, start, end) for word, start, end in words for name in folded([word], classes)]

        spellings: dict[str, set[str]] = {}
        for word, models in self.evidence.spellings.items():
            spellings.setdefault(classes.get(word, word), set()).update(models)
        said = folded((word for word, *_ in self.said), classes)
        preferences = {folded(text, classes): leads for text, leads in self.evidence.preferences.items()}
        preferences.pop(said, None)
        return replace(
            self,
            said=fold(self.said),
            heard={method: fold(words) for method, words in self.heard.items()},
            evidence=replace(self.evidence, spellings=spellings, preferences=preferences),
        )

    def shifts(self, method: str) -> list[float]:
        """List the seconds by which a method's words may come after those of `said`.

        A stream keeps the time of its own track, and a fusion may follow either track.
        """
        if method in self.entropy:
            return [0.0 if method in self.delayed else -self.delay]
        return [0.0, -self.delay]

    def pairs(self, row: str) -> list[Pair]:
        """Align a row's words with the reference: by their times if those can be trusted, or else by text."""
        said, heard = ([word for word, *_ in words] for words in (self.said, self.rows[row]))
        if said == heard or not self.is_timed:
            return align(said, heard)
        return align_in_time(self.said, self.rows[row], self.shifts(row))

    def spectrogram(self, start: float, end: float) -> Array:
        """Compute the spectrogram of the sound between two times, in seconds.

        Returns (frequencies, times), the highest frequency first, from 0 for silence to 1 for the loudest.
        """
        assert self.sound
        samples, rate = self.sound
        size = round(0.02 * rate)
        padded = np.pad(samples[round(start * rate) : round(end * rate)], size // 2 + 1)
        step = max(size // 4, len(padded) // MOST_COLUMNS)
        windows = np.lib.stride_tricks.sliding_window_view(padded, size)[::step]
        level = 20 * np.log10(np.abs(np.fft.rfft(windows * np.hanning(size))).T + 1e-9)
        return (1 + (level[::-1] - max(level.max(), -100)) / DECIBELS_SHOWN).clip(0, 1)

    def mouths_between(self, start: float, end: float, count: int) -> Array:
        """Pick mouth crops that are evenly spaced between two times, as (count, rows, columns)."""
        assert self.mouths
        times, images = self.mouths
        wanted = start + (np.arange(count) + 0.5) * (end - start) / count
        return images[np.abs(times[:, None] - wanted).argmin(axis=0)]
