"""The test behind a difference, in the words that go wherever one is called real."""

from ..scoring.intervals import units_needed
from .tables import counted


def describe_test(unit: str, units: int, comparisons: int, family: str, rule: str = "Holm's") -> str:
    """Say for a caption how a difference was tested, and how the test is corrected for many comparisons.

    unit, units: what was permuted, such as "speaker", and how many there are.
    family: what the comparisons are, in the plural. rule: whose correction it is.
    """
    text = f"real at the 5% level, by a paired sign-flip permutation test over {counted(units, unit)}"
    if comparisons > 1:
        text += (
            f", after {rule} correction for the {comparisons} {family}; each interval and p is uncorrected"
        )
    if units < (needed := units_needed(comparisons)):
        text += f". No difference can be shown to be real with fewer than {needed} {unit}s"
    return f"{text}."
