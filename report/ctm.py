"""Words or phones with their times in NIST's CTM format, which sclite and Kaldi read."""

import re
from collections.abc import Iterable


def format_ctm(utterance: str, spans: Iterable[tuple[str, float, float]]) -> str:
    """Give a line for each text: the utterance's id, channel 1, the start and the duration, and the text."""
    name = re.sub(r"\s", "_", utterance)
    rounded = ((text, round(start, 3), round(end, 3)) for text, start, end in spans)
    return "".join(f"{name} 1 {start:.3f} {end - start:.3f} {text}\n" for text, start, end in rounded)
