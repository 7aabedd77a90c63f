"""HLStats: counts labels, and estimates bigrams."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...hmm.search.bigram import count_pairs, estimate_bigram
from ..common.command import Call, Flag, Tool
from ..common.output import show, write_texts
from ..common.transcriptions import LabelFinder
from ..formats.arpa_writer import format_arpa
from ..formats.labels import Label
from ..formats.model_lists import read_model_list
from ..formats.strings import as_bytes, escape

ENDS_FLAG = Flag("-s", "START END", "the words that open and close a sentence (!ENTER !EXIT)")
TICKS_PER_MILLISECOND = 1e4


def sentence_ends(call: Call) -> tuple[str, str]:
    """Give the labels of a sentence's start and end: those of -s, or else !ENTER and !EXIT."""
    start, end = call.given.get("-s", [["!ENTER", "!EXIT"]])[-1]
    return start, end


def run(call: Call) -> None:
    """Count the labels, and print or write the statistics that the flags ask for."""
    physical, (start, end) = read_model_list(Path(call.operands[0])), sentence_ends(call)
    words = [start, *sorted(physical.keys() - {start, end}, key=as_bytes), end]
    utterances = [found.labels for _, found in LabelFinder(call).operands(call.operands[1:])]
    sentences = [[label.name for label in labels] for labels in utterances]
    counts, pairs = count_pairs(sentences, words, start, end)

    outputs = {}
    if (name := call.text("-b")) and call.has("-o"):
        discount = call.settings.get("DISCOUNT", 0.5)
        if not 0 <= discount <= 1:
            raise call.misuse(f"DISCOUNT is {discount:g}", "Give 0 to 1.")
        limits: dict[str, Any] = {
            "cutoff": int(call.number("-t", 0, least=0)),
            "least_count": call.number("-u", 1, least=0),
        }
        bigram = estimate_bigram(sentences, words, discount=discount, start=start, end=end, **limits)
        outputs[name] = format_arpa(bigram, escapes=not call.settings.get("RAWMITFORMAT"))
    elif name:
        from ..formats.matrix_bigram import MOST_WORDS, format_matrix, matrix_of  # It needs numpy.

        if len(words) > MOST_WORDS:
            raise call.misuse(f"a matrix cannot have {len(words)} words", "Give -o for a back-off bigram.")
        outputs[name] = format_matrix(words, matrix_of(words, pairs, call.number("-f", 0, least=0)))
    if name := call.text("-l"):
        outputs[name] = "".join(f"{escape(word)}\n" for word in words if counts[word])
    write_texts(outputs, call.settings.get("NONUMESCAPES"))

    by_model: Counter[str] = Counter()
    for word, model in physical.items():
        by_model[model] += counts[word]
    if call.has("-d"):
        show(_durations(words, counts, utterances))
    if call.has("-c"):
        rare = [
            word for word in sorted(words, key=counts.__getitem__) if counts[word] <= call.number("-c", 0)
        ]
        rows = (f"{word:>12} {counts[word]:8} {by_model[physical.get(word, word)]:8}\n" for word in rare)
        show(f"\nLogical Model Counts:\n{'Label':>12} {'LCount':>8} {'PCount':>8}\n" + "".join(rows))
    if call.has("-p"):
        rare = [
            model
            for model in sorted(by_model, key=by_model.__getitem__)
            if by_model[model] <= call.number("-p", 0)
        ]
        rows = (f"{model:>12} {by_model[model]:8}\n" for model in rare)
        show(f"\nPhysical Model Counts:\n{'Label':>12} {'PCount':>8}\n" + "".join(rows))


def _durations(words: list[str], counts: Counter[str], utterances: Sequence[Sequence[Label]]) -> str:
    lengths = defaultdict(list)
    for label in (label for labels in utterances for label in labels):
        lengths[label.name].append(((label.end or 0) - (label.start or 0)) / TICKS_PER_MILLISECOND)
    lines = ["", "Duration Statistics:", "       Label   Count  AveDur  MinDur  MaxDur"]
    for word in words:
        figures = [sum(own) / len(own), min(own), max(own)] if (own := lengths[word]) else []
        lines.append(f"{word:>12} {counts[word]:7}" + "".join(f" {figure:7.1f}" for figure in figures))
    return "\n".join([*lines, "", ""])


TOOL = Tool(
    "HLStats",
    "list labels...",
    (
        Flag("-b", "FILE", "write a bigram, as a matrix"),
        Flag("-o", "", "write it as a back-off bigram in the ARPA format"),
        ENDS_FLAG,
        Flag("-f", "F", "least probability in the matrix (0)"),
        Flag("-t", "N", "leave pairs seen no more often to the back-off (0)"),
        Flag("-u", "F", "least count of a word, for its unigram (1)"),
        Flag("-c", "N", "print the labels seen no more often"),
        Flag("-p", "N", "print the physical models seen no more often"),
        Flag("-d", "", "print the durations"),
        Flag("-l", "FILE", "write the list of the labels that occur"),
        Flag("-h", "N", "has no effect: tables grow as needed"),
    ),
    run,
)
