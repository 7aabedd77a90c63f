"""A split that files of ids give, as a corpus's published protocol does."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path

from ..base.errors import Hints, place, raise_faults
from ..base.files import read_text
from .manifests import is_manifest, read_segments
from .splits import Split
from .utterances import Utterance

KALDI_TABLES = ("text", "utt2spk", "segments", "wav.scp")


def _ids(path: Path) -> list[tuple[str, str]]:
    """Read the ids that a list, a Kaldi table or a lhotse manifest holds, each with its place in the file."""
    if is_manifest(path):
        return [(segment.id, segment.origin) for segment in read_segments(path)]
    lines = [line.strip() for line in read_text(path).splitlines()]
    if path.name in KALDI_TABLES:
        lines = [line and line.split()[0] for line in lines]
    return [(line.strip('"'), place(path, number)) for number, line in enumerate(lines, 1)]


def split_by_lists(
    utterances: Sequence[Utterance], lists: Mapping[str, Path], excluded: Container[str]
) -> Split:
    """Make the one split that files of ids prescribe.

    lists: for "train", "test" and perhaps "dev", a file with an id on each line. excluded: ids to pass
    over.
    """
    by_id = {utterance.id: utterance for utterance in utterances}
    faults, hint = list[str](), Hints(by_id)
    found: dict[str, tuple[str, str]] = {}
    for side, path in lists.items():
        for name, origin in _ids(path):
            if not name or name in excluded:
                continue
            if name not in by_id:
                faults.append(
                    f'{origin}: no utterance has the id "{name[:80]}".\n{hint(name)}Give one id on each line.'
                )
            elif (first := found.setdefault(name, (side, origin)))[0] != side:
                faults.append(
                    f'{origin}: "{name}" is also in the {first[0]} list ({first[1]}).\nKeep it in one.'
                )
    sides = {side: tuple(u for u in utterances if found.get(u.id, ("",))[0] == side) for side in lists}
    faults = faults or [
        f"{lists[side]}: it lists no utterance.\nAdd ids." for side in lists if not sides[side]
    ]
    raise_faults(faults)
    return Split("test", sides["train"], sides["test"], sides.get("dev", ()))
