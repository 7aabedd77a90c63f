"""Writing a bigram in the ARPA format. The reader is apart, as it needs numpy, which is slow to import."""

import math

from ...hmm.search.bigram import Bigram
from .strings import quote

LN_10 = math.log(10)
# What stands for a probability of 0.
NEVER = -99.0


def format_arpa(bigram: Bigram, *, escapes: bool = False) -> str:
    """Write a bigram as the text of an ARPA file. escapes: quote the words as HTK does."""

    def logarithm(weight: float, sign: str = "") -> str:
        return f"{weight / LN_10:{sign}.4f}" if weight > NEVER * LN_10 else "-99.999"

    spelled = {word: quote(word) if escapes else word for word in bigram.unigrams}
    rank = {word: at for at, word in enumerate(bigram.unigrams)}
    lines = ["\\data\\", f"ngram 1={len(bigram.unigrams)}", f"ngram 2={len(bigram.pairs)}", "", "\\1-grams:"]
    for word, weight in bigram.unigrams.items():
        back_off = f"\t{logarithm(bigram.back_offs[word], '+')}" if word in bigram.back_offs else ""
        lines.append(f"{logarithm(weight)}\t{spelled[word]}{back_off}")
    lines += ["", "\\2-grams:"]
    for first, second in sorted(bigram.pairs, key=lambda pair: (rank[pair[0]], rank[pair[1]])):
        lines.append(f"{logarithm(bigram.pairs[first, second])}\t{spelled[first]} {spelled[second]}")
    return "\n".join([*lines, "", "\\end\\", ""])
