"""An utterance's files without its words, for the steps that must not depend on those."""

from ...corpus.utterances import Utterance
from ...frontend.recording import Clip


def clip_of(utterance: Utterance) -> Clip:
    """Give the files of an utterance, and its place within them."""
    return Clip(
        utterance.id,
        utterance.sources,
        utterance.start,
        utterance.end,
        utterance.overshoot,
        utterance.channels,
    )
