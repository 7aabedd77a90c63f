"""Adapting a model to one speaker: normalisation, fMLLR, MLLR and MAP, each for every stream."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.linear import transformed
from ..base.moments import Moments
from ..frontend.extractor import MEAN, TRANSFORM, speaker_normalisation
from ..fusion.method import Fused
from ..hmm.adaptation.fmllr import FmllrStatistics
from ..hmm.adaptation.gaussians import Gaussians
from ..hmm.adaptation.mllr import MeanStatistics, map_means
from .adaptation_settings import SpeakerAdaptation
from .decoder import Decoder

# Among a stream's arrays for a speaker: the means of its Gaussians (gaussians, width).
MEANS = "speaker.means"

# In seconds: the most that one state counts for in a transform. A speaker's own way with a word does not
# average out over its repetitions, and says nothing about the other words.
SATURATION = 0.15
# In a model of very few states that is raised, so that all of them together outweigh the prior so many times.
LEAST_TIMES_THE_PRIOR = 4
# A speaker is normalised in full once this share of the states is heard. The mean and the variance of a few
# words tell more of those words than of the speaker.
STATES_FOR_MOMENTS = 0.5

# By stream, the arrays that make a model one speaker's.
Speaker = dict[str, dict[str, Array]]


class Sample(NamedTuple):
    """One of a speaker's utterances, to adapt from.

    unreduced: gives each stream's features before the LDA. words: what is said, if that is known.
    """

    unreduced: Callable[[], Mapping[str, Array]]
    words: tuple[str, ...] | None


class _Aligned(NamedTuple):
    """One stream of a sample: its frames, the Gaussian of each, and how much each counts in a transform."""

    stream: str
    frames: Array
    owners: Array
    shares: Array
    is_known: bool


def for_speaker(decoder: Decoder, speaker: Speaker) -> Decoder:
    """Give a decoder that applies a speaker's transforms and means, as `adapt` found them."""
    models = None
    if any(MEANS in arrays for arrays in speaker.values()):
        models = copy.deepcopy(decoder.table.models)
        for stream, name in enumerate(decoder.streams):
            gaussians = [
                gaussian for state in models.states() for gaussian in state.mixtures[stream].gaussians
            ]
            for gaussian, mean in zip(gaussians, speaker[name][MEANS], strict=True):
                gaussian.mean.values = mean
    transforms = {name: {k: v for k, v in own.items() if k != MEANS} for name, own in speaker.items()}
    return decoder.adapted(transforms, models)


def adapt(decoder: Decoder, samples: Sequence[Sample], settings: SpeakerAdaptation) -> Speaker:
    """Estimate the transforms and means that fit a model to the speaker of some samples.

    One round of fMLLR comes first, then rounds of MLLR, each from the paths that the last has found. MAP
    follows only for samples whose words are known, as from guesses it would learn their errors by heart.
    """
    decoder.manifest.front_end.check_adaptable()
    prior = settings.prior * decoder.frame_rate
    saturation = max(
        SATURATION * decoder.frame_rate, LEAST_TIMES_THE_PRIOR * prior / len(decoder.table.states)
    )
    speaker = _normalisation(decoder, samples, prior)
    extractors = for_speaker(decoder, speaker).extractors
    features = [
        {name: extractors[name].projected(frames) for name, frames in sample.unreduced().items()}
        for sample in samples
    ]
    gaussians = dict(zip(decoder.streams, map(Gaussians.of, decoder.table.streams), strict=True))

    def aligned(current: Decoder) -> Iterator[_Aligned]:
        paths = [
            _states(current, streams, sample.words, settings.teacher)
            for sample, streams in zip(samples, features, strict=True)
        ]
        for name, own in gaussians.items():
            heard = [path[name] for path in paths if name in path]
            counts = np.bincount(np.concatenate(heard or [np.zeros(0, int)]), minlength=len(own.first) - 1)
            shares = saturation / np.maximum(counts, saturation)
            # The pauses show the room and its noise, which are the same for every word.
            shares[decoder.pauses] = 1
            for sample, streams, path in zip(samples, features, paths, strict=True):
                if (states := path.get(name)) is not None:
                    owners = own.likeliest(streams[name], states)
                    yield _Aligned(name, streams[name], owners, shares[states], sample.words is not None)

    fmllr = {name: FmllrStatistics(each, prior) for name, each in gaussians.items()}
    for name, frames, owners, shares, _ in aligned(decoder):
        fmllr[name].add(frames, owners, shares)
    for name, statistics in fmllr.items():
        speaker[name][TRANSFORM] = statistics.transform()
        for streams in features:
            streams[name] = transformed(streams[name], speaker[name][TRANSFORM])

    for _ in range(settings.rounds):
        of_all, of_known = (
            {name: MeanStatistics(each) for name, each in gaussians.items()} for _ in range(2)
        )
        for name, frames, owners, shares, is_known in aligned(for_speaker(decoder, speaker)):
            of_all[name].add(frames, owners, shares)
            if is_known:
                of_known[name].add(frames, owners)
        for name in decoder.streams:
            means = of_all[name].mllr_means(prior)
            own = map_means(of_known[name].moments, means, settings.map_prior * decoder.frame_rate)
            # Where only a few words are fitted closely, they would win over all the others.
            speaker[name][MEANS] = means + of_known[name].share_of_states_heard() * (own - means)
    return speaker


def _normalisation(decoder: Decoder, samples: Sequence[Sample], prior: float) -> Speaker:
    """Give the speaker's mean and deviation, for a model that was trained on features normalised so."""
    moments = {name: Moments() for name, each in decoder.extractors.items() if MEAN in each.learned}
    heard: set[int] = set()
    for sample in samples if moments else ():
        features = {}
        for name, frames in sample.unreduced().items():
            moments[name].add(frames)
            features[name] = decoder.extractors[name].projected(frames)
        heard.update(*_states(decoder, features, sample.words, "all").values())
    trust = min(1.0, len(heard) / len(decoder.table.states) / STATES_FOR_MOMENTS) ** 2
    return {
        name: speaker_normalisation(moments[name], each.learned, prior, trust) if name in moments else {}
        for name, each in decoder.extractors.items()
    }


def _states(
    decoder: Decoder, features: Mapping[str, Array], words: tuple[str, ...] | None, teacher: str
) -> dict[str, Array]:
    """Each stream's states (frames,): on the best path of all streams together, or on its own."""
    scores = decoder.scores_of(features)
    search = decoder.search if words is None else decoder.search.for_words(words)

    def states_by(fused: Array) -> Array | None:
        path = search.best_path(Fused(fused))
        return path.states() if path else None

    if teacher == "own" or len(scores) == 1:
        found = dict(zip(scores, map(states_by, scores.stacked), strict=True))
    elif decoder.has_learned("agreement"):
        found = dict.fromkeys(scores, states_by(decoder.fuse(scores, "agreement").scores))
    else:
        found = dict.fromkeys(scores, states_by(scores.weighted(decoder.table.stored_exponents()[:, 0])))
    # A clip that is too short for any path teaches nothing.
    return {name: states for name, states in found.items() if states is not None}
