"""The statistics of HERest -s: a line for each model, with its number, name, examples and states' frames."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from ...base.errors import AvfuseError, place
from ...hmm.model.parameters import Hmm, State
from .strings import excerpt, names_in, number_in, numbered_lines, quoted


def format_occupancies(examples: Iterable[tuple[Hmm, float]], frames: Mapping[State, float]) -> str:
    """Write the statistics file, from each model's number of examples and each state's frames."""
    return "".join(
        f"{number:4} {quoted(hmm.name):>14} {count:4.0f} "
        + "".join(f" {frames[s]:10f}" for s in hmm.states)
        + "\n"
        for number, (hmm, count) in enumerate(examples, start=1)
    )


def read_occupancies(path: Path, hmms: Mapping[str, Hmm]) -> dict[State, float]:
    """Read each state's number of frames from the statistics file of these models."""
    frames: dict[State, float] = {}
    for number, line in numbered_lines(path):
        fields = names_in(line)
        hmm = hmms.get(fields[1]) if len(fields) > 1 else None
        values = [value for value in map(number_in, fields[3:]) if value is not None and value >= 0]
        if hmm is None or not len(values) == len(hmm.states) == len(fields) - 3:
            raise AvfuseError(
                f"{place(path, number)}: {excerpt(line)} does not fit any loaded model.\n"
                "Give the file that HERest -s wrote for these models."
            )
        frames.update(zip(hmm.states, values, strict=True))
    return frames
