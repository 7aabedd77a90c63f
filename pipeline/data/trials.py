"""The trials that confidences are learned from: speech, words that the model lacks, and other sounds."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, cycle

import numpy as np

from ...base.arrays import Array
from ...base.seeds import generator
from ...features.audio import noise
from ...features.video.lips import Mouths
from ...frontend.blocks import backwards, joined, part_of
from ...frontend.conditions import Condition
from ...frontend.recording import Sound, Track
from ...hmm.model.scores import StreamScores
from ...recogniser.confidence import FUSED, USUAL_WEIGHTS, Weights, fit_logistic, phrase_cues, phrases
from ...recogniser.decoder import Decoder
from ...scoring.alignment import align
from .held_out import HeldOutSet, ScoredUtterance

# Of each, clean and degraded.
WORDS = 250
UNKNOWN_WORDS, EACH_SOUND = 25, 16
# Speech that is played backwards stands for other sentences: so many, of so many seconds at least.
OTHER_SENTENCES, SENTENCE = 16, 2.0
# So many voices make a murmur. A few would be speech themselves.
BABBLE_ALONE = {"noise": "babble", "voices": 32, "snr": -100}
STRANGER_IN_BABBLE = BABBLE_ALONE | {"snr": 0, "voice": 0.3, "video": "reshape", "strength": 1.5}
FEWEST_PHRASES, LONGEST_NOISE = 5, 3.0
# Of the held-out phrases that are mostly right, at most this share is rejected.
SPEECH_REJECTED = 0.005


@dataclass
class _Trials:
    """The cues of words, and whether each is right; and those of phrases, of noises by their kind."""

    words: list[Array] = field(default_factory=list)
    right: list[bool] = field(default_factory=list)
    speech: list[Array] = field(default_factory=list)
    noises: dict[str, list[Array]] = field(default_factory=lambda: defaultdict(list))

    def weights(self) -> Weights:
        usual = np.array(USUAL_WEIGHTS)
        correct = fit_logistic(np.array(self.words), np.array(self.right), usual) if self.words else usual
        kinds = [each for each in self.noises.values() if min(len(each), len(self.speech)) >= FEWEST_PHRASES]
        return Weights(correct, np.array(list(map(self._against, kinds))) if kinds else None)

    def _against(self, noises: list[Array]) -> Array:
        labels = np.arange(len(self.speech) + len(noises)) < len(self.speech)
        weights = fit_logistic(np.array([*self.speech, *noises]), labels, np.zeros(len(USUAL_WEIGHTS)))
        weights[0] -= min(0.0, np.quantile(np.array(self.speech) @ weights, SPEECH_REJECTED))
        return weights


def calibrated_confidence(held_out: HeldOutSet) -> dict[str, Array]:
    """Learn the weights of confidence and rejection, for each stream alone and for the usual fusion."""
    trials: dict[str, _Trials] = defaultdict(_Trials)
    known = chain(held_out.clean(WORDS), held_out.degraded(WORDS))
    for data, transcript, scores in chain(known, _with_unknown_words(held_out)):
        for name, words, cues, groups in _heard(data.decoder, scores):
            right = [spoken == heard for spoken, heard in align(transcript.text, words) if heard is not None]
            trials[name].words.extend(cues)
            trials[name].right += right
            trials[name].speech += [phrase_cues(cues[each]) for each in groups if np.mean(right[each]) >= 0.5]
    for decoder, scores in _with_other_sentences(held_out):
        for name, words, cues, _ in _heard(decoder, scores):
            trials[name].words.extend(cues)
            trials[name].right += [False] * len(words)
    for kind, decoder, scores in _with_other_sounds(held_out):
        of_lips = [name for name, track in scores.tracks.items() if track == "video"]
        for name, _, cues, groups in _heard(decoder, scores, without=of_lips):
            found = [phrase_cues(cues[each]) for each in groups]
            if kind != "speech":
                trials[name].noises[kind] += found
            elif name == FUSED or decoder.extractors[name].setup.is_compensated:
                # Plain Gaussians alone make nothing of it.
                trials[name].speech += sorted(found, key=lambda cues: cues[1])[-1:]
    return {key: values for name, own in trials.items() for key, values in own.weights().arrays(name).items()}


def _heard(
    decoder: Decoder, scores: StreamScores, without: Collection[str] = ()
) -> Iterator[tuple[str, tuple[str, ...], Array, list[slice]]]:
    for method in dict.fromkeys([*decoder.streams, decoder.usual_method]):
        if method not in without and (found := decoder.words_with_cues(scores, decoder.fuse(scores, method))):
            name, (spans, cues) = method if method in decoder.streams else FUSED, found
            yield name, tuple(span.output for span in spans), cues, phrases(spans, decoder.frame_rate)


def _with_unknown_words(held_out: HeldOutSet) -> Iterator[ScoredUtterance]:
    """One word of each utterance loses the states that no other word has. Words of phones have none."""
    sample, own_states = held_out.sample(WORDS), cache(_own_states)
    for data, transcript in sample[: min(UNKNOWN_WORDS, sum(len(each.text) for _, each in sample) // 10)]:
        states = own_states(data.decoder)
        if alone := [word for word in transcript.text if word in states]:
            word, scores = alone[generator(transcript.id).integers(len(alone))], data.scores(transcript.id)
            yield ScoredUtterance(data, transcript, scores.without(list(states[word])))


def _own_states(decoder: Decoder) -> dict[str, set[int]]:
    """Of the words that share none."""
    if decoder.speller.tying:
        return {}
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


def _with_other_sentences(held_out: HeldOutSet) -> Iterator[tuple[Decoder, StreamScores]]:
    """Give speech that holds none of the words, to a model of commands or of a grammar."""
    for data in held_out.parts if held_out.parts[0].decoder.system.graph else ():
        own = cycle(transcript for part, transcript in held_out.sample(np.inf) if part is data)
        for _ in range(OTHER_SENTENCES // len(held_out.parts)):
            said = [data.recording(next(own).id)]
            while sum(each.duration for each in said) < SENTENCE:
                said.append(data.recording(next(own).id))
            yield data.decoder, data.decoder.stream_scores(backwards(joined(said)))


def _with_other_sounds(held_out: HeldOutSet) -> Iterator[tuple[str, Decoder, StreamScores]]:
    """Give in turn taps and babble, with lips that stay still; and speech in babble, as if of a stranger."""
    sample = held_out.sample(np.inf)
    for number, kind in enumerate(("taps", "babble", "speech") * EACH_SOUND):
        data, transcript = sample[number % len(sample)]
        recording, random = data.recording(transcript.id), generator(held_out.seed, "no speech", number)
        if not (sound := recording.sound) or recording.tracks.keys() - {"audio", "video"}:
            return
        tracks: dict[str, Track]
        if kind == "taps":
            tracks = {"audio": Sound(noise.taps(len(sound.samples), sound.rate, random), sound.rate)}
        else:
            condition = Condition.model_validate(STRANGER_IN_BABBLE if kind == "speech" else BABBLE_ALONE)
            tracks = dict(data.under(condition, number).recording(transcript.id).tracks)
        if (mouths := recording.mouths) and kind != "speech":
            tracks["video"] = Mouths(mouths.times, mouths.images[:1].repeat(len(mouths.times), axis=0))
        changed = replace(recording, tracks={**recording.tracks, **tracks})
        # Noise is slow to search, and more of it would tell nothing new.
        changed = changed if kind == "speech" else part_of(changed, 0, min(LONGEST_NOISE, changed.duration))
        yield kind, data.decoder, data.decoder.stream_scores(changed)
