"""Recognising one utterance again, to show in a figure or a page what happens on the way."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...frontend.conditions import Condition
from ...frontend.recording import Recording
from ...hmm.model.scores import StreamScores
from ...recogniser.decoder import Decoder
from ...recogniser.training.transcripts import Transcript
from ...report.illustration import Evidence, Illustration
from ...scoring.alignment import count_errors
from ...scoring.timed_alignment import Words
from .evaluation_set import EvaluationSet
from .evidence import best_states, preferences, spellings, state_names


class ReferenceTimes(NamedTuple):
    """The reference's words in the clean recording. origin: where their times are from, for a caption."""

    words: Words
    origin: str
    is_reliable: bool


def illustrate(
    data: EvaluationSet, reference: Transcript, condition: Condition, methods: Sequence[str]
) -> Illustration:
    """Recognise an utterance with each method, and keep all that its page shows. data: in that condition."""
    decoder, recording = data.decoder, data.recording(reference.id)
    scores = data.scores(reference.id)
    fused = {method: decoder.fuse(scores, method) for method in methods}
    heard = {method: [word[:3] for word in decoder.words(each) or []] for method, each in fused.items()}
    times = _labelled(reference)
    if not times and all(word in decoder.lexicon for word in reference.text):
        clean = data.under(Condition(), 0).recording(reference.id)
        times = _aligned(
            reference.text, decoder, decoder.stream_scores(clean) if condition.degraded_tracks else scores
        )
    texts = (tuple(word for word, *_ in words) for words in heard.values())
    return replace(
        illustrate_recording(recording, reference, condition, times),
        times=decoder.manifest.front_end.clock.times(recording.duration),
        delayed=_hearing(decoder),
        entropy=dict(zip(scores, scores.entropy.T, strict=True)),
        weights={
            method: each.exponents
            for method, each in fused.items()
            if each.exponents is not None and method not in scores
        },
        heard=heard,
        unit=decoder.manifest.unit,
        evidence=Evidence(
            scores=scores,
            state_names=state_names(decoder),
            spellings=spellings(decoder),
            best_states=best_states(scores),
            preferences=preferences(decoder, scores, reference.text, texts),
        ),
    )


def illustrate_recording(
    recording: Recording, reference: Transcript, condition: Condition, times: ReferenceTimes | None = None
) -> Illustration:
    """Show a degraded recording and its reference, with nothing recognised.

    times: of the reference's words. Without them, its labels give them, or else the words are spread evenly.
    """
    edges = np.linspace(0, recording.duration, len(reference.words) + 1).tolist()
    spread = ReferenceTimes(list(zip(reference.text, edges, edges[1:], strict=False)), "not known", False)
    words, origin, is_reliable = times or _labelled(reference) or spread
    delay = condition.offset or 0.0
    return Illustration(
        title=f"{reference.id}: {condition.label}",
        duration=recording.duration,
        sound=recording.sound,
        mouths=recording.mouths,
        said=[(word, start + delay, end + delay) for word, start, end in words],
        timing=origin + f", moved by {delay:g} s with the sound" * bool(delay),
        is_timed=is_reliable,
        delay=delay,
    )


def _labelled(reference: Transcript) -> ReferenceTimes | None:
    words = [(text, start, end) for text, start, end in reference.words if start is not None and end]
    return ReferenceTimes(words, "those of its labels", True) if len(words) == len(reference.words) else None


def _hearing(decoder: Decoder) -> list[str]:
    """The streams that are made from the sound."""
    return [name for name, each in decoder.extractors.items() if each.setup.track == "audio"]


def _aligned(text: tuple[str, ...], decoder: Decoder, clean: StreamScores) -> ReferenceTimes | None:
    """Align the text by the first method that recognises at least half of it in the clean recording.

    The sound is tried first, as it gives the sharpest edges. If all fail, the best gives doubtful times.
    """
    hits, words = {}, {}
    for method in dict.fromkeys([*_hearing(decoder), decoder.usual_method, *decoder.streams]):
        fused = decoder.fuse(clean, method)
        if aligned := decoder.words(fused, decoder.search.for_words(text)):
            words[method] = [word[:3] for word in aligned]
            hits[method] = count_errors(text, tuple(each.word for each in decoder.words(fused) or ())).hits
            if 2 * hits[method] >= len(text):
                return ReferenceTimes(words[method], f"aligned by {method} on the clean recording", True)
    if not hits:
        return None
    best = max(hits, key=hits.__getitem__)
    origin = f"doubtful: they are aligned by {best}, and no method recognises half of the clean recording"
    return ReferenceTimes(words[best], origin, False)
