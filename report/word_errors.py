"""Recognised words, set against the reference."""

from collections.abc import Sequence

from ..scoring.alignment import Pair


def marked_errors(pairs: Sequence[Pair]) -> str:
    """Write aligned words on one line, as in "set [v → p] two [now → ∅]"."""
    return " ".join(str(a) if a == b else f"[{a or '∅'} → {b or '∅'}]" for a, b in pairs)
