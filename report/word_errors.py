"""Recognised words, set against the reference."""

from collections.abc import Sequence

from ..scoring.alignment import align


def marked_errors(said: Sequence[str], heard: Sequence[str]) -> str:
    """As in "set [v → p] two [now → ∅]"."""
    pairs = align(said, heard)
    return " ".join(str(a) if a == b else f"[{a or '∅'} → {b or '∅'}]" for a, b in pairs)
