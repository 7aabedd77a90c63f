"""The test behind a difference, in the words that go wherever one is called real."""

from ..scoring.intervals import units_needed
from .tables import counted


def describe_test(unit: str, units: int, comparisons: int, family: str, rule: str = "Holm's") -> str:
    """family: what the comparisons are, in the plural."""
    text = f"real at the 5% level, by a paired sign-flip permutation test over {counted(units, unit)}"
    if comparisons > 1:
        text += (
            f", after {rule} correction for the {comparisons} {family}; each interval and p is uncorrected"
        )
    if units < (needed := units_needed(comparisons)):
        text += f". No difference can be shown to be real with fewer than {needed} {unit}s"
    return f"{text}."
