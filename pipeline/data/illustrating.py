"""Recognising one test utterance again, to show what happens on the way."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...hmm.model.scores import StreamScores
from ...recogniser.training.transcripts import Transcript
from ...report.illustration import Illustration, Words
from .evaluation_set import EvaluationSet

if TYPE_CHECKING:
    from ...recogniser.decoder import Decoder


def illustrate(
    data: EvaluationSet, scores: StreamScores, reference: Transcript, methods: Sequence[str], title: str
) -> Illustration:
    decoder, recording = data.decoder, data.recording(reference.id)
    fused = {method: decoder.fuse(scores, method) for method in methods}
    said, timing = _timed(reference, decoder, scores, methods[-1], recording.duration)
    return Illustration(
        title=title,
        duration=recording.duration,
        sound=recording.sound,
        mouths=recording.mouths,
        times=decoder.manifest.front_end.clock.times(recording.duration),
        entropy=dict(zip(scores, scores.entropy.T, strict=True)),
        weights={
            method: each.exponents
            for method, each in fused.items()
            if each.exponents is not None and method not in scores
        },
        said=said,
        timing=timing,
        heard={method: [word[:3] for word in decoder.words(each) or []] for method, each in fused.items()},
    )


def _timed(
    reference: Transcript, decoder: "Decoder", scores: StreamScores, method: str, duration: float
) -> tuple[Words, str]:
    """The reference with times, and where they are from."""
    labelled = [(text, start, end) for text, start, end in reference.words if start is not None and end]
    if len(labelled) == len(reference.words):
        return labelled, "those of its labels"
    if all(word in decoder.lexicon for word in reference.text):
        if aligned := decoder.words(
            decoder.fuse(scores, method), decoder.search.for_words([*reference.text])
        ):
            return [word[:3] for word in aligned], f"aligned by {method}"
    each = duration / len(reference.words)
    return [(word, at * each, (at + 1) * each) for at, word in enumerate(reference.text)], "not known"
