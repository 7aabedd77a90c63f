"""Faults that a user can mend, each with its place, its cause and the way out."""

import errno
from collections.abc import Iterable, Sequence

MOST_FAULTS_SHOWN = 20
MOST_NAMES_COMPARED = 2000


class AvfuseError(Exception):
    """A fault that the user can mend, which is shown without a traceback.

    Its text reads "place: cause.", and then gives the way out on a new line.
    """

    exit_status = 1


class UsageError(AvfuseError):
    """A wrong command line or recipe."""

    exit_status = 2


def place(path: object, line: int | None = None) -> str:
    """Name a file, or a line in it, for the start of an error message."""
    return str(path) if line is None else f"{path}, line {line}"


def nearest(name: str, known: Iterable[str]) -> str | None:
    """Find the known name that a mistyped one most likely meant, or None if no name is near."""
    import difflib

    by_folded = {candidate.casefold(): candidate for candidate in known}
    if len(by_folded) > MOST_NAMES_COMPARED:
        # A slip of the hand leaves one end of a word as it is.
        head, tail = name.casefold()[:2], name.casefold()[-2:]
        by_folded = {key: v for key, v in by_folded.items() if key.startswith(head) or key.endswith(tail)}
    like_in_length = sorted(by_folded, key=lambda key: abs(len(key) - len(name)))[:MOST_NAMES_COMPARED]
    matches = difflib.get_close_matches(name.casefold(), like_in_length, n=1)
    return by_folded[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Suggest the nearest known name in a sentence for an error message, or give "" if none is near."""
    match = nearest(name, known)
    return f'Did you mean "{match}"? ' if match else ""


class Hints:
    """Suggests names as `did_you_mean` does, but only for as many faults as will be shown.

    Each suggestion costs a pass over all the known names.
    """

    def __init__(self, known: Iterable[str], sentence: str = 'Did you mean "{}"? ') -> None:
        self._known, self._sentence, self._given = known, sentence, dict[str, str]()

    def __call__(self, name: str) -> str:
        if name not in self._given and len(self._given) < MOST_FAULTS_SHOWN:
            match = nearest(name, self._known)
            self._given[name] = self._sentence.format(match) if match else ""
        return self._given.get(name, "")


def system_fault(error: OSError, otherwise: object = None) -> str:
    """Word an error of the operating system. A copy that fails is blamed on its target, not its source."""
    where, is_full = (
        error.filename2 or error.filename or otherwise,
        error.errno in (errno.ENOSPC, errno.EDQUOT),
    )
    told = f"{error.strerror or error}." + "\nFree some space, or write to another disk." * is_full
    return f"{where}: {told}" if where else told


def raise_faults(faults: Sequence[str], kind: type[AvfuseError] = AvfuseError) -> None:
    """Raise all the faults as one error, so that a user can mend them in one go."""
    if len(faults) == 1:
        raise kind(faults[0])
    if faults:
        shown = list(faults[:MOST_FAULTS_SHOWN])
        if len(faults) > len(shown):
            shown.append(f"... and {len(faults) - len(shown)} more.")
        raise kind("\n\n".join([f"{len(faults)} faults.", *shown]))
