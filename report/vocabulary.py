"""What the training data say of each word: how often it occurs, and how long it lasts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import median

from ..base.words import Word


class Vocabulary:
    """Each word's number of training examples and its lengths, which explain many errors.

    examples: each word's fewest on any training side; empty where the model came from elsewhere.
    timed: the words by utterance, with times where they are known. were_found: the times are from
    training, not from labels. has_phones: words share their models, so a rare one is no worry.
    """

    def __init__(
        self,
        examples: Mapping[str, int],
        timed: Mapping[str, Sequence[Word]],
        were_found: bool,
        has_phones: bool = False,
    ) -> None:
        self.examples, self.were_found, self.has_phones = examples, were_found, has_phones
        # Each word's lengths in seconds, with the utterance of each.
        self.lengths: dict[str, list[tuple[float, str]]] = defaultdict(list)
        for utterance, words in timed.items():
            for text, start, end in words:
                if start is not None and end is not None:
                    self.lengths[text].append((end - start, utterance))
        self.usual = {word: median(seconds for seconds, _ in found) for word, found in self.lengths.items()}

    @property
    def header(self) -> list[str]:
        """The names of the columns that `cells` adds to a table of words."""
        return ["examples"] * bool(self.examples) + ["ms"] * bool(self.usual)

    @property
    def legend(self) -> str:
        """The sentences that explain those columns in a caption."""
        parts = {"examples": "Examples: the fewest in any split's training.", "ms": "ms: the median length."}
        return " ".join(parts[name] for name in self.header)

    def cells(self, word: str) -> list[str]:
        """Give a word's number of examples and its median length in ms, as far as such figures are known."""
        length = f"{1000 * self.usual[word]:.0f}" if word in self.usual else ""
        return [str(self.examples.get(word, 0))] * bool(self.examples) + [length] * bool(self.usual)


def fewest_examples(sides: Iterable[Iterable[str]]) -> dict[str, int]:
    """Count each word on the training side that has it least often. sides: the words of each training
    side.
    """
    counts = [Counter(words) for words in sides]
    return {word: min(each[word] for each in counts) for word in sorted({w for each in counts for w in each})}
