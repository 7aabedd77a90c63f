"""What each stream, heard alone, makes of an utterance: its best states, and the words that it prefers."""

from collections.abc import Iterable

from ...base.arrays import Array
from ...hmm.model.scores import StreamScores
from ...hmm.model.triphones import split_contexts
from ...hmm.search.viterbi import best_path
from ...recogniser.decoder import Decoder
from ...recogniser.state_names import state_owners

Text = tuple[str, ...]


def state_names(decoder: Decoder) -> list[tuple[str, int]]:
    """Give each state's word or phone, and its number there, from 1. A shared state goes by its first."""
    return [(_unit(model, decoder), number) for model, number in state_owners(decoder.table.models)]


def spellings(decoder: Decoder) -> dict[str, set[str]]:
    """Give the units that each word is made of: the word itself, or its phones."""
    return {
        word: {_unit(name, decoder) for way in ways for name in way.models}
        for word, ways in decoder.lexicon.items()
    }


def _unit(model: str, decoder: Decoder) -> str:
    return model if model in decoder.lexicon else split_contexts(model)[1]


def best_states(scores: StreamScores) -> dict[str, Array]:
    """Give each stream's likeliest state (frames,) in each frame on its own, without any search."""
    return {stream: values.argmax(axis=1) for stream, values in scores.items()}


def preferences(
    decoder: Decoder, scores: StreamScores, said: Text, heard: Iterable[Text]
) -> dict[Text, dict[str, float]]:
    """Measure how much each stream prefers each wrong text: its log likelihood less the reference's.

    A stream is left out where either text has no path.
    """

    def likelihoods(text: Text) -> dict[str, float]:
        if not all(word in decoder.lexicon for word in text):
            return {}
        network = decoder.network_of(text)
        paths = {
            name: best_path(network, decoder.table, decoder.fuse(scores, name).scores) for name in scores
        }
        return {name: path.score for name, path in paths.items() if path}

    reference = likelihoods(said)
    wrong = {text: likelihoods(text) for text in dict.fromkeys(heard) if text != said}
    return {
        text: {name: own[name] - reference[name] for name in own if name in reference}
        for text, own in wrong.items()
    }
