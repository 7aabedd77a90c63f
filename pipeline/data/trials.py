"""The trials that confidences are learned from: speech, words that the model lacks, taps and babble."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain

import numpy as np

from ...base.arrays import Array
from ...base.seeds import generator
from ...features import noise
from ...features.lips import Mouths
from ...frontend.recording import Sound, Track
from ...hmm.model.scores import StreamScores
from ...recogniser.confidence import FUSED, USUAL_WEIGHTS, Weights, fit_logistic, phrase_cues, phrases
from ...recogniser.decoder import Decoder
from ...scoring.alignment import align
from .held_out import HeldOutSet, Scored

# Of each, clean and degraded.
WORDS = 250
UNKNOWN_WORDS, NOISES = 25, 24
FEWEST_PHRASES = 5
# Of the held-out phrases that are mostly right, at most this share is rejected.
SPEECH_REJECTED = 0.005


@dataclass
class _Trials:
    """The cues of words, and whether each is right; and the cues of phrases."""

    words: list[Array] = field(default_factory=list)
    right: list[bool] = field(default_factory=list)
    speech: list[Array] = field(default_factory=list)
    noises: list[Array] = field(default_factory=list)

    def weights(self) -> Weights:
        usual = np.array(USUAL_WEIGHTS)
        correct = fit_logistic(np.array(self.words), np.array(self.right), usual) if self.words else usual
        if min(len(self.speech), len(self.noises)) < FEWEST_PHRASES:
            return Weights(correct, None)
        labels = np.arange(len(self.speech) + len(self.noises)) < len(self.speech)
        speech = fit_logistic(np.array([*self.speech, *self.noises]), labels, np.zeros_like(usual))
        speech[0] -= min(0.0, np.quantile(np.array(self.speech) @ speech, SPEECH_REJECTED))
        return Weights(correct, speech)


def calibrated_confidence(held_out: HeldOutSet) -> dict[str, Array]:
    """For each stream alone, and for the usual fusion."""
    trials: dict[str, _Trials] = defaultdict(_Trials)
    known = chain(held_out.clean(WORDS), held_out.degraded(WORDS))
    for data, said, scores in chain(known, _with_unknown_words(held_out)):
        for name, words, cues, groups in _heard(data.decoder, scores):
            right = [spoken == heard for spoken, heard in align(said, words) if heard is not None]
            trials[name].words.extend(cues)
            trials[name].right += right
            trials[name].speech += [phrase_cues(cues[each]) for each in groups if np.mean(right[each]) >= 0.5]
    for decoder, scores in _without_speech(held_out):
        for name, _, cues, groups in _heard(decoder, scores):
            if name in ("audio", FUSED):
                trials[name].noises += [phrase_cues(cues[each]) for each in groups]
    return {key: values for name, own in trials.items() for key, values in own.weights().arrays(name).items()}


def _heard(
    decoder: Decoder, scores: StreamScores
) -> Iterator[tuple[str, tuple[str, ...], Array, list[slice]]]:
    for method in dict.fromkeys([*decoder.streams, decoder.usual_method]):
        if found := decoder.words_with_cues(scores, decoder.fuse(scores, method)):
            name, (spans, cues) = method if method in decoder.streams else FUSED, found
            yield name, tuple(span.output for span in spans), cues, phrases(spans, decoder.frame_rate)


def _with_unknown_words(held_out: HeldOutSet) -> Iterator[Scored]:
    """One word of each utterance loses the states that no other word has. Words of phones have none."""
    sample, own_states = held_out.sample(WORDS), cache(_own_states)
    for data, transcript in sample[: min(UNKNOWN_WORDS, sum(len(each.text) for _, each in sample) // 10)]:
        states = own_states(data.decoder)
        if alone := [word for word in transcript.text if word in states]:
            word, scores = alone[generator(transcript.id).integers(len(alone))], data.scores(transcript.id)
            scores.stacked[:, :, list(states[word])] = scores.stacked.min(axis=2, keepdims=True)
            yield Scored(data, transcript.text, scores)


def _own_states(decoder: Decoder) -> dict[str, set[int]]:
    """Of the words that share none."""
    table = decoder.table
    states = {
        word: {
            state
            for way in ways
            for name in way.models
            for state in table.states_of[table.models.models[name]]
        }
        for word, ways in decoder.lexicon.items()
    }
    users = Counter(chain.from_iterable(states.values()))
    return {word: own for word, own in states.items() if all(users[state] == 1 for state in own)}


def _without_speech(held_out: HeldOutSet) -> Iterator[tuple[Decoder, StreamScores]]:
    """Taps and babble in turn, with lips that stay as they are before an utterance."""
    sample = held_out.sample(np.inf)
    for number in range(NOISES):
        data, transcript = sample[number % len(sample)]
        recording, random = data.recording(transcript.id), generator(held_out.seed, "no speech", number)
        if not (sound := recording.sound) or recording.tracks.keys() - {"audio", "video"}:
            return
        if number % 2 and len(data.talkers):
            talkers = [
                data.talkers[at] for at in random.integers(len(data.talkers), size=noise.BABBLE_TALKERS)
            ]
            spoken = [
                noise.without_pauses(each, sound.rate, noise.TALKER_PAUSES)
                for each in talkers
                if np.ptp(each)
            ]
            samples = noise.babble(len(sound.samples), spoken, random)
        else:
            samples = noise.taps(len(sound.samples), sound.rate, random)
        tracks: dict[str, Track] = {"audio": Sound(samples, sound.rate)}
        if mouths := recording.mouths:
            tracks["video"] = Mouths(mouths.times, mouths.images[:1].repeat(len(mouths.times), axis=0))
        yield (
            data.decoder,
            data.decoder.stream_scores(replace(recording, tracks={**recording.tracks, **tracks})),
        )
