"""How likely a recognised word is to be right, and a phrase to be speech: two logistic models of its cues."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.moments import moving_average
from ..frontend.recording import Sound
from ..frontend.speechless import holds_a_syllable
from ..fusion.method import Fused
from ..hmm.matching.filler import fit_scale
from ..hmm.model.scores import StreamScores
from ..hmm.search.paths import WordSpan

# Stored weights hold for these constants, so a change of one needs a new model format.
SCALE = 0.05
LEAST_POSTERIOR = 1e-3
NEWTON_STEPS = 40
# A rival to the recognised path, the filler has this fit. Fits are averaged over so many seconds, and the
# filler's lead is summed over so many to each side of a word. It counts in units of the last.
FILLER_FIT, SMOOTHED, AROUND, LEAD_UNIT = 0.85, 0.11, 0.75, 0.05
# In seconds: a longer pause ends a phrase.
LONGEST_PAUSE = 0.5
# Among the arrays, in place of a stream's name.
FUSED = "all streams"
# For a model that is not calibrated, and as the prior's mean. They were learned on GRID's training side.
USUAL_WEIGHTS = (2.0, 0.7, -2.0, 0.8, 0.0, 0.0, 1.3)


class Heard(NamedTuple):
    """Recognised words, each with the sum of its frames' scores and its posterior. Both are (words,).

    along: the path's scores in the last frames. A language model has words for any speech, and needs none.
    """

    spans: list[WordSpan]
    scores: Array
    posteriors: Array
    along: Array | None = None


class Weights(NamedTuple):
    """The weights of the logistic models, which turn cues into log odds.

    correct: (cues,), that a word is right. speech: (kinds of noise, cues), that a phrase is speech and not
    that kind of noise; None where this was not learned.
    """

    correct: Array
    speech: Array | None

    @classmethod
    def of(cls, learned: Mapping[str, Array], name: str) -> "Weights":
        """Take the weights of a stream, or of `FUSED`, from a model's arrays, or else the usual ones."""
        return cls(learned.get(f"{name}.correct", np.array(USUAL_WEIGHTS)), learned.get(f"{name}.speech"))

    def arrays(self, name: str) -> dict[str, Array]:
        """Give the weights as named arrays, to be stored for a stream or for `FUSED`."""
        return {
            f"{name}.{key}": values.round(6) for key, values in self._asdict().items() if values is not None
        }

    def confidences(self, cues: Array) -> Array:
        """Give the probability (words,) that each word is right, from its cues (words, cues)."""
        return logistic(cues @ self.correct)

    def is_noise(self, cues: Array, sound: Sound | None, start: float, end: float) -> bool:
        """Tell whether a phrase is more like taps or babble than speech, by its words' cues and by its sound.

        A voice that the model has never heard fits it as badly as a noise does. So a phrase is kept, whatever
        its cues, if the sound between its times holds a syllable.
        """
        if self.speech is None or (self.speech @ phrase_cues(cues) >= 0).all():
            return False
        return not holds_a_syllable(sound, start, end)


def misfits(scores: StreamScores, fused: Fused) -> Array:
    """Measure how badly each frame fits the models, as (frames,).

    That is the log of how far the best state lies below its peak, averaged by the streams' exponents.
    """
    by_stream = np.log(scores.shortfall.T.clip(min=0) + 0.5)
    if fused.exponents is None:
        return by_stream.mean(axis=1)
    return (by_stream * fused.exponents).sum(axis=1) / fused.exponents.sum(axis=1).clip(min=1e-6)


def heard_along(scores: Array, states: Array, spans: list[WordSpan], begin: int, posteriors: Array) -> Heard:
    """Give words with the scores (frames, states) of their path's states. Both start at the frame `begin`."""
    along = scores[np.arange(len(states)), states]
    return Heard(spans, _sums(along, spans, begin), posteriors, along)


def _sums(by_frame: Array, spans: Sequence[WordSpan], begin: int) -> Array:
    return np.array([by_frame[max(s.start - begin, 0) : s.end - begin].sum(dtype=float) for s in spans])


def word_cues(
    heard: Heard, scores: Array, misfit: Array, silence: list[int], begin: int, frame_rate: float
) -> Array:
    """Give the cues (words, 7) from which each word's confidence is computed.

    They are a 1; the log odds of the word's posterior; how far its frames score below the best state, and
    above silence; their misfit; how much other speech lies in and around it; and its log duration.
    scores, misfit: by frame, from the frame `begin` on.
    """
    if not (spans := heard.spans):
        return np.zeros((0, len(USUAL_WEIGHTS)))
    posterior = heard.posteriors.clip(LEAST_POSTERIOR, 1 - LEAST_POSTERIOR)
    lengths = np.array([max(span.end - span.start, 1) for span in spans])
    best, silent, misfit = (
        _sums(each, spans, begin) / lengths
        for each in (scores.max(axis=1), scores[:, silence].max(axis=1), misfit)
    )
    gap, contrast = best - heard.scores / lengths, heard.scores / lengths - silent
    odds = np.log(posterior / (1 - posterior))
    other = np.log1p(_fillers_lead(heard, scores, silence, begin, frame_rate) / LEAD_UNIT)
    cues = odds, np.log1p(gap), np.arcsinh(contrast), misfit, other, np.log(lengths / frame_rate)
    return np.column_stack([np.ones(len(spans)), *cues])


def _fillers_lead(heard: Heard, scores: Array, silence: list[int], begin: int, frame_rate: float) -> Array:
    """Measure (words,) by how much the filler beats the path near each word, in seconds times fit.

    Some piece of any sentence sounds like a command. But the rest of it fits neither commands nor silence.
    """
    if heard.along is None:
        return np.zeros(len(heard.spans))
    begin, scores = begin + len(scores) - len(heard.along), scores[-len(heard.along) :]
    fits = 1 + (heard.along - (best := scores.max(axis=1))) / fit_scale(scores - best[:, None], silence)
    lead = (FILLER_FIT - moving_average(fits, round(SMOOTHED * frame_rate))).clip(0) / frame_rate
    reach = round(AROUND * frame_rate)
    return _sums(lead, [s._replace(start=s.start - reach, end=s.end + reach) for s in heard.spans], begin)


def phrase_cues(cues: Array) -> Array:
    """Average the cues (words, cues) of a phrase's words, weighted by the words' durations."""
    return np.average(cues, axis=0, weights=np.exp(cues[:, -1]))


def phrases(spans: Sequence[WordSpan], frame_rate: float) -> list[slice]:
    """Group words into phrases, which long pauses part. Each slice picks one phrase from `spans`."""
    starts = [
        at
        for at, span in enumerate(spans)
        if not at or span.start - spans[at - 1].end > LONGEST_PAUSE * frame_rate
    ]
    return list(map(slice, starts, [*starts[1:], len(spans)]))


def logistic(log_odds: Array) -> Array:
    """Turn log odds into probabilities."""
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def fit_logistic(cues: Array, labels: Array, prior: Array) -> Array:
    """Fit a logistic regression of labels on cues (samples, cues) by Newton's method, and give its
    weights.

    The weights have normal priors about `prior`. The first is the intercept, whose prior is wide.
    """
    centre = np.append(0, cues[:, 1:].mean(axis=0))
    cues, precision = cues - centre, np.diag([0.1, *np.ones(len(prior) - 1)])
    weights = prior = np.append(prior[0] + prior @ centre, prior[1:])
    for _ in range(NEWTON_STEPS):
        found = logistic(cues @ weights)
        curvature = (cues.T * (found * (1 - found))) @ cues + precision
        step = np.linalg.solve(curvature, cues.T @ (labels - found) - precision @ (weights - prior))
        weights = weights + step / max(1.0, np.abs(step).max())
    return np.append(weights[0] - weights @ centre, weights[1:])
